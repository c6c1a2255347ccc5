"""The sheets, tables and named ranges of a workbook, as grids."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import python_calamine as calamine

from provstat.errors import InputError, listing, suggestion
from provstat.tables import limits
from provstat.tables.files.containers import explaining_damage, refuse_oversized
from provstat.tables.files.worksheet import Worksheet
from provstat.tables.files.xlsx import Package
from provstat.tables.grid import Formats, Grid, column_number, fills_merged_rows
from provstat.tables.layout.headers import name_key
from provstat.tables.values import marks
from provstat.tables.values.cells import is_number

_RANGE = re.compile(
    r"=?(?:'(?P<quoted>.+)'|(?P<plain>[^!']+))!\$?([A-Z]{1,3})\$?(\d*):\$?([A-Z]{1,3})\$?(\d*)",
    re.IGNORECASE,
)


class Workbook(Mapping[str, Grid]):
    """Each worksheet by name, read when it is first asked for. A sheet's grid starts at A1."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._grids: dict[str, Grid] = {}
        with explaining_damage(path):
            refuse_oversized(path, "workbook")
            self._package = Package.of(path)
            sheets = self._open({}).sheets_metadata
        sheets = [each for each in sheets if each.typ == calamine.SheetTypeEnum.WorkSheet]
        self._shown = {
            each.name: each.visible == calamine.SheetVisibleEnum.Visible for each in sheets
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._shown)

    def __len__(self) -> int:
        return len(self._shown)

    def __contains__(self, name: object) -> bool:
        return name in self._shown

    def __getitem__(self, name: str) -> Grid:
        if name not in self._shown:
            raise KeyError(name)
        if name not in self._grids:
            with explaining_damage(self.path):
                self._grids[name] = self._read(name)
        return self._grids[name]

    def find(self, name: str) -> Grid:
        """A sheet, an Excel table, a defined name, or a range such as 'Sheet 1'!A1:F20."""
        if sheet := self._sheet_named(name):
            return self[sheet]
        with explaining_damage(self.path):
            ranges = self._package.named_ranges() if self._package else {}
        key = name_key(name).removesuffix("[#all]")
        address = next((to for each, to in ranges.items() if name_key(each) == key), name)
        parts = _RANGE.fullmatch(address.strip())
        sheet = parts and self._sheet_named(parts["plain"] or parts["quoted"].replace("''", "'"))
        if not parts or not sheet:
            advice = suggestion(name, [*self, *ranges])
            raise InputError(f"{self.path.name} has no sheet, table or range '{name}'. {advice}")
        left, top, right, bottom = parts.groups()[2:]
        grid = self[sheet]
        return grid.part(
            int(top or 1), column_number(left), int(bottom or grid.height), column_number(right)
        )

    def data_sheets(self) -> list[str]:
        """The visible sheets that hold a table, as against a cover, notes or contents."""
        sizes = {name: _table_size(self[name]) for name in self.visible_sheets()}
        return [name for name, size in sizes.items() if 5 * size >= max(sizes.values())]

    def visible_sheets(self) -> list[str]:
        return [name for name, shown in self._shown.items() if shown]

    def data_sheet(self) -> Grid:
        tables = self.data_sheets()
        if len(tables) != 1:
            raise InputError(
                f"{self.path.name} has more than one sheet that could hold the data: "
                f"{listing(tables or self, 30)}. Name one in `sheet`."
            )
        return self[tables[0]]

    def _sheet_named(self, name: str) -> str | None:
        if name in self:
            return name
        return next((sheet for sheet in self if name_key(sheet) == name_key(name)), None)

    def _open(self, sheets: dict[str, Worksheet]) -> calamine.CalamineWorkbook:
        if self._package:
            return calamine.CalamineWorkbook.from_filelike(self._package.repacked(sheets))
        with self.path.open("rb") as file:
            return calamine.CalamineWorkbook.from_filelike(file)

    def _read(self, name: str) -> Grid:
        extras = self._package.sheet(name) if self._package else None  # only .xlsx has these
        # Calamine reads a sheet a second time to find its merged cells.
        gives_merged = b"mergeCell" in extras.xml if extras else self.path.suffix.lower() != ".ods"
        book = self._open({name: extras} if extras else {})
        sheet = book.get_sheet_by_name(name, load_merged_cells=gives_merged)
        bottom_right = sheet.end or (0, 0)
        limits.refuse_sheet(bottom_right[0] + 1, bottom_right[1] + 1)
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        rows: list[list[Any]] = [
            [_plain(cell) for cell in row] if calamine.CellError in map(type, row) else row
            for row in cells
        ]
        for row, column in extras.unsaved_formulas() if extras else ():
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [None] * (column + 1 - len(rows[row]))
            rows[row][column] = marks.UNSAVED_FORMULA
        grid = Grid.from_rows(rows, sheet=name)
        merged = sheet.merged_cell_ranges if gives_merged else []

        def read_column(index: int) -> list[Any]:
            column = list(grid.read_column(index))
            for (top, left), (bottom, _) in merged:
                if left == index and top < grid.height:
                    leads = all(cell is None for cell in rows[top][:left])
                    if fills_merged_rows(column[top], leads=leads):
                        column[top : bottom + 1] = [column[top]] * len(column[top : bottom + 1])
            return column

        def read_format(index: int) -> Formats:
            with explaining_damage(self.path):
                return extras.formats(index, grid.height) if extras else None

        strays = extras.stray_cells() if extras else ()
        return replace(
            grid,
            read_column=read_column,
            read_format=read_format,
            stray_cells=strays,
            hides_superscripts=not extras,
        )


def sheet_grids(path: str | PathLike[str]) -> Workbook:
    """The sheets of a workbook, as a mapping from name to `Grid`."""
    return Workbook(Path(path))


def _plain(cell: Any) -> Any:
    return cell.value if isinstance(cell, calamine.CellError) else cell


def _table_size(grid: Grid) -> int:
    """Roughly how many cells lie in rows of data. Words count for less than numbers."""
    rows = [[cell for cell in row if cell not in (None, "")] for row in grid.rows(0, 200)]
    return sum(len(row) + 4 * sum(map(is_number, row)) for row in rows if len(row) > 1)
