"""Puts the add-in where Excel finds it, and takes it away."""

import locale
import os
import re
import sys
import sysconfig
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from provstat import InputError
from provstat.errors import listing
from provstat_addin import places
from provstat_addin.builder import addin_bytes, xlwings_file

NO_EXCEL = (
    "The add-in needs Excel for Windows or Mac. On this computer, use the command line, which "
    "writes the same reports: see `provstat --help`, or try `provstat demo`."
)


def install() -> list[Path]:
    """Write the add-in's files over any earlier ones, and list them."""
    _refuse_without_excel()
    if places.on_windows():
        refuse_unusable_python()
    contents = wanted_files()
    new = [path for path in contents if not path.exists()]
    for path, content in contents.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            with suppress(InputError):
                _remove(new)
            raise _refusal("write", path, error) from None
    return list(contents)


def uninstall() -> list[Path]:
    """Remove the add-in's files, and list those that there were."""
    _refuse_without_excel()
    on_mac = [places.mac_script(), places.mac_log()] if places.on_mac() else []
    return _remove([places.addin(), places.configuration(), *on_mac])


def command_line(command: str) -> str:
    """A command for this Python, which is seldom the one that plain `python` starts."""
    return f'"{sys.executable}" -m provstat_addin {command}'


def wanted_files() -> dict[Path, bytes]:
    """An installation for this Python. The add-in is first, as the file that Excel may lock."""
    files = {places.addin(): addin_bytes()}
    if places.on_windows():
        return files | {places.configuration(): b'"INTERPRETER_WIN","%s"\r\n' % _ansi_interpreter()}
    return files | {
        places.configuration(): b'"INTERPRETER_MAC","%s"\n' % _shell_word(sys.executable),
        places.mac_script(): xlwings_file(f"xlwings-{version('xlwings')}.applescript").read_bytes(),
    }


def refuse_unusable_python() -> None:
    """Refuse a Python that Excel for Windows could not start."""
    if "WindowsApps" in sys.base_prefix:
        raise InputError(
            "This Python comes from the Microsoft Store, which hides the files that it writes from "
            "Excel. Install Python from python.org, which needs no administrator, and use that."
        )
    if sysconfig.get_platform() in ("win32", "win-arm64"):
        raise InputError(
            "provstat needs the 64-bit (x64) Python, whether Excel is 32-bit, 64-bit or ARM. "
            "Install that from python.org, and use it."
        )
    interpreter = _interpreter()
    if not interpreter.is_file():
        raise InputError(f"'{interpreter}' is missing. Repair or reinstall Python.")
    folders = [interpreter.parent, interpreter.parent.parent]
    for bits in (64, 32):
        name = f"xlwings{bits}-{version('xlwings')}.dll"
        if not any((folder / name).is_file() for folder in folders):
            raise InputError(
                f"{name} is missing from both {listing(folders)}. Install provstat into a new "
                "virtual environment, not with `pip install --user`, and run `install` from there."
            )


def _refuse_without_excel() -> None:
    if not (places.on_windows() or places.on_mac()):
        raise InputError(NO_EXCEL)


def _interpreter() -> Path:
    """The Python that opens no console window."""
    return Path(sys.executable).with_name("pythonw.exe")


def _ansi_interpreter() -> bytes:
    """xlwings' DLL takes the path in Windows' code page. The short 8.3 path has plain letters."""
    path = str(_interpreter())
    with suppress(UnicodeEncodeError):
        return path.encode(locale.getencoding())
    with suppress(UnicodeEncodeError):
        return str(import_module("win32api").GetShortPathName(path)).encode(locale.getencoding())
    raise InputError(
        f"Excel cannot start '{path}', because the path has letters from outside this computer's "
        "language. Install provstat into a virtual environment whose path has only A to Z."
    )


def _shell_word(path: str) -> bytes:
    """The path as one word of plain ASCII, since xlwings' AppleScript does not quote it."""
    escaped = re.sub(rb"[^\w/. -]", lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(path))
    return b"$'%s'" % escaped


def _remove(paths: list[Path]) -> list[Path]:
    present = [path for path in paths if path.is_file()]
    for path in present:
        try:
            path.unlink()
        except OSError as error:
            raise _refusal("remove", path, error) from None
    if places.on_windows():
        with suppress(OSError):  # the folder is ours, but what else the user put in it is not
            places.configuration().parent.rmdir()
    return present


def _refusal(verb: str, path: Path, error: OSError) -> InputError:
    remedy = "Close Excel and try again. If that fails, ask IT for the right to change that folder."
    if places.on_mac():
        remedy = "Quit Excel and try again. If macOS asks about data from other apps, click Allow."
    return InputError(f"Cannot {verb} '{path}': {error.strerror}. {remedy}")
