import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import provstat
from provstat import InputError
from provstat.methods.midrange import spread

COUNTS = {"provider": "id", "events": "deaths", "total": "cases"}


def test_box_1():
    frame = pd.DataFrame({"id": range(1000), "deaths": np.repeat([0, 1, 2], [300, 400, 300])})
    summary = provstat.midrange(frame.assign(cases=2), **COUNTS).summary
    assert summary["sd"] == pytest.approx(1.106503, abs=1e-6)
    assert [summary["low"], summary["high"]] == pytest.approx([0.103, 0.897], abs=5e-4)


def test_the_papers_ratios_and_midranges():
    ratios = np.exp(spread.centile_gap([0.199, 0.310, 0.695], 2.5, 97.5))
    assert [f"{ratio:.3g}" for ratio in ratios] == ["2.18", "3.37", "15.2"]
    # The printed means may be out by 0.005 and the SDs by 0.0005, which is 0.6% of a rate.
    for mean, sd, printed in [(-9.98, 0.199, [3.12, 6.82]), (-9.10, 0.310, [6.07, 20.5])]:
        found = np.exp(mean + spread.centile_gap(sd, 50, 97.5) * np.array([-1, 1])) * 1e5
        assert found == pytest.approx(printed, rel=0.006)


def test_figures_follow_their_definitions(hospitals):
    hospitals.loc[0, "deaths"] = 0
    result = provstat.midrange(hospitals, **COUNTS, centiles=[25, 75])
    found, deaths, cases = result.summary, hospitals["deaths"], hospitals["cases"]
    truth = stats.norm(found["mean"], found["sd"])
    assert [found["low"], found["high"]] == pytest.approx(special.expit(truth.ppf([0.25, 0.75])))
    assert found["observed_high"] == pytest.approx((deaths / cases).quantile(0.75))
    assert found["ratio"] == pytest.approx(np.exp(truth.ppf(0.75) - truth.ppf(0.25)))
    # Between the quartiles, the flattest shape that is allowed for is 13% wider than the normal.
    assert 1 < np.log(found["ratio_high"]) / (1.3489795 * found["sd_high"]) < 1.13
    assert found["low_low"] < found["low"] < found["low_high"] < found["high_low"] < found["high"]
    pairs = np.abs(np.diff(truth.rvs((2, 200_000), random_state=1), axis=0))
    assert found["median_ratio"] == pytest.approx(np.exp(np.median(pairs)), rel=0.005)
    assert found["icc"] == pytest.approx(truth.var() / (truth.var() + stats.logistic.var()))
    shrunken = result.providers["shrunken"]
    variances = truth.var() + 1 / (cases.to_numpy() * shrunken * (1 - shrunken))
    weighted = np.average(variances, weights=variances**-2.0)
    assert found["share_real"] == pytest.approx(truth.var() / weighted, rel=1e-3)
    assert found["p_value"] == pytest.approx(
        stats.chi2.sf(found["likelihood_ratio"], 1) / 2, 1e-9, 0
    )
    typical = sorted(cases)[19]
    chance = stats.binom(typical, found["median"]).ppf([0.25, 0.75]) / typical
    assert [found["chance_low"], found["chance_high"]] == pytest.approx(chance)
    assert result.tables["centiles"].loc[75, "true"] == found["high"]


def test_provider_table(hospitals):
    result = provstat.midrange(hospitals, **COUNTS, better="lower")
    table, median = result.providers, result.summary["median"]
    assert list(table)[:3] == ["observed", "shrunken", "reliability"]
    assert ((table["shrunken"] - median) / (table["observed"] - median)).between(0, 1).all()
    assert table["shrunken"].between(table["shrunken_low"], table["shrunken_high"]).all()
    assert table["rank"].between(table["rank_low"], table["rank_high"]).all()
    assert table["rank"].idxmin() == table["shrunken"].idxmin()
    assert provstat.midrange(hospitals, **COUNTS).providers["rank"].equals(41 - table["rank"])


def test_the_chart_lays_the_fitted_distribution_over_the_observed(hospitals):
    result = provstat.midrange(hospitals, **COUNTS)
    chart = result.charts[0]
    inner = [float(label.split("–")[0].rstrip("%+")) / 100 for label in chart.categories[1:]]
    observed, fitted = (bars.values for bars in chart.series)
    edges = [0, *inner, 1]
    assert list(observed) == list(np.histogram(result.providers["observed"], edges)[0])
    below = stats.norm.cdf(special.logit(edges), result.summary["mean"], result.summary["sd"])
    assert fitted == pytest.approx(40 * np.diff(below))


def test_no_variation_beyond_chance_is_a_plain_answer(hospitals):
    result = provstat.midrange(hospitals.assign(deaths=hospitals["cases"] // 10), **COUNTS)
    assert "no variation beyond chance" in result.verdict
    assert result.summary["sd"] == result.summary["sd_low"] == 0 < result.summary["sd_high"]
    assert result.providers["rank"].isna().all()
    assert set(result.providers["rank_high"]) == {40}


def test_fewer_than_30_providers_get_a_caution(hospitals):
    assert "fewer than 30" in provstat.midrange(hospitals[:29], **COUNTS).notes[0]
    assert not provstat.midrange(hospitals[:30], **COUNTS).notes


def test_case_mix_explains_differences_that_are_not_the_providers(patients):
    crude = provstat.midrange(patients, provider="id", events="died").summary
    result = provstat.midrange(patients, provider="id", events="died", covariates=["age"])
    assert crude["sd"] > 0.6 > 0.3 > result.summary["sd"]
    assert result.summary["median"] == pytest.approx(patients["died"].mean(), abs=0.005)
    assert result.providers["adjusted"].std() < result.providers["observed"].std() / 2
    assert result.tables["coefficients"].loc["age", "estimate"] == pytest.approx(0.1, abs=0.02)


def test_a_category_with_no_events_does_not_disturb_the_sd(patients):
    spared = (patients.index % 20 == 0) & (patients["died"] == 0)
    patients["ward"] = np.where(spared, "day case", "inpatient")
    result = provstat.midrange(patients, provider="id", events="died", covariates=["ward"])
    without = provstat.midrange(patients[~spared], provider="id", events="died")
    assert result.summary["sd"] == pytest.approx(without.summary["sd"], abs=1e-4)
    assert sum("'ward: day case' cannot be estimated" in note for note in result.notes) == 1


def test_scores_have_differences_in_place_of_ratios(patients):
    found = provstat.midrange(patients, provider="id", score="score", covariates=["age"]).summary
    assert found["sd_low"] < 2 < found["sd_high"]
    assert found["mean"] == pytest.approx(patients["score"].mean())
    assert found["difference"] == pytest.approx(found["high"] - found["low"])
    assert np.isnan(found["ratio"])


@pytest.mark.parametrize("centiles", [[0.025, 0.975], [50], [0, 100], [25, 150]])
def test_unusable_centiles_are_refused(hospitals, centiles):
    with pytest.raises(InputError, match="percentages"):
        provstat.midrange(hospitals, **COUNTS, centiles=centiles)


def two_periods(earlier, later, seed=6):
    random = np.random.default_rng(seed)
    truth = random.multivariate_normal([-2, -2], [[0.09, 0.072], [0.072, 0.09]], 300).T.ravel()
    frame = pd.DataFrame({"id": np.tile(np.arange(300), 2), "cases": 100})
    frame["when"] = np.repeat([earlier, later], 300)
    return frame.assign(deaths=random.binomial(100, special.expit(truth)))


def test_chance_hides_the_correlation_between_periods():
    frames = [two_periods("2023", "2024", seed) for seed in range(16)]
    found = pd.DataFrame(provstat.midrange(x, **COUNTS, period="when").summary for x in frames)
    assert found["observed_correlation"].max() < 0.6
    # One estimate has a standard error of about 0.1, so this is three of their mean's.
    assert found["true_correlation"].mean() == pytest.approx(0.8, abs=0.075)


def test_two_periods_report_on_one_and_pair_the_providers():
    frame = two_periods("2023", "2024").drop(index=[0, 599])
    result = provstat.midrange(frame, **COUNTS, period="when")
    found, wide = result.summary, frame.pivot(index="id", columns="when", values="deaths")
    assert found["observed_correlation"] == pytest.approx(wide.corr().iloc[0, 1])
    assert (
        found["true_correlation_low"] < found["true_correlation"] <= found["true_correlation_high"]
    )
    assert found["paired_providers"] == len(result.charts[-1].series[0].x) == 298
    alone = provstat.midrange(frame, **COUNTS, where={"when": "2024"})
    assert found["sd"] == alone.summary["sd"]
    swapped = provstat.midrange(frame, **COUNTS, period="when", current=2023).summary
    assert swapped["sd"] == found["previous_sd"]
    assert swapped["true_correlation"] == pytest.approx(found["true_correlation"], abs=1e-4)


@pytest.mark.parametrize(
    "names", [("Q4 2023", "Q1 2024"), ("Before", "After"), ("9", "10"), ("Mar 24", "Apr 24")]
)
def test_the_later_period_is_reported(names):
    result = provstat.midrange(two_periods(*names)[::-1], **COUNTS, period="when")
    assert f"These figures are for {names[1]}" in result.verdict


def test_period_needs_two_values():
    with pytest.raises(InputError, match="needs two periods"):
        provstat.midrange(two_periods("2024", "2024"), **COUNTS, period="when")


def test_the_intraclass_correlation_of_a_rate_is_at_the_mean_count(hospitals):
    found = provstat.midrange(
        hospitals.assign(years=50), provider="id", events="deaths", exposure="years"
    ).summary
    count = 50 * stats.lognorm(found["sd"], scale=np.exp(found["mean"])).mean()
    variance = found["sd"] ** 2
    assert found["icc"] == pytest.approx(variance / (variance + np.log(1 + 1 / count)))
