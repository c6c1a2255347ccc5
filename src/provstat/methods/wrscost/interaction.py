"""Whether a provider stands in the same place among its peers in each of its treatment sets.

This is a one-way analysis of variance for each provider, over its sets, of the gap between its mean
percentile and that of the others. A provider that is equally costly everywhere does not stand out,
whether equally means in percentiles or as a ratio of cost.
"""

import numpy as np
from scipy.special import fdtrc

from provstat.methods.arrays import Floats, Ints, ratio
from provstat.methods.wrscost.episodes import Episodes
from provstat.methods.wrscost.grouping import combinations, totals
from provstat.methods.wrscost.one_ratio import misfit_of_ratio
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.patients import PatientCorrelation
from provstat.methods.wrscost.treatment_sets import TreatmentSets

FEWEST_EPISODES = 5  # in a set, both the provider's and the others'

_CURVE_ERROR = 0.15  # of the gap
_PRIOR_EPISODES = 40  # the say of a set's whole variance, beside that within its providers


def interaction_p_values(
    episodes: Episodes, sets: TreatmentSets, panels: Panels, alike: PatientCorrelation | None
) -> Floats:
    """NaN for a panel with fewer than two sets to compare."""
    own, size = panels.cell_size, sets.size[panels.cell_set]
    spread = sets.percentile_variance[panels.cell_set]
    # Ties shrink the variance from 1/12, and episodes at one fee tell as much less.
    used = np.minimum(own, size - own) * np.minimum(12 * spread + 0.05, 1) >= FEWEST_EPISODES
    used &= spread > 0

    def total(of_cells: Floats) -> Floats:
        return panels.sum_to_panels(np.where(used, of_cells, 0))

    excess = panels.sum_to_cells(sets.percentile - 0.5)
    squares = panels.sum_to_cells((sets.percentile - 0.5) ** 2) - excess**2 / own
    contrasted = own * (1 - own / size)
    spread = _chance_variance(sets, panels, squares)
    gap, weight = ratio(excess, contrasted, 0), ratio(contrasted, spread, 0) * used
    freedom = total(np.ones(len(own))) - 1
    design_effect, by_chance = np.ones(len(own)), freedom
    if episodes.patient is not None and alike:
        design_effect, shared = _repeat_patients(panels, episodes.patient, alike, weight)
        by_chance = np.maximum(freedom - shared, 0.1 * freedom)
    weight = weight / design_effect
    common = ratio(total(weight * gap), total(weight), 0)
    between = total(weight * (gap - common[panels.cell_panel]) ** 2)
    # The curve is approximate, which a large panel far from the others would show.
    weight /= 1 + weight * (_CURVE_ERROR * common[panels.cell_panel]) ** 2
    between = np.minimum(between, misfit_of_ratio(episodes.cost, sets, panels, gap, weight))
    within = ratio(total(ratio(squares, spread, 0)), total(own - design_effect), 1)
    # The others' part of a gap varies as the set does, however steady the panel is.
    others = ratio(total(own / size), freedom + 1, 0)
    statistic = ratio(between, by_chance * ((1 - others) * within + others))
    return np.asarray(fdtrc(freedom, np.maximum(total(own / design_effect - 1), 1), statistic))


def _chance_variance(sets: TreatmentSets, panels: Panels, squares: Floats) -> Floats:
    """Of a percentile in each cell. In a narrow set, much of the spread is between providers."""
    cell_set, whole = panels.cell_set, sets.percentile_variance[panels.cell_set]
    freedom = totals(cell_set, panels.cell_size - 1)[cell_set] + _PRIOR_EPISODES
    within = (totals(cell_set, squares)[cell_set] + _PRIOR_EPISODES * whole) / freedom
    return np.asarray(within + (whole - within) * panels.cell_size / sets.size[cell_set])


def _repeat_patients(
    panels: Panels, patient: Ints, alike: PatientCorrelation, weight: Floats
) -> tuple[Floats, Floats]:
    """Each cell's design effect, and what each panel's sum of squares loses to shared patients.

    A patient who is in several of a panel's sets moves their gaps together.
    """
    cell = np.repeat(np.arange(len(weight)), panels.cell_size)
    panel, patient = panels.cell_panel[cell], patient[panels.episodes]
    in_cell, in_panel = combinations(cell, patient), combinations(panel, patient)
    repeats = np.bincount(in_cell)[in_cell]
    design_effect = 1 + alike.within_set * (totals(cell, repeats) / panels.cell_size - 1)
    loading = (np.sqrt(weight / panels.cell_size) / design_effect)[cell]
    elsewhere = totals(in_panel, loading)[in_panel] - loading * repeats
    covariance = alike.across_sets * totals(panel, loading * elsewhere, len(panels))
    return design_effect, ratio(covariance, panels.sum_to_panels(weight / design_effect), 0)
