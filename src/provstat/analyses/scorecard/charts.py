"""The front page's chart."""

from collections.abc import Sequence

import numpy as np

from provstat.analyses.scorecard.fitting import Judged
from provstat.results.charts import Axis, BarChart, Bars
from provstat.results.fields import share

_MOST_BARS = 20
_LONGEST_NAME = 60


def chart(judged: Sequence[Judged]) -> BarChart:
    """Real variation or, for results, which do not give it, how many providers stand out."""
    values = np.array([each.variation.spread for each in judged])
    title = "How much most providers really differ, with chance taken out"
    axis = "Range of 95% of true values, against their median"
    if np.isnan(values).all():
        sides = np.array([each.comparison.sides for each in judged])
        values = np.nansum(np.abs(sides), axis=1) / np.maximum((~np.isnan(sides)).sum(axis=1), 1)
        title, axis = "How many providers differ from the benchmark", "Share of those judged"
    known = np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    shown = known[:_MOST_BARS]
    if len(shown) < len(judged):
        title += f": the top {len(shown)} of {len(judged):,} indicators"
    names = [judged[place].comparison.measure for place in shown]
    return BarChart(
        title,
        "Indicator",
        [_shortened(name) for name in names],
        Axis(axis, share(0), minimum=0),
        [Bars(axis, values[shown])],
        "horizontal",
    )


def _shortened(name: str) -> str:
    """The end is kept, as that is what tells the sexes or the years apart."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
