import numpy as np
import pytest
from scipy import stats

from provstat.analyses.lottery.example import shifted_profiles
from provstat.methods.lottery.change import changes
from provstat.methods.lottery.indices import lottery_index
from provstat.methods.lottery.scorings import sensitivity


def test_change_is_a_t_test_of_pseudo_values_from_refits():
    rng, groups = np.random.default_rng(1), np.repeat(np.arange(6), 5)
    before, after = (shifted_profiles(rng.normal(0, spread, 30)) for spread in (0.2, 0.3))
    found = changes([before, after], None, groups, 1)
    for test, size in zip(found, (1, 5), strict=True):
        old, new = (each.reshape(-1, size, 5).sum(axis=1) for each in (before, after))
        count, whole = len(old), lottery_index(new) - lottery_index(old)
        rests = [np.arange(count) != each for each in range(count)]
        without = np.array([lottery_index(new[x]) - lottery_index(old[x]) for x in rests])
        pseudo = count * whole - (count - 1) * without
        expected = stats.ttest_1samp(pseudo - pseudo.mean() + whole, 0)
        assert (test.value, test.p_value) == pytest.approx((whole, expected.pvalue))
        assert (test.low, test.high) == pytest.approx(expected.confidence_interval())


def test_fewer_responses_raise_the_index_but_not_its_change():
    rng, sizes = np.random.default_rng(2), np.array([[400] * 1000, [50] * 1000])
    truth = shifted_profiles(rng.normal(0, 0.1, 1000))
    counts = [rng.multinomial(each, truth).astype(float) for each in sizes]
    assert lottery_index(counts[1]) - lottery_index(counts[0]) > 0.03
    (test,) = changes(counts, sizes, np.zeros(1000, int), 1)
    assert test.low < 0 < test.high < 0.01


def test_the_papers_two_practices_change_places_with_the_points():
    shares = np.array([[0.4, 0.1, 0.5], [0.3, 0.3, 0.4], [0.1, 0.1, 0.8]])
    found = sensitivity(shares, np.array([1.0, 2, 3]), 0, 1)
    assert found.means == pytest.approx([2.1, 2.1, 2.7])
    assert (found.best_rank.tolist(), found.worst_rank.tolist()) == ([2, 2, 1], [3, 3, 1])
    assert found.reversible.tolist() == [1, 1, 0]


def test_ranks_and_reversals_match_a_fine_grid_of_scorings():
    shares = np.random.default_rng(3).dirichlet([5, 5, 5], 15)
    means = np.array([shares @ [0, middle, 1] for middle in np.linspace(0, 1, 5001)])
    ranks, leads = stats.rankdata(-means, axis=1), (means[:, :, None] > means[:, None]).any(axis=0)
    found = sensitivity(shares, np.array([1.0, 2, 3]), 2000, 1)
    assert found.best_rank.tolist() == ranks.min(axis=0).tolist()
    assert found.worst_rank.tolist() == ranks.max(axis=0).tolist()
    assert found.reversible.tolist() == (leads & leads.T).sum(axis=1).tolist()
