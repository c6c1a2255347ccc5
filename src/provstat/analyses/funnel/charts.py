"""The funnel plots."""

import numpy as np

from provstat.analyses.funnel.fitting import FunnelFit, Level
from provstat.methods.arrays import Floats
from provstat.methods.funnel.limits import Limits
from provstat.results.charts import Axis, Chart, Series, Tone, XYChart
from provstat.results.comparisons import side_words
from provstat.results.fields import COUNT, NUMBER, Better

_CURVE_POINTS = 100
_LOG_SPAN = 12  # the largest size over the median, beyond which most points would overlap
_SMOOTH = 0.15
_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "lower": "main", "higher": "accent"}
_SIZES = {"ratio": "Expected events", "score": "Patients"}


def charts(fit: FunnelFit, better: Better | None) -> list[Chart]:
    """The first has the limits that the verdicts follow."""
    levels = [fit.deciding]
    if fit.overdispersion.variance or fit.is_shmi:
        levels.append(Level(max(fit.levels), not fit.deciding.widened))
    return [funnel_chart(fit, better, level) for level in levels]


def funnel_chart(fit: FunnelFit, better: Better | None, level: Level) -> XYChart:
    units, (x, x_title) = fit.indicator.units, _positions(fit)
    ends = [x.min() * 0.95, x.max() * 1.05]
    series = [
        *_points(fit, x, better, level),
        *_curves(fit, x, level),
        Series(fit.centre.capitalize(), ends, [fit.benchmark] * 2, style="line", tone="main"),
    ]
    title = "Funnel plot" + ", allowing for overdispersion" * level.widened
    skewed = bool(x.max() > _LOG_SPAN * np.median(x))
    return XYChart(
        f"{title} ({fit.indicator.adjustment})",
        Axis(x_title, COUNT if x.max() > 20 else NUMBER, log=skewed),
        Axis(units.title, units.quantity),
        series,
    )


def _positions(fit: FunnelFit) -> tuple[Floats, str]:
    """Along the horizontal axis, and its title. A size that was only implied is not shown."""
    units, sizes = fit.indicator.units, fit.indicator.sizes
    precision = 1 / fit.funnel.variances(fit.size)
    # Where providers' risks differ, so do the limits for the same expected events.
    if sizes is not None and np.ptp(np.log(precision / sizes)) < _SMOOTH:
        return sizes, _SIZES.get(units.kind, units.out_of)
    return precision / np.median(precision), "Precision (1 is the median provider's)"


def _points(fit: FunnelFit, x: Floats, better: Better | None, level: Level) -> list[Series]:
    indicator, sides = fit.indicator, fit.bands[level].sides
    ids, hidden = np.array(indicator.providers, dtype=object), np.isnan(indicator.hidden)
    y, least, most = (each * indicator.units.per for each in (fit.values, *fit.bounds))
    below, above = side_words(better)
    groups = {"similar": np.abs(sides) != 1, below: sides == -1, above: sides == 1}
    return [
        Series(
            word.capitalize() + " or not rated" * bool(np.isnan(sides[rows]).any()),
            x[rows],
            y[rows],
            tone=_TONES.get(word, "muted"),
            low=least[rows] if hidden[rows].any() else None,
            high=most[rows] if hidden[rows].any() else None,
            providers=ids[rows].tolist(),
        )
        for word, rows in groups.items()
        if rows.any()
    ]


def _curves(fit: FunnelFit, x: Floats, deciding: Level) -> list[Series]:
    # The limits of the tiniest providers would leave the other points no height.
    target, per = fit.funnel.target, fit.indicator.units.per
    typical = float(np.median(fit.bands[Level(max(fit.levels), deciding.widened)].high)) - target
    reach = 1.5 * max(np.abs(fit.values - target).max(), typical)
    floor = 0 if fit.values.min() >= 0 else -np.inf  # no negative limit beside costs
    series = []
    for percent in fit.levels:
        positions, limits = _curve(fit, x, Level(percent, deciding.widened))
        series += [
            Series(
                f"{percent:g}% limits",
                positions,
                np.where((abs(limit - target) > reach) | (limit < floor), np.nan, limit * per),
                style="line" if percent == deciding.percent else "dashed",
                tone="reference",
            )
            for limit in limits
        ]
    return series


def _curve(fit: FunnelFit, x: Floats, level: Level) -> tuple[Floats, Limits]:
    """It passes through the limits of the providers nearest to it, so the eye and table agree."""
    size, band = fit.size, fit.bands[level]
    margin = np.minimum(abs(fit.values - band.low), abs(fit.values - band.high))
    nearest = np.argsort(margin)[:_CURVE_POINTS]
    if fit.funnel.trials is not None:  # limits depend on risks too, so only providers have them
        order = np.argsort(x)
        steps = np.searchsorted(x[order], np.geomspace(x.min(), x.max(), _CURVE_POINTS))
        rows = order[np.isin(order, [*nearest, *order[np.minimum(steps, len(x) - 1)]])]
        return x[rows], (band.low[rows], band.high[rows])
    grid = np.geomspace(size.min() * 0.95, size.max() * 1.05, _CURVE_POINTS)
    if fit.funnel.kind == "proportion" and not (size % 1).any():
        grid = np.ceil(grid)
    sizes = np.union1d(grid, size[nearest])
    return sizes * (x[0] / size[0]), fit.limits(sizes, level)
