from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from provstat.methods.lottery import scales
from provstat.methods.lottery.indices import indices, lottery_index, pairs, variance_split


def difference(a, b):
    """P(a > b) − P(a < b), from every pair of levels."""
    signs = np.sign(np.subtract.outer(np.arange(len(a)), np.arange(len(b))))
    return (np.outer(a, b) * signs).sum() / (a.sum() * b.sum())


def literal_lottery(amounts):
    weights = amounts.sum(axis=1)
    every = list(permutations(range(len(amounts)), 2))
    sizes = [abs(difference(amounts[a], amounts[b])) for a, b in every]
    return np.average(sizes, weights=[weights[a] * weights[b] for a, b in every])


def random_amounts(rng, providers, levels):
    amounts = rng.integers(0, 4, (providers, levels)) * rng.random((providers, 1))
    amounts[np.arange(providers), rng.integers(levels, size=providers)] += 1
    return amounts


def test_figure_1_of_the_paper():
    profiles = np.array([[0.4, 0.1, 0.5], [0.3, 0.3, 0.4]])
    found = pairs(profiles)
    assert (found.win[0, 1], found.win[1, 0], found.tie[0, 1]) == pytest.approx((0.33, 0.32, 0.35))
    assert lottery_index(profiles) == pytest.approx(0.01)
    assert not found.dominates.any()


def test_dominance_needs_a_lead_somewhere_and_a_loss_nowhere():
    found = pairs(np.array([[1.0, 2, 7], [2, 2, 6], [4, 4, 12]]))
    assert found.dominates.tolist() == [[False, True, True], [False] * 3, [False] * 3]


@given(st.integers(0, 10**6), st.integers(4, 9), st.integers(2, 6), st.booleans())
def test_every_index_agrees_with_counting_pairs(seed, providers, levels, sparse):
    rng = np.random.default_rng(seed)
    amounts = random_amounts(rng, providers, levels)
    groups = np.sort(np.concatenate([[0, 0, 1, 2], rng.integers(3, size=providers - 4)]))
    found = indices(csr_array(amounts) if sparse else amounts, groups)

    members = [amounts[groups == group] for group in range(3)]
    pooled = np.array([each.sum(axis=0) for each in members])
    compared = [each for each in members if len(each) > 1]
    within = np.average([*map(literal_lottery, compared)], weights=[x.sum() for x in compared])
    assert found.overall == pytest.approx(literal_lottery(amounts))
    assert found.within == pytest.approx(within)
    assert found.between == pytest.approx(literal_lottery(pooled))
    everyone = amounts.sum(axis=0)
    assert found.compqual == pytest.approx([difference(each, everyone) for each in amounts])
    assert found.group_compqual == pytest.approx([difference(each, everyone) for each in pooled])


@pytest.mark.parametrize("levels", [2, 5, 70])
@pytest.mark.parametrize("trend", [0, 8])
def test_blocks_and_bounds_add_up_to_the_dense_formula(levels, trend):
    rng = np.random.default_rng(1)
    leaning = np.exp(trend * np.outer(rng.normal(size=1100), np.linspace(-0.2, 0.2, levels)))
    amounts = (random_amounts(rng, 1100, levels) + trend) * leaning
    weights = amounts.sum(axis=1) / amounts.sum()
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    sizes = np.abs(shares @ np.sign(np.subtract.outer(range(levels), range(levels))) @ shares.T)
    expected = weights @ sizes @ weights / (1 - weights @ weights)
    assert lottery_index(amounts) == pytest.approx(expected, rel=1e-12)
    assert lottery_index(csr_array(amounts)) == pytest.approx(expected, rel=1e-12)


def test_a_continuous_score_agrees_with_the_dense_formula():
    """With ties, a giant, and enough providers for several blocks."""
    rng = np.random.default_rng(3)
    providers = np.append(np.repeat(np.arange(300), rng.integers(1, 30, 300)), np.full(2000, 7))
    amounts = np.zeros((300, 3000))
    np.add.at(amounts, (providers, rng.integers(3000, size=len(providers))), rng.random())
    below = amounts.cumsum(axis=1) - amounts
    wins, weights = amounts @ below.T, amounts.sum(axis=1)
    expected = np.abs(wins - wins.T).sum() / (weights.sum() ** 2 - weights @ weights)
    assert lottery_index(csr_array(amounts)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("rare", [0, 0.01, 0.5])
def test_bounds_hold_for_single_ratings_and_for_providers_all_alike(rare):
    good = np.random.default_rng(1).random(900) < rare
    expected = 2 * good.sum() * (900 - good.sum()) / (900 * 899)
    assert lottery_index(np.eye(3)[1 + good]) == pytest.approx(expected, abs=1e-12)


def test_providers_with_no_weight_are_left_out():
    amounts = random_amounts(np.random.default_rng(2), 7, 4)
    groups, drawn = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([1, 0, 1, 1, 0, 1, 1], bool)
    found, without = (
        indices(amounts * drawn[:, None], groups),
        indices(amounts[drawn], groups[drawn]),
    )
    for name in ("overall", "within", "between", "group_lottery"):
        assert getattr(found, name) == pytest.approx(getattr(without, name), nan_ok=True)


def test_the_variance_splits_exactly():
    within, between = variance_split(np.array([-3.0, -1, 1, 3]), np.ones(4), np.array([0, 0, 1, 1]))
    assert (within, between) == (1, 4)


def test_collapsing_meets_the_shares_and_keeps_ties_together():
    even = scales.collapsed(np.full(10, 0.1), np.array([20.0, 30, 50]))
    assert even.tolist() == [0, 0, 1, 1, 1, 2, 2, 2, 2, 2]
    assert scales.collapsed(np.array([0.05, 0.9, 0.05]), np.ones(5)).tolist() == [0, 1, 2]


def test_rounding_keeps_the_order_of_the_levels_either_way():
    values = np.array([0.04, 0.05, 0.14, 0.31])
    assert scales.rounded(values, 0.1).tolist() == [0, 1, 1, 2]
    assert scales.rounded(values[::-1], 0.1).tolist() == [0, 1, 1, 2]
