"""Scores, information and standard errors for the elements of a covariance matrix.

A basis (m, K, K) holds the derivative of the matrix with respect to each of m parameters.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np

from provstat.methods.arrays import Bools, Floats

_NEARLY_FLAT = 1e10  # a variance, where each parameter alone would have 1


def element_basis(free: Bools) -> Floats:
    """One parameter for each free element, (K, K), of a symmetric matrix."""
    rows, columns = np.nonzero(free & np.tri(len(free), dtype=bool))
    basis = np.zeros((len(rows), *free.shape))
    each = np.arange(len(rows))
    basis[each, rows, columns] = basis[each, columns, rows] = 1
    return basis


@cache
def full_basis(size: int) -> Floats:
    return element_basis(np.ones((size, size), dtype=bool))


def combine(basis: Floats, values: Floats) -> Floats:
    """The matrix (K, K) from values (m,) of the parameters, or a stack of them from (m, n)."""
    return np.asarray(basis.transpose(1, 2, 0) @ values)


def score(basis: Floats, excess: Floats) -> Floats:
    """½ tr(E S) for each E of the basis. For normal data S is aa′ − W, with a = W·residual."""
    return np.asarray(np.einsum("mkl,kl...->m...", basis, excess) / 2)


def element_scores(basis: Floats, excess: Callable[[int, int], Floats]) -> Floats:
    """The same (m, n) for an `element_basis`, which needs only one element of S for each."""
    _, rows, columns = np.nonzero(np.tril(basis))
    scores = np.array([excess(*cell) for cell in zip(rows.tolist(), columns.tolist(), strict=True)])
    for place in np.flatnonzero(rows == columns):
        scores[place] /= 2
    return scores


def traces(basis: Floats, left: Floats, right: Floats) -> Floats:
    """The sum over a stack of tr(E·left·F·right), for each pair E and F of the basis."""
    size, cells, count = len(left), len(left) ** 2, left.shape[-1]
    sums = left.reshape(cells, count) @ right.reshape(cells, count).T
    by_pair = sums.reshape((size,) * 4).transpose(0, 2, 1, 3).reshape(cells, cells)
    flat = basis.reshape(len(basis), cells)
    return np.asarray(flat @ by_pair @ flat.T)


def information(basis: Floats, weights: Floats) -> Floats:
    """Fisher's information from normal data whose inverse covariances are `weights`."""
    return traces(basis, weights, weights) / 2


def inverse(information: Floats) -> Floats:
    """The covariance of estimates, whatever their units. Nothing is given to a flat direction."""
    scale = np.sqrt(np.maximum(np.diag(information), 1e-100))
    scales = np.outer(scale, scale)
    standard = information / scales
    with suppress(np.linalg.LinAlgError):
        root = _inverse_of_lower(np.linalg.cholesky(standard))
        if np.vdot(root, root) < _NEARLY_FLAT:
            return np.asarray(root.T @ root / scales)
    return np.asarray(np.linalg.pinv(standard, rtol=1e-13, hermitian=True) / scales)


def _inverse_of_lower(matrix: Floats) -> Floats:
    """By halves, as NumPy's general inverse takes eight times the work on a triangle."""
    if (half := len(matrix) // 2) < 24:
        return np.asarray(np.linalg.inv(matrix))
    inverse = np.zeros_like(matrix)
    first = inverse[:half, :half] = _inverse_of_lower(matrix[:half, :half])
    second = inverse[half:, half:] = _inverse_of_lower(matrix[half:, half:])
    inverse[half:, :half] = -(second @ matrix[half:, :half] @ first)
    return inverse


def correlations(covariance: Floats) -> Floats:
    """NaN for an outcome that does not vary."""
    sds = _sds_or_nan(covariance)
    return np.asarray(np.clip(covariance / np.outer(sds, sds), -1, 1))


def correlation_errors(covariance: Floats, influences: Floats) -> Floats:
    """The delta method, from each provider's influence (K, K, J) on the covariance matrix."""
    sds = _sds_or_nan(covariance)
    relative = influences / np.outer(sds, sds)[:, :, None]
    own = np.einsum("kkj->kj", relative)
    effects = relative - correlations(covariance)[:, :, None] * (own[:, None] + own[None]) / 2
    providers = influences.shape[-1]
    return np.asarray(np.sqrt((effects**2).sum(axis=-1) * providers / (providers - 1)))


def _sds_or_nan(covariance: Floats) -> Floats:
    variances = np.diag(covariance)
    return np.sqrt(np.where(variances > 0, variances, np.nan))
