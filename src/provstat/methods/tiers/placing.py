"""Values into tiers. The lowest values are in tier 0, and a value on a cut takes the lower tier."""

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.cross_tables import bands_by_share

_ROUNDING = 1e-12
_MOST_STEPS = 10_000


def by_cuts(values: Floats, cuts: Floats) -> Ints:
    return np.asarray((~within(values[:, None], cuts)).sum(axis=1), np.intp)


def within(values: Floats, limits: Floats) -> Bools:
    """At or below, but for rounding error: 7 in 100 meets a cut of 7 per 100."""
    return np.asarray((values <= limits) | np.isclose(values, limits, rtol=_ROUNDING, atol=0))


def share_cuts(values: Floats, shares: Floats) -> Floats:
    """Midway between neighbouring tiers. Ties stay together, so a tier may be empty."""
    bands = bands_by_share(values, (np.cumsum(shares)[:-1] / shares.sum()).round(12).tolist())
    counts = np.cumsum(np.bincount(bands, minlength=len(shares)))[:-1]
    ordered = np.hstack([-np.inf, np.sort(values), np.inf])
    return np.asarray((ordered[counts] + ordered[counts + 1]) / 2)


def cluster_cuts(values: Floats, clusters: int) -> Floats:
    """Lloyd's k-means, from the medians of equal groups, until nobody moves.

    There must be as many different values as clusters.
    """
    ordered, levels = np.sort(values), (np.arange(clusters) + 0.5) / clusters
    means = np.quantile(ordered, levels)
    if not np.diff(means).all():
        means = np.quantile(np.unique(ordered), levels)
    sums = np.append(0.0, np.cumsum(ordered - ordered[0]))
    for _ in range(_MOST_STEPS):
        cuts = (means[1:] + means[:-1]) / 2
        ends = np.hstack([0, np.searchsorted(ordered, cuts, "right"), len(ordered)])
        sizes, before = np.diff(ends), means
        means = np.where(sizes, ordered[0] + np.diff(sums[ends]) / np.maximum(sizes, 1), means)
        if (means == before).all():
            break
    return np.asarray(cuts)
