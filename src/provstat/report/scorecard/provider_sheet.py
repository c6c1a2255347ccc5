"""A provider's page as a worksheet, which follows a drop-down list by ordinary formulas.

Every provider's numbers lie in hidden columns of the same sheet, so that it can be copied alone.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from provstat.report.book import (
    Book,
    Format,
    Sheet,
    colour_text,
    text_height,
    write_across,
    write_cell,
    write_column,
)
from provstat.report.scorecard.parts import (
    BAR,
    HEADINGS,
    KEY,
    MARKERS,
    OPACITY,
    REACH,
    ProviderPage,
)
from provstat.report.theme import ENTRY, GREY, INK, OUTLIERS, PANEL, RULE, VERDICTS
from provstat.report.values import excel_format
from provstat.setting_labels import worded

_WIDTHS = (214, 54, 118, 66, 86, 48, 150, 48)  # pixels
_PAGE = range(len(_WIDTHS))
_SPINE = 6
_TOP = 4  # the row of the first indicator
_CHART_DATA, _CELL_DATA = 10, 24  # the first of their hidden columns
_OFF_THE_CHART = 9  # where a missing point goes, since #N/A would show as an error
_MOST_CELLS = 250_000  # providers times indicators, beyond which the page is of one provider
_ONE_PAGE = 900  # points of indicators, beyond which print would be too small
_LABEL_CHARACTERS, _NOTE_CHARACTERS = 42, 22  # in a line of their columns


@dataclass(frozen=True, slots=True)
class _Value:
    """What a cell shows now, and the formula that will show it for any provider."""

    now: Any
    formula: str


def add_provider_sheet(book: Book, name: str, page: ProviderPage) -> Sheet:
    return _Writer(book, book.add_sheet(name), page).write()


class _Writer:
    def __init__(self, book: Book, sheet: Sheet, page: ProviderPage) -> None:
        self.book, self.sheet, self.page, self.grid = book, sheet, page, page.grid
        self.row = self.grid.ids.index(page.shown[0]) if page.shown else 0
        self.live = len(self.grid.ids) > 1 and self.grid.estimate.size <= _MOST_CELLS
        self.lines = self.grid.lines()
        self.tops = [0.0, *accumulate(map(self._height, self.lines))]
        self.ranges: dict[str, str] = {}
        self.chosen = xl_rowcol_to_cell(0, _CHART_DATA, row_abs=True, col_abs=True)

    def write(self) -> Sheet:
        sheet = self.sheet
        sheet.hide_gridlines(2)
        for column, width in enumerate(_WIDTHS):
            sheet.set_column_pixels(column, column, width)
        sheet.set_column(_CHART_DATA, _CELL_DATA + 15, None, None, {"hidden": True})
        if self.live:
            self._store()
        self._top()
        for place, line in enumerate(self.lines):
            sheet.set_row(_TOP + place, self.tops[place + 1] - self.tops[place])
            if isinstance(line, str):
                look = self.book.format("heading", font_size=11, valign="bottom")
                write_across(sheet, _TOP + place, _PAGE, line, look)
            else:
                self._indicator(place, line)
        self._colour()
        self._chart()
        notes, end = [KEY, *map(worded, self.page.method)], _TOP + len(self.lines)
        for row, text in enumerate(notes, end + 1):
            write_across(sheet, row, _PAGE, text, self.book.format("quiet", font_size=9))
            sheet.set_row(row, text_height(text, 150, 9))
        sheet.set_row(end, 6)
        sheet.print_area(0, 0, end + len(notes), _PAGE[-1])
        sheet.fit_to_pages(1, int(self.tops[-1] <= _ONE_PAGE))
        sheet.repeat_rows(1, _TOP - 1)
        sheet.freeze_panes(_TOP, 0)
        return sheet

    def _height(self, line: int | str) -> float:
        """In points that make whole pixels, so that the chart keeps in step with the rows."""
        if isinstance(line, str):
            return 21
        grid = self.grid
        beside = np.where(np.isnan(grid.low[:, line]), 0, 1).tolist()  # an interval takes a line
        reasons = set(zip(grid.reason[:, line], beside, strict=True))
        notes = [len(textwrap.wrap(x, _NOTE_CHARACTERS)) + more for x, more in reasons]
        label = len(textwrap.wrap(grid.measures[line].label, _LABEL_CHARACTERS))
        return max(18, 12 * min(max(label, *notes), 5) + 1.5)

    def _store(self) -> None:
        """Each list opens with blanks, which the page shows while nobody is chosen."""
        grid, providers = self.grid, range(len(self.grid.ids))
        words = [grid.words(x, y) for x in providers for y in range(len(grid.measures))]
        nobody = [None] * len(grid.measures)
        lists: dict[str, Sequence[Any]] = {
            "label": [grid.label(each) for each in providers],
            "number": [each + 1 for each in providers],
            "summary": ["Choose a provider from the list.", *map(grid.summary, providers)],
            "verdict": [*nobody, *(verdict for verdict, _ in words)],
            "note": [*nobody, *(note for _, note in words)],
            **{
                name: nobody + getattr(grid, name).ravel().tolist()
                for name in ("estimate", "benchmark", "place", "spine")
            },
            **{f"spine {at}": each for at, each in enumerate(grid.spines.T.tolist())},
        }
        for column, (name, values) in enumerate(lists.items(), _CELL_DATA):
            self.ranges[name] = xl_range_abs(0, column, len(values) - 1, column)
            write_column(self.sheet, 0, column, values, repeat(None))

    def _top(self) -> None:
        book, sheet, ranges = self.book, self.sheet, self.ranges
        write_across(sheet, 0, _PAGE, self.page.title, book.format("subtitle", indent=1))
        box = {"border": 1, "border_color": INK, "bg_color": ENTRY} if self.live else {}
        look = book.format("title", num_format="@", shrink=True, valign="vcenter", indent=1, **box)
        write_across(sheet, 1, range(5) if self.live else _PAGE, self.grid.label(self.row), look)
        if self.live:
            hint = book.format("quiet", valign="vcenter", indent=1, font_size=9)
            write_across(sheet, 1, range(5, 8), "◄ Choose a provider from the list", hint)
            choices = {"validate": "list", "source": f"={ranges['label']}"}
            sheet.data_validation(1, 0, 1, 0, choices)
            # MATCH would ignore case, and take * and ? in a name for wildcards.
            number = f"SUMPRODUCT(EXACT({ranges['label']},$A$2)*{ranges['number']})"
            self._put(0, _CHART_DATA, _Value(self.row + 1, number))
        look = book.format("verdict", font_size=11, bg_color=PANEL)
        write_across(sheet, 2, _PAGE, "", look)
        summary = f"INDEX({ranges.get('summary')},{self.chosen}+1)"
        self._put(2, 0, _Value(self.grid.summary(self.row), summary), look)
        for column, heading in enumerate(HEADINGS):
            side = {1: "right", 3: "right", 5: "right", _SPINE: "center"}.get(column, "left")
            indent = int(column in (2, 4))
            look = book.format("header", align=side, font_size=9, valign="bottom", indent=indent)
            write_cell(sheet, _TOP - 1, column, heading, look)
        for row, height in enumerate([21, 28.5, 33, 27]):
            sheet.set_row(row, height)

    def _indicator(self, place: int, column: int) -> None:
        grid, row, measure = self.grid, _TOP + place, self.grid.measures[column]
        ruled = {"font_size": 9, "valign": "vcenter", "bottom": 1, "bottom_color": RULE}
        figure = ruled | {"num_format": excel_format(measure.quantity), "shrink": True}

        def look(base: dict[str, Any], **more: Any) -> Format:
            return self.book.format(**(base | more))

        verdict, note = grid.words(self.row, column)
        write_cell(self.sheet, row, 0, measure.label, look(ruled, text_wrap=True))
        write_cell(self.sheet, row, _SPINE, None, look(ruled))
        own = {x: self._of(x, column) for x in ("estimate", "benchmark", "place")}
        cells = {
            1: (own["estimate"], look(figure, bold=True, font_size=10)),
            2: (self._of("note", column, note), look(ruled, text_wrap=True, indent=1)),
            3: (own["benchmark"], look(figure)),
            4: (self._of("verdict", column, verdict), look(ruled, indent=1, shrink=True)),
            5: (self._of_spine(0, column), look(figure, font_color=GREY)),
            7: (self._of_spine(1, column), look(figure, font_color=GREY, align="left")),
        }
        for at, (value, style) in cells.items():
            self._put(row, at, _or(value, ""), style)
        self._chart_data(place, column, own["place"], verdict)

    def _of(self, name: str, column: int, now: Any = None) -> _Value:
        now = getattr(self.grid, name)[self.row, column].item() if now is None else now
        at = f"{self.chosen}*{len(self.grid.measures)}+{column + 1}"
        return _Value(now, f"INDEX({self.ranges.get(name)},{at})")

    def _of_spine(self, part: int, column: int) -> _Value:
        spine, among = self._of("spine", column), self.ranges.get(f"spine {part}")
        return _Value(self.grid.spines[spine.now, part].item(), f"INDEX({among},{spine.formula}+1)")

    def _chart_data(self, place: int, column: int, marker: _Value, verdict: str) -> None:
        """Three rows for a line: a bar's two ends, and a gap before the next bar."""
        row, shown = 3 * place + 1, xl_rowcol_to_cell(_TOP + place, 4)
        for end, parts in enumerate([(2, 3), (5, 4)]):
            write_cell(self.sheet, row + end, _CHART_DATA, sum(self.tops[place : place + 2]) / 2)
            for at, part in enumerate(parts, _CHART_DATA + 1):
                self._put(row + end, at, _or(self._of_spine(part, column), _OFF_THE_CHART))
        marker = _or(marker, _OFF_THE_CHART)
        for at, word in enumerate(MARKERS, _CHART_DATA + 3):
            formula = f'IF(LEFT({shown},{len(word)})="{word}",{marker.formula},{_OFF_THE_CHART})'
            now = marker.now if verdict.startswith(word) else _OFF_THE_CHART
            self._put(row, at, _Value(now, formula))
            write_cell(self.sheet, row + 1, at, _OFF_THE_CHART)  # a blank would be drawn at 0

    def _chart(self) -> None:
        sheet, lines = self.sheet, len(self.lines)
        chart = self.book.workbook.add_scatter()

        def add(name: str, x: int, y: int, rows: int, **look: Any) -> None:
            across, down = ([sheet.name, 1, each, rows, each] for each in (x, y))
            options = {"name": name, "categories": across, "values": down}
            chart.add_series(options | {"line": {"none": True}, "marker": {"type": "none"}} | look)

        for at, name in enumerate(["Range", "Middle half"]):
            line = {"color": BAR, "width": 10, "transparency": round(100 * (1 - OPACITY[at]))}
            add(name, _CHART_DATA + 1 + at, _CHART_DATA, 3 * lines, line=line)
        upright = _CHART_DATA + 3 + len(MARKERS)
        write_column(sheet, 1, upright, [0, 0], repeat(None))
        write_column(sheet, 1, upright + 1, [0, self.tops[-1]], repeat(None))
        add("Benchmark", upright, upright + 1, 2, line={"color": INK, "width": 1})
        for at, (word, (colour, shape)) in enumerate(MARKERS.items(), _CHART_DATA + 3):
            paint = {"color": colour}
            fill = {"none": True} if shape == "x" else paint
            marker = {"type": shape, "size": 8, "fill": fill, "border": paint}
            add(word, at, _CHART_DATA, 3 * lines, marker=marker)
        unseen = {"visible": False, "major_gridlines": {"visible": False}}
        clear = {"fill": {"none": True}, "border": {"none": True}}
        chart.set_x_axis(unseen | {"min": -REACH, "max": REACH})
        chart.set_y_axis(unseen | {"min": 0, "max": self.tops[-1], "reverse": True})
        chart.set_plotarea(clear | {"layout": {"x": 1e-4, "y": 1e-4, "width": 1, "height": 1}})
        chart.set_chartarea(clear)
        chart.set_legend({"none": True})
        chart.set_title({"none": True})
        chart.set_size({"width": _WIDTHS[_SPINE], "height": self.tops[-1] * 4 / 3})
        chart.show_hidden_data()
        sheet.insert_chart(_TOP, _SPINE, chart, {"description": KEY})

    def _colour(self) -> None:
        area = _TOP, 4, _TOP + len(self.lines) - 1, 4
        for word, colours in VERDICTS.items():
            colour_text(self.book, self.sheet, area, word, colours)
            colour_text(self.book, self.sheet, area, f"{word}, outlier", OUTLIERS[word])

    def _put(self, row: int, column: int, value: _Value, look: Format = None) -> None:
        if self.live:
            self.sheet.write_formula(row, column, f"={value.formula}", look, value.now)
        else:
            write_cell(self.sheet, row, column, value.now, look)


def _or(value: _Value, otherwise: str | int) -> _Value:
    """A formula would show a blank cell as 0."""
    gap = isinstance(value.now, float) and not math.isfinite(value.now)
    other = '""' if otherwise == "" else otherwise
    return _Value(
        otherwise if gap else value.now, f'IF({value.formula}="",{other},{value.formula})'
    )
