"""Live ranges as grids: what Excel's cells become, and how little of them is read."""

import datetime
from dataclasses import replace
from unittest import mock

import pytest

from provstat.setup_sheet.blocks import Area
from provstat.tables import read_table
from provstat_addin import ranges
from provstat_addin.excel import Excel, ExcelError
from provstat_addin.formulas.reading import read_data
from provstat_addin.ribbon.workbook import OpenWorkbook
from provstat_addin.vba import literal
from tests.addin.harness import ADDIN, CellError
from tests.addin.harness.machine import a_mac

CLAIMS = [["Provider", "Cost"], ["A", 1], ["B", 2], ["C", 4]]


def live(excel, address):
    """As a formula's data."""
    with mock.patch("provstat_addin.door.answer", return_value=[[0.0]]) as answer:
        excel.formula(f"=LOTTERY({address})", "Formulas!A1")
    return read_data(answer.call_args.args[1])


@pytest.fixture
def excel(excel):
    excel.vba('Worksheets.Add(, Worksheets(1)).Name = "Formulas"\nWorksheets(1).Activate')
    return excel


def on_sheet1(address):
    return address if address.startswith("Claims") else f"Sheet1!{address}"


def rows(excel, address):
    return [list(row) for row in live(excel, on_sheet1(address)).rows()]


def ids(excel, address, column):
    """They must be the same when the columns are fetched one at a time."""
    whole = read_table(live(excel, on_sheet1(address))).ids(column).text.tolist()
    with mock.patch.object(ranges, "MOST_CELLS_READ_WHOLE", 0):
        assert read_table(excel.workbook.sheet("Sheet1")).ids(column).text.tolist() == whole
    return whole


def test_one_cell_one_row_and_one_column_are_all_rows(excel):
    excel.write("A1", CLAIMS)
    assert excel.inside(rows, "B2") == [[1]]
    assert excel.inside(rows, "A2:B2") == [["A", 1]]
    assert excel.inside(rows, "A2:A3") == [["A"], ["B"]]


def test_old_and_new_errors_are_neither_blanks_nor_numbers(excel):
    codes = ["#N/A", "#DIV/0!", "#SPILL!", "#CALC!", "#FIELD!"]
    excel.write("A1", [[*map(CellError, codes), None, True, -2146826246.0]])
    assert excel.inside(rows, "A1:H1") == [[*codes, None, True, -2146826246.0]]


def test_currency_keeps_every_digit_and_a_date_stays_a_date(excel):
    excel.write("A1", [[1.23456789, datetime.datetime(2019, 4, 1)]])
    excel.vba('Range("A1").NumberFormat = "$#,##0.00"')
    assert excel.inside(rows, "A1:B1") == [[1.23456789, datetime.datetime(2019, 4, 1)]]


def test_whole_columns_and_rows_stop_at_the_last_cell_in_use(excel):
    excel.write("A1", CLAIMS)
    assert excel.inside(rows, "A:B") == excel.inside(rows, "1:4") == CLAIMS


@pytest.mark.parametrize(
    "reference", ["Claims[#All]", "Claims", "Claims[[Provider]:[Cost]]", "A:B"]
)
def test_a_table_has_its_header_and_no_totals_however_it_is_named(excel, reference):
    excel.write("A1", CLAIMS)
    excel.vba("""
        ActiveSheet.ListObjects.Add(xlSrcRange, Range("A1:B4"), , xlYes).Name = "Claims"
        ActiveSheet.ListObjects("Claims").ShowTotals = True
    """)
    assert excel.read("A5") == [["Total"]]
    assert excel.inside(rows, reference) == CLAIMS


def with_semicolons(excel, function, *arguments):
    """As where the list separator is not a comma."""
    from pyopenvba.apps.excel import Range

    real = Range._vba_members["address"]
    local = replace(real, getter=lambda *given: real.getter(*given).replace(",", ";"))
    with mock.patch.dict(Range._vba_members, address=local):
        return getattr(excel, function)(*arguments)


def test_several_areas_are_refused_because_excel_would_give_only_the_first(excel):
    excel.write("A1", CLAIMS)
    ((_, explanation),) = excel.inside(with_semicolons, "formula", "=COMPQUAL((A1:B4,D1:D4))")
    assert "A1:B4;D1:D4 is several ranges" in explanation
    excel.vba('Range("A1:B4,D1:D4").Select')
    assert "as one block" in excel.inside(with_semicolons, "press", "setup_lottery")[0]


def test_a_date_out_of_range_stays_a_number_and_spoils_no_other_cell(excel):
    excel.write("A1", [[43556], [20190401], [-1]])
    excel.vba('Range("A1:A3").NumberFormat = "dd/mm/yyyy"')
    assert excel.inside(rows, "A1:A3") == [[datetime.datetime(2019, 4, 1)], [20190401], [-1]]
    excel.vba("ActiveWorkbook.Date1904 = True")
    assert excel.inside(rows, "A1") == [[datetime.datetime(2023, 4, 2)]]


@pytest.mark.parametrize("format", ['0 "days"', "[Red]0.00", "h:mm", "0.0E+00", r"0\d"])
def test_a_format_with_the_letters_of_a_date_need_not_be_one(excel, format):
    excel.write("A1", [[3.5]])
    excel.vba(f'Range("A1").NumberFormat = {literal(format)}')
    assert excel.inside(rows, "A1") == [[3.5]]


def test_ids_keep_the_zeros_that_their_format_shows(excel):
    excel.write("A1", [["Id", "Cost"], [10001, 1], [10005, 2], [101, 3], ["05E123", 4]])
    excel.vba('Range("A2:A3").NumberFormat = "000000"')
    assert excel.inside(ids, "A1:B5", "Id") == ["010001", "010005", "101", "05E123"]


def test_formats_that_change_on_every_row_do_not_split_a_provider(excel):
    excel.write("A1", [["Id", "Cost"], *([7, cost] for cost in range(300))])
    excel.vba('Dim r\nFor r = 2 To 301 Step 2: Cells(r, 1).NumberFormat = "000": Next')
    assert set(excel.inside(ids, "A1:B301", "Id")) == {"007"}


def test_a_merged_id_belongs_to_each_of_its_rows(excel):
    excel.write("A1", [["Provider", "Cost"], ["A", 1], [None, 2], [None, 3], ["B", 4], ["C", 5]])
    excel.vba('Range("A2:A4").Merge')
    assert excel.inside(ids, "A1:B6", "Provider") == ["A", "A", "A", "B", "C"]


def test_a_merged_number_is_an_id_only_in_the_first_column(excel):
    excel.write("A1", [["Provider", "Beds", "Cost"], [101, 30, 1], [None, None, 2], [102, 40, 3]])
    excel.vba('Range("A2:A3").Merge')
    excel.vba('Range("B2:B3").Merge')
    assert excel.inside(ids, "A1:C4", "Provider") == ["101", "101", "102"]
    assert excel.inside(ids, "A1:C4", "Beds") == ["30", "", "40"]


def falls(excel):
    grids = live(excel, "Sheet1!A1:C11"), excel.workbook.sheet("Sheet1")
    return [read_table(grid).numbers("Falls").tolist() for grid in grids]


def test_a_raised_footnote_mark_is_no_digit_in_a_formula_or_the_ribbon(excel, cases):
    path = cases / "superscript.xlsx"
    excel.open(path)
    excel.vba('Worksheets.Add(, Worksheets(1)).Name = "Formulas"')
    saved = read_table(path).numbers("Falls").tolist()
    assert saved[3] == 43
    assert excel.inside(falls) == [saved] * 2


def test_a_raised_footnote_mark_is_no_digit_on_a_mac(excel, cases):
    excel.restart(a_mac())
    excel.open(cases / "superscript.xlsx")
    assert "43²" in excel.inside(read_on_a_mac)[4]


def read_on_a_mac(excel):
    from tests.addin.harness.direct import AppleScript

    requests = Excel.on_mac(AppleScript(excel.model.application), ADDIN)
    return OpenWorkbook(requests, excel.model.workbook.name).sheet("Sheet1").rows()


def test_on_a_mac_every_kind_of_cell_arrives_exactly_and_in_its_place(excel):
    excel.restart(a_mac())
    text = ['"a\\b"\n', "Łódź", "1E0", "null"]
    numbers = [1 / 3, -0.5, 1e-300, 2042.0], [0.1 + 0.2, 1.5e20, 0.0, -7.0]
    excel.write("A1", [[CellError("#N/A"), None, True, CellError("#SPILL!")], text, *numbers])
    assert excel.inside(read_on_a_mac) == [["#N/A", None, True, "#SPILL!"], text, *numbers]


def test_ragged_rows_are_refused_even_if_the_cells_add_up():
    block = [[[1.0, 2.0], [3.0], [4.0, 5.0, 6.0]], [[(3, "General")]] * 2, [], [], False]
    grid = ranges.live_grid(mock.Mock(ask=lambda *_: [block]), "Book1", "Data", Area(1, 1, 3, 2))
    with pytest.raises(ExcelError, match="another shape"):
        grid.rows()


def test_cells_that_arrive_in_another_shape_are_refused():
    block = [[[1.0, 2.0], [3.0]], [[(2, "General")]] * 2, [], [], False]
    grid = ranges.live_grid(mock.Mock(ask=lambda *_: [block]), "Book1", "Data", Area(1, 1, 2, 2))
    with pytest.raises(ExcelError, match="another shape"):
        grid.rows()
