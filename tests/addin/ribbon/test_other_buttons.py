from dataclasses import replace
from unittest import mock

import pytest

from provstat import ANALYSES
from provstat_addin.formulas.wrappers import formula_name
from tests.addin.harness.machine import ADDIN_PATH, a_mac
from tests.addin.harness.ribbon import cells, fill_in, place, sheets, state
from tests.addin.ribbon.test_runs import MORE, SETUP, index_of
from tests.setup_sheet.books import SURVEY

THEIRS = r"C:\Users\Sam\AppData\Roaming\Microsoft\Excel\XLSTART\Provstat.xlam"


def formula_at(excel, address):
    return excel.range(address).vba_get("Formula2")


def test_the_inserted_formula_gives_what_the_setup_does_and_is_live(survey):
    survey.inside(fill_in, SETUP, "Practice", "010001", "Leave out")
    assert survey.press("insert_formula") == []
    sheet, cell = survey.inside(place)
    assert sheet == "Lottery Formula"
    assert survey.inside(formula_at, cell).replace("'", "") == (
        '=LOTTERY(Sheet1!$A:$E,"Practice",{"Poor","Fair","Good"},,,"Region",,$A$5:$B$5)'
    )
    assert survey.read(cell) == [[index_of([SURVEY[0], *SURVEY[2:]])]]
    survey.write("Sheet1!A7", [MORE])
    assert survey.read(cell) == [[index_of([SURVEY[0], *SURVEY[2:], MORE])]]


def test_a_formula_names_the_table(excel):
    excel.write("A1", SURVEY)
    excel.vba('ActiveSheet.ListObjects.Add(xlSrcRange, Range("A1:E6"), , xlYes).Name = "Survey"')
    assert excel.press("setup_lottery") == excel.press("insert_formula") == []
    _, cell = excel.inside(place)
    assert excel.inside(formula_at, cell).startswith("=LOTTERY(Survey[#All],")
    assert excel.read(cell) == [[index_of(SURVEY)]]


def answering(excel, button, answer):
    excel.model.answer_dialogs(answer)
    return excel.press(button)


@pytest.fixture
def formulas(excel):
    excel.write("A1", [[row[0], *row[2:]] for row in SURVEY])
    excel.vba("""
        Range("G1").Formula2 = "=COMPQUAL(A1:D6)"
        Range("G9").Formula2 = "=2*lottery(A1:D6)"
        Range("G10").Formula2 = "=ROWS(G1#)&""G1# LOTTERY("" "
        Range("G11").Formula2 = "=G9+1"
        Names.Add "Scores", "=Sheet1!$G$1#"
    """)
    return excel


def test_freezing_keeps_every_value_and_the_users_own_formulas(formulas):
    before = formulas.read("G1:Z11")
    assert "010001" in [row[0] for row in before]
    (question,) = formulas.inside(answering, "freeze", 1)
    assert "2 provstat formulas" in question
    formulas.write("B2", [[99]])
    assert formulas.read("G1:Z11") == [[None if x == "" else x for x in row] for row in before]
    assert formulas.inside(formula_at, "G10").startswith("=ROWS($G$1:$")
    assert '"G1# LOTTERY("' in formulas.inside(formula_at, "G10")
    assert formulas.inside(formula_at, "G11") == "=G9+1"
    assert formulas.formula("=ROWS(Scores)") == [[len(SURVEY)]]
    assert "no provstat formula" in formulas.press("freeze")[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("", "There is no undo"),
        ('Range("B2").Value = -1', "error at Sheet1!G1"),
        ("ActiveSheet.Protect", "Unprotect 'Sheet1'"),
    ],
)
def test_freezing_that_is_cancelled_or_refused_changes_nothing(formulas, change, message):
    formulas.vba(change)
    before = formulas.inside(state)
    assert message in formulas.inside(answering, "freeze", 2)[0]
    assert formulas.inside(state) == before


def repaired(excel, links):
    from tests.addin.harness.sheets import links_of

    links_of(excel.model.workbook).extend(links)
    (message,) = excel.press("repair_links")
    return message, [link == ADDIN_PATH or link for link in links_of(excel.model.workbook)]


def test_only_links_to_the_add_in_are_repaired(excel):
    assert "no provstat link" in excel.inside(repaired, [])[0]
    message, links = excel.inside(repaired, [r"C:\budget.xlsx", THEIRS])
    assert "now use" in message
    assert links == [r"C:\budget.xlsx", True]


def test_help_opens_with_no_workbook_and_covers_every_analysis(excel):
    excel.vba("ActiveWorkbook.Close False")
    assert excel.press("help") == []
    assert excel.inside(sheets) == ["Help"]
    text = " ".join(str(row[0]) for row in excel.inside(cells, "Help"))
    assert all(f"={formula_name(each)}(data, " in text for each in ANALYSES.values())


def outcomes(excel):
    title, _, _, *rows = excel.inside(cells, "Self-test")
    return title[0], {row[0]: f"{row[1]} {row[2] or ''}".strip() for row in rows}


def test_the_self_test_passes_for_every_formula_within_its_budget_of_calls(excel):
    assert excel.press("self_test") == []
    assert len(excel.crossings()) <= 3000
    assert excel.inside(place)[0] == excel.inside(sheets)[0] == "Self-test"
    title, checks = outcomes(excel)
    assert (title, set(checks.values())) == ("Every check passed", {"pass"})
    assert {f"Formula {formula_name(each)}" for each in ANALYSES.values()} < set(checks)
    assert {each.known_answer().source for each in ANALYSES.values()} < set(checks)


def faulty_self_test(excel):
    with (
        mock.patch("provstat_addin.ribbon.self_test.ANALYSES", {"lottery": ANALYSES["lottery"]}),
        mock.patch("provstat_addin.door.answer", return_value=[[0.5]]),
        mock.patch("provstat_addin.ribbon.self_test.drawing_count", return_value=9),
    ):
        return excel.press("self_test")


def test_the_self_test_fails_where_excel_misbehaves(excel):
    assert excel.inside(faulty_self_test) == []
    title, checks = outcomes(excel)
    assert checks["A raised footnote mark"] == "pass"
    assert title == "4 of 5 checks FAILED"


def test_a_mac_is_told_that_it_has_no_formulas(excel):
    excel.restart(a_mac())
    assert "On a Mac, use Run" in excel.press("insert_formula")[0]


def in_excel_2019(excel, *buttons):
    """Its retail edition has Formula2, which fails."""
    from pyopenvba.apps.excel import Range
    from pyopenvba.interpreter._values import error

    fails = mock.Mock(side_effect=error(1004))
    formula2 = replace(Range._vba_members["formula2"], getter=fails, setter=fails)
    excel.model.answer_dialogs(1)
    with mock.patch.dict(Range._vba_members, formula2=formula2):
        return [excel.press(button) for button in buttons]


def test_a_formula_is_inserted_and_frozen_in_excel_2019(survey):
    inserting, (question,) = survey.inside(in_excel_2019, "insert_formula", "freeze")
    assert inserting == [] and "1 provstat formula" in question
    assert survey.read(survey.inside(place)[1]) == [[index_of(SURVEY)]]
    assert survey.value("ActiveCell.HasFormula") is False


def test_freezing_says_which_hidden_formulas_it_passed_over(formulas):
    formulas.vba("""
        Worksheets.Add.Name = "Board"
        Range("A1").Formula = "=1+1"
        Range("A1").FormulaHidden = True
        ActiveSheet.Protect
    """)
    question, remark = formulas.inside(answering, "freeze", 1)
    assert "2 provstat formulas" in question and "hidden formulas on 'Board'" in remark


def with_no_message_box(excel):
    excel.model.add_module(
        excel.modules["ProvstatRibbon"].replace("MsgBox message", "Err.Raise 70 '"),
        name="ProvstatRibbon",
    )
    return excel.press("run")


def test_a_message_that_cannot_be_shown_is_not_swallowed(excel):
    (message,) = excel.inside(with_no_message_box)
    assert "provstat could not run" in message and "Error 70" in message
