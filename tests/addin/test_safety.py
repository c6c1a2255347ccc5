"""Safe by default: a workbook, or a file beside one, has no say in what runs."""

import os
import re
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from provstat import ANALYSES
from provstat.declaration import File
from provstat_addin import places, server
from provstat_addin.formulas.wrappers import formula_name
from tests.addin.harness import CellError
from tests.addin.harness.formulas import formula_for
from tests.addin.harness.machine import CONFIGURATION, PYTHON, Machine
from tests.addin.test_launcher import run_macro

ANALYSIS = next(iter(ANALYSES.values()))
EXAMPLE = ANALYSIS.example()
OTHER = r"D:\other\pythonw.exe"


def example_formula(excel, show="summary", **settings):
    data = excel.write_frame("A1", EXAMPLE.data)
    return formula_for(ANALYSIS, data, {**EXAMPLE.settings, **settings}, show)


def test_no_sheet_or_file_beside_the_workbook_chooses_the_interpreter_dll_or_code(excel, tmp_path):
    machine = Machine()
    for name in ("provstat", "xlwings", "myaddin"):
        for separator in "/\\":
            machine.files[f"{tmp_path}{separator}{name}.conf"] = f'"INTERPRETER_WIN","{OTHER}"\n'
    excel.restart(machine)
    for sheet in ("provstat.conf", "xlwings.conf", "myaddin.conf", "provstat_addin.py"):
        excel.vba(f'Sheets.Add().Name = "{sheet}"')
        excel.write("A1", [["INTERPRETER_WIN", OTHER], ["PYTHONPATH", str(tmp_path)]])
    excel.vba('Sheets("Sheet1").Activate')
    formula = example_formula(excel)
    for name in ("one.xlsx", "two.xlsx"):
        excel.save(tmp_path / name)
        assert excel.formula(formula)[0][0] == "figure"
        assert excel.inside(run_macro) == ([(name, "anything")], [])
    assert set(excel.events("read")) == {CONFIGURATION}
    assert set(excel.events("launch")) == {f'"{PYTHON}" -E -P -m provstat_addin.server $(CLSID)'}
    assert all(path.startswith("C:\\Users\\Zoë Ng\\provstat\\") for path in excel.events("load"))


def test_the_addin_has_no_procedure_that_runs_the_text_it_is_given(modules):
    code = re.sub(r"(?m)^\s*'.*", "", "\n".join(modules.values()))
    assert not re.findall(
        r"\b(?:RunPython|RunFrozenPython|ExecuteWindows|Exec|Eval|Shell )\b", code
    )
    shown = [name for name, source in modules.items() if "Option Private Module" not in source]
    assert shown == ["ProvstatFormulas"]


def test_a_module_in_the_current_folder_or_on_pythonpath_is_not_imported(excel, tmp_path):
    for name in ("provstat_addin", "xlwings", "numpy", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("import os\nos._exit(42)")
    excel.inside(run_macro)
    arguments = excel.events("launch")[0].rpartition('"')[2].split()

    def launch(arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert "in serve" in launch(arguments).stderr  # which is as far as it gets with no class id
    for flag in ("-E", "-P"):
        assert launch([each for each in arguments if each != flag]).returncode == 42


def test_the_server_leaves_the_workbooks_folder_where_windows_would_look_for_dlls(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    folders = []
    monkeypatch.setattr(server, "_repair_folders", lambda: folders.append(Path.cwd()) or sys.exit())
    with pytest.raises(SystemExit):
        server.serve("{id}")
    assert folders == [Path(sys.prefix).resolve()]


def test_a_formula_cannot_name_a_file(excel, tmp_path):
    path = tmp_path / "data.csv"
    EXAMPLE.data.to_csv(path, index=False)
    formula = formula_for(ANALYSIS, f'"{path}"', EXAMPLE.settings, "notes")
    assert "The first argument must be a table" in excel.formula(formula)[0][0]
    for analysis in ANALYSES.values():
        files = [
            name for name, each in analysis.parameters().items() if isinstance(each.kind, File)
        ]
        skipped = "," * len(analysis.about.formula)
        for name in [*files, "output"]:
            text = f'={formula_name(analysis)}(A1:C3{skipped},"summary",{{"{name}","{path}"}})'
            (error, explanation), *_ = excel.formula(text)
            assert error == CellError("#VALUE!")
            assert ("may not use" if name in files else "has no setting") in explanation


def outside_effects(excel, function, *arguments):
    """What Python's audit hooks hear of sockets, other programs, and files opened for writing."""
    heard, listening = [], True

    def listen(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        is_bytecode = writes and "__pycache__" in str(details[0])
        if (
            listening
            and (event.startswith(("socket.", "subprocess.")) or writes)
            and not is_bytecode
        ):
            heard.append(event)

    sys.addaudithook(listen)
    function(excel, *arguments)
    listening = False
    return heard


def calculate(excel, formula):
    assert excel.formula(formula)[0][0] == "figure"


def planted(_, path):
    socket.socket().close()
    path.write_text("")


def test_a_formula_touches_no_network_and_writes_no_file(excel, tmp_path):
    assert excel.inside(outside_effects, calculate, example_formula(excel, seed=987)) == []
    assert excel.inside(outside_effects, planted, tmp_path / "file") == ["socket.__new__", "open"]


def test_no_source_file_imports_a_network_library():
    root = Path(__file__).parents[2]
    sources = [*root.glob("src/**/*.py"), *root.glob("addin/**/*.py")]
    network = (
        r"(?m)^\s*(?:import|from) (?:socket|ssl|http|urllib\.request|requests|ftplib|smtplib)\b"
    )
    assert len(sources) > 50
    assert [path for path in sources if re.search(network, path.read_text("utf-8"))] == []


def test_a_temporary_folder_is_private_and_is_deleted_on_failure_too():
    with pytest.raises(KeyError), places.private_folder(print) as folder:
        (folder / "patients.xlsx").write_text("")
        mode = stat.S_IMODE(folder.stat().st_mode)
        raise KeyError
    assert not folder.exists()
    assert mode == 0o700 or sys.platform == "win32"  # where the temporary folder is the user's own
