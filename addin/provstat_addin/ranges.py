"""A live Excel range as a `Grid`, whose cells cross to Python only when they are asked for."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import chain, compress, count, repeat
from operator import is_
from types import NoneType
from typing import Any

import xlwings as xw

from provstat import InputError
from provstat.tables.grid import Formats, Grid, Row, fills_merged_rows
from provstat.tables.values.cells import is_number
from provstat_addin import places

ERRORS = {
    2000: "#NULL!",
    2007: "#DIV/0!",
    2015: "#VALUE!",
    2023: "#REF!",
    2029: "#NAME?",
    2036: "#NUM!",
    2042: "#N/A",
    2043: "#GETTING_DATA",
    2045: "#SPILL!",
    2046: "#CONNECT!",
    2047: "#BLOCKED!",
    2048: "#UNKNOWN!",
    2049: "#FIELD!",
    2050: "#CALC!",
    2051: "#BUSY!",
}
_PLAIN = {float, str, bool, NoneType}
_MOST_FORMAT_QUESTIONS = 200

# A range beyond these sizes is cut to the part of the sheet that is in use.
_TALL, _WIDE = 1000, 100


def table_grid(cells: xw.Range) -> Grid:
    """The cells as data. Within an Excel Table they gain its header and lose its totals row."""
    block = _Block.of(cells)
    table = cells.table
    body = table.data_body_range if table is not None else None
    if body is None:
        return block.grid()
    top, bottom = block.top, block.bottom
    if top == body.row and table.show_headers:
        top -= 1
    if bottom == body.row + body.shape[0] and table.show_totals:
        bottom -= 1
    return _Block(block.sheet, top, block.left, bottom, block.right).grid()


def grid_of(cells: xw.Range) -> Grid:
    """Just these cells. Whole columns and rows stop where the sheet's contents do."""
    return _Block.of(cells).grid()


def plain_rows(values: Any) -> Sequence[Row]:
    """A value, a row or rows as COM delivers them, as rows of the cells that a `Grid` holds."""
    return [[_plain(cell) for cell in row] for row in _as_rows(values)]


@dataclass(frozen=True, slots=True)
class _Block:
    """A rectangle of a sheet, by its inclusive row and column numbers."""

    sheet: xw.Sheet
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, cells: xw.Range) -> "_Block":
        if "," in (address := cells.address):
            raise InputError(
                f"{address.replace('$', '')} is several ranges. Give one block of cells: columns "
                "that are not named are not used."
            )
        top, left, (height, width) = cells.row, cells.column, cells.shape
        if height > _TALL or width > _WIDE:
            used = cells.sheet.used_range
            if height > _TALL:
                height = max(min(height, used.row + used.shape[0] - top), 1)
            if width > _WIDE:
                width = max(min(width, used.column + used.shape[1] - left), 1)
        return cls(cells.sheet, top, left, top + height - 1, left + width - 1)

    def grid(self) -> Grid:
        column = cache(self._column)
        return Grid(
            height=self.bottom - self.top + 1,
            width=self.right - self.left + 1,
            read_rows=cache(self._rows),
            read_column=column,
            read_format=cache(lambda index: self._formats(index, column(index))),
            sheet=self.sheet.name,
            top=self.top,
            left=self.left,
        )

    def _rows(self, start: int, stop: int) -> Sequence[Row]:
        corners = (self.top + start, self.left), (self.top + stop - 1, self.right)
        return _values(self.sheet.range(*corners))

    def _strip(self, index: int, first: int, last: int) -> xw.Range:
        column = self.left + index
        return self.sheet.range((self.top + first, column), (self.top + last, column))

    def _column(self, index: int) -> Row:
        cells = list(chain.from_iterable(_values(self._strip(index, 0, self.bottom - self.top))))
        blanks = compress(count(1), map(is_, cells[1:], repeat(None)))
        gaps = [at for at in blanks if fills_merged_rows(cells[at - 1], leads=index == 0)]
        if gaps and self._strip(index, gaps[0], gaps[-1]).merge_cells is not False:
            for at in gaps:
                stop = min(
                    at - 1 + self._strip(index, at - 1, at - 1).merge_area.shape[0], len(cells)
                )
                cells[at:stop] = [cells[at - 1]] * (stop - at)
        return cells

    def _formats(self, index: int, cells: Row) -> Formats:
        """Excel gives a range's format only if all its cells share it, so mixed ones are halved.

        Where formats change too often for that, the first number's stands for the whole column.
        """
        first = next((at for at, cell in enumerate(cells) if type(cell) is float), None)
        if first is None:
            return None
        shared = self._strip(index, first, len(cells) - 1).number_format
        if isinstance(shared, str) and shared:
            return shared
        numbers = [at for at, cell in enumerate(cells) if type(cell) is float]
        formats: list[str | None] = [None] * len(cells)
        pending = [numbers]
        for _ in range(_MOST_FORMAT_QUESTIONS):
            rows = pending.pop()
            shared = self._strip(index, rows[0], rows[-1]).number_format
            if isinstance(shared, str) and shared:
                formats[rows[0] : rows[-1] + 1] = [shared] * (rows[-1] - rows[0] + 1)
            elif len(rows) > 1:
                pending += [rows[len(rows) // 2 :], rows[: len(rows) // 2]]
            if not pending:
                return formats
        return formats[numbers[0]]


def _values(cells: xw.Range) -> Sequence[Row]:
    """xlwings' own reading makes errors into blanks or numbers, and rounds currency."""
    if places.on_mac():
        values, shown = cells.api.value.get(), cells.api.string_value.get()
        return [
            list(map(_on_mac, *pair))
            for pair in zip(_as_rows(values), _as_rows(shown), strict=True)
        ]
    rows = _as_rows(cells.api.Value)
    kinds = set(map(type, chain.from_iterable(rows)))
    if kinds <= _PLAIN:
        return rows
    if Decimal in kinds:
        rows = [
            [exact if type(cell) is Decimal else cell for cell, exact in zip(*pair, strict=True)]
            for pair in zip(rows, _as_rows(cells.api.Value2), strict=True)
        ]
    return plain_rows(rows)


def _as_rows(values: Any) -> Sequence[Row]:
    if not isinstance(values, tuple | list):
        return [[values]]
    return values if isinstance(values[0], tuple | list) else [values]


def _plain(cell: Any) -> Any:
    """COM gives every number as a float, so a whole number is an error's code."""
    if type(cell) is int:
        return ERRORS.get(cell & 0xFFFF, "#UNKNOWN!")
    if isinstance(cell, datetime.datetime):
        return datetime.datetime(*cell.timetuple()[:6])
    return cell


def _on_mac(value: Any, shown: str) -> Any:
    """AppleScript gives an error no value, so only the text that it shows tells it from a blank."""
    if is_number(value):
        return float(value)
    if isinstance(value, str | bool | datetime.datetime) and value != "":
        return value
    return shown if str(shown).startswith("#") else None
