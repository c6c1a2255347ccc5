"""COMPQUAL's intervals, verdicts and ranks, and LOTTERY's floors, tests and coefficients."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS
from provstat import compqual
from provstat.analyses.lottery.example import NATIONAL_PROFILE
from provstat.methods.lottery.chance import between_groups_by_chance, chance_floor, chance_p_value
from provstat.methods.lottery.change import changes
from provstat.methods.lottery.coefficients import slope_errors
from provstat.methods.lottery.estimates import FULL, Plan, bootstrap
from provstat.methods.lottery.indices import comparative_quality, indices, lottery_index
from provstat.methods.lottery.precision import bootstrap_precision, precision, weighted_sizes
from provstat.methods.lottery.sample import Answers, Sample, effective_sizes, no_covariates
from provstat.methods.lottery.standardisation import standardise
from provstat.methods.model_matrix import ModelMatrix
from provstat.methods.ranks import league_ranks

DRAWS = 19  # the fewest that give a test at 5%
# No true change: the SD of quality, its correlation between periods, and the responses kept.
UNCHANGED = {
    "providers drift": (0.2, 0.8, 1),
    "providers alike": (0, 1, 1),
    "responses halved": (0.1, 0.8, 0.5),
}
# Rows that carry weights: the worst answer's weight over the best's, the SD of the log weights
# besides, and the share of the design's patients that are sampled.
WEIGHTS = {
    "unequal": (1, 1, 0.5),
    "heavy on the worst answers": (5, 0.4, 0.5),
    "heavy on the best answers": (0.2, 0.4, 0.5),
    "few rows": (3, 0.7, 0.1),
}


def profiles(design, quality):
    """The national profile or, where the design is about its rate, a yes-or-no answer."""
    usual = NATIONAL_PROFILE if design.rate == 0.1 else np.array([design.rate, 1 - design.rate])
    return np.diff(ndtr(ndtri(usual.cumsum()[:-1]) - quality[:, None]), prepend=0, append=1)


def survey(design, rng, quality):
    sizes, truth = design.sizes(rng), profiles(design, quality)
    return rng.multinomial(sizes, truth).astype(float), truth * sizes[:, None]


def grouped(counts):
    """About five providers in a group, and at most 20 groups."""
    count = len(counts)
    groups = np.arange(count) * np.clip(count // 5, 2, 20) // count
    rows = np.arange(count)
    return Sample(Answers.of_table(counts), counts.sum(axis=1), rows, groups, no_covariates(count))


def _precision(amounts, responses):
    quality = comparative_quality(amounts)
    return precision(amounts, quality, league_ranks(quality), responses)


def covered(found, truth):
    rank = league_ranks(truth)
    index = (found.low <= truth) & (truth <= found.high)
    return index.mean(), ((found.best_rank <= rank) & (rank <= found.worst_rank)).mean()


def provider_checks(design, trials):
    rng, rates = np.random.default_rng(1), []
    for _ in range(trials):
        counts, truth = survey(design, rng, 0.3 * design.effects(rng))
        found = _precision(counts, counts.sum(axis=1))
        alike = survey(design, rng, np.zeros(design.providers))[0]
        null = _precision(alike, alike.sum(axis=1))
        flagged = ((null.low > 0) | (null.high < 0)).mean()
        rates.append((*covered(found, comparative_quality(truth)), flagged))
    index, rank, flagged = np.mean(rates, axis=0)
    yield Check("Provider's index", design.name, "interval", 0.95, index, trials)
    yield Check("Provider's rank", design.name, "interval", 0.95, rank, trials)
    yield Check("Verdict, providers alike", design.name, "test", 0.05, flagged, trials)


def weighted_checks(design, name, trials):
    """What a provider gets after a bootstrap. Answers are sampled inversely to their weights."""
    rng, (tilt, spread, sampled), rates = np.random.default_rng(7), WEIGHTS[name], []
    for _ in range(trials):
        truth = profiles(design, 0.3 * design.effects(rng))
        count, weights = truth.shape[1], np.geomspace(tilt, 1, truth.shape[1])
        chances = truth / weights / (truth / weights).sum(axis=1, keepdims=True)
        sizes = (sampled * design.sizes(rng)).clip(2, 3000).astype(int)
        cells = np.repeat(np.arange(truth.size), rng.multinomial(sizes, chances).ravel())
        providers, levels = np.divmod(cells, count)
        weights = weights[levels] * rng.lognormal(0, spread, len(levels))
        answers, groups = Answers.of_levels(levels, count), np.zeros(design.providers, int)
        sample = Sample(answers, weights, providers, groups, no_covariates(len(levels)))
        found = comparative_quality(amounts := sample.profiles())
        found = _precision(amounts, weighted_sizes(sample, found))
        rates.append(covered(found, comparative_quality(truth * amounts.sum(axis=1)[:, None])))
    for what, rate in zip(("index", "rank"), np.mean(rates, axis=0), strict=True):
        yield Check(f"Weighted rows' {what}, {name}", design.name, "interval", 0.95, rate, trials)


def floor_checks(design, trials):
    """A floor is a mean, so it is checked as 1 less its relative error, which should be 100%."""
    rng, runs = np.random.default_rng(2), []
    for seed in range(trials):
        counts = survey(design, rng, np.zeros(design.providers))[0]
        sizes, amounts, index = counts.sum(axis=1), counts.sum(axis=0), lottery_index(counts)
        null = amounts[amounts > 0] / amounts.sum(), sizes, sizes
        floor = chance_floor(*null, seed).index if seed % 5 == 0 else np.nan
        sample = grouped(rng.permutation(survey(design, rng, 0.3 * design.effects(rng))[0]))
        between = indices(sample.profiles(), sample.groups).between
        overall = index, floor, chance_p_value(index, *null, DRAWS, seed) <= 0.05
        shuffled, p_value = between_groups_by_chance(sample, DRAWS, seed)
        runs.append([overall, (between, shuffled, p_value <= 0.05)])
    for where, means in zip(("", " between groups"), np.nanmean(runs, axis=0), strict=True):
        accuracy = 1 - abs(means[1] / means[0] - 1)
        yield Check(f"Floor{where}", design.name, "probability", 1, accuracy, trials)
        yield Check(f"Test{where}", design.name, "test", 0.05, means[2], trials)


def group_checks(design, trials):
    """The truth is a group's index over all the providers that it might have had."""
    rng, rates = np.random.default_rng(3), []
    groups = grouped(np.ones((design.providers, 2))).groups
    for seed in range(trials):
        effects = rng.normal(0, 0.2, groups[-1] + 1)
        sample = grouped(survey(design, rng, effects[groups] + 0.2 * design.effects(rng))[0])
        others = 0.2 * np.concatenate([design.effects(rng) for _ in range(500 // len(groups))])
        truth = np.array([profiles(design, each + others).mean(axis=0) for each in effects])
        truth = comparative_quality(truth * np.bincount(groups, sample.weights)[:, None])
        levels = np.arange(sample.answers.level_count)
        errors = bootstrap(sample, Plan({FULL: levels}, levels, (), groups), 40, seed)
        found = bootstrap_precision(
            indices(sample.profiles(), groups).group_compqual,
            errors[FULL, "raw", None].group_compqual,
            effective_sizes(groups, sample.weights),
        )
        rates.append(covered(found, truth))
    for what, rate in zip(("index", "rank"), np.mean(rates, axis=0), strict=True):
        yield Check(f"Group's {what}, bootstrap", design.name, "interval", 0.95, rate, trials)


def two_periods(design, rng, spreads, likeness, kept=1):
    """Each period's counts and numbers of responses, given its SD of quality."""
    lasting, sizes = likeness**0.5 * design.effects(rng), design.sizes(rng)
    sizes, counts = np.array([sizes, np.ceil(kept * sizes)], int), []
    for own, spread in zip(sizes, spreads, strict=True):
        quality = spread * (lasting + (1 - likeness) ** 0.5 * design.effects(rng))
        counts.append(rng.multinomial(own, profiles(design, quality)).astype(float))
    return counts, sizes


def change_checks(design, name, trials):
    rng, (spread, likeness, kept), rejected = np.random.default_rng(4), UNCHANGED[name], []
    groups = grouped(np.ones((design.providers, 2))).groups
    for seed in range(trials):
        counts, sizes = two_periods(design, rng, (spread, spread), likeness, kept)
        rejected.append([each.p_value <= 0.05 for each in changes(counts, sizes, groups, seed)])
    rates = np.mean(rejected, axis=0)[: 2 if groups[-1] >= 4 else 1]  # else too few groups to test
    for where, rate in zip(("", " between groups"), rates, strict=False):
        yield Check(f"Change{where}, {name}", design.name, "test", 0.05, rate, trials)


def coefficient_checks(design, trials):
    """A covariate with no effect, so that both links have a true slope of 0 at every cut."""
    rng, held = np.random.default_rng(5), {"linear": [], "probit": []}
    t = stdtrit(design.providers - 1, 0.975)
    for _ in range(trials):
        sample = grouped(survey(design, rng, 0.3 * design.effects(rng))[0])
        covariates = ModelMatrix.of(rng.normal(size=(design.providers, 1)))
        sample = replace(sample, covariates=covariates, trials=sample.weights)
        for link, own in held.items():
            fit = standardise(sample, sample.groups, link)
            errors = slope_errors(sample, sample.groups, link, fit)
            own.extend((np.abs(fit.slopes) <= t * errors)[errors > 0])
    for link, own in held.items():
        yield Check(f"Coefficient, {link}", design.name, "interval", 0.95, np.mean(own), trials)


def direct_check(design, trials):
    """Providers are alike within each of three strata, and differ in their mix of them."""
    rng, flagged = np.random.default_rng(6), []
    truth = profiles(design, np.array([-0.4, 0, 0.4]))
    index = pd.MultiIndex.from_product([range(design.providers), [*"ABC"]], names=["Id", "Band"])
    for _ in range(trials):
        sizes = rng.multinomial(design.sizes(rng), rng.dirichlet([3, 3, 3], design.providers))
        data = pd.DataFrame(rng.multinomial(sizes, truth).reshape(len(index), -1), index)
        data = data.add_prefix("Level ").reset_index()
        keep = {"Id": 0}  # a giant is not a total
        result = compqual(data, provider="Id", stratum="Band", better="higher", keep=keep)
        flagged.append((result.comparisons["verdict"] != "similar").mean())
    return Check("Verdict, standardised", design.name, "test", 0.05, np.mean(flagged), trials)


def extension_checks(design, effort):
    trials = round(effort * min(1000, 150_000 / design.providers))
    for name in UNCHANGED:
        yield from change_checks(design, name, trials // 2 if "halved" in name else trials)
    yield from coefficient_checks(design, trials // 5)
    yield direct_check(design, round(effort * max(4, 1200 / design.providers)))


def checks(effort):
    for design in DESIGNS:
        yield from extension_checks(design, effort)
        yield from provider_checks(design, round(effort * 20_000 / design.providers))
        for name in WEIGHTS:
            yield from weighted_checks(design, name, round(effort * 4000 / design.providers))
        yield from floor_checks(design, round(effort * min(2000, 60_000 / design.providers)))
        yield from group_checks(design, round(effort * max(25, 1600 / design.providers)))
