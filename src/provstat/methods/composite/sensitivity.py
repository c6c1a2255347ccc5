"""How far ranks and tiers move when the weights are perturbed."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints, expanded
from provstat.methods.ranks import league_ranks

DRAWS = 200
FACTOR = 2.0  # each weight runs from half to double
_NEAR = 1e-10


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """Rank 1 and tier 1 are the best. Providers that are not ranked have NaN throughout.

    `best` and `worst` are ranks under random weights, with each weight doubled and halved alone,
    and under the other schemes. `cuts` are the tiers' last ranks. The rest is of random weights.
    """

    ranks: Floats
    best: Floats
    worst: Floats
    cuts: Floats
    tier_changes: Floats  # the share of them that put each provider in another tier
    moves: Ints  # (draws, ranked providers), in places
    correlation: float  # with the scores in use, on average

    def tiers(self, ranks: Floats) -> Floats:
        return np.where(np.isnan(ranks), np.nan, np.searchsorted(self.cuts, ranks - 0.5) + 1)


def ranks_among(scores: Floats, ranked: Bools) -> Floats:
    """NaN for the providers that are not `ranked`."""
    return expanded(league_ranks(scores[ranked]), ranked)


def sensitivity(
    parts: Floats, schemes: Floats, ranked: Bools, shares: Floats, random: np.random.Generator
) -> Sensitivity:
    """A score is the sum of its `parts` (weights, providers), each of which has one weight.

    `schemes` (schemes, providers) are scores under fixed weightings, with the one in use first.
    """
    alone = np.eye(len(parts))
    powers = np.vstack([random.uniform(-1, 1, (DRAWS, len(parts))), alone, -alone])
    scores = np.vstack([schemes[:, ranked], FACTOR**powers @ parts[:, ranked]])
    ranks = _ranks_by_row(scores)
    drawn = ranks[len(schemes) :][:DRAWS]
    cuts = np.cumsum(shares)[:-1] / shares.sum() * ranked.sum()
    tiers = np.searchsorted(cuts, np.arange(ranked.sum() + 1) - 0.5)
    changes = (tiers.take(drawn) != tiers[ranks[0]]).mean(axis=0)
    # The parts' covariances give the correlations without a pass over every draw's scores.
    weights, covariance = FACTOR ** powers[:DRAWS], np.atleast_2d(np.cov(parts))
    variances = (weights @ covariance * weights).sum(axis=1) * covariance.sum()
    correlations = weights @ covariance.sum(axis=1) / np.sqrt(np.maximum(variances, 1e-300))
    return Sensitivity(
        ranks=expanded(ranks[0], ranked),
        best=expanded(ranks.min(axis=0), ranked),
        worst=expanded(ranks.max(axis=0), ranked),
        cuts=cuts,
        tier_changes=expanded(changes, ranked),
        moves=np.abs(drawn - ranks[0]),
        correlation=float(correlations.mean()),
    )


def _ranks_by_row(scores: Floats) -> Ints:
    count = scores.shape[1]
    order = np.argsort(scores, axis=1)
    order += count * np.arange(len(scores))[:, None]
    ranks = np.empty(scores.shape, dtype=np.intp)
    ranks.put(order, np.arange(count, 0, -1))
    # Ties are rare under random weights, so only rows that may hold one are ranked singly.
    near = _NEAR * np.abs(scores[0]).max(initial=0)
    for row in np.flatnonzero((np.diff(scores.take(order)) <= near).any(axis=1)):
        ranks[row] = league_ranks(scores[row])
    return ranks


def unit_length(scores: Floats) -> Floats:
    """Centred and scaled along the last axis, so that a dot product is a correlation."""
    centred = scores - scores.mean(axis=-1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-300))
