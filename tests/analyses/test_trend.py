"""TREND through its public function, on synthetic data and the Northern Ireland file."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import provstat
from benchmarks.calibration.designs import Design
from benchmarks.calibration.trend import only_drifting, with_changes
from provstat import InputError
from provstat.inputs.periods import timeline
from provstat.report.blocks import Plot
from provstat.report.labelling import lay_out

EXAMPLE = provstat.ANALYSES["trend"].example()
KEYS = {"provider": "id", "period": "when"}
COUNTS = KEYS | {"events": "n", "total": "of"}


def example(data=EXAMPLE.data, **changes):
    return provstat.trend(data, **EXAMPLE.settings | changes)


def grid(periods=range(2011, 2021), providers=15):
    """`rate` doubles for everyone, and P0's trebles besides."""
    ids = [f"P{each}" for each in range(providers)]
    frame = pd.MultiIndex.from_product([ids, periods], names=["id", "when"]).to_frame(index=False)
    time = np.tile(np.linspace(0, 1, len(periods)), providers)
    frame = frame.assign(of=2000, rate=0.05 * np.where(frame["id"] == "P0", 6, 2) ** time)
    return frame.assign(n=np.random.default_rng(1).binomial(frame["of"], frame["rate"]))


def flagged(result):
    return result.providers["trend"][lambda words: words != "no clear change"].to_dict()


def test_the_example_finds_what_was_planted():
    result = example()
    assert flagged(result) == {"Hospital 03": "improving", "Hospital 07": "worsening"}
    assert result.tables["persistent"].index[0] == "Hospital 12"
    assert result.tables["persistent"]["periods"].iloc[0] == "36 of 36"
    assert "below average (Hospital 12" in result.answer
    assert result.providers.loc["Hospital 07", "alarm"] == "worse"
    assert result.providers.loc["Hospital 07", "alarm_period"] >= "2024-01"
    assert set(result.tables["xmr"].index) == {"Hospital 07"}


def test_the_order_of_the_rows_changes_nothing():
    assert_frame_equal(
        example(EXAMPLE.data.sample(frac=1, random_state=1)).providers, example().providers
    )


def test_a_change_is_its_own_less_the_others_in_natural_units():
    table = provstat.trend(grid(), **COUNTS).providers
    # Had it doubled like the rest, at its own average of 14.3%, it would have risen by 9.5 points.
    assert table.loc["P0", "change"] == pytest.approx(
        table.loc["P0", "own_change"] - 0.095, abs=0.015
    )


@pytest.mark.parametrize(
    "roles",
    [
        {"events": "n", "total": "of"},
        {"events": "n", "exposure": "of", "per": 1000},
        {"events": "n", "expected": "expected"},
        {"events": "n", "total": "of", "expected": "expected"},
        {"events": "n", "estimate": "value"},
        {"estimate": "value", "standard_error": "se"},
        {"estimate": "value", "standard_error": "se", "scale": "log"},
        {"estimate": "value"},
        {"score": "value"},
    ],
)
def test_every_kind_of_indicator(roles):
    data = grid().assign(expected=150, value=lambda x: x["n"] / 20, se=lambda x: x["n"] ** 0.5 / 20)
    assert flagged(provstat.trend(data, **KEYS, **roles, better="lower")) == {"P0": "worsening"}


@pytest.mark.parametrize("role", ["events", "score"])
def test_a_changing_case_mix_is_adjusted_for(role):
    rng, rows = np.random.default_rng(1), grid(range(2015, 2021), 10)
    rows = rows.loc[rows.index.repeat(400)].reset_index(drop=True)
    rows["frail"] = rng.random(len(rows)) < 3 * rows["rate"]
    rows["died"] = rng.binomial(1, np.where(rows["frail"], 0.6, 0.05))
    assert flagged(provstat.trend(rows, **KEYS, **{role: "died"})) == {"P0": "rising"}
    assert flagged(provstat.trend(rows, **KEYS, **{role: "died"}, covariates="frail")) == {}


def test_providers_that_open_or_close_do_not_move_the_course():
    data = grid().query("id != 'P0'")
    late = data[data["when"] > 2015].assign(
        id=lambda x: "New " + x["id"], n=lambda x: 3 * x["n"], of=2500
    )
    assert flagged(provstat.trend(pd.concat([data, late], ignore_index=True), **COUNTS)) == {}


def test_those_that_cannot_be_judged_say_why():
    data = grid().query("id != 'P1' or when == 2011").copy()
    data.loc[data["id"] == "P2", "n"], data.loc[data["id"] == "P3", "n"] = 0, 2000
    table = provstat.trend(data, **COUNTS).comparisons.query("verdict == 'unknown'")
    assert table.set_index("provider")["reason"].to_dict() == {
        "P1": "Only one period. Ends in 2011",
        "P2": "Stayed below average. No events in any period",
        "P3": "Stayed above average. At 100% in every period",
    }


def test_staying_low_needs_both_halves():
    data = grid().query("id != 'P0'")
    late = (data["id"] == "P1") & (data["when"] > 2015)
    share = np.select([late, data["id"] == "P1", data["id"] == "P2"], [0.5, 0.92, 0.5], 1)
    table = provstat.trend(data.assign(n=(2000 * data["rate"] * share).round()), **COUNTS).providers
    assert table.loc[["P1", "P2"], "persistent"].tolist() == ["", "low"]


def test_a_flag_holds_wherever_a_suppressed_count_lies():
    data = grid().astype({"n": object})
    data.loc[data["id"] == "P0", "n"] = [20] * 5 + ["*"] * 5
    wide, narrow = (
        provstat.trend(data, **COUNTS, suppressed={"*": x}) for x in ("20-220", "115-125")
    )
    assert (flagged(wide), flagged(narrow)) == ({}, {"P0": "rising"})
    assert np.isnan(narrow.providers.loc["P0", "latest"])


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["Nov 2019", "Dec 2019", "Jan 2020", "Apr 2020"], [0, 1, 2, 5]),
        (["31/01/2020", "29/02/2020", "30/04/2020"], [0, 1, 3]),
        (["Q3 2019/20", "Q4 2019/20", "Q2 2020/21"], [0, 1, 3]),
        (["2017/18", "2018/19", "2021/22"], [0, 1, 4]),
        (["2020-01-06", "2020-01-13", "2020-01-27"], [0, 1, 3]),
        (["2020-01-06", "2020-02-03", "2020-03-02", "2020-03-30"], [0, 1, 2, 3]),
        (["Wave 1", "Wave 2", "Wave 5"], [0, 1, 4]),
        (["Jan", "Feb", "May"], [0, 1, 4]),
        (["Before", "After"], [0, 1]),
    ],
)
def test_a_missing_period_stays_a_gap(names, times):
    assert timeline(names).times.tolist() == times


@pytest.mark.parametrize(
    ("periods", "named"),
    [
        (["2021/22", "2022/23", "2024/25"], {0: "2021/22", 1: "2022/23", 3: "2024/25"}),
        (
            [f"{2020 + x // 12}-{x % 12 + 1:02}" for x in range(48)],
            {x: f"{2020 + x // 12}-{x % 12 + 1:02}" for x in range(0, 48, 6)},
        ),
    ],
)
def test_the_time_axis_has_the_periods_own_labels(periods, named, tmp_path):
    data = pd.DataFrame({"unit": "A", "period": periods, "days": np.arange(len(periods)) % 5})
    result = provstat.trend(data, provider="unit", period="period", estimate="days")
    chart = result.charts[0]
    assert lay_out(Plot(chart), chart).x.names == named
    result.to_excel(tmp_path / "report.xlsx")
    result.to_html(tmp_path / "report.html")
    with ZipFile(tmp_path / "report.xlsx") as parts:
        drawn = parts.read("xl/charts/chart1.xml").decode()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(f">{x}</a:t>" in drawn and f">{x}</text>" in page for x in named.values())


def test_only_separate_rolling_periods_are_used():
    data = grid([f"{year} - {year + 2 - 2000}" for year in range(2010, 2018)])
    result = provstat.trend(data, **COUNTS)
    assert result.tables["periods"].index.tolist() == ["2011 - 13", "2014 - 16", "2017 - 19"]
    assert result.rows.left_out == 5 * 15


@pytest.mark.parametrize(
    ("periods", "message"),
    [
        (["2018-2020", "2019-2021"], "overlap"),
        (["2010-2012", "2013-2015", "2016-2018", "2010-2018"], "overlap"),
        (["Pooled 2015 and 2017", "Pooled 2016 and 2018"], "overlap"),
        (["2018/19-20/21", "2019/20-21/22"], "overlap"),
        (["Apr19-Mar20", "Jul19-Jun20"], "overlap"),
        (["Year to Mar 2020", "Year to Jun 2020"], "overlap"),
        (["Nov", "Dec", "Jan"], "not clear"),
        (["2020"], "needs at least 2"),
        (["Red", "Green"], "not clear"),
    ],
)
def test_periods_that_cannot_be_used_are_refused(periods, message):
    with pytest.raises(InputError, match=message):
        provstat.trend(grid(periods), **COUNTS)


def test_a_repeat_within_a_period_is_refused_or_pooled():
    data = pd.concat([grid().assign(sex=x) for x in "FM"], ignore_index=True)
    with pytest.raises(InputError, match=r"'id' with 'when' has 150 pairs.*differ in 'sex'"):
        provstat.trend(data, **COUNTS)
    assert flagged(provstat.trend(data, **COUNTS, pool=True)) == {"P0": "rising"}


def test_one_provider_gets_an_xmr_chart():
    data = pd.DataFrame({"id": "A", "when": range(2001, 2018), "days": [10, 12] * 8 + [25]})
    result = provstat.trend(data, **KEYS, estimate="days", better="lower")
    assert flagged(result) == {"A": "worsening"}
    assert result.tables["xmr"]["signal"].tolist() == [""] * 16 + ["concern"]
    assert result.charts[0].title == "A: XmR chart"


@pytest.mark.parametrize("seed", [*range(22), 64, 203])
def test_tiny_sparse_and_constant_tables_get_a_report(seed, tmp_path):
    rng = np.random.default_rng(seed)
    data = grid(range(2011, 2011 + rng.choice([2, 3, 9])), rng.choice([1, 2, 3, 7]))
    data["of"] = rng.choice([2, 30, 10**7])
    data["n"] = rng.binomial(
        data["of"], rng.choice([0, 0.02, 0.5, 1], len(data) if seed % 3 else 1)
    )
    data = data[(data["id"] == "P0") | (rng.random(len(data)) < 0.7)]
    roles = [COUNTS, KEYS | {"events": "n", "exposure": "of"}, KEYS | {"estimate": "n"}][
        seed % 4 % 3
    ]
    result = provstat.trend(data, **roles, highlight="P0")
    result.to_excel(tmp_path / "report.xlsx")
    table = result.comparisons
    assert "nan" not in result.verdict
    assert not ((table["low"] > table["estimate"]) | (table["high"] < table["estimate"])).any()


def test_scorecard_and_tiers_take_the_result():
    result = example()
    assert provstat.scorecard(result).providers.loc["Hospital 07", "worse"] == 1
    assert len(provstat.tiers(result, shares=[0.25, 0.5, 0.25]).providers["tier"].dropna()) == 24


def test_the_stated_rates_hold():
    design = Design("30 providers", 30)
    checks = [
        *only_drifting(design, 12, "random walk", 120),
        *with_changes(design, "fading", "steady", 30),
    ]
    assert not [each for each in checks if not each.holds]


def test_northern_ireland(real_data):
    roles = {"provider": "Dept", "period": "Month", "events": "Under 4 Hours", "total": "Total"}
    result = provstat.trend(real_data / "ni-emergency-waits.csv", **roles, better="higher")
    assert result.rows.used == 3121
    assert flagged(result)["RVH-RAES"] == "worsening"
    assert len(flagged(result)) <= 4
    assert "RVH, Belfast City, Antrim Area" in result.answer
    assert any("Whiteabbey (Nov 2014)" in note for note in result.notes)
