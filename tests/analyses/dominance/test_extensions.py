"""Fixed effects, outcomes not missing at random, and the descriptions of the patients."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import provstat
from provstat.methods.lowess import lowess

REFERENCE = Path(__file__).parents[2] / "reference" / "dominance"


@pytest.fixture(scope="module")
def in_r():
    return json.loads((REFERENCE / "intervals.json").read_text())


def fixed(outcome):
    path = REFERENCE / "intervals.csv"
    result = provstat.dominance(
        path, provider="provider", lower=outcome, covariates="x", effects="fixed"
    )
    levels = result.tables["estimates"]["estimate"].rename(int).sort_index().to_numpy()
    return result, result.tables["coefficients"].iloc[1], levels


def chart(result, words):
    return next(each for each in result.charts if words in each.title)


def test_fixed_effects_and_hausman_match_lm_and_lmer(in_r):
    (result, slope, levels), expected = fixed("score"), in_r["fixed"]
    assert [slope["estimate"]] == pytest.approx(expected["slope"], abs=1e-4)
    assert [slope["se"]] == pytest.approx(expected["error"], rel=1e-3)
    assert levels == pytest.approx(expected["levels"], abs=1e-3)
    assert [result.summary["hausman_chi_squared"]] == pytest.approx(expected["hausman"], rel=0.01)


def test_fixed_effects_are_near_a_probit_with_an_intercept_each(in_r):
    (_, slope, levels), expected = fixed("event"), in_r["fixed_probit"]
    assert [slope["estimate"]] == pytest.approx(expected["slope"], abs=expected["error"][0] / 4)
    assert [slope["se"]] == pytest.approx(expected["error"], rel=0.02)
    assert levels == pytest.approx(expected["rates"], abs=0.015)


def test_hausman_finds_case_mix_that_goes_with_quality(hips, run, usual):
    means = hips.groupby("Hospital")["Age"].transform("mean")
    result = run(
        hips.assign(**{"Oxford score": hips["Oxford score"] + 3 * means}), covariates="Age"
    )
    assert result.summary["hausman_p_value"] < 0.001 < usual.summary["hausman_p_value"]


def test_fixed_effects_refuse_what_they_absorb(hips, refusal):
    message = refusal(hips, effects="fixed", covariates=["Age", "Hospital type"])
    assert "With fixed effects, 'Hospital type: Specialist' cannot" in message


def test_a_fixed_effect_is_not_inferred_from_other_outcomes(hips, run):
    hips.loc[hips["Hospital"] == "H01", "Length of stay"] = np.nan
    result = run(hips, effects="fixed", compare=["H01", "H02"])
    assert result.tables["estimates"].loc["H01", "estimate"].isna().tolist() == [False, True, False]
    assert result.providers.loc["H01", "status"] == "incomplete"


def test_fixed_effects_do_not_take_luck_for_quality():
    data = pd.DataFrame({"Id": np.arange(6000) % 200})
    data["Score"] = np.random.default_rng(0).normal(size=len(data))
    providers = provstat.dominance(data, provider="Id", higher="Score", effects="fixed").providers
    assert providers["estimate: Score"].sort_index(key=lambda x: x.astype(int)).to_numpy() == (
        pytest.approx(data.groupby("Id")["Score"].mean().to_numpy(), abs=1e-3)
    )
    assert (providers["p_dominant"] > 0.9).sum() > 10
    assert set(providers["status"]) == {"non-comparable"}


def test_the_confidence_box_is_two_bonferroni_intervals(hips, run):
    result = run(hips.assign(Age=-hips["Age"]), lower="Age", log=[], covariates=[], highlight="H07")
    _, ellipse, box, _ = chart(result, "H07 may truly lie").series
    own = result.tables["estimates"].loc["H07"]
    for edges, ring, (_, row) in zip(
        [box.x, box.y], [ellipse.x, ellipse.y], own.iterrows(), strict=True
    ):
        widths = np.ptp(edges), np.ptp(ring)
        assert np.divide(widths, row["high"] - row["low"]) == pytest.approx(
            np.divide([2.2414, 2.4477], 1.96), rel=0.002
        )


def test_the_shift_in_missing_outcomes_matches_filling_them_in():
    random, provider = np.random.default_rng(2), np.repeat(np.arange(20), 400)
    scores = pd.Series(np.linspace(0.4, -0.4, 20)[provider] + random.normal(size=len(provider)))
    gaps = (provider < 4) & (random.random(len(provider)) < 0.5)
    data = pd.DataFrame(
        {
            "Id": provider,
            "Score": scores.mask(gaps),
            "Other": random.normal(0.1 * (provider < 5) - provider / 20),
        }
    )
    roles = {"provider": "Id", "higher": ["Score", "Other"]}
    result = provstat.dominance(data, **roles, missing_shift=1.5)
    found = result.tables["sensitivity"]
    for way, shift in (("worse", -1.5), ("better", 1.5)):
        filled = provstat.dominance(data.assign(Score=scores + shift * gaps), **roles).providers
        differences = found[f"p_dominant_if_{way}"] - filled["p_dominant_cautious"]
        assert differences.abs().mean() < 0.03
    assert found.loc["0", ["status", "status_if_worse"]].tolist() == ["dominant", "non-comparable"]
    assert any("would change" in note for note in result.notes)


def test_the_minimum_applies_to_each_period(hips, run):
    hips["Year"] = np.where(hips.groupby("Hospital").cumcount() < 30, "2023", "2024")
    sizes = hips.groupby(["Hospital", "Year"]).size()
    assert run(hips, period="Year").summary["patients"] == sizes[sizes >= 30].sum() < len(hips)


def test_descriptives_of_those_used_and_left_out(hips, run):
    found = run(hips, min_patients=50).tables["descriptives"]
    large = hips.groupby("Hospital")["Age"].transform("size") >= 50
    expected = hips.loc[large, "Oxford score"].agg(["count", "mean", "std"]).tolist()
    assert found.loc["Oxford score", ["patients", "mean", "sd"]].tolist() == pytest.approx(expected)
    assert found.loc["Age", "excluded_mean"] == pytest.approx(hips.loc[~large, "Age"].mean())
    male = (hips.loc[~large, "Sex"] == "Male").mean()
    assert found.loc["Sex: Male", "excluded_mean"] == pytest.approx(male)


def test_distributions_hold_every_patient(hips, usual):
    stays = chart(usual, "Length of stay: all patients")
    shares = dict(zip(stays.categories, stays.series[0].values, strict=True))
    assert shares["3"] == pytest.approx((hips["Length of stay"] == 3).mean())
    assert sum(shares.values()) == pytest.approx(1)


def test_lowess_matches_r(in_r):
    data = pd.read_csv(REFERENCE / "intervals.csv")
    smooth, _ = lowess(data["x"].to_numpy(), data["score"].to_numpy(), np.array([-1, 0, 0.5, 1]))
    assert smooth == pytest.approx(in_r["lowess"]["smooth"], abs=1e-6)


def test_lowess_shows_a_curve_until_it_is_in_the_model(hips, run):
    hips["Oxford score"] -= 0.03 * (hips["Age"] - 68) ** 2

    def beyond_the_band(**settings):
        smooth, band = chart(run(hips, lowess="Age", **settings), "Oxford score: what").series
        return np.mean(np.abs(smooth.y) > band.y[: len(smooth.y)])

    assert beyond_the_band(squares="Age") < 0.1 < 0.7 < beyond_the_band()


def test_types_are_marked_by_shape(hips, run, refusal):
    series = run(hips, provider_type="Hospital type").charts[0].series
    triangles = {x for each in series if each.shape == "triangle" for x in each.providers}
    assert triangles == set(hips.loc[hips["Hospital type"] == "Specialist", "Hospital"])
    assert "differs between the rows of one provider" in refusal(hips, provider_type="Sex")
