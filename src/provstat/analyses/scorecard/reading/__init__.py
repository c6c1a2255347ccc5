"""The table cut into indicators, each with the settings that FUNNEL would be given for it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from provstat.analyses.scorecard import Scorecard
from provstat.analyses.scorecard.reading.long import long_entries, long_roles
from provstat.analyses.scorecard.reading.per_indicator import Entry, PerIndicator
from provstat.analyses.scorecard.reading.wide import WIDE_ROLES, wide_roles
from provstat.errors import InputError
from provstat.inputs.benchmark import benchmark_rows
from provstat.inputs.roles import given
from provstat.results.fields import Better
from provstat.tables import Table

_ROLES = (
    *("events", "total", "exposure", "expected", "expected_rate", "score"),
    *("estimate", "standard_error", "interval_low", "interval_high"),
)


@dataclass(frozen=True, kw_only=True)
class Measure:
    """`table` has a ledger of its own, and as its totals the benchmark's row, if there is one."""

    name: str
    short_name: str
    table: Table
    settings: Scorecard
    better: Better | None
    target: float | None
    unit: str
    section: str


def read_measures(settings: Scorecard, table: Table) -> list[Measure]:
    for name in _ROLES:  # a wrong header is no fault of one indicator
        list(map(table.header, given(settings, name)))
    if settings.benchmark:
        totals = benchmark_rows(table, settings, settings.benchmark)
        table = replace(table, total_rows=np.asarray(totals.rows))
    if settings.is_wide:
        roles = wide_roles(settings, table)
        entries = [Entry(header, (header,), table.afresh()) for header in roles]
        each = PerIndicator(settings, table.header)
        return [_measure(settings, x, roles[x.name], each) for x in entries]
    if strays := [name for name in WIDE_ROLES if getattr(settings, name)]:
        raise InputError(
            f"`{strays[0]}` is for a wide table, whose columns are listed in `higher` and `lower`. "
            f"For a long one, use `{WIDE_ROLES[strays[0]]}`."
        )
    entries, resolve = long_entries(settings, table)
    each = PerIndicator(settings, resolve)
    return [_measure(settings, x, long_roles(settings, x.table), each) for x in entries]


def _measure(
    settings: Scorecard, entry: Entry, roles: dict[str, str], each: PerIndicator
) -> Measure:
    changes: dict[str, Any] = dict.fromkeys(_ROLES) | roles
    multiplier = each.number("multipliers", entry)
    per = settings.per if multiplier is None else multiplier
    if per is not None and per <= 0:
        raise InputError(f"`multipliers` gives '{entry.name}' {per:g}, but it must be above zero.")
    if "events" in roles and "estimate" not in roles:
        changes |= {"scale": None, "per": None if settings.covariates else per}
        if settings.is_wide:  # a mark need not occur in every column
            marks = set(map(str.casefold, entry.table.gaps(roles["events"]).names))
            own = {x: y for x, y in settings.suppressed.items() if x.casefold() in marks}
            changes["suppressed"] = own
    else:
        changes |= {"per": None, "event": None, "suppressed": {}, "pool": False}
        changes |= {"scale": None} if "events" in roles or "score" in roles else {}
    title = each.text("titles", entry)
    return Measure(
        name=title or entry.name,
        short_name=title or entry.aliases[-1],
        table=entry.table,
        settings=replace(settings, **changes),
        better=each.direction(entry),
        target=each.number("targets", entry),
        unit=each.text("units", entry),
        section=each.text("sections", entry),
    )
