"""Every command and example in the manual runs, and every link leads somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from docs import generate_reference
from provstat import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALKTHROUGH = ROOT / "docs" / "walkthrough.md"


def code_in(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        if page != WALKTHROUGH
        for number, code in enumerate(code_in(page, language))
    ]


def run(commands):
    for line in commands.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert (program, cli.main(arguments)) == ("provstat", 0)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    assert cli.main(["examples", str(folder), "--csv"]) == 0
    return folder


@pytest.fixture
def examples(written, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(written, tmp_path / "examples"))


@pytest.mark.parametrize("code", blocks("bash"))
def test_commands(code, examples):
    run(code)


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code, examples, capsys):
    exec(code, {})
    assert capsys.readouterr().out or "print" not in code


def test_the_walkthrough_gives_what_it_says(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = shutil.copy(real_data / "fingertips-health-profiles-2017.csv", tmp_path)
    run("".join(code_in(WALKTHROUGH, "bash")))

    sheet = pd.read_excel("board.xlsx", "Providers", header=None, engine="calamine")
    header = sheet.index[sheet[0] == "Provider"][0]
    board = sheet[header + 1 :].set_axis(sheet.loc[header], axis=1).set_index("Name")
    assert (board["Worse"].sum(), board["Better"].sum(), board["Not judged"].sum()) == (151, 50, 6)
    assert board.loc["Middlesbrough", "Worse"] == 16

    assert len(list(Path("councils").iterdir())) == len(board) == 12
    rows = pd.read_csv(source).query("ParentName == 'North East region' and Sex == 'Persons'")
    flags = rows["ComparedtoEnglandvalueorpercentiles"].replace("Same", "Similar")
    for (code, name), own in rows[flags != "Not compared"].groupby(["AreaCode", "AreaName"]):
        pack = pd.read_excel(
            f"councils/scorecard-{code}.xlsx", header=None, dtype=str, engine="calamine"
        )
        lines = [" | ".join(row.dropna()) for _, row in pack.iterrows()]
        assert [each for each in board.index if each in "".join(lines)] == [name]
        for indicator, flag in zip(own["IndicatorName"], flags[own.index], strict=True):
            assert any(indicator in line and f"| {flag}" in line for line in lines)

    funnel = Path("self-harm.html").read_text("utf-8")
    assert "ranked 140 of 150" in funnel
    assert "Within the usual differences" in funnel.split("ranked 140 of 150")[1][:60]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_is_up_to_date():
    assert generate_reference.PAGE.read_text("utf-8") == generate_reference.page()
