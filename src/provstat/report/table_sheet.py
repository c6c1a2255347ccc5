"""An exhibit as a worksheet."""

import math
from typing import Any

from provstat.report.book import Book, Sheet, write_cell, write_paragraph
from provstat.report.values import Column, columns_of, excel_format, shown
from provstat.results.exhibits import Exhibit
from provstat.results.fields import NUMBER

HEADER_ROW = 2
ROWS_PER_SHEET = 1_048_576 - HEADER_ROW - 1

_WIDEST = 60
_SHADES = {
    "type": "3_color_scale",
    **dict.fromkeys(["min_type", "mid_type", "max_type"], "num"),
    "min_value": -1,
    "mid_value": 0,
    "max_value": 1,
    "min_color": "#F0A04B",
    "mid_color": "#FFFFFF",
    "max_color": "#6BA3D6",
}


def add_table_sheets(book: Book, name: str, exhibit: Exhibit, highlight: str | None) -> list[Sheet]:
    """One sheet, or several where the table is too long for one."""
    sheets = []
    parts = max(1, math.ceil(len(exhibit.frame) / ROWS_PER_SHEET))
    for part in range(parts):
        sheet = book.add_sheet(name)
        title = exhibit.title if parts == 1 else f"{exhibit.title} (part {part + 1} of {parts})"
        write_cell(sheet, 0, 0, title, book.format("title"))
        columns = columns_of(exhibit, slice(part * ROWS_PER_SHEET, (part + 1) * ROWS_PER_SHEET))
        if columns:
            _lay_out(book, sheet, exhibit, columns)
            _write_values(book, sheet, columns, highlight)
        sheets.append(sheet)
    return sheets


def _lay_out(book: Book, sheet: Sheet, exhibit: Exhibit, columns: list[Column]) -> None:
    widths = [_width(column) for column in columns]
    last_row = HEADER_ROW + len(columns[0].values)
    for place, (column, width) in enumerate(zip(columns, widths, strict=True)):
        sheet.set_column(place, place, width)
        # The indent keeps a right-hand header clear of its filter button.
        side = {"align": "right", "indent": 2} if column.quantity else {"indent": 1}
        write_cell(sheet, HEADER_ROW, place, column.label, book.format("header", **side))
        if column.name in exhibit.shaded:
            sheet.conditional_format(HEADER_ROW + 1, place, last_row, place, dict(_SHADES))
    lines = max(
        len(column.label) / (width - 3) for column, width in zip(columns, widths, strict=True)
    )
    sheet.set_row(HEADER_ROW, 15 * min(math.ceil(lines * 1.1), 8) + 3)
    if exhibit.caption:
        span = max(len(columns[:8]), 1)
        spare = max(0, math.ceil((90 - sum(widths[:span])) / 9)) if len(columns) <= 8 else 0
        room = sum(widths[:span]) + 9 * spare
        write_paragraph(sheet, 1, range(span + spare), exhibit.caption, book.format("quiet"), room)
    sheet.freeze_panes(HEADER_ROW + 1, 1 if widths[0] < 40 else 0)
    sheet.autofilter(HEADER_ROW, 0, last_row, len(columns) - 1)
    sheet.repeat_rows(HEADER_ROW)
    if sum(widths) > 100:
        sheet.set_landscape()


def _write_values(book: Book, sheet: Sheet, columns: list[Column], highlight: str | None) -> None:
    providers = next((column.values for column in columns if column.name == "provider"), [])
    marked = {row for row, each in enumerate(providers) if highlight and each == highlight}
    for place, column in enumerate(columns):
        look: dict[str, Any] = {
            "num_format": excel_format(column.quantity or NUMBER),
            "align": "right",
            "indent": 1,
        }
        if not column.quantity:
            look = {"num_format": "General", "align": "left", "indent": 1}
            look["text_wrap"] = _longest(column) > _WIDEST
        formats = book.format(**look), book.format("marked", **look)
        for row, value in enumerate(column.values):
            write_cell(sheet, HEADER_ROW + 1 + row, place, value, formats[row in marked])


def _width(column: Column) -> float:
    longest_word = max(map(len, column.label.split()), default=0)
    header = max(longest_word, min(len(column.label) / 2.5, 24)) + 6
    return min(max(_longest(column) * 1.1 + 3, header, 10), _WIDEST)


def _longest(column: Column) -> int:
    texts = [value for value in column.values if isinstance(value, str)]
    numbers = [value for value in column.values if isinstance(value, int | float)]
    extremes = [shown(pick(numbers, default=0), column.quantity) for pick in (min, max)]
    return max(map(len, texts + extremes))
