"""The chance that a normal vector lies in a cone: that every one of some weighted sums is positive.

This is Genz's separation of variables. The sums are taken in turn; each contributes its chance of
being positive given the earlier ones, and is then set to a quantile of its positive part. The
quantiles come from a fixed low-discrepancy sequence, so the answer never varies.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra import stacks

POINTS = 1024
_CELLS = 50_000  # sums × distributions × points at a time
# A chance is no more than that of its least likely sum, and its error shrinks with it. So below
# each of these z the points are cut to a quarter. Below the last, it is under three in a million.
_TIERS = (-0.8, -2.0, -4.5)
_TINY = 1e-10


def cone_probabilities(
    mean: Floats, covariance: Floats, rays: Floats, points: int = POINTS, turns: Ints | None = None
) -> Floats:
    """P(rays·x > 0) and P(rays·x < 0), (2, n), for each x ~ N(`mean` (K, n), `covariance`).

    `rays` is (M, K). Each of `turns` (n,) has its own points, so coarse answers can be averaged.
    """
    rays, rank = _basis_first(rays, np.sqrt(np.abs(stacks.diagonal(covariance)).mean(axis=1)))
    pairs = np.einsum("mk,rl->mrkl", rays, rays[:rank]).reshape(-1, len(mean) ** 2)
    squares = np.einsum("mk,ml->mkl", rays, rays).reshape(len(rays), -1)
    covariance, count = covariance.reshape(len(mean) ** 2, -1), mean.shape[1]
    sds = np.sqrt(np.maximum(squares @ covariance, 0))
    known, sums = sds == 0, rays @ mean
    sds[known] = 1
    z = np.hstack([sums / sds, -sums / sds])
    if known.any():
        z = np.where(np.tile(known, 2), np.where(z > 0, 40.0, -40.0), z)

    turns = np.zeros(count, dtype=np.intp) if turns is None else turns
    sequence = _sequence(rank - 1, (int(turns.max(initial=0)) + 1) * points)
    probabilities = np.zeros(2 * count)
    for cells, used in _batches(z, points):
        some = cells % count
        own_sds = sds.take(some, axis=1)
        correlations = (pairs @ covariance.take(some, axis=1)).reshape(len(rays), rank, -1)
        correlations /= stacks.outer(own_sds, own_sds[:rank])
        ordered, correlations = _least_likely_first(z.take(cells, axis=1), correlations)
        quantiles = sequence.take(turns[some] * used + np.arange(used)[:, None], axis=1)
        probabilities[cells] = _integrate(ordered, _cholesky(correlations), quantiles)
    return probabilities.reshape(2, count)


def _batches(z: Floats, points: int) -> Iterator[tuple[Ints, int]]:
    """Some of the distributions (M, n) whose chance is not negligible, and the points they need."""
    least = z.min(axis=0)
    for tier, (highest, lowest) in enumerate(pairwise([np.inf, *_TIERS])):
        cells = np.flatnonzero((least > lowest) & (least <= highest))
        used = max(points // 4**tier, 1)
        size = max(1, _CELLS // (len(z) * used))
        for start in range(0, len(cells), size):
            yield cells[start : start + size], used


def _basis_first(rays: Floats, sds: Floats) -> tuple[Floats, int]:
    """Put first some rays that span the rest, and count them."""
    left = rays * np.where(sds > 0, sds, 1)
    left /= np.linalg.norm(left, axis=1, keepdims=True)
    basis = []
    while (lengths := np.linalg.norm(left, axis=1)).max() > 1e-7:
        best = int(lengths.round(9).argmax())
        basis.append(best)
        left -= np.outer(left @ left[best], left[best]) / lengths[best] ** 2
    return np.vstack([rays[basis], np.delete(rays, basis, axis=0)]), len(basis)


def _least_likely_first(z: Floats, correlations: Floats) -> tuple[Floats, Floats]:
    """Reorder the basis, which makes the integrand much flatter."""
    sums, rank, count = correlations.shape
    rest = np.broadcast_to(np.arange(rank, sums)[:, None], (sums - rank, count))
    order = np.vstack([np.argsort(z[:rank], axis=0, kind="stable"), rest])
    cells = order * count + np.arange(count)
    return z.take(cells), correlations.take(order[:, None] * (rank * count) + cells[:rank])


def _cholesky(factor: Floats) -> Floats:
    """In place, from correlations to each sum as a mix (M, rank, n) of independent normals.

    The matrices may be singular. What lies above the diagonal is not used.
    """
    rank = factor.shape[1]
    for k in range(rank):
        factor[k, k] = np.maximum(factor[k, k], 0) + _TINY
        factor[k:, k] /= np.sqrt(factor[k, k])
        factor[k + 1 :, k + 1 :] -= stacks.outer(factor[k + 1 :, k], factor[k + 1 : rank, k])
    return factor


def _integrate(z: Floats, factor: Floats, quantiles: Floats) -> Floats:
    """`quantiles` is (rank − 1, points, n)."""
    last = factor.shape[1] - 1
    sums, factor, chance = z[:, None], factor[:, :, None], np.ones(1)
    for k in range(last):
        positive = ndtr(sums[0] / factor[k, k])
        chance = chance * positive
        sums = sums[1:] - factor[k + 1 :, k] * ndtri(np.maximum(positive * quantiles[k], 1e-300))
    # Every remaining sum bounds the last normal, from below or from above.
    loadings = factor[last:, last]
    room = sums / np.maximum(np.abs(loadings), _TINY)
    between = ndtr((room + np.where(loadings >= 0, 0, np.inf)).min(axis=0))
    if len(room) > 1:
        between -= ndtr(-(room + np.where(loadings < 0, 0, np.inf)).min(axis=0))
    return np.asarray((chance * np.maximum(between, 0)).mean(axis=0))


def _sequence(dimensions: int, count: int) -> Floats:
    """Multiples of the roots of primes, folded so that the integrand becomes periodic."""
    primes = [n for n in range(2, 8 * dimensions + 3) if all(n % d for d in range(2, n))]
    turns = np.outer(np.sqrt(primes[:dimensions]), np.arange(count) + 0.5) % 1
    return np.asarray(1 - np.abs(2 * turns - 1))
