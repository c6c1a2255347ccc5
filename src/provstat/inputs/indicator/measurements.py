"""Reading patients' scores, and published estimates with their errors."""

import numpy as np

from provstat.errors import InputError
from provstat.inputs.estimates import Estimates, read_estimates
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.inputs.indicator.case_mix import arranged
from provstat.inputs.indicator.indicator import Indicator, Kind, Units
from provstat.inputs.providers import refuse_repeats
from provstat.inputs.suppression import is_suppressed
from provstat.methods.arrays import Floats
from provstat.methods.intervals import standard_error_of_interval
from provstat.methods.midrange.normal_model import Measurements
from provstat.tables import Table

_LEAN = 1.02


def read_scores(settings: IndicatorAnalysis, table: Table) -> Indicator:
    score = str(settings.score)
    table.numbers(score)
    table = table.drop_gaps(score)
    rows = arranged(settings, table)
    data = Measurements(rows.codes, rows.design.matrix, "identity", rows.table.numbers(score))
    if data.providers == len(data.values) or not (data.is_constant or data.varies_within()):
        raise InputError(
            f"'{table.header(score)}' does not vary within any provider"
            f"{' once the covariates are allowed for' * bool(rows.design.terms)}, so chance "
            "cannot be measured. Give a row per patient, or each provider's value as `estimate` "
            "with its `standard_error`."
        )
    units = _units(table, score, "score", data.values)
    return Indicator(
        providers=rows.providers,
        data=data,
        terms=rows.design.terms,
        units=units,
        rows=len(rows.table),
    )


def read_published(settings: IndicatorAnalysis, table: Table) -> Indicator:
    estimate, columns = str(settings.estimate), _error_columns(settings)
    refuse_repeats(table, settings.provider)
    lost = int(is_suppressed(table, estimate, {}).sum())
    table = table.drop_gaps(estimate, *columns)
    exact = read_estimates(table, estimate, columns).errors == 0
    rows = arranged(settings, table.drop(exact, "Its standard error or interval is zero"))
    table, read = rows.table, read_estimates(rows.table, estimate, columns)
    values = read.values
    if (settings.scale or _scale(table, estimate, read)) == "log":
        for name in [estimate, *columns]:
            remedy = "They have no logarithm: use scale=natural, or give the counts."
            table.refuse(name, table.numbers(name) <= 0, "has values of zero or less", remedy)
        errors = read.errors / values
        if read.interval:
            errors = standard_error_of_interval(*np.log(read.interval))
        data = Measurements(rows.codes, rows.design.matrix, "log", np.log(values), errors)
    else:
        data = Measurements(rows.codes, rows.design.matrix, "identity", values, read.errors)
    units = _units(table, estimate, "estimate", values)
    return Indicator(
        providers=rows.providers,
        data=data,
        terms=rows.design.terms,
        units=units,
        lost_to_suppression=lost,
        rows=len(table),
    )


def _error_columns(settings: IndicatorAnalysis) -> list[str]:
    """The standard error, or else the two ends of the interval."""
    low, high = settings.interval_low, settings.interval_high
    if settings.standard_error and not (low or high):
        return [settings.standard_error]
    if low and high and not settings.standard_error:
        return [low, high]
    raise InputError(
        "`estimate` needs either `standard_error`, or both `interval_low` and `interval_high`."
    )


def _scale(table: Table, estimate: str, read: Estimates) -> str:
    """A rate's error grows with it, and its interval leans up. The log scale undoes both."""
    if read.interval is None:
        return "natural"
    values, (low, high) = read.values, read.interval
    leans_up = np.mean(high - values > values - low) > 0.75
    if low.min() <= 0 or not leans_up or (high - values).sum() < _LEAN * (values - low).sum():
        return "natural"
    table.note(
        f"The intervals of '{table.header(estimate)}' lean upward, as those of rates and ratios "
        "do, so it was analysed on the log scale."
    )
    return "log"


def _units(table: Table, column: str, kind: Kind, values: Floats) -> Units:
    typical = float(np.abs(values).mean())
    return Units(table.header(column), kind, 1.0, table.holds_percentages(column), typical)
