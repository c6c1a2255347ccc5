"""DOMINANCE on synthetic patients: a score, a skewed cost and an event, adjusted for age."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import nbinom

import provstat
from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design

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


def checks(effort):
    for design in (*DESIGNS, *FEW):
        patients = design.providers * design.size * (11 if design.giant else 1)
        trials = effort * np.clip(min(1_800 / design.providers, 1.5e6 / patients), 6, 150)
        yield from of_patients(design, max(round(trials), 2))
        yield from of_patients(design, max(round(trials / 2), 2), intervals=True)
    for design in DESIGNS[:2]:
        yield from of_results(design, round(100 * effort))
    yield of_choice(round(150 * effort))
    yield from of_fixed_effects(DESIGNS[1], round(100 * effort))
    yield from of_imputation(DESIGNS[1], round(60 * effort))


def of_patients(design, trials, *, intervals=False):
    hits, claims = defaultdict(list), []
    for seed in range(trials):
        data, effects, levels = _simulate(design, seed)
        if intervals:
            data, effects, levels = _as_intervals(data, effects, levels, seed)
        result = provstat.dominance(
            data, **(_INTERVALS if intervals else _PATIENTS), min_patients=1
        )
        claims.append(_claims(result, effects))
        for name, own in result.comparisons.set_index("provider").groupby("measure"):
            hits[f"providers' intervals: {name.lower()}"].extend(
                _holds(own, levels[name][own.index])
            )
            called = own[own["verdict"] != "similar"]
            right = (called["verdict"] == "better") == (effects[name][called.index] < 0)
            hits["verdicts on one outcome"].extend(right)
        slopes = result.tables["coefficients"].query("term == 'Age' and outcome != 'Count'")
        hits["slopes"].extend(_holds(slopes, _SLOPE))
    among = " (counts and times)" * intervals
    yield from _status("status" + among, design.name, claims, trials)
    for what, each in hits.items():
        kind = "probability" if what.startswith("verdicts") else "interval"
        yield Check(what + among, design.name, kind, 0.95, np.mean(each), trials)


def of_results(design, trials):
    """The same patients lie behind all three results, which the model cannot know."""
    claims = []
    for seed in range(trials):
        data, effects, _ = _simulate(design, seed)
        groups = data.groupby("Id")
        results = groups[OUTCOMES[:2]].mean().join(groups[OUTCOMES[:2]].sem().add_suffix(" SE"))
        results = results.assign(Event=groups["Event"].sum(), Patients=groups.size())
        claims.append(_claims(provstat.dominance(results.reset_index(), **_RESULTS), effects))
    yield from _status("status, from providers' results", design.name, claims, trials)


def of_fixed_effects(design, trials):
    hits, rejected = defaultdict(list), []
    for seed in range(trials):
        data, _, levels = _simulate(design, seed)
        result = provstat.dominance(data, **_PATIENTS, min_patients=1, effects="fixed")
        for name, own in result.comparisons.set_index("provider").groupby("measure"):
            hits[name.lower()].extend(_holds(own, levels[name][own.index]))
        rejected.append(result.summary["hausman_p_value"] < 0.05)
    for name, each in hits.items():
        yield Check(f"fixed effects: {name}", design.name, "interval", 0.95, np.mean(each), trials)
    yield Check("Hausman test", design.name, "test", 0.05, np.mean(rejected), trials)


def of_imputation(design, trials):
    """A strong risk factor that differs between providers, who lack from none to 90% of it."""
    hits, claims = defaultdict(list), []
    for seed in range(trials):
        data, effects, levels = _simulate(design, seed)
        rng, (provider, ids) = np.random.default_rng(seed), pd.factorize(data["Id"])
        risk = rng.normal(0, 0.5, len(ids))[provider] + rng.normal(size=len(data))
        risk -= risk.mean()
        gaps = rng.random(len(data)) < rng.uniform(0, 0.9, len(ids))[provider]
        data = data.assign(Score=data["Score"] + risk, Risk=np.where(gaps, np.nan, risk))
        roles = {"provider": "Id", "covariates": ["Age", "Risk"]}
        result = provstat.dominance(data, **_PATIENTS | roles, min_patients=1)
        claims.append(_claims(result, effects))
        found = {
            "DOMINANCE": result.comparisons.query("measure == 'Score'"),
            "MIDRANGE": provstat.midrange(data, **roles, score="Score").comparisons,
            "FUNNEL": provstat.funnel(data, **roles, score="Score").comparisons,
        }
        for name, own in found.items():
            hits[name].extend(_holds(own.set_index("provider"), levels["Score"][own["provider"]]))
    yield from _status("imputed: status", design.name, claims, trials)
    for name, each in hits.items():
        yield Check(f"imputed: {name}", design.name, "interval", 0.95, np.mean(each), trials)


def of_choice(trials):
    """Selection so strong that most of the slope's error comes from the first stage."""
    hits = []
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
        hits.extend(_holds(result.tables["coefficients"].tail(1), _CHOICE_SLOPE))
    return Check(
        "the choice residual's slope", "10 providers", "interval", 0.95, np.mean(hits), trials
    )


def _simulate(design, seed):
    """The patients, the effects about their population's mean, and the true means and rates."""
    rng = np.random.default_rng([design.providers, seed])
    sizes = design.sizes(rng)
    provider = np.repeat(np.arange(design.providers), sizes)
    linked = rng.uniform(0, 0.8)  # the providers' correlation
    loadings = np.column_stack([np.full(3, np.sqrt(linked)), np.sqrt(1 - linked) * np.eye(3)])
    factors = np.array([design.effects(rng) for _ in range(4)])
    factors -= np.mean([design.effects(rng) for _ in range(200)])
    effects = _PROVIDER_SD * loadings @ factors
    age = rng.normal(size=len(provider))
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


def _claims(result, effects):
    """The stated chance of each status given, and whether it was true."""
    called = result.providers.query("status in ['dominant', 'dominated']")
    signs = np.where(called["status"] == "dominant", -1, 1)[:, None]
    stated = called[["p_dominant_cautious", "p_dominated_cautious"]].max(axis=1)
    return np.array([stated, (signs * effects.loc[called.index] > 0).all(axis=1)])


def _status(what, design, claims, trials):
    stated, true = np.hstack(claims)
    if len(true):
        yield Check(
            f"{what} ({len(true)} given)", design, "probability", stated.mean(), true.mean(), trials
        )


def _holds(table, truth):
    return (table["low"] <= truth) & (truth <= table["high"])
