"""The .xlam, and the static checks that stand in for Excel's compiler."""

import subprocess
import sys
import zipfile

import pytest
from pyopenvba import ExcelFile, check_file
from pyopenvba.exceptions import VBACompileError
from pyopenvba.interpreter._parse import parse_module
from pyvbaanalysis import (
    ModuleInput,
    ModuleSymbolKind,
    analyze_project,
)

from provstat import InputError
from provstat_addin import builder, vba
from provstat_addin.cli import main
from provstat_addin.ribbon.sources import ribbon_xml
from tests.addin.harness.machine import compiled

PLATFORMS = {"64-bit Windows": {}, "32-bit Windows": {"Win64": 0}, "Mac": {"Mac": 1, "Win64": 0}}
MAC_ONLY = "Option Explicit\nSub AppleScriptTask(script, handler, request)\nEnd Sub\n"


def faults(modules, constants):
    inputs = [
        ModuleInput(name, ModuleSymbolKind.STANDARD, compiled(source, constants))
        for name, source in modules.items()
    ]
    found = [
        f"{name}: {each.message}"
        for name, diagnostics in analyze_project(inputs, host="excel").items()
        for each in diagnostics
        if each.severity.value == "error"
        or (each.severity.value == "warning" and name != "xlwings")
    ]
    for each in inputs:
        try:
            parse_module(each.source, name=each.module_name)
        except VBACompileError as error:
            found.append(str(error))
    return found


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_vba_has_no_static_fault(modules, platform):
    built_in = {"MacOnly": MAC_ONLY} if platform == "Mac" else {}
    assert faults(modules | built_in, PLATFORMS[platform]) == []


def test_a_mac_compiles_no_help_for_formulas_that_it_lacks(modules):
    assert "MacroOptions" in compiled(modules["ProvstatFormulas"], {})
    assert "MacroOptions" not in compiled(modules["ProvstatFormulas"], PLATFORMS["Mac"])


def test_the_static_checks_catch_planted_faults(modules):
    planted = {
        "Diagnosys": ("Unavailable(Diagnosis(", "Unavailable(Diagnosys("),
        "edgez": ("    edges = BoundsOf(given)", "    edgez = BoundsOf(given)"),
        "IsOneRow": ("IsOneRow(answer)", "IsOneRow(answer, 2)"),
        "nowhere": ("GoTo failed", "GoTo nowhere"),
    }
    source = modules["ProvstatCalculation"]
    for sound, faulty in planted.values():
        assert sound in source
        source = source.replace(sound, faulty)
    found = " ".join(faults(modules | {"ProvstatCalculation": source}, {}))
    assert [name for name in planted if name not in found] == []
    assert faults({"Broken": "Option Explicit\nSub A()\nIf True Then\nEnd Sub\n"}, {})


def test_the_vba_keeps_within_the_limits_of_its_editor(modules):
    for source in modules.values():
        assert source.isascii()
        assert max(map(len, source.split("\r\n"))) <= 1023


def test_the_file_is_sound_and_carries_the_ribbon_and_the_licence_of_xlwings(addin, modules):
    assert check_file(addin).ok
    with ExcelFile(addin) as file:
        assert not file.validate()
    assert zipfile.ZipFile(addin).read("customUI/customUI.xml").decode() == ribbon_xml()
    assert "Copyright (C) 2014-present, Zoomer Analytics LLC" in modules["xlwings"]
    assert "POSSIBILITY OF SUCH DAMAGE" in modules["xlwings"]


def test_another_process_builds_the_same_bytes_without_heavy_imports(addin, tmp_path):
    target = tmp_path / "new folder" / "mine.xlam"
    command = [sys.executable, "-X", "importtime", "-m", "provstat_addin", "build", target]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert target.read_bytes() == addin.read_bytes()
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "pyopenvba" in imported
    assert not imported & {"xlwings", "pandas"}


def test_a_template_that_has_changed_fails_loudly(monkeypatch):
    monkeypatch.setattr(builder, "_KEPT_FROM_XLWINGS", ["Renamed"])
    with pytest.raises(InputError, match=r"xlwings is not the one.*Renamed"):
        builder.addin_bytes()


@pytest.mark.parametrize(
    ("name", "message"), [("data.xlsx", "ends in .xlam"), ("data.xlsx/a.xlam", "Cannot write")]
)
def test_a_bad_path_exits_with_2_and_harms_nothing(tmp_path, capsys, name, message):
    (tmp_path / "data.xlsx").write_text("mine")
    assert main(["build", str(tmp_path / name)]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "data.xlsx").read_text() == "mine"


def test_any_text_survives_as_a_vba_literal(excel):
    text = 'Say "Zoë" × 2\n’'
    excel.vba(f'Range("A1").Value = {vba.literal(text)}')
    assert excel.read("A1") == [[text]]
