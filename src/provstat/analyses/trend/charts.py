"""The course with those who stand out, the real variation, and XmR and CUSUM charts."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from provstat.analyses.trend.fitting import TrendFit
from provstat.analyses.trend.wording import signal_words, trend_words
from provstat.methods.arrays import Floats
from provstat.methods.trend.xmr import gaps_before
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, Chart, Series, Tone, XYChart
from provstat.results.comparisons import Comparison
from provstat.results.fields import number

_LINES = 2  # of each kind on the first chart
_MOST_CHARTED = 6


def charts(fit: TrendFit, change: Comparison, names: Mapping[str, str]) -> Iterator[Chart]:
    called = [names.get(each, each) for each in fit.history.providers]
    if not fit.is_alone:
        yield _course(fit, called)
    for row in list(fit.charted)[:_MOST_CHARTED]:
        yield from _xmr(fit, row, called[row])
        if np.isfinite(fit.alarms.upward[row]).any():
            yield _cusum(fit, row, called[row])
    if np.isfinite(fit.changes.estimate).any():
        groups = {
            word.capitalize(): (change.sides == side, _tone(fit, side))
            for side, word in enumerate(trend_words(fit.better), -1)
        }
        axis, interval = Axis(change.measure, change.quantity), (change.low, change.high)
        points = axis, change.providers, change.estimate, interval
        reference = "The common course", 0
        yield caterpillar("Each provider's change", *points, reference=reference, groups=groups)
    if np.isfinite(fit.variation.sds).any():
        units = fit.history.units
        line = _line(fit, "Real SD", fit.variation.sds * units.per)
        axis = Axis("SD, with chance left out", units.quantity, minimum=0)
        yield XYChart("Real variation between providers", _time(fit)[1], axis, [line])


def _course(fit: TrendFit, called: list[str]) -> Chart:
    history, units, words = fit.history, fit.history.units, trend_words(fit.better)
    furthest = np.argsort(-np.abs(np.nan_to_num(fit.changes.estimate)).round(12), kind="stable")
    stayed = fit.persistent[fit.levels.sides[fit.persistent] == fit.bad_side]
    kinds: list[tuple[str, list[int], Tone]] = [("highlighted", list(fit.charted), "accent")]
    for side in (fit.bad_side, -fit.bad_side):
        rows = furthest[fit.changes.sides[furthest] == side].tolist()
        kinds.append((words[1 + side], rows, _tone(fit, side)))
    kinds.append((f"stayed {'high' if fit.bad_side > 0 else 'low'}", stayed.tolist(), "muted"))
    lines: dict[int, Series] = {}
    for word, rows, tone in kinds:
        fresh = [row for row in rows if row not in lines][:_LINES]
        for place, row in enumerate(fresh):
            line = _line(fit, f"{called[row]}: {word}", history.shown[row], tone)
            lines[row] = replace(line, style="dashed" if place else "line")
    average = _line(fit, "All providers", history.panel.average * units.per, "reference")
    title = "All providers" + ", and those that stand out most" * bool(lines)
    return XYChart(title, _time(fit)[1], _values(fit), [*lines.values(), average])


def _xmr(fit: TrendFit, row: int, name: str) -> Iterator[Chart]:
    chart, (x, time) = fit.charted[row], _time(fit)
    series = [_line(fit, "", chart.values, "muted"), _level(x, "Mean", chart.mean)]
    series += [_level(x, "Process limits", each, dashed=True) for each in chart.limits]
    for side, word in enumerate(signal_words(fit.better), -1):
        at, tone = chart.sides == side, _tone(fit, side) if side else "muted"
        label = f"Special cause: {word}" if side else "Common cause"
        series.append(Series(label, x[at], chart.values[at], tone=tone))
    yield XYChart(f"{name}: XmR chart", time, _values(fit), series)
    series = [_line(fit, "Moving range", chart.ranges), _level(x, "Mean", chart.mean_range)]
    series.append(_level(x, "Upper limit", chart.range_limit, dashed=True))
    axis = Axis("Move from the period before", fit.history.units.quantity, minimum=0)
    yield XYChart(f"{name}: moving ranges", time, axis, series)


def _cusum(fit: TrendFit, row: int, name: str) -> Chart:
    x, time = _time(fit)
    series = [
        _line(fit, "Higher than predicted", fit.alarms.upward[row], _tone(fit, 1)),
        _line(fit, "Lower than predicted", -fit.alarms.downward[row], _tone(fit, -1)),
        *(_level(x, "Alarm", side, dashed=True) for side in (1, -1)),
    ]
    return XYChart(f"{name}: CUSUM", time, Axis("Share of the way to an alarm", number(1)), series)


def _time(fit: TrendFit) -> tuple[Floats, Axis]:
    periods = fit.history.periods
    span = f"{periods.names[0]} to {periods.names[-1]}"
    names = dict(zip(periods.times.tolist(), periods.names, strict=True))
    return periods.times, Axis(span, names=names)


def _values(fit: TrendFit) -> Axis:
    return Axis(fit.history.units.title, fit.history.units.quantity)


def _line(fit: TrendFit, name: str, values: Floats, tone: Tone = "main") -> Series:
    """Broken where a period is missing."""
    x, breaks = _time(fit)[0], np.flatnonzero(gaps_before(fit.history.periods.times))
    return Series(
        name, np.insert(x, breaks, x[breaks]), np.insert(values, breaks, np.nan), "line", tone
    )


def _level(x: Floats, name: str, level: float, *, dashed: bool = False) -> Series:
    return Series(name, x[[0, -1]], [level, level], "dashed" if dashed else "line", "reference")


def _tone(fit: TrendFit, side: int) -> Tone:
    if not side:
        return "muted"
    if fit.better is None:
        return "accent" if side > 0 else "main"
    return "bad" if side == fit.bad_side else "good"
