"""DOMINANCE on synthetic patients: a score, a skewed cost and an event, with five risk factors."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import nbinom

import provstat
from benchmarks.calibration.checks import FEWEST_OUTCOMES, Check, is_settled
from benchmarks.calibration.designs import DESIGNS, Design

OUTCOMES = ["Score", "Cost", "Event"]
_PROVIDER_SD, _PATIENT_CORRELATION, _SLOPE = 0.2, 0.3, 0.3  # patient errors have an SD of 1
_RISKS = ["Age", "Frailty", "Severity", "Deprivation", "Obesity"]
_PATIENTS = {"provider": "Id", "lower": OUTCOMES, "log": "Cost", "covariates": _RISKS}
_INTERVALS = {
    "provider": "Id",
    "lower": ["Count", "Time", "Event"],
    "counts": "Count",
    "censored": {"Time": "Censored"},
    "covariates": _RISKS,
}
_MEAN_COUNT, _DISPERSION = 3, 2
_RESULTS = {
    "provider": "Id",
    "lower": OUTCOMES,
    "standard_errors": {"Score": "Score SE", "Cost": "Cost SE"},
    "totals": {"Event": "Patients"},
}
_CHOICE_SLOPE = 8
FEW = (Design("12 small providers", 12, size=60),)
_FIXED = (Design("50 small providers", 50, size=40), DESIGNS[1], DESIGNS[4], DESIGNS[6])
_OF_RESULTS = (*DESIGNS[:2], DESIGNS[3], DESIGNS[4], DESIGNS[6])
_LINKED_EVENTS = Design("40 providers", 40, size=100, rate=0.05)
_LINKED_SCORES = (Design("12 providers", 12, size=25), Design("40 providers", 40, size=25))
_LINKS = ((2, 0.9), (4, 0.9), (6, 0.7))  # outcomes, and their correlation within patients
_HAUSMAN = (*DESIGNS[:2], *FEW)  # a data set gives one test, and only these have hundreds
_OVERHEAD = 20_000  # the fixed cost of a call, in patients
_SHARE = 6e5  # of patients, simulated at a time
_MOST_SHARES, _FEWEST_SETS = 20, 10


def checks(effort):
    every = (*DESIGNS, *FEW)
    tallies = [
        *(Tally.of(of_patients, design) for design in every),
        *(Tally.of(of_counts_and_times, design, work=2) for design in every),
        *(Tally.of(of_results, design, work=0.5) for design in _OF_RESULTS),
        *(Tally.of(of_fixed_effects, design) for design in _FIXED),
        *(
            Tally.of(partial(of_linked, "events", *link), _LINKED_EVENTS, 4 * link[0])
            for link in _LINKS
        ),
        *(
            Tally.of(partial(of_linked, "scores", *link), design, link[0] / 2)
            for link in _LINKS
            for design in _LINKED_SCORES
        ),
        Tally.of(of_imputation, DESIGNS[1], work=2),
        Tally.of(of_choice, Design("10 providers", 10, size=100), work=0.5),
    ]
    for tally in tallies:
        tally.settle(effort * _SHARE)
    return [check for tally in [*tallies, all_statuses(tallies)] for check in tally.checks()]


def all_statuses(tallies):
    """Statuses are scarce, so their rate over all the designs is shown too."""
    every = Tally("all designs", None, 0, trials=sum(each.trials for each in tallies))
    for tally in tallies:
        for (what, kind), sets in tally.statements.items():
            if what.endswith("status"):
                every.statements["status, of every kind", kind] += sets
    return every


@dataclass
class Tally:
    """For each check and data set, the stated chance of every statement, and whether it was true.

    `trial` adds those of one data set, and takes as long as `cost` patients do.
    """

    design: str
    trial: Callable | None
    cost: float
    shares: int = 0
    trials: int = 0
    statements: dict = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, trial, design, work=1):
        patients = design.providers * design.size * np.exp(design.size_spread**2 / 2)
        patients *= 11 if design.giant else 1
        return cls(design.name, partial(trial, design), work * (patients + _OVERHEAD))

    def settle(self, share):
        """Until every rate is clear of its bound, above or below, so passing is not favoured."""
        while self.trials < _FEWEST_SETS or (self.shares < _MOST_SHARES and not self.is_settled()):
            self.spend(share)

    def spend(self, share):
        self.shares += 1
        for _ in range(max(round(share / self.cost), 2)):
            self.trial(self.trials, self)
            self.trials += 1

    def checks(self, fewest=FEWEST_OUTCOMES):
        """Each check of so many statements, with the independent outcomes behind it."""
        found = {}
        for (what, kind), sets in self.statements.items():
            if len(rows := np.vstack(sets)) >= fewest:
                name, rates = f"{what} ({len(rows):,})", rows.mean(axis=0)
                # The intervals of one data set's providers share its errors, and so count as one.
                shared = "providers' intervals" in what
                outcomes = np.array([each[:, 1].mean() for each in sets]) if shared else rows[:, 1]
                found[Check(name, self.design, kind, *rates, self.trials)] = outcomes
        return found

    def is_settled(self):
        """A kind of statement too scarce ever to be checked does not hold up the rest."""
        in_reach = self.checks(fewest=FEWEST_OUTCOMES * self.shares / _MOST_SHARES)
        return all(is_settled(*each) for each in in_reach.items())

    def add(self, what, kind, stated, true):
        self.statements[what, kind].append(np.column_stack(np.broadcast_arrays(stated, true)))

    def add_intervals(self, what, table, truth):
        self.add(what, "interval", 0.95, (table["low"] <= truth) & (truth <= table["high"]))

    def add_statuses(self, what, result, effects):
        called = result.providers.query("status in ['dominant', 'dominated']")
        signs = np.where(called["status"] == "dominant", -1, 1)[:, None]
        stated = called[["p_dominant_cautious", "p_dominated_cautious"]].max(axis=1)
        self.add(what, "probability", stated, (signs * effects.loc[called.index] > 0).all(axis=1))

    def add_levels(self, what, comparisons, levels):
        for name, own in comparisons.set_index("provider").groupby("measure"):
            self.add_intervals(f"{what}: {name.lower()}", own, levels[name][own.index])

    def add_all(self, among, result, effects, levels):
        self.add_statuses(among + "status", result, effects)
        self.add_levels(among + "providers' intervals", result.comparisons, levels)
        called = result.comparisons.query("verdict != 'similar'")
        truth = effects.stack()[list(zip(called["provider"], called["measure"], strict=True))]
        right = (called["verdict"] == "better").to_numpy() == (truth < 0).to_numpy()
        self.add(among + "verdicts on one outcome", "probability", 0.95, right)
        slopes = result.tables["coefficients"].query("term != 'Intercept' and outcome != 'Count'")
        self.add_intervals(among + "slopes", slopes, _SLOPE)


def of_patients(design, seed, tally):
    data, effects, levels = _simulate(design, seed)
    result = provstat.dominance(data, **_PATIENTS, min_patients=1)
    tally.add_all("", result, effects, levels)
    if design in _HAUSMAN:
        tally.add("Hausman test", "test", 0.05, [result.summary["hausman_p_value"] < 0.05])


def of_counts_and_times(design, seed, tally):
    data, effects, levels = _as_intervals(*_simulate(design, seed), seed)
    result = provstat.dominance(data, **_INTERVALS, min_patients=1)
    tally.add_all("counts and times: ", result, effects, levels)


def of_results(design, seed, tally):
    """The same patients lie behind all three results, which the model is not told."""
    data, effects, levels = _simulate(design, seed)
    groups = data.groupby("Id")
    results = groups[OUTCOMES[:2]].mean().join(groups[OUTCOMES[:2]].sem().add_suffix(" SE"))
    results = results.assign(Event=groups["Event"].sum(), Patients=groups.size())
    real = {"Id": list(results.index)}  # among so few, one can by chance look like their total
    result = provstat.dominance(results.reset_index(), **_RESULTS, keep=real)
    tally.add_statuses("providers' results: status", result, effects)
    tally.add_levels("providers' results: providers' intervals", result.comparisons, levels)


def of_fixed_effects(design, seed, tally):
    """Age goes with quality, which is what fixed effects are for."""
    data, effects, levels = _simulate(design, seed, confounding=0.5)
    result = provstat.dominance(data, **_PATIENTS, min_patients=1, effects="fixed")
    tally.add_statuses("fixed effects: status", result, effects)
    tally.add_levels("fixed effects: providers' intervals", result.comparisons, levels)


def of_linked(kind, count, correlation, design, seed, tally):
    """Events or scores that go together within patients, as complications or survey items do."""
    rng = np.random.default_rng([count, seed])
    provider = np.repeat(np.arange(design.providers), design.sizes(rng))

    def linked(share, rows):
        common, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, count))
        return np.sqrt(share) * common + np.sqrt(1 - share) * own

    names, ids = [f"y{k}" for k in range(count)], [f"P{n}" for n in range(design.providers)]
    effects = pd.DataFrame(_PROVIDER_SD * linked(rng.uniform(0, 0.9), len(ids)), ids, names)
    latent = ndtri(design.rate) + effects.iloc[provider] + linked(correlation, len(provider))
    data = (latent > 0 if kind == "events" else latent).rename_axis("Id").reset_index()
    result = provstat.dominance(data, provider="Id", lower=names, min_patients=1)
    among, found = f"{count} {kind} correlated at {correlation}: ", result.comparisons
    cells = list(zip(found["provider"], found["measure"], strict=True))
    truth = ndtri(design.rate) + effects.stack()[cells].to_numpy()
    tally.add_intervals(
        among + "providers' intervals", found, ndtr(truth) if kind == "events" else truth
    )
    tally.add_statuses(among + "status", result, effects)


def of_imputation(design, seed, tally):
    """A strong risk factor that differs between providers, who lack from none to 90% of it."""
    data, effects, levels = _simulate(design, seed)
    rng, (provider, ids) = np.random.default_rng(seed), pd.factorize(data["Id"])
    risk = rng.normal(0, 0.5, len(ids))[provider] + rng.normal(size=len(data))
    risk -= risk.mean()
    gaps = rng.random(len(data)) < rng.uniform(0, 0.9, len(ids))[provider]
    data = data.assign(Score=data["Score"] + risk, Risk=np.where(gaps, np.nan, risk))
    roles = {"provider": "Id", "covariates": [*_RISKS, "Risk"]}
    result = provstat.dominance(data, **_PATIENTS | roles, min_patients=1)
    tally.add_statuses("imputed: status", result, effects)
    found = {
        "DOMINANCE": result.comparisons.query("measure == 'Score'"),
        "MIDRANGE": provstat.midrange(data, **roles, score="Score").comparisons,
        "FUNNEL": provstat.funnel(data, **roles, score="Score").comparisons,
    }
    for name, own in found.items():
        truth = levels["Score"][own["provider"]].to_numpy()
        tally.add_intervals(f"imputed: providers' intervals in {name}", own, truth)


def of_choice(design, seed, tally):
    """Selection so strong that most of the slope's error comes from the first stage."""
    rng, count = np.random.default_rng(seed), design.providers
    sites, homes = rng.uniform(0, 40, (count, 2)), rng.uniform(0, 40, (count * design.size, 2))
    shares = np.exp(-0.15 * np.linalg.norm(homes[:, None] - sites, axis=-1))
    shares /= shares.sum(axis=1, keepdims=True)
    went = (np.log(shares) + rng.gumbel(size=shares.shape)).argmax(axis=1)
    score = _CHOICE_SLOPE * (1 - shares[np.arange(len(went)), went])
    score += rng.normal(size=count)[went] + rng.normal(size=len(went))
    data = pd.DataFrame(np.hstack([homes, sites[went]]), columns=list("abcd"))
    result = provstat.dominance(
        data.assign(Id=[f"P{each}" for each in went], Score=score),
        provider="Id",
        higher="Score",
        min_patients=1,
        patient_location=["a", "b"],
        provider_location=["c", "d"],
        coordinates="grid",
    )
    slope = result.tables["coefficients"].tail(1)
    tally.add_intervals("the choice residual's slope", slope, _CHOICE_SLOPE)


def _simulate(design, seed, confounding=0):
    """The patients, the effects about their population's mean, and the true means and rates."""
    rng = np.random.default_rng([design.providers, seed])
    sizes = design.sizes(rng)
    provider = np.repeat(np.arange(design.providers), sizes)
    linked = rng.uniform(0, 0.8)  # the providers' correlation
    loadings = np.column_stack([np.full(3, np.sqrt(linked)), np.sqrt(1 - linked) * np.eye(3)])
    factors = np.array([design.effects(rng) for _ in range(4)])
    factors -= np.mean([design.effects(rng) for _ in range(200)])
    effects = _PROVIDER_SD * loadings @ factors
    risks = rng.normal(size=(len(_RISKS), len(provider)))
    risks[0] += confounding * factors[0, provider]
    risk = _SLOPE * risks.sum(axis=0)
    errors = np.sqrt(_PATIENT_CORRELATION) * rng.normal(size=len(risk))
    errors = errors + np.sqrt(1 - _PATIENT_CORRELATION) * rng.normal(size=(3, len(risk)))
    score, log_cost, latent = effects[:, provider] + risk + errors

    ids = np.array([f"P{n}" for n in range(design.providers)])
    cut_off = -ndtri(design.rate) * np.sqrt(1 + len(_RISKS) * _SLOPE**2)
    columns = {"Score": score, "Cost": np.exp(log_cost), "Event": 1 * (latent > cut_off)}
    centiles = np.percentile(risk, np.arange(0.25, 100, 0.5))[:, None]
    levels = [
        effects[0] + risk.mean(),
        np.exp(effects[1] + 0.5) * np.exp(risk).mean(),
        ndtr(effects[2] + centiles - cut_off).mean(axis=0),
    ]
    return (
        pd.DataFrame({"Id": ids[provider], **dict(zip(_RISKS, risks, strict=True)), **columns}),
        *(pd.DataFrame(np.transpose(each), ids, OUTCOMES) for each in (effects, levels)),
    )


def _as_intervals(data, effects, levels, seed):
    """A negative binomial count, which the model only approximates, and censored times."""
    rng, names = np.random.default_rng(seed), {"Score": "Count", "Cost": "Time"}
    risk = _SLOPE * data[_RISKS].sum(axis=1)
    centres = effects["Score"][data["Id"]].to_numpy() + risk
    chances = _DISPERSION / (_DISPERSION + _MEAN_COUNT * np.exp(centres))
    counts = nbinom.ppf(ndtr(data["Score"] - centres), _DISPERSION, chances)
    ends = rng.uniform(0, 4, len(data))
    data = data.assign(
        Count=counts, Time=data["Cost"].clip(upper=ends), Censored=data["Cost"] > ends
    )
    means = _MEAN_COUNT * np.exp(effects["Score"]) * np.exp(risk).mean()
    return data, effects.rename(columns=names), levels.rename(columns=names).assign(Count=means)
