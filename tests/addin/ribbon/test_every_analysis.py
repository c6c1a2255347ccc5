import re
import zipfile
from io import BytesIO

import pandas as pd
import pytest

import provstat
from provstat import ANALYSES
from provstat.examples import example_workbook
from provstat.report.provider_table import provider_table
from provstat.report.table_sheet import HEADER_ROW
from tests.addin.harness.ribbon import cells, figure, fill_in, load, place, seconds_to_run, sheets


@pytest.mark.parametrize("name", ANALYSES)
def test_its_example_opens_runs_again_and_agrees_with_python(excel, name):
    prefix, example = name.capitalize(), ANALYSES[name].example()
    assert excel.press(f"example_{name}") == []
    before = excel.inside(sheets)
    assert before[:4] == ["Start here", "Synthetic data", f"{prefix} setup", f"{prefix} Summary"]
    assert excel.press("run") == []
    assert excel.inside(sheets) == before

    result = getattr(provstat, name)(example.data, **example.settings)
    assert excel.read(f"'{prefix} Summary'!A3") == [[result.answer]]
    rows = excel.inside(cells, f"{prefix} Providers")[HEADER_ROW + 1 :]
    wanted = zip(*(each.values for each in provider_table(result).columns), strict=True)
    for row, known in zip(rows, wanted, strict=True):
        assert row[: len(known)] == [
            pytest.approx(x, rel=1e-9, abs=1e-12) if type(x) is float else None if x == "" else x
            for x in known
        ]

    excel.vba('Worksheets("Synthetic data").Activate\nRange("B3").Select')
    assert excel.press(f"setup_{name}") == []
    assert excel.inside(place)[0] == f"{prefix} setup 2"
    labels = [row[0] for row in excel.inside(cells, f"{prefix} setup 2")]
    assert set(example.data.columns) <= set(labels)


def test_charts_draw_on_their_own_sheet_so_a_copy_has_no_link():
    with zipfile.ZipFile(BytesIO(example_workbook(ANALYSES["lottery"]))) as parts:
        charts = [parts.read(x).decode() for x in parts.namelist() if "charts/chart" in x]
    drawn_on = [set(re.findall(r"<c:f>'(.*?)'!", chart)) for chart in charts]
    assert drawn_on == [{"Lottery Summary"}] + [{"Lottery Charts"}] * (len(charts) - 1)


def charts_copied(_):
    from tests.addin.harness.sheets import opened

    return "".join(opened[-1][2])


def test_error_bars_reach_excel_as_values_so_that_none_links_to_the_temporary_file(excel):
    assert excel.press("example_midrange") == []
    bars = re.findall(r"<c:(?:plus|minus)>(.*?)</c:(?:plus|minus)>", excel.inside(charts_copied))
    assert bars and all(x.startswith("<c:numLit>") and "<c:pt " in x for x in bars)


def test_a_run_can_be_timed(excel):
    example = ANALYSES["lottery"].example()
    excel.inside(load, ANALYSES["lottery"], example.data, example.settings)
    assert excel.inside(seconds_to_run) > 0
    assert "Lottery Summary" in excel.inside(sheets)


def test_the_proms_figures(excel, real_data):
    score = "Post-Op Q Satisfaction"
    excel.write_frame(
        "A1", pd.read_csv(real_data / "nhs-proms-hip-1819.csv", usecols=["Provider Code", score])
    )
    assert excel.press("setup_compqual") == []
    excel.inside(fill_in, "Compqual setup", "better", "lower")
    (refusal,) = excel.press("run")
    assert "'9'" in refusal
    excel.inside(fill_in, "Compqual setup", score, "9", "Missing codes")
    assert excel.press("run") == []
    assert round(excel.inside(figure, "Compqual Summary", "Lottery index"), 6) == 0.109125
    header, *rows = excel.inside(cells, "Compqual Providers")[HEADER_ROW:]
    index = {row[0]: round(row[header.index("Comparative quality index")], 6) for row in rows}
    assert (len(index), index["RRF"], index["RL1"]) == (273, -0.007829, 0.071555)


def test_the_hcahps_figures(excel, real_data):
    frame = pd.read_csv(real_data / "cms-hcahps-hospital.csv", dtype=str, keep_default_na=False)
    levels = [header for header in frame if "gave their hospital a rating" in header]
    excel.write_frame("A1", frame[[frame.columns[0], "State", *levels]])
    assert excel.press("setup_lottery") == []
    for header in levels:
        excel.inside(fill_in, "Lottery setup", header, "levels", "Role")
    excel.inside(fill_in, "Lottery setup", "better", "higher")
    assert excel.press("run") == []
    figures = {
        round(row[1], 6) for row in excel.inside(cells, "Lottery Summary") if type(row[1]) is float
    }
    assert {0.102085, 0.093662, 0.043026} <= figures
    header, *rows = excel.inside(cells, "Lottery Providers")[HEADER_ROW:]
    index = {row[0]: round(row[header.index("Comparative quality index")], 6) for row in rows}
    assert (len(index), index["010001"]) == (3904, 0.035364)
