"""The lottery index that chance alone gives: between identical providers, or random groups."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.lottery.differences import advantage
from provstat.methods.lottery.indices import lottery_index, summed_by_group
from provstat.methods.lottery.sample import Answers, Profiles, Sample, dense
from provstat.methods.lottery.scales import collapsed
from provstat.progress import OnStep, silent

_MOST_SIZES = 256
_SIMULATED_PAIRS = 20_000
_MOST_SIMULATED_LEVELS = 32
_SHUFFLED_GROUPS = 2_000  # over all shuffles, so that few groups get many


@dataclass(frozen=True, slots=True)
class Floor:
    index: float
    simulated: bool


def chance_floor(population: Floats, sizes: Floats, weights: Floats, seed: int) -> Floor:
    """By formula, unless many providers expect under five answers off the commonest level."""
    sparse = sizes * (1 - population.max()) < 5
    if weights[sparse].sum() > 0.1 * weights.sum():
        return Floor(_simulated(population, sizes, weights, seed), True)
    return Floor(_by_formula(population, sizes, weights), False)


def chance_p_value(
    index: float,
    population: Floats,
    sizes: Floats,
    weights: Floats,
    draws: int,
    seed: int,
    on_step: OnStep = silent,
) -> float:
    """How often identical providers show an index this large, counting the data as one draw."""
    rng = np.random.default_rng(seed)
    whole, weights = _in_order(sizes, weights)
    as_large = 1
    for draw in range(draws):
        as_large += lottery_index(_drawn(population, whole, weights, rng)) >= index - 1e-12
        on_step(draw + 1)
    return as_large / (draws + 1)


def between_groups_by_chance(
    sample: Sample, draws: int, seed: int, on_step: OnStep = silent
) -> tuple[float, float]:
    """The mean index between groups when providers are permuted among them, and the p-value.

    Providers keep their weights, and groups their numbers of providers. There are `draws`
    permutations or, with none asked for, enough for the mean.
    """
    rng, groups = np.random.default_rng(seed), sample.groups
    profiles = dense(sample.on_scale(bands(sample.population())).profiles())
    observed = lottery_index(summed_by_group(profiles, groups))
    # In an order of their own, so that providers' names change nothing.
    profiles = profiles[np.argsort(profiles @ rng.random(profiles.shape[1]))]
    groups = np.repeat(np.arange(groups[-1] + 1), np.sort(np.bincount(groups)))
    permuted = np.empty(draws or np.clip(_SHUFFLED_GROUPS // (groups[-1] + 1), 10, 400))
    for draw in range(len(permuted)):
        shuffled = profiles.take(rng.permutation(len(groups)), axis=0)
        permuted[draw] = lottery_index(summed_by_group(shuffled, groups))
        on_step(draw + 1)
    as_large = 1 + int((permuted >= observed - 1e-12).sum())
    return float(permuted.mean()), as_large / (len(permuted) + 1)


def bands(population: Floats) -> Ints:
    """Few enough levels to simulate."""
    if len(population) <= _MOST_SIMULATED_LEVELS:
        return np.arange(len(population))
    return collapsed(population, np.ones(_MOST_SIMULATED_LEVELS))


def _by_formula(population: Floats, sizes: Floats, weights: Floats) -> float:
    """The pair-weighted mean of √(2v/π · (1/n_a + 1/n_b)), summed over distinct sizes."""
    variance = (1 - (population**3).sum()) / 3
    distinct, bins = np.unique(sizes, return_inverse=True)
    if len(distinct) > _MOST_SIZES:  # near-equal sizes share their mean, at an error under 0.01%
        logs = np.log(sizes / distinct[0])
        bins = np.unique(np.rint(logs / logs.max() * _MOST_SIZES), return_inverse=True)[1]
    bin_weights = np.bincount(bins, weights)
    noise = np.bincount(bins, weights / sizes) / bin_weights
    with_itself = np.bincount(bins, weights**2)
    summed = bin_weights @ np.sqrt(np.add.outer(noise, noise)) @ bin_weights
    spread = (summed - with_itself @ np.sqrt(2 * noise)) / (weights @ (weights.sum() - weights))
    return float(np.sqrt(2 * variance / np.pi) * spread)


def _simulated(population: Floats, sizes: Floats, weights: Floats, seed: int) -> float:
    """Random pairs, not whole tables, so that cost and error are the same at any size."""
    rng = np.random.default_rng(seed)
    whole, weights = _in_order(sizes, weights)
    population = np.asarray(np.bincount(bands(population), population), float)
    first, second = (
        rng.multinomial(whole[each], population / population.sum()) / whole[each, None]
        for each in _random_pairs(weights / weights.sum(), rng)
    )
    return float(np.abs(np.vecdot(first, advantage(second))).mean())


def _random_pairs(shares: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Two different providers, with a chance in proportion to the product of their shares."""
    chances = shares * (1 - shares)
    first = rng.choice(len(shares), _SIMULATED_PAIRS, p=chances / chances.sum())
    ends = shares.cumsum()
    # Go round the circle of shares from the end of the first, stopping short of its start.
    points = (ends[first] + rng.random(_SIMULATED_PAIRS) * (1 - shares[first])) % 1
    return first, np.searchsorted(ends[:-1], points, side="right")


def _in_order(sizes: Floats, weights: Floats) -> tuple[Ints, Floats]:
    order = np.lexsort([weights, sizes])
    return np.maximum(np.rint(sizes[order]), 1).astype(np.intp), weights[order]


def _drawn(population: Floats, sizes: Ints, weights: Floats, rng: np.random.Generator) -> Profiles:
    if len(population) <= sizes.mean():
        return rng.multinomial(sizes, population) * (weights / sizes)[:, None]
    providers = np.repeat(np.arange(len(sizes)), sizes)
    levels = rng.choice(len(population), len(providers), p=population)
    answers = Answers.of_levels(levels, len(population))
    return answers.pooled(providers, (weights / sizes)[providers], len(sizes))
