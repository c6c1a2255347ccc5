"""Whether counts add up, and whether by coincidence. Arrays are (columns, providers)."""

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints

ROUNDING = 0.01  # publishers round counts, often to the nearest five

_COINCIDENCE = 0.001
_MOST_VERSIONS = 5
_CORRELATED = 5  # given its size, a provider's other counts vary about a fifth as much


def same_sums(first: Floats, second: Floats, tolerance: float = ROUNDING) -> Bools:
    return np.asarray(np.abs(first - second) <= tolerance * np.abs(first))


def beyond_chance(upper: Floats, lower: Floats, times: int = 1) -> bool:
    """Whether `upper` adds up to `lower`, so many times over, too closely for a coincidence.

    Any set of providers comes within one member of some sum, so the miss is measured against its
    smallest member. Small counts and round numbers often match exactly.
    """
    used = lower.sum(axis=1) > 0
    upper, lower = upper[used], lower[used]
    first, second = upper.sum(axis=1), times * lower.sum(axis=1)
    if not (used.any() and same_sums(first, second).all()):
        return False
    steps = np.gcd.reduce(np.hstack([upper, lower]).astype(np.int64), axis=1)
    steps = np.where((lower % 1).any(axis=1), 1e-6 * first, steps)
    misses = np.maximum(2 * np.abs(first - second), steps)
    chances = np.sort(misses / np.maximum(upper.min(axis=1), misses))
    chance = chances[0] * np.minimum(_CORRELATED * chances[1:], 1).prod()
    # The more providers there are, the rarer is one as large as the rest. Sets are many.
    rarity = min(1, 4 / lower.shape[1]) if upper.shape[1] == 1 else 10
    return bool(chance * rarity < _COINCIDENCE)


def largest_that_add_up(sums: Floats, gaps: Bools) -> Ints:
    """The largest providers, if they are a total of the rest, subtotals, or both.

    `gaps` marks the columns with suppressed counts, in which a total is more than the sum.
    """
    complete = sums[~gaps]
    if not complete.any() or sums.shape[1] < 3:
        return np.arange(0)
    size = complete[np.argmax(complete.sum(axis=1))]
    falling = np.sort(size)[::-1]
    shares = np.cumsum(falling) / size.sum()

    def split(top: int) -> tuple[Floats, Floats, Ints]:
        """The sums of the largest, those of the rest, and which the largest are."""
        upper = size > falling[top - 1]
        upper[np.flatnonzero(size == falling[top - 1])[: top - upper.sum()]] = True
        return sums.compress(upper, axis=1), sums.compress(~upper, axis=1), np.flatnonzero(upper)

    for times in (1, 2):
        top = int(np.abs(shares - times / (times + 1)).argmin()) + 1
        if 3 * top <= len(size) and (times == 1 or top > 2):
            upper, lower, found = split(top)
            exceeds = upper[gaps].sum(axis=1) >= times * lower[gaps].sum(axis=1)
            if exceeds.all() and beyond_chance(upper[~gaps], lower[~gaps], times):
                return found
    # Several versions of one total, such as with and without private units.
    for top in range(2, min(_MOST_VERSIONS, len(size) // 3) + 1):
        if falling[top - 1] > 2 * falling[top]:
            upper, lower, found = split(top)
            if any(beyond_chance(each[:, None], lower[~gaps]) for each in upper[~gaps].T):
                return found
    return np.arange(0)
