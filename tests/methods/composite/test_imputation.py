import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from provstat.methods.composite.gaps import batch_gaps, draw_gaps, expect_gaps
from provstat.methods.composite.imputation import default_spacing, impute
from provstat.methods.composite.indicators import usable_indicators
from provstat.methods.composite.matrices import correlation_of
from provstat.methods.composite.normal_model import fit_mode
from provstat.methods.composite.scores import combine

COVARIANCE = np.array([[1, 0.6, 0.3, 0.2], [0.6, 2, 0.5, 0], [0.3, 0.5, 1, 0.4], [0.2, 0, 0.4, 3]])


def related(providers, measures, random):
    return 0.8 * random.normal(size=(providers, 1)) + 0.6 * random.normal(
        size=(providers, measures)
    )


def imputed(values, random, flags=None, count=20):
    mode = fit_mode(values, flags)
    return impute(values, mode, count, default_spacing(mode), random)


def conditionals(table, missing):
    precision = np.linalg.inv(COVARIANCE)
    return -table @ precision, precision[None], batch_gaps(missing, np.zeros(len(table), int))


def test_gaps_follow_the_textbook_conditional_normal():
    missing = np.tile([True, False, True, False], (40_000, 1))
    known = np.array([1.5, -1.0])
    slopes = COVARIANCE[::2, 1::2] @ np.linalg.inv(COVARIANCE[1::2, 1::2])
    spread = COVARIANCE[::2, ::2] - slopes @ COVARIANCE[1::2, ::2]
    expected = np.where(missing, 0, np.repeat(known, 2))
    drawn = expected.copy()
    given = conditionals(expected, missing)

    (lacking,) = expect_gaps(expected, *given).summed(1, 4)
    assert_allclose(expected[0, ::2], slopes @ known)
    assert_allclose(lacking[::2, ::2] / len(missing), spread)

    draw_gaps(drawn, *given, np.random.default_rng(1))
    assert_allclose(drawn[:, ::2].mean(axis=0), slopes @ known, atol=0.02)
    assert_allclose(np.cov(drawn[:, ::2].T), spread, atol=0.02)


def test_parameters_are_drawn_afresh():
    """With 100 values of a lone measure, its mean is in doubt by 1/100 of its variance."""
    random = np.random.default_rng(2)
    values = random.normal(size=(200, 2))
    values[:100, 0] = np.nan
    means = imputed(values, random, count=400).means
    assert means.mean(axis=1).var() / np.nanvar(values[:, 0]) == pytest.approx(0.01, rel=0.2)


def test_the_rate_is_the_fraction_of_information_in_the_inner_gaps():
    values = np.random.default_rng(3).normal(size=(4000, 2))
    values[:2400, 0] = np.nan
    assert fit_mode(values).rate == 0
    # The second measure's slope rests on 1,600 rows, and 400 of those lack the first.
    values[-400:, 1] = np.nan
    assert fit_mode(values).rate == pytest.approx(400 / 1600, abs=0.05)


def test_nested_gaps_follow_the_exact_predictive_distribution():
    """A regression on 60 providers predicts with Student's t, about the ridge estimate."""
    random = np.random.default_rng(9)
    values = related(400, 2, random)
    values[60:, 0] = np.nan
    values[-1, 1] = 5  # far out, where doubt about the slope counts
    centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1)
    y, x = ((values - centre) / spread).T
    design = np.column_stack([np.ones(400), x])
    inverse = np.linalg.inv(design[:60].T @ design[:60] + np.diag([0, 1]))
    slopes = inverse @ design[:60].T @ y[:60]
    left = 1 + y[:60] @ (y[:60] - design[:60] @ slopes)
    found = impute(values, fit_mode(values), 2000, 1, random)
    exact = stats.t(59, design[-1] @ slopes, np.sqrt(left / 59 * design[-1] @ inverse @ design[-1]))
    assert stats.kstest((found.means[:, -1] - centre[0]) / spread[0], exact.cdf).pvalue > 0.01
    assert found.variances(np.array([1 / spread[0], 0]))[-1] == pytest.approx(left / 57, rel=0.015)


def test_em_by_levels_finds_the_fit_of_plain_em():
    random = np.random.default_rng(10)
    values = related(300, 5, random)
    values[random.random(values.shape) < [0.7, 0, 0.3, 0.1, 0.5]] = np.nan
    values[:100, 2:] = np.nan
    standard = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0, ddof=1)
    patterns, kinds = np.unique(np.isnan(values), axis=0, return_inverse=True)
    mean, covariance = np.zeros(5), np.eye(5)
    for _ in range(150):
        filled, scatter = standard.copy(), np.zeros((5, 5))
        for kind, gaps in enumerate(patterns):
            rows = kinds == kind
            slopes = np.linalg.solve(covariance[~gaps][:, ~gaps], covariance[~gaps][:, gaps])
            filled[np.ix_(rows, gaps)] = mean[gaps] + (standard - mean)[rows][:, ~gaps] @ slopes
            left = covariance[gaps][:, gaps] - covariance[gaps][:, ~gaps] @ slopes
            scatter[np.ix_(gaps, gaps)] += rows.sum() * left
        mean = filled.mean(axis=0)
        scatter += (filled - mean).T @ (filled - mean)
        covariance = (scatter + np.eye(5)) / 301
    mode = fit_mode(values)
    assert len(mode.model.levels) > 2
    assert_allclose(mode.correlation(), correlation_of(scatter), atol=0.002)


def test_intervals_cover_blanked_values():
    random = np.random.default_rng(4)
    truth = related(3000, 6, random)
    values = truth.copy()
    values[:, 1:][random.random((3000, 5)) < np.where(truth[:, :1] < 0, 0.4, 0.1)] = np.nan
    found = imputed(values, random)
    sums, ones = found.fitted_table().sum(axis=1), np.ones(6)
    scores = combine(sums, found.shifts(ones), found.variances(ones), np.zeros(3000), None)
    gaps = np.isnan(values).any(axis=1)
    margin = 1.96 * scores.imputation_error
    covered = np.abs(scores.estimate - truth.sum(axis=1)) < margin
    assert covered[gaps].mean() == pytest.approx(0.95, abs=0.015)
    assert not scores.imputation_error[~gaps].any()


def test_an_indicator_carries_the_non_reporters_shortfall():
    random = np.random.default_rng(5)
    truth = random.normal(size=(1000, 3))
    flags = np.arange(1000)[:, None] < 300
    truth[:300, :2] -= 1
    values = truth.copy()
    values[:150, 0] = values[150:300, 1] = np.nan
    assert imputed(values, random, flags).means.mean() == pytest.approx(-1, abs=0.15)
    assert imputed(values, random).means.mean() > -0.4


def test_an_indicator_with_no_flagged_reporters_acts_only_through_other_measures():
    random = np.random.default_rng(6)
    truth = related(1000, 4, random)
    flags = truth[:, 1:].mean(axis=1, keepdims=True) < -0.7
    values = truth.copy()
    values[flags[:, 0], 0] = np.nan
    assert usable_indicators(flags, np.isnan(values)).informs[1].tolist() == [False, *[True] * 3]
    means = imputed(values, random, flags, count=100).means.mean(axis=1)
    assert means.mean() == pytest.approx(truth[flags[:, 0], 0].mean(), abs=0.15)
    assert means.std() < 0.15
    assert fit_mode(values, flags).rate == 0  # these gaps still need no filling


def test_repeated_and_rare_indicators_are_left_out():
    rows = np.arange(100)
    flags = np.column_stack([rows < 30, rows < 30, rows == 99, rows >= 0])
    assert usable_indicators(flags, np.zeros((100, 2), dtype=bool)).design.shape == (100, 2)


def test_few_providers_and_a_missing_block_do_not_drift():
    random = np.random.default_rng(7)
    values = related(24, 10, random)
    values[:10, 5:] = np.nan
    found = imputed(values, random)
    assert np.quantile(np.abs(found.means), 0.95) < 5
    assert found.variances(np.eye(10)[-1]).max() < 5


def test_rows_that_share_a_pattern_get_their_own_means_and_draws():
    random = np.random.default_rng(8)
    missing = random.random((300, 4)) < [0.05, 0.2, 0.5, 0.7]
    missing[missing.all(axis=1), 0] = False
    residuals = np.where(missing, 0, random.normal(size=missing.shape))
    expected, spread, drawn = residuals.copy(), np.zeros((4, 4)), residuals.copy()
    weights, variances = np.array([1, -2, 0.5, 3]), []
    for row, gaps in zip(expected, missing, strict=True):
        slopes = COVARIANCE[gaps][:, ~gaps] @ np.linalg.inv(COVARIANCE[~gaps][:, ~gaps])
        row[gaps] = slopes @ row[~gaps]
        left = (COVARIANCE[gaps] - slopes @ COVARIANCE[~gaps])[:, gaps]
        spread[np.ix_(gaps, gaps)] += left
        variances.append(weights[gaps] @ left @ weights[gaps])
    given = conditionals(residuals, missing)
    found = expect_gaps(residuals, *given)
    assert_allclose(found.summed(1, 4)[0], spread, atol=1e-9)
    assert_allclose(found.of_sum(weights, 300), variances, atol=1e-9)
    assert_allclose(residuals, expected, atol=1e-12)
    draw_gaps(drawn, *given, random)
    assert len(np.unique((drawn - expected)[missing].round(9))) == missing.sum()
