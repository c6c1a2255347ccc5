"""install, uninstall and doctor, on temporary Windows and Mac home folders."""

import plistlib
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from provstat_addin import doctor, places
from provstat_addin.cli import main
from tests.addin.harness.machine import Machine

XLSTART = "AppData/Roaming/Microsoft/Excel/XLSTART/provstat.xlam"
OFFICE = r"Microsoft\Office\16.0"
ASR = r"Windows Defender\Windows Defender Exploit Guard\ASR\Rules"
CHILD_PROCESSES = "D4F940AB-401B-4EFC-AADC-AD5F3C50688A"


class Registry(dict):
    """Stands in for the winreg module."""

    HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE, KEY_READ, KEY_WOW64_64KEY = "HKCU", "HKLM", 1, 256

    def OpenKey(self, hive, key, *_):
        if rf"{hive}\{key}" not in self:
            raise FileNotFoundError
        return nullcontext(list(self[rf"{hive}\{key}"].items()))

    def QueryInfoKey(self, values):
        return 0, len(values), 0

    def EnumValue(self, values, at):
        return *values[at], 0


@pytest.fixture
def quick_doctor(monkeypatch):
    monkeypatch.setattr(doctor, "_first_call", lambda: doctor.Check("ok", "Not timed."))


@pytest.fixture
def windows(home, monkeypatch, quick_doctor):
    monkeypatch.setattr(places, "on_windows", lambda: True)
    monkeypatch.setattr("locale.getencoding", lambda: "cp1252")
    monkeypatch.setenv("APPDATA", str(home / "AppData/Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "AppData/Local"))
    monkeypatch.setitem(sys.modules, "winreg", Registry())
    use_python(monkeypatch, home / "provstat")
    return home


@pytest.fixture(params=["windows", "mac"])
def either(request, quick_doctor):
    return request.getfixturevalue(request.param)


def use_python(monkeypatch, folder):
    (folder / "Scripts").mkdir(parents=True)
    for name in ("Scripts/pythonw.exe", "xlwings32-0.37.8.dll", "xlwings64-0.37.8.dll"):
        (folder / name).touch()
    monkeypatch.setattr(sys, "executable", str(folder / "Scripts/python.exe"))


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def run(capsys, command):
    code = main([command])
    return code, " ".join("".join(capsys.readouterr()).split())


def test_windows_gets_the_addin_and_a_configuration_in_its_code_page(windows, addin):
    assert main(["install"]) == 0
    assert (windows / XLSTART).read_bytes() == addin.read_bytes()
    line = f'"INTERPRETER_WIN","{windows / "provstat/Scripts/pythonw.exe"}"\r\n'
    assert (windows / ".provstat/provstat.conf").read_bytes() == line.encode("cp1252")


def test_the_vba_starts_the_python_that_was_installed(windows, excel):
    main(["install"])
    on_disk = {
        str(path).replace("/", "\\"): content.decode("cp1252").replace("/", "\\")
        for path, content in files(windows).items()
        if path.suffix != ".xlam"
    }
    profile = str(windows).replace("/", "\\")
    excel.restart(Machine(environment={"USERPROFILE": profile}, files=on_disk))
    excel.vba("Dim python: Set python = XLPy()")
    (command,) = excel.events("launch")
    assert command.startswith(rf'"{profile}\provstat\Scripts\pythonw.exe" ')


def test_a_mac_gets_the_addin_the_script_and_a_configuration(mac):
    assert main(["install"]) == 0
    assert {path.relative_to(mac / "Library").as_posix() for path in files(mac)} == {
        "Group Containers/UBF8T346G9.Office/User Content.localized/Startup.localized/Excel"
        "/provstat.xlam",
        "Application Scripts/com.microsoft.Excel/provstat.applescript",
        "Containers/com.microsoft.Excel/Data/provstat.conf",
    }


def test_install_is_repeatable_and_uninstall_removes_only_what_is_ours(either, capsys):
    places.addin().parent.mkdir(parents=True)
    places.addin().with_name("PERSONAL.XLSB").write_text("mine")
    before = files(either)
    main(["install"])
    installed = files(either)
    places.addin().write_text("damaged")
    assert main(["install"]) == 0
    assert files(either) == installed
    assert run(capsys, "doctor")[0] == 0
    assert main(["uninstall"]) == 0
    assert files(either) == before
    assert not (either / ".provstat").exists()
    capsys.readouterr()
    assert run(capsys, "uninstall") == (0, "The add-in was not installed.")


def test_a_failed_install_says_what_to_do_and_leaves_nothing(either, capsys):
    places.configuration().mkdir(parents=True)
    before = files(either)
    code, said = run(capsys, "install")
    assert code == 2
    assert f"Cannot write '{places.configuration()}'" in said
    assert "Excel and try again" in said
    assert files(either) == before


def test_a_locked_addin_stops_uninstall_loudly(windows, capsys, monkeypatch):
    def locked(_):
        raise PermissionError(13, "The file is in use")

    main(["install"])
    monkeypatch.setattr(Path, "unlink", locked)
    code, said = run(capsys, "uninstall")
    assert code == 2
    assert "The file is in use. Close Excel" in said


def test_letters_outside_the_code_page_use_the_short_path_or_are_refused(
    windows, monkeypatch, capsys
):
    use_python(monkeypatch, windows / "Łukasz")
    win32api = SimpleNamespace(GetShortPathName=lambda path: path)
    monkeypatch.setitem(sys.modules, "win32api", win32api)
    code, said = run(capsys, "install")
    assert (code, places.addin().exists()) == (2, False)
    assert "only A to Z" in said
    win32api.GetShortPathName = lambda path: path.replace("Łukasz", "UKASZ~1")
    assert main(["install"]) == 0
    assert b"UKASZ~1" in places.configuration().read_bytes()


@pytest.mark.parametrize(("command", "expected"), [("install", 2), ("doctor", 1)])
def test_a_missing_dll_names_both_folders(windows, capsys, command, expected):
    (windows / "provstat/xlwings64-0.37.8.dll").unlink()
    code, said = run(capsys, command)
    assert code == expected
    assert f"'{windows / 'provstat/Scripts'}' and '{windows / 'provstat'}'" in said


def test_python_from_the_store_is_refused(windows, capsys, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", r"C:\Program Files\WindowsApps\Python.3.12")
    code, said = run(capsys, "install")
    assert code == 2
    assert "python.org" in said


@pytest.mark.parametrize("platform", ["win32", "win-arm64"])
def test_a_python_that_is_not_x64_is_refused(windows, capsys, monkeypatch, platform):
    monkeypatch.setattr("sysconfig.get_platform", lambda: platform)
    code, said = run(capsys, "install")
    assert (code, "x64" in said) == (2, True)


def test_doctor_tells_missing_from_altered_from_another_python(either, capsys, monkeypatch):
    code, said = run(capsys, "doctor")
    assert code == 1
    assert "provstat.xlam' is missing" in said
    assert "antivirus" in said
    main(["install"])
    places.addin().write_bytes(b"emptied")
    use_python(monkeypatch, either / "other")
    code, said = run(capsys, "doctor")
    assert code == 1
    assert "provstat.xlam' has been altered, or provstat or xlwings has been upgraded" in said
    assert "provstat.conf' does not name this Python" in said


@pytest.mark.parametrize(
    ("key", "values", "message"),
    [
        (rf"HKLM\Policies\Microsoft\{ASR}", {CHILD_PROCESSES: "1"}, "A note for IT"),
        (rf"HKLM\Microsoft\{ASR}", {CHILD_PROCESSES.lower(): 1}, "provstat run book.xlsx"),
        (rf"HKLM\Microsoft\{ASR}", {CHILD_PROCESSES: 2}, None),
        (
            r"HKLM\Policies\Microsoft\Windows Defender\Policy Manager",
            {"ASRRules": f"other=2|{CHILD_PROCESSES}=1"},
            CHILD_PROCESSES,
        ),
        (rf"HKCU\{OFFICE}\Excel\Security", {"RequireAddinSig": 1}, "to be signed ticked"),
        (rf"HKCU\{OFFICE}\Excel\Security", {"RequireAddinSig": 0}, None),
        (rf"HKCU\Policies\{OFFICE}\Excel\Security", {"disablealladdins": 1}, "A policy sets it"),
        (rf"HKCU\Policies\{OFFICE}\Common", {"VBAOff": 1}, "Disable VBA"),
        (
            rf"HKCU\{OFFICE}\Excel\Security\Trusted Locations",
            {"AllLocationsDisabled": 1},
            "Disable all Trusted Locations",
        ),
        (
            rf"HKCU\{OFFICE}\Excel\Resiliency\DisabledItems",
            {"1A2B": b"\1\0\0\0" + r"c:\xlstart\PROVSTAT.xlam".encode("utf-16-le")},
            "Disabled Items",
        ),
    ],
)
def test_doctor_names_the_windows_setting_that_is_in_the_way(windows, capsys, key, values, message):
    main(["install"])
    sys.modules["winreg"][key.replace("\\", "\\Software\\", 1)] = values
    code, said = run(capsys, "doctor")
    assert code == bool(message)
    assert (message or "No setting") in said


def test_doctor_names_the_store_edition_and_the_way_round_the_path(windows, capsys, monkeypatch):
    (windows / "AppData/Local/Packages/Microsoft.Office.Desktop_8wekyb3d8bbwe").mkdir(parents=True)
    monkeypatch.setenv("PATH", "")
    _, said = run(capsys, "doctor")
    assert "Microsoft Store edition of Excel" in said
    assert "not on the PATH. `python -m provstat`" in said


def test_doctor_sees_that_macros_are_off_on_a_mac(mac, quick_doctor, capsys):
    main(["install"])
    (mac / "Library/Preferences").mkdir()
    settings = plistlib.dumps({"VisualBasicMacroExecutionState": "DisabledWithoutWarnings"})
    (mac / "Library/Preferences/com.microsoft.office.plist").write_bytes(settings)
    code, said = run(capsys, "doctor")
    assert code == 1
    assert "Preferences > Security" in said


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_linux_is_pointed_to_the_command_line(home, capsys, command):
    code, said = run(capsys, command)
    assert (code, files(home)) == (2, {})
    assert "provstat demo" in said


@pytest.mark.skipif(sys.platform == "win32", reason="there it is through the DLL: see windows/")
def test_doctor_times_a_real_first_call_and_reports_one_that_fails(home, capsys, monkeypatch):
    code, said = run(capsys, "doctor")
    assert code == 0
    assert "from starting Python to an answer, took" in said
    monkeypatch.setattr(doctor, "_FIRST_CALL", "absent_package")
    code, said = run(capsys, "doctor")
    assert code == 1
    assert "No module named absent_package" in said
