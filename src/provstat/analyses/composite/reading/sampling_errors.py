"""The standard errors, intervals or denominators that stand beside the measures."""

import numpy as np

from provstat.analyses.composite.reading.layout import Cells, Layout, refuse_unlisted
from provstat.errors import InputError, listing
from provstat.inputs.estimates import read_estimates
from provstat.inputs.per_measure import own_and_shared
from provstat.inputs.percentages import Unit
from provstat.methods.arrays import Floats, expanded

Sources = dict[str, str]
"""The columns that give one measure's sampling error, by the setting that named them."""

_SETTINGS = ("standard_errors", "totals", "interval_low", "interval_high")


def error_columns(layout: Layout, names: list[str]) -> dict[str, Sources]:
    sources: dict[str, Sources] = {name: {} for name in names}
    for setting in _SETTINGS:
        for name, column in _by_measure(layout, setting, names).items():
            sources[name][setting] = column
    for name, given in sources.items():
        if list(given) not in ([], ["standard_errors"], ["totals"], list(_SETTINGS[2:])):
            raise InputError(
                f"'{name}' was given {listing(given)}. Give it one of `standard_errors`, "
                "`totals`, or `interval_low` with `interval_high`."
            )
    return sources


def _by_measure(layout: Layout, setting: str, names: list[str]) -> dict[str, str]:
    own, shared = own_and_shared(setting, getattr(layout.settings, setting))
    columns = dict.fromkeys(names, shared) if shared else {}
    columns |= {layout.name(key): column for key, column in own.items()}
    refuse_unlisted(setting, list(columns), names)
    return columns


def sampling_errors(
    cells: Cells, name: str, sources: Sources, points: Floats, unit: Unit
) -> tuple[Floats, Floats]:
    """Each row's published variance and its denominator. NaN where there is none."""
    unknown = np.full(len(points), np.nan)
    if "totals" in sources:
        return unknown, _totals(cells, name, sources["totals"], points, unit)
    if not sources:
        return unknown, unknown
    read = read_estimates(cells.table, cells.column, [*sources.values()], points / unit.factor)
    return (read.errors * unit.factor) ** 2, unknown


def _totals(cells: Cells, name: str, column: str, points: Floats, unit: Unit) -> Floats:
    if not unit.percentage:
        raise InputError(
            f"A denominator gives the error of a percentage, and '{name}' does not look like one. "
            "Give it `standard_errors` instead or, if it is one, set `scale` to 'percent'."
        )
    present = ~np.isnan(points)
    totals = expanded(cells.table.take(present).counts(column), present)
    problem = f"has a denominator below 1 beside a value of '{name}'"
    cells.table.refuse(column, totals < 1, problem, "Correct it, or blank the value.")
    return totals
