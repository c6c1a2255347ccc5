"""DOMINANCE on synthetic patients: a score, a skewed cost and an event, adjusted for age."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import chi2, nbinom, poisson

import provstat
from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design
from provstat.methods.dominance.fitting import joint_fit
from provstat.methods.dominance.fitting.problem import prepare
from provstat.methods.dominance.model.patients import Patients

OUTCOMES = ["Score", "Cost", "Event"]
_PROVIDER_SD, _PATIENT_CORRELATION, _SLOPE = 0.2, 0.3, 0.3  # patient errors have an SD of 1
_PATIENTS = {"provider": "Id", "lower": OUTCOMES, "log": "Cost", "covariates": "Age"}
_INTERVALS = {
    "provider": "Id",
    "lower": ["Count", "Time", "Event"],
    "counts": "Count",
    "censored": {"Time": "Censored"},
    "covariates": "Age",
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
_OVERHEAD = 10_000  # the fixed cost of a call, in patients
_ENOUGH = 300  # statements, at which the standard error is under half the 3 points allowed


def checks(effort):
    for intervals, patients in ((False, 2.4e5), (True, 1.2e5)):
        tallies = []
        for design in (*DESIGNS, *FEW):
            each = design.providers * design.size * (11 if design.giant else 1) + _OVERHEAD
            trials = max(round(effort * patients / each), 2)
            tally = of_patients(design, trials, intervals)
            tallies.append(of_patients(design, 5 * trials, intervals) if tally.in_doubt else tally)
        yield from with_enough_statements(tallies)
    yield from with_enough_statements([of_results(x, round(25 * effort)) for x in DESIGNS[:2]])
    yield from with_enough_statements([of_choice(round(100 * effort))])
    tallies = [of_fixed_effects(design, round(15 * effort)) for design in _FIXED]
    yield from with_enough_statements(tallies)
    yield of_hausman(DESIGNS[1], round(200 * effort))
    yield from with_enough_statements([of_imputation(DESIGNS[1], round(30 * effort))])


@dataclass
class Tally:
    """For each check, the stated chance of every statement made, and whether it was true."""

    design: str
    trials: int
    statements: dict = field(default_factory=lambda: defaultdict(list))

    @property
    def in_doubt(self):
        """A miss on few statements needs more trials, as those from one data set err together."""
        few = [each for each in self.statements.values() if len(each) < _ENOUGH]
        return any(map(can_tell, few))

    def add(self, what, kind, stated, true):
        self.statements[what, kind].extend(np.column_stack(np.broadcast_arrays(stated, true)))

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


def can_tell(statements):
    """Whether there are enough, or so many are false that chance would seldom explain it."""
    stated, true = np.reshape(statements, (-1, 2)).T
    return len(true) >= _ENOUGH or poisson.sf((1 - true).sum() - 1, (1 - stated).sum()) < 0.005


def with_enough_statements(tallies):
    """Designs with few statements are pooled, unless they plainly miss. More effort parts them."""
    for key in dict.fromkeys(key for tally in tallies for key in tally.statements):
        groups = [[each] for each in tallies if can_tell(each.statements[key])]
        if rest := [each for each in tallies if not can_tell(each.statements[key])]:
            groups.append(rest)
        for group in groups:
            if rows := [row for each in group for row in each.statements[key]]:
                name = group[0].design if len(group) == 1 else f"{len(group)} designs pooled"
                what, trials = f"{key[0]} ({len(rows):,})", sum(each.trials for each in group)
                yield Check(what, name, key[1], *np.mean(rows, axis=0), trials)


def of_patients(design, trials, intervals=False):
    tally, among = Tally(design.name, trials), "counts and times: " * intervals
    for seed in range(trials):
        data, effects, levels = _simulate(design, seed)
        if intervals:
            data, effects, levels = _as_intervals(data, effects, levels, seed)
        result = provstat.dominance(
            data, **(_INTERVALS if intervals else _PATIENTS), min_patients=1
        )
        tally.add_statuses(among + "status", result, effects)
        tally.add_levels(among + "providers' intervals", result.comparisons, levels)
        called = result.comparisons.query("verdict != 'similar'")
        truth = effects.stack()[list(zip(called["provider"], called["measure"], strict=True))]
        right = (called["verdict"] == "better").to_numpy() == (truth < 0).to_numpy()
        tally.add(among + "verdicts on one outcome", "probability", 0.95, right)
        slopes = result.tables["coefficients"].query("term == 'Age' and outcome != 'Count'")
        tally.add_intervals(among + "slopes", slopes, _SLOPE)
    return tally


def of_results(design, trials):
    """The same patients lie behind all three results, which the model cannot know."""
    tally = Tally(design.name, trials)
    for seed in range(trials):
        data, effects, _ = _simulate(design, seed)
        groups = data.groupby("Id")
        results = groups[OUTCOMES[:2]].mean().join(groups[OUTCOMES[:2]].sem().add_suffix(" SE"))
        results = results.assign(Event=groups["Event"].sum(), Patients=groups.size())
        result = provstat.dominance(results.reset_index(), **_RESULTS)
        tally.add_statuses("providers' results: status", result, effects)
    return tally


def of_fixed_effects(design, trials):
    """Age goes with quality, which is what fixed effects are for."""
    tally = Tally(design.name, trials)
    for seed in range(trials):
        data, effects, levels = _simulate(design, seed, confounding=0.5)
        result = provstat.dominance(data, **_PATIENTS, min_patients=1, effects="fixed")
        tally.add_statuses("fixed effects: status", result, effects)
        tally.add_levels("fixed effects: providers' intervals", result.comparisons, levels)
    return tally


def of_hausman(design, trials):
    rejected = []
    for seed in range(trials):
        data, _, _ = _simulate(design, seed)
        outcomes = np.array([data["Score"], np.log(data["Cost"]), data["Event"]])
        terms = np.array([np.ones(len(data)), data["Age"] - data["Age"].mean()])
        binary, uses = np.array([False, False, True]), np.ones((3, 2), dtype=bool)
        patients = Patients(outcomes, binary, terms, uses, pd.factorize(data["Id"])[0])
        rejected.append(chi2.sf(*joint_fit.fit(prepare(patients))[0].hausman) < 0.05)
    return Check("Hausman test", design.name, "test", 0.05, np.mean(rejected), trials)


def of_imputation(design, trials):
    """A strong risk factor that differs between providers, who lack from none to 90% of it."""
    tally = Tally(design.name, trials)
    for seed in range(trials):
        data, effects, levels = _simulate(design, seed)
        rng, (provider, ids) = np.random.default_rng(seed), pd.factorize(data["Id"])
        risk = rng.normal(0, 0.5, len(ids))[provider] + rng.normal(size=len(data))
        risk -= risk.mean()
        gaps = rng.random(len(data)) < rng.uniform(0, 0.9, len(ids))[provider]
        data = data.assign(Score=data["Score"] + risk, Risk=np.where(gaps, np.nan, risk))
        roles = {"provider": "Id", "covariates": ["Age", "Risk"]}
        result = provstat.dominance(data, **_PATIENTS | roles, min_patients=1)
        tally.add_statuses("imputed: status", result, effects)
        found = {
            "DOMINANCE": result.comparisons.query("measure == 'Score'"),
            "MIDRANGE": provstat.midrange(data, **roles, score="Score").comparisons,
            "FUNNEL": provstat.funnel(data, **roles, score="Score").comparisons,
        }
        for name, own in found.items():
            tally.add_intervals(
                f"imputed: {name}", own, levels["Score"][own["provider"]].to_numpy()
            )
    return tally


def of_choice(trials):
    """Selection so strong that most of the slope's error comes from the first stage."""
    tally = Tally("10 providers", trials)
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        sites, homes = rng.uniform(0, 40, (10, 2)), rng.uniform(0, 40, (1000, 2))
        shares = np.exp(-0.15 * np.linalg.norm(homes[:, None] - sites, axis=-1))
        shares /= shares.sum(axis=1, keepdims=True)
        went = (np.log(shares) + rng.gumbel(size=shares.shape)).argmax(axis=1)
        score = _CHOICE_SLOPE * (1 - shares[np.arange(len(went)), went])
        score += rng.normal(size=10)[went] + rng.normal(size=len(went))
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
    return tally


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
    age = rng.normal(size=len(provider)) + confounding * factors[0, provider]
    errors = np.sqrt(_PATIENT_CORRELATION) * rng.normal(size=len(age))
    errors = errors + np.sqrt(1 - _PATIENT_CORRELATION) * rng.normal(size=(3, len(age)))
    score, log_cost, latent = effects[:, provider] + _SLOPE * age + errors

    ids, cut_off = np.array([f"P{n}" for n in range(design.providers)]), -ndtri(design.rate)
    columns = {"Score": score, "Cost": np.exp(log_cost), "Event": 1 * (latent > cut_off)}
    centiles = _SLOPE * np.percentile(age, np.arange(0.25, 100, 0.5))[:, None]
    levels = [
        effects[0] + _SLOPE * age.mean(),
        np.exp(effects[1] + 0.5) * np.exp(_SLOPE * age).mean(),
        ndtr(effects[2] + centiles - cut_off).mean(axis=0),
    ]
    return (
        pd.DataFrame({"Id": ids[provider], "Age": age, **columns}),
        *(pd.DataFrame(np.transpose(each), ids, OUTCOMES) for each in (effects, levels)),
    )


def _as_intervals(data, effects, levels, seed):
    """A negative binomial count, which the model only approximates, and censored times."""
    rng, names = np.random.default_rng(seed), {"Score": "Count", "Cost": "Time"}
    centres = effects["Score"][data["Id"]].to_numpy() + _SLOPE * data["Age"]
    chances = _DISPERSION / (_DISPERSION + _MEAN_COUNT * np.exp(centres))
    counts = nbinom.ppf(ndtr(data["Score"] - centres), _DISPERSION, chances)
    ends = rng.uniform(0, 4, len(data))
    data = data.assign(
        Count=counts, Time=data["Cost"].clip(upper=ends), Censored=data["Cost"] > ends
    )
    means = _MEAN_COUNT * np.exp(effects["Score"]) * np.exp(_SLOPE * data["Age"]).mean()
    return data, effects.rename(columns=names), levels.rename(columns=names).assign(Count=means)
