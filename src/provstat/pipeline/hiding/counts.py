"""Protecting a table of counts, or of percentages with their totals."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from provstat.declaration import Role
from provstat.errors import InputError
from provstat.inputs.levels import LevelColumns, hold_shares
from provstat.inputs.per_measure import own_and_shared
from provstat.inputs.roles import Roles, given
from provstat.methods.arrays import Floats
from provstat.methods.disclosure import implied_counts, is_small, ranges, stand_ins
from provstat.pipeline.hiding.protection import NO_COUNTS, Protection, columns, outcomes
from provstat.tables import Table


def protect_events(settings: Any, table: Table, threshold: int) -> Protection:
    """Events keep their totals. An analysis that takes `suppressed` counts gets the ranges."""
    own, shared = own_and_shared("totals", getattr(settings, "totals", []))
    of = dict.fromkeys(outcomes(settings, table), shared or getattr(settings, "total", None))
    if not of or (own and getattr(settings, "measure", None)):
        raise InputError(NO_COUNTS)
    of |= {table.header(part): total for part, total in own.items()}
    totals = np.transpose([table.counts(x) if x else [np.nan] * len(table) for x in of.values()])
    values, roles = np.transpose([table.numbers(x) for x in of]), Roles.of(settings, table)
    counted = np.isin(list(of), roles.counts)
    if not counted.any() and np.isnan(totals).all():
        raise InputError(NO_COUNTS)
    strata = table.ids(*roles.strata).codes if roles.strata else np.zeros(len(table))
    in_points = pd.DataFrame(values).groupby(strata).transform("max").to_numpy() > 1
    people = np.where(counted, 1, np.maximum(totals, 1) / np.where(in_points, 100, 1))
    counts = np.where(counted, values, implied_counts(values * people))
    sizes, small = totals, is_small(totals, threshold)
    for header in columns(settings, table, "expected", "exposure"):
        sizes = table.numbers(header)[:, None] + np.zeros_like(counts)
        if header in columns(settings, table, "exposure") and not (sizes % 1 > 0).any():
            small = is_small(sizes, threshold)  # a population
    low, high = ranges(np.where(small, np.nan, counts), totals, threshold)
    hidden, withheld, marks = high > low, np.asarray(small.all(axis=1)), None
    if hasattr(settings, "suppressed") and counted.tolist() == [True]:
        marks = np.array(
            [f"value suppressed {x:.0f}-{y:.0f}" for x, y in np.hstack([low, high])], object
        )
        present = set(map(str.casefold, table.take(~withheld).gaps(*of).names))
        declared = {x: y for x, y in settings.suppressed.items() if x.casefold() in present}
        declared |= {mark: mark.split()[-1] for mark in marks[hidden[:, 0]]}
        settings, high = replace(settings, suppressed=declared), low

    def filled(counts: Floats) -> Table:
        new = np.where(hidden | small, counts / people, values)
        cells = {x: _cells(table, x, new[:, k]) for k, x in enumerate(of)}
        if marks is not None:
            cells = {x: np.where(hidden[:, 0], marks, y) for x, y in cells.items()}
        return table.rebuilt(~withheld, cells)

    units, real = np.arange(len(table)), np.hstack([sizes[:, :1], counts, totals - counts, totals])
    found = Protection(
        settings, units, real, withheld, low, high, stand_ins(low, high, sizes), filled
    )
    # Two totals may differ by the few patients who lack one outcome.
    return replace(found, complete=len(set(of.values())) == 1 and _all_declared(settings))


def protect_levels(settings: Any, table: Table, threshold: int) -> Protection:
    """A column for each rating. Any total of them becomes the total of the stand-ins."""
    found = LevelColumns.of(table, settings.levels)
    shares = hold_shares(table, found, settings.values)
    if len(found.levels) < 2 or (shares and not settings.responses):
        raise InputError(NO_COUNTS)
    settings = replace(settings, levels=found.levels, values="shares" if shares else "counts")
    values = np.transpose([table.counts(x) for x in found.levels])
    added = np.maximum(values.sum(axis=1, keepdims=True), 1e-9)
    sizes = table.counts(settings.responses)[:, None] if settings.responses else added
    shares |= np.nanmedian(sizes / added) < 0.8  # or counts grossed up to a population
    counts = implied_counts(values / added * sizes) if shares else values
    low, high = ranges(counts, np.nan, threshold)
    hidden = np.asarray((high > low).any(axis=1))
    withheld = hidden & ~(low >= threshold).any(axis=1)

    def filled(counts: Floats) -> Table:
        total = counts.sum(axis=1, keepdims=True)
        scaled = counts * added / np.maximum(total, 1) if shares else counts
        new = dict(zip(found.levels, np.where(hidden[:, None], scaled, values).T, strict=True))
        for header in columns(settings, table, "responses", "weight"):
            old = table.counts(header)
            if header in columns(settings, table, "responses") or np.nanmedian(old / sizes.T) == 1:
                near = is_small(np.abs(old - total[:, 0]), threshold) & ~shares
                new[header] = np.where(hidden | near, total[:, 0], old)
        return table.rebuilt(~withheld, {x: _cells(table, x, y) for x, y in new.items()})

    units, real = np.arange(len(table)), np.hstack([sizes, counts])
    made = Protection(settings, units, real, withheld, low, high, stand_ins(low, high), filled)
    return replace(made, complete=_all_declared(settings))


def _cells(table: Table, header: str, values: Floats) -> Any:
    """Gaps keep their marks, and percentages their sign."""
    cells = [f"{100 * x:.10f}%" for x in values] if table.holds_percentages(header) else values
    return np.where(np.isnan(values), table.gaps(header).text, np.array(cells, object))


def _all_declared(settings: Any) -> bool:
    """A column whose role has no stated meaning could hold any count."""
    return not any(
        given(settings, name) and not (each.common or each.kind.means or each.kind.holds == "ids")
        for name, each in settings.parameters().items()
        if isinstance(each.kind, Role)
    )
