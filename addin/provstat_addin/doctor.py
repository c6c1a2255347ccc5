"""Finds out why the add-in does not work, without starting Excel."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from provstat import InputError, __version__
from provstat_addin import installer, places
from provstat_addin.obstacles import obstacles

_SLOW_SECONDS = 20
_FIRST_CALL = "provstat_addin.first_call"


@dataclass(frozen=True, slots=True)
class Check:
    outcome: Literal["ok", "note", "PROBLEM"]
    text: str


def checks() -> Iterator[Check]:
    yield Check("ok", f"provstat {__version__} is in '{sys.executable}'.")
    files = []
    if places.on_windows():
        yield _python_for_excel()
    if places.on_windows() or places.on_mac():
        files = list(_files())
        yield from files
        found = [Check("PROBLEM", obstacle) for obstacle in obstacles()]
        yield from found or [Check("ok", "No setting that doctor can read is in the add-in's way.")]
    else:
        yield Check("note", installer.NO_EXCEL)
    if shutil.which("provstat") is None:
        yield Check(
            "note",
            "The commands are not on the PATH. `python -m provstat` and `python -m provstat_addin` "
            "do the same, with the Python above.",
        )
    if all(check.outcome == "ok" for check in files):
        yield _first_call()


def _python_for_excel() -> Check:
    try:
        installer.refuse_unusable_python()
    except InputError as error:
        return Check("PROBLEM", str(error))
    return Check("ok", "pythonw.exe and xlwings' DLLs are in place.")


def _files() -> Iterator[Check]:
    try:
        yield from (_file(path, content) for path, content in installer.wanted_files().items())
    except InputError as error:
        yield Check("PROBLEM", str(error))


def _file(path: Path, wanted: bytes) -> Check:
    reinstall = f"Close Excel and run `{installer.command_line('install')}`."
    try:
        content = path.read_bytes()
    except OSError as error:
        advice = "If it goes again, antivirus software is removing it: ask IT to allow this file."
        return Check("PROBLEM", f"'{path}' is missing ({error.strerror}). {reinstall} {advice}")
    if content == wanted:
        return Check("ok", f"'{path}' is up to date.")
    if path == places.configuration():
        return Check("PROBLEM", f"'{path}' does not name this Python. {reinstall}")
    fault = "has been altered, or provstat or xlwings has been upgraded since it was installed"
    return Check("PROBLEM", f"'{path}' {fault}. {reinstall}")


def _first_call() -> Check:
    start = time.perf_counter()
    command = [sys.executable, "-E", "-P", "-m", _FIRST_CALL]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    seconds = time.perf_counter() - start
    if run.returncode:
        reason = run.stderr.strip().rpartition("\n")[2] or f"exit code {run.returncode}"
        return Check("PROBLEM", f"A first call failed ({reason}). Install provstat again.")
    way = " through xlwings' DLL" * places.on_windows()
    timing = f"A first call, from starting Python{way} to an answer, took {seconds:.1f} seconds."
    if seconds > _SLOW_SECONDS:
        return Check("note", f"{timing} Python is quicker on a local disk than on a network drive.")
    return Check("ok", timing)
