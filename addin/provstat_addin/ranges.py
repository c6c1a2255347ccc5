"""A live Excel range as a `Grid`. A large one's cells cross to Python only when they are needed."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import accumulate, chain
from typing import Any, NamedTuple

from provstat import InputError
from provstat.setup_sheet.blocks import Area
from provstat.tables.grid import Formats, Grid, Row, fills_merged_rows
from provstat.tables.values.superscripts import plain_text
from provstat_addin.excel import Excel, ExcelError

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
MOST_CELLS_READ_WHOLE = 20_000

Where = tuple[int, ...]  # a start and stop of rows, or a column


class Described(NamedTuple):
    """A formula's range, from Calculation.bas. It has its cells, or a way to ask for them."""

    areas: int
    address: str
    place: tuple[str, str, Sequence[int]]  # workbook, sheet and edges
    block: Sequence[Any] | None
    caller: tuple[Any, str] | None


@dataclass(frozen=True, eq=False)
class LiveGrid(Grid):
    """Holds Excel, to ask it for cells."""

    read_ahead: Callable[[Iterable[Where]], None] = lambda _: None  # in one request


def is_range(argument: Any) -> bool:
    """In an array of cells, a number is a float and an error's code is negative."""
    return isinstance(argument, tuple) and type(argument[0]) is int and argument[0] > 0


def described_grid(argument: Sequence[Any]) -> Grid:
    given = Described(*argument)
    if given.areas > 1:
        raise InputError(
            f"{given.address.replace('$', '')} is several ranges. Give one block of cells: columns "
            "that are not named are not used."
        )
    workbook, sheet, edges = given.place
    if given.caller:
        return live_grid(Excel.on_windows(*given.caller), workbook, sheet, Area(*edges))
    return _Cells(sheet, Area(*edges), lambda _: [given.block], whole=True).grid()


def live_grid(excel: Excel, workbook: str, sheet: str, area: Area) -> Grid:
    def fetch(areas: Sequence[Area]) -> Any:
        return excel.ask("Blocks", workbook, sheet, "/".join(each.address for each in areas))

    height, width = _shape(area)
    cells = _Cells(sheet, area, fetch, whole=height * width <= MOST_CELLS_READ_WHOLE)
    return cells.grid(partial(LiveGrid, read_ahead=cells.read_ahead))


def plain_rows(values: Any) -> Sequence[Row]:
    """A value, a row or rows as Excel sends them, as rows of the cells that a `Grid` holds."""
    rows = _as_rows(values)
    return [list(map(_plain, x)) for x in rows] if _has_errors(chain.from_iterable(rows)) else rows


def _as_rows(values: Any) -> Sequence[Row]:
    if not isinstance(values, tuple | list):
        values = [values]
    return values if isinstance(values[0], tuple | list) else [values]


def _has_errors(cells: Iterable[Any]) -> bool:
    """Every number is sent as a float, so a whole number is an error's code."""
    return int in set(map(type, cells))


def _plain(cell: Any) -> Any:
    return ERRORS.get(cell & 0xFFFF, "#UNKNOWN!") if type(cell) is int else cell


class _Cells:
    """A rectangle of a sheet, and the blocks of it that have been fetched."""

    def __init__(
        self, sheet: str, area: Area, fetch: Callable[[Sequence[Area]], Any], *, whole: bool
    ) -> None:
        self._sheet, self._area, self._fetch, self._whole = sheet, area, fetch, whole
        self._blocks: dict[Area, _Block] = {}

    def grid(self, make: Callable[..., Grid] = Grid) -> Grid:
        left = self._area.left
        return make(
            *_shape(self._area),
            read_rows=self._rows,
            read_column=cache(lambda at: self._block(at).column(left + at, leads=at == 0)),
            read_format=cache(lambda at: self._block(at).formats(left + at)),
            sheet=self._sheet,
            top=self._area.top,
            left=left,
        )

    def _rows(self, start: int, stop: int) -> Sequence[Row]:
        block = self._block(start, stop)
        skipped = block.area.top - self._area.top
        return block.rows(start - skipped, stop - skipped)

    def _block(self, *where: int) -> "_Block":
        self.read_ahead([where])
        return self._blocks[self._holding(where)]

    def read_ahead(self, places: Iterable[Where]) -> None:
        wanted = dict.fromkeys(map(self._holding, places))
        if missing := [area for area in wanted if area not in self._blocks]:
            for area, sent in zip(missing, self._fetch(missing), strict=True):
                self._blocks[area] = _Block(area, *sent)

    def _holding(self, where: Where) -> Area:
        area = self._area
        if self._whole:
            return area
        if len(where) == 2:
            return replace(area, top=area.top + where[0], bottom=area.top + where[1] - 1)
        return replace(area, left=area.left + where[0], right=area.left + where[0])


class _Block:
    """Made from what `BlockOf` sends, in Reading.bas.

    The cells are one list, row by row: a long column arrives with a tuple round every cell.
    """

    def __init__(
        self,
        area: Area,
        values: Any,
        format_runs: Sequence[Sequence[tuple[int, str | None]]],  # each column's rows and formats
        merges: Sequence[Sequence[int]],
        raised: Sequence[tuple[int, int, str]],  # row, column, and a 1 for each raised character
        from_1904: bool,
    ) -> None:
        self.area, self._format_runs, self._merges = area, format_runs, merges
        (height, self._width), rows = _shape(area), _as_rows(values)
        if (len(rows), *set(map(len, rows))) != (height, self._width):
            raise ExcelError(f"The cells of {area.address} arrived in another shape.")
        cells = list(chain.from_iterable(rows))
        self._flat = list(map(_plain, cells)) if _has_errors(cells) else cells
        for row, column, marks in raised:
            at = (row - area.top) * self._width + column - area.left
            self._flat[at] = _with_raised(self._flat[at], marks)
        for index, runs in enumerate(format_runs):
            if any(_is_date(format) for _, format in runs):
                self._flat[index :: self._width] = self._with_dates(index, from_1904)

    def rows(self, start: int, stop: int) -> Sequence[Row]:
        width = self._width
        return [self._flat[row * width : (row + 1) * width] for row in range(start, stop)]

    def column(self, number: int, *, leads: bool) -> Row:
        cells = self._cells(number - self.area.left)
        for top, left, bottom, _ in self._merges:
            start, stop = top - self.area.top, min(bottom - self.area.top + 1, len(cells))
            if left == number and fills_merged_rows(cells[start], leads=leads):
                cells[start:stop] = [cells[start]] * (stop - start)
        return cells

    def formats(self, number: int) -> Formats:
        index = number - self.area.left
        cells = self._cells(index)
        spans = self._spans(index, cells)
        if len({format for _, format in spans}) < 2:
            return spans[0][1] if spans else None
        formats: list[str | None] = [None] * len(cells)
        for span, format in spans:
            formats[span] = [format] * (span.stop - span.start)
        return formats

    def _cells(self, index: int) -> list[Any]:
        return self._flat[index :: self._width]

    def _with_dates(self, index: int, from_1904: bool) -> list[Any]:
        cells = self._cells(index)
        for span, format in self._spans(index, cells):
            if _is_date(format):
                cells[span] = [_date(cell, from_1904) for cell in cells[span]]
        return cells

    def _spans(self, index: int, cells: Row) -> list[tuple[slice, str | None]]:
        """The runs of one format that hold a number.

        Where formats change too often to be listed, the first number's stands for the whole column.
        """
        lengths, formats = zip(*self._format_runs[index], strict=True)
        stops = list(accumulate(lengths))
        spans = zip(map(slice, [0, *stops], stops), formats, strict=True)
        found = [(span, format) for span, format in spans if float in map(type, cells[span])]
        if stops[-1] < len(cells):
            return [(slice(0, len(cells)), found[0][1] if found else None)]
        return found


def _date(cell: Any, from_1904: bool) -> Any:
    """A number that no date can stand for stays a number."""
    if type(cell) is float and cell >= 0:
        epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
        with suppress(OverflowError):
            return epoch + timedelta(seconds=round(cell * 86_400))
    return cell


def _with_raised(text: str, marks: str) -> str:
    runs = re.finditer("0+|1+", marks)
    return plain_text([(text[run.start() : run.end()], run[0][0] == "1") for run in runs])


@cache
def _is_date(format: str | None) -> bool:
    codes = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", format or "")
    return bool(re.search("[dy]|mmm", codes, re.IGNORECASE))


def _shape(area: Area) -> tuple[int, int]:
    return area.bottom - area.top + 1, area.right - area.left + 1
