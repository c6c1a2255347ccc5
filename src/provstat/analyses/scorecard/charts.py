"""The front page's chart."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from provstat.analyses.scorecard.fitting import Judged
from provstat.report.labelling import LONGEST_CATEGORY, shortened
from provstat.results.charts import Axis, BarChart, Bars
from provstat.results.fields import share

_MOST_BARS = 20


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
    repeats = Counter(each.short_name for each in judged)
    return BarChart(
        title,
        "Indicator",
        [_label(judged[place], repeats) for place in shown],
        Axis(axis, share(0), minimum=0),
        [Bars(axis, values[shown])],
        "horizontal",
    )


def _label(judged: Judged, repeats: Counter[str]) -> str:
    """A long name is cut, but never the part that tells the sexes or the years apart."""
    name, short = judged.comparison.measure, judged.short_name
    rest = name.removeprefix(short) if short and repeats[short] > 1 else ""
    rest += " (most are alike)" * (judged.variation.spread == 0)  # or it would read as missing
    return shortened(short or name, max(LONGEST_CATEGORY - len(rest), 20)) + rest
