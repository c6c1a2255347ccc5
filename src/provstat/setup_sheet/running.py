"""From a setup sheet to a result, with every mistake traced to a cell."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from provstat.arguments import as_text, from_entries
from provstat.declaration import Analysis, File
from provstat.errors import InputError, listing, suggestion
from provstat.pipeline import analyse
from provstat.report.packs import Folder
from provstat.result import Result
from provstat.results.notes import Note
from provstat.setup_sheet.reading import Cell, Given, Setup, SetupError
from provstat.setup_sheet.record import setup_records
from provstat.setup_sheet.sources import Located, Spreadsheet, locate, names_cells
from provstat.tables import Grid, read_table
from provstat.tables.layout.headers import name_key

_BY_POSITION = re.compile(r"\(?col:\w+\)?$")  # how a blank or repeated header is told apart


def prepare(book: Spreadsheet, setup: Setup) -> tuple[Analysis, Located]:
    """The settings and data of a setup, checked against each other."""
    with setup.data.locating_errors():
        data = locate(book, setup.data.text)
    others = partial(_other_data_sheets, book, data.grid.sheet)
    data = replace(data, grid=replace(data.grid, other_sheets=others))
    with _traced(setup, data.grid):
        entries = [(each.name, _value(book, setup, each)) for each in setup.given]
        settings = from_entries(setup.analysis, entries)
        headers = _headers(settings, data.grid)
    _check_headers(setup, headers)
    _check_positions(setup, headers)
    return settings, data


def run_setup(book: Spreadsheet, setup: Setup) -> Result:
    settings, data = prepare(book, setup)
    with _traced(setup, data.grid):
        result = analyse(settings, data.grid)
    return replace(
        result,
        remarks=[*(Note(x, weight="caution") for x in data.notes), *result.remarks],
        provenance=[("Setup sheet", setup.sheet), *result.provenance],
    )


def results_prefix(setup_sheet: str) -> str:
    """What the names of a setup's result sheets start with: "Hips setup" gives "Hips "."""
    words = [word for word in setup_sheet.split() if word.lower() != "setup"]
    number = f" {words.pop()}" if words and words[-1].strip("()").isdigit() else ""
    return f"{' '.join(words)[: 14 - len(number)].strip()}{number} ".lstrip()


def _other_data_sheets(book: Spreadsheet, own: str | None) -> list[Grid]:
    """Result sheets hold the ids too, and would be joined to the next run."""
    sheets = {name: book.sheet(name) for name in book.sheet_names() if name != own}
    setups = setup_records(sheets)
    results = {name for record in setups.values() for name, _ in record.sheets.values()}
    return [grid for name, grid in sheets.items() if name not in {*setups, *results}]


def _value(book: Spreadsheet, setup: Setup, given: Given) -> object:
    """In place of a file, a setting may name cells of this workbook."""
    kind = setup.analysis.parameters()[given.name].kind
    if not isinstance(kind, File):
        return given.value
    if not isinstance(kind, Folder) and names_cells(book, given.value):
        with given.cell.locating_errors():
            return locate(book, given.value).grid
    if given.value == "*":
        return given.value
    if re.match(r"[\\/]{2}|\w+://", given.value):  # merely looking there would use the network
        raise given.cell.error(
            f"'{given.value}' is a network address. Put the file in the workbook's folder, and "
            "give only its name."
        )
    path, folder = Path(given.value.replace("\\", "/")), book.folder()
    if not path.is_absolute() and folder is None:
        raise given.cell.error(
            f"This workbook is not saved in a folder of this computer, so give the full path of "
            f"'{given.value}'."
        )
    path = (folder or Path()) / path
    if isinstance(kind, Folder):
        return str(path)
    if not path.is_file() and not Path(str(path).rpartition("#")[0]).is_file():
        raise given.cell.error(f"There is no sheet '{given.value}' and no file '{path}'.")
    return str(path)


def _headers(settings: Analysis, grid: Grid) -> list[str]:
    return read_table(
        grid,
        header_rows=settings.header_rows,
        provider=settings.provider if settings.join else None,
        join=settings.join,
        join_on=settings.join_on,
    ).headers


def _check_headers(setup: Setup, headers: list[str]) -> None:
    """Only a whole header will do: once 'Score' is gone, it must not come to mean 'Score 2'."""
    present = set(map(name_key, headers))
    gone = [cell for cell in setup.columns if name_key(cell.text) not in present]
    for column in filter(None, (each.column for each in setup.given)):
        if _BY_POSITION.search(column.text):
            stem = _BY_POSITION.sub("", column.text)
            if any(_BY_POSITION.sub("", cell.text) == stem for cell in gone):
                raise column.error(
                    f"'{column.text}' has no header of its own, and the columns have moved. Give "
                    "it one in the data, and type that here."
                )
        elif column in gone:
            raise column.error(
                f"The data have no column '{column.text}'. {suggestion(column.text, headers)}"
            )


def _check_positions(setup: Setup, headers: list[str]) -> None:
    """A role that is left out may fall to a column by its place, which must then not change."""
    listed = list(dict.fromkeys(name_key(cell.text) for cell in setup.columns))
    present = list(map(name_key, headers))
    given = {each.name for each in setup.given}
    for roles, moved in (
        (("provider",), listed[:1] != present[:1]),
        (setup.analysis.about.or_by_position, listed != present),
    ):
        if roles and moved and given.isdisjoint(roles):
            raise setup.setting_cells[roles[0]].error(
                "The data's columns are no longer those listed here, so it is not clear which to "
                f"use. Choose the role {listing(roles, last='or')}, or make a new setup sheet."
            )


@contextmanager
def _traced(setup: Setup, grid: Grid) -> Iterator[None]:
    try:
        yield
    except SetupError:
        raise
    except InputError as error:
        if error.cell and grid.sheet:
            raise SetupError(str(error), grid.sheet, error.cell) from error
        raise _cell_at_fault(setup, str(error)).error(str(error)) from error


def _cell_at_fault(setup: Setup, message: str) -> Cell:
    """Messages put a setting's name in backquotes, and values and headers in quotes."""
    names = [name for name in re.findall(r"`(\w+)", message) if name in setup.setting_cells]
    named = [each for each in setup.given if each.name in names[:1]]

    def quoted(given: Given) -> int:
        parts = given.value if isinstance(given.value, tuple) else [given.value]
        return sum(f"'{as_text(part)}'" in message for part in parts)

    if named:
        return max(reversed(named), key=quoted).cell
    if names:
        return setup.setting_cells[names[0]]
    return next((each.cell for each in setup.given if quoted(each)), setup.data)
