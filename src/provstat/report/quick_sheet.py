"""A worksheet that takes short cuts with long columns, since users wait for the workbook.

It leans on XlsxWriter's internals, so a test checks that the file is unchanged by them.
"""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import CellNumberTuple, CellStringTuple, Worksheet

_letters = cache(xl_col_to_name)


class QuickSheet(Worksheet):  # type: ignore[misc]
    def write_plain(
        self, first_row: int, column: int, values: Iterable[Any], formats: Iterable[Any]
    ) -> list[tuple[int, Any, Any]]:
        """Write finite numbers and plain text, and give the row, value and format of the rest."""
        others, table, last = [], self.table, None
        place_of = self.str_table._get_shared_string_index
        rows = range(first_row, self.xls_rowmax)
        for row, value, format in zip(rows, values, formats, strict=False):
            kind = type(value)
            if (kind is float or kind is int) and math.isfinite(value):
                table[row][column], last = CellNumberTuple(value, format), row
            elif kind is str and 0 < len(value) <= self.xls_strmax and value[0] != "<":
                table[row][column], last = CellStringTuple(place_of(value), format), row
            else:
                others.append((row, value, format))
        if last is not None:
            self._check_dimensions(first_row, column)
            self._check_dimensions(last, column)
        return others

    def _write_cell(self, row: int, col: int, cell: Any) -> None:
        kind = type(cell)
        if not cell.format or (kind is not CellNumberTuple and kind is not CellStringTuple):
            super()._write_cell(row, col, cell)
            return
        style = cell.format.xf_index or cell.format._get_xf_index()
        value = f"><v>{cell[0]:.16G}" if kind is CellNumberTuple else f' t="s"><v>{cell[0]}'
        self.fh.write(f'<c r="{_letters(col)}{row + 1}" s="{style}"{value}</v></c>')
