import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import provstat
from provstat.pipeline.hiding.text import without_counts

LEVELS = {"provider": "id", "levels": ["poor", "good"], "better": "higher"}


@pytest.fixture
def survey():
    rows = [
        ("Ash", "N", 3, 70),
        ("Beech", "N", 11, 42),
        ("Cedar", "N", 35, 260),
        ("Elm", "S", 20, 21),
        ("Fir", "S", 0, 90),
        ("Holly", "S", 45, 130),
    ]
    return pd.DataFrame(rows, columns=["id", "area", "poor", "good"])


def hidden(result):
    return result.providers.index[result.providers["hidden"]].tolist()


def test_a_small_count_takes_a_second_provider_with_it(survey):
    plain = provstat.compqual(survey, **LEVELS)
    result = provstat.compqual(survey, **LEVELS, hide_below=5)
    assert hidden(result) == result.providers.index[-2:].tolist() == ["Ash", "Elm"]
    assert result.providers.loc[["Ash", "Elm"]].drop(columns="hidden").isna().all(axis=None)
    assert result.summary == {name: round(value, 3) for name, value in plain.summary.items()}
    assert result.providers.loc["Fir", "compqual"] == plain.providers.loc["Fir", "compqual"].round(
        3
    )
    assert hidden(provstat.compqual(survey[::-1], **LEVELS, hide_below=5)) == ["Ash", "Elm"]


def test_the_second_provider_comes_from_the_same_group(survey):
    assert hidden(provstat.compqual(survey, **LEVELS, group="area", hide_below=5)) == [
        "Ash",
        "Beech",
    ]
    assert hidden(provstat.compqual(survey, **LEVELS, by="area", hide_below=5)) == ["Ash", "Beech"]


def test_a_group_of_one_is_hidden_with_another_group(survey):
    survey["area"] = ["W", "N", "N", "S", "S", "E"]
    result = provstat.compqual(survey, **LEVELS, group="area", hide_below=5)
    assert hidden(result) == ["Ash", "Elm", "Fir"]
    assert sorted(result.tables["groups"].index) == ["E", "N"]


def test_nothing_in_the_workbook_comes_from_a_hidden_provider(survey, tmp_path):
    plain = provstat.compqual(survey, **LEVELS).providers
    result = provstat.compqual(survey, **LEVELS, hide_below=5, highlight="Ash")
    result.to_excel(tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    cells = [(sheet.title, cell) for sheet in book for row in sheet.values for cell in row]
    numbers = np.array([cell for _, cell in cells if isinstance(cell, int | float)])
    assert np.isclose(numbers, plain.loc["Beech", "share: poor"].round(3)).any()
    for secret in plain.loc["Ash", ["compqual", "compqual_low", "responses", "share: poor"]]:
        assert not np.isclose(numbers[:, None], [secret, round(secret, 3)], rtol=1e-9).any()
    assert {sheet for sheet, cell in cells if "Ash" in str(cell)} == {
        "Summary",
        "Providers",
        "Method",
    }


def test_a_total_that_is_itself_small_cannot_be_published(survey):
    survey["poor"] = [1, 0, 2, 0, 0, 0]
    with pytest.raises(provstat.InputError, match="Even the overall total"):
        provstat.lottery(survey, **LEVELS, hide_below=5)


def test_a_report_with_no_counts_refuses_the_option():
    shares = pd.DataFrame({"id": list("ABC"), "poor": [0.1, 0.2, 0.3], "good": [0.9, 0.8, 0.7]})
    with pytest.raises(provstat.InputError, match="`hide_below` does not apply"):
        provstat.lottery(shares, **LEVELS, hide_below=5)


def test_patients_who_were_left_out_cannot_be_counted(tmp_path):
    scores = ["*"] * 3 + [1, 2] * 50
    pd.DataFrame({"id": ["A"] * 53 + ["B"] * 50, "x": scores}).to_csv(tmp_path / "p.csv")
    result = provstat.lottery(tmp_path / "p.csv", provider="id", score="x", hide_below=5)
    text = " ".join([*result.notes, *dict(result.provenance).values()])
    assert "[hidden] rows left out" in text
    assert not re.search(r"\b(3|103|104)\b|C104", text)
    assert result.excluded.empty


def test_all_but_a_few_is_a_small_count_too():
    frame = pd.DataFrame(
        {"id": list("ABCDE"), "n": [98, 30, 60, 20, 45], "of": [100, 90, 200, 60, 150]}
    )
    result = provstat.funnel(frame, provider="id", events="n", total="of", hide_below=5)
    assert hidden(result) == ["A", "D"]
    assert not {"A", "D"} & set(result.tables["outliers"].index)
    assert min(min(series.x) for series in result.charts[0].series) == 90


def test_a_centile_does_not_repeat_a_hidden_rate():
    frame = pd.DataFrame({"id": list("ABCDE"), "n": [5, 9, 3, 40, 50], "of": [90, 70, 17, 99, 99]})
    roles = {"provider": "id", "events": "n", "total": "of"}
    plain, result = (provstat.midrange(frame, **roles, hide_below=each) for each in (None, 5))
    assert plain.tables["centiles"].loc[50, "observed"] == pytest.approx(3 / 17)
    assert np.isnan(result.tables["centiles"].loc[50, "observed"])


@pytest.fixture
def deaths():
    sizes = [90, 70, 17, 99, 120, 300, 43, 210]
    frame = pd.DataFrame({"id": list("ABCDEFGH"), "n": [25, 9, 1, 40, 50, 60, 9, 30], "of": sizes})
    return {"data": frame, "provider": "id", "events": "n", "total": "of", "hide_below": 5}


def test_a_centile_between_a_hidden_rate_and_a_shown_one_is_not_given(deaths):
    plain, result = provstat.midrange(**deaths | {"hide_below": None}), provstat.midrange(**deaths)
    lowest = plain.summary["observed_low"]
    assert (lowest - 0.175 * 9 / 70) / 0.825 == pytest.approx(1 / 17)
    assert f"{lowest:.1%}" in plain.verdict
    assert f"{lowest:.1%}" not in result.verdict
    assert np.isnan([result.summary[name] for name in ("observed_low", "observed_ratio")]).all()
    assert result.tables["centiles"]["observed"].isna().all()
    assert [chart.title for chart in result.charts] == ["Shrunken estimates (unadjusted)"]


def test_no_gap_in_the_ranks_places_a_hidden_provider(deaths):
    result = provstat.midrange(**deaths)
    shown = result.providers.dropna(subset="rank").sort_values("rank")
    assert shown["shrunken"].is_monotonic_decreasing
    assert shown["rank"].tolist() == [1, 2, 3, 4, 5, 6]
    assert shown["rank"].between(shown["rank_low"], shown["rank_high"]).all()
    assert shown["rank_high"].max() == 6
    assert list(result.charts[0].series[0].x) == [1, 2, 3, 4, 5, 6]


def test_funnel_limits_do_not_bend_at_a_hidden_size(deaths):
    deaths["data"].loc[4, "n"] = 2
    result = provstat.funnel(**deaths)
    assert hidden(result) == ["C", "E", "G"]
    for chart in result.charts:
        assert not [each.name for each in chart.series if np.isin(each.x, [17, 120, 43]).any()]


def test_the_average_is_not_the_exact_fraction_that_gives_the_hidden_totals(deaths):
    result = provstat.funnel(**deaths)
    assert result.summary["target"] == round(224 / 949, 3)
    assert result.providers.loc["A", "z"] == round(result.providers.loc["A", "z"], 2)
    (average,) = (each for each in result.charts[0].series if each.name == "Average")
    assert set(average.y) == {round(224 / 949, 3)}


def test_the_range_of_the_index_is_neither_quoted_nor_drawn():
    frame = pd.DataFrame({"id": list("ABCDEFGHIJKL"), "poor": range(20, 32), "good": 40})
    frame.loc[0, "poor"] = 1
    plain, result = (provstat.compqual(frame, **LEVELS, hide_below=each) for each in (None, 5))
    best = plain.providers.loc["A", "compqual"]
    assert f"{best:.3f}" in plain.verdict
    assert f"{best:.3f}" not in result.verdict
    assert not [chart for chart in result.charts if chart.title.startswith("Distribution")]


def test_the_few_patients_who_lack_an_outcome_cannot_be_counted():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"id": np.repeat(list("ABCDEF"), 60)})
    frame[["a", "b"]] = random.normal(size=(360, 2))
    frame.loc[[0, 1, *range(60, 70), *range(120, 130)], "a"] = np.nan
    result = provstat.dominance(frame, provider="id", higher=["a", "b"], hide_below=5)
    assert hidden(result) == ["A", "B"]


def test_the_mean_size_of_a_status_does_not_give_a_hidden_size():
    example = provstat.ANALYSES["dominance"].example()
    result = provstat.dominance(example.data, **example.settings, hide_below=3)
    assert result.tables["characteristics"].filter(regex="_(mean|sd)$").isna().all(axis=None)


def test_few_events_on_one_outcome_hide_every_result_of_the_provider():
    random = np.random.default_rng(1)
    deaths = {"P1": 2, "P2": 7, "P3": 12, "P4": 15, "P5": 20, "P6": 9}
    rows = [(who, int(at < n)) for who, n in deaths.items() for at in range(60)]
    frame = pd.DataFrame(rows, columns=["id", "died"]).assign(score=random.normal(size=360))
    roles = {"provider": "id", "higher": "score", "lower": "died"}
    result = provstat.dominance(frame, **roles, highlight="P1", hide_below=5)
    assert len(hidden(result)) == 2
    assert "P1" in hidden(result)
    assert not [name for name, table in result.tables.items() if "P1" in table.index][1:]
    assert not [chart.title for chart in result.charts if "P1" in chart.title]


def test_a_drill_down_leaves_no_small_remainder():
    sizes = {"A": [40, 20, 2], "B": [40, 20, 30], "C": [40, 20, 30]}
    rows = [(who, at) for who, each in sizes.items() for at, n in enumerate(each) for _ in range(n)]
    frame = pd.DataFrame(rows, columns=["id", "set"])
    frame["cost"] = np.random.default_rng(1).lognormal(size=len(frame))
    result = provstat.wrscost(frame, provider="id", cost="cost", treatment_set="set", hide_below=5)
    drivers = result.tables["drivers"]
    assert len(drivers)
    for key, totals in (
        ("provider", result.providers),
        ("treatment_set", result.tables["treatment_sets"]),
    ):
        left = totals["episodes"] - drivers.groupby(key)["episodes"].sum()
        assert not left.between(1, 4).any()
    # A's expected cost and the sets' means would be an equation for its 20 and 2 episodes.
    assert result.tables["treatment_sets"]["mean_cost"].isna().all()
    assert drivers[["set_mean_cost", "cost_difference"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("Kept 997 of 1,000 rows.", "Kept [hidden] rows."),
        (
            "12 gaps: 10 blank and 2 marked '*'.",
            "[hidden] gaps: [hidden] blank and [hidden] marked '*'.",
        ),
        ("3 providers have fewer than 30 episodes.", "3 providers have fewer than 30 episodes."),
    ],
)
def test_notes_lose_their_counts_of_people(note, shown):
    assert without_counts(note) == shown


@pytest.mark.parametrize("name", provstat.ANALYSES)
def test_no_analysis_shows_a_hidden_provider_or_a_small_count(name):
    example, run = provstat.ANALYSES[name].example(), getattr(provstat, name)
    main = run(example.data, **example.settings).exhibits["providers"]
    sizes = [
        key
        for key, each in main.fields.items()
        if each.quantity.meaning == "people" and not each.out_of
    ]
    sizes = main.frame.filter(sizes)
    if sizes.empty:
        with pytest.raises(provstat.InputError, match="does not apply"):
            run(example.data, **example.settings, hide_below=5)
        return
    smallest = sizes.iloc[:, 0].idxmin()
    threshold = int(sizes.iloc[:, 0].min()) + 1
    result = run(example.data, **example.settings, hide_below=threshold)
    secret = set(hidden(result))
    assert smallest in secret
    for key, exhibit in result.exhibits.items():
        flat = exhibit.flat()
        assert key == "providers" or not flat.isin(secret).any(axis=None)
        for column in sizes.columns.intersection(flat.columns):
            assert not flat[column].between(1, threshold - 1).any()
    for chart in result.charts:
        for part in (chart, *chart.series):
            assert secret.isdisjoint(getattr(part, "providers", None) or ())
