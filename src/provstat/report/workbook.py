"""The report: verdict, figures, charts, tables, exclusions and method."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import pandas as pd

from provstat.report.book import Book, Sheet, new_book, write_cell, write_paragraph
from provstat.report.drawing import HEIGHT, WIDTH, Easel
from provstat.report.table_sheet import add_table_sheets
from provstat.report.values import excel_format
from provstat.results.charts import Chart
from provstat.results.exhibits import Exhibit
from provstat.results.fields import ROW, Field, Figure
from provstat.results.findings import Run

_ROW_PIXELS = 20
_CHART_ROWS = HEIGHT // _ROW_PIXELS + 1
_PAGE = range(2)  # the columns of prose
_CHARACTERS = 116  # to a line of it
_CHART_DATA_COLUMN = 12


def save_report(result: Run, path: str | PathLike[str]) -> None:
    with new_book(path, result.inputs) as book:
        add_report(book, result)


def add_report(book: Book, result: Run, prefix: str = "") -> list[Sheet]:
    """Add the report's sheets, with a prefix to their names."""
    sheets = [_summary(book, f"{prefix}Summary", result)]
    if len(result.charts) > 1:
        sheets.append(_charts(book, f"{prefix}Charts", result.charts[1:], result.highlight))
    exhibits = dict(result.exhibits)
    if len(result.excluded):
        exhibits["excluded"] = _excluded(result.excluded)
    for name, exhibit in exhibits.items():
        tab = prefix + name.replace("_", " ").capitalize()
        sheets += add_table_sheets(book, tab, exhibit, result.highlight)
    return [*sheets, _method(book, f"{prefix}Method", result)]


class Page:
    """A sheet of prose, written from the top down."""

    def __init__(self, book: Book, name: str, first_column_pixels: int) -> None:
        self.book, self.sheet, self.row = book, book.add_sheet(name), 0
        self.sheet.hide_gridlines(2)
        self.sheet.set_column_pixels(0, 0, first_column_pixels)
        self.sheet.set_column_pixels(1, 1, WIDTH + 8 - first_column_pixels)

    def paragraph(self, text: str, style: str = "prose", size: float = 11) -> None:
        room = _CHARACTERS * 11 / size
        write_paragraph(self.sheet, self.row, _PAGE, text, self.book.format(style), room)
        self.row += 1

    def heading(self, text: str) -> None:
        self.row += 1
        self.paragraph(text, "heading")

    def figures(self, figures: Sequence[Figure], *, bold: bool) -> None:
        for figure in figures:
            label = self.book.format("prose")
            write_paragraph(self.sheet, self.row, range(1), figure.label, label, 96)
            number = self.book.format(
                "prose", num_format=excel_format(figure.quantity), bold=bold, align="right"
            )
            value = "not available" if np.isnan(figure.value) else figure.value
            write_cell(self.sheet, self.row, 1, value, number)
            self.row += 1

    def chart(self, easel: Easel, chart: Chart) -> None:
        easel.draw(chart, self.row)
        self.row += _CHART_ROWS

    def finish(self) -> Sheet:
        self.sheet.print_area(0, 0, self.row, _PAGE[-1])  # chart data stays off the page
        return self.sheet


def _summary(book: Book, name: str, result: Run) -> Sheet:
    page = Page(book, name, WIDTH - 130)
    page.paragraph(result.title, "title", 17)
    page.paragraph(result.verdict, "verdict", 12.5)
    page.row += 1
    page.figures([each for each in result.figures.values() if each.headline], bold=True)
    for chart in result.charts[:1]:
        page.chart(Easel(book, page.sheet, _CHART_DATA_COLUMN, result.highlight), chart)
    if result.notes:
        page.heading("Notes")
    for note in result.notes:
        page.paragraph(note)
    others = [each for each in result.figures.values() if not each.headline]
    if others:
        page.heading("Other figures")
        page.figures(others, bold=False)
    return page.finish()


def _charts(book: Book, name: str, charts: Sequence[Chart], highlight: str | None) -> Sheet:
    page = Page(book, name, WIDTH // 2)
    easel = Easel(book, page.sheet, _CHART_DATA_COLUMN, highlight)
    for chart in charts:
        page.chart(easel, chart)
    page.sheet.set_h_pagebreaks(list(range(2 * _CHART_ROWS, page.row, 2 * _CHART_ROWS)))
    page.row -= 1
    return page.finish()


def _method(book: Book, name: str, result: Run) -> Sheet:
    page = Page(book, name, 170)
    page.paragraph("Method", "title", 17)
    for sentence in result.method:
        page.paragraph(sentence)
    page.heading("Settings and source")
    for setting, value in result.provenance:
        write_cell(page.sheet, page.row, 0, setting, book.format("quiet"))
        write_paragraph(page.sheet, page.row, range(1, 2), value, book.format("prose"), 90)
        page.row += 1
    return page.finish()


def _excluded(excluded: pd.DataFrame) -> Exhibit:
    """Neighbouring rows that share a reason make one line."""
    follows = (excluded["row"].diff() == 1) & (excluded["reason"] == excluded["reason"].shift())
    starts = np.flatnonzero(~follows.to_numpy(dtype=bool))
    lengths = np.diff(starts, append=len(excluded))
    first = excluded["row"].to_numpy()[starts]
    reasons = excluded["reason"].iloc[starts].to_numpy()
    return Exhibit(
        "Rows left out",
        pd.DataFrame(
            {"first": first, "last": first + lengths - 1, "rows": lengths, "why": reasons}
        ),
        {
            "first": Field("From row", ROW),
            "last": Field("To row", ROW),
            "rows": Field("Rows"),
            "why": Field("Reason"),
        },
    )
