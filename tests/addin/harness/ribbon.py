"""Working with the ribbon in the harness. Each function takes the `Excel`: see `Harness.inside`."""

import time

from provstat.arguments import from_keywords
from provstat.report.book import Book
from provstat.setting_labels import setting_label
from provstat.setup_sheet import add_setup_sheet
from provstat.setup_sheet.sources import locate
from provstat.tables import read_table
from provstat.tables.grid import column_letter, on_sheet
from provstat_addin.ribbon.copying import add_sheets
from tests.addin.harness.direct import to_vba


def sheets(excel):
    return [sheet.name for sheet in excel.model.workbook.sheets_]


def cells(excel, sheet):
    return excel.read(on_sheet(sheet, excel.value(f'Worksheets("{sheet}").UsedRange.Address')))


def place(excel):
    """The active sheet and cell."""
    return excel.value("ActiveSheet.Name"), excel.value("Selection.Address(False, False)")


def state(excel):
    """All that a failure must leave as it was."""
    application = excel.model.application
    names = ("ScreenUpdating", "EnableEvents", "DisplayAlerts", "Calculation", "StatusBar")
    return (
        [str(application.vba_get(name)) for name in names],
        [book.name for book in excel.model.workbooks()],
        [(x, excel.value(f'Worksheets("{x}").UsedRange.Formula')) for x in sheets(excel)],
        sorted((name.name, name.refers_to) for name in excel.model.workbook.names_.entries),
    )


def fill_in(excel, setup, label, text, under="Value"):
    """Type on a setup sheet, in the first row that has this label, and give the cell's address."""
    rows = cells(excel, setup)
    column = next(row.index(under) for row in rows if under in row)
    labels = [row[0] for row in rows]
    row = labels.index(label if label in labels else setting_label(label))
    address = f"{column_letter(column + 1)}{row + 1}"
    excel.range(on_sheet(setup, address)).vba_set("Value", to_vba(text))
    return address


def figure(excel, sheet, label):
    """The figure on a summary sheet whose label is this."""
    row = next(row for row in cells(excel, sheet)[1:] if row[0] == label)
    return next(cell for cell in row[1:] if cell is not None)


def load(excel, analysis, frame, settings):
    """Put a table in the workbook, with a setup sheet that is ready to run."""
    excel.write_frame("Sheet1!A1", frame)
    workbook, book = excel.workbook, Book()
    table = read_table(locate(workbook, "Sheet1!A1").grid)
    add_setup_sheet(book, analysis, table, "Sheet1!A1", from_keywords(analysis, settings))
    add_sheets(workbook, book.content(), "Sheet1")


def seconds_to_run(excel):
    """From the click on Run to its results. It includes the model, which is not Excel."""
    start = time.perf_counter()
    if messages := excel.press("run"):
        raise RuntimeError(messages[0])
    return time.perf_counter() - start
