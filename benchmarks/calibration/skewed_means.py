"""FUNNEL, MIDRANGE and DOMINANCE on published mean costs, with errors from the same patients."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

import provstat
from benchmarks.calibration.checks import settled_checks
from benchmarks.calibration.designs import DESIGNS, Design
from provstat.analyses.funnel import Funnel
from provstat.analyses.funnel.fitting import LEVELS, Level, fit_funnel
from provstat.inputs.indicator.reading import read_indicator
from provstat.methods.midrange.real_variation import real_variation
from provstat.tables import read_table

SD = 0.2  # of the logs of providers' true means
FEWEST_PATIENTS, MOST_PATIENTS = 5, 3000
ROLES = {"provider": "Id", "estimate": "Mean cost", "standard_error": "SE"}
AS_OUTCOME = {"provider": "Id", "lower": "Mean cost", "standard_errors": "SE"}
# The allowances were chosen on lognormal and gamma amounts and New York's costs, and
# DOMINANCE's on all four of these.
LAWS = {
    "lognormal": stats.lognorm(1),
    "exponential": stats.expon(),
    "Weibull": stats.weibull_min(0.6),
    "log-logistic": stats.fisk(3),
}
SMALL = Design("50 small providers", 50, size=40), Design("400 tiny providers", 400, size=25)
SIZES = (*DESIGNS[:6], *SMALL)
INTERVAL = "interval", 0.95


def mean_costs(rng, design, law, sd):
    """The published table, and the providers' true means."""
    sizes = design.sizes(rng).clip(FEWEST_PATIENTS, MOST_PATIENTS)
    provider, truth = np.repeat(np.arange(len(sizes)), sizes), np.exp(sd * design.effects(rng))
    costs = pd.Series(law.rvs(len(provider), random_state=rng) / law.mean() * truth[provider])
    columns = {"Mean cost": costs.groupby(provider).mean(), "SE": costs.groupby(provider).sem()}
    return pd.DataFrame({"Id": [f"P{n:03}" for n in range(len(sizes))], **columns}), truth


def trial(rng, design, law, sd):
    frame, truth = mean_costs(rng, design, law, sd)
    indicator = read_indicator(Funnel(**ROLES), read_table(frame, provider="Id"))
    fit, real = fit_funnel(indicator), real_variation(indicator.data)
    found = {}
    for level in LEVELS:
        what = f"FUNNEL's {'widened ' * bool(sd)}{level:g}% limits"
        found[what, "limits", 1 - level / 100] = sum(fit.outside(Level(level, sd > 0))) / len(truth)
    if not sd:
        return found | {("MIDRANGE's test", "test", 0.05): real.reference.p_value < 0.05}
    joint = provstat.dominance(frame, **AS_OUTCOME, keep={"Id": list(frame["Id"])})
    joint = joint.comparisons.sort_values("provider")
    intervals = {
        "DOMINANCE's providers": (joint["low"], joint["high"]),
        "FUNNEL's own intervals": fit.interval,
        "MIDRANGE's providers": np.exp([real.posterior.low, real.posterior.high]),
    }
    for what, (low, high) in intervals.items():
        found[what, *INTERVAL] = np.mean((low <= truth) & (truth <= high))
    found["MIDRANGE's SD", *INTERVAL] = real.reference.sd_low <= sd <= real.reference.sd_high
    return found


def checks(effort):
    for (name, law), design, sd in product(LAWS.items(), SIZES, (0, SD)):
        run = partial(trial, np.random.default_rng(5), design, law, sd)
        yield from settled_checks(f"{design.name}, {name}", run, max(round(50 * effort), 5), 8)
