"""The tables, and the comparison."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from provstat.analyses.trend import wording
from provstat.analyses.trend.fitting import TrendFit
from provstat.methods.arrays import Floats
from provstat.methods.trend.panel import mean
from provstat.results.comparisons import Comparison, comparison, verdicts
from provstat.results.exhibits import Columns, Exhibit, exhibit, stacked
from provstat.results.fields import COUNT, P_VALUE, Field


def compared(fit: TrendFit) -> Comparison:
    if fit.is_alone:
        return _with_itself(fit)
    history, changes, per = fit.history, fit.changes, fit.history.units.per
    return comparison(
        wording.measure(fit),
        replace(history.units.quantity, is_change=True),
        history.providers,
        changes.estimate * per,
        better=fit.better,
        sides=changes.sides,
        benchmark=0,
        interval=(changes.low * per, changes.high * per),
        size=None if history.indicator.published else history.panel.sizes.sum(axis=1),
        reason=wording.reasons(fit),
    )


def tables(fit: TrendFit) -> dict[str, Exhibit]:
    index = pd.Index(fit.history.providers, name="provider")
    found = {"providers": _providers(fit, index)}
    if fit.charted:
        parts = [(index[[row] * len(x.values)], _xmr(fit, row)) for row, x in fit.charted.items()]
        found["xmr"] = stacked("XmR chart", parts, fit.history.units.title)
    if fit.is_alone:
        return found
    return found | {
        "persistent": _persistent(fit, index),
        "periods": _periods(fit),
        "alarms": _alarms(fit, index),
    }


def _with_itself(fit: TrendFit) -> Comparison:
    """The latest value against the provider's own mean."""
    latest = centre = side = np.nan
    if chart := fit.charted.get(0):
        latest, centre = chart.values[chart.latest], chart.mean
        side = chart.sides[chart.latest] * (chart.sides[chart.latest] == np.sign(latest - centre))
    return comparison(
        f"{fit.history.units.title}, latest against its own mean",
        fit.history.units.quantity,
        fit.history.providers,
        np.array([latest]),
        better=fit.better,
        sides=side + 0.0,
        benchmark=centre,
        rank=np.nan,
        reason="" if chart else "Every count is suppressed",
    )


def _providers(fit: TrendFit, index: pd.Index) -> Exhibit:
    history, changes, units = fit.history, fit.changes, fit.history.units
    present, sides, change = history.panel.present, changes.sides, changes.estimate * units.per
    rows, names = np.arange(len(index)), np.array([*history.periods.names, ""], object)
    first, last = history.panel.ends
    if chart := fit.is_alone and fit.charted.get(0):
        sides, change = chart.sides[[chart.latest]], fit.own_change
    sides = np.where(history.panel.at_limit, 0, sides)

    def value(label: str) -> Field:
        return Field(label, units.quantity)

    columns: Columns = {
        "change": (change, value("Change" if fit.is_alone else "Change against the others")),
        "low": (changes.low * units.per, value("95% interval from")),
        "high": (changes.high * units.per, value("95% interval to")),
        "p_value": (changes.p_values, Field("P-value", P_VALUE)),
        "q_value": (changes.q_values, Field("P-value, allowing for testing everyone", P_VALUE)),
        "trend": (_pick(sides, *wording.trend_words(fit.better), "not judged"), Field("Trend")),
        "own_change": (fit.own_change, value("Its own change")),
        "persistent": (_pick(fit.levels.sides, "low", "", "high"), Field("Stayed")),
        "alarm": (_alarm_words(fit), Field("Latest CUSUM alarm")),
        "alarm_period": (names[fit.alarms.period], Field("Period of the alarm")),
        "periods": (present.sum(axis=1), Field("Periods", COUNT)),
        "first_period": (names[first], Field("First period")),
        "first": (history.shown[rows, first], value("First value")),
        "latest_period": (names[last], Field("Latest period")),
        "latest": (history.shown[rows, last], value("Latest value")),
    }
    caption = f"{units.title}. A change runs from the provider's first period to its last"
    return exhibit(
        "Providers", index, columns, caption + ", in percentage points" * units.percent + "."
    )


def _persistent(fit: TrendFit, index: pd.Index) -> Exhibit:
    panel, units = fit.history.panel, fit.history.units
    own, counts = mean(panel.values, panel.sizes) * units.per, panel.present.sum(axis=1)
    periods = [f"{x} of {y}" for x, y in zip(fit.levels.periods, counts, strict=True)]
    columns: Columns = {
        "persistent": (_pick(fit.levels.sides, "low", "", "high"), Field("Stayed")),
        "periods": (periods, Field("In periods")),
        "mean": (own, Field("Its average", units.quantity)),
        "benchmark": (
            own - fit.levels.distance * units.per,
            Field("All providers", units.quantity),
        ),
    }
    caption = "The average of all providers is for the same periods."
    return exhibit("Who stayed high or low", index, columns, caption, order=fit.persistent)


def _periods(fit: TrendFit) -> Exhibit:
    panel, units = fit.history.panel, fit.history.units
    columns: Columns = {
        "providers": (panel.present.sum(axis=0), Field("Providers", COUNT)),
        "average": (panel.average * units.per, Field("Average", units.quantity)),
        "real_sd": (fit.variation.sds * units.per, Field("Real SD of providers", units.quantity)),
    }
    index = pd.Index(fit.history.periods.names, name="period")
    return exhibit("Periods", index, columns, f"{units.title}. The real SD leaves out chance.")


def _alarms(fit: TrendFit, index: pd.Index) -> Exhibit:
    period, rows = fit.alarms.period, np.flatnonzero(fit.alarms.sides)
    columns: Columns = {
        "alarm": (_alarm_words(fit), Field("Moved")),
        "period": (np.array(fit.history.periods.names, object)[period], Field("Latest alarm")),
    }
    order = rows[np.argsort(-period[rows], kind="stable")]
    return exhibit("CUSUM alarms", index, columns, wording.false_alarms(fit), order=order)


def _xmr(fit: TrendFit, row: int) -> Columns:
    chart, quantity = fit.charted[row], fit.history.units.quantity
    low, high = chart.limits
    lines = {
        "mean": ("Mean", chart.mean),
        "low": ("Lower limit", low),
        "high": ("Upper limit", high),
    }
    return {
        "period": (fit.history.periods.names, Field("Period")),
        "value": (chart.values, Field("Value", quantity)),
        "moving_range": (chart.ranges, Field("Moving range", quantity)),
        **{
            name: (np.full(len(chart.values), level), Field(label, quantity))
            for name, (label, level) in lines.items()
        },
        "signal": (_pick(chart.sides, *wording.signal_words(fit.better)), Field("Special cause")),
        "rule": ([wording.rules(chart, at) for at in range(len(chart.values))], Field("Rule")),
    }


def _alarm_words(fit: TrendFit) -> Any:
    return np.where(fit.alarms.sides != 0, verdicts(fit.alarms.sides, fit.better), "")


def _pick(sides: Floats, *words: str) -> Any:
    """The words are for −1, 0, 1 and NaN."""
    return np.array(words, object)[np.nan_to_num(sides + 1, nan=3).astype(int)]
