"""Covariates, made ready for the distribution regression."""

from dataclasses import dataclass, replace

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.analyses.lottery.reading.survey import Survey
from provstat.errors import InputError, counted, listing
from provstat.inputs.covariates import Design, design_matrix, identified
from provstat.inputs.levels import without_reference_shares
from provstat.methods.arrays import Floats, Ints
from provstat.methods.lottery.standardisation import within_strata
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class CaseMix:
    design: Design
    strata: Ints  # (providers,): which share an intercept
    intercepts: str  # the same in words


def read_case_mix(survey: Survey, settings: Lottery) -> CaseMix:
    table, sample = survey.table, survey.sample
    design = without_reference_shares(table, design_matrix(table, settings.covariates))
    _fill_gaps(table, design, sample.groups[sample.providers], sample.weights, bool(survey.groups))
    design = design.only(identified(table, design))
    if survey.groups:
        design = _within(table, design, sample.groups[sample.providers])
        mix = CaseMix(design, sample.groups, "an intercept for each group")
    elif sample.pools_rows and _swept(design.matrix, sample.providers).any(axis=0).all():
        design = _within(table, design, sample.providers)
        mix = CaseMix(design, np.arange(sample.provider_count), "an intercept for each provider")
    else:
        mix = CaseMix(design, np.zeros(sample.provider_count, dtype=np.intp), "one intercept")
    if len(design.terms) + mix.strata.max() + 1 >= len(table):
        raise InputError(
            f"{len(table):,} rows are too few for {counted(len(design.terms), 'covariate')} "
            f"and {mix.intercepts}: they would explain everything. Use fewer covariates."
        )
    return mix


def _fill_gaps(table: Table, design: Design, groups: Ints, weights: Floats, grouped: bool) -> None:
    for term, values in zip(design.terms, design.matrix.T, strict=True):
        gaps = np.isnan(values)
        if gaps.all():
            raise InputError(f"The covariate '{term}' has no values. Leave it out of `covariates`.")
        if not gaps.any():
            continue
        known = np.bincount(groups, weights * ~gaps)
        means = np.full(len(known), np.average(values[~gaps], weights=weights[~gaps]))
        np.divide(
            np.bincount(groups, weights * np.nan_to_num(values)), known, means, where=known > 0
        )
        values[gaps] = means[groups[gaps]]
        whose = "the group's" if grouped else "the overall"
        table.note(f"{counted(gaps.sum(), 'gap')} in '{term}' took {whose} mean.", "gaps")


def _swept(matrix: Floats, strata: Ints) -> Floats:
    order = np.argsort(strata, kind="stable")
    swept = within_strata(matrix[order], np.ones(len(order)), strata[order])
    return np.where(np.abs(swept) > 1e-9 * np.abs(matrix).max(axis=0), swept, 0.0)


def _within(table: Table, design: Design, strata: Ints) -> Design:
    swept = replace(design, matrix=_swept(design.matrix, strata))
    fixed = [
        term for term, values in zip(swept.terms, swept.matrix.T, strict=True) if not values.any()
    ]
    if fixed:
        raise InputError(
            f"{listing(fixed)} does not vary within any group, so its effect cannot be told from "
            "the group's own. Leave it out of `covariates`, or leave out `group`."
        )
    return design.only(identified(table, swept))
