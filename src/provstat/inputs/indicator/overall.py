"""The value of a file's own row for all providers, such as the nation's."""

import numpy as np

from provstat.inputs.indicator import IndicatorAnalysis
from provstat.inputs.indicator.indicator import Indicator
from provstat.tables import Table


def overall_value(settings: IndicatorAnalysis, table: Table, indicator: Indicator) -> float | None:
    """In the units of `Indicator.observed`. None unless one row plainly gives it."""
    row, size = table.totals, settings.expected or settings.total or settings.exposure
    pooled = settings.pool and len(row.ids(settings.provider).names) == 1
    if not (len(row) == 1 or pooled) or indicator.terms or settings.expected_rate:
        return None
    if indicator.published:
        value = float(row.peek(str(settings.estimate))[0])
        values = indicator.published.values
        if value > values.max() and np.isclose(value, values.sum(), rtol=0.05):
            return None  # a spreadsheet's sum of the column, which is no average
        value /= indicator.units.per
    elif settings.events and size:
        value = float(row.peek(settings.events).sum() / (row.peek(size).sum() or np.nan))
    else:
        return None
    link = indicator.data.link
    lowest, highest = -np.inf if link == "identity" else 0, 1 if link == "logit" else np.inf
    return value if lowest < value < highest else None
