"""STANDARDISE's intervals and verdicts, and its risk model's coefficients."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.calibration.checks import Check, is_settled
from benchmarks.calibration.designs import DESIGNS, Design
from provstat.analyses.standardise import Standardise
from provstat.analyses.standardise.fitting import fit_rates
from provstat.analyses.standardise.reading import read
from provstat.methods.intervals import Z_95
from provstat.tables import read_table

SD = 0.3  # of true log rates or log odds
MOST_PATIENTS = 3000  # for each provider
BANDS = ["0-14", "15-44", "45-64", "65-74", "75-84", "85+"]
STANDARD = np.array([0.16, 0.38, 0.265, 0.105, 0.065, 0.025])
RISKS = np.array([0.03, 0.08, 0.5, 1.6, 4.5, 15])  # about 1 in the standard population
SLOPE = 0.8

# Where only some areas reach the ten events that a direct rate needs.
FEW_EVENTS = (
    Design("about 5 events", 200, size=50),
    Design("about 10 events", 200, size=100, size_spread=0.2),
)
# Where an effect for each provider would most overstate the risk model's coefficients.
FEW_PATIENTS = (
    Design("500 of 25 patients", 500, size=25),
    Design("300 of 8 patients, common events", 300, size=8, rate=0.4),
)
MOST_BATCHES = 5


def areas(rng, design, effects):
    """Areas differ in age, so that some have five times the share of old people that others do."""
    shares = STANDARD * np.exp(np.outer(rng.normal(0, 0.2, len(effects)), range(len(BANDS))))
    people = np.ceil(100 * design.sizes(rng)[:, None] * shares / shares.sum(axis=1)[:, None])
    rates = design.rate / 100 * RISKS * np.exp(effects)[:, None]
    return _columns(rng.poisson(people * rates), people), people, rates


def _columns(events, people):
    strata = {"provider": np.repeat(range(len(events)), len(BANDS)), "age": BANDS * len(events)}
    return strata | {"events": events.ravel(), "people": people.ravel()}


def _fit(columns, **settings):
    settings = Standardise(provider="provider", events="events", **settings)
    no_codes = {name: [] for name in ("events", "people") if name in columns}  # 999 is a count
    table = read_table(pd.DataFrame(columns), provider="provider", missing=no_codes)
    return fit_rates(settings, read(settings, table))


def direct(rng, design, effects):
    columns, _, rates = areas(rng, design, effects)
    fit = _fit(columns, stratum=["age"], exposure="people", standard="esp2013", per=1)
    return fit, rates @ STANDARD


def direct_shares(rng, design, effects):
    """Patients in the same bands, whose risks rise less steeply with age."""
    _, people, _ = areas(rng, design, effects)
    patients = np.ceil(people / 100).astype(int)
    risks = expit(logit(design.rate) + np.log(RISKS) / 3 + effects[:, None])
    columns = _columns(rng.binomial(patients, risks), patients)
    return _fit(columns, stratum=["age"], total="people", standard="esp2013"), risks @ STANDARD


def indirect(rng, design, effects):
    columns, people, rates = areas(rng, design, effects)
    events = people * rates
    truth = events.sum(axis=1) / (people @ (events.sum(axis=0) / people.sum(axis=0)))
    return _fit(columns, stratum=["age"], exposure="people"), truth


def risk_model(rng, design, effects):
    """Sicker patients go to worse providers."""
    provider = np.repeat(range(len(effects)), np.minimum(design.sizes(rng), MOST_PATIENTS))
    sickness = rng.normal((effects + rng.normal(0, 0.3, len(effects)))[provider], 1)
    log_odds = logit(design.rate) + SLOPE * sickness
    true = expit(log_odds + effects[provider])
    shift = 0.0
    for _ in range(8):
        risks = expit(log_odds + shift)
        shift += (true.sum() - risks.sum()) / (risks @ (1 - risks))
    columns = {"provider": provider, "events": rng.binomial(1, true), "sickness": sickness}
    truth = np.bincount(provider, true) / np.bincount(provider, risks)
    return _fit(columns, covariates=["sickness"]), truth


def trial(rng, form, design, sd):
    """Counts of providers: with a result, covered, judged and flagged. Then a covered slope."""
    fit, truth = form(rng, design, sd * design.effects(rng))
    found, model = fit.comparison(None), fit.regression and fit.regression.model
    covered = (found.low <= truth) & (truth <= found.high)
    marks = ~np.isnan(found.estimate), covered, ~np.isnan(found.sides), abs(found.sides) == 1
    slope = bool(model) and abs(model.coefficients[0] - SLOPE) < Z_95 * model.errors[0]
    return *np.sum(marks, axis=1), slope


FORMS = direct, direct_shares, indirect, risk_model


def slope_check(design, runs):
    slopes = np.array(runs)[:, -1]
    return Check("coefficient", design.name, "interval", 0.95, slopes.mean(), len(runs)), slopes


def checks(effort, forms=FORMS, designs=(*DESIGNS, *FEW_EVENTS, *FEW_PATIENTS), fewest=200):
    only = dict.fromkeys(FEW_EVENTS, direct) | dict.fromkeys(FEW_PATIENTS, risk_model)
    for form, design, sd in product(forms, designs, (0, SD)):
        if (design.shape != "normal" and not sd) or only.get(design, form) is not form:
            continue
        batch = 2500 / design.providers
        if sd and (form is risk_model or (form is not indirect and design.rate < 0.05)):
            batch = max(batch, fewest)  # a table has one slope, and with rare events one rate
        rng, batch, runs = np.random.default_rng(1), max(round(effort * batch), 2), []
        has_slope = sd and form is risk_model and batch >= 100  # fewer cannot tell 92% from 95%
        for _ in range(MOST_BATCHES):
            runs += [trial(rng, form, design, sd) for _ in range(batch)]
            if not has_slope or is_settled(*slope_check(design, runs)):
                break
        (rated, covered, judged, flagged, _), trials = np.sum(runs, axis=0), len(runs)
        what = form.__name__.replace("_", " ")
        if not sd:
            yield Check(f"{what}: verdicts", design.name, "limits", 0.002, flagged / judged, trials)
            continue
        yield Check(f"{what}: interval", design.name, "interval", 0.95, covered / rated, trials)
        if has_slope:
            yield slope_check(design, runs)[0]
