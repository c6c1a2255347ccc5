import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import provstat

A, B = ["a1", "a2", "a3", "a4"], ["b1", "b2", "b3"]


def run(data, **settings):
    return provstat.composite(data, **{"provider": "plan", "measures": A + B} | settings)


def named(data, **settings):
    return run(data, composites={"a": A, "b": B}, **settings)


def said(result, words):
    return any(words in note for note in result.notes)


def shares(plans):
    return (1 / plans[A].std()) / (1 / plans[A].std()).sum()


def test_the_factors_propose_the_true_groups(gappy):
    result = run(gappy)
    assert result.tables["measures"]["composite"].to_dict() == {
        **dict.fromkeys(A, "factor_1"),
        **dict.fromkeys(B, "factor_2"),
    }
    assert result.tables["contents"].loc["Factor 2", "measures"] == "b1, b2 and b3"
    first = [f"factor_{each}{end}" for each in "12" for end in ("", "_se", "_rating")]
    assert list(result.providers)[:6] == first
    assert list(result.tables["loadings"]) == ["factor_1", "factor_2"]


def test_a_score_is_the_weighted_mean_with_lower_reversed(plans):
    expected = plans[A] @ shares(plans)
    plans["a4"] = 100 - plans["a4"]
    result = named(plans, lower="a4")
    assert_allclose(result.providers["a"], expected)
    assert (result.tables["measures"]["item_total"] > 0.5).all()


def test_alpha_is_standardised_by_default_and_raw_with_equal_weights(plans):
    for weighting, matrix in (("provider_sd", plans[A].corr()), ("equal", plans[A].cov())):
        alpha = named(plans, weighting=weighting).tables["consistency"].loc["a", "alpha"]
        assert alpha == pytest.approx(4 / 3 * (1 - np.trace(matrix) / matrix.sum().sum()))


def test_each_weighting_scheme(plans):
    plans["n"] = 200
    mean, sd = plans[A].mean(), plans[A].std()
    noise = (plans[A] * (100 - plans[A]) / 200).mean()
    own = dict(zip(A + B, [1, 2, 3, 4, 1, 1, 1], strict=True))
    for settings, weights in [
        ({"weighting": "equal"}, sd * 0 + 1),
        ({"weighting": "respondent_sd"}, (mean * (100 - mean)) ** -0.5),
        ({"weighting": "reliability"}, (1 - noise / sd**2) / sd),
        ({"weights": own}, pd.Series(own)[A] / sd),
    ]:
        scores = named(plans, totals="n", **settings).providers["a"]
        assert_allclose(scores, plans[A] @ weights / weights.sum())


def test_schemes_are_compared_by_correlation_and_rank(plans):
    default, equal = named(plans), named(plans, weighting="equal").providers
    row = default.tables["weighting"].query("scheme == 'provider_sd' and other == 'equal'").loc["a"]
    assert row["correlation"] == pytest.approx(default.providers["a"].corr(equal["a"]))
    assert row["largest_move"] == (default.providers["a_rank"] - equal["a_rank"]).abs().max()


def test_measures_in_other_units_give_a_mean_of_z_scores(plans):
    plans["a1"] *= 1000
    expected = ((plans[A] - plans[A].mean()) / plans[A].std()).mean(axis=1)
    assert_allclose(named(plans).providers["a"], expected, atol=1e-12)
    assert_allclose(named(plans, weighting="equal").providers["a"], expected, atol=1e-12)


def test_ratios_are_not_taken_for_percentages(plans):
    plans[A] = 1 + (plans[A] - plans[A].mean()) / 100
    assert named(plans).tables["consistency"]["scale"].tolist() == [
        "standard deviations",
        "0 to 100",
    ]


@pytest.mark.parametrize("weighting", ["provider_sd", "equal"])
def test_a_percentage_may_arrive_in_any_form(gappy, weighting):
    gappy["a4"] = ((gappy["a4"] - 10) / 10).round(1)  # a low rate, such as 3.2%
    as_text, as_fraction = gappy.copy(), gappy.copy()
    for name in ("a1", "a4", "b2"):
        as_text[name] = gappy[name].map("{:g}%".format, na_action="ignore")
        as_fraction[name] = gappy[name] / 100
    expected = named(gappy, weighting=weighting).providers
    assert expected["a"].between(0, 100).all()
    assert_frame_equal(named(as_text, weighting=weighting).providers, expected)
    assert_frame_equal(named(as_fraction, weighting=weighting).providers, expected)


@pytest.mark.parametrize(("value_unit", "error_unit"), [(1, 1), (0.01, 0.01), (0.01, 1)])
def test_three_ways_to_give_sampling_error_agree(plans, value_unit, error_unit):
    plans["n"] = np.arange(120) * 5 + 200
    errors = np.sqrt((plans[A] * (100 - plans[A])).div(plans["n"], axis=0))
    expected = np.sqrt(errors**2 @ shares(plans) ** 2)
    for name in A:
        plans[f"se {name}"] = errors[name] * error_unit
        plans[f"low {name}"] = (plans[name] - 1.959964 * errors[name]) * error_unit
        plans[f"high {name}"] = (plans[name] + 1.959964 * errors[name]) * error_unit
        plans[name] *= value_unit
    columns = {kind: {name: f"{kind} {name}" for name in A} for kind in ("se", "low", "high")}
    for settings in (
        {"totals": "n", "samples": "separate"},
        {"standard_errors": columns["se"]},
        {"interval_low": columns["low"], "interval_high": columns["high"]},
    ):
        assert_allclose(named(plans, **settings).providers["a_se"], expected, rtol=1e-6)


def test_without_sampling_error_no_significance_is_claimed(gappy):
    gappy.loc[0, A] = np.nan
    result = named(gappy)
    assert set(result.providers["a_rating"]) == {"not tested", "unknown"}
    assert result.tables["scores"]["p_value"].isna().all()
    assert "no intervals" in result.verdict
    scores = result.tables["scores"].query("composite == 'a'")
    assert ((scores["imputation_se"] > 0).to_numpy() == gappy[A].isna().any(axis=1)).all()
    assert scores[["low", "high", "rank_low", "rank_high"]].isna().all(axis=None)
    assert result.providers["a_se"].isna().all()
    assert result.comparisons[["low", "high"]].isna().all(axis=None)
    assert all(each.low is None for each in result.charts[0].series)


def test_unknown_never_reads_as_average(plans):
    plans["n"] = 400.0
    plans.loc[:3, A] = plans[A].mean().round().to_numpy()
    plans.loc[1, "n"] = 5
    plans.loc[2, A[:3]] = np.nan
    plans.loc[3, "n"] = np.nan
    plans.loc[4, [*A, "n"]] = [20, 10, 20, 5, 10]
    plans.loc[5, A] += 20
    result = named(plans, totals="n")
    assert result.providers[["a_rating", "a_caution"]][:6].to_numpy().tolist() == [
        ["not different", ""],
        ["unknown", "too imprecise"],
        ["unknown", "mostly imputed"],
        ["not tested", ""],
        ["below average", "too imprecise"],
        ["above average", ""],
    ]
    assert said(result, "'a' is not tested for 1 provider")


def test_neither_order_nor_seed_changes_a_score_rank_or_rating(gappy):
    first = named(gappy).providers
    assert_frame_equal(named(gappy.sample(frac=1, random_state=1), measures=B + A).providers, first)
    assert_frame_equal(named(gappy, seed=2).providers, first)


def test_long_input_gives_the_same_as_wide(gappy):
    gappy["n"] = 300
    wide = named(gappy, totals="n").providers
    gappy["a1"] /= 100
    long = gappy.melt(["plan", "n"]).dropna().sample(frac=1, random_state=1)
    found = named(long, measures=None, measure="variable", value="value", totals="n")
    assert_frame_equal(found.providers, wide)


def test_in_long_input_all_measures_can_be_reversed_at_once(plans):
    long = named(plans.melt("plan"), measure="variable", value="value", lower="value")
    assert_allclose(long.providers["a"], 100 - named(plans).providers["a"])


def test_a_national_row_is_not_a_provider(plans):
    expected = named(plans[1:]).providers
    plans.loc[0, "plan"] = "National"
    with pytest.raises(provstat.InputError, match=r"'National' .* may be a total"):
        named(plans)
    plans.loc[0, A + B] = plans[A + B][1:].mean().round()
    assert_frame_equal(named(plans).providers, expected)
    assert_frame_equal(
        named(plans.melt("plan"), measure="variable", value="value").providers, expected
    )


def test_a_provider_with_no_data_gets_no_score(gappy):
    gappy.loc[7, A + B] = np.nan
    result = run(gappy)
    assert "P007" not in result.providers.index
    assert result.excluded["reason"].tolist() == ["No data on any measure, so no score"]


def test_a_sparse_measure_is_left_out_unless_it_is_named(plans):
    plans.loc[:42, "a4"] = np.nan
    result = run(plans)
    assert "a4" not in result.tables["loadings"].index
    assert said(result, "over 35% of providers lack them: 'a4' (36%)")
    assert "a4" in named(plans).tables["loadings"].index
    assert "a4" in run(plans, max_missing=0.4).tables["loadings"].index
    plans.loc[0, "a4"] = 40
    assert "a4" in run(plans).tables["loadings"].index


@pytest.fixture
def withholding(plans):
    worst = plans["a2"].nsmallest(15).index
    plans["a1"] = plans["a1"].astype(object)
    plans.loc[worst[:10], "a1"] = "Declined"
    plans.loc[worst[10:], "a1"] = "NR"
    plans.loc[plans["a2"].nlargest(4).index, "a1"] = "Too few to report"
    return plans


def test_gaps_are_counted_by_kind_and_non_reporters_compared(withholding):
    result = named(withholding, not_reported="declined")
    gaps = result.tables["gaps"].loc["a1"]
    assert gaps[["reported", "not_applicable", "not_reported"]].tolist() == [101, 4, 15]
    check = result.tables["non_reporting"].loc["a1"]
    assert check["not_reported"] < -0.5 < 0 < check["not_applicable"]
    assert check["not_reported_p"] < 0.001
    imputed = result.tables["imputed"].loc["a1"]
    assert imputed["not_reported_mean"] < imputed["observed_mean"] < imputed["not_applicable_mean"]
    assert result.providers["not_reported"].sum() == 15
    assert any("1 indicator of non-reporting" in sentence for sentence in result.method)


def test_the_penalty_lowers_only_those_who_withheld(withholding):
    result = named(withholding, not_reported="Declined", penalty=0.5)
    a1 = result.tables["measures"].loc["a1"]
    expected = result.providers["not_reported"] * 0.5 * a1["sd"] * a1["weight"]
    assert_allclose(result.providers["a"] - result.providers["a_penalised"], expected)


def test_families_set_the_indicators(withholding):
    withholding["a3"] = withholding["a3"].astype(object).mask(withholding.index < 12, "NR")
    result = named(withholding, not_reported="Declined", families={"x": ["a1"], "y": ["a3"]})
    assert any("2 indicators" in sentence for sentence in result.method)


def test_imputed_percentages_stay_on_the_scale(plans):
    plans[B] = (plans[B] + [20, 25, 35]).clip(upper=100)
    plans.loc[plans["b1"] == 100, "b2"] = np.nan
    assert named(plans).providers["b"].max() <= 100 + 1e-9


def test_a_measure_that_runs_the_wrong_way_is_pointed_out(plans):
    plans["a4"] = 100 - plans["a4"]
    assert "'a4' runs against its score" in named(plans).verdict
    proposed = run(plans)
    assert said(proposed, "'a4' ran against")
    assert "a4" not in proposed.tables["measures"].index


def test_by_runs_each_group_even_if_one_lacks_the_phrase(withholding):
    withholding["half"] = np.where(withholding["a2"] < 55, "low", "high")
    result = named(withholding, not_reported="Declined", by="half")
    assert len(result.providers) == 120


@pytest.fixture
def survey():
    """Synthetic answers from 40 plans that differ only in their members' age."""
    random = np.random.default_rng(3)
    plan = np.repeat(np.arange(40), 80)
    age = 50 + plan + random.normal(0, 8, len(plan))
    mood = 0.05 * (age - 70) + random.normal(size=len(plan))
    frame = pd.DataFrame({"plan": plan, "age": age})
    for name in B:
        frame[name] = 5 + mood + 0.6 * random.normal(size=len(plan))
    return frame


def test_respondents_share_their_errors(survey):
    result = run(survey, measures=B, respondents=True, weighting="respondent_sd")
    weights = result.tables["measures"]["weight"]
    assert_allclose(weights * survey[B].std(), (weights * survey[B].std()).mean())
    expected = (survey[B] @ weights).groupby(survey["plan"]).apply(stats.sem)
    assert_allclose(result.providers["factor_1_se"], expected)


def test_case_mix_adjustment_removes_differences_due_to_age(survey):
    survey.loc[::3, "b2"] = np.nan
    survey.loc[5:79, "b3"] = np.nan
    settings = {"measures": B, "composites": {"b": B}}
    crude = run(survey, respondents=True, **settings)
    adjusted = run(survey, covariates="age", **settings)
    assert (crude.tables["scores"]["p_value"] < 0.05).sum() > 25
    assert (adjusted.tables["scores"]["p_value"] < 0.05).sum() <= 5
    assert adjusted.tables["gap_marks"]["gaps"].to_dict() == {"fewer than 10 answers": 1}
    assert "unadjusted" in crude.verdict
    assert "case-mix adjusted" in adjusted.verdict


def test_answers_may_be_words(survey):
    codes = survey[B].apply(lambda item: pd.qcut(item, 4, labels=False) + 1.0)
    codes["b3"] = (codes["b3"] > 2) * 1.0
    codes.loc[::7, "b1"] = np.nan
    words = codes.replace({1: "Never", 2: "Sometimes", 3: "Usually", 4: "Always"})
    words = words.fillna("Don't know").assign(b3=codes["b3"].map({0: "No", 1: "Yes"}))
    first, second = (
        run(each.assign(plan=survey["plan"]), measures=B, respondents=True).providers
        for each in (codes, words)
    )
    assert_frame_equal(first, second)


def test_the_example_shows_what_its_walkthrough_says():
    example = provstat.ANALYSES["composite"].example()
    result = provstat.composite(example.data, **example.settings)
    proposed = result.tables["communalities"]["factor"]
    pairs = set(zip(result.tables["measures"]["composite"], proposed, strict=True))
    assert len(pairs) == proposed.nunique() == 2
    assert result.tables["consistency"]["unknown"].all()


def test_the_star_ratings(real_data):
    clinical = ["C01", "C02", "C11", "C12", "C14"]
    experience = [f"C{number}" for number in range(22, 28)]
    settings = {"provider": "CONTRACT_ID", "measures": clinical + experience}
    path = real_data / "cms-ma-stars-2026.csv"
    summary = provstat.composite(path, **settings).summary
    assert (summary["providers_scored"], summary["providers_complete"]) == (555, 355)

    groups = {"clinical": clinical, "experience": experience}
    result = provstat.composite(path, **settings, composites=groups, factors=2, complete_only=True)
    loadings = result.tables["loadings"].rename(index=lambda name: name[:3])
    assert_allclose(
        loadings.loc[["C01", "C11", "C22", "C26"]],
        [[0.854, -0.088], [0.841, -0.238], [-0.193, 0.943], [0.477, 0.388]],
        atol=0.0005,
    )
    assert_allclose(result.tables["consistency"]["alpha"], [0.885889, 0.867126], atol=1e-6)
    assert len(result.providers) == 355


def test_a_whole_composite_that_runs_the_wrong_way_is_pointed_out(plans):
    plans[B] = 130 - plans[B] - plans[["a1"]].to_numpy() / 2 + 20
    groups = {"care": A, "harm": B}
    wrong = provstat.composite(plans, provider="plan", composites=groups)
    right = provstat.composite(plans, provider="plan", composites=groups, lower=B)
    assert "check the direction of 'harm'," in wrong.verdict
    assert "direction" not in right.verdict


def test_the_interval_of_a_percentage_stays_on_its_scale(plans):
    plans.loc[0, A], plans.loc[1, A] = 100, 0
    result = provstat.composite(plans.assign(n=20), provider="plan", measures=A, totals="n")
    scores = result.tables["scores"]
    assert (scores["low"].min(), scores["high"].max()) == (0, 100)
