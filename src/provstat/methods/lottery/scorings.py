"""How far a ranking by mean score depends on the points given to the ratings."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.ranks import league_ranks

_BLOCK = 256


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """Each is (providers,)."""

    means: Floats
    ranks: Ints
    best_rank: Ints  # of the scorings tried
    worst_rank: Ints
    reversible: Ints  # the providers whose order against this one depends on the scoring: exact


def sensitivity(shares: Floats, points: Floats, draws: int, seed: int) -> Sensitivity:
    """`points` rise or fall from the worst level to the best.

    A scoring is its gaps between levels. Those tried put nearly all of the gap at one cut, and
    then share it out at random.
    """
    above, gaps = 1 - shares.cumsum(axis=1)[:, :-1], np.abs(np.diff(points))
    random = np.random.default_rng(seed).dirichlet(np.full(len(gaps), 0.5), draws)
    best = worst = ranks = league_ranks(above @ gaps)
    for scoring in [*(np.eye(len(gaps)) + 1e-7 * gaps / gaps.sum()), *random]:
        other = league_ranks(above @ scoring)
        best, worst = np.minimum(best, other), np.maximum(worst, other)
    return Sensitivity(shares @ points, ranks, best, worst, _crossing(above))


def _crossing(above: Floats) -> Ints:
    """Two means can change places if, and only if, each provider leads at some cut."""
    counts = []
    for block in np.split(above, range(_BLOCK, len(above), _BLOCK)):
        leads, trails = np.zeros((2, len(block), len(above)), dtype=bool)
        for own, others in zip(block.T, above.T, strict=True):
            leads |= own[:, None] > others + 1e-12
            trails |= own[:, None] < others - 1e-12
        counts.append((leads & trails).sum(axis=1))
    return np.concatenate(counts)
