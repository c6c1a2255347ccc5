"""No more digits than are shown.

At full precision, an overall rate is a fraction that gives the hidden providers' totals, and any
other figure then picks out the one way of sharing them.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from provstat.results.charts import BarChart, Chart, XYChart
from provstat.results.comparisons import Comparison
from provstat.results.exhibits import Exhibit
from provstat.results.fields import NUMBER, Quantity
from provstat.results.findings import Findings

_DIGITS = 4  # where no format says how many
_CHART_DIGITS = 3  # of the height of the chart


def rounded(findings: Findings) -> Findings:
    return replace(
        findings,
        figures={
            name: replace(each, value=_as_shown(each.value, each.quantity).item())
            for name, each in findings.figures.items()
        },
        exhibits={name: _exhibit(each) for name, each in findings.exhibits.items()},
        measures=[_measure(each) for each in findings.measures],
        overall=[_measure(each) for each in findings.overall],
        charts=[_chart(each) for each in findings.charts],
    )


def _measure(measure: Comparison) -> Comparison:
    parts = ("estimate", "low", "high", "benchmark")
    return replace(measure, **{x: _as_shown(getattr(measure, x), measure.quantity) for x in parts})


def _exhibit(exhibit: Exhibit) -> Exhibit:
    formats = {name: field.quantity for name, field in exhibit.fields.items()}
    frame = exhibit.frame.copy()
    for name, column in frame.select_dtypes("float").items():
        frame[name] = _as_shown(column, formats.get(name, NUMBER))
    return replace(exhibit, frame=frame)


def _as_shown(values: Any, quantity: Quantity) -> Any:
    values = np.asarray(values)
    if quantity.decimals is not None:
        return np.round(values, quantity.decimals + 2 * (quantity.meaning == "share"))
    short = [
        np.round(x) if abs(x) > 10**_DIGITS else float(f"{x:.{_DIGITS}g}") for x in values.flat
    ]
    return np.reshape(short, values.shape)


def _chart(chart: Chart) -> Chart:
    if isinstance(chart, BarChart):
        bars = [
            replace(each, values=np.asarray(each.values).round(_CHART_DIGITS))
            for each in chart.series
        ]
        return replace(chart, series=bars)
    if not isinstance(chart, XYChart):
        return chart
    heights = np.concatenate([np.ravel(each.y) for each in chart.series])
    heights = heights[np.isfinite(heights)]
    span = (np.ptp(heights) if len(heights) else 0) or 1
    decimals = _CHART_DIGITS - 1 - math.floor(math.log10(span))

    def level(values: Any) -> Any:
        return None if values is None else np.round(values, decimals)

    series = [
        replace(
            each,
            x=_as_shown(each.x, NUMBER),
            y=level(each.y),
            low=level(each.low),
            high=level(each.high),
        )
        for each in chart.series
    ]
    return replace(chart, series=series)
