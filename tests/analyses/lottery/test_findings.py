import json
from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

import provstat
from provstat import InputError
from provstat.analyses.lottery.example import LEVELS, shifted_profiles
from provstat.results.charts import Picture


def test_table_1_comes_from_one_call(survey):
    data, options = survey
    extra = {"covariates": "Deprivation", "model": "both", "good_from": "fairly good"}
    result = provstat.lottery(data, **options, **extra, bootstrap=20)
    table, summary = result.tables["indices"], result.summary
    assert len(table) == 3 * 2 * 5
    assert (table["se"] > 0).all()
    assert table["high"].to_numpy() == pytest.approx(table["lottery"] + 1.959964 * table["se"])
    for end in ("", "_within_groups", "_between_groups"):
        residual = summary[f"lottery{end}"] - summary[f"lottery_standardised{end}"]
        assert summary[f"lottery_residual{end}"] == pytest.approx(residual)
        assert summary[f"lottery_residual{end}_se"] > 0
    assert len(result.tables["coefficients"]) == 2 * 4
    assert (result.tables["coefficients"]["coefficient"] > 0).all()  # deprivation harms here
    assert 0 < summary["junk_share"] < summary["lottery_standardised"] / summary["lottery"]


def test_the_cut_is_the_difference_in_shares_that_are_good(survey):
    data, options = survey
    result = provstat.lottery(data, **options, good_from="Fairly good")
    counts = data.set_index("Practice")[options["levels"]]
    good = counts.iloc[:, 3:].sum(axis=1) / counts.sum(axis=1)
    expected = good - np.average(good, weights=data["List size"])
    assert result.providers["compqual_at_cut"].to_dict() == pytest.approx(expected.to_dict())
    assert result.summary["lottery_at_cut"] < result.summary["lottery"]
    assert 0.5 < result.summary["tau_a_at_cut"] < 1


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_a_score_is_cut_collapsed_and_rounded(better):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"id": rng.choice(list("abcdef"), 400), "age": rng.normal(size=400)})
    data["score"] = data["age"] + rng.normal(size=400)

    def summary(frame, **options):
        return provstat.lottery(
            frame, provider="id", score="score", better=better, **options
        ).summary

    found = summary(data, good_from=0.5, collapse=[50, 25, 25], covariates="age", step=0.5)
    signed = data["score"] * (1 if better == "higher" else -1)
    bands = pd.qcut(signed, [0, 0.5, 0.75, 1], labels=False)
    assert found["lottery_collapsed"] == pytest.approx(summary(data.assign(score=bands))["lottery"])
    cut = summary(data.assign(score=data["score"] > 0.5))
    assert found["lottery_at_cut"] == pytest.approx(cut["lottery"])
    rounded = summary(data.assign(score=(data["score"] * 2).round()), covariates="age")
    assert found["lottery_standardised"] == pytest.approx(rounded["lottery_standardised"])


def test_groups_make_up_for_missing_practices(survey):
    data, options = survey
    whole = data.groupby("Region")["List size"].sum()
    data = data.assign(Population=data["Region"].map(whole)).astype({"Very good": object})
    data.loc[:5, "Very good"] = "*"
    for making_up in ({"reweight_groups": True}, {"group_weight": "Population"}):
        weights = provstat.lottery(data, **options, **making_up).tables["groups"]["weight"]
        assert weights.to_dict() == pytest.approx(whole.to_dict())
    assert (
        provstat.lottery(data, **options).tables["groups"].loc["North", "weight"] < whole["North"]
    )


def test_shares_that_add_up_lose_a_reference(survey):
    data, options = survey
    rng = np.random.default_rng(1)
    data[["Young", "Middle", "Old"]] = rng.dirichlet([5, 9, 4], 60).round(3)
    data[["Men", "Women"]] = (100 * rng.dirichlet([30, 30], 60)).round()
    every = ["Young", "Men", "Deprivation", "Middle", "Women", "Old"]
    result = provstat.lottery(data, **options, covariates=every)
    assert result.summary == provstat.lottery(data, **options, covariates=every[:4]).summary
    assert sum("is the reference" in note for note in result.notes) == 2


@pytest.mark.parametrize("rows_each", [1, 10])
def test_gaps_in_case_mix_leave_the_standardised_index_as_it_was(rows_each):
    """Filled with means, 40% of gaps would take about a quarter off it."""
    rng, provider = np.random.default_rng(0), np.repeat(np.arange(3000 // rows_each), rows_each)
    risk = rng.normal(size=provider[-1] + 1)[provider] + rng.normal(size=len(provider))
    data = pd.DataFrame(rng.multinomial(500, shifted_profiles(0.1 * risk)), columns=LEVELS)
    data = data.assign(Id=provider, Risk=risk)
    gappy = data.assign(Risk=data["Risk"].mask(rng.random(len(data)) < 0.4))
    options = {"provider": "Id", "levels": LEVELS, "covariates": "Risk", "pool": True}
    whole, found, reordered = (
        provstat.lottery(each, **options).summary["lottery_standardised"]
        for each in (data, gappy, gappy[::-1])
    )
    assert found == pytest.approx(whole, rel=0.04)
    assert reordered == pytest.approx(found)


def test_other_collinearity_is_named(survey):
    data, options = survey
    data["Twice"], data["Funding"] = 2 * data["Deprivation"], data["Region"].str.len() * 1.1
    with pytest.raises(InputError, match="'Deprivation' and 'Twice' are collinear"):
        provstat.lottery(data, **options, covariates=["Deprivation", "Twice"])
    with pytest.raises(InputError, match="'Funding' does not vary within any group"):
        provstat.lottery(data, **options, covariates="Funding")


def test_the_verdict_states_the_floor_and_the_test(survey):
    data, options = survey
    result = provstat.lottery(data, **options, chance_test=99)
    assert result.summary["p_value"] == 0.01
    assert f"{result.summary['lottery_by_chance']:.3f} by chance alone" in result.verdict
    assert "more than chance explains" in result.verdict


def test_the_floor_between_groups_is_the_mean_over_every_regrouping(survey):
    data, options = survey[0][:6], survey[1]
    indices = [
        provstat.lottery(data.assign(Region=np.where(data.index.isin(two), "a", "b")), **options)
        for two in combinations(range(6), 2)
    ]
    between = np.array([each.summary["lottery_between_groups"] for each in indices])
    result = provstat.lottery(data.assign(Region=list("aabbbb")), **options, chance_test=2000)
    floor = result.summary["lottery_by_chance_between_groups"]
    assert floor == pytest.approx(between.mean(), rel=0.04)
    exact = (between >= between[0]).mean()
    assert result.summary["p_value_between_groups"] == pytest.approx(exact, abs=0.03)
    assert f"at random would show about {floor:.3f}" in result.verdict


def test_a_bootstrap_gives_groups_rank_intervals(survey):
    data, options = survey
    data.loc[0, "Region"] = "Alone"
    groups = provstat.compqual(data, **options, bootstrap=50).tables["groups"]
    assert groups.loc["Alone", ["compqual_low", "rank_low"]].isna().all()
    rest = groups.drop("Alone")
    assert rest["rank"].between(rest["rank_low"], rest["rank_high"]).all()
    assert (rest["rank_low"] < rest["rank_high"]).all()


def test_a_bootstrap_gives_weighted_rows_rank_intervals():
    ratings = ["Good"] * 8 + ["Good", "Inadequate"] * 4 + ["Outstanding"] * 60
    data = pd.DataFrame({"Area": ["A"] * 8 + ["B"] * 8 + ["C"] * 60, "Rating": ratings, "n": 900})
    found = provstat.compqual(data, score="Rating", weight="n", bootstrap=20).providers
    assert found["rank_high"].to_dict() == {"C": 1, "A": 3, "B": 3}
    assert found.loc["A", "compqual_high"] - found.loc["A", "compqual_low"] > 0.3


@pytest.mark.parametrize(
    ("opening", "subject"),
    [("", "Ratings (Poor to Good)"), ("Ward food: ", "Ward food (Poor to Good)")],
)
def test_what_was_rated_is_named(counts, opening, subject):
    counts.columns = ["Ward", *(opening + counts.columns[1:])]
    for result in (provstat.lottery(counts), provstat.compqual(counts)):
        assert set(result.comparisons["measure"]) == {f"{subject}: comparative quality"}
        assert subject in result.verdict
        assert subject in result.charts[0].title


def test_the_bootstrap_reports_progress(survey):
    heard = []
    with provstat.progress.listening(lambda *step: heard.append(step)):
        provstat.lottery(survey[0], **survey[1], bootstrap=10)
    assert heard[-1] == ("Bootstrap", 10, 10)


def squares(names):
    def feature(x, name):
        ring = [[x, 0], [x + 1, 0], [x + 1, 1], [x, 1], [x, 0]]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        return {"properties": {"OBJECTID": x, "NAME": name}, "geometry": geometry}

    return {"type": "FeatureCollection", "features": [feature(*x) for x in enumerate(names)]}


def test_maps_shade_each_area_and_list_the_unmatched(survey, tmp_path):
    path = tmp_path / "areas.geojson"
    path.write_text(json.dumps(squares(["north", "Atlantis", "EAST", "West", "South"])))
    result = provstat.lottery(survey[0], **survey[1], map=path)
    assert result.tables["unmatched_areas"]["area"].tolist() == ["Central", "Atlantis"]
    pixels = imread(BytesIO(next(x for x in result.charts if isinstance(x, Picture)).png))
    across = list(dict.fromkeys(map(to_hex, pixels[len(pixels) // 2 + 20, :, :3])))
    best, no_result, worst = map(across.index, ["#2166ac", "#bdbdbd", "#b35806"])
    assert best < no_result < worst
    assert result.tables["groups"].index[[0, -1]].tolist() == ["North", "East"]
    result.to_excel(tmp_path / "report.xlsx")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (squares(["x"]), "No property"),
        ({"type": "Topology"}, "GeoJSON"),
        ("absent.json", "be read"),
    ],
)
def test_bad_maps(survey, source, message):
    with pytest.raises(InputError, match=message):
        provstat.lottery(survey[0], **survey[1], map=source)
