"""A workbook file, read with no Excel."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from provstat.errors import InputError
from provstat.setup_sheet.blocks import Area
from provstat.tables.files.containers import explaining_damage
from provstat.tables.files.opening import open_data
from provstat.tables.files.workbook import Workbook
from provstat.tables.files.xlsx import Package
from provstat.tables.grid import Grid


class SavedWorkbook:
    def __init__(self, path: Path) -> None:
        sheets = open_data(path).content
        package = Package.of(path) if isinstance(sheets, Workbook) else None
        if not isinstance(sheets, Workbook) or package is None:
            raise InputError(f"{path.name} is not an .xlsx or .xlsm workbook. Save it as one.")
        self.path, self._sheets, self._package = path, sheets, package

    def sheet_names(self) -> Sequence[str]:
        return list(self._sheets)

    def sheet(self, name: str) -> Grid:
        return self._sheets[name]

    def named(self, name: str) -> tuple[str, Area] | None:
        address = self._names.get(name.casefold())
        if address is None:
            return None
        try:
            grid = self._sheets.find(address)
        except InputError:
            raise InputError(
                f"The name '{name}' stands for {address}, which is not a plain range, so only "
                "Excel can follow it. Give a table, or a cell of the data such as Data!A1."
            ) from None
        return grid.sheet or "", Area.of(grid)

    def is_table(self, name: str) -> bool:
        return "$" not in self._names[name.casefold()]  # a defined name's address is absolute

    def hidden_rows(self, sheet: str, area: Area) -> int:
        with explaining_damage(self.path):
            rows = self._package.sheet(sheet).hidden_rows()
        return sum(area.top <= row + 1 <= area.bottom for row in rows)

    def folder(self) -> Path:
        return self.path.resolve().parent

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name.casefold(): to for name, to in self._package.named_ranges().items()}
