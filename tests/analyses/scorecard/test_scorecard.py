"""Verdicts against FUNNEL's own, against rules worked by hand, and against published flags."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import provstat
from provstat import InputError, cli
from provstat.tables import sheet_grids

PUBLISHED = {
    "provider": "Code",
    "label": "Name",
    "measure": "What",
    "estimate": "Value",
    "interval_low": "Low",
    "interval_high": "High",
    "benchmark": "E",
    "where": {"Type": "County", "Year": 2024},
    "higher": "Passes",
    "lower": "Deaths",
}
DEATHS = ["better", "similar", "similar", "similar", "worse", "worse"]
PASSES = ["worse", "worse", "similar", "similar", "better", "better"]
NUMBERS = ["estimate", "low", "high", "benchmark", "size", "rank", "verdict"]


def cells(result, measure):
    table = result.comparisons
    return table[table["measure"] == measure].set_index("provider")


def balances(result):
    rows = result.rows
    return rows.source == rows.header + rows.used + rows.filtered_out + rows.left_out


def test_each_indicator_is_judged_as_funnel_and_midrange_would(hospitals, call):
    result = provstat.scorecard(hospitals, **call)
    measures = result.tables["measures"].set_index("measure")
    for name, rows in hospitals.groupby("Indicator"):
        roles = {"provider": "Hospital", "events": "Events", "total": "Patients"}
        funnel = provstat.funnel(
            rows, **roles, better="higher" if name in call["higher"] else "lower"
        )
        expected = funnel.comparisons.set_index("provider")[NUMBERS]
        assert_frame_equal(cells(result, name)[NUMBERS], expected, check_like=True)
        real = provstat.midrange(rows, **roles).summary["share_real"]
        assert measures.loc[name, "share_real"] == pytest.approx(real)
    planted = ["Hospital 07", "Hospital 07", "Hospital 16"]
    assert result.tables["outliers"].index.tolist() == planted
    counts = pd.crosstab(result.comparisons["provider"], result.comparisons["verdict"])
    assert (result.providers[counts.columns] == counts).all(axis=None)


def test_a_wide_table_gives_what_a_long_one_does(hospitals, call):
    wide = hospitals.pivot(index="Hospital", columns="Indicator", values="Events")
    names = list(wide)
    totals = hospitals.pivot(index="Hospital", columns="Indicator", values="Patients")
    found = provstat.scorecard(
        wide.join(totals.add_prefix("Of ")).reset_index(),
        provider="Hospital",
        higher=call["higher"],
        lower=[each for each in names if each not in call["higher"]],
        totals={each: f"Of {each}" for each in names},
    )
    expected = provstat.scorecard(hospitals, **call)
    for name in names:
        assert_frame_equal(cells(found, name), cells(expected, name))
    assert found.rows.used == len(wide)


@pytest.mark.parametrize("benchmark", ["E", "England"])
def test_the_benchmark_survives_a_filter_of_providers_but_follows_the_year(published, benchmark):
    result = provstat.scorecard(published, **PUBLISHED | {"benchmark": benchmark})
    assert result.tables["grid"][["Deaths", "Passes"]].T.to_numpy().tolist() == [DEATHS, PASSES]
    assert set(result.comparisons["benchmark"]) == {10, 50}
    assert "England" in result.verdict
    assert balances(result)


def test_peer_groups_and_years_each_meet_the_right_benchmark(published):
    result = provstat.scorecard(published, **PUBLISHED | {"where": None}, by=["Region", "Year"])
    found = cells(result, "Deaths").groupby(["Region", "Year"])["benchmark"].max()
    assert found.tolist() == [40, 10, 40, 10]
    assert balances(result)


def test_an_indicator_that_the_benchmark_lacks_is_not_judged_against_something_else(published):
    lacking = published[~((published["Code"] == "E") & (published["What"] == "Deaths"))]
    found = cells(provstat.scorecard(lacking, **PUBLISHED), "Deaths")
    assert set(found["verdict"]) == {"unknown"}
    assert found["benchmark"].isna().all()


def test_providers_that_all_miss_a_target_alike_are_not_outliers():
    frame = pd.DataFrame({"id": range(9), "n": [*range(496, 504), 700], "of": 1000})
    result = provstat.scorecard(
        frame, provider="id", lower="n", total="of", targets={"n": 0.1}, titles={"n": "Delays"}
    )
    assert result.tables["grid"]["Delays"].tolist() == ["worse"] * 9
    assert result.tables["outliers"].index.tolist() == ["8"]


def test_with_no_direction_nothing_is_better(published):
    result = provstat.scorecard(published, **PUBLISHED | {"lower": None})
    assert cells(result, "Deaths")["verdict"].tolist() == ["lower", *DEATHS[1:4], *["higher"] * 2]


def test_settings_come_from_lists_or_from_columns(published):
    passes = published["What"] == "Passes"
    frame = published.assign(
        Polarity=np.where(passes, "RAG - High is good", "lower"),
        Goal=np.where(passes, 55, np.nan),
        Topic=np.where(passes, "School", "Health"),
    )
    plain = PUBLISHED | {"higher": None, "lower": None}
    columns = provstat.scorecard(
        frame, **plain, directions="Polarity", targets="Goal", sections="Topic"
    )
    lists = provstat.scorecard(
        frame, **PUBLISHED, targets={"Pass": 55}, sections={"Passes": "School", "Deaths": "Health"}
    )
    for name in ("comparisons", "measures"):
        assert_frame_equal(columns.tables[name], lists.tables[name])
    assert cells(lists, "Passes")["verdict"].tolist() == [*["worse"] * 5, "better"]
    assert cells(lists, "Deaths")["verdict"].tolist() == DEATHS


def test_counts_rates_and_estimates_mix():
    ids = list("ABCD")
    frame = pd.concat(
        [
            pd.DataFrame({"id": ids, "m": "share", "n": [10, 20, 30, 90], "of": 200}),
            pd.DataFrame({"id": ids, "m": "rate", "n": [10, 20, 30, 90], "days": 50_000}),
            pd.DataFrame({"id": ids, "m": "score", "v": [1.0, 2, 3, 9], "se": 0.5}),
            pd.DataFrame({"id": ids[:3], "m": "bare", "v": [4.0, 5, 6]}),
        ]
    )
    roles = {"events": "n", "total": "of", "exposure": "days", "estimate": "v"}
    result = provstat.scorecard(
        frame,
        provider="id",
        measure="m",
        **roles,
        standard_error="se",
        multipliers={"rate": "1,000"},
        targets={"share": "10%"},
    )
    first = result.comparisons.groupby("measure", sort=False).first()
    assert first["estimate"].tolist() == pytest.approx([0.05, 0.2, 1, 4])
    assert first["benchmark"][:3].tolist() == pytest.approx([0.1, 0.75, 3.75])
    assert set(cells(result, "bare")["verdict"]) == {"unknown"}
    assert cells(result, "bare").loc["D", "reason"] == "No value"


def test_an_indicator_that_fails_gets_a_reason_and_the_rest_finish(hospitals, call):
    frame = hospitals.drop(index=30)
    frame.loc[0, "Events"] = frame.loc[0, "Patients"] + 1
    result = provstat.scorecard(frame, **call)
    assert "more events than the total" in result.tables["measures"]["reason"][0]
    assert set(cells(result, "Died within 30 days")["verdict"]) == {"unknown"}
    assert result.summary["unknown"] == 24 + 1
    assert (result.rows.used, result.rows.left_out) == (len(frame) - 24, 24)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"higher": "Pases"}, "Did you mean 'Passes'"),
        ({"higher": "Deaths"}, "two directions"),
        ({"benchmark": "Wales"}, "no row of 'Code'"),
        ({"estimate": "Valeu"}, "no column 'Valeu'"),
        ({"where": None}, "more than one row"),
        ({"directions": {"Deaths": "higher is worse"}, "lower": None}, "Write which is better"),
        ({"targets": {"Deaths": "ten"}}, "not a number"),
        ({"multipliers": {"Deaths": "0"}}, "must be above zero"),
        ({"sections": "Region"}, "one value for each indicator"),
        ({"totals": "Low"}, "for a wide table"),
        ({"hide_below": 5}, "cannot go with `benchmark`"),
        ({"interval_high": None}, "both `interval_low` and `interval_high`"),
    ],
)
def test_bad_input_is_refused(published, changes, message):
    with pytest.raises(InputError, match=message):
        provstat.scorecard(published, **PUBLISHED | changes)


def test_other_analyses_sit_on_one_page(tmp_path, capsys):
    results = []
    for name in ("compqual", "wrscost"):
        example = provstat.ANALYSES[name].example()
        results.append(getattr(provstat, name)(example.data, **example.settings, tables="all"))
        results[-1].to_excel(tmp_path / f"{name}.xlsx")
    card = provstat.scorecard(results)
    given = pd.concat([each.comparisons for each in results]).set_index(["provider", "measure"])
    found = card.comparisons.set_index(["provider", "measure"])
    assert_frame_equal(found.loc[given.index, NUMBERS], given[NUMBERS])
    assert set(found.drop(given.index)["verdict"]) == {"unknown"}
    first, second = (str(tmp_path / f"{name}.xlsx") for name in ("compqual", "wrscost"))
    assert cli.main(["scorecard", first, "--results", second, "--show", "worse"]) == 0
    assert int(capsys.readouterr().out) == card.summary["worse"] > 0
    assert cli.main(["scorecard", first, "--results", second, "-o", second]) == 2


def test_a_range_of_comparisons_is_data_too(hospitals, call, tmp_path):
    result = provstat.scorecard(hospitals, **call, tables="comparisons")
    result.to_excel(tmp_path / "a.xlsx")
    again = provstat.scorecard(sheet_grids(tmp_path / "a.xlsx")["Comparisons"])
    assert_frame_equal(again.comparisons, result.comparisons)
    assert balances(again)


def test_fingertips_flags_are_reproduced(real_data):
    path = real_data / "fingertips-health-profiles-2017.csv"
    keys = ["IndicatorID", "Sex", "Age", "Timeperiod"]
    result = provstat.scorecard(
        path,
        provider="AreaCode",
        measure=keys,
        estimate="Value",
        interval_low="LowerCIlimit",
        interval_high="UpperCIlimit",
        benchmark="E92000001",
        where={"AreaType": "County & UA"},
        higher=[20201, 90275, 90366, 92199],
        neither=[92860],
        better="lower",
    )
    rows = pd.read_csv(path, dtype=str).query("AreaType == 'County & UA'")
    flags = rows["ComparedtoEnglandvalueorpercentiles"].str.lower().replace("same", "similar")
    rows["IndicatorID"] += " " + rows["IndicatorName"].str.split().str.join(" ")
    names = rows[keys].agg(", ".join, axis=1).str.replace(", Not applicable", "")
    cell = list(zip(rows["AreaCode"], names, strict=True))
    ours = result.comparisons.set_index(["provider", "measure"])["verdict"][cell].to_numpy()
    agree = (flags == ours)[flags != "not compared"]
    persons = agree[rows["Sex"] == "Persons"]
    assert (persons.sum(), len(persons), agree.sum(), len(agree)) == (3726, 3726, 7864, 7869)
    assert balances(result)


def test_the_qof_workbook(real_data):
    result = provstat.scorecard(
        real_data / "qof-1819-ccg.xlsx",
        sheet="HYP",
        provider="CCG code",
        higher="col:AJ",
        lower="2018-19 Total Exceptions",
        neither="2018-19 Register",
        totals={"col:AJ": "col:AK", "col:AC": "col:AD", "col:R": "col:Q"},
    )
    assert (result.summary["provider_count"], result.summary["unknown"]) == (191, 0)


def test_the_readmissions_file(real_data):
    result = provstat.scorecard(
        real_data / "cms-readmissions-hrrp.csv",
        provider="Facility ID",
        measure="Measure Name",
        events="Number of Readmissions",
        total="Number of Discharges",
        expected_rate="Expected Readmission Rate",
        better="lower",
    )
    assert (result.summary["provider_count"], result.summary["measures_failed"]) == (3224, 0)
    assert any("suppressed small counts" in note for note in result.notes)
    assert balances(result)


def test_a_benchmark_with_several_rows_says_how_they_differ(published):
    bands = published[(published["Code"] == "E") & (published["What"] == "Deaths")]
    frame = pd.concat([published.assign(Age="All"), bands.assign(Age="65+", Value=10.5)])
    found = cells(provstat.scorecard(frame, **PUBLISHED), "Deaths")
    assert set(found["verdict"]) == {"unknown"}
    assert found["reason"].str.startswith("The benchmark has 2 rows, which differ in 'Age':").all()


def test_a_gap_mark_is_no_part_of_an_indicators_name(published):
    frame = published.assign(Age=np.where(published["What"] == "Deaths", "Not applicable", "16+"))
    result = provstat.scorecard(frame, **PUBLISHED | {"measure": ["What", "Age"]})
    assert set(result.comparisons["measure"]) == {"Deaths", "Passes, 16+"}
