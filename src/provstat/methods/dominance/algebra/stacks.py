"""Algebra on many small matrices at once: vectors are (K, ...) and matrices (K, K, ...).

With the long axis last, each step is one sweep of contiguous memory. NumPy's own stacked routines
call LAPACK once per matrix, which is many times slower at this size.
"""

from collections.abc import Iterable

import numpy as np

from provstat.methods.arrays import Bools, Floats


def times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("kl...,l...->k...", matrices, vectors))


def product(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ka...,al...->kl...", left, right))


def sandwich(bread: Floats, filling: Floats) -> Floats:
    return product(product(bread, filling), transposed(bread))


def outer(left: Floats, right: Floats) -> Floats:
    return left[:, None] * right[None]


def transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(0, 1)


def diagonal(matrices: Floats) -> Floats:
    """A view, which can be written to."""
    return np.asarray(np.einsum("kk...->k...", matrices))


def diagonal_matrices(vectors: Floats) -> Floats:
    matrices = np.zeros((len(vectors), *vectors.shape))
    diagonal(matrices)[...] = vectors
    return matrices


def invert(matrices: Floats, added: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """The inverses and log determinants of positive definite matrices, with any `added` to them."""
    inverses = np.add(matrices, added, order="C")
    return inverses, np.log(_sweep(inverses, [1.0] * len(matrices)).prod(axis=0))


def invert_observed(covariance: Floats, extra: Floats, observed: Bools) -> tuple[Floats, Floats]:
    """Invert `covariance` + diag(`extra`) on each row's observed outcomes, with zeros elsewhere.

    Also gives the variance (K, n) of each outcome given the observed ones before it.
    """
    matrices = np.repeat(covariance[:, :, None], extra.shape[1], axis=2)
    diagonal(matrices)[...] += extra
    return matrices, _sweep(matrices, observed)


def _sweep(matrices: Floats, wanted: Iterable[Bools | float]) -> Floats:
    """Invert in place by the sweep operator, working on one triangle, and return the pivots."""
    size, pivots = len(matrices), np.empty(matrices.shape[1:])
    cells = [[matrices[max(i, j), min(i, j), ...] for j in range(size)] for i in range(size)]
    for k, (row, counted) in enumerate(zip(cells, wanted, strict=True)):
        pivots[k] = row[k]
        np.divide(counted, row[k], out=row[k])
        others = [i for i in range(size) if i != k]
        for place, i in enumerate(others):
            # The rows already swept are held negated, so that no pass is needed to turn them back.
            factor = row[i] * row[k]
            for j in others[place:]:
                (np.add if j < k else np.subtract)(cells[i][j], factor * row[j], out=cells[i][j])
            np.multiply(factor, -1 if i < k else 1, out=row[i])
    for i in range(1, size):
        matrices[:i, i] = matrices[i, :i]
    return pivots
