import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from provstat.methods.composite.non_reporting import differences_elsewhere
from provstat.methods.composite.respondents import unit_means
from provstat.methods.composite.sampling import Sampling, percentage_variance
from provstat.methods.composite.scores import combine
from provstat.methods.composite.weights import percentage_formula


def without_gaps(estimate, sampling):
    none = np.zeros((1, len(estimate)))
    return combine(estimate, none, none[0], sampling, None)


def test_the_variance_between_imputations_by_hand():
    shifts = np.array([[-2.0, 0, 0], [1, 0, 0], [2, 0, 0]])
    scores = combine(np.array([12, 50, 90]), shifts, np.zeros(3), np.array([2, 4, np.nan]), None)
    total = 2 + 3
    freedom = 3 * (total / 3) ** 2
    assert_allclose(scores.error, [total**0.5, 2, np.nan])
    assert scores.high[0] == pytest.approx(12 + stats.t.ppf(0.975, freedom) * total**0.5)
    assert scores.high[1] == pytest.approx(50 + 1.959964 * 2)
    assert np.isnan(scores.p_value).tolist() == [False, False, True]


def test_the_variance_of_gaps_within_an_imputation_is_known_exactly():
    estimate, gaps = np.array([10.0, 50, 90]), np.array([9.0, 0, 0])
    scores = combine(estimate, np.zeros((3, 3)), gaps, np.full(3, 16.0), None)
    assert_allclose(scores.imputation_error, [3, 0, 0])
    assert scores.high[0] == pytest.approx(10 + 1.959964 * 5)
    assert scores.variance == pytest.approx(1600 + 3)


def test_the_precision_rule_is_a_reliability_of_five_sixths():
    sums = np.random.default_rng(1).normal(size=200)
    scores = without_gaps(sums, np.full(200, sums.var(ddof=1) / 6))
    assert scores.inter_unit_reliability == pytest.approx(5 / 6)
    assert not scores.imprecise(5.99).any()
    assert scores.imprecise(6.01).all()


def test_scores_swamped_by_error_have_no_reliability():
    scores = without_gaps(np.array([1.0, 2, 3]), np.array([0.0, 50, 50]))
    assert scores.reliability.tolist() == [0, 0, 0]


def test_the_comparison_with_the_mean_holds_its_size():
    random = np.random.default_rng(2)
    variances = np.array([9.0, 1, 1, 4, 1])
    draws = random.normal(size=(1500, 5)) * np.sqrt(variances)
    p_values = np.array([without_gaps(each, variances).p_value for each in draws])
    rejected = (p_values < 0.05).mean(axis=0)
    assert_allclose(rejected, 0.05, atol=0.017)


def test_a_percentage_composite_runs_from_0_to_100():
    formula = percentage_formula(np.array([1.0, 3, 2]), np.array([1.0, -1, 1]))
    ends = np.array([[0, 100, 0], [100, 0, 100]]) @ formula.weights + formula.constant
    assert_allclose(ends, [0, 100], atol=1e-12)


def test_an_unknown_error_matters_only_inside_the_composite():
    sampling = Sampling(np.array([[4.0, 1, np.nan], [np.nan, 1, 1]]))
    assert_allclose(sampling.of_sum(np.array([0.5, -2, 0])), [5, np.nan])


def test_all_or_none_still_has_an_error():
    assert_allclose(
        percentage_variance(np.array([20.0, 0, 100]), np.full(3, 10.0)), [160, 47.5, 47.5]
    )


def test_with_no_skips_the_variance_is_that_of_each_respondents_sum():
    random = np.random.default_rng(3)
    owners = random.integers(0, 4, 200)
    answers = random.normal(size=(200, 1)) + random.normal(size=(200, 3))
    weights = np.array([1.0, -2, 0.5])
    found = unit_means(answers, owners, np.empty((200, 0)), 2).sampling.of_sum(weights)
    assert_allclose(found, [stats.sem(answers[owners == each] @ weights) ** 2 for each in range(4)])


def test_with_skips_the_variance_matches_the_spread_of_identical_providers():
    random = np.random.default_rng(4)
    owners = np.repeat(np.arange(3000), 40)
    answers = random.normal(size=(len(owners), 1)) + 0.7 * random.normal(size=(len(owners), 3))
    answers[random.random(answers.shape) < [0.05, 0.3, 0.5]] = np.nan
    units = unit_means(answers, owners, np.empty((len(owners), 0)), 2)
    spread = units.means.sum(axis=1).var()
    assert units.sampling.of_sum(np.ones(3)).mean() == pytest.approx(spread, rel=0.06)
    assert units.sampling.variances.sum(axis=1).mean() < 0.65 * spread


def test_adjusted_means_match_a_regression_on_provider_indicators():
    random = np.random.default_rng(5)
    owners = random.integers(0, 6, 400)
    covariates = random.normal(size=(400, 2)) + owners[:, None]
    answers = (covariates @ [1, -0.3] + random.normal(size=400))[:, None]
    answers[:50] = np.nan
    design = np.column_stack([np.eye(6)[owners], covariates - covariates.mean(axis=0)])
    expected = np.linalg.lstsq(design[50:], answers[50:])[0][:6]
    assert_allclose(unit_means(answers, owners, covariates, 2).means, expected, atol=1e-8)


def test_small_and_unanimous_samples():
    answers = np.array([1.0, 1, 1, 0, 1, 0, 1])[:, None]
    units = unit_means(answers, np.array([0, 0, 0, 1, 1, 1, 2]), np.empty((7, 0)), 3)
    assert_allclose(units.means[:, 0], [1, 1 / 3, np.nan])
    assert units.sampling.variances[0, 0] > 0


def test_non_reporters_are_compared_on_their_other_measures():
    standard = np.random.default_rng(6).normal(size=(60, 3))
    standard[:12, 0] = np.nan
    first, second, _ = differences_elsewhere(standard, np.isnan(standard), ~np.isnan(standard))
    others = standard[:, 1:].mean(axis=1)
    assert first.size == pytest.approx(others[:12].mean() - others[12:].mean())
    expected = stats.ttest_ind(others[:12], others[12:], equal_var=False).pvalue
    assert first.p_value == pytest.approx(expected)
    assert np.isnan(second.size)
