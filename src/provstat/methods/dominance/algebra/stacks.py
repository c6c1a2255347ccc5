"""Algebra on many small matrices at once: vectors are (K, ...) and matrices (K, K, ...).

With the long axis last, each step is one sweep of contiguous memory. NumPy's own stacked routines
call LAPACK once per matrix, which is many times slower at this size.
"""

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


def invert(matrices: Floats) -> tuple[Floats, Floats]:
    """The inverses and log determinants of positive definite matrices, by the sweep operator."""
    swept = matrices.copy()
    log_determinant = np.zeros(matrices.shape[2:])
    for k in range(len(swept)):
        column = swept[k].copy()
        log_determinant += np.log(column[k])
        row = column / column[k]
        swept -= outer(column, row)
        swept[k] = swept[:, k] = row
        swept[k, k] = -1 / column[k]
    return np.negative(swept, out=swept), log_determinant


def invert_observed(covariance: Floats, extra: Floats, observed: Bools) -> tuple[Floats, Floats]:
    """Invert `covariance` + diag(`extra`) on each row's observed outcomes, with zeros elsewhere."""
    matrices = covariance[:, :, None] * (observed[:, None] & observed[None])
    diagonal(matrices)[...] += np.where(observed, extra, 1)
    inverses, log_determinant = invert(matrices)
    diagonal(inverses)[...] *= observed
    return inverses, log_determinant
