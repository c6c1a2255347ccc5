"""What each column holds."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from provstat.tables.ledger import by_kind
from provstat.tables.table import Table
from provstat.tables.values.cells import cell_text
from provstat.tables.values.numerals import Kind

Holding = Literal["numbers", "percentages", "yes/no", "text", "empty"]

_SAMPLES = 3
_LONG_DECIMAL = re.compile(r"^(-?\d+\.0*\d{4})\d{3,}$")


@dataclass(frozen=True, slots=True)
class Profile:
    """`gaps` counts each mark. An analysis will refuse `codes`, which stand apart, and `faults`."""

    letter: str
    header: str
    kind: Holding
    samples: list[str]
    distinct: int
    gaps: dict[str, int]
    codes: list[str]
    faults: list[str]


def describe(table: Table) -> list[Profile]:
    """A profile of every column. Nothing is refused, and nothing is added to the table's notes."""
    return [_profile(table.afresh(), header) for header in table.headers]


def _profile(table: Table, header: str) -> Profile:
    column = table.whole.column(header)
    marks = table.gaps(header)
    rows = np.arange(len(table.whole.row_numbers))[table.rows][marks.gaps]
    kind = _kind(table, header) if len(rows) else "empty"
    numeric = kind in ("numbers", "percentages")
    if numeric:
        distinct = len(np.unique(column.numerals.values[rows]))
    else:
        distinct = len(np.unique(column.labels.codes[rows]))
    codes = [] if column.all_real or kind == "text" else column.codes_apart(counts=False)
    faulty = rows[column.numerals.kinds[rows] > (Kind.GAP if numeric else Kind.TEXT)]
    samples = [
        _LONG_DECIMAL.sub(r"\1", text) for text in column.text_at(rows[:200]).names[:_SAMPLES]
    ]
    return Profile(
        table.letter(header),
        header,
        kind,
        samples,
        distinct,
        by_kind(marks),
        [*map(cell_text, codes)],
        column.text_at(faulty[:200]).names[:_SAMPLES],
    )


def _kind(table: Table, header: str) -> Holding:
    if table.holds_percentages(header) and table.holds_numbers(header):
        return "percentages"
    if table.holds_binary(header):
        return "yes/no"
    return "numbers" if table.holds_numbers(header) else "text"
