import numpy as np
import pytest
from scipy import stats

from provstat.methods.funnel.exact import Chance
from provstat.methods.funnel.limits import TAIL_95, TAIL_998, Funnel, sides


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


def test_overdispersion_by_hand():
    """The z-scores are −9, −2, 0, 2 and 30, which winsorising makes −2, −2, 0, 2 and 2."""
    size, funnel = np.full(5, 400.0), Funnel("rate", 1.0)
    values = (1 + np.array([-9, -2, 0, 2, 30]) / 40) ** 2
    found = funnel.overdispersion(values, size, winsorise=0.25)
    assert found.phi == pytest.approx(16 / 5)
    assert found.variance == pytest.approx((16 - 4) / (4 * 1600))
    _, high = funnel.widened(funnel.limits(size, TAIL_95), size, TAIL_95, found.variance)
    assert high == pytest.approx((1 + 1.959964 * 0.05) ** 2)


def test_overdispersed_limits_are_never_the_narrower():
    size, funnel = np.arange(1.0, 300), Funnel("proportion", 0.05)
    exact = funnel.limits(size, TAIL_998)
    wide = funnel.widened(exact, size, TAIL_998, 1e-6)
    assert (wide[0] <= exact[0]).all()
    assert (wide[1] >= exact[1]).all()


@pytest.mark.parametrize("kind", ["proportion", "rate"])
def test_rare_events_are_overdispersed_only_if_providers_differ(kind):
    random, size = np.random.default_rng(0), np.full(500, 1000.0)
    for sd in (0, 1):
        values = random.poisson(random.lognormal(0, sd, 500)) / size
        found = Funnel(kind, values.mean()).overdispersion(values, size, winsorise=0.1)
        assert (found.variance > 0) == (found.phi > 1) == bool(sd)
