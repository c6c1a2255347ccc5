"""Where a setup's data lie: a table, a name, a sheet, a range, or the block round a cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from provstat.errors import InputError, counted, suggestion
from provstat.report.book import LAST_ROW
from provstat.setup_sheet.blocks import Area, block_round, data_below
from provstat.tables.grid import Grid, column_letter, column_number, on_sheet

_CELL = r"\$?([A-Z]{1,3})\$?([1-9]\d*)?"
_ADDRESS = re.compile(rf"(.+)!{_CELL}(?::{_CELL})?", re.IGNORECASE)


class Spreadsheet(Protocol):
    """A workbook, whether saved in a file or open in Excel."""

    def sheet_names(self) -> Sequence[str]: ...

    def sheet(self, name: str) -> Grid:
        """From A1 to the last cell in use."""

    def named(self, name: str) -> tuple[str, Area] | None:
        """The sheet and cells of a defined name, or of a table without its totals row."""

    def is_table(self, name: str) -> bool: ...

    def hidden_rows(self, sheet: str, area: Area) -> int: ...

    def folder(self) -> Path | None: ...


@dataclass(frozen=True, slots=True)
class Located:
    grid: Grid
    notes: list[str]
    name: str | None = None  # of the table or named range


def locate(book: Spreadsheet, text: str) -> Located:
    """The cells that the text stands for, with what a reader of the report should know of them."""
    text = text.removeprefix("=").strip()
    name = re.sub(r"\[#all\]$", "", text, flags=re.IGNORECASE)
    named = book.named(name) if name and "!" not in name else None
    sheet_name, area = named or _addressed(book, text)
    sheet = book.sheet(sheet_name)
    grid = area.within(sheet)
    if not grid.height or not grid.width:
        raise InputError(f"There is nothing in {text}. Say where the data are now.")
    area, notes = Area.of(grid), []
    if not (named and book.is_table(name)) and (row := data_below(sheet, area)):
        notes.append(f"Row {row:,} looks like more data, but lies below {text} and was not read.")
    if hidden := book.hidden_rows(sheet_name, area):
        notes.append(
            f"The data have {counted(hidden, 'hidden or filtered row')}, analysed like any other. "
            "To leave rows out, use Keep only or Leave out on the setup sheet."
        )
    return Located(grid, notes, name if named else None)


def names_cells(book: Spreadsheet, text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text) or _sheet_named(book, text) or book.named(text))


def describe_selection(sheet: Grid, selected: Area) -> str:
    """Text for the selected cells that will take in new rows, wherever that is safe."""
    inside = Area.of(selected.within(sheet))
    block = block_round(sheet, selected.top, selected.left)
    beneath = replace(selected, top=selected.bottom + 1, bottom=LAST_ROW).within(sheet)
    fixed_end = selected.is_one_cell or any(x is not None for row in beneath.rows() for x in row)
    whole_columns = replace(inside, left=block.left, right=max(inside.right, block.right)) == block
    if selected.is_one_cell or inside == block or (fixed_end and whole_columns):
        # The corner may be a title that stands apart, from which the block would not be found.
        anchor = block if block_round(sheet, block.top, block.left) == block else selected
        return on_sheet(sheet.sheet, anchor.corner)
    if fixed_end:
        return on_sheet(sheet.sheet, selected.address)
    first = selected.corner if selected.top > 1 else column_letter(selected.left)
    return on_sheet(sheet.sheet, f"{first}:{column_letter(selected.right)}")


def _addressed(book: Spreadsheet, text: str) -> tuple[str, Area]:
    if whole := _sheet_named(book, text):
        return whole, Area.of(book.sheet(whole))
    parts = _ADDRESS.fullmatch(text)
    if not parts or not (parts[3] or parts[4]):
        raise InputError(
            f"This workbook has no table, named range or sheet '{text}'. Give one of those, a "
            "range such as Data!A1:F200, or a cell of the data such as Data!A1."
        )
    name = _sheet_named(book, parts[1])
    if name is None:
        advice = suggestion(parts[1].strip("'"), book.sheet_names())
        raise InputError(f"This workbook has no sheet for {text}. {advice}")
    top, left = int(parts[3] or 1), column_number(parts[2])
    if not parts[4]:
        return name, _whole_block(book.sheet(name), top, left)
    return name, Area(top, left, int(parts[5] or LAST_ROW), column_number(parts[4]))


def _whole_block(sheet: Grid, row: int, column: int) -> Area:
    """An empty row ends a block, so one in the midst of the data would drop the rest unseen."""
    block = block_round(sheet, row, column)
    if below := data_below(sheet, block):
        every_row = f"{block.corner}:{column_letter(block.right)}"
        raise InputError(
            f"The data stop at an empty row, but row {below:,} looks like more of them. Give "
            f"{on_sheet(sheet.sheet, every_row)} to read every row, or "
            f"{on_sheet(sheet.sheet, block.address)} to stop there."
        )
    return block


def _sheet_named(book: Spreadsheet, text: str) -> str | None:
    # Excel swallows an apostrophe that is typed at the start of a cell.
    spellings = {text.casefold(), text.strip("'").replace("''", "'").casefold()}
    return next((name for name in book.sheet_names() if name.casefold() in spellings), None)
