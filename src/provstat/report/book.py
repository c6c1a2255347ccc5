"""An .xlsx being written: house styles, legal sheet names, and cells that keep their type."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from provstat.report.saving import check_target, save_whole
from provstat.report.theme import GREY, INK, MARKED, PANEL, VERDICTS
from provstat.report.xlsx import Sheet as Sheet
from provstat.report.xlsx import Workbook, zipped

Format = Any

_WRAPPED = {"text_wrap": True, "valign": "vcenter"}
_BAND = _WRAPPED | {"indent": 1, "bottom": 2, "bottom_color": "#FFFFFF"}
STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 16, "font_color": INK},
    "subtitle": _WRAPPED | {"font_color": INK, "font_size": 12},
    "verdict": _BAND | {"font_size": 12, "bg_color": PANEL},
    "heading": {"bold": True, "font_size": 12, "font_color": INK, "bottom": 1, "border_color": INK},
    "header": {
        "bold": True,
        "font_color": "#FFFFFF",
        "bg_color": INK,
        "text_wrap": True,
        "valign": "top",
    },
    "prose": {"text_wrap": True, "valign": "top"},
    "quiet": {"font_color": GREY, "text_wrap": True, "valign": "top"},
    "caution": {"text_wrap": True, "valign": "top"},
    "marked": _BAND | {"bg_color": MARKED},
    **{word: _BAND | {"bg_color": fill} for word, (fill, _) in VERDICTS.items()},
}

LAST_ROW, LAST_COLUMN = 2**20, 2**14
_LONGEST_SHEET_NAME = 31
_TALLEST_ROW = 409


class Book:
    def __init__(self) -> None:
        self.workbook = Workbook()
        self.workbook.set_properties({"created": datetime(2000, 1, 1)})  # same run, same bytes
        self._formats: dict[tuple[Any, ...], Format] = {}

    def format(self, style: str = "plain", **properties: Any) -> Format:
        key = (style, *sorted(properties.items()))
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(STYLES[style] | properties)
        return self._formats[key]

    def add_sheet(self, name: str) -> Sheet:
        """A sheet that prints one page wide, under the nearest legal name that is free."""
        free = free_sheet_name(name, self.workbook.sheetnames)
        sheet: Sheet = self.workbook.add_worksheet(free)
        sheet.fit_to_pages(1, 0)
        sheet.set_margins(0.5, 0.5, 0.6, 0.7)
        sheet.set_footer("&L&A&RPage &P of &N")
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet

    def content(self) -> bytes:
        """The finished file. Nothing can be added afterwards."""
        return zipped(self.workbook.parts())


@contextmanager
def new_book(path: str | PathLike[str], inputs: Iterable[str | Path] = ()) -> Iterator[Book]:
    """A book that is saved to `path` if the block ends well."""
    check_target(Path(path), inputs)
    book = Book()
    yield book
    save_whole(Path(path), book.content())


def free_sheet_name(wanted: str, taken: Iterable[str]) -> str:
    legal = " ".join(re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", wanted).split())
    used = {name.casefold() for name in taken} | {"history"}  # Excel keeps History for itself
    name, copies = legal[:_LONGEST_SHEET_NAME].strip("' ") or "Sheet", 1
    stem = name
    while name.casefold() in used:
        copies += 1
        name = f"{stem[: _LONGEST_SHEET_NAME - len(str(copies)) - 1]} {copies}"
    return name


def write_cell(sheet: Sheet, row: int, column: int, value: Any, format: Format = None) -> None:
    """Text stays text, whatever it looks like. A gap is an empty cell in the same format."""
    sheet.put(row, column, [value], [format])


def write_column(
    sheet: Sheet, first_row: int, column: int, values: Sequence[Any], formats: Iterable[Format]
) -> None:
    sheet.put(first_row, column, values, list(islice(formats, len(values))))


def write_paragraph(
    sheet: Sheet, row: int, columns: range, text: str, format: Format, characters: float
) -> None:
    """Wrapped text across columns that hold so many characters to a line."""
    write_across(sheet, row, columns, text, format)
    sheet.set_row(row, text_height(text, characters, format.font_size))


def write_across(sheet: Sheet, row: int, columns: range, value: Any, format: Format) -> None:
    if len(columns) > 1:
        sheet.merge_range(row, columns[0], row, columns[-1], "", format)
    write_cell(sheet, row, columns[0], value, format)


def colour_text(
    book: Book, sheet: Sheet, area: tuple[int, ...], text: str, colours: tuple[str, str]
) -> None:
    """By rule, so that the fill and lettering follow the cells when the user sorts them."""
    look = book.format(bg_color=colours[0], font_color=colours[1], bold=True)
    rule = {"type": "cell", "criteria": "==", "value": f'"{text}"', "format": look}
    sheet.conditional_format(*area, rule)


def text_height(text: str, characters: float, size: float = 11) -> float:
    """In points. Excel does not fit the height of merged cells by itself."""
    width = max(int(characters), 1)
    lines = sum(len(textwrap.wrap(x, width)) if len(x) > width else 1 for x in text.split("\n"))
    return min(_TALLEST_ROW, lines * size * 1.3 + 4)
