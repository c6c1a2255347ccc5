"""Our cells and charts against those that XlsxWriter writes unaided."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from lxml import etree

from provstat.report.xlsx import Workbook, zipped

TEXTS = ["=1+1", "010001", " a & <b> ", "<r>x</r>", "_x0041_", "\x07", "TRUE", "😀" * 20_000]
NUMBERS = [0, -3, 0.25, 1e-300, 123456789012.0, np.float64(2.5), np.int64(7)]


def filled(book, put):
    sheet, bold = book.add_worksheet("Sheet"), book.add_format({"bold": True})
    for column, values in [(0, TEXTS), (2, NUMBERS), (30, [True, False, None, "", 4])]:
        put(sheet, 3, column, values, [bold, None] * 4)
    sheet.merge_range(0, 0, 0, 2, "", bold)
    put(sheet, 0, 0, ["first"], [bold])
    put(sheet, 0, 0, ["merged"], [bold])
    sheet.write_rich_string(1, 0, bold, "Rich", " text")
    sheet.write_formula(5, 2, "=1/8", bold, 0.125)
    sheet.set_row(4, 33)
    sheet.set_row(20, None, None, {"hidden": True})
    return sheet


def charted(sheet, chart):
    chart.add_series({"categories": "=Sheet!$C$3:$C$8", "values": "=Sheet!$C$5:$C$12"})
    sheet.insert_chart(0, 4, chart)


def read(content):
    sheet = openpyxl.load_workbook(BytesIO(content)).active
    cells = [(x.coordinate, x.value, x.data_type, x.font.b) for row in sheet for x in row]
    rows = {row: (x.height, x.hidden) for row, x in sheet.row_dimensions.items()}
    with ZipFile(BytesIO(content)) as parts:
        chart, strings = (
            etree.fromstring(parts.read(f"xl/{x}.xml")) for x in ("charts/chart1", "sharedStrings")
        )
    cache = [(x.getparent().get("idx"), float(x.text)) for x in chart.iter("{*}v")]
    tags = [each.tag for each in chart.iter()]
    return (cells, rows, str(sheet.merged_cells), cache, tags), int(strings.get("count"))


def test_the_file_holds_what_xlsxwriter_would_write():
    def one_by_one(sheet, top, column, values, formats):
        for row, (value, format) in enumerate(zip(values, formats, strict=False), top):
            write = sheet.write_string if isinstance(value, str) and value else sheet.write
            write(row, column, value, format)

    with xlsxwriter.Workbook(theirs := BytesIO()) as book:
        scatter = book.add_chart({"type": "scatter", "subtype": "straight"})
        charted(filled(book, one_by_one), scatter)
    book = Workbook()
    sheet = filled(book, lambda sheet, top, at, x, looks: sheet.put(top, at, x, looks[: len(x)]))
    charted(sheet, book.add_scatter())

    ours, text_cells = read(zipped(book.parts()))
    assert ours == read(theirs.getvalue())[0]
    assert text_cells == len(TEXTS) + 2


def test_numbers_read_back_exactly_and_infinity_is_a_word():
    random = np.random.default_rng(0)
    numbers = (random.normal(size=500) * 10.0 ** random.integers(-300, 300, 500)).tolist()
    values = [*numbers, 0.1 + 0.2, np.inf, np.nan, -np.inf]
    book = Workbook()
    book.add_worksheet().put(0, 0, values, [None] * len(values))
    (found,) = openpyxl.load_workbook(BytesIO(zipped(book.parts()))).active.iter_cols()
    assert [x.value for x in found] == [*values[:-3], "infinity", None, "-infinity"]


def test_a_cell_beyond_the_sheet_is_refused_rather_than_lost():
    with pytest.raises(ValueError, match="1,048,577"):
        Workbook().add_worksheet().put(2**20 - 1, 0, [1, 2], [None, None])
