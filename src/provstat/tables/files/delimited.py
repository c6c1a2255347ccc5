"""Text files with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections import Counter
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from provstat.errors import InputError
from provstat.tables import limits
from provstat.tables.grid import Grid, Row

_SEPARATORS = "\t;,|"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")  # those that Excel saves
_NOT_TEXT = (
    "This is not a text file or a workbook, or it has bytes that are not UTF-8, UTF-16 or "
    "Windows-1252 text. Save it as 'CSV UTF-8' or .xlsx."
)
_OPENING_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 24


def text_grid(raw: bytes) -> Grid:
    data = raw if raw.isascii() else _as_utf8(raw)
    opening = data[:_OPENING_BYTES].decode(errors="ignore")
    if "\0" in opening:
        raise InputError(_NOT_TEXT)
    separator, usual = _separator(opening)
    lines = data.count(b"\n")
    limits.refuse_shape(lines, usual)
    columns, odd = _parse(data, separator, usual)
    height = len(columns[0]) + len(odd)
    if b'"' in data and (lines > height or data.count(b'"') % 2):
        _refuse_open_quotes(data, separator)
    width = max([usual, *map(len, odd.values())])
    limits.refuse_shape(height, width)
    order = np.arange(height if odd else 0)
    order[np.argsort(np.isin(order, list(odd)), kind="stable")] = order.copy()

    @cache
    def read_column(index: int) -> Any:
        if not odd:
            return columns[index]
        even = columns[index].chunks if index < usual else [pa.nulls(len(columns[0]), pa.string())]
        extra = pa.array([row[index] if index < len(row) else "" for row in odd.values()])
        return pa.chunked_array([*even, extra], pa.string()).take(order)

    def read_rows(start: int, stop: int) -> list[Row]:
        cells = [read_column(index)[start:stop].to_pylist() for index in range(width)]
        return list(zip(*cells, strict=True))

    sizes = np.full(len(order), usual)
    sizes[list(odd)] = [len(cells) for cells in odd.values()]
    return Grid(
        height,
        width,
        read_rows,
        read_column,
        decimal_mark="unknown" if separator == ";" else ".",
        row_sizes=sizes if odd else None,
    )


def _as_utf8(raw: bytes) -> bytes:
    import chardet

    # The only accent may be on the last row, so all of the file is looked at.
    found = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw))
    try:
        return raw.decode(found["encoding"] or "ascii").encode()
    except UnicodeDecodeError as error:
        raise InputError(_NOT_TEXT) from error


def _separator(opening: str) -> tuple[str, int]:
    """The separator that cuts the most rows into the same number of cells, and that number."""
    declared = re.match(r'"?sep=(.)', opening)
    best = (0, 1, ",")
    for separator in declared[1] if declared and declared[1] in _SEPARATORS else _SEPARATORS:
        sizes = Counter(size for size in _row_sizes(opening, separator) if size > 1)
        for size, rows in sizes.items():
            # Decimal commas can be as regular as the semicolons between them, but not more so.
            if rows > best[0] or (rows == best[0] and separator == best[2] and size > best[1]):
                best = (rows, size, separator)
    return best[2], best[1]


def _row_sizes(opening: str, separator: str) -> list[int]:
    rows = csv.reader(io.StringIO(opening[: csv.field_size_limit()], None), delimiter=separator)
    return [len(row) for row in islice(rows, 200)]


def _parse(data: bytes, separator: str, width: int) -> tuple[list[Any], dict[int, list[str]]]:
    """The columns of the rows that have the usual width, and the other rows by position."""
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        return table.columns, {
            at: next(csv.reader(io.StringIO(text, None), delimiter=separator), [])
            for at, text in odd.items()
        }
    except (pa.ArrowInvalid, csv.Error) as error:
        _refuse_open_quotes(data, separator)
        raise InputError(f"The file could not be read as a table of text: {error}.") from error


def _refuse_open_quotes(data: bytes, separator: str) -> None:
    """A quote that is never closed would swallow the rows after it."""
    rows = csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8"), delimiter=separator, strict=True)
    line = 0
    try:
        for _ in rows:
            line = rows.line_num
    except csv.Error as error:
        raise InputError(
            f"A quotation mark on line {line + 1:,} is not closed properly. Close it, or remove it."
        ) from error
