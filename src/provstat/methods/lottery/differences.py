"""The sum over all pairs in equation 3, exactly, and without a K × K matrix."""

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.lottery.sample import Profiles, dense

_BLOCK = 160  # providers whose pairs are worked out together
_MOST_BLOCK_CELLS = 2_000_000
_MOST_LEVELS_TO_BOUND = 64


def advantage(amounts: Floats) -> Floats:
    """For each level, the weight below it less the weight above it, along the last axis.

    Equation 1, times the two providers' weights, is `a @ advantage(b)`.
    """
    cumulative = amounts.cumsum(axis=-1)
    return np.asarray(2 * cumulative - amounts - cumulative[..., -1:])


def summed_differences(profiles: Profiles) -> float:
    """Σ over ordered pairs of weight × weight × |equation 1|."""
    units, levels = profiles.shape
    if units > 4 * _BLOCK and levels <= _MOST_LEVELS_TO_BOUND:
        return _by_likely_winner(dense(profiles))
    width = max(1, min(2 * _BLOCK, _MOST_BLOCK_CELLS // levels))
    total = 0.0
    for start in range(0, units, width):
        tile = np.abs(profiles[start:] @ advantage(dense(profiles[start : start + width])).T)
        # Pairs within the block are there both ways round, and pairs with later providers once.
        total += tile.sum() + (tile[width:].sum() if len(tile) > width else 0)
    return float(total)


def _by_likely_winner(amounts: Floats) -> float:
    """The same sum, visiting only the pairs that could go either way.

    Put the providers in order of strength. Against one far enough behind, a whole block wins, and
    can be pooled. A box round the block's residuals bounds how far behind that is.
    """
    signs = advantage(np.eye(amounts.shape[1])).T
    strength, residuals = _strength_and_residuals(np.ascontiguousarray(amounts.T), signs)
    order = np.argsort(-strength)
    amounts, strength, residuals = amounts.take(order, 0), strength[order], residuals.take(order, 1)

    starts, against, slopes = np.arange(0, len(order), _BLOCK), signs @ amounts.T, signs @ residuals
    low, high = (each.reduceat(residuals, starts, axis=1).T for each in (np.minimum, np.maximum))
    boxes = np.column_stack([(low + high) / 2, (low - high) / 2, -np.ones(len(starts))])
    sides = np.vstack([slopes, np.abs(slopes), strength])

    total = 0.0
    blocks = zip(starts.tolist(), boxes, np.add.reduceat(amounts, starts), strict=True)
    for start, box, pooled in blocks:
        stop = min(start + _BLOCK, len(amounts))
        block, later = amounts[start:stop], against[:, stop:]
        doubtful = box @ sides[:, stop:] < -strength[stop - 1]
        inside = _summed_sizes(block @ against[:, start:stop])
        total += inside + 2 * _summed_sizes(block @ later.compress(doubtful, axis=1))
        total += 2 * (pooled @ later) @ ~doubtful
    return float(total)


def _strength_and_residuals(amounts: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """s and q such that equation 1 has the sign of s_a − s_b + q_a @ signs @ q_b, with q small.

    A column is a provider. Comparative quality, and the profile less the population's, would do.
    Taking out the way in which profiles usually change with quality makes q smaller still.
    """
    weights = amounts.sum(axis=0)
    population = amounts.sum(axis=1) / weights.sum()
    offsets = amounts / weights - population[:, None]
    quality = advantage(population) @ offsets
    trend = offsets @ quality / (quality @ quality or 1)
    scale = 1 + trend @ signs @ offsets
    if scale.min() < 0.1:
        return quality, offsets
    return quality / scale, (offsets - np.outer(trend, quality)) / scale


def _summed_sizes(tile: Floats) -> float:
    # A matrix product adds up more quickly than `sum` does.
    return float((np.ones(len(tile)) @ np.abs(tile, out=tile)).sum())
