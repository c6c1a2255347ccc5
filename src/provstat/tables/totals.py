"""Rows that would count everybody twice: totals, and subtotals among their parts."""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from provstat.errors import InputError
from provstat.methods.arrays import Bools, Floats
from provstat.tables.table import Table
from provstat.tables.values.labels import Labels

_TOLERANCE = 0.01
_MOST_TIERS = 8
_LONG_ODDS = 300
_TOTAL_REASON = "A total of the other rows"
_TOTAL_LABELS = ["total", "totals", "total:", "grand total", "average", "all providers"]
_TOTAL = re.compile(
    r"((grand|overall|national|england) )?totals?:?|sum|overall|national|nation|england|statewide"
    r"|all( (providers|hospitals|practices|areas|plans|trusts|sites))?",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r".*\bsub-?total\b.*|.+\btotal:?|total( for| of|:| -) .+", re.IGNORECASE)
_TIER_HEADER = re.compile(r"type|level|tier|geograph|breakdown", re.IGNORECASE)
_UPPER_TIER = re.compile(r"(.+ )?regions?|country|nation(al)?|england|(sub-?)?total", re.IGNORECASE)


def drop_labelled_totals(table: Table, provider: str | None) -> Table:
    """Leave out a provider called "Total", and a last row that alone starts with that word."""
    totals = table.matches(provider, _TOTAL_LABELS) if provider else np.zeros(len(table), bool)
    first = table.whole.columns[0]
    last = first.text_at(np.array([len(table.whole.row_numbers) - 1])).names[0]
    if last.lower() in _TOTAL_LABELS and first.labels.sizes()[first.named([last])].sum() == 1:
        totals |= table.matches(first.header, [last])
    if totals.any():
        row = table.row_numbers[totals][0]
        table.note(f"A row labelled as the total of the other rows, like row {row}, is left out.")
    return table.drop(totals, _TOTAL_REASON)


def drop_totals(table: Table, provider: str | None, counts: Sequence[str]) -> Table:
    """Leave out a row that is the sum of the others. Refuse a table with subtotals mixed in."""
    if len(table) < 3 or not counts:
        return table
    values = np.column_stack(
        [
            table.numbers(name) if table.holds_percentages(name) else table.counts(name)
            for name in counts
        ]
    )
    values = values[:, np.nansum(values, axis=0) > 0]
    if not values.size:
        return table
    known = np.nan_to_num(values)
    largest = int(np.argmax((known / known.sum(axis=0)).sum(axis=1)))
    ids = table.written(provider) if provider else Labels(np.zeros(len(table), int), [""])
    name = ids.names[ids.codes[largest]]
    if _is_total(
        values, largest, named=bool(_TOTAL.fullmatch(name)) or (not name and bool(provider))
    ):
        whom = f"Row {table.row_numbers[largest]}" + (f" ('{name}')" if name else "")
        table.note(f"{whom} is the total of the other rows, so it was left out.")
        keep = np.arange(len(table)) != largest
        table, known, ids = (
            table.drop(~keep, _TOTAL_REASON),
            known[keep],
            ids.take(keep),
        )
    _refuse_tiers(table, known, counts)
    if provider:
        _refuse_named_totals(table, provider, ids, known)
    return table


def drop_named_totals(table: Table, names: Sequence[str], size: Floats) -> Table:
    """For totals that do not add up: among estimates, or where many counts are missing.

    A row called "England" or "All hospitals" in one of the `names` columns is left out, unless its
    `size` is that of an ordinary provider. A tier of large rows marked "Region" is refused.
    """
    ordinary = size < np.nansum(size) / 6
    called = np.zeros(len(table), dtype=bool)
    for name in names:
        ids = table.written(name)
        candidates = np.unique(ids.codes[~ordinary])
        alone = candidates[ids.sizes()[candidates] == 1].tolist()
        called |= np.isin(ids.codes, [code for code in alone if _TOTAL.fullmatch(ids.names[code])])
    table = table.drop(called, _TOTAL_REASON)
    _refuse_named_tiers(table, size[~called])
    return table


def _is_total(values: Floats, row: int, *, named: bool) -> bool:
    own = values[row]
    others = np.nansum(np.delete(values, row, axis=0), axis=0)
    equal = np.abs(own - others) <= _TOLERANCE * own
    # A total includes the counts that were suppressed in the other rows.
    exceeds = (own >= others) & np.isnan(values).any(axis=0)
    fits = (equal | exceeds | np.isnan(own)).all()
    # Among three or four providers, one can equal the rest by chance.
    telling = (len(values) - 1) * equal.sum() >= 5 and _beyond_chance(own[equal], values)
    return bool(fits and equal.any() and (named or telling))


def _beyond_chance(sums: Floats, values: Floats) -> bool:
    """Small sums, and sums of round numbers, often coincide."""
    step = np.gcd.reduce(np.nan_to_num(values).astype(np.int64), axis=None)
    return bool(np.log1p(sums / max(step, 1)).sum() >= np.log(_LONG_ODDS))


def _refuse_tiers(table: Table, values: Floats, counts: Sequence[str]) -> None:
    """Regions and their counties add up to the same totals, on very different numbers of rows."""
    size = np.sort(values[:, np.argmax(values.sum(axis=0))])
    if len(size) < 5 or size[-(len(size) // 3 + 1) :].sum() < 0.49 * size.sum():
        return
    for header in table.headers:
        tiers = table.written(header)
        if not 1 < len(tiers.names) <= _MOST_TIERS or header in map(table.header, counts):
            continue
        rows = tiers.sizes()
        sums = np.eye(len(rows))[tiers.codes].T @ values
        for upper, lower in permutations(range(len(rows)), 2):
            if 2 * rows[upper] > rows[lower] or not _same_sums(sums, upper, lower, rows[upper]):
                continue
            if _UPPER_TIER.fullmatch(tiers.names[upper]) or _beyond_chance(sums[upper], values):
                finest = tiers.names[int(np.argmax(rows))]
                raise InputError(
                    f"Totals and their parts are mixed together: the rows where '{header}' is "
                    f"'{tiers.names[upper]}' add up to the same as those where it is "
                    f"'{tiers.names[lower]}'. Keep one kind with `where`, such as "
                    f'"{header}={finest}".'
                )


def _refuse_named_tiers(table: Table, size: Floats) -> None:
    known = ~np.isnan(size)
    if not known.any():
        return
    for header in filter(_TIER_HEADER.search, table.headers):
        tiers = table.written(header)
        finest = int(np.argmax(tiers.sizes()))
        for code, name in enumerate(tiers.names[:_MOST_TIERS]):
            upper, lower = known & (tiers.codes == code), known & (tiers.codes == finest)
            if not (_UPPER_TIER.fullmatch(name) and upper.any() and lower.any()):
                continue
            if np.median(size[upper]) > 2 * np.median(size[lower]):
                raise InputError(
                    f"Totals and their parts are mixed together: '{header}' has both '{name}' and "
                    f"'{tiers.names[finest]}'. Keep one kind with `where`, such as "
                    f'"{header}={tiers.names[finest]}".'
                )


def _same_sums(sums: Floats, upper: int, lower: int, rows: int) -> bool:
    if (sums[upper] < 0.2 * sums.sum(axis=0)).any():
        return False
    # Two kinds of provider can match to 1% by chance. One row and a whole tier hardly can.
    tolerance = _TOLERANCE if rows == 1 else _TOLERANCE / 5 if sums.shape[1] > 1 else 1e-6
    return bool((np.abs(sums[upper] - sums[lower]) <= tolerance * sums[upper]).all())


def _refuse_named_totals(table: Table, provider: str, ids: Labels, values: Floats) -> None:
    size = values.sum(axis=1)
    large: Bools = size > 1.5 * np.median(size)
    named = [
        code
        for code in np.unique(ids.codes[large]).tolist()
        if _TOTAL.fullmatch(ids.names[code]) or _SUBTOTAL.fullmatch(ids.names[code])
    ]
    table.refuse(
        provider,
        np.isin(ids.codes, named),
        "has totals among its providers",
        "Leave them out with `exclude`.",
    )
