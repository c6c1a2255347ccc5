"""Insert formula: the worksheet formula that gives what a setup sheet does."""

from dataclasses import dataclass

from provstat import InputError
from provstat.arguments import Entry, as_text, to_entries
from provstat.declaration import Analysis, File
from provstat.report.book import Book, write_cell, write_paragraph
from provstat.setup_sheet import Setup, prepare
from provstat.setup_sheet.blocks import Area
from provstat.setup_sheet.running import results_prefix
from provstat.setup_sheet.sources import Located
from provstat.tables.grid import column_letter
from provstat_addin import places
from provstat_addin.excel import ExcelError
from provstat_addin.formulas.wrappers import formula_name
from provstat_addin.ribbon.copying import add_sheets, all_or_nothing
from provstat_addin.ribbon.running import current_setup
from provstat_addin.ribbon.workbook import OpenWorkbook

_FIRST_OPTION_ROW = 5
_LONGEST_ROLE = 200  # characters; a longer list of columns reads better among the options


@dataclass(frozen=True, slots=True)
class Inserted:
    sheet: str
    area: Area


def insert_current(workbook: OpenWorkbook) -> None:
    if places.on_mac():
        raise InputError("Formulas need Excel for Windows. On a Mac, use Run.")
    inserted = insert_formula(workbook, current_setup(workbook))
    workbook.show(inserted.sheet, inserted.area.corner)


def insert_formula(
    workbook: OpenWorkbook, setup: Setup, size: tuple[int, int] = (1, 1)
) -> Inserted:
    """It goes on a new sheet, so that it overwrites nothing and has room to spill."""
    settings, data = prepare(workbook, setup)
    roles, options = _arguments(setup, settings)
    last_option = _FIRST_OPTION_ROW + len(options) - 1
    block = f"$A${_FIRST_OPTION_ROW}:$B${last_option}" if options else ""
    arguments = ",".join([_reference(workbook, data), *roles, "", block]).rstrip(",")
    formula = f"={formula_name(type(settings))}({arguments})"
    top = last_option + 2 if options else _FIRST_OPTION_ROW - 1
    area = Area(top, 1, top + size[0] - 1, size[1])
    with all_or_nothing(workbook):
        (sheet,) = add_sheets(workbook, _page(setup, options), setup.sheet)
        enter_formula(workbook, sheet, area.address, formula)
    return Inserted(sheet, area)


def enter_formula(workbook: OpenWorkbook, sheet: str, address: str, formula: str) -> None:
    try:
        workbook.change("EnterFormula", sheet, address, formula)
    except ExcelError as error:
        raise InputError(f"Excel did not accept {formula}. {error}") from error


def _arguments(setup: Setup, settings: Analysis) -> tuple[list[str], list[Entry]]:
    """The text of each role that the formula takes by position, and the entries left over."""
    options, roles = to_entries(settings), []
    for given in setup.given:
        if isinstance(settings.parameters()[given.name].kind, File):
            raise given.cell.error(f"A formula cannot use `{given.name}`. Clear it, or use Run.")
    for role in settings.about.formula:
        names = [as_text(value).replace('"', '""') for name, value in options if name == role]
        text = ",".join(f'"{name}"' for name in names)
        if len(text) > _LONGEST_ROLE:
            roles.append("")
        else:
            roles.append(f"{{{text}}}" if len(names) > 1 else text)
            options = [entry for entry in options if entry[0] != role]
    return roles, options


def _reference(workbook: OpenWorkbook, data: Located) -> str:
    """Whole columns, where they hold nothing else, so that the formula takes in new rows."""
    if data.name:
        return data.name + "[#All]" * workbook.is_table(data.name)
    area, sheet = Area.of(data.grid), data.grid.sheet or ""
    whole = area.top == 1 and area.bottom == workbook.sheet(sheet).height
    top, bottom = ("", "") if whole else (f"${area.top}", f"${area.bottom}")
    cells = f"${column_letter(area.left)}{top}:${column_letter(area.right)}{bottom}"
    return "'{}'!{}".format(sheet.replace("'", "''"), cells)


def _page(setup: Setup, options: list[Entry]) -> bytes:
    book = Book()
    sheet = book.add_sheet(f"{results_prefix(setup.sheet)}Formula")
    sheet.set_column(0, 30, 18)
    write_cell(sheet, 0, 0, setup.analysis.about.title, book.format("title"))
    advice = (
        f"The formula below was made from '{setup.sheet}', and follows changes to the data. Its "
        '`show` argument chooses what it gives, and "notes" there explains an error. In Excel 2019 '
        "or older, enter it over a range with Ctrl+Shift+Enter."
    )
    write_paragraph(sheet, 1, range(6), advice, book.format("quiet"), 108)
    rows = [("Option", "Value"), *options] if options else []
    for row, entry in enumerate(rows, _FIRST_OPTION_ROW - 2):
        format = book.format("header" if entry is rows[0] else "plain", num_format="@")
        for column, value in enumerate(entry):
            write_cell(sheet, row, column, as_text(value), format)
    return book.content()
