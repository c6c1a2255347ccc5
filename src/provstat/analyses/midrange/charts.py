"""The fitted distribution over the observed one, and the caterpillar chart."""

import math
from itertools import pairwise

import numpy as np

from provstat.analyses.midrange.fitting import Model
from provstat.errors import counted
from provstat.methods.arrays import Floats
from provstat.methods.midrange.links import to_link
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, BarChart, Bars, Chart
from provstat.results.fields import COUNT


def charts(model: Model) -> list[Chart]:
    if model.is_constant:
        return []
    indicator = model.indicator
    estimates, low, high = model.shrunken
    shrunken = caterpillar(
        f"Shrunken estimates ({indicator.adjustment})",
        Axis(indicator.units.title, indicator.units.quantity),
        indicator.providers,
        estimates,
        (low, high),
        reference=("Median provider", model.median * indicator.units.per),
    )
    values = model.observed_in_order
    varies = np.ptp(values) > 1e-9 * np.abs(values).max()
    return [_distribution(model, values), shrunken] if varies else [shrunken]


def _distribution(model: Model, values: Floats) -> BarChart:
    """`values` are in order. The line is the number of true values that the model puts in a bar."""
    indicator, fit = model.indicator, model.fit
    units = indicator.units
    edges = _edges(values * units.per) / units.per
    inner = edges[1:-1]
    below = np.searchsorted(values, inner - 1e-9 * (edges[1] - edges[0]), side="right")
    series = [Bars("Observed", np.diff([0, *below, len(values)]), tone="muted")]
    title = "Observed spread, which chance alone explains"
    if fit.sd or model.real.mixing:
        shares = np.diff(model.real.share_below(to_link(fit.link, inner)), prepend=0, append=1)
        series.append(Bars("True, with chance removed", shares * len(values), style="line"))
        title = "Observed and true spread"
    if len(model.real.set_aside):
        title += f", without {counted(len(model.real.set_aside), 'outlier')}"
    scale = units.per * (100 if units.percent else 1)
    names, sign = [f"{round(edge * scale, 12):z,.10g}" for edge in edges], "%" * units.percent
    dash = " to " if edges[0] < 0 else "–"
    labels = [f"{start}{dash}{end}{sign}" for start, end in pairwise(names)]
    labels[-1] = f"{names[-2]}{sign}+"
    if values.min() < edges[0]:
        labels[0] = f"<{names[1]}{sign}"
    return BarChart(
        f"{title} ({indicator.adjustment})",
        units.title,
        labels,
        Axis("Providers", COUNT, minimum=0),
        series,
        layout="histogram",
    )


def _edges(values: Floats) -> Floats:
    """Round edges for up to about 25 bars. A few far values go in the bars at the ends."""
    low, high = values[np.rint(np.array([0.005, 0.995]) * (len(values) - 1)).astype(int)]
    if low == high:
        low, high = values.min(), values.max()
    rough = (high - low) / min(max(2 * math.sqrt(len(values)), 8), 25)
    power = 10.0 ** math.floor(math.log10(rough))
    width = next(power * step for step in (1, 2, 2.5, 5, 10) if power * step >= rough * 0.999)
    return np.arange(math.floor(low / width), math.ceil(high / width - 1e-9) + 1.0) * width
