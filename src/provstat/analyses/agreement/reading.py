"""Each indicator as ordered levels, for the providers that have them all."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.agreement import Agreement
from provstat.errors import InputError, counted
from provstat.inputs.providers import provider_ids, refuse_repeats
from provstat.inputs.ratings import drop_unrated, read_scores
from provstat.methods.arrays import Floats
from provstat.results.fields import NUMBER, SHARE, Better, Quantity
from provstat.tables import Table

_MOST_INDICATORS = 50


@dataclass(frozen=True, slots=True)
class Indicator:
    """Arrays are (providers,)."""

    header: str
    values: Floats  # as given, or a rating's step on its scale
    levels: Floats  # the highest is ranked first
    quantity: Quantity
    better: Better | None


def read_indicators(table: Table, settings: Agreement) -> tuple[list[str], list[Indicator]]:
    """The providers' ids, and the indicators."""
    lower = list(map(table.header, settings.lower))
    headers = list(dict.fromkeys([*map(table.header, settings.indicators), *lower]))
    if not 2 <= len(headers) <= _MOST_INDICATORS:
        raise InputError(f"Name from 2 to {_MOST_INDICATORS} columns in `indicators` and `lower`.")
    for header in headers:
        table = drop_unrated(table, header)
    if settings.provider:
        table = table.drop_gaps(settings.provider)
        refuse_repeats(table, settings.provider)
    if len(table) < 3:
        raise InputError(
            f"Only {counted(len(table), 'provider')} had every indicator, and three are needed."
        )
    indicators = [_indicator(table, header, lower) for header in headers]
    return provider_ids(table, settings.provider).names, indicators


def _indicator(table: Table, header: str, lower: list[str]) -> Indicator:
    better: Better = "lower" if header in lower else "higher"
    levels, scale = read_scores(table, header, (), better)
    if not np.ptp(levels):
        raise InputError(f"'{header}' is the same for every provider. Leave it out.")
    steps = (len(scale) - 1 - levels if better == "lower" else levels).astype(float)
    worded = scale.values is None and not table.holds_binary(header)
    return Indicator(
        header,
        values=steps + worded if scale.values is None else scale.values[levels],
        levels=levels.astype(float),
        quantity=SHARE if table.holds_percentages(header) else NUMBER,
        # With nothing in `lower`, the numbers may as well all be rates of harm.
        better=better if lower or worded else None,
    )
