import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

from provstat.methods.kendall import _net_agreements, tau_a


def literal(x, y):
    signs = np.sign(np.subtract.outer(x, x)) * np.sign(np.subtract.outer(y, y))
    return signs.sum() / (len(x) * (len(x) - 1))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 20)), min_size=3, max_size=40))
def test_tau_and_its_jackknife_agree_with_counting_pairs(points):
    x, y = np.array(points, dtype=float).T
    without = [literal(np.delete(x, i), np.delete(y, i)) for i in range(len(x))]
    found = tau_a(x, y)
    assert found.value == pytest.approx(literal(x, y))
    assert found.error == pytest.approx(np.sqrt((len(x) - 1) * np.var(without)), abs=1e-9)


def test_without_ties_it_is_scipys_tau():
    x, y = np.random.default_rng(1).normal(size=(2, 3000))
    assert tau_a(x, x + y).value == pytest.approx(kendalltau(x, x + y).statistic)


def test_32_bit_ranks_do_not_overflow():
    ranks = np.arange(70_000, dtype=np.int32)
    assert _net_agreements(ranks, ranks).sum() == 70_000 * 69_999


def test_with_many_providers_the_interval_is_the_normal_one():
    x, y = np.random.default_rng(1).normal(size=(2, 3000))
    found = tau_a(x, x + y)
    ends = found.value + 1.96 * found.error * np.array([-1, 1])
    assert [found.low, found.high] == pytest.approx(ends, abs=5e-4)
