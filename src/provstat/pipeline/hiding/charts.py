"""Charts without the hidden providers. A workbook holds the data of every chart that it draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.pipeline.hiding.text import mentions
from provstat.results.charts import BarChart, Chart, Series, XYChart

_LINE_POINTS = 100


def shown_charts(charts: Sequence[Chart], hidden: set[str]) -> list[Chart]:
    """A map, a histogram or a violin cannot be edited, so it goes if anything is hidden."""
    if not hidden:
        return list(charts)
    shown = [
        _xy(chart, hidden) if isinstance(chart, XYChart) else _bars(chart, hidden)
        for chart in charts
        if isinstance(chart, XYChart | BarChart) and not mentions(chart.title, hidden)
    ]
    return [chart for chart in shown if chart]


def _bars(chart: BarChart, hidden: set[str]) -> BarChart | None:
    keep = _shown(chart.providers or chart.categories, hidden)
    pools_providers = chart.layout in ("stacked", "histogram") and chart.providers is None
    if pools_providers or not keep.any():
        return None
    return replace(
        chart,
        categories=_some(chart.categories, keep),
        providers=_some(chart.providers, keep),
        series=[replace(each, values=_some(each.values, keep)) for each in chart.series],
    )


def _xy(chart: XYChart, hidden: set[str]) -> XYChart | None:
    owned = [
        _points(each, _shown(each.providers, hidden))
        for each in chart.series
        if each.providers is not None
    ]
    x = np.unique([at for each in owned for at in np.ravel(each.x) if np.isfinite(at)])
    if not len(x):
        return None
    if chart.x.places:  # a gap would pin a hidden value between its two neighbours
        owned = [replace(each, x=np.searchsorted(x, each.x) + 1) for each in owned]
        chart, x = replace(chart, x=replace(chart.x, maximum=len(x) + 1)), np.array([0, len(x) + 1])
    lines = [
        _redrawn(each, x)
        for each in chart.series
        if each.providers is None and each.style != "points"
    ]
    return replace(chart, series=[each for each in owned if np.size(each.x)] + lines)


def _redrawn(line: Series, shown: Floats) -> Series:
    """Funnel limits start at the smallest provider and bend at others, which tells their sizes."""
    x, y = np.asarray(line.x, dtype=float), np.asarray(line.y, dtype=float)
    if not (len(x) and (np.diff(x) > 0).all()):
        return line
    space = np.geomspace if shown[0] > 0 else np.linspace
    grid = space(shown[0], shown[-1], min(len(x), _LINE_POINTS))
    points = np.union1d(grid, shown[np.isin(shown, x)])
    return replace(line, x=points, y=np.interp(points, x, y))


def _points(series: Series, keep: Bools) -> Series:
    parts = ("x", "y", "low", "high", "providers", "labels")
    return replace(series, **{part: _some(getattr(series, part), keep) for part in parts})


def _shown(names: Sequence[str], hidden: set[str]) -> Bools:
    return np.array([name not in hidden for name in names], dtype=bool)


def _some(values: Any, keep: Bools) -> Any:
    return None if values is None else np.asarray(values)[keep].tolist()
