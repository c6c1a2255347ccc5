"""P-values for panels whose sets are nearly all one fee, where z is far from normal.

Such a panel's sum of percentiles turns on the few episodes that are away from the fee, so its
distribution under shuffling is worked out on a grid, as a product of Fourier transforms.
"""

import numpy as np
from numpy.polynomial.polynomial import polytrim, polyval
from numpy.typing import NDArray
from scipy.special import gammaln

from provstat.methods.arrays import Bools, Floats, Ints, ratio
from provstat.methods.wrscost.grouping import combinations, order_by_group, runs, totals
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.treatment_sets import TreatmentSets

_MOST_KURTOSIS = 1 / 5  # that of a count of rare events, when five are expected
_STEPS = 64  # from percentile 0 to 1
_GRID = 1024  # at that kurtosis a sum's SD is at most 1.12, so this reaches 7 SDs each way


def nearly_one_fee(sets: TreatmentSets, panels: Panels) -> Bools:
    """Judged by the excess kurtosis of the panel's sum, which is negative without ties.

    Skewness would miss a fee with as many costs below it as above.
    """
    squares = (sets.percentile - 0.5) ** 2
    second, fourth = (totals(sets.of_episode, each) / sets.size for each in (squares, squares**2))
    draws = panels.cell_size * (1 - panels.cell_size / sets.size[panels.cell_set])
    variance = panels.sum_to_panels(draws * second[panels.cell_set])
    cumulant = panels.sum_to_panels(draws * (fourth - 3 * second**2)[panels.cell_set])
    return ratio(cumulant, variance**2) > _MOST_KURTOSIS


def shuffled_p_values(sets: TreatmentSets, panels: Panels, inflation: Floats) -> Floats:
    """The chance of a sum this far from its mean, with its spread multiplied by `inflation`."""
    starts = np.cumsum(sets.size) - sets.size
    fee = sets.percentile[starts + sets.size // 2]
    steps = np.rint(_STEPS * (sets.percentile - fee[sets.of_episode]))
    mean_step = totals(sets.of_episode, steps) / sets.size
    mean = panels.sum_to_panels(panels.cell_size * mean_step[panels.cell_set])
    distance = np.abs(panels.sum_to_panels(panels.sum_to_cells(steps)) - mean) / inflation

    transforms = np.ones((len(panels), _GRID // 2 + 1), dtype=complex)
    kinds = combinations(panels.cell_set, panels.cell_size)
    order = order_by_group(kinds)
    for alike in np.split(order, runs(kinds[order])[0][1:]):
        each, own = panels.cell_set[alike[0]], panels.cell_size[alike[0]]
        of_set = steps[starts[each] : starts[each] + sets.size[each]].astype(np.intp)
        transforms[panels.cell_panel[alike]] *= _transform_of_sum(of_set, int(own))

    # The grid is a circle, so each sum is taken to be the one nearest the mean.
    offsets = (np.arange(_GRID) - mean[:, None] + _GRID / 2) % _GRID - _GRID / 2
    as_far = np.abs(offsets) >= distance[:, None] - 1e-6
    return np.asarray(np.clip((np.fft.irfft(transforms) * as_far).sum(axis=1), 0, 1))


def _transform_of_sum(steps: Ints, own: int) -> NDArray[np.complex128]:
    """Of `own` of these steps. The number that are not 0 is exact; their sizes are independent."""
    if 2 * own > len(steps):  # the set's total, less the few that its peers hold
        total = np.fft.rfft(np.arange(_GRID) == steps.sum() % _GRID)
        return np.asarray(total * _transform_of_sum(-steps, len(steps) - own))
    away = steps[steps != 0]
    one = np.fft.rfft(np.bincount(away % _GRID, minlength=_GRID) / max(len(away), 1))
    chances = _hypergeometric(len(away), len(steps) - len(away), own)
    return np.asarray(polyval(one, polytrim(chances, 1e-18)))


def _hypergeometric(marked: int, others: int, draws: int) -> Floats:
    """The chances of drawing 0, 1, 2 ... of the marked."""
    count = np.arange(min(marked, draws) + 1)
    cells = np.array([count, marked - count, draws - count, others - draws + count])
    logs = -gammaln(cells + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    return np.asarray(chances / chances.sum())
