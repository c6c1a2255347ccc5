"""The funnel plots."""

import numpy as np

from provstat.analyses.funnel.comparison import Comparison
from provstat.analyses.funnel.exhibits import LEVELS
from provstat.methods.arrays import Floats
from provstat.methods.funnel.limits import TAIL_95, TAIL_998
from provstat.results.charts import Axis, Series, Tone, XYChart
from provstat.results.comparisons import side_words
from provstat.results.fields import COUNT, NUMBER, Better

_CURVE_POINTS = 100
_MOST_LABELS = 8
_LOG_SPAN = 12  # the largest size over the median, beyond which most points would huddle
_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "lower": "main", "higher": "accent"}
_SIZES = {
    "ratio": "Expected events",
    "score": "Patients",
    "estimate": "Precision (1 / squared standard error)",
}


def funnel_chart(
    comparison: Comparison, better: Better | None, centre: str, *, widened: bool
) -> XYChart:
    indicator, size = comparison.indicator, comparison.size
    units = indicator.units
    x = size / comparison.size_per_patient
    ends = [x.min() * 0.95, x.max() * 1.05]
    level = [comparison.funnel.target * units.per] * 2
    series = [
        *_points(comparison, x, better, widened=widened),
        *_curves(comparison, widened=widened),
        Series(centre.capitalize(), ends, level, style="line", tone="main"),
    ]
    title = "Funnel plot" + ", allowing for overdispersion" * widened
    return XYChart(
        f"{title} ({indicator.adjustment})",
        Axis(
            _SIZES.get(units.kind, units.out_of),
            COUNT if x.max() > 20 else NUMBER,
            log=x.max() > _LOG_SPAN * float(np.median(x)),
        ),
        Axis(units.title, units.quantity),
        series,
    )


def _points(
    comparison: Comparison, x: Floats, better: Better | None, *, widened: bool
) -> list[Series]:
    indicator, sides = comparison.indicator, comparison.bands[TAIL_998, widened].sides
    ids, hidden = np.array(indicator.providers, dtype=object), np.isnan(indicator.hidden)
    y, least, most = (
        each * indicator.units.per for each in (comparison.values, *comparison.bounds)
    )
    below, above = side_words(better)
    outside = np.abs(sides) == 1
    series = []
    for word, rows in [("similar", ~outside), (below, sides == -1), (above, sides == 1)]:
        if not rows.any():
            continue
        names, ranged = ids[rows].tolist(), hidden[rows].any()
        series.append(
            Series(
                word.capitalize() + " or not rated" * bool(np.isnan(sides[rows]).any()),
                x[rows],
                y[rows],
                tone=_TONES.get(word, "muted"),
                low=least[rows] if ranged else None,
                high=most[rows] if ranged else None,
                providers=names,
                labels=names if word != "similar" and outside.sum() <= _MOST_LABELS else None,
                labels_below=word == below,
            )
        )
    return series


def _curves(comparison: Comparison, *, widened: bool) -> list[Series]:
    """They pass through the limits of the providers nearest to them, so the eye and table agree."""
    size, per = comparison.size, comparison.indicator.units.per
    grid = np.geomspace(size.min() * 0.95, size.max() * 1.05, _CURVE_POINTS)
    if comparison.funnel.kind == "proportion" and not (size % 1).any():
        grid = np.ceil(grid)
    # The limits of the tiniest providers would squash everyone else into a line.
    target = comparison.funnel.target
    typical = float(np.median(comparison.bands[TAIL_998, widened].high)) - target
    reach = 1.5 * max(np.abs(comparison.values - target).max(), typical)
    series = []
    for tail in (TAIL_95, TAIL_998):
        band = comparison.bands[tail, widened]
        margin = np.minimum(abs(comparison.values - band.low), abs(comparison.values - band.high))
        sizes = np.union1d(grid, size[np.argsort(margin)[:_CURVE_POINTS]])
        for limit in comparison.limits(sizes, tail)[widened]:
            series.append(
                Series(
                    f"{LEVELS[tail]} limits",
                    sizes / comparison.size_per_patient,
                    np.where(abs(limit - target) > reach, np.nan, limit * per),
                    style="dashed" if tail == TAIL_95 else "line",
                    tone="reference",
                )
            )
    return series
