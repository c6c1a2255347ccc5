"""The ranked chart with intervals that several analyses draw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.results.charts import Axis, Series, Tone, XYChart
from provstat.results.fields import COUNT
from provstat.results.order import lowest_first

_MOST_LABELLED = 15
_MOST_BARS = 600
_SAMPLED_BARS = 80  # few enough that the points show between them


def caterpillar(
    title: str,
    axis: Axis,
    providers: Sequence[str],
    values: Floats,
    interval: tuple[Floats, Floats] | None = None,
    *,
    reference: tuple[str, float] | None = None,
    groups: Mapping[str, tuple[Bools, Tone]] | None = None,
    units: str = "Providers",
    bars: str = "95% intervals",
) -> XYChart:
    """Lowest value first, without the NaNs. `groups` splits the providers into named series."""
    ids = np.fromiter(providers, object, len(providers))
    order = lowest_first(values, providers)
    positions = np.arange(1, len(order) + 1)
    # Thousands of bars are a solid block, and slow Excel down: an even sample reads the same.
    barred = positions % (1 if len(order) < _MOST_BARS else len(order) // _SAMPLED_BARS) == 0
    series = []
    if interval is not None and not barred.all():
        rows, name = order[barred], f"{bars}, for {barred.sum():,} evenly spaced"
        low, high = (end[rows] for end in interval)
        x, whose = positions[barred], ids[rows].tolist()
        series.append(Series(name, x, values[rows], "points", "muted", low, high, whose))
    for name, (mask, tone) in (groups or {units: (~np.isnan(values), "main")}).items():
        rows = order[mask[order]]
        whose = ids[rows].tolist()
        labels = whose if len(order) <= _MOST_LABELLED else None
        points = Series(name, positions[mask[order]], values[rows], "points", tone)
        if interval is not None and barred.all():
            points = replace(points, low=interval[0][rows], high=interval[1][rows])
        series.append(replace(points, providers=whose, labels=labels))
    if reference:
        name, level = reference
        series.append(Series(name, [0, len(order) + 1], [level, level], "dashed", "reference"))
    across = Axis(f"{units}, from lowest to highest", COUNT, minimum=0, maximum=len(order) + 1)
    return XYChart(title, across, axis, series)
