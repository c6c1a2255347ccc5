"""How far ranks and tiers move when the weights are perturbed."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.ranks import league_ranks

DRAWS = 200
FACTOR = 2.0  # each weight runs from half to double
_NEAR = 1e-10


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """Rank 1 and tier 1 are the best. Providers that are not ranked have NaN throughout.

    `drawn` (draws, providers) are ranks under random weights. `best` and `worst` also take in each
    weight doubled and halved alone, and the other schemes. `cuts` are the tiers' last ranks.
    """

    ranks: Floats
    drawn: Floats
    best: Floats
    worst: Floats
    cuts: Floats
    correlation: float  # of the scores with those under random weights, on average

    def tiers(self, ranks: Floats) -> Floats:
        return np.where(np.isnan(ranks), np.nan, np.searchsorted(self.cuts, ranks - 0.5) + 1)

    def tier_changes(self) -> Floats:
        """For each provider, the share of the random weights that put it in another tier."""
        changes = (self.tiers(self.drawn) != self.tiers(self.ranks)).mean(axis=0)
        return np.where(np.isnan(self.ranks), np.nan, changes)


def ranks_among(scores: Floats, ranked: Bools) -> Floats:
    """Along the last axis, with NaN for the providers that are not `ranked`."""
    own = np.atleast_2d(scores[..., ranked])
    order = np.argsort(-own, axis=1)
    places = np.empty(own.shape)
    np.put_along_axis(places, order, np.arange(1, own.shape[1] + 1), axis=1)
    # Ties are rare under random weights, so only rows that may hold one are ranked singly.
    steps = -np.diff(np.take_along_axis(own, order, axis=1))
    for row in np.flatnonzero((steps <= _NEAR * np.abs(own).max(initial=0)).any(axis=1)):
        places[row] = league_ranks(own[row])
    ranks = np.full(scores.shape, np.nan)
    ranks[..., ranked] = places
    return ranks


def sensitivity(
    parts: Floats, schemes: Floats, ranked: Bools, shares: Floats, random: np.random.Generator
) -> Sensitivity:
    """A score is the sum of its `parts` (weights, providers), each of which has one weight.

    `schemes` (schemes, providers) are scores under fixed weightings, with the one in use first.
    """
    alone = np.eye(len(parts))
    powers = np.vstack([random.uniform(-1, 1, (DRAWS, len(parts))), alone, -alone])
    scores = np.vstack([schemes, FACTOR**powers @ parts])
    ranks, drawn = ranks_among(scores, ranked), slice(len(schemes), len(schemes) + DRAWS)
    return Sensitivity(
        ranks=ranks[0],
        drawn=ranks[drawn],
        best=ranks.min(axis=0),
        worst=ranks.max(axis=0),
        cuts=np.cumsum(shares)[:-1] / shares.sum() * ranked.sum(),
        correlation=float((unit_length(scores[drawn]) @ unit_length(scores[0])).mean()),
    )


def unit_length(scores: Floats) -> Floats:
    """Centred and scaled along the last axis, so that a dot product is a correlation."""
    centred = scores - scores.mean(axis=-1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-300))
