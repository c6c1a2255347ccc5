"""Each provider's chance of truly being in each tier, (tiers, providers), lowest values first."""

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.posterior import Posterior

_VALUES_DRAWN = 300_000  # the more providers, the less the others' order varies
_FEWEST_DRAWS, _MOST_DRAWS = 20, 20_000


def between_cuts(posterior: Posterior, cuts: Floats) -> Floats:
    return _differences(posterior.chance_below(cuts[:, None]))


def among_ranks(posterior: Posterior, sizes: Ints, random: np.random.Generator) -> Floats:
    """The tiers keep their `sizes`, and are filled in order of true value.

    A provider is among the lowest k if it is below the kth of the others. Only the others are
    simulated, and its own chance is integrated exactly, so few draws are needed.
    """
    count = len(posterior.low)
    draws = int(np.clip(_VALUES_DRAWN // count, _FEWEST_DRAWS, _MOST_DRAWS))
    values = random.normal(posterior.centres, posterior.errors, (draws, count))
    ordered = np.pad(np.sort(values), ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
    below = []
    for k in np.cumsum(sizes)[:-1]:
        last, following = ordered[:, [k]], ordered[:, [k + 1]]
        below.append(posterior.chance_below(np.where(values <= last, following, last)).mean(axis=0))
    return _differences(np.array(below))


def _differences(below: Floats) -> Floats:
    return np.asarray(np.maximum(np.diff(below, axis=0, prepend=0, append=1), 0))
