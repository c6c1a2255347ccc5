"""Where the table lies among titles, headers, blank rows and footnotes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from provstat.errors import InputError
from provstat.methods.arrays import Bools, Ints
from provstat.tables.grid import DecimalMark, Grid, Row
from provstat.tables.layout.footer import end_of_data
from provstat.tables.layout.sample import SAMPLE_ROWS, Sample
from provstat.tables.layout.top import first_data_row, header_span
from provstat.tables.values.cells import cell_text, is_number, text_array, tidy
from provstat.tables.values.numerals import decimal_mark_of


@dataclass(frozen=True, eq=False)
class Layout:
    """Rows count from 0 within the grid. The data lie from `start` up to `stop`."""

    header: NDArray[Any]  # the text of the header's rows
    header_start: int
    start: int
    stop: int
    titles: Ints
    footnotes: Ints
    used: Bools  # the columns that hold anything in the header or the first rows
    decimal_mark: DecimalMark


def find_layout(grid: Grid, header_rows: int | None) -> Layout:
    rows = _opening_rows(grid, (header_rows or 0) + SAMPLE_ROWS)
    sample = Sample.of(rows, grid.width)
    if not sample.filled.any():
        raise InputError("The table is empty. It needs a header row with rows of data below it.")
    start = first_data_row(sample, grid.top) if header_rows is None else header_rows
    stop, footnotes = end_of_data(grid, start, sample)
    if start >= stop:
        raise InputError(
            f"There are no rows of data below the header, which ends at row {grid.top + start - 1}."
            " Check the range, the sheet and `header_rows`."
        )
    span = header_span(sample, start)
    header = sample.text[span]
    titles = np.flatnonzero(sample.filled[: span.start].any(axis=1))
    written = [cell for row in rows[start:stop] for cell in row if not is_number(cell)]
    mark = decimal_mark_of(tidy(text_array(list(set(map(cell_text, written))))), grid.decimal_mark)
    if (grid.decimal_mark, mark) == (".", ","):
        mark = "unknown"  # 5,7 may be a list of footnotes, so each column must show it for itself
    used = (header != "").any(axis=0) | sample.filled[start:stop].any(axis=0)
    return Layout(header, span.start, start, stop, titles, footnotes, used, mark)


def _opening_rows(grid: Grid, wanted: int) -> Sequence[Row]:
    """Enough rows to reach well into the data, however long the notes above it."""
    rows = grid.rows(0, wanted)
    while len(rows) < min(grid.height, 1000):
        filled = [sum(cell not in (None, "") for cell in row) for row in rows[-wanted // 3 :]]
        if np.median(filled) >= min(grid.width, 2):
            break
        rows = [*rows, *grid.rows(len(rows), len(rows) + wanted)]
    return rows
