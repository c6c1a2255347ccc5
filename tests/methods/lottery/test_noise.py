import numpy as np
import pytest

from provstat.analyses.lottery.example import NATIONAL_PROFILE, shifted_profiles
from provstat.methods.lottery.chance import chance_floor, chance_p_value
from provstat.methods.lottery.indices import comparative_quality, lottery_index
from provstat.methods.lottery.precision import precision
from provstat.methods.ranks import league_ranks


@pytest.mark.parametrize(
    ("population", "typical", "simulated"),
    [
        (NATIONAL_PROFILE, 110, False),
        (NATIONAL_PROFILE, 4, True),
        (np.array([0.005, 0.015, 0.97, 0.01]), 30, True),
        (np.full(200, 1 / 200), 3, True),
    ],
)
def test_identical_providers_show_the_floor(population, typical, simulated):
    rng = np.random.default_rng(1)
    sizes = np.ceil(typical * rng.lognormal(0, 0.5, 600))
    weights = rng.lognormal(0, 0.6, len(sizes))
    tables = rng.multinomial(sizes.astype(int), population, (40, len(sizes)))
    seen = np.mean([lottery_index(each * (weights / sizes)[:, None]) for each in tables])
    floor = chance_floor(population, sizes, weights, seed=1)
    assert floor.simulated == simulated
    assert floor.index == pytest.approx(seen, rel=0.03)


def test_the_floor_of_the_national_survey():
    floor = chance_floor(NATIONAL_PROFILE, np.full(100, 110.0), np.ones(100), seed=1)
    assert floor.index == pytest.approx(0.057, abs=0.0005)


def test_binning_many_sizes_matches_the_sum_over_all_pairs():
    rng = np.random.default_rng(2)
    sizes, weights = 20 + rng.lognormal(4, 1.2, 1500), rng.random(1500)
    pair_weights = np.outer(weights, weights) * (1 - np.eye(1500))
    variance = (1 - (NATIONAL_PROFILE**3).sum()) / 3
    each = np.sqrt(2 * variance / np.pi * np.add.outer(1 / sizes, 1 / sizes))
    expected = np.average(each, weights=pair_weights)
    found = chance_floor(NATIONAL_PROFILE, sizes, weights, 1).index
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("spread", "least", "most"), [(0, 0.02, 0.08), (0.4, 0.95, 1)])
def test_the_test_holds_its_size_and_has_power(spread, least, most):
    rng = np.random.default_rng(3)
    sizes = rng.integers(10, 80, 25)
    rejections = []
    for seed in range(400):
        counts = rng.multinomial(sizes, shifted_profiles(rng.normal(0, spread, 25))).astype(float)
        population = counts.sum(axis=0) / counts.sum()
        p_value = chance_p_value(lottery_index(counts), population, sizes, sizes, 19, seed)
        rejections.append(p_value <= 0.05)
    assert least <= np.mean(rejections) <= most


@pytest.mark.parametrize("responses", [5, 30, 300])
def test_intervals_cover_the_true_index(responses):
    rng = np.random.default_rng(4)
    truth = shifted_profiles(rng.normal(0, 0.3, 3000))
    counts = rng.multinomial(responses, truth).astype(float)
    quality = comparative_quality(counts)
    found = precision(counts, quality, league_ranks(quality), np.full(3000, float(responses)))
    true_index = comparative_quality(truth)
    assert 0.935 <= ((found.low <= true_index) & (true_index <= found.high)).mean() <= 0.99
