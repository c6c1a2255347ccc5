"""How the add-in's VBA starts Python."""

from unittest import mock

from tests.addin.harness.machine import PYTHON, Machine


def run_macro(excel, action="anything"):
    """What reaches the ribbon's macros, and what message boxes VBA shows."""
    with mock.patch("provstat_addin.ribbon.macros.run") as run:
        excel.model.run("RunMacro", action)
    calls = [call.args[1:] for call in run.call_args_list]
    return calls, [prompt for _, prompt, _, _ in excel.model.dialogs]


def test_a_macro_reaches_python_with_the_active_workbook(excel):
    excel.vba("Workbooks.Add")
    assert excel.inside(run_macro, "it's") == ([("Book2", "it's")], [])
    assert excel.events("launch") == [f'"{PYTHON}" -E -P -m provstat_addin.server $(CLSID)']


def test_with_no_configuration_nothing_is_loaded_and_the_message_says_what_to_do(excel):
    excel.restart(Machine(files={}))
    calls, (message,) = excel.inside(run_macro)
    assert "provstat_addin doctor" in message
    assert "provstat.conf" in message
    assert calls == excel.events("load") == excel.events("launch") == []


def test_with_no_workbook_a_macro_asks_for_one(excel):
    excel.vba("ActiveWorkbook.Close False")
    calls, (message,) = excel.inside(run_macro)
    assert calls == []
    assert "Open a workbook" in message
