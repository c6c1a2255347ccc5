"""A re-run must not damage what the user has built on the results, or make it mislead."""

import pytest

from provstat.setup_sheet.blocks import Area
from provstat.tables.grid import column_letter
from tests.addin.harness.ribbon import cells, fill_in, sheets
from tests.addin.ribbon.test_runs import MORE, PROVIDERS, SETUP, SUMMARY, index_of, index_on
from tests.setup_sheet.books import SURVEY

SOURCES = {
    "series": "Formula",
    "pivot": "SourceData",
    "sparkline": "SourceData",
    "rule": "Formula1",
}


def build(excel, kind, source, refreshes=True):
    """Put something of the user's on the data sheet."""
    from tests.addin.harness.sheets import Drawn, Thing, built_on

    sheet = excel.model.workbook.sheets_[0]
    sheet.thing = thing = Thing(Name="Mine", **{SOURCES.get(kind, "Formula"): source})
    thing.members["RefreshTable"] = lambda: thing.members.setdefault("refreshed", refreshes)
    if kind == "picture":
        sheet.shapes_.append(Drawn(kind="picture", link=thing))
    else:
        built_on(sheet, kind).append(thing)


def built(excel):
    """Its source, and whether it has been refreshed."""
    members = excel.model.workbook.sheets_[0].thing.members
    source = next(members[name] for name in SOURCES.values() if name in members)
    return source, members.get("refreshed", False)


def report_series(excel, sheet):
    from tests.addin.harness.sheets import series_of

    found = next(each for each in excel.model.workbook.sheets_ if each.name == sheet)
    return [each.members["Formula"] for each in series_of(found)]


def table(excel):
    """From its header down."""
    top = excel.value(f'Worksheets("{PROVIDERS}").AutoFilter.Range.Row')
    rows = [row for row in excel.inside(cells, PROVIDERS)[top - 1 :] if any(row)]
    return Area(top, 1, top + len(rows) - 1, len(rows[0])), rows


def body(excel, header):
    area, rows = table(excel)
    column = column_letter(next(at for at, x in enumerate(rows[0], 1) if header in x))
    return f"'{PROVIDERS}'!${column}${area.top + 1}:${column}${area.bottom}"


def cell_of(excel, label):
    rows = excel.inside(cells, SUMMARY)
    top = [row[0] for row in rows].index(label, 1)
    left = next(at for at, cell in enumerate(rows[top], 1) if type(cell) is float)
    return f"'{SUMMARY}'!${column_letter(left)}${top + 1}"


def grow(excel):
    excel.write("Sheet1!A7", [MORE])
    return excel.press("run")


def test_formulas_and_names_follow_even_from_a_protected_sheet(ran):
    before, cell = ran.inside(sheets), cell_of(ran, "Lottery index")
    ran.vba(f"""
        Names.Add "Headline", "={cell}"
        Worksheets.Add(, Worksheets(Worksheets.Count)).Name = "Board"
        Range("Board!A1").Formula = "={cell}"
        Range("Board!B1").Formula = "=Headline"
        Range("Board!C1").Formula = "=COUNT({body(ran, "quality index")})"
        Worksheets("Board").Protect
    """)
    assert grow(ran) == []
    assert ran.inside(sheets) == [*before, "Board"]
    assert index_on(ran) == index_of([*SURVEY, MORE])
    assert ran.read("Board!A1:C1") == [[index_on(ran), index_on(ran), 6]]


@pytest.mark.parametrize("kind", [*SOURCES, "picture"])
def test_what_covers_a_table_stretches_over_its_new_rows(ran, kind):
    before, source = ran.inside(sheets), body(ran, "quality index")
    ran.inside(build, kind, source)
    assert grow(ran) == []
    assert ran.inside(sheets) == before
    assert body(ran, "quality index") != source
    assert ran.inside(built) == (body(ran, "quality index"), kind == "pivot")


def test_a_pivot_table_on_a_name_is_refreshed_and_one_that_cannot_be_is_named(ran):
    ran.vba(f'Names.Add "Results", "={body(ran, "quality index")}"')
    ran.inside(build, "pivot", "Results", refreshes=False)
    (remark,) = grow(ran)
    assert "'Mine' on 'Sheet1' could not be refreshed" in remark


def test_a_pivot_table_on_other_cells_is_left_alone(ran):
    ran.inside(build, "pivot", "Sheet1!R1C1:R6C5")
    assert grow(ran) == []
    assert ran.inside(built) == ("Sheet1!R1C1:R6C5", False)


def test_a_refreshed_report_is_the_same_as_a_new_one(ran):
    """With more rows, then fewer, and after a filter. The picture has every page refreshed."""
    ran.inside(build, "picture", f"='{SUMMARY}'!$A$1:$B$30")
    for change in (
        lambda: ran.write("Sheet1!A7", [MORE]),
        lambda: ran.vba('Range("Sheet1!6:7").Clear'),
    ):
        ran.vba(f'Worksheets("{PROVIDERS}").AutoFilter.Range.AutoFilter 1, "P5"')
        change()
        assert ran.press("run") == []
        assert not ran.value(f'Worksheets("{PROVIDERS}").FilterMode')
        assert ran.value(f'Worksheets("{PROVIDERS}").AutoFilter.Range.Rows.Count') == len(
            table(ran)[1]
        )
    assert ran.inside(built)[0] == f"='{SUMMARY}'!$A$1:$B$30"

    def report():
        parts = [[row for row in ran.inside(cells, x) if any(row)] for x in (SUMMARY, PROVIDERS)]
        return parts, ran.inside(report_series, SUMMARY)

    refreshed = report()
    ran.vba(f"""Worksheets("{SUMMARY}").Name = "Old"\nWorksheets("{PROVIDERS}").Name = "Older" """)
    assert ran.press("run") == []
    assert report() == refreshed
    assert refreshed[1] and all(SUMMARY in formula for formula in refreshed[1])


def test_the_users_formatting_of_a_column_stays_and_covers_new_rows(ran):
    column = f'Range("{body(ran, "quality index")}")'
    ran.vba(f"""
        {column}.Font.Italic = True
        {column}.NumberFormat = "0.0%"
        {column}.ColumnWidth = 55
    """)
    assert grow(ran) == []
    column = f'Range("{body(ran, "quality index")}")'
    looks = [ran.value(f"{column}.{x}") for x in ("Font.Italic", "NumberFormat", "ColumnWidth")]
    assert looks == [True, "0.0%", pytest.approx(55, abs=0.5)]


def looks(excel):
    area, rows = table(excel)
    cell = f'Worksheets("{PROVIDERS}").Cells({{}}, 1).Interior.Color'
    return {row[0]: excel.value(cell.format(at)) for at, row in enumerate(rows, area.top)}


def test_a_highlight_moves_with_its_provider(ran):
    for provider in ("P5", "1/2"):
        ran.inside(fill_in, SETUP, "highlight", provider)
        assert ran.press("run") == []
    refreshed = looks(ran)
    ran.vba(f'Worksheets("{PROVIDERS}").Name = "Old"')
    assert ran.press("run") == []
    assert looks(ran) == refreshed


def test_a_copy_of_a_result_chart_keeps_the_numbers_that_it_was_drawn_for(ran):
    """Other numbers in the same cells could draw a worse provider as a better one."""
    formula = ran.inside(report_series, SUMMARY)[0]
    ran.inside(build, "series", formula)
    before = ran.inside(cells, SUMMARY)
    assert ran.press("run") == []
    (remark,) = grow(ran)
    assert f"'{SUMMARY} (kept)', because a copy of its chart" in remark
    assert ran.inside(built)[0] == formula.replace(SUMMARY, f"{SUMMARY} (kept)")
    assert ran.inside(cells, f"{SUMMARY} (kept)") == before
    assert index_on(ran) == index_of([*SURVEY, MORE])


def add_drop_down(excel, formula):
    """The model's own Add takes no list from another sheet."""
    excel.vba('Range("Sheet1!A3:A4").Validation.Add xlValidateList, , , "=$B$2:$B$3"')
    excel.model.workbook.sheets_[0].validations[0].formula1 = formula


@pytest.mark.parametrize("kind", [*SOURCES, "picture", "list"])
def test_a_column_that_would_become_another_is_kept_for_what_points_at_it(ran, kind):
    ran.inside(fill_in, SETUP, "Fair", None, "Role")
    area, (before, *_) = table(ran)
    source = f"'{PROVIDERS}'!$A${area.top}:${column_letter(area.right)}${area.bottom}"
    ran.inside(add_drop_down, source) if kind == "list" else ran.inside(build, kind, source)
    (remark,) = ran.press("run")
    assert table(ran)[1][0] != before
    assert f"'{PROVIDERS} (kept)', because its columns have changed" in remark


def test_columns_may_change_where_nothing_points(ran):
    ran.vba(f"""Range("Sheet1!H1").Formula = "=COUNTA('{PROVIDERS}'!A:A)" """)
    before = table(ran)[1][0]
    ran.inside(fill_in, SETUP, "Fair", None, "Role")
    assert ran.press("run") == []
    refreshed = [[x for x in row if x is not None] for row in table(ran)[1]]
    ran.vba(f'Worksheets("{PROVIDERS}").Name = "Old"')
    assert ran.press("run") == []
    assert refreshed == [[x for x in row if x is not None] for row in table(ran)[1]]
    assert refreshed[0] != before


@pytest.mark.parametrize("hidden", [False, True])
def test_a_figure_is_followed_to_its_new_row(ran, hidden):
    cell = cell_of(ran, "Lottery index")
    ran.vba(f"""
        Worksheets.Add.Name = "Board"
        Range("Board!A1").Formula = "={cell}"
        Range("Board!A1").FormulaHidden = {hidden}
        Worksheets("Board").Protect
    """)
    ran.vba(f"""Range("Sheet1!H1").Formula = "='{SUMMARY}'!A{cell.rpartition("$")[2]}" """)
    ran.inside(fill_in, SETUP, "highlight", "P5")
    assert grow(ran) == []
    assert cell_of(ran, "Lottery index") != cell
    assert ran.read("Board!A1") == [[index_of([*SURVEY, MORE])]]
    assert ran.read("Sheet1!H1") == [["Lottery index"]]


def test_a_range_of_figures_that_move_is_not_given_others(ran):
    cell = cell_of(ran, "Lottery index")
    corner, _, row = cell.rpartition("$")
    below = f"{corner.partition('!')[2]}${int(row) + 1}"
    ran.vba(f'Range("Sheet1!H1").Formula = "=SUM({cell}:{below})"')
    shown = ran.read("Sheet1!H1")
    ran.inside(fill_in, SETUP, "highlight", "P5")
    (remark,) = ran.press("run")
    assert "a figure that something of yours points at has gone or moved" in remark
    assert ran.read("Sheet1!H1") == shown


def test_another_workbooks_sheets_of_the_same_names_are_not_taken_for_users(excel):
    assert excel.press("example_lottery") == excel.press("example_lottery") == []
    assert excel.press("run") == []


def test_a_protected_result_sheet_is_kept(ran):
    ran.vba(f'Worksheets("{PROVIDERS}").Protect')
    (remark,) = grow(ran)
    assert "because it is protected" in remark
