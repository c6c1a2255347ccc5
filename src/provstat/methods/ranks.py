"""Ranks, and how sure they are. Rank 1 is the largest value."""

import numpy as np
from scipy.special import ndtr

from provstat.methods.arrays import Floats, Ints
from provstat.methods.intervals import Z_95

_EVALUATIONS = 20_000
_MOST_KNOTS = 600


def league_ranks(values: Floats) -> Ints:
    """Ties share the best of their ranks. Values that differ only by rounding error are ties."""
    order, ranks = np.argsort(-values), np.empty(len(values), dtype=np.intp)
    ranks[order] = _ranks_in_order(values[order])
    return ranks


def mid_ranks(values: Floats) -> Floats:
    """Ranks from the smallest up, where ties share the mean of theirs."""
    _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[position])


def rank_intervals(estimates: Floats, errors: Floats) -> tuple[Ints, Ints]:
    """The best and worst rank, at 95%, when the true values are independent and normal.

    A provider's rank is one plus the number of others above it. That count varies with the
    provider's own value and with theirs; the two spreads are added in quadrature, on each side.
    """
    steps = np.array([[Z_95], [0.0], [-Z_95]])
    order = np.argsort(-estimates)  # searches are several times quicker among values in order
    above, variance = _others_above(steps, estimates[order], errors[order])
    best, middle, worst = 1 + above
    spread = Z_95**2 * np.maximum(variance[1], (variance[1] + variance[[0, 2]]) / 2)
    low = np.floor(middle - np.sqrt((middle - best) ** 2 + spread[0]) + 0.5)
    high = np.ceil(middle + np.sqrt((worst - middle) ** 2 + spread[1]) - 0.5)
    ranks, (first, last) = _ranks_in_order(estimates[order]), np.empty((2, len(order)), np.intp)
    first[order], last[order] = np.clip(low, 1, ranks), np.clip(high, ranks, len(ranks))
    return first, last


def _ranks_in_order(falling: Floats) -> Ints:
    ranks = np.arange(1, len(falling) + 1)
    ranks[1:] *= falling[:-1] - falling[1:] > 1e-12 * np.abs(falling).max(initial=0.0)
    return np.maximum.accumulate(ranks)


def _others_above(steps: Floats, estimates: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Mean and variance of the number of others above each estimate + steps × its error."""
    errors = np.maximum(errors, 1e-12 * (np.abs(estimates).max() or 1.0))
    values, own = estimates + steps * errors, ndtr(-steps)
    counts, centres, spreads = _pooled(estimates, errors)
    knots = np.unique(values)
    if len(knots) > _MOST_KNOTS:
        # Cosine spacing puts more knots in the tails, where one rank matters most.
        most = max(_MOST_KNOTS // 8, min(_MOST_KNOTS, _EVALUATIONS // len(counts)))
        shares = (1 - np.cos(np.linspace(0, np.pi, most))) / 2
        knots = knots[np.unique(np.rint(shares * (len(knots) - 1)).astype(int))]
    chances = ndtr((centres - knots[:, None]) / spreads)
    # Two curves as one complex one, because the search among the knots is most of the cost.
    both = np.interp(values, knots, chances @ counts + 1j * ((chances * (1 - chances)) @ counts))
    return np.maximum(both.real - own, 0), np.maximum(both.imag - own * (1 - own), 0)


def _pooled(estimates: Floats, errors: Floats) -> tuple[Floats, Floats, Floats]:
    """Providers of much the same estimate and error as one: their number, mean and spread."""
    unit = errors.max()  # so that the unit of measurement changes nothing
    steps = np.rint(2 * np.log2(errors / unit))
    places = np.rint(2 * estimates / (unit * np.exp2(steps / 2)))
    cells = np.unique(places * 256 + steps, return_inverse=True)[1]
    counts = np.bincount(cells).astype(float)
    centres = np.bincount(cells, estimates) / counts
    variances = np.bincount(cells, errors**2 + (estimates - centres[cells]) ** 2) / counts
    return counts, centres, np.sqrt(variances)
