"""A new workbook for a user's own file: a copy of its table, and a setup sheet to fill in."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from provstat.arguments import as_text
from provstat.declaration import Analysis
from provstat.errors import InputError
from provstat.report.book import LAST_ROW, Book, Sheet, write_cell, write_column
from provstat.setup_sheet.writing import add_setup_sheet
from provstat.tables import Table
from provstat.tables.values.cells import is_number

_DATA_SHEET = "Data"
_MOST_ROWS = LAST_ROW - 1


def add_data_and_setup(book: Book, analysis: type[Analysis], table: Table) -> None:
    if len(table) > _MOST_ROWS:
        raise InputError(
            f"A sheet holds {_MOST_ROWS:,} rows, and this table has {len(table):,}. "
            f"Run it straight from the file, with: provstat {analysis.name()}"
        )
    add_setup_sheet(book, analysis, table, _DATA_SHEET)
    add_data_sheet(book, _DATA_SHEET, ([each, *_cells(table, each)] for each in table.headers))


def add_data_sheet(book: Book, name: str, columns: Iterable[Sequence[Any]]) -> Sheet:
    """Each column is its header and then its values."""
    sheet = book.add_sheet(name)
    for column, (header, *values) in enumerate(columns):
        longest = max(len(str(value)) for value in [header, *values])
        sheet.set_column(column, column, min(longest + 3, 32))
        side = "right" if any(map(is_number, values)) else "left"
        look: dict[str, Any] = {"align": side, "indent": 1}
        write_cell(sheet, 0, column, header, book.format("header", **look))
        write_column(sheet, 1, column, values, repeat(book.format(**look)))
    sheet.freeze_panes(1, 1)
    sheet.repeat_rows(0)
    return sheet


def _cells(table: Table, header: str) -> list[Any]:
    """A cell becomes a number only if it reads the same as one: 010001 and 78% stay text."""
    column, written = table.whole.column(header), table.written(header)
    numerals = column.numerals.values
    percentages = table.holds_percentages(header)

    def cell(code: int, number: float) -> Any:
        text = written.names[code] if code >= 0 else None
        if text is None or not np.isfinite(number):
            return text
        if percentages and ("%" not in text or column.decimal_mark == ","):
            return f"{100 * number:.13g}%"
        decimal_comma = column.decimal_mark == "," and not {",", "."}.isdisjoint(text)
        same = text in (as_text(number), f"{number:.15g}") and len(text.partition(".")[0]) < 16
        return number if same or decimal_comma else text

    return list(map(cell, written.codes.tolist(), numerals.tolist()))
