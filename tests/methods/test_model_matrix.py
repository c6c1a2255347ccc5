"""Each operation on codes, against the same one on the dense indicators."""

import numpy as np
import pytest

from provstat.methods.model_matrix import ModelMatrix

ROWS = 9000
RANDOM = np.random.default_rng(2)
WEIGHTS = RANDOM.random(ROWS)
GROUPS = np.sort(RANDOM.integers(0, 30, ROWS))


@pytest.fixture(scope="module")
def both():
    """Terms 0 and 5 are numbers. The second column of codes, and term 5, follow the groups."""
    random = np.random.default_rng(1)
    numbers = np.array([random.normal(50, 3, ROWS), GROUPS % 7])
    codes = np.array([random.choice([1, 2, 3, 4, 9], ROWS), 6 + GROUPS % 4])
    dense = 1.0 * (codes[:, :, None] == np.arange(9)).any(axis=0)
    dense[:, [0, 5]] = numbers.T
    return ModelMatrix(numbers, np.array([0, 5]), codes, 9), dense


def test_products(both):
    matrix, dense = both
    np.testing.assert_array_equal(matrix.dense(), dense)
    np.testing.assert_allclose(matrix @ WEIGHTS[:9], dense @ WEIGHTS[:9])
    np.testing.assert_allclose(matrix.totals(WEIGHTS), WEIGHTS @ dense)
    np.testing.assert_allclose(matrix.products(WEIGHTS), dense.T * WEIGHTS @ dense)
    np.testing.assert_array_equal(matrix[:5].extremes, [dense[:5].min(0), dense[:5].max(0)])


def test_some_terms_of_some_rows(both):
    matrix, dense = both
    wanted, rows = np.isin(range(9), [2, 4, 5, 8]), np.array([7, 3, 8000, 3])
    np.testing.assert_array_equal(matrix.only(wanted)[rows].dense(), dense[rows][:, wanted])


def test_rows_shaped_by_provider(both):
    matrix, dense = both
    rows, weights = np.arange(600).reshape(20, 30) * 15, WEIGHTS[:1800].reshape(3, 20, 30)
    expected = np.einsum("krp,qkr->pqk", dense[rows], weights)
    np.testing.assert_allclose(matrix[rows].totals_along_rows(weights), expected)


def test_within_groups(both):
    matrix, dense = both
    means, products = matrix.within_groups(np.searchsorted(GROUPS, range(30)))
    expected = np.array([dense[group == GROUPS].mean(axis=0) for group in range(30)])
    left = dense - expected[GROUPS]
    np.testing.assert_allclose(means.T, expected)
    np.testing.assert_allclose(products, left.T @ left, atol=1e-8)
    assert matrix.varies_within(GROUPS).tolist() == [True] * 5 + [False] * 4
