import re
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from provstat import ANALYSES
from provstat.cli.demo import demo_result
from provstat.report import table_sheet
from provstat.report.book import free_sheet_name
from provstat.report.values import shown
from provstat.results.exhibits import Exhibit
from provstat.results.fields import COUNT, P_VALUE, SHARE, number
from provstat.results.notes import Note


@pytest.fixture(scope="module")
def result():
    return replace(demo_result(ANALYSES["lottery"]), highlight=["P007"])


def saved(result, folder):
    result.to_excel(folder / "report.xlsx")
    return openpyxl.load_workbook(folder / "report.xlsx")


def test_the_verdict_leads_and_numbers_stay_numbers(result, tmp_path):
    book = saved(result, tmp_path)
    assert book.sheetnames == ["Summary", "Providers", "Charts", "Groups", "Method"]
    figures = dict(book["Summary"].iter_rows(values_only=True, max_col=2))
    assert result.answer in figures
    assert figures["Lottery index"] == pytest.approx(result.summary["lottery"])
    sheet = book["Providers"]
    header, *rows = list(sheet.values)[2:]
    assert header[:2] == ("Provider", "Verdict")
    assert {x[0]: x[2] for x in rows} == pytest.approx(result.providers["compqual"].to_dict())
    rules = [rule.formula[0] for area in sheet.conditional_formatting for rule in area.rules]
    assert {'"better"', '"worse"', 'EXACT(LEFT($A4,120),"P007")'} <= set(rules)
    assert (sheet.freeze_panes, sheet["C4"].number_format) == ("B4", "#,##0.000")
    assert sheet.auto_filter.ref.startswith("A3:")
    method = dict(book["Method"].iter_rows(values_only=True, max_col=2))
    assert (method["Random seed"], method["Weight"]) == ("1", "List size")
    assert "Allanson" in method["Citation"]


@pytest.mark.parametrize("name", ANALYSES)
def test_every_chart_has_titled_axes_and_draws_on_its_own_sheet(name, tmp_path):
    result = demo_result(ANALYSES[name])
    book = saved(result, tmp_path)
    homes = [sheet.title for sheet in book for _ in sheet._charts]
    assert len([each for each in homes if each != "Provider page"]) == len(result.charts) > 0
    assert not book.defined_names
    assert not any(sheet.tables for sheet in book)
    with zipfile.ZipFile(tmp_path / "report.xlsx") as parts:
        for place, home in enumerate(homes, start=1):
            xml = parts.read(f"xl/charts/chart{place}.xml").decode()
            assert set(re.findall(r"<c:f>'?(.*?)'?!", xml)) == {home}
            assert xml.count("<c:title>") == 2 or home == "Provider page"  # a spine has no axes


def test_neighbouring_exclusions_share_a_line(result, tmp_path):
    excluded = pd.DataFrame({"row": [2, 3, 4, 9], "reason": ["a", "a", "b", "b"]})
    sheet = saved(replace(result, excluded=excluded), tmp_path)["Excluded"]
    assert list(sheet.values)[3:] == [(2, 3, 2, "a"), (4, 4, 1, "b"), (9, 9, 1, "b")]


def test_a_table_too_long_for_a_sheet_goes_on_to_the_next(result, tmp_path, monkeypatch):
    monkeypatch.setattr(table_sheet, "ROWS_PER_SHEET", 25)
    book = saved(result, tmp_path)
    sheets = [book[name] for name in ("Providers", "Providers 2", "Providers 3")]
    ids = [row[0] for sheet in sheets for row in list(sheet.values)[3:]]
    assert ids == list(result.providers.index)


def test_gaps_and_infinities_are_written_plainly(result, tmp_path):
    frame = pd.DataFrame({"x": [np.nan, np.inf, 1.5], "y": pd.array([1, None, 3], "Int64")})
    sheet = saved(
        replace(result, exhibits={"odd": Exhibit("Odd", frame), **result.exhibits}), tmp_path
    )["Odd"]
    assert list(sheet.values)[3:] == [(None, 1), ("infinity", None), (1.5, 3)]


def test_libreoffice_draws_the_charts(result, tmp_path, soffice):
    result.to_excel(tmp_path / "report.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "html", "report.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    assert (tmp_path / "report.html").read_text().count("<img") == len(result.charts)


def test_sheet_names_are_legal_and_free():
    assert free_sheet_name("'a/b:[c]'", []) == "a b c"
    assert free_sheet_name("History", []) == "History 2"
    assert free_sheet_name("x" * 40, ["X" * 31]) == "x" * 29 + " 2"


@pytest.mark.parametrize(
    ("value", "quantity", "text"),
    [
        (1234.5678, number(3), "1,234.568"),
        (-0.0001, number(3), "0.000"),
        (1234.4, COUNT, "1,234"),
        (0.1234, SHARE, "12.3%"),
        (0.00001, P_VALUE, "<0.0001"),
        (0.05, P_VALUE, "0.0500"),
    ],
)
def test_the_terminal_shows_what_a_quantity_means(value, quantity, text):
    assert shown(value, quantity) == text


def test_a_notebook_shows_markup_as_text(result):
    html = replace(result, remarks=[Note("<b>x</b>", weight="caution")])._repr_html_()
    assert "&lt;b&gt;x" in html
    assert "<svg" in html
    assert result.providers.index[0] in html
