"""Probabilities, against SciPy and against plain simulation."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri
from scipy.stats import multivariate_normal

from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.inference import probabilities, uncertainty
from provstat.methods.dominance.inference.cautious import Draws, against_benchmark, against_others
from provstat.methods.dominance.inference.cones import cone_probabilities
from provstat.methods.dominance.inference.sampling_correlation import with_correlated_errors
from provstat.methods.dominance.inference.standards import Benchmark, LogLink, ProbitLink
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence, Posterior


def in_cone(mean, covariance, rays):
    mean, covariance = np.array(mean)[:, None], np.array(covariance)[:, :, None]
    return cone_probabilities(mean, covariance, rays)[0, 0]


@pytest.mark.parametrize("size", [1, 2, 4, 8])
def test_orthants_match_scipy(size, covariance, random):
    mean, matrix = 1 + random.normal(size=size) / 2, covariance(size)
    expected = multivariate_normal.cdf(mean, cov=matrix, abseps=2e-5, releps=0, rng=1)
    assert in_cone(mean, matrix, np.eye(size)) == pytest.approx(expected, abs=1e-3)


def test_singular_covariances():
    assert in_cone([1, 0.5], np.ones((2, 2)), np.eye(2)) == pytest.approx(ndtr(0.5), abs=2e-3)
    opposed = in_cone([1, 0.5], [[1.0, -1], [-1, 1]], np.eye(2))
    assert opposed == pytest.approx(ndtr(0.5) - ndtr(-1), abs=2e-3)
    assert in_cone([0, 3.0], np.diag([0, 1.0]), np.eye(2)) == 0
    assert in_cone([1, 1.0], np.diag([0, 1.0]), np.eye(2)) == pytest.approx(ndtr(1))


@pytest.mark.parametrize(
    ("least", "most"),
    [
        ([1, 0.5, 0, 0.2], [1, 2, 3, 0.4]),
        ([1, 0.5, np.nan, np.nan], [1, 2, np.nan, np.nan]),
        ([1, 2, 3, 4], [1, 2, 3, 4]),
    ],
)
def test_bounded_trade_offs_match_the_worst_case_by_simulation(least, most, covariance, random):
    least, most = np.array(least, dtype=float), np.array(most, dtype=float)
    mean, matrix = np.array([1, -0.2, 0.4, 0.6]), covariance(4)
    draws, free = random.multivariate_normal(mean, matrix, 300_000), np.isnan(least)
    worst = np.minimum(draws * least, draws * most)[:, ~free].sum(axis=1)
    expected = ((worst > 0) & (draws[:, free] > 0).all(axis=1)).mean()
    found = in_cone(mean, matrix, probabilities.extreme_rays(least, most))
    assert found == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize("least", [-0.9, -2.1])
def test_small_chances_are_as_exact_on_fewer_points(least, covariance):
    matrix = covariance(4) + 1
    mean = np.array([least, 0, 0.5, least + 0.3]) * np.sqrt(np.diag(matrix))
    expected = multivariate_normal.cdf(mean, cov=matrix, abseps=1e-6, rng=1)
    assert in_cone(mean, matrix, np.eye(4)) == pytest.approx(expected, abs=2e-4, rel=0)


def test_two_providers_differ_with_both_their_variances():
    posterior = Posterior(np.array([[1.0, 0.0]]), np.array([[[0.36, 0.64]]]))
    lead = probabilities.over_others(posterior, np.array([0]), np.array([1]))
    found = probabilities.chances(lead, np.eye(1))
    assert (found.dominant[0], found.dominated[0]) == pytest.approx((ndtr(1), ndtr(-1)))


def test_the_confidence_box_shares_the_error_among_the_outcomes():
    leads = ndtri(np.array([[0.96, 0.999, 0.04], [0.951, 0.949, 0.01]]))
    dominant, dominated = probabilities.confidence_box(leads, 0.9)
    assert (dominant.tolist(), dominated.tolist()) == ([True, False, False], [False, False, True])


def test_a_standardised_rate_averages_over_every_patient(random, slope):
    predictors = random.normal(-1.5, 0.7, 5000)
    scale = ProbitLink.of(predictors)
    rate = ndtr(predictors + 0.37).mean()
    assert scale.level(np.array(0.37)) == pytest.approx(rate, rel=1e-3)
    assert scale.effect(rate) == pytest.approx(0.37, abs=1e-3)
    expected = slope(lambda effect: ndtr(predictors + effect).mean(), np.array([0.37]))
    assert scale.slope(0.37) == pytest.approx(expected[0], rel=1e-3)


def test_smearing_gives_the_ordinary_mean_when_the_variance_is_not_constant(random):
    large = random.random(200_000) < 0.2
    predictors, sds = np.where(large, 3.0, 1.0), np.where(large, 0.9, 0.3)
    scale = LogLink.of(predictors, random.normal(0, sds), np.arange(200_000) % 10, offset=1)
    expected = np.exp(predictors + 0.2 + sds**2 / 2).mean() - 1
    assert scale.level(np.array(0.2)) == pytest.approx(expected, rel=0.01)
    assert scale.effect(expected) == pytest.approx(0.2, abs=0.01)


def test_a_provider_whose_patients_vary_more_has_a_higher_mean(random):
    provider, sds = np.repeat(np.arange(20), 10_000), np.linspace(0.4, 0.7, 20)
    scale = LogLink.of(np.zeros(200_000), random.normal(0, sds[provider]), provider, offset=0)
    assert scale.level(scale.shifts) == pytest.approx(np.exp(sds**2 / 2), rel=0.02)


@pytest.fixture
def evidence(random):
    """Twelve providers whose third outcome says little."""
    variances = random.uniform(0.5, 1.5, (3, 12)) * [[0.1], [0.3], [1.0]]
    truth = random.normal(size=12) * [[0.7], [0.5], [0.3]] + 0.4 * random.normal(size=(3, 12))
    estimates = truth + np.sqrt(variances) * random.normal(size=(3, 12))
    return Evidence(estimates, stacks.diagonal_matrices(variances))


@pytest.mark.parametrize("shared", [0, 0.6])
def test_many_providers_show_whether_their_errors_are_correlated(shared, random):
    def pairs(correlation):
        return random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 3000).T

    sds, observed = random.lognormal(0, 1, 3000), random.random((2, 3000)) > [[0], [0.3]]
    variances = stacks.diagonal_matrices(np.where(observed, sds**2, effects.UNOBSERVED))
    given = Evidence(observed * (pairs(0.6) + sds * pairs(shared)), variances)
    found, between = with_correlated_errors(given, effects.best_between(given, np.eye(2)), observed)
    assert found.variances[0, 1] / sds**2 == pytest.approx(shared * observed[1], abs=0.05)
    assert between[0, 1] == pytest.approx(0.6, abs=0.07)


def test_the_log_posterior_has_the_slope_that_it_claims(evidence, slope):
    point = np.array([0.7, -0.4, 0.2, 0.5, -0.3, 0.9])
    expected = slope(lambda x: uncertainty.log_posterior(evidence, x[:, None])[0], point)
    assert uncertainty.log_posterior(evidence, point[:, None])[1] == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("fixed", [np.nan, 0.2])
def test_cautious_chances_match_sampling_from_the_prior(fixed, evidence, random):
    # Draw Σ from its flat prior and the intercepts from a wide normal, and weight by likelihood.
    count = 150_000
    r = random.uniform(-1, 1, (3, count))
    r = r[:, 1 + 2 * r.prod(axis=0) - (r**2).sum(axis=0) > 0]
    one, sds = np.ones(r.shape[1]), random.uniform(0, [2, 2, 3.5], (r.shape[1], 3))
    between = np.array([[one, r[0], r[1]], [r[0], one, r[2]], [r[1], r[2], one]]).T
    between = (between * sds[:, :, None] * sds[:, None])[:, None]
    centre, shifts = evidence.estimates.mean(axis=1), random.normal(size=(len(sds), 3))
    spreads = np.sqrt((sds**2 + [0.1, 0.3, 1]) / 12) * 1.2
    intercepts = centre + spreads * shifts
    totals = between + evidence.variances.T
    residuals = evidence.estimates.T - intercepts[:, None]
    weighted_residuals = np.linalg.solve(totals, residuals[..., None])[..., 0]
    deviances = (weighted_residuals * residuals).sum(axis=(1, 2)) + np.linalg.slogdet(totals)[
        1
    ].sum(axis=1)
    weights = np.exp((shifts**2).sum(axis=1) / 2 - deviances / 2) * spreads.prod(axis=1)
    kept = random.choice(len(sds), 20_000, p=weights / weights.sum())

    # Then draw the effects, by correcting a draw from the prior for its own simulated data.
    prior = random.normal(size=(len(kept), 12, 3)) @ np.linalg.cholesky(between[kept, 0]).mT
    noise = np.sqrt(stacks.diagonal(evidence.variances).T) * random.normal(size=prior.shape)
    misses = np.linalg.solve(totals[kept], (residuals[kept] - prior - noise)[..., None])
    leads = prior + (between[kept] @ misses)[..., 0]
    levels = leads + intercepts[kept, None]
    leads[..., 1] += 0.5 * sds[kept, 1:2]
    leads[..., 0] += 0 if np.isnan(fixed) else intercepts[kept, :1] - fixed

    best = effects.best_between(evidence, np.eye(3))
    benchmark = Benchmark(np.array([fixed, np.nan, np.nan]), np.array([0, -0.5, 0]))
    draws = Draws.of(evidence, best, seed=1)
    cautious = against_benchmark(draws, benchmark, np.eye(3))
    assert cautious.above == pytest.approx((leads > 0).mean(axis=0).T, abs=0.03)
    assert cautious.average == pytest.approx(intercepts[kept].mean(axis=0), abs=0.05)
    pairs = against_others(draws, np.arange(1, 12), np.zeros(11, dtype=int), np.eye(3))
    ahead = (levels[:, 1:] > levels[:, :1]).all(axis=2).mean(axis=0)
    assert pairs.dominant == pytest.approx(ahead, abs=0.03)
    assert cautious.means == pytest.approx(levels.mean(axis=0).T, abs=0.05)
    assert cautious.sds == pytest.approx(levels.std(axis=0).T, rel=0.08)
    found = cautious.chances
    assert found.dominant == pytest.approx((leads > 0).all(axis=2).mean(axis=0), abs=0.03)
    assert found.dominated == pytest.approx((leads < 0).all(axis=2).mean(axis=0), abs=0.03)
    plug_in = effects.posterior(evidence, best)
    lead = probabilities.over_benchmark(plug_in, benchmark.effects(np.sqrt(np.diag(best))))
    assert np.abs(probabilities.chances(lead, np.eye(3)).dominant - found.dominant).max() > 0.1
