"""Covariates, made ready for the distribution regression."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.analyses.lottery.reading.survey import Survey
from provstat.errors import InputError, counted, listing
from provstat.inputs.covariate_gaps import with_gaps_filled
from provstat.inputs.covariates import Design, design_matrix, identified
from provstat.inputs.levels import without_reference_shares
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.lottery.standardisation import within_strata
from provstat.methods.regression_calibration import Imputed
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class CaseMix:
    design: Design
    strata: Ints  # (providers,): which share an intercept
    intercepts: str  # the same in words
    imputed: Imputed | None
    kept: Bools  # which of the terms that were imputed with are in the design

    def drawn_errors(self, order: Ints, rng: np.random.Generator) -> Floats:
        """(rows, terms), for the rows in this order."""
        assert self.imputed
        normals = np.empty(self.imputed.gaps.shape)
        normals[order] = rng.normal(size=normals.shape)
        return self.imputed.drawn_errors(normals)[np.ix_(order, self.kept)]


def read_case_mix(survey: Survey, settings: Lottery) -> CaseMix:
    table, sample = survey.table, survey.sample
    design = without_reference_shares(table, design_matrix(table, settings.covariates))
    clusters = sample.providers if sample.pools_rows else sample.groups[sample.providers]
    filled, imputed = with_gaps_filled(table, design, clusters, sample.row_scores)
    design = filled.only(identified(table, filled))
    if survey.groups:
        design = _within(table, design, sample.groups[sample.providers])
        strata, intercepts = sample.groups, "an intercept for each group"
    elif sample.pools_rows and _swept(design.matrix, sample.providers).any(axis=0).all():
        design = _within(table, design, sample.providers)
        strata, intercepts = np.arange(sample.provider_count), "an intercept for each provider"
    else:
        strata, intercepts = np.zeros(sample.provider_count, dtype=np.intp), "one intercept"
    if len(design.terms) + strata.max() + 1 >= len(table):
        raise InputError(
            f"{len(table):,} rows are too few for {counted(len(design.terms), 'covariate')} "
            f"and {intercepts}: they would explain everything. Use fewer covariates."
        )
    return CaseMix(design, strata, intercepts, imputed, np.isin(filled.terms, design.terms))


def _swept(matrix: Floats, strata: Ints) -> Floats:
    order = np.argsort(strata, kind="stable")
    swept = within_strata(matrix[order], np.ones(len(order)), strata[order])
    return np.where(np.abs(swept) > 1e-9 * np.abs(matrix).max(axis=0), swept, 0.0)


def _within(table: Table, design: Design, strata: Ints) -> Design:
    swept = Design(_swept(design.matrix, strata), design.terms, design.columns, design.indicators)
    fixed = [
        term for term, values in zip(swept.terms, swept.matrix.T, strict=True) if not values.any()
    ]
    if fixed:
        raise InputError(
            f"{listing(fixed)} does not vary within any group, so its effect cannot be told from "
            "the group's own. Leave it out of `covariates`, or leave out `group`."
        )
    return design.only(identified(table, swept))
