"""The grid of verdicts as a worksheet."""

import math
from itertools import groupby
from typing import Any

from provstat.report.book import (
    Book,
    Sheet,
    colour_text,
    write_across,
    write_cell,
    write_column,
    write_paragraph,
)
from provstat.report.scorecard.grid import MARKS
from provstat.report.scorecard.parts import GridPage
from provstat.report.table_sheet import HEADER_ROW
from provstat.report.theme import INK, MARKED, OUTLIERS, PANEL, VERDICTS

_FEW = 10  # measures, whose names then have room to be written across
_UPRIGHT_CHARACTERS = 44  # in one line of a heading that is turned on its side
_PORTRAIT, _LANDSCAPE = 110, 180  # characters across the paper, in print that can still be read


def add_grid_sheet(book: Book, name: str, page: GridPage) -> Sheet:
    grid, sheet = page.grid, book.add_sheet(name)
    keys = {"Group": grid.groups} if any(grid.groups) else {}
    keys |= {"Name": grid.names} if grid.names != grid.ids else {}
    keys["Provider"] = grid.ids
    first, last = len(keys), len(keys) + len(grid.measures) - 1
    top = HEADER_ROW + any(each.section for each in grid.measures)
    widths: list[float] = [min(max(map(len, [x, *values])) + 4, 34) for x, values in keys.items()]
    for column, (heading, width) in enumerate(zip(keys, widths, strict=True)):
        sheet.set_column(column, column, width)
        write_cell(sheet, top, column, heading, book.format("header", valign="bottom"))
    widths += _headings(book, sheet, page, top, first)
    write_cell(sheet, 0, 0, "Every provider on every indicator", book.format("title"))
    span = min(len(widths), first + 16)
    write_paragraph(sheet, 1, range(span), grid.key(), book.format("quiet"), sum(widths[:span]))

    cell = book.format(align="center", border=1, border_color="#FFFFFF", bg_color="#F4F5F7")
    looks = [
        book.format(bg_color=MARKED, bold=True) if x in page.marked else None for x in grid.ids
    ]
    for column, values in enumerate(keys.values()):
        write_column(sheet, top + 1, column, values, looks)
    by_measure = zip(*map(grid.marks, range(len(grid.ids))), strict=True)
    for column, marks in enumerate(by_measure, first):
        write_column(sheet, top + 1, column, marks, [cell if mark else None for mark in marks])
    area = top + 1, first, top + len(grid.ids), last
    for word, colours in VERDICTS.items():
        colour_text(book, sheet, area, MARKS[word], colours)
        colour_text(book, sheet, area, 2 * MARKS[word], OUTLIERS[word])

    sheet.hide_gridlines(2)
    sheet.freeze_panes(top + 1, first)
    sheet.repeat_rows(HEADER_ROW, top)
    sheet.repeat_columns(0, first - 1)
    sheet.fit_to_pages(math.ceil(sum(widths[first:]) / (_LANDSCAPE - sum(widths[:first]))), 0)
    if sum(widths) > _PORTRAIT:
        sheet.set_landscape()
    return sheet


def _headings(book: Book, sheet: Sheet, page: GridPage, row: int, first: int) -> list[float]:
    """Writes the measures' names and their sections, and gives the columns' widths."""
    measures = page.grid.measures
    longest, across = max(len(each.name) for each in measures), len(measures) <= _FEW
    side: dict[str, Any] = {
        "align": "center",
        "valign": "bottom",
        "border": 1,
        "border_color": "#FFFFFF",
    }
    look = book.format("header", **side, font_size=9, rotation=0 if across else 90, bold=across)
    for column, each in enumerate(measures, first):
        write_cell(sheet, row, column, each.name, look)
    width = 13 if across else 3.6 if longest <= _UPRIGHT_CHARACTERS else 5.2
    sheet.set_column(first, first + len(measures) - 1, width)
    upright = 12 + 4.6 * min(longest, _UPRIGHT_CHARACTERS)
    sheet.set_row(row, min(13 * (longest // 12 + 1) + 4, 200) if across else upright)
    band = book.format(**side, bg_color=PANEL, font_color=INK, bold=True, shrink=True)
    for section, own in groupby(enumerate(measures, first), lambda pair: pair[1].section):
        columns = [column for column, _ in own]
        if row > HEADER_ROW:
            write_across(sheet, HEADER_ROW, range(columns[0], columns[-1] + 1), section, band)
    return [width] * len(measures)
