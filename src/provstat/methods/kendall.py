"""Kendall's tau-a, with its jackknife standard error."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from provstat.methods.arrays import Floats, Ints
from provstat.methods.ranks import league_ranks


@dataclass(frozen=True, slots=True)
class Tau:
    """The chance that two rankings agree on a pair, less the chance that they disagree."""

    value: float
    error: float
    low: float
    high: float


def tau_a(first: Floats, second: Floats) -> Tau:
    """For three or more providers."""
    count = len(first)
    net = _net_agreements(league_ranks(first) - 1, league_ranks(second) - 1)
    value = float(net.sum() / (count * (count - 1)))
    without_each = (net.sum() - 2 * net) / ((count - 1) * (count - 2))
    error = float(np.sqrt((count - 1) * without_each.var()))
    return Tau(value, error, *_score_interval(value, error, count))


def _score_interval(value: float, error: float, count: int) -> tuple[float, float]:
    """Wilson's interval, for the number of independent pairs that would give this error.

    It leans towards 0, and keeps a width where a few providers happen to agree perfectly.
    """
    pairs, spread = count * (count - 1) / 2, 1 - value**2
    if error > 1e-12:
        pairs = min(pairs, spread / error**2)
    t = float(stdtrit(count - 1, 0.975))
    reach = t * (pairs * spread + t**2) ** 0.5
    low, high = ((pairs * value + side * reach) / (pairs + t**2) for side in (-1, 1))
    return max(min(low, value), -1), min(max(high, value), 1)


def _net_agreements(x: Ints, y: Ints) -> Ints:
    """Σⱼ sign(xᵢ − xⱼ) · sign(yᵢ − yⱼ) for each i, in n log² n steps.

    Two values of y first differ at one bit. At that bit they lie in sibling buckets, and the
    partners in a bucket are counted by searching its sorted x.
    """
    count, x, y = len(x), x.astype(np.int64), y.astype(np.int64)
    net = np.zeros(count, dtype=np.int64)
    for bit in range(int(y.max()).bit_length()):
        bucket = y >> bit
        keys = np.sort(bucket * count + x)
        start, equal, above, end = np.searchsorted(
            keys, (bucket ^ 1) * count + np.array([0 * x, x, x + 1, 0 * x + count])
        )
        net += np.where(bucket & 1, 1, -1) * ((equal - start) - (end - above))
    return net
