"""Draws a setup sheet."""

import inspect
import math
from collections.abc import Sequence
from typing import Any

from provstat.declaration import Analysis, File, Parameter, Role
from provstat.errors import listing
from provstat.report.book import Book, Sheet, write_cell, write_paragraph
from provstat.report.theme import ENTRY, GREY, RULE
from provstat.setting_labels import setting_label, worded
from provstat.setup_sheet import layout
from provstat.setup_sheet.filling import Cells, Filling, from_guesses, from_settings, shown
from provstat.setup_sheet.layout import FILTERS, FOR, ORDER, ROLE, SECOND_ROLE
from provstat.setup_sheet.roles import guess_roles
from provstat.tables import Profile, Table, describe

_MAIN_OPTIONS = 4  # an analysis declares its most important options first
_SPARE_ROWS = 2
_WIDTHS = {"Column": 38, "Sample values": 34, ROLE: 26, SECOND_ROLE: 20, FOR: 18, ORDER: 8}
_USUAL_WIDTH = 16
_INPUT = {"num_format": "@", "bg_color": ENTRY, "border": 1, "border_color": RULE}

Outline = dict[str, int] | None
_FOLDED: Outline = {"level": 1, "hidden": True}

_HOW = (
    "Choose a role for each column that matters, then press Run on the provstat tab. "
    "The shaded cells are yours to fill in, and an empty one means the default."
)
_DATA_HELP = (
    "A table, a named range, a range, or one cell for the block round it. Tables and blocks grow "
    "with the data."
)
_SPARE_HELP = (
    "For a role that names something other than a column, such as a measure in a table with a row "
    "per provider and measure: type the role at the left, and its values beside it."
)
_COLUMNS_HELP = (
    "The roles are explained below this table. Keep only, Leave out and "
    'Missing codes take values like 9; 999; "Hull, East". As a missing code, (none) '
    "says that every value is real. A role takes its columns from the top down, unless Order "
    "numbers them."
)
_FOR_HELP = " Where a role is given as KEY=COLUMN, put the key under For."


def setup_name(analysis: type[Analysis]) -> str:
    return f"{analysis.name().capitalize()} setup"


def add_setup_sheet(
    book: Book,
    analysis: type[Analysis],
    table: Table,
    data: str,
    settings: Analysis | None = None,
    record: str = "",
) -> Sheet:
    """`data` says where the table lies. With no settings, the roles are guessed."""
    profiles = describe(table)
    if settings is None:
        filling = from_guesses(guess_roles(analysis, table, profiles))
    else:
        filling = from_settings(settings, table)
    form = _Form(book, analysis, filling)
    form.opening(record)
    form.settings(data)
    first, last = form.columns(profiles)
    form.legend(first, last)
    return form.sheet


class _Form:
    """The sheet, written from the top down."""

    def __init__(self, book: Book, analysis: type[Analysis], filling: Filling) -> None:
        self.book, self.analysis, self.filling, self.row = book, analysis, filling, 0
        self.sheet = book.add_sheet(setup_name(analysis))
        self.entry = book.format("prose", locked=False, **_INPUT)
        self.roles = [x for x in analysis.parameters().values() if isinstance(x.kind, Role)]
        keys = [FOR] if any(role.shape.startswith("mapping") for role in self.roles) else []
        self.headings = [*layout.COLUMNS_HEADING, ROLE, *keys, ORDER, SECOND_ROLE]
        self.headings += FILTERS.values()
        self.widths = [_WIDTHS.get(heading, _USUAL_WIDTH) for heading in self.headings]
        for column, width in enumerate(self.widths):
            self.sheet.set_column(column, column, width)
        self.sheet.hide_gridlines(2)
        self.sheet.set_tab_color("#E0A800")
        self.sheet.outline_settings(symbols_below=False)

    def opening(self, record: str) -> None:
        small = self.book.format(font_color=GREY, font_size=9)
        write_cell(self.sheet, 0, 0, f"{layout.MARKER}{layout.FORMAT}", small)
        write_cell(self.sheet, 0, layout.ANALYSIS_OFFSET, self.analysis.name(), small)
        unseen = self.book.format(num_format=";;;", locked=False)
        self._cell(layout.RECORD_OFFSET, record, unseen)
        self.row += 1
        self._paragraph(self.analysis.about.title, "title")
        self._paragraph(self.analysis.question(), "verdict")
        self._paragraph(_HOW, "quiet")

    def settings(self, data: str) -> None:
        main, more = self._options()
        self._heading([*layout.SETTINGS_HEADING, "Default", "What it does"])
        self._setting(layout.DATA.capitalize(), data, "", _DATA_HELP)
        for option in main:
            self._option(option)
        self._cell(0, f"{len(more)} more settings: press + at the left", self.book.format(bold=1))
        self.sheet.set_row(self.row, None, None, {"collapsed": True})
        self.row += 1
        for option in more:
            self._option(option, _FOLDED)
        for help in (_SPARE_HELP, "", ""):
            self._setting("", "", "", help, _FOLDED)

    def columns(self, profiles: Sequence[Profile]) -> tuple[int, int]:
        """Gives the first and last rows of the table."""
        self.row += 1
        self._paragraph(_COLUMNS_HELP + (_FOR_HELP if FOR in self.headings else ""), "quiet", 2)
        self._heading(self.headings, gap=False)
        first = self.row
        for profile in profiles:
            for cells in self.filling.columns.get(profile.header, [{}]):
                self._column(profile.header, _samples(profile), cells)
        for _ in range(_SPARE_ROWS):
            self._column("", "", {})
        return first, self.row - 1

    def legend(self, first: int, last: int) -> None:
        """The drop-downs of roles draw on it."""
        self._heading(layout.LEGEND_HEADING)
        names = f"=$A${self.row + 1}:$A${self.row + len(self.roles)}"
        for role in self.roles:
            self._cell(0, setting_label(role.name), self.book.format("prose", bold=role.required))
            self._paragraph(_help(role), "prose", 1)
        for heading in (ROLE, SECOND_ROLE):
            self._drop_down(first, last, self.headings.index(heading), names)
        if FOR in self.headings:
            headers = f"=$A${first + 1}:$A${last + 1}"
            self._drop_down(first, last, self.headings.index(FOR), headers, show_error=False)

    def _options(self) -> tuple[list[Parameter], list[Parameter]]:
        """The options in view, and those that are folded away. None that is set is folded."""
        given = self.filling.settings
        options = [
            each
            for name, each in self.analysis.parameters().items()
            if name in given or not (each in self.roles or name in (*FILTERS, "sheet"))
        ]
        own = [each.name for each in options if not each.common]
        # Options that it shares with other analyses must not crowd out those that are its alone.
        alone = [name for name in own if name in inspect.get_annotations(self.analysis)]
        leading = [*own[:_MAIN_OPTIONS], *alone[: _MAIN_OPTIONS // 2], "title", "highlight"]
        main = [x for x in options if x.required or x.name in (*leading, *given)]
        return main, [each for each in options if each not in main]

    def _option(self, option: Parameter, outline: Outline = None) -> None:
        choices = ["yes", "no"] if option.item is bool else list(option.choices)
        if choices and option.shape == "one":
            self._drop_down(self.row, self.row, 1, choices)
        default = "" if option.default in (None, [], {}) else shown(option.default)
        value = self.filling.settings.get(option.name, "")
        self._setting(setting_label(option.name), value, default, _help(option), outline)

    def _setting(
        self, name: str, value: str, default: str, help: str, outline: Outline = None
    ) -> None:
        self._cell(0, name, self.book.format("prose") if name else self.entry)
        self._cell(1, value, self.entry)
        self._cell(2, default, self.book.format("quiet"))
        self._paragraph(help, "quiet", 3)
        heights = self._height(help, sum(self.widths[3:])), self._height(value, self.widths[1])
        self.sheet.set_row(self.row - 1, max(heights), None, outline)

    def _column(self, header: str, samples: str, cells: Cells) -> None:
        rule: dict[str, Any] = {"bottom": 1, "border_color": RULE}
        self._cell(
            0, header, self.book.format("prose", num_format="@", **rule) if header else self.entry
        )
        self._cell(1, samples, self.book.format("quiet", text_wrap=False, **rule))
        for column, heading in enumerate(self.headings[2:], 2):
            self._cell(column, cells.get(heading, ""), self.entry)
        texts = [header, "", *(cells.get(heading, "") for heading in self.headings[2:])]
        if (height := max(map(self._height, texts, self.widths))) > self._height("", 1):
            self.sheet.set_row(self.row, height)
        self.row += 1

    def _heading(self, texts: Sequence[str], *, gap: bool = True) -> None:
        self.row += gap
        for column in range(len(self.headings)):
            text = texts[column] if column < len(texts) else ""
            self._cell(column, text, self.book.format("header", text_wrap=False))
        self.row += 1

    def _paragraph(self, text: str, style: str, start: int = 0) -> None:
        columns, room = range(start, len(self.widths)), sum(self.widths[start:])
        write_paragraph(self.sheet, self.row, columns, text, self.book.format(style), room)
        self.row += 1

    def _cell(self, column: int, text: str, format: Any) -> None:
        write_cell(self.sheet, self.row, column, text, format)

    def _drop_down(self, first: int, last: int, column: int, source: Any, **more: bool) -> None:
        rule = {"validate": "list", "source": source, **more}
        self.sheet.data_validation(first, column, last, column, rule)

    @staticmethod
    def _height(text: str, characters: int) -> float:
        return min(15 * max(math.ceil(len(text) / (1.1 * characters)), 1) + 3, 400)


def _help(parameter: Parameter) -> str:
    is_role = isinstance(parameter.kind, Role)
    hints = {
        " Required.": parameter.required,
        " Any number of columns.": is_role and parameter.shape == "list",
        " Put semicolons between values.": not is_role and parameter.shape != "one",
        " Name a sheet, or a file from this workbook's folder.": type(parameter.kind) is File,
    }
    help = worded(parameter.help)
    return help + "".join(hint for hint, applies in hints.items() if applies)


def _samples(profile: Profile) -> str:
    doubt = f"  (is {listing(profile.codes, 2, quote=False, last='or')} a gap?)"
    doubt *= bool(profile.codes)
    samples, room = "; ".join(profile.samples), _WIDTHS["Sample values"] - len(doubt)
    return (samples if len(samples) <= room else f"{samples[: room - 2]}…") + doubt or "(empty)"
