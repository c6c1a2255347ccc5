"""Multiple imputation of the gaps."""

from dataclasses import dataclass

import numpy as np

from provstat import progress
from provstat.analyses.composite.fitting.factors import propose
from provstat.analyses.composite.reading.layout import Layout
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import InputError, listing
from provstat.methods.arrays import Bools, Floats
from provstat.methods.composite.collinearity import collinear_sets
from provstat.methods.composite.imputation import (
    Imputations,
    default_spacing,
    impute,
    sweeps_needed,
)
from provstat.methods.composite.normal_model import fit_mode


@dataclass(frozen=True, slots=True)
class Imputed:
    imputations: Imputations
    correlation: Floats  # fitted through the gaps by EM
    spacing: int
    indicators: int  # of non-reporting, that the data could support


def impute_gaps(layout: Layout, read: Measures, measures: Measures, chance: Floats) -> Imputed:
    """`read` also has the measures that were left out, whose non-reporting still counts."""
    settings = layout.settings
    # In order of name, so that the order in which measures were listed changes no draw.
    order = np.argsort(measures.names)
    mode = fit_mode(measures.values, order=order)
    correlation = mode.correlation()
    _refuse_collinear(measures, correlation)
    families = layout.groups("families", read.names)
    if read.withheld.any() and measures.missing.any():
        groups = families or layout.groups("composites", read.names)
        groups = groups or propose(settings, measures, correlation, chance).groups
        mode = fit_mode(measures.values, _flags(read, measures, list(groups.values())), order)
    spacing = default_spacing(mode)
    if sweeps_needed(mode) > 2 * spacing:
        layout.table.caution(
            "The reported values say very little about some of the gaps, so the imputations may "
            "not have settled and standard errors may be too small. Leave out the measures with "
            "the most gaps."
        )
    on_step = progress.stage("Filling the gaps", settings.imputations)
    # The draws are a numerical integral, and a fixed stream keeps the seed from deciding a rating.
    random = np.random.default_rng(0)
    imputations = impute(measures.values, mode, settings.imputations, spacing, random, on_step)
    return Imputed(imputations, mode.correlation(), spacing, mode.model.terms - 1)


def _flags(read: Measures, measures: Measures, families: list[list[str]]) -> Bools:
    """Who withheld any measure of each family. Measures in no family make one more."""
    masks = [read.among(family) for family in sorted(map(sorted, families))]
    masks.append(~np.any([*masks, np.zeros(len(read.names), dtype=bool)], axis=0))
    withheld = read.withheld[measures.rows_in(read)]
    return np.column_stack([withheld[:, mask].any(axis=1) for mask in masks])


def _refuse_collinear(measures: Measures, correlation: Floats) -> None:
    sets = collinear_sets(measures.values, correlation)
    if sets:
        named = "; ".join(listing((measures.names[each] for each in found), 12) for found in sets)
        raise InputError(
            f"Some measures are collinear: {named}. One can be worked out from the rest, so it "
            f"would count twice. Leave one {'of each set ' if len(sets) > 1 else ''}out."
        )
