"""The funnel that the verdicts follow, the ranked rates, and the risk model's calibration."""

from dataclasses import replace

import numpy as np

from provstat.analyses.funnel.charts import funnel_chart
from provstat.analyses.standardise.fitting import Fit
from provstat.methods.count_intervals import byar_interval, wilson_interval
from provstat.methods.standardise.performance import Performance
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, Chart, Series, XYChart
from provstat.results.comparisons import Comparison


def charts(fit: Fit, compared: Comparison) -> list[Chart]:
    found: list[Chart] = []
    if (funnel := fit.judged.funnel) and not fit.is_alone:
        chart = funnel_chart(funnel, compared.better, funnel.deciding)
        found.append(replace(chart, title="Providers against the limits of chance"))
    # A tiny provider's ratio has an interval so long that it would flatten the others.
    if funnel and (fit.data.standard or fit.is_alone or fit.expected.min() >= 1):
        ranked = caterpillar(
            "Providers in order, with 95% intervals",
            Axis(compared.measure, compared.quantity),
            compared.providers,
            compared.estimate,
            (compared.low, compared.high),
            reference=(funnel.centre.capitalize(), fit.judged.benchmark),
        )
        found.append(ranked)
    if fit.regression:
        found.append(_calibration(fit, fit.regression.performance))
    return found


def _calibration(fit: Fit, groups: Performance) -> XYChart:
    units, scale = fit.data.units, fit.data.units.per / groups.sizes
    if fit.is_share:
        low, high = (end * units.per for end in wilson_interval(groups.observed, groups.sizes))
    else:
        low, high = (end * scale for end in byar_interval(groups.observed))
    expected, observed = groups.expected * scale, groups.observed * scale
    line = [0, float(np.max([expected, observed]))]
    return XYChart(
        "Calibration of the risk model",
        Axis(f"Expected: {units.title}", units.quantity, minimum=0),
        Axis(f"Observed: {units.title}", units.quantity, minimum=0),
        [
            Series("Groups of risk, with 95% intervals", expected, observed, low=low, high=high),
            Series("Perfect calibration", line, line, "dashed", "reference"),
        ],
    )
