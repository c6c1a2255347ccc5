"""The summary."""

import numpy as np

from provstat.analyses.trend.fitting import TrendFit
from provstat.analyses.trend.wording import trend_words
from provstat.errors import counted
from provstat.results.fields import COUNT, P_VALUE, Figure, number, share


def figures(fit: TrendFit) -> dict[str, Figure]:
    sizes = {
        "provider_count": Figure(len(fit.history.providers), "Providers", COUNT),
        "period_count": Figure(len(fit.history.periods.names), "Periods", COUNT),
    }
    return (_of_one(fit) if fit.is_alone else _of_many(fit)) | sizes


def _of_one(fit: TrendFit) -> dict[str, Figure]:
    if not (chart := fit.charted.get(0)):
        return {}
    quantity, (low, high) = fit.history.units.quantity, chart.limits
    signals = int(np.count_nonzero(chart.sides))
    return {
        "mean": Figure(chart.mean, "Mean", quantity, headline=True),
        "lower_limit": Figure(low, "Lower process limit", quantity, headline=True),
        "upper_limit": Figure(high, "Upper process limit", quantity, headline=True),
        "special_causes": Figure(signals, "Periods with a special cause", COUNT, headline=True),
    }


def _of_many(fit: TrendFit) -> dict[str, Figure]:
    variation, found = fit.variation, {}
    for side in (fit.bad_side, -fit.bad_side):
        word = trend_words(fit.better)[1 + side]
        label = f"{word.capitalize()} against the others"
        found[word] = Figure((fit.changes.sides == side).sum(), label, COUNT, headline=True)
    by_chance = fit.false_alarms * np.isfinite(fit.changes.estimate).sum()
    alarms = f"Providers with a CUSUM alarm ({by_chance:,.1f} expected by chance)"
    near = "Persistence: true correlation from one period to the next"
    far = f"Persistence: true correlation {counted(variation.far_lag, 'period')} apart"
    growth = "Growth in real variance, as a share of its average"
    units = fit.history.units
    ordinary = "Change that drift and chance can bring a typical provider, either way"
    return found | {
        "drift_margin": Figure(fit.margin * units.per, ordinary, units.quantity, headline=True),
        "with_alarms": Figure(np.sum(fit.alarms.sides != 0), alarms, COUNT, headline=True),
        "false_alarm_rate": Figure(fit.false_alarms, "Chance of a false alarm", share(1)),
        "persistently_low": Figure((fit.levels.sides < 0).sum(), "Stayed low", COUNT),
        "persistently_high": Figure((fit.levels.sides > 0).sum(), "Stayed high", COUNT),
        "persistence": Figure(variation.near, near, number(2), headline=variation.far_lag == 1),
        "long_persistence": Figure(variation.far, far, number(2), headline=variation.far_lag > 1),
        "variation_growth": Figure(variation.growth, growth, share(0)),
        "variation_p_value": Figure(variation.p_value, "P-value of that growth", P_VALUE),
    }
