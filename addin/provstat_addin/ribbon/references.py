"""What the user has built on result sheets, and whether it can follow them to a new run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from provstat.report.book import LAST_COLUMN, LAST_ROW
from provstat.report.workbook import PAGE_COLUMNS
from provstat.setup_sheet.blocks import Area
from provstat.tables.grid import Grid, Row, column_number
from provstat_addin.ribbon.workbook import Contents, OpenWorkbook

_EDGE = r"\$?([A-Z]{1,3})?\$?(\d+)?"
_ADDRESS = rf"(?:{_EDGE}(?::{_EDGE})?(?!\w))?"
_EVERY_CELL = Area(1, 1, LAST_ROW, LAST_COLUMN)


@dataclass(frozen=True, slots=True)
class Reference:
    """What `ReferencesTo` sends, in References.bas."""

    kind: str
    workbook: str
    sheet: str
    name: str  # of a PivotTable or a defined name
    text: str

    @property
    def owner(self) -> str:
        """A sheet's own names, such as its print area, go with the sheet."""
        return self.sheet or self.name.rpartition("!")[0].strip("'").replace("''", "'")


class References:
    def __init__(self, workbook: OpenWorkbook, sheets: Iterable[str]) -> None:
        texts = "/".join(map(_as_written, sheets))
        self._workbook = workbook.name
        self._all = (
            [Reference(*each) for each in workbook.read("References", texts)] if texts else []
        )

    def may_use(self, sheet: str) -> bool:
        return self._any_hidden() or any(self._to(sheet))

    def pivot_tables(self, sheets: Iterable[str]) -> list[Reference]:
        """Those whose source is on one of the sheets, or is a name for cells there."""
        direct = {each for sheet in sheets for each, _ in self._to(sheet)}
        names = {(each.workbook, each.name) for each in direct if each.kind == "name"}
        return [
            each
            for each in self._all
            if each.kind == "pivot" and (each in direct or (each.workbook, each.text) in names)
        ]

    def misled(self, sheet: str, old: Contents, new: Contents, header_row: int | None) -> str:
        """Why the sheet must not be refreshed, if something would then show another thing."""
        for reference, area in dict.fromkeys(self._to(sheet)):
            if reference.kind == "chart" and old.drawings:
                # Its series, labels and error bars were laid out for the old numbers.
                if old.fingerprint != new.fingerprint:
                    return "a copy of its chart draws on it"
            elif header_row:
                before, after = (headers(x.cells, header_row, area) for x in (old, new))
                if before != after[: len(before)]:
                    return "its columns have changed, and something of yours points at them"
            elif _lost(old.cells, new.cells, area):
                return "a figure that something of yours points at has gone or moved"
        return ""

    def moves(self, sheet: str, old: Grid, new: Grid) -> dict[Area, Area]:
        """The figures of a page that are pointed at and have moved, with their new places."""
        after, wanted = figure_cells(new), {area for _, area in self._to(sheet)}
        return {
            cell: after[key]
            for key, cell in figure_cells(old).items()
            if after.get(key, cell) != cell and (cell in wanted or self._any_hidden())
        }

    def _any_hidden(self) -> bool:
        """Hidden formulas may point anywhere."""
        return any(each.kind == "hidden" and each.workbook == self._workbook for each in self._all)

    def _to(self, sheet: str) -> Iterator[tuple[Reference, Area]]:
        named = re.escape(_as_written(sheet)) + "'?!" + _ADDRESS
        here = re.compile(rf"(?<![\w\]])(?<!\w ){named}", re.IGNORECASE)
        elsewhere = re.compile(re.escape(f"[{_as_written(self._workbook)}]") + named, re.IGNORECASE)
        for each in self._all:
            own = each.workbook == self._workbook
            if not (own and each.owner == sheet):
                for edges in (here if own else elsewhere).findall(each.text):
                    yield each, _area(*edges)


def _as_written(name: str) -> str:
    return name.replace("'", "''")


def _area(left: str, top: str, right: str, bottom: str) -> Area:
    """What is not an A1 address, such as a PivotTable's source, stands for every cell."""
    right, bottom = right or left, bottom or top
    return Area(
        int(top or 1),
        column_number(left or "A"),
        int(bottom or _EVERY_CELL.bottom),
        column_number(right) or _EVERY_CELL.right,
    )


def headers(sheet: Grid, row: int, area: Area = _EVERY_CELL) -> Row:
    rows = Area(row, area.left, row, area.right).within(sheet).rows()
    return [cell for each in rows for cell in each if cell is not None]


def figure_cells(page: Grid) -> dict[tuple[str, str], Area]:
    """The cells of each value that follows a label of its own, and of that label."""
    rows = [
        (label, top, next(at for at, cell in enumerate(rest, 2) if cell is not None))
        for top, (label, *rest) in enumerate((row[:PAGE_COLUMNS] for row in page.rows()), 1)
        if isinstance(label, str) and any(cell is not None for cell in rest)
    ]
    counts = Counter(label for label, _, _ in rows)
    return {
        (label, part): Area(top, column, top, column)
        for label, top, left in rows
        for part, column in (("label", 1), ("value", left))
        if counts[label] == 1
    }


def _lost(old: Grid, new: Grid, area: Area) -> bool:
    """One figure can be followed, and a range that has its labels explains itself.

    Any other cell must keep the label that starts its row, and the nearest text above it.
    """
    if key := next((key for key, cell in figure_cells(old).items() if cell == area), None):
        return key not in figure_cells(new)
    used = Area.of(area.within(old))
    places = product(range(used.top - 1, used.bottom), range(used.left - 1, used.right))
    before, after = old.rows(), new.rows()
    return area.left > 1 and any(
        before[row][column] is not None
        and _labels(before, row, column) != _labels(after, row, column)
        for row, column in places
    )


def _labels(rows: Sequence[Row], row: int, column: int) -> tuple[object, object] | None:
    if row >= len(rows) or column >= len(rows[row]):
        return None
    above = (rows[each][column] for each in range(row - 1, -1, -1))
    return rows[row][0], next((cell for cell in above if isinstance(cell, str)), None)
