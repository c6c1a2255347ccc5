"""Likelihoods summed over a fine grid and maximised by a general optimiser."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from provstat.methods.midrange.count_blocks import MarginalLikelihood
from provstat.methods.midrange.count_model import fit_counts
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.fit_checks import outliers
from provstat.methods.midrange.normal_model import Measurements, fit_measurements
from provstat.methods.midrange.periods import Period, true_correlation
from provstat.methods.midrange.real_variation import real_variation

GRID = np.linspace(-7, 7, 2001)
WEIGHTS = stats.norm.pdf(GRID) / stats.norm.pdf(GRID).sum()


def counts_of(link, least, size, most=None):
    least, size = np.asarray(least, dtype=float), np.asarray(size, dtype=float)
    most = least if most is None else np.asarray(most, dtype=float)
    return Counts(np.arange(len(size)), np.empty((len(size), 0)), link, least, most, size)


def best(deviance, start):
    options = {"xatol": 1e-6, "fatol": 1e-9}
    return optimize.minimize(deviance, start, method="Nelder-Mead", options=options)


def deviance_of(counts):
    def deviance(parameters):
        predictor = parameters[0] + parameters[1] * GRID[:, None]
        if counts.link == "logit":
            law = stats.binom(counts.size, special.expit(predictor))
        else:
            law = stats.poisson(counts.size * np.exp(predictor))
        between = law.cdf(counts.most) - law.cdf(counts.least) + law.pmf(counts.least)
        return -2 * np.log(WEIGHTS @ between).sum()

    return deviance


def test_box_1_of_the_paper():
    fit = fit_counts(counts_of("logit", np.repeat([0, 1, 2], [300, 400, 300]), np.full(1000, 2)))
    assert fit.sd == pytest.approx(1.106503, abs=1e-6)
    assert fit.mean == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("link", ["logit", "log"])
def test_suppressed_counts_enter_as_intervals(link):
    random = np.random.default_rng(3)
    size = random.integers(10, 150, 20)
    events = random.binomial(size, special.expit(random.normal(-2.6, 0.7, 20)))
    small, middling = events < 5, (events >= 8) & (events <= 9)
    least = np.where(small, 0, np.where(middling, 8, events))
    counts = counts_of(link, least, size, np.where(small, 4, np.where(middling, 9, events)))
    assert small.sum() > 5
    fit, found = fit_counts(counts), best(deviance_of(counts), [-2.6, 0.6])
    assert [fit.mean, fit.sd] == pytest.approx(found.x, abs=1e-4)


def test_providers_that_are_nearly_all_or_nothing():
    counts = counts_of("logit", [0] * 6 + [10] * 6 + [1, 2, 4, 5, 8, 9], [10] * 18)
    fit, found = fit_counts(counts), best(deviance_of(counts), [0, 5])
    assert fit.sd > 5
    assert fit.sd == pytest.approx(found.x[1], rel=2e-3)


def test_a_peak_at_zero_does_not_hide_a_higher_one():
    """Two huge providers agree exactly, and the small ones differ widely."""
    counts = counts_of("logit", [2000, 2000, 1, 30, 2, 25, 0, 28], [10_000] * 2 + [40] * 6)
    assert fit_counts(counts).sd == pytest.approx(best(deviance_of(counts), [-1, 1]).x[1], abs=1e-4)


def test_balanced_scores_give_the_analysis_of_variance_estimate():
    scores = np.random.default_rng(5).normal(size=(12, 6)) + np.arange(12)[:, None] / 4
    rows = Measurements(np.repeat(np.arange(12), 6), np.empty((72, 0)), "identity", scores.ravel())
    fit, within = fit_measurements(rows), scores.var(axis=1, ddof=1).mean()
    assert fit.patient_sd**2 == pytest.approx(within)
    assert fit.sd**2 == pytest.approx(scores.mean(axis=1).var(ddof=1) - within / 6)


def test_true_correlation_of_sparse_counts():
    random = np.random.default_rng(8)
    truth = random.multivariate_normal([0.3, 0.5], [[0.5, 0.3], [0.3, 0.6]], 60)
    events = random.poisson(np.exp(truth)).T
    grid = np.linspace(-6, 6, 49)
    weights = stats.norm.pdf(grid)

    def deviance(parameters, correlation):
        first = parameters[0] + parameters[1] * grid[:, None]
        mixed = correlation * grid[:, None] + np.sqrt(1 - correlation**2) * grid
        second = parameters[2] + parameters[3] * mixed[..., None]
        later = weights @ np.exp(events[1] * second - np.exp(second))
        return -2 * np.log(weights @ (np.exp(events[0] * first - np.exp(first)) * later)).sum()

    def profile(correlation):
        return optimize.minimize(deviance, [0.3, 0.7, 0.5, 0.7], args=(correlation,)).fun

    data = [counts_of("log", each, np.ones(60)) for each in events]
    periods = [Period(each, fit_counts(each), np.arange(60)) for each in data]
    estimate, low, _ = true_correlation(*periods, restricted=False)
    found = optimize.minimize_scalar(profile, bounds=(0, 0.99), options={"xatol": 1e-5})
    assert estimate == pytest.approx(found.x, abs=1e-3)
    assert profile(low) - found.fun == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-3)


@pytest.mark.parametrize("link", ["logit", "log"])
def test_awkward_tables_converge_to_ordered_limits(link):
    random = np.random.default_rng(11)
    for _ in range(60):
        providers = random.integers(2, 30)
        size = np.ceil(10 ** random.uniform(0.1, random.uniform(0.5, 8), providers))
        predictor = random.normal(random.uniform(-8, 3), random.choice([0, 0.1, 1, 3]), providers)
        counts = counts_of(link, random.binomial(size.astype(int), special.expit(predictor)), size)
        if not (counts.is_constant or counts.is_all_or_nothing):
            real = real_variation(counts)
            fit, posterior = real.reference, real.posterior
            assert 0 <= fit.sd_low <= fit.sd <= fit.sd_high
            assert np.isfinite([posterior.low, posterior.high]).all()
            assert (posterior.low < posterior.high).all()
            assert (fit.sd_low > 0) == (fit.p_value < 0.025)


def test_one_huge_provider_does_not_pin_the_upper_limit_of_the_sd(cases):
    """The adjusted limit is near that of the likelihood with the mean integrated out."""
    _, events, size = pd.read_csv(cases / "one-huge-provider.csv").to_numpy().T
    counts = counts_of("logit", events, size)
    log_odds = np.linspace(-4, 0.5, 2251)
    chances = stats.binom.pmf(counts.least, counts.size, special.expit(log_odds)[:, None])
    means, sds = np.linspace(-2.3, -1.3, 201), np.linspace(0.01, 0.5, 50)
    kernels = (stats.norm.pdf(log_odds, means[:, None], sd) for sd in sds)
    heights = np.array([special.logsumexp(np.log(x @ chances + 1e-300).sum(1)) for x in kernels])
    limit = np.interp(stats.chi2.ppf(0.95, 1) / 2, heights.max() - heights, sds)
    assert fit_counts(counts).sd_high == pytest.approx(limit, abs=0.005)
    assert fit_counts(counts, restricted=False).sd_high < limit / 1.5


def test_the_correlation_with_a_giant_is_by_restricted_likelihood():
    """Against the restricted likelihood of a bivariate normal, written out in full."""
    random = np.random.default_rng(4)
    errors = np.append(0.005, random.uniform(0.15, 0.3, 19))
    truth = random.multivariate_normal([0, 0], 0.09 * np.array([[1, 0.5], [0.5, 1]]), 20)
    values = random.normal(truth, errors[:, None])

    def deviance(parameters):
        sds, rho = np.exp(parameters[:2]), np.tanh(parameters[2])
        between = np.outer(sds, sds) * [[1, rho], [rho, 1]]
        weights = np.linalg.inv(between + errors[:, None, None] ** 2 * np.eye(2))
        left = values - np.linalg.solve(weights.sum(0), np.einsum("kij,kj->i", weights, values))
        logs = np.log(np.linalg.det(weights.sum(0))) - np.log(np.linalg.det(weights)).sum()
        return np.einsum("ki,kij,kj", left, weights, left) + logs

    data = [Measurements(np.arange(20), np.empty((20, 0)), "identity", x, errors) for x in values.T]
    periods = [Period(each, fit_measurements(each), np.arange(20)) for each in data]
    estimate, low, high = true_correlation(*periods)
    found = best(deviance, [-1, -1, 0])
    assert estimate == pytest.approx(np.tanh(found.x[2]), abs=0.05)
    ends = [np.arctanh(end) for end in (low, high) if abs(end) < 1]
    rises = [best(lambda x, at=at: deviance([*x, at]), [-1, -1]).fun - found.fun for at in ends]
    assert rises and rises == pytest.approx([rises[0]] * len(rises), abs=1e-3)
    assert 1 - 1e-3 < rises[0] / stats.t.ppf(0.975, 18) ** 2 < 1.3


def test_nodes_that_are_reused_give_the_likelihood_and_its_derivatives():
    random = np.random.default_rng(6)
    provider, age = np.repeat(np.arange(30), 20), random.uniform(-0.5, 0.5, 600)
    died = random.binomial(1, special.expit(age - 1 + random.normal(0, 0.5, 30)[provider])) * 1.0
    counts = Counts(provider, age[:, None], "logit", died, died, np.ones(600))
    design = counts.design(np.arange(600)).dense()

    def height(parameters):
        predictor = design @ parameters[:2] + parameters[2] * GRID[::10, None]
        by_provider = counts.sums(died * predictor - np.logaddexp(0, predictor))
        return special.logsumexp(by_provider, b=10 * WEIGHTS[::10, None], axis=0).sum()

    likelihood, there = MarginalLikelihood(counts), np.array([-0.98, 1.005, 0.52])
    here = likelihood.surface(np.array([-1.0, 1.0]), 0.5)
    found = likelihood.surface(there[:2], there[2], error=1e-5)
    assert found.value - here.value == pytest.approx(height(there) - height([-1, 1, 0.5]), abs=1e-5)
    assert found.gradient == pytest.approx(approx_fprime(there, height, centered=True), abs=1e-4)
    there[1] = 1.0  # the Hessian is that of the slopes that the nodes were made for
    found = likelihood.surface(there[:2], there[2], error=1e-5)
    assert found.hessian == pytest.approx(approx_hess(there, height), abs=1e-3)


def test_the_interval_for_many_providers_is_that_of_restricted_likelihood():
    """They are enough for REML's derivatives to be continued from the peak to the limits."""
    random = np.random.default_rng(2)
    sizes = random.integers(20, 40, 1500)
    provider = np.repeat(np.arange(1500), sizes)
    term = random.normal(size=len(provider)) + random.normal(size=1500)[provider]
    scores = term + random.normal(size=len(provider)) + random.normal(size=1500)[provider]
    fit = fit_measurements(Measurements(provider, term[:, None], "identity", scores))
    columns = np.array([np.ones(len(term)), term, scores])
    sums = np.array([np.bincount(provider, each) for each in columns])

    def deviance(noise, sd):
        whole = noise + sizes * sd**2
        products = (columns @ columns.T - sums * (sd**2 / whole) @ sums.T) / noise
        logs = np.linalg.slogdet(products[:2, :2])[1]
        squares = np.exp(np.linalg.slogdet(products)[1] - logs)
        return (sizes - 1).sum() * np.log(noise) + np.log(whole).sum() + logs + squares

    peak = best(lambda x: deviance(*x), [1, 1])
    assert fit.sd == pytest.approx(peak.x[1], abs=2e-6)
    for sd in fit.sd_low, fit.sd_high:
        rise = best(lambda x, sd=sd: deviance(x[0], sd), [1]).fun - peak.fun
        assert rise == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-4)


@pytest.mark.parametrize("share", [0.94, 1.06])
def test_an_outlier_among_thousands_is_judged_by_the_others_sd(share):
    """So many leave little doubt about the SD, and the limit is Bonferroni's."""
    for sd in np.geomspace(1, 2, 6):
        values = np.append(sd * stats.norm.ppf((np.arange(2000) + 0.5) / 2000), 0)
        values[-1] = share * sd * stats.norm.isf(0.01 / 2 / len(values))
        assert len(outliers(values, np.full(len(values), 0.01), values / sd)) == (share > 1)


@pytest.mark.parametrize("link", ["logit", "log"])
def test_merging_like_rows_changes_nothing_and_spares_suppressed_ones(link):
    random = np.random.default_rng(7)
    provider, bands = np.repeat(np.arange(25), 40), random.integers(0, 2, (1000, 2)) * 1.0
    risks = special.expit(bands @ [0.5, -0.4] - 1.5 + random.normal(0, 0.5, 25)[provider])
    events, hidden = random.binomial(6, risks) * 1.0, np.arange(1000) % 10 == 0
    least = np.where(hidden, events // 3 * 3, events)
    columns = link, least, np.where(hidden, np.minimum(least + 2, 6), events), np.full(1000, 6.0)
    alike = Counts(provider, bands, *columns)
    apart = Counts(provider, bands + random.normal(0, 1e-9, bands.shape), *columns)
    assert len(alike.merged()[0].size) < 300 and len(apart.merged()[0].size) == 1000
    one, other = fit_counts(alike), fit_counts(apart)
    for name in "sd", "sd_high", "likelihood_ratio", "coefficients", "effects", "mean_error":
        assert getattr(one, name) == pytest.approx(getattr(other, name), abs=1e-5)
