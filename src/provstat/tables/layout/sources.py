"""A grid or a DataFrame as columns, none of them read until it is used."""

from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Ints
from provstat.tables import limits
from provstat.tables.column import Column, Place
from provstat.tables.grid import Grid, column_letter, on_sheet
from provstat.tables.layout.extent import Layout, find_layout
from provstat.tables.layout.headers import name_columns, name_key
from provstat.tables.table import Source
from provstat.tables.values.cells import Cells, cell_text, text_array, tidy

_ROWS_READ_SINGLY = 20


def from_grid(grid: Grid, header_rows: int | None) -> Source:
    """Read once, since a setup sheet checks the headers before its analysis runs."""
    if header_rows not in grid.sources:
        grid.sources[header_rows] = _read_grid(grid, header_rows)
    source: Source = grid.sources[header_rows]
    return source


def _read_grid(grid: Grid, header_rows: int | None) -> Source:
    limits.refuse_shape(grid.height, grid.width)
    if header_rows is not None and not 1 <= header_rows <= 1000:
        raise InputError(f"`header_rows` must be from 1 to 1,000, not {header_rows}.")
    layout = find_layout(grid, header_rows)
    body = slice(layout.start, layout.stop)

    cells = cache(partial(_cells_of, grid, body))

    used = [at for at in range(grid.width) if layout.used[at] or not cells(at).blank_or("").all()]
    blank, repeated = _rows_without_data(grid, layout, used, cells)
    skipped = np.concatenate([blank, repeated])
    numbers = np.arange(grid.top + layout.start, grid.top + layout.stop)
    kept = np.delete(np.arange(len(numbers)), skipped) if len(skipped) else slice(None)
    if len(skipped) == len(numbers):
        raise InputError("There are no rows of data below the header.")
    place = Place(numbers[kept], grid.sheet, hides_superscripts=grid.hides_superscripts)

    def load(index: int, rows: Ints | slice) -> Cells:
        if isinstance(rows, slice):
            return cells(index).take(kept).take(rows)
        return _cells_of(grid, place.row_numbers[rows] - grid.top, index)

    headings = name_columns(layout.header[:, used].tolist(), [grid.letter(at) for at in used])
    columns = [
        Column(heading, place, partial(load, at), layout.decimal_mark)
        for heading, at in zip(headings, used, strict=True)
    ]
    corners = grid.address(0, used[0]), grid.address(layout.stop - 1, used[-1])
    notes = _layout_notes(grid, layout, len(repeated)) + _check_row_sizes(grid, layout, cells)
    return Source(
        columns,
        place.row_numbers,
        on_sheet(grid.sheet, ":".join(corners)),
        notes=tuple(notes),
        header_row=grid.top + layout.start - 1,
        header_rows=len(layout.header),
        skipped=_skipped_rows(grid, layout, blank, repeated),
    )


def from_frame(frame: pd.DataFrame, *, first_row: int = 0) -> Source:
    """Rows are numbered by an index of whole numbers, or else by position."""
    index = frame.index
    named = [at for at, name in enumerate(index.names) if name and name not in frame.columns]
    limits.refuse_shape(len(frame), frame.shape[1])
    if not len(frame) or not (frame.shape[1] or named):
        raise InputError("The table is empty. It needs columns with rows of data.")
    numbered = index.dtype.kind == "i" and not index.name and index.is_unique
    place = Place(
        (np.asarray(index) if numbered else np.arange(len(frame))) + first_row, None, False
    )
    depth = frame.columns.nlevels
    labels = [index.names[at] for at in named] + frame.columns.tolist()
    cells = [each if depth > 1 and isinstance(each, tuple) else [each] * depth for each in labels]
    header = [
        tidy(text_array([cell_text(each[level]) for each in cells])).to_pylist()
        for level in range(depth)
    ]

    def load(at: int, rows: Ints | slice) -> Cells:
        if at < len(named):
            return Cells.of(pd.Series(index.get_level_values(named[at]))).take(rows)
        return Cells.of(frame.iloc[:, at - len(named)]).take(rows)

    headings = name_columns(header, [column_letter(at + 1) for at in range(len(labels))])
    columns = [Column(heading, place, partial(load, at)) for at, heading in enumerate(headings)]
    return Source(columns, place.row_numbers, f"a table of {counted(len(frame), 'row')}")


def _cells_of(grid: Grid, rows: Ints | slice, index: int) -> Cells:
    def picked(column: Any) -> Any:
        if isinstance(rows, slice):
            return column[rows]
        return column.take(rows) if hasattr(column, "take") else [column[x] for x in rows.tolist()]

    formats = grid.read_format(index) if grid.read_format else None
    each = formats if formats is None or isinstance(formats, str) else picked(formats)
    return Cells.of(picked(grid.read_column(index)), each)


def _rows_without_data(
    grid: Grid, layout: Layout, used: list[int], cells: Callable[[int], Cells]
) -> tuple[Ints, Ints]:
    """The blank rows and the repeats of the header, as positions in the body."""
    header = layout.header[-1]
    suspects = np.flatnonzero(cells(used[0]).blank_or(header[used[0]]))
    for at in used[1:]:
        if len(suspects) > _ROWS_READ_SINGLY:
            suspects = suspects[cells(at).take(suspects).blank_or(header[at])]
    if len(suspects) > _ROWS_READ_SINGLY:
        blank = np.all([cells(at).take(suspects).blank_or("") for at in used], axis=0)
        return suspects[blank], suspects[~blank]
    starts = (suspects + layout.start).tolist()
    keys = [[name_key(cell_text(cell)) for cell in grid.rows(at, at + 1)[0]] for at in starts]
    blank = np.array([not any(row) for row in keys], dtype=bool)
    repeats = np.array([row == list(map(name_key, header)) for row in keys], dtype=bool)
    return suspects[blank], suspects[repeats]


def _skipped_rows(
    grid: Grid, layout: Layout, blank: Ints, repeated: Ints
) -> tuple[tuple[int, str], ...]:
    strays = [row for row, _ in grid.stray_cells if row >= layout.stop]
    reasons = dict.fromkeys(strays, "A stray cell")
    reasons |= dict.fromkeys((repeated + layout.start).tolist(), "A repeated header")
    reasons |= dict.fromkeys(layout.titles.tolist(), "A title")
    reasons |= dict.fromkeys(layout.footnotes.tolist(), "A footnote")
    rows = chain(
        range(layout.header_start),
        range(layout.header_start + len(layout.header), layout.start),
        (np.union1d(blank, repeated) + layout.start).tolist(),
        range(layout.stop, max(reasons, default=0) + 1),
    )
    return tuple((grid.top + row, reasons.get(row, "A blank row")) for row in rows)


def _layout_notes(grid: Grid, layout: Layout, repeated: int) -> list[str]:
    """No note quotes a title or a footnote, which may hold a count that must be hidden."""
    notes = []
    if layout.start > 1:
        rows = f"{grid.top} to {grid.top + layout.start - 1}"
        notes.append(f"Rows {rows} were read as titles and headers.")
    if len(layout.footnotes):
        last = grid.top + layout.stop - 1
        notes.append(f"The data end at row {last:,}. What lies below was read as footnotes.")
    if grid.stray_cells:
        cells = listing((grid.address(*at) for at in grid.stray_cells), quote=False)
        notes.append(f"Stray cells far from the table were not read: {cells}.")
    if repeated:
        notes.append(f"The header is repeated on {counted(repeated, 'row')}, which hold no data.")
    return notes


def _check_row_sizes(grid: Grid, layout: Layout, cells: Callable[[int], Cells]) -> list[str]:
    """In a text file, a separator too many or too few moves values into the wrong columns."""
    if grid.row_sizes is None:
        return []
    sizes = grid.row_sizes[layout.start : layout.stop]
    headed = int(np.flatnonzero((layout.header != "").any(axis=0))[-1]) + 1
    width = max(headed, int(grid.row_sizes[layout.start - 1]))
    if (sizes == width).all():
        return []
    filled = np.array([~cells(at).blank_or("") for at in range(grid.width)])
    whole = filled.sum(axis=0) > 1
    usual = int(np.bincount(sizes[whole], minlength=1).argmax())
    wrong = filled[width:].any(axis=0)
    # Empty cells at the end of a row are harmless, unless the file's full rows have them too.
    if (whole & (sizes == width) & ~filled[width - 1]).any():
        wrong |= (
            whole
            & (sizes != width)
            & (sizes != usual)
            & filled[np.minimum(sizes, width) - 1, np.arange(len(sizes))]
        )
    if wrong.any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"Row {grid.top + layout.start + row:,} has {sizes[row]} cells and the header has "
            f"{width}, so its values may be in the wrong columns. Put quotes round any value that "
            "holds a separator, and give every column a header.",
            cell=grid.address(layout.start + row, 0),
        )
    short = np.flatnonzero(whole & (sizes < headed)) + grid.top + layout.start
    if not len(short):
        return []
    rows = listing(short, 3, quote=False)
    return [f"Some rows ({rows}) have fewer cells than the header. Their last cells are blank."]
