"""Terms held as codes, against the same terms in one array."""

import numpy as np
import pytest

from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.model.regressors import Regressors
from provstat.methods.model_matrix import ModelMatrix


def test_coded_terms_act_as_centred_indicators(random, monkeypatch):
    monkeypatch.setattr(ModelMatrix, "block_rows", 16)
    codes = np.array([random.choice([1, 2, 5], 60), random.choice([3, 4, 5], 60)])
    matrix = ModelMatrix(random.normal(3, 1, (1, 60)), np.array([0]), codes, 5)
    last, weights, rows = random.normal(size=(1, 60)), random.random((2, 60)), np.arange(0, 60, 2)
    terms = Regressors.centred(matrix).plus(last)
    dense = np.vstack([np.ones(60), (matrix.dense() - matrix.dense().mean(axis=0)).T, last])

    slopes = random.normal(size=(2, 7))
    assert terms.predict(slopes) == pytest.approx(slopes @ dense)
    assert terms.totals(weights) == pytest.approx(weights @ dense.T)
    runs = [weights[:, own] @ dense[:, own].T for own in (slice(25), slice(25, 60))]
    assert terms.provider_totals(weights, np.array([25, 35])) == pytest.approx(np.array(runs))
    assert terms.squares() == pytest.approx(dense @ dense.T)
    some = dense[:, rows]
    assert terms.squares(weights, rows) == pytest.approx(some * weights[:, None, rows] @ some.T)
    assert terms.extremes == pytest.approx(np.array([dense.min(axis=1), dense.max(axis=1)]))
    assert terms.indicator_steps(np.ones(7, bool)) == pytest.approx([0, 0, 1, 1, 1, 1, 0])


@pytest.mark.parametrize("rank", [101, 90])
def test_a_large_information_matrix_is_inverted_in_any_units(rank, random):
    root = random.normal(size=(101, rank + 20 * (rank == 101))) * np.logspace(-4, 4, 101)[:, None]
    information, sizes = root @ root.T, np.linalg.norm(root, axis=1)
    squares = np.outer(sizes, sizes)
    expected = np.linalg.pinv(information / squares, rtol=1e-10)
    assert covariances.inverse(information) * squares == pytest.approx(expected, abs=1e-7)
