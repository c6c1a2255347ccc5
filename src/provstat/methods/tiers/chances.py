"""Each provider's chance of truly being in each tier, (tiers, providers), lowest values first."""

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.tiers.true_values import TrueValues

_VALUES_DRAWN = 100_000  # the more providers, the less the others' order varies
_FEWEST_DRAWS, _MOST_DRAWS = 20, 4000


def between_cuts(values: TrueValues, cuts: Floats) -> Floats:
    return _differences(np.array([values.chance_below(cut) for cut in cuts]))


def among_ranks(values: TrueValues, sizes: Ints, random: np.random.Generator) -> Floats:
    """The tiers keep their `sizes`, and are filled in order of true value.

    A provider is among the lowest k if it is below the kth of the others. Only the others are
    simulated, and its own chance is integrated exactly, so few draws are needed. All share each
    draw's centre and SD: doubt about those moves everyone together, and changes few ranks.
    """
    draws = int(np.clip(_VALUES_DRAWN // sizes.sum(), _FEWEST_DRAWS, _MOST_DRAWS))
    models, drawn = values.draws(draws, random)
    ordered = np.pad(np.sort(drawn), ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
    below = []
    for k in np.cumsum(sizes)[:-1]:
        last, following = ordered[:, [k]], ordered[:, [k + 1]]
        rivals = np.where(drawn <= last, following, last)
        below.append(values.chance_within(models, rivals).mean(axis=0))
    return _differences(np.array(below))


def _differences(below: Floats) -> Floats:
    return np.asarray(np.maximum(np.diff(below, axis=0, prepend=0, append=1), 0))
