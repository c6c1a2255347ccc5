"""Weights, ranks, errors and the overall score say no more than is true."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import provstat
from benchmarks.calibration.composite import checks
from benchmarks.calibration.designs import Design

A, B = ["a1", "a2", "a3", "a4"], ["b1", "b2", "b3"]
OVERALL = {"a": 3, "b": 1}


def run(data, **settings):
    return provstat.composite(data, provider="plan", composites={"a": A, "b": B}, **settings)


def detail(result, name):
    return result.tables["scores"].query("composite == @name")


def cautioned(result, words):
    return any(words in x.text for x in result.remarks if x.weight == "caution")


def standard(values):
    return (values - values.mean()) / values.std()


def test_a_weight_is_a_measures_say(plans):
    weights = dict(zip(A + B, [1, 3, 2, 4, 1, 1, 2], strict=True))
    result = run(plans, weights=weights)
    assert_allclose(result.tables["measures"]["say"], [0.1, 0.3, 0.2, 0.4, 0.25, 0.25, 0.5])
    expected = standard(plans[A]) @ pd.Series(weights)[A]
    assert_allclose(standard(result.providers["a"]), standard(expected))


def test_the_say_of_star_measures(real_data):
    result = provstat.composite(
        real_data / "cms-ma-stars-2026.csv",
        provider="CONTRACT_ID",
        composites={"O": ["C01", "C18", "C28"]},
        lower=["C18", "C28"],
        weights={"C01": 1, "C18": 3, "C28": 2},
    )
    assert_allclose(result.tables["measures"]["say"], [1 / 6, 1 / 2, 1 / 3])
    assert detail(result, "O").query("imputed > 0.51")["rank"].isna().all()


def test_an_unknown_score_has_no_rank_and_takes_no_place(plans):
    plans = plans.assign(n=400).astype({"a1": object})
    plans.loc[0, A] = ["NR", np.nan, np.nan, 100]
    result = run(plans, totals="n", penalty=0.5)
    scores = detail(result, "a")
    assert scores.filter(regex="rank|tier").iloc[0].isna().all()
    assert result.providers.filter(regex="^a.*rank").iloc[0].isna().all()
    assert np.isnan(result.comparisons["rank"].iloc[0])
    assert result.comparisons["reason"].iloc[0] == "Mostly imputed; did not report a measure"
    assert_allclose(scores["rank"][1:], scores["score"][1:].rank(ascending=False, method="min"))


def test_the_ranks_tried_hold_those_under_any_one_weight_doubled(plans):
    scores = detail(run(plans, scale="standard"), "a")
    for name in A:
        doubled = (standard(plans[A]).sum(axis=1) + standard(plans[name])).to_numpy()
        ranks = pd.Series(-doubled, scores.index).rank(method="min")
        assert ranks.between(scores["rank_best_scheme"], scores["rank_worst_scheme"]).all()
    assert (scores["rank_worst_scheme"] - scores["rank_best_scheme"]).median() > 10


def test_the_weights_move_the_median_hospital(real_data):
    data = pd.read_csv(real_data / "cms-hospital-star-inputs-2017.csv")
    names = list(data)[1:8]
    result = provstat.composite(data, provider="ccnid", composites={"m": names}, lower=names)
    scores = result.tables["scores"]
    assert (scores["rank_worst_scheme"] - scores["rank_best_scheme"]).median() > 98


def test_tier_changes_match_brute_force(plans):
    result = run(plans, shares=[25, 50, 25])
    scores = detail(result, "a")
    assert scores["tier"].value_counts().sort_index().tolist() == [30, 60, 30]
    weights = 2 ** np.random.default_rng(5).uniform(-1, 1, (4, 4000))
    ranks = (standard(plans[A]) @ weights).rank(ascending=False).to_numpy()
    changes = (1 + (ranks > 30) + (ranks > 90) != scores[["tier"]].to_numpy()).mean(axis=1)
    assert_allclose(scores["tier_change"], changes, atol=0.11)  # three errors of 200 draws
    listed = result.tables["tier_changes"].query("composite == 'a'")
    assert set(listed.index) == set(scores.index[scores["tier_change"] >= 0.1]) != set()


@pytest.mark.parametrize("name", ["hai_1", "Infection ratio"])
def test_widely_spread_ratios_are_not_percentages(plans, name):
    ratios = np.exp(0.7 * standard(plans["a1"]))
    plans[name] = ratios if name == "hai_1" else ratios / ratios.max()
    result = provstat.composite(plans, provider="plan", composites={"x": [name, "a2"]})
    assert result.tables["consistency"].loc["x", "scale"] == "standard deviations"


def test_shrunken_input_is_recognised_and_not_called_unadjusted(plans):
    errors = {name: f"se {name}" for name in A + B}
    plans[list(errors.values())] = 1.0
    assert not cautioned(run(plans, standard_errors=errors), "shrunken")
    result = run(plans.assign(**{"se b1": 8.0}), standard_errors=errors)
    assert cautioned(result, "'b1' vary less than their errors allow")
    assert "unadjusted" not in result.verdict + result.charts[0].title
    assert cautioned(run(plans.assign(n=20), totals="n"), "shrunken")


def test_matching_denominators_mean_the_same_patients(plans):
    plans["n"] = np.arange(120) + 200
    result = run(plans, totals="n")
    errors = np.sqrt((plans[A] * (100 - plans[A])).div(plans["n"], axis=0))
    errors *= result.tables["measures"]["weight"][A]
    assert_allclose(result.providers["a_se"] ** 2, (errors @ plans[A].corr() * errors).sum(axis=1))
    separate = run(plans, totals="n", samples="separate").providers["a_se"]
    assert_allclose(separate**2, (errors**2).sum(axis=1))


def test_measurement_error_is_the_classical_one(plans):
    result = run(plans, error="measurement", overall=OVERALL)
    whole, spread = result.tables["consistency"], result.providers[["overall", "a", "b"]].std()
    classical = spread * np.sqrt(1 - whole["alpha"])
    assert_allclose(result.providers[["overall_se", "a_se", "b_se"]].iloc[0], classical)
    stratified = 0.75**2 * (1 - whole["alpha"]["a"]) + 0.25**2 * (1 - whole["alpha"]["b"])
    assert_allclose(result.providers["overall_se"] ** 2, stratified)
    assert result.tables["scores"]["sampling_se"].isna().all()
    assert result.comparisons["low"].notna().all()


def test_measurement_error_counts_sampling_error_once(plans):
    alone = run(plans, error="measurement").providers["a_se"]
    both = run(plans.assign(n=400), error="measurement", totals="n").providers["a_se"]
    assert (both**2).mean() == pytest.approx((alone**2).mean())


def test_the_overall_score_gives_each_composite_its_say(plans):
    plans["b3"] = 100 - plans["b3"]
    result = run(plans.assign(n=400), overall=OVERALL, totals="n", lower="b3")
    found = result.providers
    assert_allclose(found["overall"], standard(found[["a", "b"]]) @ [0.75, 0.25], atol=1e-9)
    multipliers = result.tables["overall"]["weight"].to_numpy()
    assert_allclose(found["overall_se"] ** 2, found[["a_se", "b_se"]] ** 2 @ multipliers**2)
    assert result.comparisons["measure"].unique().tolist() == ["overall", "a", "b"]
    assert_allclose(result.overall[0].estimate, found["overall"])


def test_unknown_composites_and_too_few_measures_carry_into_the_overall_score(plans):
    plans.loc[0, B] = np.nan
    plans.loc[1, A[1:]] = np.nan
    plans.loc[2, A[:1]] = np.nan
    plans.loc[0, A] = plans[A].max()
    result = run(plans, overall=OVERALL)
    assert cautioned(result, "1 is unknown on a composite, including 1 of the top 10")
    found = result.providers
    assert found["overall_caution"][:3].tolist() == [
        "unknown on b",
        "too few measures; unknown on a",
        "",
    ]
    assert found["overall"][:3].isna().tolist() == [False, True, False]
    assert found["overall_rank"][:3].isna().tolist() == [False, True, False]
    assert np.isnan(run(plans, overall=OVERALL, min_measures=4).providers["overall"].iloc[2])


def test_the_number_of_imputations_moves_no_score_and_hardly_an_error(plans):
    plans.loc[:19, "a1"] = np.nan
    first, second = (detail(run(plans, imputations=m), "a")[:20] for m in (20, 200))
    assert_allclose(first["imputation_se"], second["imputation_se"], rtol=0.1)
    assert first["score"].equals(second["score"])


def test_a_gap_is_filled_by_regression_on_the_other_measures(plans):
    others = np.column_stack([np.ones(len(plans)), plans[[*A[1:], *B]]])
    slopes = np.linalg.lstsq(others[20:], plans["a1"][20:])[0]
    plans.loc[:19, "a1"] = np.nan
    result = run(plans)
    weights = result.tables["measures"]["weight"][A]
    filled = plans[A].fillna({"a1": pd.Series(others @ slopes)}) @ weights
    expected = filled + result.tables["consistency"].loc["a", "constant"]
    scores = detail(result, "a")
    # The prior, which is worth one provider, shrinks the slopes a little.
    assert_allclose(scores["score"], expected, atol=0.1 * scores["imputation_se"].max())


def test_imprecise_scores_can_be_hidden(plans):
    plans["n"] = np.where(plans.index < 10, 5, 2000)
    settings = {"totals": "n", "samples": "separate"}
    shown, hidden = run(plans, **settings), run(plans, hide_imprecise=True, **settings)
    assert detail(hidden, "a")[["score", "low", "rank", "p_value"]][:10].isna().all(axis=None)
    assert (hidden.providers["a_rating"][:10] == "unknown").all()
    assert_allclose(hidden.providers["a"][10:], shown.providers["a"][10:])
    nothing = run(plans.assign(n=2), hide_imprecise=True, overall=OVERALL, **settings)
    assert nothing.comparisons["estimate"].isna().all()


def test_the_spread_of_each_measures_errors(gappy):
    gappy["n"] = np.arange(120) + 100
    found = run(gappy, totals="n").tables["standard_errors"].loc["a2"]
    expected = np.sqrt(gappy["a2"] * (100 - gappy["a2"]) / gappy["n"]).describe()
    assert_allclose(found[1:].astype(float), expected.drop(["mean", "std"]))


def test_pooled_years_give_the_scores_of_their_summed_counts(plans):
    first, second = plans.assign(year=2023, n=100), plans.assign(year=2024, n=300)
    second[A + B] += np.random.default_rng(3).integers(-3, 4, (120, 7))
    summed = plans.assign(n=400)
    summed[A + B] = (first[A + B] + 3 * second[A + B]) / 4
    expected, both = run(summed, totals="n").providers, pd.concat([second, first])
    assert_frame_equal(run(both, totals="n", period="year").providers, expected)
    long = both.melt(["plan", "year", "n"])
    found = run(long, measure="variable", value="value", totals="n", period="year")
    assert_frame_equal(found.providers, expected)


def test_lacking_a_poor_year_gains_nothing(plans):
    poor = plans.assign(year=2020)[5:]
    poor[A + B] -= 10
    both = pd.concat([poor, plans.assign(year=2021)]).assign(se=2.0)
    pooled, alone = run(both, period="year", standard_errors="se").providers, run(plans).providers
    assert_allclose(standard(pooled["a"]), standard(alone["a"]), atol=1e-6)
    assert pooled["a_se"].iloc[0] == pytest.approx(2**0.5 * pooled["a_se"].iloc[5])


def test_stated_rates_hold():
    found = list(checks(0.1, [Design("300 providers", 300)]))
    assert len(found) == 11
    assert [each for each in found if not each.holds] == []


def test_periods_that_overlap_or_repeat_are_refused(plans):
    with pytest.raises(provstat.InputError, match="overlap"):
        run(pd.concat([plans.assign(t=x) for x in ("2019-2021", "2020-2022")]), period="t")
    with pytest.raises(provstat.InputError, match="more than one row"):
        run(pd.concat([plans.assign(t=x) for x in (2019, 2019, 2020)]), period="t")
