"""The ranked percentiles, and the rank-sum result against the O:E result."""

from dataclasses import replace

import numpy as np

from provstat.analyses.wrscost.fitting import Fit
from provstat.methods.arrays import Bools
from provstat.methods.wrscost.ratings import AVERAGE, HIGH, LOW
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, Chart, Series, Tone, XYChart
from provstat.results.comparisons import Comparison
from provstat.results.fields import number

_RATINGS: dict[int, tuple[str, Tone]] = {
    LOW: ("Low cost", "good"),
    AVERAGE: ("Average cost", "muted"),
    HIGH: ("High cost", "bad"),
}
_FAR_OUT = 5  # an O:E ratio that would squash the rest on a linear axis
_PERCENTILE = Axis("Mean cost percentile (50 is typical)", number(0))


def charts(fit: Fit, cost: str) -> list[Chart]:
    if not len(fit.rating):
        return []
    groups = {name: (fit.rating == rating, tone) for rating, (name, tone) in _RATINGS.items()}
    test, suffix = fit.profiles.percentiles, "" if fit.settings.treatment_set else " (unadjusted)"
    ranked = caterpillar(
        f"{cost}: each provider against its peers, with 95% intervals{suffix}",
        _PERCENTILE,
        fit.rated,
        100 * test.mean,
        (100 * test.low, 100 * test.high),
        groups=groups,
        reference=("Typical", 50),
    )
    title = f"{cost}: the typical episode against the total spent{suffix}"
    return [ranked, _against_oe(fit, title, groups)]


def among_peers(own: Comparison) -> XYChart:
    """The first provider of an anonymous comparison. An exact value could identify another."""
    first, title = np.arange(len(own.providers)) == 0, "You among the providers rated"
    groups: dict[str, tuple[Bools, Tone]] = {
        "Other providers": (~first, "muted"),
        "Your result and its 95% interval": (first, "accent"),
    }
    points = own.providers, np.where(first, own.estimate, own.estimate.round())
    chart = caterpillar(title, _PERCENTILE, *points, groups=groups, reference=("Typical", 50))
    others, you, typical = (replace(x, providers=None, labels=None) for x in chart.series)
    you = replace(you, low=own.low[:1], high=own.high[:1], providers=own.providers[:1])
    return replace(chart, series=[others, you, typical])


def _against_oe(fit: Fit, title: str, groups: dict[str, tuple[Bools, Tone]]) -> XYChart:
    x, y, ids = fit.profiles.oe.ratio, 100 * fit.profiles.percentiles.mean, np.array(fit.rated)
    points = [
        Series(name, x[rows], y[rows], tone=tone, providers=ids[rows].tolist())
        for name, (rows, tone) in groups.items()
    ]
    least, most = np.nanmin(np.append(x, 1)), np.nanmax(np.append(x, 1))
    cross = Series(
        "Typical",
        [least, most, np.nan, 1, 1],
        [50, 50, np.nan, min(50, y.min()), max(50, y.max())],
        "dashed",
        "reference",
    )
    log = bool(least > 0 and most > _FAR_OUT)
    across = Axis("Total cost over expected cost (1 is as expected)", number(2), log=log)
    return XYChart(title, across, _PERCENTILE, [*points, cross])
