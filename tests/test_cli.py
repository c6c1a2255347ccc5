import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from provstat import ANALYSES
from provstat.cli import main


@pytest.fixture
def wards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wards.csv").write_text("Ward,Poor,Good\n010001,5,15\n15E,10,10\n")
    return "wards.csv"


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_json_is_all_that_is_printed(wards, capsys):
    assert main(["compqual", wards, "--json", "-o", "report.xlsx"]) == 0
    output = json.loads(capsys.readouterr().out)
    assert list(output) == ["verdict", "summary", "tables", "notes"]
    assert output["summary"]["lottery"] == pytest.approx(0.25)
    assert [row["provider"] for row in output["tables"]["providers"]] == ["010001", "15E"]
    assert openpyxl.load_workbook("report.xlsx").sheetnames[0] == "Summary"


def test_the_terminal_shows_the_verdict_and_any_table(wards, capsys):
    main(["lottery", wards])
    assert "0.250" in capsys.readouterr().out
    main(["lottery", wards, "--show", "pairwise"])
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["15E", "010001", "12.5%"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--score", "Goof"], "Did you mean 'Good'"),
        (["--where", "Ward"], "KEY=VALUE"),
        (["--better", "higher", "--better", "lower"], "takes one value"),
        (["--show", "pairs"], "'providers', 'pairwise'"),
        (["-o", "report.xls"], "must end in .xlsx"),
        (["-o", "absent/report.xlsx"], "does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(wards, capsys, flags, message):
    assert main(["lottery", wards, *flags]) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


def test_the_demo_is_labelled_and_replaces_nothing(wards, tmp_path):
    assert main(["demo"]) == main(["demo"]) == 0
    first, second = (tmp_path / f"provstat-demo{end}.xlsx" for end in ("", "-2"))
    assert first.read_bytes() == second.read_bytes()
    assert "synthetic" in openpyxl.load_workbook(first)["Summary"]["A1"].value


@pytest.mark.parametrize("name", ANALYSES)
def test_help_lists_every_setting(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    printed = capsys.readouterr().out
    assert all(f"--{each.replace('_', '-')} " in printed for each in ANALYSES[name].parameters())


def test_help_imports_nothing_heavy():
    loaded = python("import sys, provstat.cli; provstat.cli.parser(); print(*sys.modules)").stdout
    assert not {"numpy", "pandas", "rich", "xlwings"} & set(loaded.split())


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full is Linux's")
def test_a_full_disk_gets_one_line(wards):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "provstat", "compqual", wards]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "could not be written: No space left" in done.stderr


def test_a_name_that_is_too_long_gets_one_line(wards, capsys):
    assert main(["compqual", wards, "-o", "r" * 300 + ".xlsx"]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_no_default_run_imports_a_slow_library():
    code = (
        "import sys, provstat, provstat.cli.demo as demo\n"
        "for each in provstat.ANALYSES.values(): demo.demo_result(each)\n"
        "print(*sys.modules)"
    )
    assert not {"scipy.stats", "statsmodels", "matplotlib"} & set(python(code).stdout.split())
