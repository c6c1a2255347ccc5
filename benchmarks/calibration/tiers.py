"""TIERS's chances against the true ones, and its money against the true excess.

A provider's true chances are its posterior under the very model that made the data. Their average
is how often it truly is in each tier, with far less noise than counting those times.

Chances are pooled over providers, tiers and data sets, in bands of the stated chance. A band that
holds under 5% of them joins the middle one. Two points out, either way, is a miss.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

import provstat
from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design
from provstat.analyses.tiers import Tiers
from provstat.analyses.tiers.evidence import of_fit
from provstat.analyses.tiers.evidence import of_result as evidence_of_result
from provstat.analyses.tiers.fitting import fit
from provstat.analyses.tiers.reading import Given
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.real_variation import real_variation
from provstat.results.comparisons import comparison
from provstat.results.fields import SHARE

SD = 0.5
ANY_SD = "0.1 to 1"
_NEARLY_EMPTY = 0.05
_STEP = 0.05
_EFFECTS = np.arange(-9, 11, _STEP)[:, None]
_RANKINGS = 100
_COUNTS = {"provider": "id", "events": "events", "total": "total", "better": "lower"}
_NAMED = {each.name: each for each in DESIGNS}


class TwoSided(Check):
    @property
    def holds(self):
        return abs(self.measured - self.stated) <= 0.02


@dataclass(frozen=True)
class Truth:
    """`below` (values, providers) is the true chance of being below each of the rising `values`."""

    values: np.ndarray
    below: np.ndarray

    @classmethod
    def of(cls, design, log_likelihood, shown):
        """Both are functions of the effect, as `Design.effects` draws it."""
        prior = np.tile(-(_EFFECTS**2) / 2, design.providers)
        if design.shape == "heavy tails":
            prior[:] = -2.5 * np.log1p(_EFFECTS**2 / 2)
        if design.shape == "outliers":
            prior[:, -max(1, design.providers // 50) :] = -((_EFFECTS - 6) ** 2) / 2
        heights = prior + log_likelihood(_EFFECTS)
        below = np.exp(heights - heights.max(axis=0)).cumsum(axis=0)
        return cls(shown(_EFFECTS[:, 0] + _STEP / 2), below / below[-1])

    @classmethod
    def normal(cls, design, measured, errors, shown=np.positive):
        return cls.of(design, lambda effect: -(((measured - effect) / errors) ** 2) / 2, shown)

    def between(self, cuts, rows):
        below = [np.interp(cuts, self.values, each) for each in self.below.T[rows]]
        return np.diff(np.reshape(below, (len(rows), len(cuts))), prepend=0, append=1)

    def ranked(self, tier, rows, tiers, rng):
        drawn = [np.interp(rng.random(_RANKINGS), x, self.values) for x in self.below.T[rows]]
        ranks = np.reshape(drawn, (len(rows), _RANKINGS)).argsort(axis=0).argsort(axis=0)
        return (np.sort(tier)[ranks][..., None] == np.arange(tiers)).mean(axis=1)


def ids(providers):
    return np.array([f"P{each:04}" for each in range(providers)])


def counts(design, rng, sd=SD):
    if sd == ANY_SD:
        sd = 10 ** rng.uniform(-1, 0)
    sizes, centre = design.sizes(rng), logit(design.rate)
    events = rng.binomial(sizes, expit(centre + sd * design.effects(rng)))

    def log_likelihood(effect):
        return events * sd * effect - sizes * np.logaddexp(0, centre + sd * effect)

    frame = pd.DataFrame({"id": ids(design.providers), "events": events, "total": sizes})
    return frame, Truth.of(design, log_likelihood, lambda effect: expit(centre + sd * effect))


def cuts(design):
    return expit(logit(design.rate) + np.array([-0.3, 0.3])).tolist()


def claims(tier, chances, truth, rng, cuts=None):
    """The tiers from 0, with the stated and the true chances. Without `cuts`, tiers are ranks."""
    rows = np.flatnonzero(tier >= 0)
    tier, chances = tier[rows], chances[rows]
    if cuts is None or not len(rows):
        return tier, chances, truth.ranked(tier, rows, chances.shape[1], rng)
    return tier, chances, truth.between(cuts, rows)


def placed(result, providers):
    own = result.providers.reindex(ids(providers))
    return own["tier_number"].fillna(0).to_numpy(int) - 1, own.filter(regex=r"^p_\d+$").to_numpy()


def of_result(result, truth, rng, **rule):
    """`truth` is of the result's values, negated if higher is better."""
    found = provstat.tiers(result, **rule)
    sign, end = (1, "high") if result.measures[0].better == "lower" else (-1, "low")
    ends = sign * found.tables["tiers"][end].dropna().to_numpy()
    return claims(*placed(found, truth.below.shape[1]), truth, rng, ends if rule else None)


def tierings(design, frame):
    """By the code that `provstat.tiers` calls, with one fit for the three rules."""
    events, sizes = frame[["events", "total"]].to_numpy(float).T
    data = Counts(np.arange(len(sizes)), np.empty((len(sizes), 0)), "logit", events, events, sizes)
    part = comparison(
        "", SHARE, ids(design.providers), events / sizes, better="lower", sides=0, benchmark=0
    )
    evidence = of_fit(part, np.ones(len(sizes), bool), data, real_variation(data))
    rules = {"Cuts": {"cuts": cuts(design)}, "Shares": {}, "Stars": {"stars": 5}}
    for what, rule in list(rules.items())[: 2 + (design.providers > 8)]:
        yield what, fit(Tiers(**rule), Given(evidence, None, len(sizes), []))


def of_counts(design, rng, sd=SD):
    frame, truth = counts(design, rng, sd)
    for what, found in tierings(design, frame):
        ends = None if what == "Shares" else found.placing.cuts
        yield what, claims(found.tier, found.chances.T, truth, rng, ends)


def analysed(name, frame):
    """Every row is a provider and every count is real, whatever they happen to look like."""
    answers = {"keep": {"id": list(frame["id"])}, "missing": {"events": [], "total": []}}
    return getattr(provstat, name)(frame, **_COUNTS, **answers)


def of_analyses(design, rng, sd=SD):
    frame, truth = counts(design, rng, sd)
    for name in ("midrange", "funnel"):
        result = analysed(name, frame)
        yield f"Cuts, from {name.upper()}", of_result(result, truth, rng, cuts=cuts(design))


def without_variation(design, sets):
    """Shares of identical providers would be tiers of pure luck."""
    rng, runs = np.random.default_rng(1), []
    for _ in range(sets):
        frame = counts(design, rng, 0)[0]
        part = analysed("midrange", frame).measures[0]
        shrunken = Given(evidence_of_result(part, part.providers), None, len(frame), [])
        found = dict(tierings(design, frame))["Shares"], fit(Tiers(), shrunken)
        runs.append([each.tiered.any() for each in found])
    for source, rate in zip(("counts", "MIDRANGE"), np.mean(runs, axis=0), strict=True):
        what = f"Anyone tiered with no real variation, from {source}"
        yield Check(what, design.name, "test", 0.05, rate, sets)


def skewed(design, rng):
    """Geometric means, whose intervals lean upwards."""
    errors = 4 / design.sizes(rng) ** 0.5
    logs = rng.normal(SD * design.effects(rng), errors)
    mean, low, high = 100 * np.exp(logs + np.outer([0, -1.96, 1.96], errors))
    frame = pd.DataFrame({"id": ids(design.providers), "mean": mean, "low": low, "high": high})
    roles = {"estimate": "mean", "interval_low": "low", "interval_high": "high"}
    result = provstat.funnel(frame, provider="id", **roles, better="lower")
    truth = Truth.normal(design, logs / SD, errors / SD, lambda effect: 100 * np.exp(SD * effect))
    yield "Cuts, from skewed intervals", of_result(result, truth, rng, cuts=[75, 135])


def of_composite(design, rng):
    """Six measures of one quality, each half noise. All but the first are 40% missing."""
    values = rng.normal(design.effects(rng)[:, None], 1, (design.providers, 6))
    values[:, 1:][rng.random((design.providers, 5)) < 0.4] = np.nan
    frame = pd.DataFrame(values, columns=list("abcdef"))
    settings = {"composites": {"Score": list(frame)}, "error": "measurement"}
    result = provstat.composite(frame.assign(id=ids(design.providers)), provider="id", **settings)
    # The scores of those with no gaps show what a true value is worth in the score's units.
    whole, scores = frame.notna().all(axis=1).to_numpy(), result.providers["Score"].sort_index()
    *weights, constant = np.linalg.lstsq(frame[whole].assign(one=1), scores[whole])[0]
    measured, errors = -frame.mean(axis=1).to_numpy(), frame.count(axis=1).to_numpy() ** -0.5
    truth = Truth.normal(design, measured, errors, lambda effect: sum(weights) * effect - constant)
    yield "Shares, from COMPOSITE", of_result(result, truth, rng)
    yield "Stars, from COMPOSITE", of_result(result, truth, rng, stars=5)


def of_dominance(design, rng):
    """Two scores for each patient. The first is tiered."""
    sizes = design.sizes(rng)
    who = np.repeat(np.arange(design.providers), sizes)
    first, second = (rng.normal(design.effects(rng)[who], 4) for _ in range(2))
    frame = pd.DataFrame({"id": ids(design.providers)[who], "a": first, "b": second})
    result = provstat.dominance(frame, provider="id", lower=["a", "b"])
    truth = Truth.normal(design, np.bincount(who, first) / sizes, 4 / sizes**0.5)
    yield "Cuts, from DOMINANCE", of_result(result, truth, rng, measure="a", cuts=[-0.6, 0.6])


def of_compqual(design, rng):
    """Five ratings, from a normal opinion whose mean is the provider's."""

    def chances(effect):
        below = ndtr(np.array([-1.5, -0.8, 0, 0.8]) + 0.2 * effect)
        return np.diff(below, prepend=0, append=1)

    votes = rng.multinomial(design.sizes(rng), chances(design.effects(rng)[:, None]))
    frame = pd.DataFrame(votes, columns=list("12345"))
    result = provstat.compqual(
        frame.assign(id=ids(design.providers)), provider="id", levels=list(frame), better="higher"
    )
    truth = Truth.of(design, lambda effect: np.log(chances(effect)) @ votes.T, np.positive)
    yield "Shares, from COMPQUAL", of_result(result, truth, rng)


def cost_and_quality(design, rng, sd=0.2, noise=0.8):
    """Lognormal episodes. The money is the costliest tier's expected cost, and its excess."""
    frame, quality = counts(design, rng)
    sizes, effects = rng.integers(30, 120, design.providers), sd * design.effects(rng)
    who = np.repeat(np.arange(design.providers), sizes)
    logs = rng.normal(effects[who], noise)
    episodes = pd.DataFrame({"id": ids(design.providers)[who], "cost": 1000 * np.exp(logs)})
    cost = provstat.wrscost(episodes, provider="id", cost="cost")
    result = provstat.tiers([cost, provstat.funnel(frame, **_COUNTS)], gate=0.13)
    truth = Truth.normal(design, np.bincount(who, logs) / sizes / sd, noise / sd / sizes**0.5)
    on_cost, (tier, chances) = (
        placed(provstat.tiers(cost), len(sizes))[0],
        placed(result, len(sizes)),
    )
    true, rows = np.zeros(chances.shape), np.flatnonzero(on_cost >= 0)
    gate = quality.between([0.13], rows)
    true[rows] = np.c_[truth.ranked(on_cost[rows], rows, 3, rng) * gate[:, :1], gate[:, 1]]
    yield "Cost with quality", (tier[tier >= 0], chances[tier >= 0], true[tier >= 0])
    means = 1000 * np.exp(effects + noise**2 / 2)
    excess = sizes * (means - np.average(means, weights=sizes))
    expected = result.tables["tiers"]["expected_cost"].iloc[2]
    yield "money", (expected, result.summary["at_stake"], excess[tier == 2].sum())


def sums(tier, stated, true):
    """For `misplaced` and each band: the number of claims, and their stated and true totals."""
    own = np.arange(len(tier)), tier
    bands = np.searchsorted([0.2, 0.8], stated, "right")
    found = [(len(tier), (1 - stated[own]).sum(), (1 - true[own]).sum())]
    return found + [
        (x.sum(), stated[x].sum(), true[x].sum()) for x in (bands == k for k in range(3))
    ]


def compared(what, name, totals):
    """`totals` are (data sets, 3): a weight, and the stated and true totals."""
    weights, stated, true = np.transpose(totals)
    rates = stated.sum() / weights.sum(), true.sum() / weights.sum()
    # Claims from one data set err together.
    error = np.linalg.norm(true - stated - (rates[1] - rates[0]) * weights) / weights.sum()
    return TwoSided(what, f"{name} (SE {error:.1%})", "probability", *rates, len(totals))


def calibration(simulate, design, sets, **settings):
    rng, found = np.random.default_rng(1), {}
    name = ", ".join([design.name, *(f"{key} {value}" for key, value in settings.items())])
    for _ in range(sets):
        for what, run in simulate(design, rng, **settings):
            found.setdefault(what, []).append(run if what == "money" else sums(*run))
    if money := found.pop("money", None):
        yield compared("Excess in the costliest tier, over expected", name, money)
    for what, totals in found.items():
        misplaced, low, middle, high = np.swapaxes(totals, 0, 1)
        yield compared(f"{what}: misplaced", name, misplaced)
        label, everything = "20% to 80%", (low + middle + high)[:, 0].sum()
        for band, own in {"under 20%": low, "over 80%": high}.items():
            if own[:, 0].sum() < _NEARLY_EMPTY * everything:
                count, stated, true = own.sum(axis=0) + 1e-9
                label += f", with {count:,.0f} {band} ({stated / count:.1%}, {true / count:.1%})"
                middle = middle + own
            else:
                yield compared(f"{what}: chances {band}", name, own)
        yield compared(f"{what}: chances {label}", name, middle)


def checks(effort):
    def run(simulate, design, sets, **settings):
        return calibration(simulate, design, max(round(effort * sets), 2), **settings)

    for design in DESIGNS:
        sets = 250 if design.name == "rare events" else min(3000 // design.providers, 150)
        yield from run(of_counts, design, sets)
        yield from run(of_counts, design, sets, sd=ANY_SD)
        yield from run(of_analyses, design, 300 if design.providers == 8 else sets, sd=ANY_SD)
        yield from without_variation(design, max(round(effort * 300), 2))
    yield from run(of_counts, _NAMED["rare events"], 80, sd=1)
    yield from run(of_counts, _NAMED["rare events"], 600, sd=0.25)
    yield from run(of_counts, Design("rare events, 400 providers", 400, rate=0.01), 30)
    yield from run(of_counts, Design("30 providers, rate 3%", 30, rate=0.03), 100, sd=0.7)
    yield from run(of_counts, Design("12 large providers", 12, size=2000), 120, sd=0.15)
    for name, sets in {"100 providers": 15, "common events": 25, "rare events": 80}.items():
        yield from run(of_analyses, _NAMED[name], sets)
    yield from run(skewed, _NAMED["100 providers"], 15)
    yield from run(of_composite, Design("500 providers, a third missing", 500), 8)
    yield from run(of_dominance, Design("100 providers", 100, size=40), 10)
    yield from run(of_compqual, Design("100 providers", 100, size=80), 15)
    yield from run(cost_and_quality, _NAMED["100 providers"], 35)
    yield from run(cost_and_quality, _NAMED["100 providers"], 20, sd=0.5)
