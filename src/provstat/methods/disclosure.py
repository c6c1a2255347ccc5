"""Small counts as ranges, and stand-ins for them that depend on the ranges alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax, xlogy

from provstat.methods.arrays import Bools, Floats, Ints

_EM_STEPS = 20
_TINY = 1e-9


def is_small(counts: Floats | Ints, threshold: int) -> Bools:
    """Zero is nobody, so it gives nobody away."""
    return (counts > 0) & (counts < threshold)


def implied_counts(products: Floats) -> Floats:
    """Shares times their totals, as people. A share that is not zero is somebody."""
    return np.where(products > 0, np.maximum(products.round(), 1), products)


def ranges(counts: Floats, totals: Floats | float, threshold: int) -> tuple[Floats, Floats]:
    """The least and most that may be said of each count. A total is NaN where there is none."""
    few, most = is_small(counts, threshold), is_small(totals - counts, threshold)
    # Out of 12, to say that 11 or more had the event is to say that one did not.
    either = (few | most) & (totals < 2 * threshold)
    low = np.select([few | either, most], [1, np.ceil(totals) - threshold + 1], counts)
    return low, np.select([most | either, few], [np.ceil(totals) - 1, threshold - 1], counts)


def stand_ins(low: Floats, high: Floats, sizes: Floats | None = None) -> Floats:
    """Each count's expected value within its range, by EM. Arrays are (rows, kinds).

    With no `sizes`, a row's size is its sum. A provider with many good ratings has few poor ones,
    so among three kinds or more the means follow the first axis of a correspondence analysis.
    """
    hidden, counts = high > low, (low + high) / 2
    values = low[hidden, None] + np.arange(np.max(high - low, where=hidden, initial=0) + 1)
    for _ in range(_EM_STEPS * hidden.any()):
        size = np.nansum(counts, axis=1, keepdims=True) if sizes is None else sizes
        size = np.where(np.isnan(counts), 0, np.nan_to_num(size, nan=1))
        means = size * np.nansum(counts * (size > 0), axis=0) / size.sum(axis=0).clip(_TINY) + _TINY
        if counts.shape[1] > 2:
            u, s, v = np.linalg.svd(np.nan_to_num(counts - means) / np.sqrt(means), False)
            means = (means + s[0] * np.outer(u[:, 0], v[0]) * np.sqrt(means)).clip(means / 10)
        poisson = xlogy(values, means[hidden, None]) - gammaln(values + 1)
        chances = softmax(np.where(values <= high[hidden, None], poisson, -np.inf), axis=1)
        counts[hidden] = (chances * values).sum(axis=1)
    return np.where(hidden, counts.round(), low)


@dataclass(frozen=True, slots=True)
class Tally:
    """Patients counted by unit and level. A unit's commonest level covers for its rare ones."""

    units: Ints  # (patients,)
    levels: Ints  # (patients,), and −1 for a gap
    real: Floats  # (units, 1 + levels): the size, then the counts
    cover: Bools  # (units, levels), as are the ranges
    low: Floats
    high: Floats
    too_few: Bools  # the units in which the cover would be none

    @classmethod
    def of(cls, units: Ints, levels: Ints, threshold: int) -> "Tally":
        counts = np.zeros((units.max() + 1, max(levels.max(), 0) + 1))
        np.add.at(counts, (units[levels >= 0], levels[levels >= 0]), 1)
        small, kinds = is_small(counts, threshold), counts.shape[1]
        ranking = np.where(small, 1, counts) + counts.sum(axis=0) / (counts.sum() + 1)
        cover = ranking.argmax(axis=1)[:, None] == np.arange(kinds)
        pool = (counts * (small | cover)).sum(axis=1, keepdims=True)
        too_few = small.any(axis=1, keepdims=True) & (pool <= min(kinds, 2) * (threshold - 1))
        low, high = ranges(np.select([too_few, cover], [np.nan, pool], counts), np.nan, threshold)
        real = np.column_stack([counts.sum(axis=1), counts])
        return cls(units, levels, real, cover, low, high, too_few[:, 0])

    def donors(self, wanted: Floats, order: Ints) -> Ints:
        """Whose level each patient takes, to give these counts with the fewest changes.

        Sizes stay as they are. Patients who are later in `order` are changed first.
        """
        size, kinds = self.real[:, :1], self.cover.shape[1]
        wanted = np.where(self.cover, 0, np.nan_to_num(wanted))
        wanted = np.diff(np.minimum(wanted.cumsum(axis=1), size), prepend=0)
        wanted += self.cover * (size - wanted.sum(axis=1, keepdims=True))
        cells, counts = self.units * kinds + self.levels, self.real[:, 1:].ravel()
        rows = order[self.levels[order] >= 0]
        rows = rows[np.argsort(cells[rows], kind="stable")]
        places = np.arange(len(rows)) - (counts.cumsum() - counts)[cells[rows]]
        short = np.repeat(np.arange(counts.size), (wanted.ravel() - counts).clip(0).astype(int))
        levels = self.levels.copy()
        levels[rows[places >= wanted.ravel()[cells[rows]]]] = short % kinds
        found, first = np.unique(self.levels, return_index=True)
        moved = first[np.searchsorted(found, levels)]
        return np.where(levels == self.levels, np.arange(len(levels)), moved)
