"""The sum over all pairs in equation 3, exactly, and without a K × K matrix."""

import math
from typing import Any

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.lottery.sample import Profiles, dense

_BLOCK = 96  # providers whose pairs are worked out together
_FEWEST_TO_BOUND = 500
_MOST_LEVELS_TO_BOUND = 64
_CACHED_CELLS = 50_000


def advantage(amounts: Floats) -> Floats:
    """For each level, the weight below it less the weight above it, along the last axis.

    Equation 1, times the two providers' weights, is `a @ advantage(b)`.
    """
    cumulative = amounts.cumsum(axis=-1)
    return np.asarray(2 * cumulative - amounts - cumulative[..., -1:])


def summed_differences(profiles: Profiles) -> float:
    """Σ over ordered pairs of weight × weight × |equation 1|."""
    units, levels = profiles.shape
    if units >= _FEWEST_TO_BOUND and levels <= _MOST_LEVELS_TO_BOUND:
        return _by_likely_winner(dense(profiles))
    if not isinstance(profiles, np.ndarray):
        return _of_scores(profiles)
    blocks = range(0, units, 3 * _BLOCK)
    return sum((_of_first(profiles[start:], 3 * _BLOCK) for start in blocks), 0.0)


def _of_first(profiles: Profiles, count: int) -> float:
    """The sum over the pairs that include one of the first `count` providers."""
    sizes = np.abs(profiles @ advantage(dense(profiles[:count])).T)
    # Pairs among the first are there both ways round, and pairs with later providers once.
    return float(2 * sizes.sum() - sizes[:count].sum())


def _of_scores(profiles: Any) -> float:
    """For sparse profiles. To a block of providers, all scores between two of its own are alike,
    so each such run of levels is merged into one.
    """
    from scipy.sparse import csr_array

    profiles = profiles[np.argsort(-np.diff(profiles.indptr), kind="stable")]
    (units, levels), amounts = profiles.shape, profiles.data
    places, firsts = profiles.indices.astype(np.intp), profiles.indptr
    total, start = 0.0, 0
    while start < units and (longest := firsts[start + 1] - firsts[start]):
        count = min(max(math.isqrt(_CACHED_CELLS // longest), 1), units - start)
        first = firsts[start]
        own = np.unique(places[first : firsts[start + count]])
        runs = np.diff(np.column_stack([own, own + 1]).ravel(), prepend=0, append=levels)
        merged = np.repeat(np.arange(len(runs), dtype=firsts.dtype), runs)[places[first:]]
        entries = amounts[first:], merged, firsts[start:] - first
        total += _of_first(csr_array(entries, shape=(units - start, len(runs))), count)
        start += count
    return total


def _by_likely_winner(amounts: Floats) -> float:
    """The same sum, visiting only the pairs that could go either way.

    Put the providers in order of strength, and add equation 1 as if the stronger always won, which
    needs no pairs. Then correct for those that it loses, which are all close in strength.
    """
    signs = advantage(np.eye(amounts.shape[1])).T
    amounts = np.ascontiguousarray(amounts.T)
    strength, residuals = _strength_and_residuals(amounts, signs)
    order = np.argsort(-strength)
    amounts, strength = amounts.take(order, 1), strength[order]
    radii = _radii(residuals, signs)[order]

    starts, against = np.arange(0, len(order), _BLOCK), amounts.T @ signs.T
    weakest, widest = np.minimum.reduceat(strength, starts), np.maximum.reduceat(radii, starts)
    ends = np.searchsorted(-strength, widest * radii.max() - weakest, side="right")
    pooled, lost = np.add.reduceat(amounts, starts, axis=1).T, 0.0
    for start, end, least, radius in zip(starts, ends, weakest, widest, strict=True):
        (close,) = (strength[start:end] + radius * radii[start:end] >= least).nonzero()
        others = against[start:].take(close, axis=0)
        others[:_BLOCK] /= 2  # the block's own pairs come both ways round
        differences = others @ amounts[:, start : start + _BLOCK]
        zeros = np.zeros(differences.shape)  # NumPy's minimum is four times slower with a scalar
        lost -= np.minimum(differences, zeros, out=differences).sum()
    return max(float(2 * np.vdot(pooled.cumsum(axis=0), pooled @ signs.T) + 4 * lost), 0.0)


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


def _radii(residuals: Floats, signs: Floats) -> Floats:
    """r such that |q_a @ signs @ q_b| ≤ r_a r_b, by Cauchy and Schwarz after whitening."""
    variances, axes = np.linalg.eigh(residuals @ residuals.T)
    spreads = np.sqrt(variances.clip(1e-12 * variances[-1] + 1e-100))
    turn, sizes, _ = np.linalg.svd((axes * spreads).T @ signs @ (axes * spreads))
    scaled = (axes / spreads @ turn * np.sqrt(sizes)).T @ residuals
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", scaled, scaled)))
