"""One ranking against another."""

from provstat.analyses.agreement.fitting import Fit, Pair
from provstat.results.charts import Axis, Series, XYChart
from provstat.results.fields import RANK

_MOST_CHARTS = 6


def charts(fit: Fit, ids: list[str]) -> list[XYChart]:
    """The pair that the verdict opens with comes first."""
    pairs = sorted(fit.pairs, key=lambda pair: -pair.tau.value)
    return [_scatter(pair, fit, ids) for pair in pairs[:_MOST_CHARTS]]


def _scatter(pair: Pair, fit: Fit, ids: list[str]) -> XYChart:
    ends, names = [1, len(ids)], (pair.first, pair.second)
    x, y = (Axis(f"Rank on {name} (1 is top)", RANK, False, *ends) for name in names)
    series = [
        Series("Providers", fit.ranks[pair.first], fit.ranks[pair.second], providers=ids),
        Series("The same rank on both", ends, ends, "dashed", "reference"),
    ]
    return XYChart(f"{pair.first} against {pair.second}: tau-a {pair.tau.value:.2f}", x, y, series)
