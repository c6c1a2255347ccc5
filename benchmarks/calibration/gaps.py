"""Limits and intervals where some of each provider's patients lack a covariate."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import provstat
from benchmarks.calibration.checks import Check, settled_checks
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
LARGE = Design("large providers", 30, size=1000, size_spread=0.3)
FORMS = list(product(("events", "score"), ("number", "category")))
CUTS, GRADE_EFFECTS = [-0.5, 0.5, 1.3], np.array([0, 0.6, 1.3, 2.4])
# Causes of gaps: the odds of one after a high outcome. The remedy was not developed on these.
OTHER_CAUSES = {"a high outcome, fourfold": 4, "a low outcome, threefold": 1 / 3}
OTHER_DESIGNS = (
    Design("40 providers, common events", 40, size=350, size_spread=0.9, rate=0.3),
    Design("15 large providers, rare events", 15, size=1500, size_spread=0.4, rate=0.04),
)


def patients(rng, design, outcome, covariate, sd, cause="age"):
    """The table, and each provider's true value at the average case mix.

    Providers' case mix differs by half an SD, and they lack 10% to 40% of it. Gaps are twice as
    likely for the old or, if the `cause` is the outcome, for those with a high one. With
    `OTHER_CAUSES`, severity is skewed, and providers lack from none to a third of it.
    """
    provider = np.repeat(np.arange(design.providers), design.sizes(rng).clip(2, MOST_PATIENTS))
    age, own = rng.normal(size=(2, len(provider)))
    if cause in OTHER_CAUSES:
        own = (rng.gamma(4, size=len(own)) - 4) / 2
    severity = rng.normal(0, 0.5, design.providers)[provider] + 0.4 * age + own
    level = 0.8 * severity + 0.3 * age
    if covariate == "category":
        grades = np.searchsorted(CUTS, severity)
        level, severity = GRADE_EFFECTS[grades] + 0.3 * age, np.array([*"ABCD"], object)[grades]
    level += logit(design.rate) - level.mean()
    effects = sd * design.effects(rng)
    if outcome == "events":
        values, median = (
            rng.binomial(1, expit(level + effects[provider])),
            logit(expit(level).mean()),
        )
    else:
        values, median = rng.normal(level + effects[provider], 2), level.mean()
    odds = OTHER_CAUSES.get(cause, 2) ** (age > 0 if cause == "age" else values > values.mean())
    lacking = (0, 1 / 3) if cause in OTHER_CAUSES else (0.1, 0.4)
    shares = rng.uniform(*lacking, design.providers)[provider]
    severity[rng.random(len(age)) < shares * odds / odds.mean()] = np.nan
    columns = {"provider": provider, outcome: values, "severity": severity, "age": age}
    return read_table(pd.DataFrame(columns), provider="provider"), median + effects


def roles(outcome):
    return {"provider": "provider", outcome: outcome, "covariates": ["severity", "age"]}


def outside(fit):
    return [sum(fit.outside(Level(level, False))) / len(fit.values) for level in LEVELS]


def funnel(table, outcome):
    return fit_funnel(read_indicator(Funnel(**roles(outcome)), table))


def standardised(table, outcome):
    settings = Standardise(**roles(outcome))
    return fit_rates(settings, standardise.read(settings, table)).ratio.funnel


def flag_checks(design, outcome, covariate, trials, cause="age"):
    """Providers are alike, but for their case mix."""
    rng, flagged = np.random.default_rng(1), []
    fits = {"FUNNEL": funnel, **({"STANDARDISE": standardised} if outcome == "events" else {})}
    for _ in range(trials):
        table = patients(rng, design, outcome, covariate, 0, cause)[0]
        flagged.append([outside(fit(table, outcome)) for fit in fits.values()])
    for name, shares in zip(fits, np.mean(flagged, axis=0), strict=True):
        for level, share in zip(LEVELS, shares, strict=True):
            what = f"{name}'s {level:g}% limits: {outcome}, gaps in a {covariate}, by {cause}"
            yield Check(what, design.name, "limits", 1 - level / 100, share, trials)


def coverage_check(design, outcome, covariate, trials):
    rng, covered = np.random.default_rng(2), []
    for _ in range(trials):
        table, truth = patients(rng, design, outcome, covariate, SD)
        model = Model.of(read_indicator(Midrange(**roles(outcome)), table))
        truth, found = truth[np.array(model.indicator.providers, int)], model.real.posterior
        covered.append(np.mean((found.low <= truth) & (truth <= found.high)))
    what = f"MIDRANGE's providers: {outcome}, gaps in a {covariate}"
    return Check(what, design.name, "interval", 0.95, np.mean(covered), trials)


def checks(effort):
    for design, (outcome, covariate) in product((DESIGNS[1], DESIGNS[2], LARGE), FORMS):
        trials = max(round(effort * 1500 / design.providers), 2)
        yield from flag_checks(design, outcome, covariate, trials, "outcome")
    for design, (outcome, covariate) in product((*DESIGNS, LARGE), FORMS):
        if outcome == "score" and design.rate != 0.1:
            continue
        trials = max(round(effort * 1000 / design.providers), 2)
        if design.shape == "normal":  # the shape does not matter where providers are alike
            yield from flag_checks(design, outcome, covariate, 2 * trials)
        # A few large providers settle the SD for all, so coverage varies more between data sets.
        yield coverage_check(
            design, outcome, covariate, trials * (4 if design.size_spread > 1 else 1)
        )
