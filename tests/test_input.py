"""Reading, through the command line and the Python functions."""

import json

import pandas as pd
import pytest

import provstat
from provstat.cli import main

PUBLISHED = """Ward survey
Ward code,Ward name,Rating,Rate
W1,Elm,1,5%
W1,Elm,2,*
W2,Oak,2,7%
W2,Oak,1,1O%
W2,Oak,9,6%
Source: synthetic
"""


def test_inspect(tmp_path, capsys):
    path = tmp_path / "wards.csv"
    path.write_text(PUBLISHED)
    assert main(["inspect", str(path), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    code, _, rating, rate = found["columns"]
    assert (found["header_row"], found["rows"], code["roles"]) == (2, 5, ["provider"])
    assert (rating["codes"], rate["gaps"], rate["faults"]) == (["9"], {"*": 1}, ["1O%"])
    assert main(["inspect", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "5 rows and 4 columns, under a header that ends on row 2" in printed
    assert "read as footnotes" in printed


def test_inspect_opens_a_workbook_of_many_tables(real_data, capsys):
    assert main(["inspect", str(real_data / "qof-1819-ccg.xlsx"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["header_row"], len(found["other_sheets"])) == (14, 25)


def test_a_joined_column_plays_a_role(tmp_path, capsys):
    (tmp_path / "scores.csv").write_text("Practice,x\nP1,1\nP2,2\nP3,2\nP4,3\nP5,1\n")
    (tmp_path / "areas.csv").write_text("Code,Area\nP4,S\nP3,S\nP2,N\nP1,N\n")
    flags = "--provider Area --score x --join areas.csv --join-on Practice --join-on Code --json"
    assert main(["lottery", str(tmp_path / "scores.csv"), *flags.split()]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["summary"]["lottery"] == pytest.approx(0.75)  # S wins 3 of 4 pairs and loses none
    assert [row["row"] for row in found["tables"]["excluded"]] == [6]


@pytest.mark.parametrize("last", [["2024", "Total", 8], ["Grand total", 6, 8]])
def test_a_row_of_totals_is_no_provider(last):
    rows = [["2024", 1, 1], ["2024", 1, 2], ["2024", 2, 2], ["2024", 2, 3]]
    frame = pd.DataFrame([*rows, last], columns=["year", "id", "x"])
    result = provstat.lottery(frame, provider="id", score="x")
    assert result.summary["lottery"] == pytest.approx(0.75)
    assert result.excluded["row"].tolist() == [4]
