"""STANDARDISE's intervals and verdicts, and its risk model's coefficients."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS
from provstat.analyses.standardise import Standardise
from provstat.analyses.standardise.fitting import fit_rates
from provstat.analyses.standardise.reading import read
from provstat.tables import read_table

SD = 0.3  # of true log rates or log odds
MOST_PATIENTS = 3000  # for each provider
BANDS = ["0-14", "15-44", "45-64", "65-74", "75-84", "85+"]
STANDARD = np.array([0.16, 0.38, 0.265, 0.105, 0.065, 0.025])
RISKS = np.array([0.03, 0.08, 0.5, 1.6, 4.5, 15])  # about 1 in the standard population
SLOPE = 0.8


def _areas(rng, design, effects):
    """Areas differ in age, so that some have five times the share of old people that others do."""
    shares = STANDARD * np.exp(np.outer(rng.normal(0, 0.2, len(effects)), range(len(BANDS))))
    people = np.ceil(100 * design.sizes(rng)[:, None] * shares / shares.sum(axis=1)[:, None])
    rates = design.rate / 100 * RISKS * np.exp(effects)[:, None]
    columns = {"provider": np.repeat(range(len(effects)), len(BANDS)), "age": BANDS * len(effects)}
    columns |= {"events": rng.poisson(people * rates).ravel(), "people": people.ravel()}
    return columns, people, rates


def _fit(columns, **settings):
    settings = Standardise(provider="provider", events="events", **settings)
    table = read_table(pd.DataFrame(columns), provider="provider")
    return fit_rates(settings, read(settings, table))


def direct(rng, design, effects):
    columns, _, rates = _areas(rng, design, effects)
    fit = _fit(columns, stratum=["age"], exposure="people", standard="esp2013", per=1)
    return fit, rates @ STANDARD


def indirect(rng, design, effects):
    columns, people, rates = _areas(rng, design, effects)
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
    """Providers with a result, those covered, those flagged, and whether the slope is covered."""
    fit, truth = form(rng, design, sd * design.effects(rng))
    found, model = fit.comparison(None), fit.regression and fit.regression.model
    covered = (found.low <= truth) & (truth <= found.high)
    slope = bool(model) and abs(model.coefficients[0] - SLOPE) < 1.96 * model.errors[0]
    return (~np.isnan(found.estimate)).sum(), covered.sum(), (abs(found.sides) == 1).sum(), slope


def checks(effort, designs=DESIGNS):
    for form, design, sd in product((direct, indirect, risk_model), designs, (0, SD)):
        if design.shape != "normal" and not sd:
            continue
        rng, trials = np.random.default_rng(1), max(round(effort * 8000 / design.providers), 2)
        runs = [trial(rng, form, design, sd) for _ in range(trials)]
        rated, covered, flagged, slopes = np.sum(runs, axis=0)
        what = form.__name__.replace("_", " ")
        if not sd:
            yield Check(f"{what}: verdicts", design.name, "limits", 0.002, flagged / rated, trials)
            continue
        yield Check(f"{what}: interval", design.name, "interval", 0.95, covered / rated, trials)
        if form is risk_model and trials >= 100:  # fewer cannot tell 92% from 95%
            yield Check("coefficient", design.name, "interval", 0.95, slopes / trials, trials)
