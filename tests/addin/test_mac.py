"""The Mac branch of the VBA, with the shell command of xlwings' AppleScript really run."""

import re
import subprocess
import sys
from unittest import mock

import pytest

from provstat import ANALYSES
from provstat_addin import places
from provstat_addin.cli import main
from tests.addin.harness import CellError
from tests.addin.harness.machine import Machine, a_mac
from tests.addin.harness.ribbon import cells
from tests.addin.ribbon.test_runs import SETUP, index_of, index_on
from tests.setup_sheet.books import SURVEY

BOOK = 'Zoë\'s "Q1" $HOME `id` a|b=c 医院.xlsx'


def installed(**files):
    main(["install"])
    container = places.configuration().parent
    files["conf"] = places.configuration().read_text("ascii")
    files = {f"{container}/provstat.{suffix}": text for suffix, text in files.items()}
    return Machine(mac=True, environment={"HOME": str(container)}, files=files)


def click(excel, action):
    excel.model.workbook.name = BOOK
    excel.model.run("RunMacro", action)


def clean_up(excel):
    excel.model.run("CleanUp")
    messages = [prompt for _, prompt, _, _ in excel.model.dialogs]
    return messages, excel.model.application.status_bar, list(excel.machine.files)


def shell_command(request):
    """What the AppleScript makes of a request: its own line of text and variables, joined."""
    script = places.mac_script().read_text("utf-8", "replace")
    names = re.search(r"set \{(.*)\} to SplitString", script)[1].split(", ")
    fields = dict(zip(names, request.split("|"), strict=True))
    line = re.search(r"set ShellCommand to (.*\n.*)", script)[1]
    terms = re.findall(r'"((?:\\"|[^"])*)"|([A-Za-z_]+)', line)
    return "".join(fields[name] if name else text.replace('\\"', '"') for text, name in terms)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")
def test_any_interpreter_path_workbook_name_and_action_reach_python_intact(mac, excel, monkeypatch):
    python, heard = mac / "it's a|b $x" / "python", mac / "heard"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/heard"\n')
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    excel.restart(installed())
    excel.inside(click, "run; 'all'")
    ((script, handler, request),) = excel.events("script")
    assert (script, handler) == (places.mac_script().name, "VbaHandler")

    subprocess.run(["bash", "--posix", "-c", shell_command(request) + "wait"], check=True)
    arguments = heard.read_text().splitlines()
    assert arguments[:2] == ["-E", "-P"]
    path_before = sys.path[:]
    with (
        mock.patch("xlwings.books", {BOOK: mock.Mock()}),
        mock.patch("provstat_addin.ribbon.macros.run") as run,
    ):
        exec(arguments[arguments.index("-c") + 1], {})
    run.assert_called_once_with(mock.ANY, BOOK, "run; 'all'")
    assert sys.path == path_before
    assert places.mac_log().exists()
    main(["uninstall"])
    assert not places.mac_log().exists()


def test_when_python_ends_its_error_is_shown_and_its_log_deleted(mac, excel):
    excel.restart(installed(log="ModuleNotFoundError: provstat_addin"))
    excel.vba('Application.StatusBar = "provstat is starting"')
    (message,), status_bar, files = excel.inside(clean_up)
    assert "doctor" in message
    assert "ModuleNotFoundError" in message
    assert (status_bar, files) == (False, [f"{places.configuration().parent}/provstat.conf"])


def test_a_formula_on_a_mac_is_an_error_that_points_to_the_ribbon(mac, excel):
    excel.restart(installed())
    ((error, reason),) = excel.formula(f"={next(iter(ANALYSES)).upper()}(A1:C3)")
    assert error == CellError("#N/A")
    assert "provstat tab" in reason


def test_a_setup_runs_and_runs_again_however_long_each_step_takes(excel):
    excel.restart(a_mac(seconds_per_macro=600))
    excel.write("A1", SURVEY)
    assert excel.press("setup_lottery") == excel.press("run") == excel.press("run") == []
    assert index_on(excel) == index_of(SURVEY)
    assert excel.inside(cells, SETUP)[0][0].startswith("provstat setup")


def test_an_error_cell_is_refused_and_does_not_shift_the_cells_after_it(excel):
    excel.restart(a_mac())
    excel.write("A1", SURVEY)
    assert excel.press("setup_lottery") == []
    excel.write("Sheet1!C3", [[CellError("#DIV/0!")]])
    (message,) = excel.press("run")
    assert "C3" in message and "#DIV/0!" in message


def test_temporary_files_lie_where_the_sandbox_lets_excel_read(mac):
    main(["install"])
    with places.private_folder(print) as folder:
        assert folder.parent == mac / "Library/Containers/com.microsoft.Excel/Data"
