"""Agreement between two ordered ratings of the same providers. Ratings are codes from 0."""

import math
from collections.abc import Sequence

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.ranks import mid_ranks


def bands_by_share(values: Floats, cuts: Sequence[float]) -> Ints:
    """Band 0 holds the smallest values. Cuts are cumulative shares: .2, .4, .6, .8 for quintiles.

    Ties stay together, in the band of their middle. A value on a cut goes to the more central band.
    """
    position = ((2 * mid_ranks(values) - 1) / (2 * len(values)))[:, None]
    passed = np.where(position < 0.5, position >= cuts, position > cuts)
    return np.asarray(passed.sum(axis=1), dtype=np.intp)


def cross_table(first: Ints, second: Ints, levels: int) -> Ints:
    """Counts, with a row for each first rating and a column for each second."""
    return np.bincount(first * levels + second, minlength=levels**2).reshape(levels, levels)


def concordance(table: Ints) -> float:
    """The share that has the same rating both times."""
    return float(np.trace(table) / table.sum())


def weighted_kappa(table: Ints) -> float:
    """Cohen's kappa with linear weights. NaN where everybody has one and the same rating."""
    steps = np.arange(len(table), dtype=np.int64)
    distance = np.abs(steps[:, None] - steps)
    by_chance = table.sum(axis=1) @ distance @ table.sum(axis=0) / table.sum()
    return float(1 - (distance * table).sum() / by_chance) if by_chance else math.nan


def two_proportions_z(first: float, second: float, size: int) -> float:
    """The pooled test of two shares, taken as independent, each out of `size`."""
    pooled = (first + second) / 2
    variance = 2 * pooled * (1 - pooled) / size
    return (first - second) / math.sqrt(variance) if variance else 0.0
