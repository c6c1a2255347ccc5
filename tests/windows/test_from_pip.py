"""The add-in that pip installed, through xlwings' DLL and COM."""

import subprocess
import sys
from pathlib import Path

import pytest

from provstat import ANALYSES
from provstat_addin import places
from provstat_addin.ribbon.macros import actions
from tests.addin.harness import CellError
from tests.addin.harness.ribbon import sheets
from tests.addin.ribbon.test_other_buttons import answering, repaired
from tests.addin.ribbon.test_refresh import grow
from tests.addin.ribbon.test_runs import MORE, index_of, index_on
from tests.addin.test_budgets import (
    test_a_warm_formula_on_a_range_makes_at_most_five_round_trips as test_a_warm_formula,
)
from tests.addin.test_every_formula import (
    test_the_formula_agrees_with_python_on_the_example as test_each_formula,
)
from tests.setup_sheet.books import SURVEY

__all__ = ["test_a_warm_formula", "test_each_formula"]


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


def test_the_account_has_a_name_that_the_code_page_cannot_hold():
    assert " " in Path.home().name
    with pytest.raises(UnicodeEncodeError):
        Path.home().name.encode("mbcs")


def test_doctor_starts_the_server_through_the_dll():
    run = python("-m", "provstat_addin", "doctor")
    assert run.returncode == 0, run.stdout
    assert "through xlwings' DLL" in run.stdout and Path.home().name in run.stdout


def test_doctor_sees_a_server_that_dies():
    door = Path(places.__file__).with_name("door.py")
    sound = door.read_bytes()
    try:
        door.write_text("import os\nos._exit(1)\n")
        run = python("-m", "provstat_addin", "doctor")
    finally:
        door.write_bytes(sound)
    assert (run.returncode, "A first call failed" in run.stdout) == (1, True)


@pytest.mark.parametrize(
    ("start", "ends_excel"), [("pass", True), ("provstat_addin.server.serve('')", False)]
)
def test_a_server_that_ends_leaves_other_excels_running(start, ends_excel):
    code = f"""
import xlwings, provstat_addin.server
xlwings._xlwindows.Apps.cleanup = lambda: print("taskkill")
xlwings.serve = lambda _: 1 / 0
{start}
"""
    assert ("taskkill" in python("-c", code).stdout) == ends_excel


def test_any_text_and_an_error_cell_cross_intact(excel):
    excel.write("A1", [["Provider", "Poor", "Good"], ["Łódź", 4, 6], ["医院", 3, 7]])
    assert {row[0] for row in excel.formula("=COMPQUAL(A1:C3)")[1:]} == {"Łódź", "医院"}
    excel.write("C3", [[CellError("#DIV/0!")]])
    ((error, reason),) = excel.formula("=COMPQUAL(A1:C3)")
    assert (error, "#DIV/0!" in reason) == (CellError("#VALUE!"), True)


def objects_held(_):
    import pythoncom

    return pythoncom._GetGatewayCount()


def test_the_buttons_from_a_table_to_frozen_values(excel):
    excel.write("A1", SURVEY)
    assert excel.press("setup_lottery") == excel.press("run") == grow(excel) == []
    assert index_on(excel) == index_of([*SURVEY, MORE])
    assert excel.press("run_all") == ["1 of 1 setups ran."]
    assert excel.press("insert_formula") == []
    assert "1 provstat formula" in excel.inside(answering, "freeze", 1)[0]
    assert excel.value("ActiveCell.Value2") == index_of([*SURVEY, MORE])
    assert excel.value("ActiveCell.HasFormula") is False
    assert "now use" in excel.inside(repaired, [r"C:\Sam\provstat.xlam"])[0]
    assert excel.press("help") == []
    assert excel.inside(sheets) == ["Help"]
    assert excel.inside(objects_held) == 0  # one that Python held would keep Excel running unseen
    others = {"run", "run_all", "insert_formula", "freeze", "repair_links", "help", "self_test"}
    assert {x for x in actions() if x.partition("_")[2] not in ANALYSES} == others


@pytest.mark.parametrize("name", ANALYSES)
def test_each_example_opens_and_gets_a_new_setup(excel, name):
    assert excel.press(f"example_{name}") == []
    excel.vba('Worksheets("Synthetic data").Activate\nRange("B3").Select')
    assert excel.press(f"setup_{name}") == []
    assert f"{name.capitalize()} setup 2" in excel.inside(sheets)
