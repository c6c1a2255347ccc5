"""User text stays text, and output never harms what is already there."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from lxml import etree

import provstat
from provstat.cli import main

AWKWARD = [
    "=1+1",
    "+A1",
    "-A1",
    "@x",
    "010001",
    "05E123",
    "1/2",
    "{=A1}",
    "=Summary!$A$1",
    'say "hi"',
    "St Mary's",
    "<b>&amp;</b>",
    "<r><t>x</t></r>",
    "[bold]x[/bold]",
    ":smile:",
    "https://example.invalid",
    "_x0041_",
    "TRUE",
]
FLAGS = ["--provider", "=id", "--label", "@name", "--better", "higher"]
FLAGS += ["--levels", "=2+2", "--levels", "[red]top"]


@pytest.fixture
def awkward(tmp_path):
    columns = {"=id": AWKWARD, "@name": AWKWARD[::-1], "part": "=Summary!$A$1"}
    frame = pd.DataFrame(columns | {"=2+2": range(10, 10 + len(AWKWARD)), "[red]top": 30})
    frame.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


@pytest.mark.parametrize("more", [["--highlight", "=1+1"], ["--by", "part"], ["--group", "@name"]])
def test_text_stays_text_in_the_workbook(awkward, more):
    report = awkward.with_name("report.xlsx")
    assert main(["compqual", str(awkward), *FLAGS, *more, "-o", str(report)]) == 0
    book = openpyxl.load_workbook(report)
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not [cell.value for cell in cells if cell.data_type == "f" or cell.hyperlink]
    header, *rows = list(book["Providers"].values)[2:]
    written = {row[header.index("Provider")] for row in rows}
    assert {text.replace("_x005F_", "_") for text in written} == set(AWKWARD)
    with zipfile.ZipFile(report) as archive:
        charts = [archive.read(name) for name in archive.namelist() if "charts/chart" in name]
    formulas = [each.text for chart in charts for each in etree.fromstring(chart).iter("{*}f")]
    assert formulas
    assert not [each for each in formulas if each.startswith("=") or "$A$1" in each]


def test_text_stays_text_in_json(awkward, capsys):
    main(["compqual", str(awkward), *FLAGS, "--json"])
    rows = json.loads(capsys.readouterr().out)["tables"]["providers"]
    labels = dict(zip(AWKWARD, AWKWARD[::-1], strict=True))
    assert {row["provider"]: row["label"] for row in rows} == labels


def test_text_stays_text_in_the_terminal(awkward, capsys):
    main(["compqual", str(awkward), *FLAGS, "--show", "providers"])
    printed = capsys.readouterr().out
    assert [text for text in AWKWARD if text not in printed] == []


@pytest.mark.parametrize(
    "command", [["inspect"], ["lottery", "--provider", "id", "--score", "x"], ["lottery"]]
)
def test_control_codes_never_reach_the_terminal(tmp_path, capsys, command):
    path = tmp_path / "data.csv"
    path.write_text("id,x,\x1b[2Jnote\n\x1b[31mA,1,\x07\nB,2,a\nB,3,b\n")
    main([*command, str(path)])
    printed = "".join(capsys.readouterr())
    assert printed
    assert not {"\x1b", "\x07"} & set(printed)


@pytest.fixture
def scores(tmp_path):
    path = tmp_path / "scores.xlsx"
    pd.DataFrame({"id": list("AABB"), "x": [1, 2, 2, 3]}).to_excel(path, index=False)
    return path


def test_no_input_is_replaced_under_any_name(scores, capsys):
    other, link = scores.with_name("names.xlsx"), scores.with_name("link.xlsx")
    pd.DataFrame({"id": ["A", "B"], "name": ["Elm", "Oak"]}).to_excel(other, index=False)
    link.hardlink_to(scores)
    before = scores.read_bytes(), other.read_bytes()
    flags = ["--provider", "id", "--score", "x", "--join", "names.xlsx#Sheet1"]
    for target in (scores, link, other):
        assert main(["lottery", str(scores), *flags, "-o", str(target)]) == 2
        assert "is an input" in capsys.readouterr().err
    assert (scores.read_bytes(), other.read_bytes()) == before


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        ("write_bytes", OSError(28, "No space left on device"), "No space left"),
        ("replace", PermissionError(13, "in use"), "open in Excel"),
    ],
)
def test_a_failed_write_leaves_the_old_report_alone(scores, monkeypatch, step, error, message):
    result, report = provstat.lottery(scores, provider="id", score="x"), scores.with_name("r.xlsx")
    report.write_text("last month")

    def fail(path, _):
        path.write_text("half of it")
        raise error

    monkeypatch.setattr(Path, step, fail)
    with pytest.raises(provstat.InputError, match=message):
        result.to_excel(report)
    assert report.read_text() == "last month"
    assert sorted(path.name for path in scores.parent.iterdir()) == ["r.xlsx", "scores.xlsx"]


def test_a_report_that_excel_has_open_is_left_alone(scores):
    report = scores.with_name("r.xlsx")
    report.write_text("open")
    report.with_name("~$r.xlsx").touch()
    with pytest.raises(provstat.InputError, match="is open in Excel"):
        provstat.lottery(scores, provider="id", score="x").to_excel(report)


UNDER_A_CAP = """
import resource, sys
import pandas as pd, provstat, provstat.pipeline
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**31,) * 2)
for path in sys.argv[1:]:
    try:
        provstat.lottery(path, provider="id", score="x")
    except provstat.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is set as Linux sets it")
def test_oversized_files_are_refused_under_a_cap_on_memory(scores, tmp_path):
    book = openpyxl.load_workbook(scores)
    for row in range(1_048_500, 1_048_576):
        book.active[f"XFD{row}"] = 1
    book.save(tmp_path / "corner.xlsx")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = 2_100_000_000  # as it is declared, without the wait
    (tmp_path / "wide.csv").write_text(("," * 20_000 + "\n") * 3)
    (tmp_path / "ragged.csv").write_text("id,x\n" + "A,1\n" * 100_000 + "B" + ",1" * 16_000)
    (tmp_path / "long.csv").write_text("id,x\n" + "\n" * 50_000_001)
    names = ["corner.xlsx", "bomb.xlsx", "wide.csv", "ragged.csv", "long.csv"]
    command = [sys.executable, "-c", UNDER_A_CAP, *names]
    messages = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [("the limit is" in message) for message in messages] == [True] * len(names)


@pytest.mark.parametrize(("limit", "more"), [("PROVIDERS", {}), ("BY_GROUPS", {"by": "x"})])
def test_too_many_providers_or_groups(scores, monkeypatch, limit, more):
    monkeypatch.setattr(f"provstat.tables.limits.{limit}", 1)
    with pytest.raises(provstat.InputError, match="the limit is 1"):
        provstat.lottery(scores, provider="id", score="x", **more)
