"""Workbooks with setup sheets, made and edited as a user would."""

import openpyxl

from provstat.arguments import from_keywords
from provstat.report.book import Book, write_cell
from provstat.setting_labels import setting_label
from provstat.setup_sheet import SavedWorkbook, add_setup_sheet, prepare, read_setup, run_setup
from provstat.tables import Grid, read_table

SURVEY = [
    ["Practice", "Region", "Poor", "Fair", "Good"],
    ["010001", "North", 10, 20, 70],
    ["1/2", "North", 30, 30, 40],
    ["=1+1", "Hull, East", 5, 50, 45],
    ["15E", "Hull, East", 25, 15, 60],
    ["P5", "South", 12, 33, 55],
]
ROLES = {"provider": "Practice", "levels": ["Poor", "Fair", "Good"]}


def write_book(path, analysis, rows, keywords=None):
    book = Book()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            write_cell(sheet, row, column, cell)
    settings = None if keywords is None else from_keywords(analysis, keywords)
    add_setup_sheet(book, analysis, read_table(Grid.from_rows(rows)), "Data!A1", settings)
    path.write_bytes(book.content())
    return path


def opened(path):
    book = SavedWorkbook(path)
    (name,) = (each for each in book.sheet_names() if each.endswith("setup"))
    return book, read_setup(book.sheet(name))


def settings_of(path):
    return prepare(*opened(path))[0]


def run(path):
    return run_setup(*opened(path))


class Editing:
    """The workbook, open until the block ends."""

    def __init__(self, path):
        self.path, self.book = path, openpyxl.load_workbook(path)
        self.data, self.setup = self.book.worksheets[:2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.book.save(self.path)

    def type(self, label, text, under="Value"):
        """Fill in the first row with this label, and give the cell's address."""
        labels = label, setting_label(label)
        rows = list(self.setup.iter_rows())
        column = next(cell.column for row in rows for cell in row if cell.value == under)
        cell = self.setup.cell(next(row[0].row for row in rows if row[0].value in labels), column)
        cell.value = text
        return cell.coordinate
