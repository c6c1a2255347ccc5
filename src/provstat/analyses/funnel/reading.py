"""The indicator, and the settings that cannot go with it."""

from provstat.analyses.funnel import Funnel
from provstat.errors import InputError
from provstat.inputs.indicator.indicator import Indicator
from provstat.inputs.indicator.reading import read_indicator
from provstat.tables import Table


def read(settings: Funnel, table: Table) -> Indicator:
    if settings.method == "shmi" and settings.target not in (None, settings.per or 1):
        raise InputError("method=shmi is centred on the expected deaths. Leave `target` out.")
    indicator = read_indicator(settings, table)
    if settings.covariates and settings.per is not None:
        raise InputError("With `covariates` a funnel shows observed / expected. Leave `per` out.")
    if settings.intervals == "exact" and not settings.events:
        raise InputError("`intervals` is for counts of events. Leave it out.")
    return indicator
