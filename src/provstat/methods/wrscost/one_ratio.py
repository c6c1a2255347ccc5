"""The percentiles of a provider whose costs are the same multiple of its peers' in every set.

They lie further from ½ in a set whose costs vary little. In each set they are taken to follow a
normal curve in the log of that multiple, from the set's lowest percentile to its highest.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats, ratio
from provstat.methods.wrscost.grouping import totals
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.treatment_sets import TreatmentSets

_CLOSE = 0.2  # in log cost
_STEPS = 6


def misfit_of_ratio(
    cost: Floats, sets: TreatmentSets, panels: Panels, gap: Floats, weight: Floats
) -> Floats:
    """Each panel's weighted sum of squares of its cells' gaps, at its best multiple."""
    used, count = weight > 0, len(panels)
    panel, cell_set = panels.cell_panel[used], panels.cell_set[used]
    mean, weight = 0.5 + gap[used], weight[used]
    last = np.cumsum(sets.size) - 1
    lowest = sets.percentile[last + 1 - sets.size][cell_set]
    span = sets.percentile[last][cell_set] - lowest
    probits = start = ndtri((0.5 - lowest) / span)
    moved = (0.5 + _close_pairs(cost, sets)[cell_set] - lowest) / span
    slopes = overall = (ndtri(np.minimum(moved, 1 - 1e-9)) - start) / _CLOSE
    shifts = np.zeros(count)
    for _ in range(_STEPS):  # Gauss-Newton
        rise = span * slopes * np.exp(-(probits**2) / 2) / np.sqrt(2 * np.pi)
        score = totals(panel, weight * rise * (mean - lowest - span * ndtr(probits)), count)
        shifts += np.clip(ratio(score, totals(panel, weight * rise**2, count), 0), -1, 1)
        # One provider's costs are narrower than the set's, by the variance between providers.
        between = weight @ shifts[panel] ** 2 / max(weight.sum(), 1)
        slopes = overall / np.sqrt(1 - np.minimum(between * overall**2, 0.5))
        probits = start + slopes * shifts[panel]
    return totals(panel, weight * (mean - lowest - span * ndtr(probits)) ** 2, count)


def _close_pairs(cost: Floats, sets: TreatmentSets) -> Floats:
    """The share of each set's ordered pairs in which the second costs more, but only just."""
    logs = np.log(np.maximum(cost, 1e-9))
    keys = logs + sets.of_episode * (logs.max(initial=0) - logs.min(initial=0) + 1)
    close = np.searchsorted(keys, keys + _CLOSE) - np.searchsorted(keys, keys, "right")
    return np.asarray(totals(sets.of_episode, close) / sets.size**2)
