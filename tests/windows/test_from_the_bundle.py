"""The bundle, from its zip to its removal. The tests run in order, as a user would go."""

import os
import shutil
import site
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest

from provstat import ANALYSES
from provstat_addin import places
from tests.addin.harness import Harness
from tests.addin.ribbon.test_other_buttons import outcomes

HOME = Path(os.environ["LOCALAPPDATA"]) / "Programs" / "provstat"
DOWNLOAD = Path.home() / "Downloads" / "provstat (1)" / "provstat"


@pytest.fixture(scope="module", autouse=True)
def another_python(tmp_path_factory):
    """Its modules end any process that imports them."""
    folders = [tmp_path_factory.mktemp("elsewhere"), Path(site.getusersitepackages())]
    planted = [folder / f"{name}.py" for folder in folders for name in ("numpy", "usercustomize")]
    for module in planted:
        module.parent.mkdir(parents=True, exist_ok=True)
        module.write_text("import os\nos._exit(42)\n")
    yield {name: str(folders[0]) for name in ("PYTHONPATH", "PYTHONHOME")}
    for module in planted:
        module.unlink()


@pytest.fixture
def open_(another_python):
    def double_click(launcher, *dropped):
        line = " ".join(f'"{each}"' for each in (launcher, *dropped))
        environment = os.environ | another_python
        run = subprocess.run(
            f'cmd /s /c "{line}"', input=b"\r\n", capture_output=True, env=environment
        )
        return run.returncode, (run.stdout + run.stderr).decode("utf-8", "replace")

    return double_click


def test_it_carries_licences_and_nothing_that_needs_a_paid_one():
    with zipfile.ZipFile(os.environ["PROVSTAT_BUNDLE"]) as bundle:
        bundle.extractall(DOWNLOAD.parent)
    licences = (DOWNLOAD / "Licences.txt").read_text("utf-8")
    packages = [each.stem for each in DOWNLOAD.glob("python/Lib/site-packages/*.dist-info")]
    assert len(packages) > 10
    assert all(f"=== {name}" in licences for name in [*packages, "python-3", "vc14_runtime"])
    assert not (DOWNLOAD / "python/Lib/site-packages/xlwings/pro").exists()


def test_it_installs_over_an_older_copy_and_needs_the_download_no_more(open_):
    (HOME / "python").mkdir(parents=True, exist_ok=True)
    (HOME / "python" / "outdated.py").touch()
    (HOME / "mine.xlsx").touch()
    code, said = open_(DOWNLOAD / "Install.cmd")
    assert code == 0, said
    assert not (HOME / "python" / "outdated.py").exists()
    assert [each.name for each in HOME.iterdir() if each.is_dir()] == ["python"]
    shutil.rmtree(DOWNLOAD.parent)
    code, said = open_(HOME / "Doctor.cmd")
    assert (code, "through xlwings' DLL" in said) == (0, True), said


def test_its_self_test_passes_through_com():
    with Harness(com=True) as excel:
        assert excel.press("self_test") == []
        assert len(excel.crossings()) <= 3000
        title, checks = outcomes(excel)
        assert title == "Every check passed", checks
        assert Path(excel.events("launch")[0].split('"')[1]).samefile(HOME / "python/pythonw.exe")


def test_its_launcher_is_the_command_line_and_runs_a_dropped_workbook(open_, tmp_path):
    book = shutil.copy("workbooks/lottery.xlsx", tmp_path / "Łódź & Co.xlsx")
    code, said = open_(HOME / "provstat.cmd", book)
    assert code == 0, said
    assert "Summary" in openpyxl.load_workbook(tmp_path / "Łódź & Co-results.xlsx")
    table = ANALYSES["lottery"].example()
    table.data.to_parquet(tmp_path / "data.parquet")
    code, said = open_(HOME / "provstat.cmd", "inspect", tmp_path / "data.parquet")
    assert (code, table.data.columns[0] in said) == (0, True), said


def test_it_uninstalls_all_but_the_users_own_files(open_):
    code, said = open_(HOME / "Uninstall.cmd")
    assert code == 0, said
    assert [each.name for each in HOME.iterdir()] == ["mine.xlsx"]
    assert not places.addin().exists() and not places.configuration().parent.exists()
