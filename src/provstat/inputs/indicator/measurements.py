"""Reading patients' scores, and published estimates with their errors."""

from dataclasses import replace

import numpy as np

from provstat.errors import InputError
from provstat.inputs.estimates import (
    Estimates,
    are_shrunken,
    as_published,
    likely_scale,
    rates_are_shrunken,
    read_estimates,
)
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.inputs.indicator.case_mix import Arranged, arranged
from provstat.inputs.indicator.indicator import Indicator, Kind, Units
from provstat.inputs.providers import refuse_repeats
from provstat.inputs.suppression import is_suppressed
from provstat.methods.arrays import Floats
from provstat.methods.implied_counts import Published, Scale
from provstat.methods.intervals import standard_error_of_interval
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.skewed_means import log_errors
from provstat.tables import Table

_AS_COUNTS = "a rate, ratio or percentage, so it was analysed as the counts that they imply"
_READINGS: dict[Scale, str] = {
    "log": "a geometric mean, so it was analysed on the log scale",
    "skewed": "the mean of a skewed amount, so it was analysed on the log scale, with wider errors",
    "rate": _AS_COUNTS,
    "percentage": _AS_COUNTS,
}


def read_scores(settings: IndicatorAnalysis, table: Table) -> Indicator:
    score = str(settings.score)
    table.numbers(score)
    table = table.drop_gaps(score, *filter(None, [settings.expected]))
    rows = arranged(settings, table, lambda own: own.numbers(score))
    scores = rows.table.numbers(score)
    if settings.expected:
        predictions = rows.table.numbers(settings.expected)
        scores = scores - predictions + predictions.mean()
    effects = rows.design_effects(scores)
    data = Measurements(rows.codes, rows.design.matrix, "identity", scores, None, effects)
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
        positions=rows.positions,
        data=data,
        terms=rows.design.terms,
        units=units,
        imputed=rows.imputed,
        predicted=bool(settings.expected),
        rows=len(rows.table),
    )


def read_plain_values(settings: IndicatorAnalysis, table: Table) -> Indicator | None:
    """One value each and nothing to show its error, which is left at 0. None for other input."""
    given = [name for name in IndicatorAnalysis.__annotations__ if getattr(settings, name)]
    if set(given) - {"provider", "better"} not in ({"score"}, {"estimate"}):
        return None
    column = str(settings.score or settings.estimate)
    if settings.score and table.ids(*settings.key_columns).sizes().max() > 1:
        return None
    refuse_repeats(table, settings.key_columns)
    table.numbers(column)
    rows = arranged(settings, table.drop_gaps(column))
    values = rows.table.numbers(column)
    errors = np.zeros(len(values))
    return Indicator(
        providers=rows.providers,
        positions=rows.positions,
        data=Measurements(rows.codes, rows.design.matrix, "identity", values, errors),
        terms=[],
        units=_units(table, column, "estimate", values),
        published=Estimates(values, errors, None),
        rows=len(values),
    )


def read_published(settings: IndicatorAnalysis, table: Table) -> Indicator:
    estimate, columns = str(settings.estimate), _error_columns(settings)
    refuse_repeats(table, settings.key_columns)
    lost = int(is_suppressed(table, estimate, {}).sum())
    table = table.drop_gaps(estimate, *columns)
    exact = read_estimates(table, estimate, columns).errors == 0
    rows = arranged(settings, table.drop(exact, "Its standard error or interval is zero"))
    table, read = rows.table, read_estimates(rows.table, estimate, columns)
    header, marked = table.header(estimate), table.holds_percentages(estimate)
    published = as_published(read, marked=marked)
    scale = settings.scale or likely_scale(published, header, marked=marked)
    if scale != "natural" and not settings.scale:
        table.note(f"To judge by its errors, '{header}' is {_READINGS[scale]}.", "model")
    per = published.whole if scale == "percentage" else 1
    data = _on_scale(rows, estimate, published, scale)
    units = _units(table, estimate, "estimate", read.values / per)
    return Indicator(
        providers=rows.providers,
        positions=rows.positions,
        data=data,
        terms=rows.design.terms,
        units=replace(units, per=per),
        published=read,
        scale=scale,
        shrunken=_is_shrunken(data),
        lost_to_suppression=lost,
        rows=len(table),
    )


def read_standardised_rates(settings: IndicatorAnalysis, table: Table) -> Indicator:
    """A rate with its count of events, which together imply a population."""
    events, estimate = str(settings.events), str(settings.estimate)
    refuse_repeats(table, settings.key_columns)
    lost = int((is_suppressed(table, events, {}) | is_suppressed(table, estimate, {})).sum())
    table = table.drop_gaps(events, estimate)
    remedy = "With `events`, it must be a rate or a ratio."
    table.refuse(estimate, table.numbers(estimate) < 0, "has negative values", remedy)
    none = table.counts(events) * table.numbers(estimate) == 0
    rows = arranged(settings, table.drop(none, "A rate of zero does not show the population"))
    counts, rates = rows.table.counts(events), rows.table.numbers(estimate)
    return Indicator(
        providers=rows.providers,
        positions=rows.positions,
        data=Counts(rows.codes, rows.design.matrix, "log", counts, counts, counts / rates),
        terms=rows.design.terms,
        units=_units(table, estimate, "estimate", rates),
        published=Estimates(rates, rates / np.sqrt(counts), None),
        scale="rate",
        lost_to_suppression=lost,
        rows=len(rows.table),
    )


def _on_scale(
    rows: Arranged, estimate: str, published: Published, scale: Scale
) -> Counts | Measurements:
    values, errors, design = published.values, published.errors, (rows.codes, rows.design.matrix)
    if scale == "natural":
        return Measurements(*design, "identity", values, errors)
    remedy = f"They do not suit scale={scale}: use scale=natural, or give the counts."
    if scale == "skewed":
        rows.table.refuse(estimate, values <= 0, "has values of zero or less", remedy)
        least, most = log_errors(values, errors)
        return Measurements(*design, "log", np.log(values), most, least_errors=least)
    if scale == "log":
        lowest = np.minimum(values, published.interval[0]) if published.interval else values
        rows.table.refuse(estimate, lowest <= 0, "has values or limits of zero or less", remedy)
        errors = errors / values
        if published.interval:
            errors = standard_error_of_interval(*np.log(published.interval))
        return Measurements(*design, "log", np.log(values), errors)
    rows.table.refuse(estimate, values < 0, "has negative values", remedy)
    if scale == "rate":
        sizes = published.sizes(scale)
        return Counts(*design, "log", values * sizes, values * sizes, sizes)
    rows.table.refuse(estimate, values > published.whole, "has values above 100%", remedy)
    sizes = published.sizes(scale)
    events = values / published.whole * sizes
    return Counts(*design, "logit", events, events, sizes)


def _is_shrunken(data: Counts | Measurements) -> bool:
    if isinstance(data, Measurements):
        errors = data.errors if data.least_errors is None else data.least_errors
        return errors is not None and are_shrunken(data.values, errors)
    return rates_are_shrunken(data.events / data.size, data.size, shares=data.link == "logit")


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


def _units(table: Table, column: str, kind: Kind, values: Floats) -> Units:
    typical = float(np.abs(values).mean())
    return Units(table.title(column), kind, 1.0, table.holds_percentages(column), typical)
