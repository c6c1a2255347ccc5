"""What the analysis says about rows of patients."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

from provstat import progress
from provstat.analyses.dominance import Dominance
from provstat.tables import read_table

OUTCOMES = ["Oxford score", "Length of stay", "Readmitted"]
SIGNS = np.array([1, -1, -1])


def draws(result, provider, seed=0):
    """The provider's effects, signed so that more is better."""
    own = result.tables["posteriors"].loc[provider]
    covariance = own.filter(like="covariance: ").to_numpy()
    return np.random.default_rng(seed).multivariate_normal(own["mean"], covariance, 200_000) * SIGNS


def test_chances_are_the_papers_simulation(by_paper):
    for provider in by_paper.providers.index[[6, 8, -7]]:
        row, effects = by_paper.providers.loc[provider], draws(by_paper, provider)
        assert row["p_dominant"] == pytest.approx((effects > 0).all(axis=1).mean(), abs=0.004)
        assert row["p_dominated"] == pytest.approx((effects < 0).all(axis=1).mean(), abs=0.004)
        assert row["held_back_by"] == OUTCOMES[(effects.mean(0) / effects.std(0)).argmin()]


@pytest.mark.parametrize(("rate_by", "suffix"), [("cautious", "_cautious"), ("paper", "")])
def test_all_that_is_said_follows_one_kind_of_chance(rate_by, suffix, hips, run):
    result = run(hips[hips["Hospital"] < "H21"], rate_by=rate_by, threshold=0.8)
    providers, counts = result.providers, result.tables["approaches"].loc[0.8]
    assert list(providers.columns[:3]) == ["p_dominant", "p_dominated", "status"]
    assert not (providers["p_dominant"] >= 0.8).equals(providers["p_dominant_cautious"] >= 0.8)
    first, chances = result.charts[0], result.charts[3]
    for place, status in enumerate(["dominant", "dominated"]):
        stated = providers[f"p_{status}{suffix}"]
        assert (providers["status"] == status).equals(stated >= 0.8)
        number = (stated >= 0.8).sum()
        assert result.summary[status] == counts[f"{'cautious' if suffix else 'full'}_{status}"]
        assert result.summary[status] == number
        assert (
            f"{number} {'are' if number > 1 else 'is'} {['better', 'worse'][place]}"
            in result.verdict
        )
        assert set(first.series[1 + place].providers) == set(stated.index[stated >= 0.8])
        assert chances.series[place].y.tolist() == stated.tolist()
    assert all(f"'{name}'" in result.verdict for name in OUTCOMES)


def test_the_overall_comparison_is_the_status(hips):
    example = Dominance.example()
    found = Dominance(**example.settings).run(read_table(hips))
    (overall,), providers = found.overall, found.exhibits["providers"].frame
    words = {"dominant": "better", "dominated": "worse", "non-comparable": "similar"}
    assert (
        overall.verdicts.tolist()
        == providers["status_cautious"][overall.providers].map(words).tolist()
    )


def test_table_four(by_paper):
    counts = by_paper.tables["approaches"]
    sure = by_paper.tables["estimates"].groupby("provider")["p_better"].min() >= 1 - 0.1 / 3
    assert counts.loc[0.9, "intermediate_dominant"] == sure.sum()
    assert (counts["intermediate_dominated"] <= counts["full_dominated"]).all()


@pytest.mark.parametrize("last", ["H06", "H36"])
def test_estimate_interval_and_verdict_agree(last, hips, run):
    rows = run(hips[hips["Hospital"] <= last]).comparisons
    assert ((rows["low"] < rows["estimate"]) & (rows["estimate"] < rows["high"])).all()
    above, below = rows["low"] > rows["benchmark"], rows["high"] < rows["benchmark"]
    higher = rows["better"] == "higher"
    assert (rows["verdict"] == "better").equals(above.where(higher, below))
    assert (rows["verdict"] == "worse").equals(below.where(higher, above))


def test_a_logged_outcome_is_reported_as_an_ordinary_mean(hips, usual):
    stays = usual.tables["estimates"].query("outcome == 'Length of stay'")
    pooled = np.average(stays["estimate"], weights=stays["patients"])
    assert pooled == pytest.approx(hips["Length of stay"].mean(), rel=0.01)


def test_profiles_hold_the_sizes_of_differences(usual):
    rows = usual.comparisons.set_index(["measure", "provider"])
    for name, sign in zip(OUTCOMES, SIGNS, strict=True):
        profiles = usual.tables["profiles"]
        gaps = (rows["estimate"] - rows["benchmark"])[name][profiles.index]
        assert profiles[f"difference: {name}"].tolist() == pytest.approx(gaps)
        assert np.corrcoef(profiles[f"lead: {name}"], sign * gaps)[0, 1] > 0.95
        assert 0.6 < profiles[f"lead: {name}"].std() < 1


def test_a_category_with_no_events_counts_for_almost_nothing(hips, run):
    odd = (hips["Readmitted"] == "No") & (hips["Age"] > 85)
    result = run(hips.assign(Sex=hips["Sex"].mask(odd, "Other")))
    assert result.summary["patients"] == len(hips)
    assert any("'Sex: Other'" in note and "never or always" in note for note in result.notes)
    without = run(
        hips.assign(Sex=hips["Sex"].mask(odd, "Other"), Readmitted=hips["Readmitted"].mask(odd))
    )
    chances = without.providers["p_dominant"][result.providers.index]
    assert result.providers["p_dominant"].tolist() == pytest.approx(chances, abs=0.01)


def test_the_univariate_approach_is_three_separate_analyses(hips, run, usual):
    alone = [
        run(hips, higher=["Oxford score"], lower=[], log=[]),
        run(hips, higher=[], lower=["Length of stay"]),
        run(hips, higher=[], lower=["Readmitted"], log=[]),
    ]
    least = pd.concat([each.providers["p_dominant"] for each in alone], axis=1).min(axis=1)
    counts = usual.tables["approaches"]["univariate_dominant"]
    assert counts.tolist() == [(least >= 1 - (1 - level) / 3).sum() for level in counts.index]


def test_order_units_and_direction(hips, run, usual):
    shuffled = run(hips.sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(shuffled.providers, usual.providers, atol=1e-7)
    rescaled = hips.assign(
        **{"Oxford score": 5e6 - 1e5 * hips["Oxford score"], "Age": hips.Age / 1e6}
    )
    turned = run(rescaled, higher=[], lower=OUTCOMES).providers
    assert turned["p_dominant"].tolist() == pytest.approx(usual.providers["p_dominant"], abs=1e-5)
    opposite = run(hips, higher=OUTCOMES[1:], lower=OUTCOMES[:1]).providers
    expected = usual.providers.loc[opposite.index, "p_dominated"]
    assert opposite["p_dominant"].tolist() == pytest.approx(expected, abs=1e-3)


def test_a_percentile_moves_the_benchmark_towards_better(hips, run, usual):
    result = run(hips, percentile=75)
    bar = ndtri(0.75) * usual.tables["outcomes"]["provider_sd"].to_numpy()
    provider = result.providers.index[1]
    expected = (draws(usual, provider) > bar).all(axis=1).mean()
    assert result.providers.loc[provider, "p_dominant"] == pytest.approx(expected, abs=0.004)
    assert "percentile 75" in result.verdict


def test_targets_at_a_providers_own_estimates_leave_it_at_evens(hips, run, usual):
    own = usual.tables["estimates"].loc["H05"].set_index("outcome")["estimate"]
    result = run(hips, benchmark=own.to_dict())
    assert result.tables["estimates"].loc["H05", "p_better"].tolist() == pytest.approx(
        [0.5] * 3, abs=0.01
    )
    assert result.tables["outcomes"]["benchmark"].tolist() == pytest.approx(own)


def test_bounds_on_trade_offs_are_in_the_outcomes_own_units(hips, run, usual):
    worth = {"Oxford score": 1, "Length of stay": [0.5, 2], "Readmitted": [0.1, 0.4]}
    result = run(hips, worth=worth)
    days, rate = usual.tables["outcomes"]["average"].iloc[1:]
    points = 100 * (ndtr(ndtri(rate) + 1e-4) - rate) / 1e-4  # per probit, near enough
    provider = result.providers.index[12]
    gains = draws(usual, provider) * [1, days, points]
    worst = np.minimum(gains * [1, 0.5, 0.1], gains * [1, 2, 0.4]).sum(axis=1)
    chances = result.providers["p_dominant"]
    assert chances[provider] == pytest.approx((worst > 0).mean(), abs=0.005)
    assert (chances >= usual.providers["p_dominant"][chances.index] - 1e-3).all()
    assert result.summary["dominant"] > usual.summary["dominant"]


def test_pairs(hips, run, usual):
    pairs = (
        run(hips, compare=["h34", "H03", "H24"], rate_by="paper")
        .tables["pairs"]
        .set_index("other", append=True)
    )
    expected = (draws(usual, "H34") > draws(usual, "H24", seed=1)).all(axis=1).mean()
    assert len(pairs) == 6
    assert pairs.loc[("H34", "H24"), "p_dominates"] == pytest.approx(expected, abs=0.004)
    assert pairs.loc[("H24", "H34"), "p_dominated"] == pytest.approx(expected, abs=0.004)
    assert len(run(hips, compare=["H34"]).tables["pairs"]) == 35


def test_characteristics_count_each_provider_once(hips, usual):
    dominant = hips[hips["Hospital"].isin(usual.providers.query("status == 'dominant'").index)]
    table = usual.tables["characteristics"]
    specialist = dominant.groupby("Hospital")["Hospital type"].first() == "Specialist"
    assert table.loc["Hospital type: Specialist", "dominant_mean"] == specialist.mean()
    sizes = dominant["Hospital"].value_counts()
    assert table.loc["Patients", "dominant_sd"] == pytest.approx(sizes.std())


def test_transforms_and_derived_terms_equal_columns_made_by_hand(hips, run):
    stay, age = hips["Length of stay"], hips["Age"]
    made = hips.assign(
        **{"Length of stay": np.log(stay.clip(upper=stay.quantile(0.9)))},
        square=(age - age.mean()) ** 2,
        mean=age.groupby(hips["Hospital"]).transform("mean"),
    )
    own = {"Oxford score": ["Age"], "Readmitted": ["Sex"]}
    options = {"top_code": {"Length": 90}, "squares": ["Age"], "provider_means": ["Age"]}
    found = run(hips, covariates=own, **options)
    own["Oxford score"] += ["square", "mean"]
    expected = run(made, covariates=own, log=[], continuous=["Length"])
    coefficients = found.tables["coefficients"]
    assert coefficients["estimate"].tolist() == pytest.approx(
        expected.tables["coefficients"]["estimate"]
    )
    assert coefficients["term"].tolist()[1:4] == ["Age", "Age, squared", "Age, provider mean"]
    assert "unadjusted 'Length of stay'" in found.verdict
    assert all("partly adjusted" in chart.title for chart in found.charts[:-3])


def test_charts_mark_the_groups_and_profile_the_chosen_provider(hips, run):
    result = run(hips, highlight="H34")
    panel, _, _, _, profile, region, *distributions = result.charts
    assert len(distributions) == 3
    edge = region.series[1].x
    row = (
        result.tables["estimates"]
        .loc["H34"]
        .set_index("outcome")
        .loc[region.x.title.split(" (")[0]]
    )
    assert edge.min() < row["low"] < row["high"] < edge.max()
    dominant = next(each for each in panel.series if each.name == "Better on all 3 outcomes")
    assert set(dominant.providers) == set(result.providers.query("status == 'dominant'").index)
    own = result.providers.loc[dominant.providers]
    assert dominant.y.tolist() == own["estimate: Length of stay"].tolist()
    assert panel.y.title == "Length of stay (mean; lower is better)"
    assert "bottom right is best" in panel.title
    leads = result.tables["profiles"].loc["H34"].filter(like="lead: ")
    assert profile.series[0].values.tolist() == leads.tolist()
    assert re.fullmatch(r"Readmitted: \d+\.\d+% against \d+\.\d+%", profile.categories[2])
    weakest = result.providers.loc["H34", "held_back_by"]
    assert profile.title.startswith(f"Profile of H34: held back by {weakest}")


def test_a_provider_with_no_data_on_an_outcome_is_not_judged(hips, run, usual):
    best = usual.providers.index[0]
    result = run(hips.assign(Readmitted=hips["Readmitted"].mask(hips["Hospital"] == best)))
    assert result.providers.loc[best, "status"] == "incomplete"
    assert result.verdict.startswith("Of 35 providers with data on every outcome")


def test_identical_providers_are_all_non_comparable(hips, run):
    one = hips[hips["Hospital"] == "H01"]
    result = run(pd.concat([one.assign(Hospital=name) for name in "ABCDEFGH"], ignore_index=True))
    assert not result.tables["outcomes"]["provider_sd"].any()
    assert not result.providers[["p_dominant", "p_dominated"]].to_numpy().any()
    assert any("no more than chance" in note for note in result.notes)


def test_with_few_providers_the_cautious_chances_are_less_bold(hips, run):
    result = run(hips[hips["Hospital"] < "H08"])
    chances = result.providers
    assert any("nearly singular" in note for note in result.notes)
    assert chances["p_dominant_cautious"].max() < chances["p_dominant"].max() - 0.01


def test_pairs_of_outcomes_that_say_nothing_of_their_correlation_are_noted(hips, run):
    died = (hips["Readmitted"] == "No") & (np.arange(len(hips)) % 40 == 0)
    result = run(hips.assign(Died=died), lower=[*OUTCOMES[1:], "Died"])
    assert any("'Readmitted' and 'Died' have no joint events" in note for note in result.notes)
    stay = hips["Length of stay"].where(hips["Oxford score"].isna())
    apart = run(hips.assign(**{"Length of stay": stay}))
    assert np.isnan(apart.tables["patient_correlation"].loc["Oxford score", "Length of stay"])


def test_a_long_fit_reports_progress(hips, run):
    heard = []
    with progress.listening(lambda name, done, steps: heard.append((name, done))):
        run(hips)
    assert ("Fitting the joint model", 3) in heard
