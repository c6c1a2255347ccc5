"""Reads a setup sheet back into settings."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from provstat.catalogue import ANALYSES
from provstat.declaration import EVERY, Analysis, Parameter, Role
from provstat.errors import InputError, suggestion
from provstat.setting_labels import setting_label, worded
from provstat.setup_sheet import layout, lists
from provstat.setup_sheet.layout import FILTERS, FOR, ORDER, ROLE, SECOND_ROLE
from provstat.tables.grid import Grid, on_sheet
from provstat.tables.values.cells import cell_text

_MARKER_ROWS, _MARKER_COLUMNS = 20, 10  # room for rows and columns that the user has inserted
_ERROR = re.compile(r"#(REF!|NAME\?|VALUE!|DIV/0!|NUM!|SPILL!)")


class SetupError(InputError):
    """A mistake that is to be put right at one cell of the workbook."""

    def __init__(self, message: str, sheet: str, cell: str) -> None:
        super().__init__(worded(message), cell=cell)
        self.sheet = sheet


@dataclass(frozen=True, slots=True)
class Cell:
    sheet: str
    address: str
    text: str

    def error(self, message: str) -> SetupError:
        place = on_sheet(self.sheet, self.address)
        return SetupError(f"{place}: {message}", self.sheet, self.address)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except SetupError:
            raise
        except InputError as error:
            raise self.error(str(error)) from error


@dataclass(frozen=True, slots=True)
class Given:
    """One entry of the call, and the cell that it came from."""

    name: str
    value: Any
    cell: Cell
    column: Cell | None = None  # the header of its row, in the table of columns


@dataclass(frozen=True, slots=True)
class Setup:
    analysis: type[Analysis]
    data: Cell
    given: list[Given]
    setting_cells: dict[str, Cell]  # where each setting would be given
    columns: list[Cell]  # every header that is listed
    record: Cell

    @property
    def sheet(self) -> str:
        return self.data.sheet


Row = list[Cell]


def is_setup(grid: Grid) -> bool:
    return _marker(grid) is not None


def record_cell(grid: Grid) -> Cell:
    """It can be read whatever mistakes the rest of the sheet holds."""
    return _rows(grid, 1)[0][layout.RECORD_OFFSET]


def read_setup(grid: Grid) -> Setup:
    top, *rows = _rows(grid, grid.height)
    analysis = _analysis(top)
    settings, columns, legend = (
        _find(rows, heading, top[0])
        for heading in (layout.SETTINGS_HEADING, layout.COLUMNS_HEADING, layout.LEGEND_HEADING)
    )
    named = rows[settings + 1 : columns]
    data = [row[1] for row in named if row[0].text.lower() == layout.DATA]
    if len(data) != 1:
        raise rows[settings][0].error(f"The settings need exactly one row named '{layout.DATA}'.")
    # A later release may have written settings that this one lacks. Empty, they do no harm.
    known = [row for row in named if row[1].text or _named(analysis, row[0].text)]
    options = [_option(analysis, row) for row in known if row[1] is not data[0]]
    table = _by_heading(rows[columns], rows[columns + 1 : legend])
    whole = ["highlight"] if top[0].text == f"{layout.MARKER}1" else []
    given = [x for option, cell in options for x in _option_entries(option, cell, whole)]
    given += [*_role_entries(analysis, table), *_filter_entries(table)]
    setting_cells = dict(_heading_cells(analysis, rows[columns]))
    setting_cells |= {option.name: cell for option, cell in options}
    headers = [row[layout.COLUMNS_HEADING[0]] for row in table]
    return Setup(analysis, data[0], given, setting_cells, headers, top[layout.RECORD_OFFSET])


def _marker(grid: Grid) -> tuple[int, int] | None:
    corner = grid.part(1, 1, _MARKER_ROWS, _MARKER_COLUMNS)
    for row, cells in enumerate(corner.rows()):
        for column, cell in enumerate(cells):
            if isinstance(cell, str) and cell.startswith(layout.MARKER):
                return row, column
    return None


def _rows(grid: Grid, height: int) -> list[Row]:
    """From the marker down and to its right, at least as far as the record."""
    top, left = _marker(grid) or (0, 0)
    return [
        [
            Cell(grid.sheet or "", grid.address(row, column), cell_text(cell).strip())
            for column, cell in enumerate([*cells[left:], *[None] * layout.RECORD_OFFSET], left)
        ]
        for row, cells in enumerate(grid.rows(top, top + height), top)
    ]


def _analysis(top: Row) -> type[Analysis]:
    marker, name = top[0], top[layout.ANALYSIS_OFFSET]
    version = marker.text.removeprefix(layout.MARKER)
    if version not in map(str, layout.FORMATS):
        raise marker.error(
            f"This setup sheet is in format {version}, and this provstat reads up to format "
            f"{layout.FORMAT}. Upgrade provstat, or make a new setup sheet with this version."
        )
    if name.text.lower() not in ANALYSES:
        advice = suggestion(name.text, ANALYSES)
        raise name.error(f"This provstat has no analysis '{name.text}'. {advice}")
    return ANALYSES[name.text.lower()]


def _find(rows: list[Row], heading: tuple[str, str], marker: Cell) -> int:
    for place, row in enumerate(rows):
        if (row[0].text, row[1].text) == heading:
            return place
    raise marker.error(
        f"The row that starts '{heading[0]}', '{heading[1]}' is gone from this setup sheet. "
        "Put it back, or make a new setup sheet."
    )


def _option(analysis: type[Analysis], row: Row) -> tuple[Parameter, Cell]:
    if not row[0].text:
        raise row[0].error(f"'{row[1].text}' has no setting. Type its name here, or clear the row.")
    if option := _named(analysis, row[0].text):
        return option, row[1]
    advice = suggestion(row[0].text, map(setting_label, analysis.parameters()))
    raise row[0].error(f"{analysis.name()} has no setting '{row[0].text}'. {advice}")


def _named(analysis: type[Analysis], text: str) -> Parameter | None:
    """By its name or its label."""

    def key(words: str) -> str:
        return "_".join(words.replace("-", " ").lower().split())

    parameters = analysis.parameters()
    labelled = {key(setting_label(name)): each for name, each in parameters.items()}
    return parameters.get(key(text)) or labelled.get(key(text))


def _option_entries(option: Parameter, cell: Cell, whole: list[str]) -> Iterator[Given]:
    """`whole` names the lists whose cell holds one value."""
    keyed = option.shape.startswith("mapping")
    for key, value in _values(
        cell, keyed=keyed, whole=option.shape == "one" or option.name in whole
    ):
        if keyed and key is None and not option.keys_optional:
            raise cell.error(f"`{option.name}` takes KEY=VALUE, not '{value}'. {option.help}")
        yield Given(option.name, (key or EVERY, value) if keyed else value, cell)


def _values(cell: Cell, *, keyed: bool = False, whole: bool = False) -> list[lists.Pair]:
    if _ERROR.fullmatch(cell.text):
        raise cell.error(f"The cell shows the error {cell.text}. Correct it or clear it.")
    with cell.locating_errors():
        return [(None, cell.text)] if whole and cell.text else lists.split(cell.text, keyed=keyed)


def _by_heading(heading: Row, rows: list[Row]) -> list[dict[str, Cell]]:
    titles = [cell.text for cell in heading]
    for title in (ROLE, ORDER, SECOND_ROLE, *FILTERS.values()):
        if titles.count(title) != 1:
            raise heading[0].error(f"This row needs exactly one heading '{title}'. Put it back.")
    table = [dict(zip(titles, row, strict=True)) for row in rows]
    inputs = {ROLE, FOR, ORDER, SECOND_ROLE, *FILTERS.values()}
    for row in table:
        header = row[titles[0]]
        if not header.text and any(row[title].text for title in inputs & set(titles)):
            raise header.error("This row names no column. Type its header here, or clear the row.")
    return [row for row in table if row[titles[0]].text]


def _heading_cells(analysis: type[Analysis], heading: Row) -> Iterator[tuple[str, Cell]]:
    cells = {cell.text: cell for cell in heading}
    for name, parameter in analysis.parameters().items():
        if isinstance(parameter.kind, Role) or name in FILTERS:
            yield name, cells[FILTERS.get(name, ROLE)]


def _filter_entries(table: list[dict[str, Cell]]) -> Iterator[Given]:
    for row in table:
        header = row[layout.COLUMNS_HEADING[0]]
        for name, title in FILTERS.items():
            for _, value in _values(row[title]):
                yield Given(name, (header.text, value), row[title], header)


@dataclass(frozen=True, slots=True)
class _Choice:
    """A role that a row gives its column."""

    header: Cell
    role: Cell
    keys: Cell | None = None
    order: Cell | None = None


def _role_entries(analysis: type[Analysis], table: list[dict[str, Cell]]) -> Iterator[Given]:
    roles = {name: x for name, x in analysis.parameters().items() if isinstance(x.kind, Role)}
    choices: dict[str, list[_Choice]] = {}
    for choice in (choice for row in table for choice in _choices(row)):
        role = _named(analysis, choice.role.text)
        if role is None or role.name not in roles:
            advice = suggestion(choice.role.text, map(setting_label, roles))
            raise choice.role.error(f"There is no role '{choice.role.text}'. {advice}")
        choices.setdefault(role.name, []).append(choice)
    for name, own in choices.items():
        for choice in _in_order(name, own):
            for value in _keyed(roles[name], choice):
                yield Given(name, value, choice.role, choice.header)


def _choices(row: dict[str, Cell]) -> Iterator[_Choice]:
    header = row[layout.COLUMNS_HEADING[0]]
    keys, order = (cell if cell and cell.text else None for cell in (row.get(FOR), row[ORDER]))
    if row[ROLE].text:
        yield _Choice(header, row[ROLE], keys, order)
    elif stray := keys or order:
        raise stray.error(f"This belongs to a role, but '{header.text}' has none under {ROLE}.")
    if row[SECOND_ROLE].text:
        yield _Choice(header, row[SECOND_ROLE])


def _in_order(role: str, choices: list[_Choice]) -> list[_Choice]:
    if not any(choice.order for choice in choices):
        return choices
    places: dict[int, _Choice] = {}
    for choice in choices:
        cell = choice.order or choice.role
        if not choice.order or not cell.text.isdecimal() or int(cell.text) in places:
            raise cell.error(
                f"Give each column of `{role}` its own whole number under {ORDER}, or give none."
            )
        places[int(cell.text)] = choice
    return [places[place] for place in sorted(places)]


def _keyed(role: Parameter, choice: _Choice) -> list[Any]:
    header = choice.header.text
    if not role.shape.startswith("mapping"):
        if choice.keys:
            raise choice.keys.error(f"`{role.name}` takes nothing under {FOR}. Clear this cell.")
        return [header]
    keys = [key for _, key in _values(choice.keys)] if choice.keys else []
    if not keys and not role.keys_optional:
        raise choice.role.error(
            f"`{role.name}` goes under {ROLE}, with what it is for under {FOR}. {role.help}"
        )
    return [(key, header) for key in keys or [EVERY]]
