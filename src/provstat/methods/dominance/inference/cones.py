"""The chance that a normal vector lies in a cone: that every one of some weighted sums is positive.

This is Genz's separation of variables. The sums are taken in turn; each contributes its chance of
being positive given the earlier ones, and is then set to a quantile of its positive part. The
quantiles come from a fixed low-discrepancy sequence, so the answer never varies.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra import stacks

POINTS = 1024
_CELLS = 50_000  # sums × distributions × points at a time
_NEGLIGIBLE_Z = -4.5  # a sum this many SDs below zero is positive three times in a million
_TINY = 1e-10


def cone_probabilities(
    mean: Floats, covariance: Floats, rays: Floats, points: int = POINTS, first: Ints | None = None
) -> Floats:
    """P(rays·x > 0) and P(rays·x < 0), (2, n), for each x ~ N(`mean` (K, n), `covariance`).

    `rays` is (M, K). `first` (n,) is where each starts in the sequence, so that coarse answers can
    be averaged.
    """
    rays, rank = _basis_first(rays, np.sqrt(np.abs(stacks.diagonal(covariance)).mean(axis=1)))
    pairs = np.einsum("mk,rl->mrkl", rays, rays[:rank]).reshape(-1, len(mean) ** 2)
    squares = np.einsum("mk,ml->mkl", rays, rays).reshape(len(rays), -1)
    covariance = covariance.reshape(len(mean) ** 2, -1)
    sds = np.sqrt(np.maximum(squares @ covariance, 0))
    sums = np.array([rays, -rays]) @ mean
    z = np.divide(sums, sds, out=np.where(sums > 0, 40.0, -40.0), where=sds > 0)
    sds[sds == 0] = 1

    first = np.zeros(mean.shape[1], dtype=np.intp) if first is None else first
    sequence = _sequence(rank - 1, int(first.max(initial=0)) + points)
    probabilities = np.zeros((2, mean.shape[1]))
    size = max(1, _CELLS // (len(rays) * points))
    for own, probability in zip(z, probabilities, strict=True):
        possible = np.flatnonzero(own.min(axis=0) > _NEGLIGIBLE_Z)
        for start in range(0, len(possible), size):
            some = possible[start : start + size]
            correlations = (pairs @ covariance.take(some, axis=1)).reshape(len(rays), rank, -1)
            correlations /= stacks.outer(sds[:, some], sds[:rank, some])
            ordered, correlations = _least_likely_first(own[:, some], correlations)
            quantiles = sequence.take(first[some] + np.arange(points)[:, None], axis=1)
            probability[some] = _integrate(ordered, _cholesky(correlations), quantiles)
    return probabilities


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


def _cholesky(correlations: Floats) -> Floats:
    """Each sum as a mix (M, rank, n) of independent normals. The matrices may be singular."""
    factor = correlations.copy()
    for k in range(factor.shape[1]):
        factor[:k, k] = 0
        factor[k, k] = np.maximum(factor[k, k], 0) + _TINY
        factor[:, k] /= np.sqrt(factor[k, k])
        factor[:, k + 1 :] -= stacks.outer(factor[:, k], factor[k + 1 : factor.shape[1], k])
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
    between = ndtr(np.where(loadings >= 0, room, np.inf).min(axis=0))
    if len(room) > 1:
        between -= ndtr(-np.where(loadings < 0, room, np.inf).min(axis=0))
    return np.asarray((chance * np.maximum(between, 0)).mean(axis=0))


def _sequence(dimensions: int, count: int) -> Floats:
    """Multiples of the roots of primes, folded so that the integrand becomes periodic."""
    primes = [n for n in range(2, 8 * dimensions + 3) if all(n % d for d in range(2, n))]
    turns = np.outer(np.sqrt(primes[:dimensions]), np.arange(count) + 0.5) % 1
    return np.asarray(1 - np.abs(2 * turns - 1))
