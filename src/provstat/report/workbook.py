"""A document as a workbook."""

from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise

import numpy as np

from provstat.report.blocks import Block, Document, Facts, Figures, Plot, Section, Table, Text
from provstat.report.book import Book, Format, Sheet, text_height, write_across
from provstat.report.document import document
from provstat.report.drawing import ChartWriter
from provstat.report.scorecard.grid_sheet import add_grid_sheet
from provstat.report.scorecard.parts import GridPage, ProviderPage
from provstat.report.scorecard.provider_sheet import add_provider_sheet
from provstat.report.table_sheet import add_table_sheets, cell_formats, colour_cells
from provstat.report.theme import CHART_HEIGHT, CHART_WIDTH, INK, MARKED, RULE
from provstat.report.values import excel_format
from provstat.results.findings import Run

PAGE_COLUMNS = 12  # beyond these lie the numbers of the charts

# In pixels.
_WIDTH = CHART_WIDTH + 8
_CHARACTER = 6.5  # of 11-point text
_FIGURE_LABELS, _FACT_LABELS = _WIDTH - 138, 220
# In points.
_ROW = 15
_PAGE_HEIGHT = 735  # between the margins of Letter paper, at the scale that fits the width
_CHART_ROWS = CHART_HEIGHT // 20 + 1


def add_report(book: Book, run: Run, prefix: str = "", also: Collection[str] = ()) -> list[Sheet]:
    """Add the report's sheets, with a prefix to their names, and `also` those beyond the main."""
    return add_document(book, document(run, also), prefix)


def add_document(book: Book, document: Document, prefix: str = "") -> list[Sheet]:
    sheets = []
    for part in document.parts:
        if isinstance(part, Section):
            sheets.append(_add_section(book, prefix + part.name, part))
        elif isinstance(part, GridPage):
            sheets.append(add_grid_sheet(book, prefix + part.name, part))
        elif isinstance(part, ProviderPage):
            sheets.append(add_provider_sheet(book, prefix + part.name, part))
        else:
            sheets += add_table_sheets(book, prefix + part.name, part.table)
    return sheets


def _add_section(book: Book, name: str, section: Section) -> Sheet:
    edges = [x for block in [*section.blocks, *section.unprinted] for x in _edges(block)]
    page = Page(book, name, *edges)
    for block in section.blocks:
        page.add(block)
    sheet = page.finish(one_page=section.one_page)
    for block in section.unprinted:
        page.add(block)
    return sheet


def _edges(block: Block) -> list[int]:
    """Where the block needs one column to end and the next to start."""
    if not isinstance(block, Table):
        return {Figures: [_FIGURE_LABELS], Facts: [_FACT_LABELS]}.get(type(block), [])
    return [round(_WIDTH * each) for each in accumulate(block.shares())][:-1]


class Page:
    """A sheet of prose, written from the top down. `edges` part its columns, in pixels."""

    def __init__(self, book: Book, name: str, *edges: int) -> None:
        self.book, self.sheet = book, book.add_sheet(name)
        self._edges = sorted({0, *edges, _WIDTH})
        self._heights: list[float] = []
        self._starts: list[int] = []  # the rows at which a printed page may start
        self._charts = ChartWriter(book, self.sheet, max(PAGE_COLUMNS, len(self._edges) + 2))
        self.sheet.hide_gridlines(2)
        for column, (left, right) in enumerate(pairwise(self._edges)):
            self.sheet.set_column_pixels(column, column, right - left)

    @property
    def row(self) -> int:
        return len(self._heights)

    def add(self, block: Block) -> None:
        match block:
            case Text(style="heading"):
                self.heading(block.text)
            case Text():
                self.paragraph(block.text, block.style, block.lead)
            case Figures():
                self._figures(block)
            case Facts():
                looks = [self.book.format("quiet"), self.book.format("prose")]
                for pair in block.pairs:
                    self._starts.append(self.row)
                    self._cells(pair, looks, _edges(block))
            case Table():
                self._table(block)
            case Plot():
                self._plot(block)

    def paragraph(self, text: str, style: str = "prose", lead: str = "") -> None:
        row, look = self.row, self.book.format(style, text_wrap=True)
        padding = {"verdict": 8, "subtitle": 4}.get(style, 3 if lead else 0)
        self._starts += [] if self._starts[-1:] == [row - 2] else [row]
        self._cells([f"{lead} {text}".strip()], [look], padding=padding)
        if lead and text:
            bold = self.book.format(bold=True)
            self.sheet.write_rich_string(row, 0, bold, lead, f" {text}", look)

    def heading(self, text: str) -> None:
        self._starts.append(self.row)
        self._end_row(8)
        self._cells([text], [self.book.format("heading", text_wrap=True)], padding=2)

    def finish(self, *, one_page: bool = False) -> Sheet:
        """Whatever is added afterwards is not printed, and nor are the charts' numbers."""
        self.sheet.print_area(0, 0, max(self.row - 1, 0), len(self._edges) - 2)
        if one_page:
            self.sheet.fit_to_pages(1, 1)
        else:
            self.sheet.set_h_pagebreaks(self._breaks())
        return self.sheet

    def _breaks(self) -> list[int]:
        tops, breaks = [0, *accumulate(self._heights)], [0]
        for start, end in pairwise([*self._starts, self.row]):
            if tops[end] - tops[breaks[-1]] > _PAGE_HEIGHT and start > breaks[-1]:
                breaks.append(start)
        return breaks[1:]

    def _plot(self, plot: Plot) -> None:
        self._end_row(6)
        title = self.book.format("prose", bold=True, font_color=INK)
        self._cells([plot.chart.title], [title])
        self._charts.draw(plot, self.row)
        self._heights += [_ROW] * _CHART_ROWS
        self._starts.append(self.row)

    def _figures(self, block: Figures) -> None:
        rule = {"valign": "vcenter", "bottom": 1, "bottom_color": RULE}
        for figure in block.figures:
            number = {"num_format": excel_format(figure.quantity), "align": "right", "bold": True}
            looks = [self.book.format("prose", **rule), self.book.format("prose", **rule, **number)]
            value = "not available" if np.isnan(figure.value) else figure.value
            self._cells([figure.label, value], looks, _edges(block))

    def _table(self, table: Table) -> None:
        columns, edges, marked = table.printed, _edges(table), table.marked_rows()
        if table.title:
            self.heading(table.title)
        sides = ["right" if each.quantity else "left" for each in columns]
        looks = [self.book.format("header", align=side, indent=1) for side in sides]
        self._cells([each.label for each in columns], looks, edges)
        first = self.row
        ruled = {"text_wrap": True, "valign": "vcenter", "bottom": 1, "bottom_color": RULE}
        plain = [cell_formats(self.book, each, **ruled) for each in columns]
        tinted = [cell_formats(self.book, each, **ruled, bg_color=MARKED) for each in columns]
        for row, values in enumerate(zip(*(each.values for each in columns), strict=True)):
            self._starts.append(self.row)
            self._cells(values, [each[row] for each in (tinted if row in marked else plain)], edges)
        for column, left in zip(columns, [0, *edges], strict=True):
            colour_cells(self.book, self.sheet, column, first, self._edges.index(left))
        if table.caption:
            self.paragraph(table.caption, "quiet")

    def _cells(
        self,
        values: Sequence[object],
        looks: Sequence[Format],
        edges: Sequence[int] = (),
        padding: float = 0,
    ) -> None:
        heights = [float(_ROW)]
        spans = pairwise([0, *edges, _WIDTH])
        for value, look, (left, right) in zip(values, looks, spans, strict=True):
            columns = range(self._edges.index(left), self._edges.index(right))
            write_across(self.sheet, self.row, columns, value, look)
            if isinstance(value, str):
                room = (right - left - 10 * look.indent) / (_CHARACTER * look.font_size / 11)
                heights.append(text_height(value, room / (1 + 0.06 * look.bold), look.font_size))
        self._end_row(max(heights) + padding)

    def _end_row(self, height: float) -> None:
        self.sheet.set_row(self.row, height)
        self._heights.append(height)
