"""Sites and their two corrections, against direct integration."""

import numpy as np
import pytest
from scipy.special import log_ndtr, ndtr
from scipy.stats import binom, multivariate_normal, norm, truncnorm

from provstat.methods.dominance.algebra import normals, orthants
from provstat.methods.dominance.fitting import (
    joint_correction,
    linear_model,
    sites,
    skew_correction,
    summary_fit,
)
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.patients import Block
from provstat.methods.dominance.model.regressors import Regressors

GRID = np.linspace(-9, 9, 3601)


def moments(log_weights):
    weights = np.exp(log_weights)
    mean = np.average(GRID, weights=weights)
    return (
        np.log(np.trapezoid(weights, GRID)),
        mean,
        np.average((GRID - mean) ** 2, weights=weights),
    )


def binary_block(outcomes):
    outcomes = np.array(outcomes, dtype=float)
    count, patients = outcomes.shape
    seen = np.ones(outcomes.shape, dtype=bool)
    return Block(
        outcomes,
        seen,
        np.ones(count, bool),
        Regressors.of(np.ones((1, patients))),
        np.array([patients]),
    )


@pytest.mark.parametrize("rho", [-0.95, -0.5, 0, 0.29, 0.7, 0.95])
def test_bivariate_cdf(rho, random):
    points = random.normal(0, 1.5, (2, 10))
    expected = multivariate_normal.cdf(points.T, cov=[[1, rho], [rho, 1]], abseps=1e-10, rng=1)
    assert normals.bivariate_cdf(*points, np.full(10, rho)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_site_gives_the_moments_of_the_cut(sign):
    mean, variance = -0.8, 1.7
    value, extra = sites.truncate(
        Intervals.of_events(np.array(1.0 * (sign > 0))), np.array(mean), np.array(variance)
    ).site()
    edge = -mean / np.sqrt(variance)
    limits = (edge, np.inf) if sign > 0 else (-np.inf, edge)
    expected = truncnorm.stats(*limits, mean, np.sqrt(variance))
    combined = 1 / (1 / variance + 1 / extra)
    assert (combined * (mean / variance + value / extra), combined) == pytest.approx(expected)


def test_the_cut_of_a_pair_has_the_right_derivatives(slope):
    signs, covariance = np.array([[1.0], [-1.0]]), np.array([[1.5, 0.6], [0.6, 0.8]])[:, :, None]

    def truncate(mean):
        return orthants.truncate(signs, mean[:, None], covariance)

    mean = np.array([-0.7, 0.2])
    assert truncate(mean).slope == pytest.approx(slope(lambda m: np.log(truncate(m).chance), mean))
    assert truncate(mean).curvature == pytest.approx(-slope(lambda m: truncate(m).slope, mean))


@pytest.mark.parametrize("signs", [(-1, -1, -1, -1), (1, -1, -1, -1), (1, 1, -1, -1), (1, 1, 1, 1)])
def test_the_cut_of_four_correlated_values_matches_integration_over_their_factor(signs, slope):
    signs, loadings = np.array(signs, dtype=float), np.array([0.95, 0.9, 0.97, 0.8])
    mean = np.array([-1.6, -2.0, -1.2, -1.6])
    order = np.argsort(signs * mean)  # the least likely first, as the fit has them
    signs, loadings, mean = signs[order], loadings[order], mean[order]
    own = 1 - loadings**2

    def exact(mean):
        given = log_ndtr(signs * (mean + GRID[:, None] * loadings) / np.sqrt(own))
        return moments(norm.logpdf(GRID) + given.sum(axis=1))[0]

    covariance = np.outer(loadings, loadings) + np.diag(own)
    found = orthants.truncate(signs[:, None], mean[:, None], covariance[..., None], 1 in signs)
    assert np.log(found.chance.item()) == pytest.approx(exact(mean), abs=0.01)
    assert found.slope[:, 0] == pytest.approx(slope(exact, mean), rel=0.02, abs=0.002)
    curvature = -slope(lambda m: slope(exact, m), mean)
    assert found.curvature[..., 0] == pytest.approx(curvature, abs=0.03 * curvature.max())


@pytest.mark.parametrize("outcomes", [(1, 1), (1, 0), (0, 0)])
def test_the_joint_correction_is_exact_without_provider_effects(outcomes, settled, slope):
    block, signs = binary_block(np.array(outcomes)[:, None]), 2 * np.array(outcomes) - 1
    point = np.array([-1.0, -0.4, 0.7])  # two intercepts and a correlation
    within, between = [[1, point[2]], [point[2], 1]], np.zeros((2, 2))
    observations, solution = settled(block, point[:2, None], between, within)
    singles = sites.truncations(block, observations, solution)
    found = joint_correction.correction(block, observations, solution, singles)

    def exact(point):
        return np.log(normals.bivariate_cdf(*(signs * point[:2]), signs.prod() * point[2]))

    plain = linear_model.log_likelihood(block, observations, solution, between)
    ratios = sites.log_ratios(block, observations, solution, singles)
    assert plain + found.log_likelihood(ratios) == pytest.approx(exact(point))
    expected, a = slope(exact, point), solution.scores[:, 0]
    assert a + found.corrections[:, 0] == pytest.approx(expected[:2], rel=1e-5)
    uncorrected = a[0] * a[1] - solution.information[0, 1, 0]
    assert found.within_scores(solution, np.array([[[0, 1], [1, 0]]])).item() == pytest.approx(
        expected[2], rel=1e-5
    )
    assert uncorrected != pytest.approx(expected[2], rel=1e-4)


def test_the_skew_correction_recovers_a_provider_with_no_events(settled):
    block, between = binary_block(np.zeros((1, 30))), np.array([[0.8]])
    observations, solution = settled(block, [[-2.0]], between, [[1.0]])
    wide = skew_correction.wide_posteriors(block, solution)
    skew = skew_correction.correction(block, observations, solution, wide)
    found = effects.posterior(skew.evidence(solution.precision, solution.weighted_sum), between)

    log_total, mean, variance = moments(norm.logpdf(GRID, 0, 0.8**0.5) + 30 * log_ndtr(2 - GRID))
    assert found.mean.item() == pytest.approx(mean, abs=2e-3)
    assert found.covariance.item() == pytest.approx(variance, rel=5e-3)
    assert solution.posterior.covariance.item() < 0.95 * variance
    singles = sites.truncations(block, observations, solution)
    plain = linear_model.log_likelihood(block, observations, solution, between)
    plain += sites.log_ratios(block, observations, solution, singles).sum()
    assert plain + skew.log_likelihood == pytest.approx(log_total, abs=1e-3)


@pytest.mark.parametrize(("events", "total"), [(0, 30), (3, 40), (40, 40), (900, 5000)])
def test_a_binomial_site_gives_the_exact_moments(events, total):
    prior_mean, prior_variance = -1.5, 0.5
    site = summary_fit.Sites(np.array([-1.0]), np.array([0.01]))
    for _ in range(30):
        variance = 1 / (1 / prior_variance + 1 / site.variances)
        mean = variance * (prior_mean / prior_variance + site.values / site.variances)
        site, _ = summary_fit.binomial_sites(
            np.array([events]), np.array([total]), site, mean, np.sqrt(variance)
        )
    prior = norm.logpdf(GRID, prior_mean, prior_variance**0.5)
    expected = moments(prior + binom.logpmf(events, total, ndtr(GRID)))[1:]
    assert (mean.item(), variance.item()) == pytest.approx(expected, rel=1e-3)
