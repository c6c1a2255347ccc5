"""Limits and intervals where some of each provider's patients lack a covariate."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import provstat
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
LARGE = Design("large providers", 30, size=1000, size_spread=0.3)
FORMS = list(product(("events", "score"), ("number", "category")))
SLOPES = np.array([0.8, 0.3])  # of severity and age
CUTS, GRADE_EFFECTS = [-0.5, 0.5, 1.3], np.array([0, 0.6, 1.3, 2.4])
# Causes of gaps: the odds of one after a high outcome. Of the remedy, only the choice
# between imputing and a category of their own was developed on these.
OTHER_CAUSES = {"a high outcome, fourfold": 4, "a low outcome, threefold": 1 / 3}
OTHER_DESIGNS = (
    Design("40 providers, common events", 40, size=350, size_spread=0.9, rate=0.3),
    Design("15 large providers, rare events", 15, size=1500, size_spread=0.4, rate=0.04),
)


def patients(rng, design, outcome, covariate, sd, cause="age"):
    """The rows, and each provider's true value at the average case mix, on the link scale.

    The rows also have the truth: the `level` from case mix, the provider's `effect`, the `mean`
    outcome, and the severity if it were `known`.

    Providers' case mix differs by half an SD, and they lack 10% to 40% of it. Gaps are twice as
    likely for the old or, if the `cause` is the outcome, for those with a high one. With
    `OTHER_CAUSES`, severity is skewed, and providers lack from none to a third of it.
    """
    provider = np.repeat(np.arange(design.providers), design.sizes(rng).clip(2, MOST_PATIENTS))
    age, own = rng.normal(size=(2, len(provider)))
    if cause in OTHER_CAUSES:
        own = (rng.gamma(4, size=len(own)) - 4) / 2
    severity = rng.normal(0, 0.5, design.providers)[provider] + 0.4 * age + own
    level = SLOPES @ [severity, age]
    if covariate == "category":
        grades = np.searchsorted(CUTS, severity)
        level, severity = GRADE_EFFECTS[grades] + 0.3 * age, np.array([*"ABCD"], object)[grades]
    level += logit(design.rate) - level.mean()
    effects = sd * design.effects(rng)
    mean, median = level + effects[provider], level.mean()
    if outcome == "events":
        mean, median = expit(mean), logit(expit(level).mean())
    values = rng.binomial(1, mean) if outcome == "events" else rng.normal(mean, 2)
    truth = {"level": level, "effect": effects[provider], "mean": mean, "known": severity.copy()}
    odds = OTHER_CAUSES.get(cause, 2) ** (age > 0 if cause == "age" else values > values.mean())
    lacking = (0, 1 / 3) if cause in OTHER_CAUSES else (0.1, 0.4)
    shares = rng.uniform(*lacking, design.providers)[provider]
    severity[rng.random(len(age)) < shares * odds / odds.mean()] = np.nan
    columns = {"provider": provider, outcome: values, "severity": severity, "age": age}
    return pd.DataFrame(columns | truth), median + effects


def table_of(rows):
    return read_table(rows.iloc[:, :4], provider="provider")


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
        table = table_of(patients(rng, design, outcome, covariate, 0, cause)[0])
        flagged.append([outside(fit(table, outcome)) for fit in fits.values()])
    for name, shares in zip(fits, np.mean(flagged, axis=0), strict=True):
        for level, share in zip(LEVELS, shares, strict=True):
            what = f"{name}'s {level:g}% limits: {outcome}, gaps in a {covariate}, by {cause}"
            yield Check(what, design.name, "limits", 1 - level / 100, share, trials)


def midrange_covers(rows, truth, outcome):
    model = Model.of(read_indicator(Midrange(**roles(outcome)), table_of(rows)))
    truth, found = truth[np.array(model.indicator.providers, int)], model.real.posterior
    return np.mean((found.low <= truth) & (truth <= found.high))


def dominance_covers(rows, truth, outcome):
    settings = {"provider": "provider", "covariates": ["severity", "age"], "min_patients": 1}
    found = provstat.dominance(rows.iloc[:, :4], lower=[outcome], **settings).comparisons
    if outcome == "events":
        levels = np.percentile(rows["level"], np.arange(0.25, 100, 0.5))
        truth = expit(levels + rows.groupby("provider")["effect"].first().to_numpy()[:, None])
        truth = truth.mean(axis=1)
    truth = truth[found["provider"].astype(int)]
    return np.mean((found["low"] <= truth) & (truth <= found["high"]))


def lottery_covers(rows, _, outcome):
    """The slopes of the share without the event, within providers. Severity must be a number."""
    found = provstat.lottery(rows.iloc[:, :4], **roles("score") | {"score": outcome})
    found, columns = found.tables["coefficients"], rows[["known", "age", "mean"]]
    within = (columns - columns.groupby(rows["provider"]).transform("mean")).to_numpy()
    truth = -np.linalg.lstsq(within[:, :2], within[:, 2])[0]
    return np.mean((found["low"] <= truth) & (truth <= found["high"]))


def slopes_cover(analysis, rows, _, outcome):
    """Severity must be a number. DOMINANCE's are probits, so it is given only scores."""
    settings = roles(outcome)
    if analysis is provstat.dominance:
        settings["lower"] = settings.pop(outcome)
    found = analysis(rows.iloc[:, :4], **settings).tables["coefficients"].tail(2)
    truth = np.exp(SLOPES) if analysis is provstat.standardise else SLOPES
    return np.mean((found["low"] <= truth) & (truth <= found["high"]))


SLOPES_OF = {
    partial(slopes_cover, getattr(provstat, name)): (f"{name.upper()}'s coefficients", outcome)
    for name, outcome in [
        *[("midrange", "events"), ("midrange", "score")],
        *[("standardise", "events"), ("dominance", "score")],
    ]
}
COVERAGES = {
    **{covers: name for covers, (name, _) in SLOPES_OF.items()},
    midrange_covers: "MIDRANGE's providers",
    dominance_covers: "DOMINANCE's providers",
    lottery_covers: "LOTTERY's coefficients",
}


def coverage_check(design, outcome, covariate, trials, cause="age", covers=midrange_covers):
    rng = np.random.default_rng(2)
    covered = [
        covers(*patients(rng, design, outcome, covariate, SD, cause), outcome)
        for _ in range(trials)
    ]
    what = f"{COVERAGES[covers]}: {outcome}, gaps in a {covariate}, by {cause}"
    return Check(what, design.name, "interval", 0.95, np.mean(covered), trials)


def other_checks(effort):
    common, rare = OTHER_DESIGNS
    many, some = (max(round(effort * each), 2) for each in (75, 25))
    for cause in OTHER_CAUSES:
        for outcome, covariate in FORMS:
            yield from flag_checks(common, outcome, covariate, many, cause)
            yield coverage_check(common, outcome, covariate, some, cause, dominance_covers)
        yield from flag_checks(rare, "events", "category", many, cause)
        yield coverage_check(common, "events", "category", some, cause)
    for cause in (*OTHER_CAUSES, "outcome", "age"):
        yield coverage_check(common, "events", "number", 2 * many, cause, lottery_covers)
        for covers, (_, outcome) in SLOPES_OF.items():
            yield coverage_check(common, outcome, "number", 2 * many, cause, covers)


def checks(effort):
    yield from other_checks(effort)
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
