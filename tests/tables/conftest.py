import pytest
import xlsxwriter

from provstat.tables import Grid, read_table


@pytest.fixture
def from_text(tmp_path):
    def read(content, **settings):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **settings)

    return read


@pytest.fixture
def column_of():
    """A table whose column 'x', from cell B2 down, holds these cells."""

    def read(cells, **settings):
        rows = [["id", "x"], *([f"P{at}", cell] for at, cell in enumerate(cells))]
        return read_table(Grid.from_rows(rows), header_rows=1, **settings)

    return read


@pytest.fixture
def workbook(tmp_path):
    """Writes sheets of rows, lets `finish` add to the workbook, and gives its path."""

    def write(sheets, finish=lambda book: None, name="book.xlsx"):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
            finish(book)
        return tmp_path / name

    return write
