"""The variance of a sum of percentiles, when a patient can have several episodes.

Two correlations are pooled over all providers: between one patient's episodes in the same treatment
set, and in different ones. A provider's own sandwich estimate would not do: where all its episodes
share a tied cost, that calls the smallest difference significant.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from provstat.methods.arrays import Floats, Ints
from provstat.methods.wrscost.grouping import combinations, totals
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.percentile_test import permutation_variance
from provstat.methods.wrscost.treatment_sets import TreatmentSets

_PANELS_AT_ONCE = 64  # so that the work stays in the processor's cache


@dataclass(frozen=True, slots=True)
class PatientCorrelation:
    """0 ≤ `across_sets` ≤ `within_set` ≤ 1."""

    within_set: float
    across_sets: float


def patient_correlation(sets: TreatmentSets, provider: Ints, patient: Ints) -> PatientCorrelation:
    """From differences between episodes of one provider, so that real provider effects cancel."""
    spread = np.sqrt(sets.percentile_variance)[sets.of_episode]
    varies = spread > 0
    score = (sets.percentile[varies] - 0.5) / spread[varies]
    same_patient = combinations(provider[varies], patient[varies])
    same_set = combinations(same_patient, sets.of_episode[varies])
    nested = [np.arange(len(score)), same_set, same_patient, provider[varies]]
    steps = np.diff([_differences(score, groups) for groups in nested], axis=0)
    within, across, unrelated = (squares[count > 0] / count[count > 0] for squares, count in steps)
    if not unrelated.any():  # patients cannot be told from providers, so each counts only once
        return PatientCorrelation(1, 1)

    def correlation(squares: Floats) -> float:
        return max(float(1 - squares.mean() / unrelated.mean()), 0) if len(squares) else 0

    if correlation(within) < correlation(across):
        pooled = correlation(np.append(within, across))
        return PatientCorrelation(pooled, pooled)
    return PatientCorrelation(correlation(within), correlation(across))


def clustered_variance(
    sets: TreatmentSets, panels: Panels, patient: Ints, correlation: PatientCorrelation
) -> Floats:
    within, across = correlation.within_set, correlation.across_sets
    by_patient_and_set = _cluster_variance(sets, panels, combinations(sets.of_episode, patient))
    return (
        (1 - within) * permutation_variance(sets, panels)
        + (within - across) * by_patient_and_set
        + across * _cluster_variance(sets, panels, patient)
    )


def _differences(score: Floats, groups: Ints) -> tuple[Floats, Ints]:
    """For each episode: its summed squared differences from those of its group, and their count."""
    size = np.bincount(groups)[groups]
    centred = score - totals(groups, score)[groups] / size
    return size * centred**2 + totals(groups, centred**2)[groups], size


def _cluster_variance(sets: TreatmentSets, panels: Panels, cluster: Ints) -> Floats:
    """The variance if the episodes of a cluster were perfectly correlated: Σ (Σ weight × SD)².

    A set's percentiles have a fixed sum, so an episode's weight is 1 if it is the panel's, less the
    panel's share of its set. The square is expanded, so that no panel has to visit every cluster.
    """
    spread = np.sqrt(sets.percentile_variance)[sets.of_episode]
    everyone = csr_array((spread, (cluster, sets.of_episode)))
    panel = np.repeat(np.arange(len(panels)), panels.size)
    own = csr_array(
        (spread[panels.episodes], (panel, cluster[panels.episodes])),
        shape=(len(panels), everyone.shape[0]),
    )
    share = csr_array(
        (panels.cell_size / sets.size[panels.cell_set], (panels.cell_panel, panels.cell_set)),
        shape=(len(panels), len(sets.size)),
    )
    variance = (own * own).sum(axis=1) - 2 * ((own @ everyone) * share).sum(axis=1)
    between_sets = (everyone.T @ everyone).tocsr()
    for first in range(0, len(panels), _PANELS_AT_ONCE):
        shares = share[first : first + _PANELS_AT_ONCE].T.toarray(order="C")
        variance[first:][:_PANELS_AT_ONCE] += (between_sets @ shares * shares).sum(axis=0)
    return np.asarray(np.maximum(variance, 0))
