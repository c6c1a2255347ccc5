"""The input that MIDRANGE and FUNNEL share."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri

import provstat
from provstat import InputError

COUNTS = {"provider": "id", "events": "deaths", "total": "cases"}
RATES = {"provider": "id", "events": "deaths", "exposure": "cases"}


def assert_same(one, other):
    assert one.summary == pytest.approx(other.summary, rel=1e-7, abs=1e-12, nan_ok=True)
    pd.testing.assert_frame_equal(one.providers, other.providers, rtol=1e-7)


def test_row_order_changes_nothing(analysis, patients):
    settings = {"provider": "id", "events": "died", "covariates": ["age"]}
    shuffled = patients.sample(frac=1, random_state=1)
    assert_same(analysis(patients, **settings), analysis(shuffled, **settings))


def test_patient_rows_give_the_result_of_their_counts(analysis, patients):
    counts = patients.groupby("id")["died"].agg(deaths="sum", cases="size").reset_index()
    expected = analysis(counts, **COUNTS)
    coded = patients.assign(died=2 - patients["died"])
    worded = patients.assign(died=patients["died"].map({1: "Yes", 0: "No"}))
    assert_same(analysis(patients, provider="id", events="died"), expected)
    assert_same(analysis(worded, provider="id", events="died"), expected)
    assert_same(analysis(coded, provider="id", events="died", event=1), expected)


def test_patients_risks_add_up_to_an_expected_count(analysis, patients):
    patients["risk"] = patients["age"] / 300
    counts = patients.groupby("id")[["died", "risk"]].sum().reset_index()
    settings = {"provider": "id", "events": "died", "expected": "risk"}
    found, expected = (analysis(each, **settings).providers for each in (patients, counts))
    columns = ["observed", "events", "expected"]
    pd.testing.assert_frame_equal(found[columns], expected[columns])


@pytest.mark.parametrize("multiplier", [1, 100, 1000])
def test_an_expected_rate_stands_for_an_expected_count(analysis, hospitals, multiplier):
    rate = np.linspace(0.05, 0.1, 40)
    hospitals = hospitals.assign(rate=rate * multiplier, due=rate * hospitals["cases"])
    result = analysis(hospitals, **COUNTS, expected_rate="rate")
    assert_same(result, analysis(hospitals, **COUNTS, expected="due"))
    assert "unadjusted" not in result.verdict


def test_a_crude_result_is_called_unadjusted(analysis, hospitals):
    result = analysis(hospitals, **COUNTS)
    assert "unadjusted" in result.verdict
    assert all("unadjusted" in chart.title for chart in result.charts)


@pytest.mark.parametrize(("unit", "per"), [(1e-3, None), (365.25, None), (1, 1e5), (1e6, 1e3)])
def test_units_change_no_flag_and_no_sd(hospitals, unit, per):
    hospitals.loc[0, ["deaths", "cases"]] = 250, 300  # outside even the widened limits
    scaled, factor = hospitals.assign(cases=hospitals["cases"] * unit), (per or 1) / unit
    plain, changed = (
        provstat.midrange(hospitals, **RATES).summary,
        provstat.midrange(scaled, **RATES, per=per).summary,
    )
    for name in ["sd", "sd_low", "sd_high", "ratio", "p_value", "icc", "share_real"]:
        assert changed[name] == pytest.approx(plain[name], rel=1e-7)
    assert changed["high"] == pytest.approx(plain["high"] * factor)
    flags = provstat.funnel(hospitals, **RATES).providers.filter(like="flag")
    assert (flags != "similar").any().sum() == 4
    assert flags.equals(provstat.funnel(scaled, **RATES, per=per).providers.filter(like="flag"))


def test_an_interval_stands_for_a_standard_error(analysis):
    random = np.random.default_rng(4)
    error = random.uniform(0.1, 0.3, 35)
    frame = pd.DataFrame({"id": range(35), "value": random.normal(0, 0.4, 35), "error": error})
    frame["from"], frame["to"] = (frame["value"] + z * error for z in ndtri([0.025, 0.975]))
    settings = {"provider": "id", "estimate": "value"}
    ends = {"interval_low": "from", "interval_high": "to"}
    by_error = analysis(frame, **settings, standard_error="error")
    assert_same(analysis(frame, **settings, **ends), by_error)

    frame[["value", "from", "to"]] = np.exp(frame[["value", "from", "to"]])
    ratios = analysis(frame, **settings, **ends)
    name = "sd" if analysis is provstat.midrange else "phi"
    assert ratios.summary[name] == pytest.approx(by_error.summary[name])
    assert any("log scale" in note for note in ratios.notes)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("deaths", 450, "more events than the total.*7"),
        ("deaths", -2, "negative.*7"),
        ("cases", -2, "negative.*7"),
    ],
)
def test_impossible_counts_are_refused_by_row(analysis, hospitals, column, value, message):
    hospitals.loc[7, column] = value
    with pytest.raises(InputError, match=message):
        analysis(hospitals, **COUNTS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"provider": "id"}, "exactly one of"),
        ({"provider": "id", "events": "deaths"}, "add `total`"),
        ({**COUNTS, "exposure": "other"}, "only one of"),
        ({**COUNTS, "scale": "log"}, "goes with `estimate`"),
        ({**COUNTS, "total": "deaths"}, "both `events` and `total`"),
        ({**COUNTS, "covariates": ["id"]}, "both `provider` and `covariates`"),
        ({**COUNTS, "suppressed": {"*": "1-7"}}, "names the mark"),
        ({**COUNTS, "where": {"id": "H01"}}, "at least 2"),
        ({**COUNTS, "expected_rate": "other"}, "unit is unclear"),
        ({"provider": "id", "score": "deaths"}, "does not vary within"),
        ({"provider": "id", "estimate": "deaths"}, "needs either"),
    ],
)
def test_settings_that_cannot_apply_are_refused(analysis, hospitals, settings, message):
    with pytest.raises(InputError, match=message):
        analysis(hospitals.assign(other=0.8), **settings)


def test_a_zero_denominator_is_excluded_and_zero_events_are_kept(analysis, hospitals):
    hospitals.loc[3, ["deaths", "cases"]] = 0
    hospitals.loc[4, "deaths"] = 0
    result = analysis(hospitals, **COUNTS)
    assert result.excluded["reason"].tolist() == ["'cases' is zero"]
    assert "H03" not in result.providers.index
    assert result.providers.loc["H04", "observed"] == 0


def test_a_stacked_table_is_refused_until_pooled(analysis, hospitals):
    stacked = pd.concat([hospitals.assign(year=2023), hospitals.assign(year=2024)])
    stacked = stacked.reset_index(drop=True)
    with pytest.raises(InputError, match=r"rows 0 and 40.*'year'.*`where`.*`by`.*`pool`"):
        analysis(stacked, **COUNTS)
    doubled = hospitals.assign(deaths=2 * hospitals["deaths"], cases=2 * hospitals["cases"])
    assert_same(analysis(stacked, **COUNTS, pool=True), analysis(doubled, **COUNTS))
    assert len(analysis(stacked, **COUNTS, by="year").tables["by"]) == 2
    with pytest.raises(InputError, match="count them twice"):
        analysis(pd.concat([stacked, doubled.assign(year=0)]), **COUNTS, pool=True)


@pytest.mark.parametrize("name", ["All hospitals", "England"])
def test_a_total_row_is_left_out(analysis, hospitals, name):
    expected = analysis(hospitals, **COUNTS)
    hospitals.loc[40] = [name, hospitals["deaths"].sum(), hospitals["cases"].sum()]
    assert_same(analysis(hospitals, **COUNTS), expected)


def test_subtotals_that_no_column_marks_are_refused(analysis, hospitals):
    counts = hospitals[["deaths", "cases"]]
    regions = counts.groupby(hospitals.index // 10).sum().assign(id=list("ABCD"))
    rounded = regions.assign(id=regions["id"] + " region", cases=regions["cases"].round(-2))
    nation = counts.sum().to_frame().T.assign(id="E92")
    for extra in ([regions], [rounded], [regions, nation]):
        with pytest.raises(InputError, match="may be a total"):
            analysis(pd.concat([hospitals, *extra], ignore_index=True), **COUNTS)
    years = pd.concat([hospitals, nation] * 2, ignore_index=True)
    with pytest.raises(InputError, match=r"'E92'.* may be a total"):
        analysis(years, **COUNTS, pool=True)


def test_totals_among_estimates_are_known_by_name(analysis):
    frame = pd.DataFrame({"id": range(12), "Area name": list("ABCDEFGHIJKL"), "error": 1.0})
    frame["value"], frame["Area type"] = np.arange(12.0), "County"
    frame.loc[0, ["Area name", "Area type", "error"]] = "England", "Country", 0.3
    settings = {"provider": "id", "estimate": "value", "standard_error": "error"}
    assert len(analysis(frame, **settings).providers) == 11
    frame.loc[1:2, ["Area type", "error"]] = "Region", 0.45
    with pytest.raises(InputError, match="Area type=County"):
        analysis(frame, **settings)


def marked(hospitals, mark):
    small = hospitals["deaths"].between(1, 4)
    return hospitals.assign(
        deaths=hospitals["deaths"].astype(object).mask(small, mark)
    ), small.sum()


def test_suppressed_counts_with_bounds_are_used(analysis, hospitals):
    hospitals.loc[0, "deaths"] = 0
    table, hidden = marked(hospitals, "<5")
    result = analysis(table, **COUNTS)
    assert result.summary["suppressed_used"] == hidden > 3
    assert result.providers["observed"].isna().sum() == hidden
    assert set(result.providers["suppressed"]) == {"", "1 to 4"}
    assert_same(analysis(marked(hospitals, "*")[0], **COUNTS, suppressed={"*": "1-4"}), result)


def test_a_range_starts_at_zero_where_no_zero_is_shown(analysis, hospitals):
    table, _ = marked(hospitals[hospitals["deaths"] > 0], "<5")
    assert set(analysis(table, **COUNTS).providers["suppressed"]) == {"", "0 to 4"}


def test_suppressed_counts_without_bounds_are_in_the_verdict(analysis, hospitals):
    table, hidden = marked(hospitals, "*")
    assert f"biased by leaving out {hidden} providers" in analysis(table, **COUNTS).verdict


def test_fractional_counts_get_a_note(analysis, hospitals):
    result = analysis(hospitals.assign(deaths=hospitals["deaths"] * 0.93), **COUNTS)
    assert any("fractional" in note for note in result.notes)


@pytest.mark.parametrize("settings", [COUNTS, RATES])
def test_no_events_is_a_plain_answer(analysis, hospitals, settings, tmp_path):
    result = analysis(hospitals.assign(deaths=0), **settings)
    assert result.verdict.startswith("The 40 providers have no events")
    assert (result.providers["observed"] == 0).all()
    result.to_excel(tmp_path / "report.xlsx")


ROW = st.tuples(
    st.sampled_from("ABCDEFG"),
    st.sampled_from([0, 0, 1, 1, 2, 2.5, 6, "<5", None]),
    st.sampled_from([0, 6, 6, 7, 40, 1e7]),
    st.sampled_from([1.0, 2.0, 30.0]),
)
FORMS = [
    COUNTS | {"pool": True},
    RATES | {"pool": True},
    {"provider": "id", "score": "deaths"},
    {"provider": "id", "events": "deaths", "event": 1},
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("function", [provstat.midrange, provstat.funnel])
@given(rows=st.lists(ROW, min_size=1, max_size=14), adjust=st.booleans())
def test_any_small_table_gets_an_answer_or_a_message(function, form, rows, adjust):
    frame = pd.DataFrame(rows, columns=["id", "deaths", "cases", "x"])
    try:
        result = function(frame, **form, covariates=["x"] * adjust)
    except InputError as error:
        assert "converge" not in str(error)
        return
    assert not {"nan", "inf", "nan%"} & set(result.verdict.replace(",", "").split())
    assert "Infinity" not in json.dumps(result.summary)


@pytest.mark.parametrize(
    ("deaths", "cases"),
    [
        ([4, 5, 7, 8, 4], [4, 5, 7, 9, 5]),
        ([907, 76, 1003, 803, 1746, 1963, 49, 3267], [1817, 150, 2004, 1605, 3493, 3926, 99, 6536]),
    ],
)
def test_counts_that_add_up_by_chance_are_not_totals(deaths, cases):
    data = pd.DataFrame({"id": range(len(cases)), "deaths": deaths, "cases": cases})
    result = provstat.funnel(data, provider="id", events="deaths", total="cases")
    assert len(result.providers) == len(cases)


def test_a_blank_that_a_note_calls_suppressed_reaches_the_verdict(hospitals):
    hospitals = hospitals.astype({"deaths": float}).assign(Valuenote="")
    hospitals.loc[:2, "deaths"] = np.nan
    hospitals.loc[1:3, "Valuenote"] = "Value suppressed due to small count"
    result = provstat.midrange(hospitals, provider="id", events="deaths", total="cases")
    assert "biased by leaving out 2 providers" in result.verdict


def test_a_column_with_no_count_at_all_is_named(hospitals):
    with pytest.raises(InputError, match="'deaths' shows no count"):
        provstat.midrange(
            hospitals.assign(deaths="<5"), provider="id", events="deaths", total="cases"
        )


def test_a_covariate_that_separates_the_events_is_named():
    frame = pd.DataFrame({"id": list("AAAB"), "died": [0, 1, 1, 0], "age": [1.0, 2, 30, 1]})
    with pytest.raises(InputError, match="'age' separates the rows with events"):
        provstat.midrange(frame, provider="id", events="died", covariates="age")
