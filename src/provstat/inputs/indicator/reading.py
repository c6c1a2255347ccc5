"""From the user's table to an indicator."""

from provstat.errors import InputError, listing
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.inputs.indicator.counts import read_counts
from provstat.inputs.indicator.indicator import Indicator
from provstat.inputs.indicator.measurements import read_published, read_scores
from provstat.inputs.settings_checks import refuse_double_roles
from provstat.tables import Table

_GOES_WITH = {
    "events": "total exposure expected expected_rate per event suppressed pool",
    "score": "",
    "estimate": "standard_error interval_low interval_high scale",
}
_READERS = {"events": read_counts, "score": read_scores, "estimate": read_published}


def read_indicator(settings: IndicatorAnalysis, table: Table) -> Indicator:
    forms = [form for form in _GOES_WITH if getattr(settings, form)]
    if len(forms) != 1:
        raise InputError(
            f"{settings.name()} needs exactly one of `events` (with `total`, `exposure` or "
            "`expected`), `score` (a row per patient) and `estimate` (with its standard error or "
            f"interval), but was given {listing(forms) or 'none'}."
        )
    for form, companions in _GOES_WITH.items():
        for name in companions.split():
            if form != forms[0] and getattr(settings, name):
                raise InputError(f"`{name}` goes with `{form}`, not `{forms[0]}`. Leave it out.")
    _refuse_shared_columns(settings, table)
    return _READERS[forms[0]](settings, table.drop_gaps(settings.provider))


def _refuse_shared_columns(settings: IndicatorAnalysis, table: Table) -> None:
    sizes = ["total", "exposure", "expected", "expected_rate", "standard_error"]
    results = ["provider", "events", "score", "estimate"]
    refuse_double_roles(settings, table, [*results, *sizes, "interval_low", "interval_high"])
    refuse_double_roles(settings, table, [*results, "covariates"])
