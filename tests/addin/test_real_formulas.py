"""Figures from literal pair counting on public files, through the formulas."""

import pandas as pd
import pytest

from tests.addin.harness.direct import to_vba


def six_places(value):
    return pytest.approx(value, abs=5e-7)


def column(rows, name):
    """One column of a table that a formula gave, by provider."""
    return {row[0]: row[rows[0].index(name)] for row in rows[1:]}


def test_proms(excel, real_data):
    names = ["Provider Code", "Post-Op Q Satisfaction", "Hip Replacement Post-Op Q Score"]
    excel.write_frame("A1", pd.read_csv(real_data / "nhs-proms-hip-1819.csv", usecols=names))
    excel.write("H1", [["better", "lower"], ["missing", "Post-Op Q Satisfaction=9"]])
    assert excel.formula("=LOTTERY(A:C, A1, , B1, , , , H1:I2)") == [[six_places(0.109125)]]
    compqual = column(excel.formula("=COMPQUAL(A:C, A1, , B1, , , , H1:I2)"), "compqual")
    assert len(compqual) == 273
    assert (compqual["RRF"], compqual["RL1"]) == (six_places(-0.007829), six_places(0.071555))
    assert excel.formula("=LOTTERY(A:C, A1, , C1)") == [[six_places(0.142554)]]


def test_hcahps_as_excel_opens_it(excel, real_data):
    """Excel makes 78% a formatted number, and the analyst formats 10001 to show as 010001."""
    frame = pd.read_csv(real_data / "cms-hcahps-hospital.csv", dtype=str, keep_default_na=False)
    frame = frame.filter(regex="^Provider Number|^State|gave their hospital a rating")
    excel.inside(type_in, [list(frame.columns), *frame.to_numpy().tolist()])
    excel.vba('Range("A2:A4664").NumberFormat = "000000"')
    assert excel.read("A2") == [[10001]]
    assert isinstance(excel.read("C2")[0][0], float)
    arguments = 'A:E, A1, C1:E1, , , "State", "summary", {"better","higher"}'
    summary = column(excel.formula(f"=LOTTERY({arguments})"), "value")
    assert summary["lottery"] == six_places(0.102085)
    assert summary["lottery_within_groups"] == six_places(0.093662)
    assert summary["lottery_between_groups"] == six_places(0.043026)
    arguments = arguments.replace('"summary"', "")
    compqual = column(excel.formula(f"=COMPQUAL({arguments})"), "compqual")
    assert (len(compqual), compqual["010001"]) == (3904, six_places(0.035364))


def type_in(excel, rows):
    excel.range("A1").vba_get("Resize", [float(len(rows)), float(len(rows[0]))]).vba_set(
        "Value", to_vba(rows)
    )
