"""Protecting a table with a row for each patient."""

from dataclasses import replace
from typing import Any

import numpy as np

from provstat.inputs.roles import headers
from provstat.methods.arrays import Floats, Ints
from provstat.methods.disclosure import Tally, stand_ins
from provstat.pipeline.hiding.protection import Protection, columns, outcomes
from provstat.tables import Table

_MOST_LEVELS = 8  # with more, a mean and its interval are too few equations for the counts


def units_of(settings: Any, table: Table) -> Ints:
    """Each provider's rows within each period or other stratum."""
    ids = table.ids(settings.provider, *headers(settings, table, "stratum")).in_order()
    return ids.codes % (len(ids.names) + 1)


def as_counts(settings: Any, table: Table) -> tuple[Any, Table]:
    """Events and their total, with a row for each unit."""
    events = table.binary(settings.events, settings.event)
    table, events = table.take(~np.isnan(events)), events[~np.isnan(events)]
    _, first, units = np.unique(units_of(settings, table), return_index=True, return_inverse=True)
    total = "Patients counted" if "patients" in map(str.casefold, table.headers) else "Patients"
    cells = {table.header(settings.events): np.bincount(units, events), total: np.bincount(units)}
    return replace(settings, total=total, event=None), table.take(first).rebuilt(True, cells)


def protect_patients(settings: Any, table: Table, threshold: int) -> Protection:
    units, names = units_of(settings, table), outcomes(settings, table)
    tallies = [Tally.of(units, _levels(settings, table, x), threshold) for x in names]
    low, high, real = (np.hstack([getattr(x, y) for x in tallies]) for y in ("low", "high", "real"))
    withheld = np.any([x.too_few for x in tallies], axis=0)
    widths = [x.low.shape[1] for x in tallies]
    # Costs may be claim lines, and an episode would cost less without another provider's line.
    dropped = withheld[units] & (max(widths) > 1)
    order = np.random.default_rng(settings.seed).permutation(len(table))

    def filled(wanted: Floats) -> Table:
        parts = zip(names, tallies, np.hsplit(wanted, np.cumsum(widths)[:-1]), strict=True)
        return table.rebuilt(~dropped, {}, {x: y.donors(z, order) for x, y, z in parts})

    likely = np.hstack([stand_ins(x.low, x.high, x.real[:, :1]) for x in tallies])
    return Protection(settings, units, real, withheld, low, high, likely, filled)


def _levels(settings: Any, table: Table, name: str) -> Ints:
    """−1 for a gap. A measurement has just one level, so that only its patients are counted."""
    if name in columns(settings, table, "events"):
        happened = table.binary(name, getattr(settings, "event", None))
        return np.nan_to_num(happened, nan=-1).astype(int)
    if table.holds_numbers(name) and len(np.unique(table.peek(name))) > _MOST_LEVELS:
        return np.where(table.gaps(name).gaps, 0, -1)
    return table.ids(name).in_order().codes
