"""How the selection becomes a setup's data, and how those data grow."""

import pytest

from tests.addin.harness.ribbon import cells, fill_in, sheets
from tests.addin.ribbon.test_runs import MORE, SETUP, SUMMARY, index_of, index_on
from tests.setup_sheet.books import SURVEY

TABLE = 'ActiveSheet.ListObjects.Add(xlSrcRange, Range("B3:F8"), , xlYes).Name = "Survey"\n'


def data_of(excel):
    return next(row[1] for row in excel.inside(cells, SETUP) if row[0] == "Data")


def notes(excel):
    rows = excel.inside(cells, SUMMARY) + excel.inside(cells, "Lottery Method")
    return " ".join(str(row[0]) for row in rows)


@pytest.mark.parametrize(
    ("selecting", "data"),
    [
        ('Range("D5").Select', "Sheet1!B3"),
        ('Range("B3:F8").Select', "Sheet1!B3"),
        ('Range("G3:G8").Value = 1\nRange("B3:F8").Select', "Sheet1!B3:F"),
        ('Range("D12").Value = "Source: a survey"\nRange("D3:F8").Select', "Sheet1!B3"),
        ('Range("B:F").Select', "Sheet1!B:F"),
        ("""ActiveSheet.Name = "Zoë's Q1!" \nRange("D5").Select""", "'Zoë''s Q1!'!B3"),
        ('ActiveSheet.Name = "2024"\nRange("D5").Select', "'2024'!B3"),
    ],
)
def test_cells_grow_downwards(excel, selecting, data):
    excel.write("B3", SURVEY)
    excel.vba(selecting)
    assert excel.press("setup_lottery") == []
    assert data_of(excel) == data
    excel.vba("Worksheets(1).Activate")
    excel.write("B9", [MORE])
    assert excel.press("run") == []
    assert index_on(excel) == index_of([*SURVEY, MORE])


@pytest.mark.parametrize("selected", ["D5", "B4:F8"])
def test_a_table_grows_and_its_totals_are_left_out(excel, selected):
    excel.write("B3", SURVEY)
    excel.vba(f'{TABLE}Range("{selected}").Select')
    assert excel.press("setup_lottery") == []
    assert data_of(excel) == "Survey"
    excel.write("Sheet1!B9", [MORE])
    excel.vba("""
        Worksheets(1).ListObjects(1).Resize Range("Sheet1!B3:F9")
        Worksheets(1).ListObjects(1).ShowTotals = True
    """)
    assert excel.press("run") == []
    assert index_on(excel) == index_of([*SURVEY, MORE])
    assert "left out" not in notes(excel) and "more data" not in notes(excel)


def test_a_named_range_is_followed(excel):
    excel.write("B3", [*SURVEY, MORE])
    excel.vba("""
        Names.Add "Rate", "=0.5"
        Names.Add "Answers", "=Sheet1!$B$3:$F$8"
        Range("Answers").Select
    """)
    assert excel.press("setup_lottery") == excel.press("run") == []
    assert (data_of(excel), index_on(excel)) == ("Answers", index_of(SURVEY))
    assert "Row 9 looks like more data" in notes(excel)
    excel.vba('Names("Answers").RefersTo = "=Sheet1!$B$3:$F$9"')
    assert excel.press("run") == []
    assert index_on(excel) == index_of([*SURVEY, MORE])
    excel.inside(fill_in, SETUP, "data", "Rate")
    (message,) = excel.press("run")
    assert "not one block of cells" in message


def test_a_block_is_found_again_when_its_corner_stands_apart(excel):
    excel.write("A3", SURVEY)
    excel.write("D1", [["Ratings"], ["2024"]])
    excel.vba('Range("C5").Select')
    assert excel.press("setup_lottery") == excel.press("run") == []
    assert (data_of(excel), index_on(excel)) == ("Sheet1!C5", index_of(SURVEY))


def test_part_of_a_table_stays_that_part(excel):
    excel.write("A1", SURVEY)
    excel.vba('Range("A1:E5").Select')
    assert excel.press("setup_lottery") == excel.press("run") == []
    assert (data_of(excel), index_on(excel)) == ("Sheet1!A1:E5", index_of(SURVEY[:5]))


def test_filtered_and_hidden_rows_count_and_the_report_says_so(survey):
    survey.vba('Range("Sheet1!A1:E6").AutoFilter 2, "<>North"\nRange("Sheet1!6:6").Hidden = True')
    assert survey.press("run") == []
    assert index_on(survey) == index_of(SURVEY)
    assert "3 hidden or filtered rows, analysed like any other" in notes(survey)


@pytest.mark.parametrize("selected", ["K20", "A1:B3,D1:E3"])
def test_a_selection_that_is_no_table_is_refused(excel, selected):
    excel.write("A1", SURVEY)
    excel.vba(f'Range("{selected}").Select')
    (message,) = excel.press("setup_lottery")
    assert "cell of your table" in message
    assert excel.inside(sheets) == ["Sheet1"]


def save_in(excel, folder):
    excel.model.workbook.path = str(folder)


def test_a_file_is_found_beside_the_saved_workbook(survey, tmp_path):
    lines = [f"{row[0]},{100 * place}" for place, row in enumerate(SURVEY[1:], 1)]
    (tmp_path / "sizes.csv").write_text("\n".join(["Practice,Size", *lines]))
    survey.inside(fill_in, SETUP, "join", "sizes.csv")
    survey.inside(save_in, "https://example.invalid/site")
    (message,) = survey.press("run")
    assert "full path" in message
    survey.inside(save_in, tmp_path)
    assert survey.press("run") == []
    assert ["Add columns from", "sizes.csv"] in survey.inside(cells, "Lottery Method")
