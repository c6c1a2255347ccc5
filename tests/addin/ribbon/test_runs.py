"""Run and Run all: what they replace, what they keep, and what a failure leaves."""

import itertools
import shutil
import socket
from unittest import mock

import pandas as pd
import pytest

import provstat
from provstat_addin.excel import Excel, ExcelError
from tests.addin.harness.ribbon import cells, figure, fill_in, place, sheets, state
from tests.setup_sheet.books import ROLES, SURVEY

SETUP, SUMMARY, PROVIDERS = "Lottery setup", "Lottery Summary", "Lottery Providers"
MORE = ["P6", "South", 70, 20, 10]


def index_of(rows):
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    return pytest.approx(provstat.lottery(frame, **ROLES).summary["lottery"], rel=1e-12)


def index_on(excel, sheet=SUMMARY):
    return excel.inside(figure, sheet, "Lottery index")


def test_results_follow_the_setup_and_text_stays_text(ran):
    assert ran.inside(sheets)[:3] == ["Sheet1", SETUP, SUMMARY]
    assert ran.inside(place) == (SUMMARY, "A1")
    assert index_on(ran) == index_of(SURVEY)
    assert {"010001", "1/2", "=1+1", "15E"} <= {row[0] for row in ran.inside(cells, PROVIDERS)}


def test_a_star_joins_the_other_sheets_but_not_the_results(ran):
    ran.vba('Worksheets.Add.Name = "Sizes"\nWorksheets("Sizes").Activate')
    ran.write("A1", [["Practice", "Size"], *([row[0], 100] for row in SURVEY[1:])])
    ran.inside(fill_in, SETUP, "join", "*")
    assert ran.press("run") == []
    method = " ".join(str(cell) for row in ran.inside(cells, "Lottery Method") for cell in row)
    assert method.count("Joined '") == method.count("Joined 'Sizes'") == 1


def test_what_is_typed_on_the_setup_stays_text(survey):
    survey.inside(fill_in, SETUP, "Practice", "010001", "Leave out")
    survey.inside(fill_in, SETUP, "highlight", "1/2")
    assert survey.press("run") == []
    assert index_on(survey) == index_of([SURVEY[0], *SURVEY[2:]])


@pytest.mark.parametrize(
    "writing",
    ['.Range("Z9").Value = "mine"', '.Range("C4").Value = 77', ".Shapes.AddTextbox 1, 9, 9, 9, 9"],
)
def test_a_sheet_that_was_written_on_is_kept(ran, writing):
    ran.vba(f'Worksheets("{PROVIDERS}"){writing}')
    before, written = ran.inside(sheets), ran.inside(cells, PROVIDERS)
    (remark,) = ran.press("run")
    assert f"'{PROVIDERS} (kept)'" in remark
    assert ran.press("run") == []
    assert set(ran.inside(sheets)) == {*before, f"{PROVIDERS} (kept)"}
    assert ran.inside(cells, f"{PROVIDERS} (kept)") == written


def test_a_sheet_that_was_only_sorted_is_refreshed(ran):
    unsorted = ran.inside(cells, PROVIDERS)
    ran.vba(f"""Range("'{PROVIDERS}'!A4:Z8").Sort Range("'{PROVIDERS}'!A4"), xlDescending""")
    assert ran.inside(cells, PROVIDERS) != unsorted
    assert ran.press("run") == []
    assert ran.inside(cells, PROVIDERS) == unsorted


def test_sheets_that_are_not_this_setups_are_never_replaced(survey):
    survey.vba(f'Worksheets.Add.Name = "{SUMMARY.lower()}"\nRange("A1").Value = "mine"')
    assert survey.press("run") == []
    survey.vba(f'Worksheets("{PROVIDERS}").Name = "March"')
    assert survey.press("run") == []
    assert {f"{SUMMARY} 2", "March", PROVIDERS} <= set(survey.inside(sheets))
    assert survey.inside(cells, SUMMARY) == [["mine"]]


def test_a_table_that_is_no_longer_made_is_kept_if_a_formula_uses_it(ran):
    ran.vba("""Range("Sheet1!H1").Formula = "='Lottery Groups'!A4" """)
    shown = ran.read("Sheet1!H1")
    ran.inside(fill_in, SETUP, "Region", None, "Role")
    (remark,) = ran.press("run")
    assert "'Lottery Groups (kept)', because something of yours may use it" in remark
    assert ran.read("Sheet1!H1") == shown


def test_a_table_that_is_no_longer_made_goes(ran):
    before = set(ran.inside(sheets))
    ran.inside(fill_in, SETUP, "Region", None, "Role")
    assert ran.press("run") == []
    assert before - set(ran.inside(sheets)) == {"Lottery Groups"}


def test_a_renamed_setup_keeps_its_results_and_a_copy_makes_its_own(ran):
    ran.vba(f'Worksheets("{SETUP}").Copy , Worksheets(Worksheets.Count)')
    ran.inside(fill_in, f"{SETUP} (2)", "Practice", "P5", "Leave out")
    assert ran.press("run") == []
    assert index_on(ran) == index_of(SURVEY)
    assert index_on(ran, "Lottery (2) Summary") == index_of(SURVEY[:-1])
    count = len(ran.inside(sheets))
    ran.vba(f"""Worksheets("{SETUP}").Name = "Zoë's setup" """)
    assert ran.press("run_all") == ["2 of 2 setups ran."]
    assert len(ran.inside(sheets)) == count
    assert "Zoë's Summary" in ran.inside(sheets)
    ran.vba("Worksheets(1).Activate")
    (message,) = ran.press("run")
    assert message.startswith("Go to the setup sheet that you mean")


def test_run_all_goes_on_past_a_mistake(ran):
    ran.vba(f'Worksheets("{SETUP}").Activate')
    assert ran.press("setup_compqual") == []
    cell = ran.inside(fill_in, SETUP, "bootstrap", "many")
    (message,) = ran.press("run_all")
    assert "1 of 2 setups ran" in message and f"'{SETUP}'!{cell}" in message
    assert {SUMMARY, "Compqual Summary"} <= set(ran.inside(sheets))


def test_a_mistake_changes_nothing_and_its_cell_is_shown(ran):
    ran.vba("Application.Calculation = xlCalculationSemiautomatic")
    cell = ran.inside(fill_in, SETUP, "bootstrap", "many")
    before = ran.inside(state)
    (message,) = ran.press("run")
    assert message.startswith(f"'{SETUP}'!{cell}: ") and "must be a whole number" in message
    assert (ran.inside(place), ran.inside(state)) == ((SETUP, cell), before)
    ran.inside(fill_in, SETUP, "bootstrap", None)
    ran.write("Sheet1!D4", [[-3]])
    (message,) = ran.press("run")
    assert "D4" in message and ran.inside(place) == ("Sheet1", "D4")


def run_with_fault(excel, request, calls):
    """Excel fails one request. Gives the messages, and whether each temporary file is left."""
    from tests.addin.harness.sheets import opened

    real, count = Excel.ask, itertools.count()

    def ask(self, asked, *arguments):
        if asked == request and next(count) == calls:
            raise ExcelError("planted")
        return real(self, asked, *arguments)

    opened.clear()
    with mock.patch.object(Excel, "ask", ask):
        return excel.press("run"), [path.parent.exists() for path, *_ in opened]


@pytest.mark.parametrize("request_", ["Contents", "Write"])
def test_a_failure_before_the_new_sheets_are_ready_leaves_all_as_it_was(ran, request_):
    ran.vba(f"""Range("Sheet1!H1").Formula = "='{PROVIDERS}'!B4" """)
    ran.write("Sheet1!A7", [MORE])
    before, results = ran.inside(state), len(ran.inside(sheets)) - 2
    (message,), left = ran.inside(run_with_fault, request_, (results + 1) * (request_ != "Write"))
    assert "planted" in message and "Traceback" not in message
    assert left == [False]
    assert ran.inside(state) == before


def test_a_sheet_that_excel_fails_to_refresh_is_kept_and_the_new_one_takes_its_name(ran):
    ran.write("Sheet1!A7", [MORE])
    (remark,), _ = ran.inside(run_with_fault, "RefreshTable", 0)
    assert "(kept)', because Excel stopped part-way" in remark
    assert "P6" in [row[0] for row in ran.inside(cells, PROVIDERS)]
    assert ran.press("run") == []


def run_with_the_file_held(excel, attempts):
    """Antivirus software has it open for so many attempts to delete it."""
    from tests.addin.harness.sheets import opened

    real = shutil.rmtree
    outcomes = iter([mock.Mock()] * attempts)
    with (
        mock.patch("shutil.rmtree", lambda *given, **named: next(outcomes, real)(*given, **named)),
        mock.patch("time.sleep"),
    ):
        return excel.press("run"), opened[-1][0].parent


def test_a_temporary_file_that_is_held_does_not_undo_the_run(survey):
    messages, folder = survey.inside(run_with_the_file_held, 3)
    assert (messages, folder.exists()) == ([], False)
    survey.write("Sheet1!A7", [MORE])
    (message,), folder = survey.inside(run_with_the_file_held, 99)
    assert f"Delete the folder '{folder}'" in message
    assert index_on(survey) == index_of([*SURVEY, MORE])
    shutil.rmtree(folder)


def escape_settings(excel):
    """What Esc would do during each request."""
    real, settings = Excel.ask, set()

    def ask(*arguments):
        settings.add(excel.value("Application.EnableCancelKey"))
        return real(*arguments)

    with mock.patch.object(Excel, "ask", ask):
        return excel.press("run"), settings


def test_esc_cannot_break_into_a_run(survey):
    survey.vba("Application.EnableCancelKey = xlInterrupt")
    assert survey.inside(escape_settings) == ([], {survey.value("xlDisabled")})


def test_protected_data_and_setup_sheets_run(survey):
    survey.vba(f'Worksheets(1).Protect\nWorksheets("{SETUP}").Protect')
    assert survey.press("run") == survey.press("run") == []
    assert index_on(survey) == index_of(SURVEY)


def rename_workbook(excel, name):
    excel.model.workbook.name = name


@pytest.mark.parametrize("button", ["run", "run_all", "insert_formula", "setup_lottery"])
def test_a_protected_or_xls_workbook_is_refused(survey, button):
    survey.inside(rename_workbook, "old.xls")
    (message,) = survey.press(button)
    assert "Save it as .xlsx" in message
    survey.inside(rename_workbook, "new.xlsx")
    survey.vba("ActiveWorkbook.Protect , True")
    (message,) = survey.press(button)
    assert "Protect Workbook" in message
    assert survey.inside(sheets) == ["Sheet1", SETUP]


def run_with_no_socket(excel):
    with mock.patch.object(socket, "socket", side_effect=AssertionError):
        return excel.press("run")


def test_progress_shows_in_the_status_bar_until_the_end(survey):
    survey.inside(fill_in, SETUP, "bootstrap", "50")
    assert survey.inside(run_with_no_socket) == []
    shown = [call[-1] for call in survey.crossings() if call[1] == "Status"]
    assert any(text.startswith(f"provstat, {SETUP}: ") and " of 50" in text for text in shown)
    assert survey.value("Application.StatusBar") is False


def test_a_date_out_of_range_on_another_sheet_is_no_obstacle(survey):
    survey.vba("""
        Worksheets.Add.Range("A1").Value = 20190401
        Range("A1").NumberFormat = "dd/mm/yyyy"
    """)
    assert survey.press("run") == []


def test_a_required_role_that_is_left_out_is_named(excel):
    excel.write("A1", [["Who", "Cost"], ["A", 1], ["B", 2]])
    assert excel.press("setup_wrscost") == []
    (message,) = excel.press("run")
    assert "needs “Provider”" in message


def test_with_no_setup_run_says_how_to_start(excel):
    (message,) = excel.press("run")
    assert "no setup sheet yet" in message
