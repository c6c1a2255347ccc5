"""A workbook that is open in Excel, as setup sheets see one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from provstat import InputError
from provstat.setup_sheet.blocks import Area
from provstat.setup_sheet.record import Record, fingerprint, setup_records
from provstat.setup_sheet.sources import describe_selection
from provstat.tables import Grid
from provstat_addin.excel import Excel
from provstat_addin.ranges import live_grid, plain_rows

_CORNER = "A1:L20"  # where a setup sheet's marker may be, and its record beside it


@dataclass(frozen=True, slots=True)
class Contents:
    cells: Grid
    drawings: int
    protected: bool

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.cells, self.drawings)


@dataclass(frozen=True, slots=True)
class _Outline:
    folder: str
    obstacle: str
    active: str
    sheets: dict[str, Sequence[int] | None]  # the edges of the cells in use; a chart sheet has none


class OpenWorkbook:
    def __init__(self, excel: Excel, name: str, remarks: list[str] | None = None) -> None:
        """`remarks` gathers what the user is to be told when the button has finished."""
        self.excel, self.name, self.remarks = excel, name, [] if remarks is None else remarks
        self._known: dict[tuple[Any, ...], Any] = {}

    def read(self, request: str, *arguments: str) -> Any:
        """Excel is asked once, until the next change."""
        if (key := (request, *arguments)) not in self._known:
            self._known[key] = self.excel.ask(request, self.name, *arguments)
        return self._known[key]

    def change(self, request: str, *arguments: str) -> None:
        self._known.clear()
        self.excel.ask(request, self.name, *arguments)

    def show(self, sheet: str, address: str = "") -> None:
        self.change("ShowCell", sheet, address)

    def obstacle(self) -> str:
        return self._outline().obstacle

    def active_sheet(self) -> str:
        return self._outline().active

    def tabs(self) -> list[str]:
        """The names of all its sheets, chart sheets too."""
        return list(self._outline().sheets)

    def sheet_names(self) -> list[str]:
        return [name for name, used in self._outline().sheets.items() if used]

    def sheet(self, name: str) -> Grid:
        if ("grid", name) not in self._known:
            area = Area(1, 1, *(self._outline().sheets[name] or (1, 1))[-2:])
            self._known["grid", name] = live_grid(self.excel, self.name, name, area)
        grid: Grid = self._known["grid", name]
        return grid

    def contents(self, sheet: str) -> Contents:
        values, drawings, protected = self.excel.ask("Contents", self.name, sheet)
        return Contents(Grid.from_rows(plain_rows(values), sheet=sheet), drawings, protected)

    def records(self) -> dict[str, Record]:
        """The record of each setup sheet."""
        corners = {
            name: Grid.from_rows(plain_rows(values), sheet=name)
            for name, values in self.read("Corners", _CORNER)
        }
        return setup_records(corners)

    def named(self, name: str) -> tuple[str, Area] | None:
        for table, sheet, edges, totals in self.read("Tables"):
            if table.casefold() == name.casefold():
                return sheet, replace(Area(*edges), bottom=edges[2] - totals)
        for defined, meaning, place in self.read("Names"):
            if defined.casefold() != name.casefold():
                continue
            if place:
                return place[0], Area(*place[1])
            raise InputError(
                f"The name '{name}' stands for {meaning}, which is not one block of cells in this "
                "workbook. Correct it in the Name Manager."
            )
        return None

    def is_table(self, name: str) -> bool:
        return any(table.casefold() == name.casefold() for table, *_ in self.read("Tables"))

    def hidden_rows(self, sheet: str, area: Area) -> int:
        return int(self.read("HiddenRows", sheet, area.address))

    def folder(self) -> Path | None:
        path = self._outline().folder
        return Path(path) if path and "://" not in path else None

    def selection(self) -> str:
        """What a setup sheet should say to find the selected data again."""
        if not (edges := self.read("Selected")):
            raise InputError("Click one cell of your table, or select it as one block, first.")
        active, selected = self.active_sheet(), Area(*edges)
        for table, sheet, edges, totals in self.read("Tables"):
            if sheet == active and _means_table(selected, Area(*edges), totals):
                return str(table)
        for name, _, place in self.read("Names") if not selected.is_one_cell else ():
            own = "!" not in name and not name.startswith("_")
            if own and place and (place[0], Area(*place[1])) == (active, selected):
                return str(name)
        return describe_selection(self.sheet(active), selected)

    def _outline(self) -> _Outline:
        folder, obstacle, active, sheets = self.read("Outline")
        return _Outline(folder, obstacle, active, dict(sheets))


def _means_table(selected: Area, table: Area, totals: bool) -> bool:
    """One cell of the table, or every row of it, with or without its header."""
    if not table.left <= selected.left <= selected.right <= table.right:
        return False
    if selected.is_one_cell:
        return table.top <= selected.top <= table.bottom
    return selected.top <= table.top + 1 and selected.bottom >= table.bottom - totals
