"""A table as a worksheet."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from provstat.report.blocks import Table
from provstat.report.book import (
    LAST_ROW,
    Book,
    Format,
    Sheet,
    colour_text,
    text_height,
    write_cell,
    write_column,
    write_paragraph,
)
from provstat.report.theme import DIVERGING, MARKED, VERDICTS
from provstat.report.values import Column, excel_format
from provstat.results.fields import Quantity

HEADER_ROW = 2
ROWS_PER_SHEET = LAST_ROW - HEADER_ROW - 1

# In characters.
_WIDEST, _NARROWEST_TEXT = 48, 22
_PORTRAIT = 128
_LANDSCAPE = 172  # as wide as Letter paper takes at the smallest scale
_SMALLEST_SCALE = 75  # per cent, at which 11-point text is still over 8 point
_SHADES = {
    "type": "3_color_scale",
    **dict.fromkeys(["min_type", "mid_type", "max_type"], "num"),
    **dict(zip(["min_value", "mid_value", "max_value"], [-1, 0, 1], strict=True)),
    **dict(zip(["min_color", "mid_color", "max_color"], DIVERGING, strict=True)),
}


def add_table_sheets(book: Book, name: str, table: Table) -> list[Sheet]:
    """One sheet, or several where the table is too long for one."""
    sheets = []
    parts = max(1, math.ceil(len(table) / ROWS_PER_SHEET))
    for part in range(parts):
        sheet = book.add_sheet(name)
        title = table.title if parts == 1 else f"{table.title} (part {part + 1} of {parts})"
        write_cell(sheet, 0, 0, title, book.format("title"))
        rows = slice(part * ROWS_PER_SHEET, (part + 1) * ROWS_PER_SHEET)
        columns = [column.take(rows) for column in table.columns]
        if columns:
            _write(book, sheet, replace(table, columns=columns))
        sheets.append(sheet)
    return sheets


def cell_formats(book: Book, column: Column, **look: Any) -> list[Format]:
    """One for each of its rows."""

    def of(quantity: Quantity | None) -> Format:
        number = excel_format(quantity) if quantity else "General"
        return book.format(
            num_format=number, align="right" if quantity else "left", indent=1, **look
        )

    each = {quantity: of(quantity) for quantity in dict.fromkeys(column.by_row)}
    return [each[x] for x in column.by_row] or [of(column.quantity)] * len(column.values)


def colour_cells(book: Book, sheet: Sheet, column: Column, first_row: int, place: int) -> None:
    area = first_row, place, first_row + max(len(column.values) - 1, 0), place
    if column.shaded:
        sheet.conditional_format(*area, dict(_SHADES))
    for word, colours in VERDICTS.items() if column.verdicts else ():
        colour_text(book, sheet, area, word, colours)


def _write(book: Book, sheet: Sheet, table: Table) -> None:
    longest = [column.longest() for column in table.columns]
    widths = [_width(column, most) for column, most in zip(table.columns, longest, strict=True)]
    shown = _squeezed(table.printed, widths[: len(table.printed)])
    widths[: len(shown)] = shown
    heights = {HEADER_ROW: 15.0}
    for place, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
        fold = {"level": 1, "hidden": True} if column.folded else {}
        sheet.set_column(place, place, width, None, fold)
        # The indent keeps a right-hand header clear of its filter button.
        side = (
            {"align": "right", "indent": 2} if column.quantity else {"align": "left", "indent": 1}
        )
        write_cell(sheet, HEADER_ROW, place, column.label, book.format("header", **side))
        header = min(text_height(column.label, width - 2.5), 33 if column.folded else 120)
        heights[HEADER_ROW] = max(heights[HEADER_ROW], header)
        wrapped = not (column.quantity or column.folded) and _needed(longest[place]) > width
        looks = cell_formats(book, column, text_wrap=wrapped, valign="top")
        write_column(sheet, HEADER_ROW + 1, place, column.values, looks)
        colour_cells(book, sheet, column, HEADER_ROW + 1, place)
        if wrapped:
            _make_room(heights, column, width)
    for row, height in heights.items():
        sheet.set_row(row, height)
    _mark_rows(book, sheet, table)
    if len(shown) < len(widths):
        sheet.set_column(len(widths), len(widths), 3, None, {"collapsed": True})
    _lay_out(book, sheet, table, shown)


def _squeezed(columns: list[Column], widths: list[float]) -> list[float]:
    """Long texts wrap, if that is enough to bring the table onto the width of one page."""
    for most in range(_WIDEST, _NARROWEST_TEXT - 1, -2):
        trial = [
            x if each.quantity else min(x, most) for each, x in zip(columns, widths, strict=True)
        ]
        if sum(trial) + len(trial) <= _LANDSCAPE:
            return trial
    return widths


def _make_room(heights: dict[int, float], column: Column, width: float) -> None:
    """LibreOffice does not fit the heights of a long table's rows."""
    room, texts = width - 1, column.texts()
    # Capitals are wider than the digits that widths are measured in.
    rooms = {text: room / 1.12 if text.isupper() else room for text in set(texts)}
    needs = {text: text_height(text, most) for text, most in rooms.items() if len(text) > most}
    for row, text in enumerate(texts, HEADER_ROW + 1):
        if text in needs:
            heights[row] = max(heights.get(row, 0), needs[text])


def _mark_rows(book: Book, sheet: Sheet, table: Table) -> None:
    names = [column.name for column in table.columns]
    if "provider" not in names or not len(table):
        return
    cell = xl_rowcol_to_cell(HEADER_ROW + 1, names.index("provider"), col_abs=True)
    look = book.format(bg_color=MARKED, bold=True)
    for provider in table.marked:
        text = provider[:120].replace('"', '""')  # a formula's text holds 255 characters at most
        rule = {"type": "formula", "criteria": f'=EXACT(LEFT({cell},120),"{text}")', "format": look}
        sheet.conditional_format(HEADER_ROW + 1, 0, HEADER_ROW + len(table), len(names) - 1, rule)


def _lay_out(book: Book, sheet: Sheet, table: Table, widths: list[float]) -> None:
    """`widths` are those of the columns in view."""
    folded = len(table.columns) - len(widths)
    more = f" For {folded} more columns, press + above the last." if folded > 1 else ""
    if caption := (table.caption + more).strip():
        span = max(sum(each <= _LANDSCAPE for each in accumulate(x + 1 for x in widths)), 1)
        spare = 0 if folded else max(0, math.ceil((90 - sum(widths)) / 9))
        room = 1.05 * (sum(widths[:span]) + 9 * spare)
        write_paragraph(sheet, 1, range(span + spare), caption, book.format("quiet"), room)
    sheet.freeze_panes(HEADER_ROW + 1, 1)
    sheet.autofilter(HEADER_ROW, 0, HEADER_ROW + len(table), len(table.columns) - 1)
    sheet.repeat_rows(HEADER_ROW)
    if sum(widths) + len(widths) > _PORTRAIT:
        sheet.set_landscape()
    if sum(widths) + len(widths) > _LANDSCAPE:  # more pages, rather than smaller print
        sheet.set_print_scale(_SMALLEST_SCALE)
        sheet.repeat_columns(0)


def _width(column: Column, longest: int) -> float:
    longest_word = max(map(len, column.label.split()), default=0)
    header = max(min(longest_word, 24), min(len(column.label) / 3, 24)) + 5
    return min(max(_needed(longest), header, 9), _WIDEST)


def _needed(characters: int) -> float:
    return characters * 1.1 + 2.5
