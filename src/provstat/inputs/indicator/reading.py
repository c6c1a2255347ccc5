"""From the user's table to an indicator."""

from dataclasses import replace

from provstat.errors import InputError, listing
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.inputs.indicator.counts import read_counts
from provstat.inputs.indicator.indicator import Indicator
from provstat.inputs.indicator.measurements import (
    read_published,
    read_scores,
    read_standardised_rates,
)
from provstat.inputs.indicator.overall import overall_value
from provstat.inputs.settings_checks import refuse_double_roles
from provstat.tables import Table

_GOES_WITH = {
    "events": "total exposure expected expected_rate per event suppressed pool",
    "score": "expected",
    "estimate": "standard_error interval_low interval_high scale",
}
_READERS = {
    ("events",): read_counts,
    ("score",): read_scores,
    ("estimate",): read_published,
    ("events", "estimate"): read_standardised_rates,
}


def read_indicator(settings: IndicatorAnalysis, table: Table) -> Indicator:
    forms = tuple(form for form in _GOES_WITH if getattr(settings, form))
    if forms not in _READERS:
        raise InputError(
            f"{settings.name()} needs exactly one of `events` (with `total`, `exposure`, "
            "`expected`, or its standardised rate as `estimate`), `score` (a row per patient) and "
            "`estimate` (with its standard error or interval), but was given "
            f"{listing(forms) or 'none'}."
        )
    _refuse_strays(settings, forms)
    _refuse_shared_columns(settings, table)
    indicator = _READERS[forms](settings, table.drop_gaps(settings.provider))
    return replace(indicator, names=table.names, overall=overall_value(settings, table, indicator))


def _refuse_strays(settings: IndicatorAnalysis, forms: tuple[str, ...]) -> None:
    allowed = _GOES_WITH[forms[0]].split() if len(forms) == 1 else []
    given = " and ".join(f"`{form}`" for form in forms) + " together" * (len(forms) > 1)
    for form, companions in _GOES_WITH.items():
        for name in companions.split():
            if name not in allowed and getattr(settings, name):
                raise InputError(f"`{name}` goes with `{form}`, not {given}. Leave one out.")


def _refuse_shared_columns(settings: IndicatorAnalysis, table: Table) -> None:
    sizes = ["total", "exposure", "expected", "expected_rate", "standard_error"]
    results = ["provider", "events", "score", "estimate"]
    refuse_double_roles(settings, table, [*results, *sizes, "interval_low", "interval_high"])
    refuse_double_roles(settings, table, [*results, "covariates"])
