"""Limits and intervals where 10% to 40% of each provider's patients lack a covariate."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design
from provstat.analyses.funnel import Funnel
from provstat.analyses.funnel.fitting import LEVELS, Level, fit_funnel
from provstat.analyses.midrange import Midrange
from provstat.analyses.midrange.fitting import Model
from provstat.analyses.standardise import Standardise
from provstat.analyses.standardise import reading as standardise
from provstat.analyses.standardise.fitting import fit_rates
from provstat.inputs.indicator.reading import read_indicator
from provstat.tables import read_table

SD = 0.3
MOST_PATIENTS = 3000
LARGE = Design("large providers", 30, size=1500, size_spread=0.3)
CUTS, GRADE_EFFECTS = [-0.5, 0.5, 1.3], np.array([0, 0.6, 1.3, 2.4])


def patients(rng, design, outcome, covariate, sd, gaps="age"):
    """The table, and each provider's true value for the average patient.

    Providers' case mix differs by half an SD, and 10% to 40% of it is missing, more for the old.
    """
    provider = np.repeat(np.arange(design.providers), design.sizes(rng).clip(2, MOST_PATIENTS))
    age, own = rng.normal(size=(2, len(provider)))
    severity = rng.normal(0, 0.5, design.providers)[provider] + 0.4 * age + own
    if covariate == "category":
        grades = np.searchsorted(CUTS, severity)
        risk, severity = GRADE_EFFECTS[grades], np.array([*"ABCD"], object)[grades]
    else:
        risk = 0.8 * severity
    case_mix = risk + 0.3 * age
    truth = logit(design.rate) + sd * design.effects(rng)
    level = truth[provider] + case_mix - case_mix.mean()
    values = rng.binomial(1, expit(level)) if outcome == "events" else rng.normal(level, 2)
    shares = rng.uniform(0.1, 0.4, design.providers)[provider]
    if gaps:
        more = (
            age > 0
            if gaps == "age"
            else values > np.median(values)
            if values.mean() < 0.5
            else values < 1
        )
        severity[rng.random(len(age)) < shares * (1 + more) / (1 + more.mean())] = np.nan
    columns = {"provider": provider, outcome: values, "severity": severity, "age": age}
    return read_table(pd.DataFrame(columns), provider="provider"), truth


def roles(outcome):
    return {"provider": "provider", outcome: outcome, "covariates": ["severity", "age"]}


def outside(fit):
    return [sum(fit.outside(Level(level, False))) / len(fit.values) for level in LEVELS]


def funnel_flags(rng, design, outcome, covariate, gaps):
    table = patients(rng, design, outcome, covariate, 0, gaps)[0]
    return outside(fit_funnel(read_indicator(Funnel(**roles(outcome)), table)))


def standardise_flags(rng, design, outcome, covariate, gaps):
    table = patients(rng, design, outcome, covariate, 0, gaps)[0]
    settings = Standardise(**roles(outcome))
    return outside(fit_rates(settings, standardise.read(settings, table)).ratio.funnel)


def midrange_coverage(rng, design, outcome, covariate, gaps):
    table, truth = patients(rng, design, outcome, covariate, SD, gaps)
    model = Model.of(read_indicator(Midrange(**roles(outcome)), table))
    truth, found = truth[np.array(model.indicator.providers, int)], model.real.posterior
    sd = model.real.reference
    return np.mean((found.low <= truth) & (truth <= found.high)), sd.sd_low <= SD <= sd.sd_high
