"""XlsxWriter, with cells kept by column and turned into XML a sheet at a time.

Through its public methods, the cells alone take longer than a whole run does this way,
and numbers are rounded to 16 digits. It still writes formulas, rich text and all but the cells.
Every use of its private methods is in this file, so its minor version is pinned, and a test
compares our files with its own.
"""

import math
from collections.abc import Callable, Sequence
from io import BytesIO, StringIO
from itertools import chain, repeat
from types import NoneType
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.chart_scatter import ChartScatter
from xlsxwriter.packager import Packager
from xlsxwriter.utility import xl_col_to_name

_BLANK, _NUMBER, _TEXT, _BOOLEAN = range(4)
_OPENINGS = ['"/>', '"><v>', '" t="s"><v>', '" t="b"><v>']  # what follows each kind's style
_CLOSINGS = ["", *["</v></c>"] * 3]
_LONGEST_TEXT = 32_767  # in UTF-16
_STRING = pa.large_string()


class Sheet(xlsxwriter.worksheet.Worksheet):  # type: ignore[misc]
    """`values` and `formats` have a list for each column, from the top row down."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[int, list[Any]] = {}
        self.formats: dict[int, list[Any]] = {}
        self._row_xml: dict[int, str] = {}

    def put(self, top: int, column: int, values: Sequence[Any], formats: Sequence[Any]) -> None:
        end = top + len(values)
        if end > self.xls_rowmax or column >= self.xls_colmax:
            raise ValueError(f"No sheet reaches row {end:,} of column {column + 1:,}.")
        for columns, new in ((self.values, values), (self.formats, formats)):
            held = columns.setdefault(column, [])
            held.extend(repeat(None, top - len(held)))
            held[top:end] = new

    def make_xml(self) -> None:
        """Called before the workbook closes, since it adds to the workbook's strings and styles."""
        own = {
            (column, row): self._xml_of(row, column, cell)
            for row, cells in self.table.items()
            for column, cell in cells.items()
        }
        for column, row in own:
            self.put(row, column, [0], [None])  # holds its place
        rows, columns, cells = self._cells()
        if not len(cells):
            return
        self._check_dimensions(rows.min(), columns.min())
        self._check_dimensions(rows.max(), columns.max())
        if own:
            places = columns * self.xls_rowmax + rows
            mask = np.isin(places, [column * self.xls_rowmax + row for column, row in own])
            cells = pc.replace_with_mask(cells, mask, _strings([own[x] for x in sorted(own)]))
        order = np.argsort(rows, kind="stable")
        used, starts = np.unique(rows[order], return_index=True)
        by_row = pa.LargeListArray.from_arrays(np.append(starts, len(order)), cells.take(order))
        joined = pc.binary_join(by_row, pa.scalar("", _STRING)).to_numpy(zero_copy_only=False)
        self._row_xml = dict(zip(used.tolist(), joined, strict=True))

    def _cells(self) -> tuple[Any, Any, Any]:
        """The row, column and XML of each cell, column by column."""
        used = sorted(self.values)
        lengths = [len(self.values[column]) for column in used]
        rows = np.concatenate([np.arange(length) for length in [0, *lengths]])
        columns = np.repeat(np.array(used, int), lengths)
        formats = list(chain.from_iterable(self.formats[column] for column in used))
        styles = _looked_up(formats, lambda format: format._get_xf_index() if format else 0)
        kinds, numbers = self._coded(list(chain.from_iterable(self.values[x] for x in used)))
        kept = (kinds != _BLANK) | (styles > 0)
        rows, columns, styles, kinds, numbers = (
            each[kept] for each in (rows, columns, styles, kinds, numbers)
        )
        starts = [f'<c r="{xl_col_to_name(x)}' for x in range(max(used, default=0) + 1)]
        cells = _joined(
            _strings(starts).take(columns),
            pa.array(rows + 1),
            '" s="',
            pa.array(styles),
            _strings(_OPENINGS).take(kinds),
            pa.array(numbers, mask=kinds == _BLANK),
            _strings(_CLOSINGS).take(kinds),
        )
        return rows, columns, cells

    def _coded(self, values: list[Any]) -> tuple[Any, Any]:
        """Each value's kind, and the number that stands for it in the file."""
        kinds = _looked_up(list(map(type, values)), _kind)
        cells, numbers = np.fromiter(values, object, len(values)), np.zeros(len(values))
        numeric = (kinds == _NUMBER) | (kinds == _BOOLEAN)
        numbers[numeric] = cells[numeric]
        for sign, word in ((1, "infinity"), (-1, "-infinity")):
            infinite = numbers == sign * np.inf
            kinds[infinite], cells[infinite] = _TEXT, word
        text = kinds == _TEXT
        references = self.str_table.count
        numbers[text] = _looked_up(cells[text].tolist(), self._string_index)
        kinds[np.isnan(numbers) | (text & (numbers < 0))] = _BLANK
        self.str_table.count = references + np.count_nonzero(kinds == _TEXT)
        return kinds, numbers

    def _string_index(self, text: str) -> int:
        """Its place among the workbook's strings, or −1 if it is empty."""
        if len(text) > _LONGEST_TEXT // 2:
            units = text.encode("utf-16-le", "replace")
            text = units[: 2 * _LONGEST_TEXT].decode("utf-16-le", "ignore")
        return int(self.str_table._get_shared_string_index(text)) if text else -1

    def _xml_of(self, row: int, column: int, cell: Any) -> str:
        self.fh = StringIO()
        self._write_cell(row, column, cell)
        return self.fh.getvalue()

    def _write_blank(self, row: int, column: int, _: Any, format: Any = None) -> int:
        self.put(row, column, [None], [format])
        return 0

    def _write_rows(self) -> None:
        for row in sorted({*self._row_xml, *self.row_info}):
            if row in self.row_info:
                self._write_row(row, None, self.row_info[row])
                self.fh.write(f"{self._row_xml.pop(row, '')}</row>")
            else:
                self.fh.write(f'<row r="{row + 1}">{self._row_xml.pop(row)}</row>')

    def _get_range_data(self, top: int, column: int, bottom: int, _: int) -> list[Any]:
        """What a chart caches of a column, for programs that do not read the cells."""
        values = self.values.get(column, [])[top : bottom + 1]
        values += [None] * (bottom + 1 - top - len(values))
        for row, cells in self.table.items():
            if top <= row <= bottom and column in cells:
                values[row - top] = cells[column].value
        return [None if isinstance(x, float) and not math.isfinite(x) else x for x in values]


class Scatter(ChartScatter):  # type: ignore[misc]
    def _write_num_cache(self, data: Sequence[float | None]) -> None:
        numbers = np.array(data, float)
        known = np.flatnonzero(~np.isnan(numbers))
        points = _joined(
            '<c:pt idx="', pa.array(known), '"><c:v>', pa.array(numbers[known]), "</c:v></c:pt>"
        )
        self._xml_start_tag("c:numCache")
        self._write_format_code("General")
        self._write_pt_count(len(numbers))
        self.fh.write("".join(points.to_numpy(zero_copy_only=False)))
        self._xml_end_tag("c:numCache")


class Workbook(xlsxwriter.Workbook):  # type: ignore[misc]
    worksheet_class = Sheet

    def __init__(self) -> None:
        # In memory, or XlsxWriter would leave patient data in temporary files.
        super().__init__(BytesIO(), {"in_memory": True})
        self._packager = _Parts()

    def add_scatter(self) -> Scatter:
        chart = Scatter({"subtype": "straight"})
        chart.embedded = True
        self.charts.append(chart)
        return chart

    def parts(self) -> dict[str, bytes]:
        """The files that make up the .xlsx. Nothing can be added afterwards."""
        if not self.fileclosed:
            for sheet in self.worksheets():
                sheet.make_xml()
            self.close()
        return self._packager.parts

    def _get_packager(self) -> Packager:
        return self._packager


class _Parts(Packager):  # type: ignore[misc]
    """Keeps the parts back from XlsxWriter's zip file, whose compression cannot be chosen."""

    def _create_package(self) -> list[Any]:
        self.parts: dict[str, bytes] = {
            name: part.getvalue() if binary else part.getvalue().encode()
            for part, name, binary in super()._create_package()
        }
        return []


def format_key(format: Any) -> str:
    """Equal for formats that look alike, in any workbook."""
    return format._get_format_key() if format else ""


def zipped(parts: dict[str, bytes]) -> bytes:
    """At the lightest compression, which is far quicker for about a quarter more bytes."""
    output = BytesIO()
    with ZipFile(output, "w") as archive:
        for name, part in parts.items():
            archive.writestr(ZipInfo(name), part, ZIP_DEFLATED, compresslevel=1)
    return output.getvalue()


def _kind(cls: type) -> int:
    kinds: dict[type, int] = {NoneType: _BLANK, str: _TEXT, bool: _BOOLEAN, np.bool_: _BOOLEAN}
    return next((kind for base, kind in kinds.items() if issubclass(cls, base)), _NUMBER)


def _looked_up(keys: list[Any], number: Callable[[Any], int]) -> Any:
    """`number` is called once for each distinct key."""
    numbers = {key: number(key) for key in dict.fromkeys(keys)}
    return np.fromiter(map(numbers.__getitem__, keys), int, len(keys))


def _strings(texts: Sequence[str]) -> Any:
    return pa.array(texts, _STRING)


def _joined(*pieces: Any) -> Any:
    """Arrow writes each number with the fewest digits that read back as the same number."""
    texts = [pa.scalar(x, _STRING) if isinstance(x, str) else x.cast(_STRING) for x in pieces]
    return pc.binary_join_element_wise(*texts, pa.scalar("", _STRING), null_handling="skip")
