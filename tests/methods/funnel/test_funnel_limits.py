from functools import reduce

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from provstat.methods.funnel.exact import Chance
from provstat.methods.funnel.expected import equivalent_trials
from provstat.methods.funnel.limits import Funnel, Spread, sides
from provstat.methods.midrange.rows import Rows

TAIL_95, TAIL_998 = 0.025, 0.001


def law(kind, rate, size):
    return stats.binom(size, rate) if kind == "proportion" else stats.poisson(rate * size)


@pytest.mark.parametrize("kind", ["proportion", "rate"])
@pytest.mark.parametrize("rate", [0.0007, 0.03, 0.47, 0.98])
@pytest.mark.parametrize("tail", [TAIL_95, TAIL_998])
def test_every_count_is_flagged_exactly_when_its_tail_is_small(kind, rate, tail):
    pairs = [(count, size) for size in [*range(1, 40), 333, 2500] for count in range(size + 1)]
    events, size = np.array(pairs, dtype=float).T
    below, above = law(kind, rate, size).cdf(events), law(kind, rate, size).sf(events - 1)
    funnel = Funnel(kind, rate)
    found = sides(events / size, funnel.limits(size, tail))
    np.testing.assert_array_equal(found, (above < tail).astype(int) - (below < tail))
    expected = np.minimum(1, 2 * np.minimum(below, above))
    np.testing.assert_allclose(funnel.p_values(events / size, size), expected, 1e-8, 1e-250)


@pytest.mark.parametrize("kind", ["proportion", "rate"])
def test_fractional_counts_have_p_values_that_agree_with_their_flags(kind):
    random = np.random.default_rng(2)
    size = random.uniform(5, 200, 3000)
    values, funnel = random.uniform(0, 0.5, 3000), Funnel(kind, 0.2)
    flagged = sides(values, funnel.limits(size, TAIL_95)) != 0
    np.testing.assert_array_equal(flagged, funnel.p_values(values, size) < 0.05)


@pytest.mark.parametrize("kind", ["proportion", "rate"])
def test_quantiles(kind):
    size = np.array([1.0, 7, 100, 1e4, 1e9])
    chance = Chance(0.13, size, binomial=kind == "proportion")
    for level in (0.001, 0.025, 0.975, 0.999):
        np.testing.assert_array_equal(chance.quantile(level), law(kind, 0.13, size).ppf(level))


def test_without_winsorising_the_variance_is_paule_and_mandels():
    random = np.random.default_rng(1)
    variances = random.lognormal(-1, 1, 40)
    values = random.normal(3, np.sqrt(1 + variances))
    found = Funnel("normal", 50).overdispersion(values, 1 / variances, winsorise=0)
    expected = combine_effects(values, variances, method_re="pm")
    assert found.variance == pytest.approx(expected.tau2, rel=1e-5)
    assert found.phi == pytest.approx(expected.q / 40)


@pytest.mark.parametrize("winsorise", [0.05, 0.1, 0.25])
def test_winsorising_keeps_the_true_variance_at_any_sizes(winsorise):
    random = np.random.default_rng(1)
    variances = random.lognormal(-1, 2, 20_000)
    values = random.normal(3, np.sqrt(2 + variances))
    found = Funnel("normal", 0).overdispersion(values, 1 / variances, winsorise)
    assert found.variance == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize(("kind", "mean"), [("rate", 0), ("proportion", -3), ("proportion", 3)])
def test_widened_limits_allow_for_the_skew_of_true_rates(kind, mean):
    """With next to no chance, the values are the true ones, which are normal on the link scale."""
    on_link, size = stats.norm(mean, 0.6).ppf(np.arange(0.5, 20_000) / 20_000), np.full(20_000, 1e7)
    values = np.exp(on_link) if kind == "rate" else stats.logistic.cdf(on_link)
    funnel = Funnel(kind, values.mean())
    found = funnel.overdispersion(values, size, 0.1)
    spread = funnel.spread(found, values, size, is_average=True)
    for tail, most in [(TAIL_95, 0.05), (TAIL_998, 0.003)]:
        limits = funnel.widened(funnel.limits(size, tail), size, tail, spread)
        assert most / 5 < np.abs(sides(values, limits)).mean() < most


def test_an_outlier_does_not_widen_its_own_limits():
    values, size = np.random.default_rng(1).normal(0, 2, 40), np.ones(40)
    found = []
    for values[0] in (8, 80):
        found.append(Funnel("normal", 0).overdispersion(values, size, 0.1).variance)
    assert found[1] == pytest.approx(found[0], rel=0.01)


def test_equivalent_trials_are_no_bolder_than_the_exact_poisson_binomial():
    random = np.random.default_rng(1)
    for patients in (3, 6, 12, 40, 200):
        risks, ones = random.beta(0.7, 1.5, patients), np.ones(patients)
        rows = Rows(np.zeros(patients, int), np.empty((patients, 0)))
        funnel = Funnel("rate", 1.0, equivalent_trials(rows, ones, risks))
        events, expected = np.arange(patients + 1), np.array([risks.sum()])
        chances = reduce(np.convolve, np.column_stack([1 - risks, risks]))
        outside = sides(events / expected, funnel.limits(expected, TAIL_95)) != 0
        assert chances[outside].sum() < 0.05
    assert chances[outside].sum() > 0.03


def test_overdispersed_limits_are_never_the_narrower():
    size, funnel = np.arange(1.0, 300), Funnel("proportion", 0.05)
    exact = funnel.limits(size, TAIL_998)
    wide = funnel.widened(exact, size, TAIL_998, Spread(1e-6))
    assert (wide[0] <= exact[0]).all()
    assert (wide[1] >= exact[1]).all()


@pytest.mark.parametrize("kind", ["proportion", "rate"])
def test_rare_events_are_overdispersed_only_if_providers_differ(kind):
    random, size = np.random.default_rng(0), np.full(500, 1000.0)
    for sd in (0, 1):
        values = random.poisson(random.lognormal(0, sd, 500)) / size
        found = Funnel(kind, values.mean()).overdispersion(values, size, winsorise=0.1)
        assert (found.variance > 0) == (found.phi > 1) == bool(sd)
