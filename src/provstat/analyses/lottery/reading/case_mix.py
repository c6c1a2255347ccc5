"""Covariates, made ready for the distribution regression."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.analyses.lottery.reading.survey import Survey
from provstat.errors import InputError, counted, listing
from provstat.inputs.covariate_gaps import with_gaps_filled
from provstat.inputs.covariates import SparseDesign, identified, sparse_design
from provstat.inputs.levels import without_reference_shares
from provstat.methods.arrays import Bools, Floats, Ints, starts_of
from provstat.methods.complete_cases import recording_weights
from provstat.methods.model_matrix import ModelMatrix
from provstat.methods.regression_calibration import Imputed
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class CaseMix:
    design: SparseDesign
    strata: Ints  # (providers,): which share an intercept
    intercepts: str  # the same in words
    imputed: Imputed | None
    kept: Bools  # which of the terms that were imputed with are in the design
    recording: Floats | float

    def drawn_errors(self, order: Ints, rng: np.random.Generator) -> ModelMatrix:
        """In the design's terms, for the rows in this order."""
        assert self.imputed
        normals = np.empty(self.imputed.gaps.shape)
        normals[order] = rng.normal(size=normals.shape)
        return self.imputed.drawn_errors(normals).only(self.kept)[order]


def read_case_mix(survey: Survey, settings: Lottery) -> CaseMix:
    table, sample = survey.table, survey.sample
    design = without_reference_shares(table, sparse_design(table, settings.covariates))
    clusters = sample.providers if sample.pools_rows else sample.groups[sample.providers]
    filled, imputed = with_gaps_filled(table, design, clusters, sample.row_scores)
    design = filled.only(identified(table, filled))
    if survey.groups:
        design = _within_groups(table, design, sample.groups[sample.providers])
        strata, intercepts = sample.groups, "an intercept for each group"
    elif sample.pools_rows and _varies_within(design.matrix, sample.providers).all():
        design = design.only(identified(table, design, groups=sample.providers))
        strata, intercepts = np.arange(sample.provider_count), "an intercept for each provider"
    else:
        strata, intercepts = np.zeros(sample.provider_count, dtype=np.intp), "one intercept"
    if len(design.terms) + strata.max() + 1 >= len(table):
        raise InputError(
            f"{len(table):,} rows are too few for {counted(len(design.terms), 'covariate')} "
            f"and {intercepts}: they would explain everything. Use fewer covariates."
        )
    recording = recording_weights(imputed, imputed.outcomes[0]) if imputed else 1.0
    kept = np.isin(filled.terms, design.terms)
    return CaseMix(design, strata, intercepts, imputed, kept, recording)


def _varies_within(matrix: ModelMatrix, strata: Ints) -> Bools:
    """Which terms do, by more than rounding error."""
    order = np.argsort(strata, kind="stable")
    matrix, strata = matrix[order], strata[order]
    squares = matrix.within_groups(starts_of(strata))[1].diagonal()
    clearly: Bools = squares > 1e-18 * np.square(matrix.extremes).max(axis=0)
    return clearly & matrix.varies_within(strata)


def _within_groups(table: Table, design: SparseDesign, groups: Ints) -> SparseDesign:
    if fixed := np.array(design.terms)[~_varies_within(design.matrix, groups)].tolist():
        raise InputError(
            f"{listing(fixed)} does not vary within any group, so its effect cannot be told from "
            "the group's own. Leave it out of `covariates`, or leave out `group`."
        )
    return design.only(identified(table, design, groups=groups))
