"""A table whose small counts are known only as ranges, and the roles that hold those counts."""

from collections.abc import Callable
from dataclasses import dataclass

from provstat.declaration import Analysis
from provstat.inputs.roles import given, headers
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.tables import Table

# Any other column of counts or values is taken for an outcome, and protected.
_SIZES: tuple[str, ...] = ("total", "totals", "responses", "exposure", "expected")
_SIZES += ("expected_rate", "weight", "exposures", "expected_counts")

NO_COUNTS = (
    "`hide_below` does not apply: it needs counts, percentages with their totals, or a row for "
    "each patient, and enough patients to show a result. Give one of those, or leave it out."
)


@dataclass(frozen=True, slots=True)
class Protection:
    """A unit is a row of counts, or a provider's patients. Counts are (units, kinds of count)."""

    settings: Analysis
    units: Ints  # of each row
    real: Floats  # every count of people that a report could reveal, after the unit's size
    withheld: Bools  # the units too small to show
    low: Floats
    high: Floats
    likely: Floats
    table: Callable[[Floats], Table]  # with these counts in place of the real ones
    complete: bool = False  # whether that table holds no other small count


def columns(settings: Analysis, table: Table, *roles: str) -> list[str]:
    """The headers of those of these roles that the analysis has."""
    return [table.header(x) for y in roles if hasattr(settings, y) for x in given(settings, y)]


def outcomes(settings: Analysis, table: Table) -> list[str]:
    sizes = columns(settings, table, *_SIZES)
    return [x for x in headers(settings, table, "count", "value", "measure") if x not in sizes]
