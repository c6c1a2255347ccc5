import os
import sys
from importlib import import_module
from pathlib import Path

import pytest

from provstat_addin import installer, places
from provstat_addin.builder import build
from tests.addin.harness import Harness
from tests.addin.harness.machine import standard_modules

pytest.register_assert_rewrite("tests.addin.harness.formulas")


@pytest.fixture(scope="session")
def harness():
    """With PROVSTAT_COM set, on Windows, the VBA reaches the installed Python through COM."""
    with Harness(com=bool(os.environ.get("PROVSTAT_COM"))) as running:
        running.collect_seldom()
        yield running


@pytest.fixture
def excel(harness):
    """A fresh Excel with the add-in loaded and one empty workbook."""
    harness.restart()
    return harness


@pytest.fixture(scope="session")
def addin(tmp_path_factory):
    """The path of a built add-in."""
    return build(tmp_path_factory.mktemp("addin"))


@pytest.fixture(scope="session")
def modules(addin):
    return standard_modules(addin)


@pytest.fixture
def home(tmp_path, monkeypatch, addin):
    """A temporary home folder on a computer with no Excel."""
    if sys.platform == "win32":  # the real account's name may lie outside the code page
        tmp_path = Path(import_module("win32api").GetShortPathName(str(tmp_path)))
    folder = tmp_path / "Zoë O'Neill & Müller"
    folder.mkdir()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))
    for platform in ("on_windows", "on_mac"):
        monkeypatch.setattr(places, platform, lambda: False)
    monkeypatch.setattr(installer, "addin_bytes", addin.read_bytes)
    return folder


@pytest.fixture
def mac(home, monkeypatch):
    monkeypatch.setattr(places, "on_mac", lambda: True)
    return home
