"""Counts, censored times, and events at only a few providers. All the data are synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_ndtr, logsumexp, ndtr

import provstat


@pytest.fixture
def patients():
    random, size = np.random.default_rng(3), 4000
    time, end = random.lognormal(1, 0.8, size), random.uniform(0, 12, size)
    return pd.DataFrame(
        {
            "Id": [f"P{each % 20}" for each in range(size)],
            "Falls": random.poisson(0.3, size),
            "Time": np.minimum(time, end),
            "Lost": np.where(time > end, "Yes", "No"),
            "Score": random.normal(size=size),
        }
    )


def run(data, **settings):
    usual = {"lower": ["Falls", "Time"], "counts": ["Falls"], "censored": {"Time": "Lost"}}
    return provstat.dominance(data, provider="Id", **usual | settings)


def test_estimates_are_ordinary_means(patients):
    averages = run(patients).tables["outcomes"]["average"]
    assert averages["Falls"] == pytest.approx(patients["Falls"].mean(), rel=0.01)
    assert averages["Time"] == pytest.approx(np.exp(1 + 0.8**2 / 2), rel=0.04)


def test_a_censored_count(patients):
    ongoing, days = patients["Lost"] == "Yes", (10 * patients["Time"]).round()
    result = run(patients.assign(Time=days), counts=["Falls", "Time"])
    assert days[ongoing].min() == 0
    assert result.tables["outcomes"]["average"]["Time"] == pytest.approx(37.4, rel=0.04)


def test_a_provider_with_rare_long_stays_is_judged_by_its_mean(patients):
    stays = np.random.default_rng(1).poisson(3, len(patients)) + 1
    stays[:800:20], stays[800:3200:20] = 30, 1
    result = run(patients.assign(Falls=stays))
    assert np.log(stays[::20]).mean() < np.log(stays).mean()
    assert (
        result.comparisons.query("provider == 'P0' and measure == 'Falls'")["verdict"].item()
        == "worse"
    )


def test_a_category_that_is_always_censored_loses_nobody(patients):
    ward = np.where((patients["Lost"] == "Yes") & (patients["Score"] > 1.5), "A", "B")
    assert run(patients.assign(Ward=ward), covariates="Ward").summary["patients"] == len(patients)


@pytest.mark.parametrize(
    ("changes", "settings", "words"),
    [
        ({"Falls": lambda x: x["Falls"] / 2}, {}, "not whole numbers"),
        ({"Falls": lambda x: x["Falls"].clip(0, 1)}, {}, "fewer than three"),
        ({"Time": lambda x: x["Time"] - 1}, {}, "negative"),
        ({"Lost": "Yes"}, {}, "not censored"),
        ({"Lost": lambda x: x["Lost"].mask(x.index == 3)}, {}, "gaps beside"),
        ({}, {"top_code": {"Time": 99}}, "which is censored"),
        ({}, {"benchmark": {"Falls": 0}}, "must be above 0"),
        ({}, {"counts": ["Falls", "Score"]}, "not an outcome"),
    ],
)
def test_refusals(changes, settings, words, patients):
    with pytest.raises(provstat.InputError, match=words):
        run(patients.assign(**changes), **settings)


@pytest.mark.parametrize("by_provider", [False, True])
@pytest.mark.parametrize("hot", [["P0"], ["P0", "P1"]])
def test_all_the_events_at_one_or_two_providers(hot, by_provider, patients):
    data = patients[:1200].assign(Died=lambda x: 1 * (x["Id"].isin(hot) & (x["Score"] > 0)), N=1)
    settings = {}
    if by_provider:
        data, settings = data.groupby("Id", as_index=False)[["Died", "N"]].sum(), {"totals": "N"}
    result = provstat.dominance(data, provider="Id", lower="Died", **settings)
    assert set(result.providers.query("status == 'dominated'").index) == set(hot)
    assert not (result.providers["status"] == "dominant").any()
    own = result.tables["estimates"].loc[hot]
    assert own["estimate"].to_numpy() == pytest.approx(own["observed_rate"].to_numpy(), abs=0.03)
    assert any("held at a limit" in note for note in result.notes)


@pytest.mark.parametrize("by_provider", [False, True])
def test_events_at_two_providers_match_the_exact_posterior(by_provider):
    events, levels = np.array([30, 25] + 18 * [0]), np.linspace(-60, 10, 1401)
    data = pd.DataFrame({"Id": [f"P{each:02}" for each in range(20)], "Died": events, "N": 60})
    if not by_provider:
        data = data.loc[data.index.repeat(60)]
        data["Died"] = 1 * (np.arange(60) < events[:, None]).ravel()
    settings = {"totals": "N"} if by_provider else {}
    result = provstat.dominance(data, provider="Id", lower="Died", **settings)
    found = result.tables["estimates"].sort_index()

    # On a grid, with flat priors on the SD and on the probit of the overall rate.
    sds, probits = (x.reshape(-1, 1) for x in np.mgrid[0.2:8:0.2, -5:0:0.1])
    means = probits * np.hypot(1, sds)
    priors = -(((levels - means) / sds) ** 2) / 2 - np.log(sds)
    joint = [priors + k * log_ndtr(levels) + (60 - k) * log_ndtr(-levels) for k in events[:3]]
    totals = logsumexp(joint, axis=2, keepdims=True)
    posteriors = np.exp(joint - totals + totals[0] + totals[1] + 18 * totals[2])
    posteriors /= posteriors.sum(axis=(1, 2), keepdims=True)
    centiles = posteriors.sum(axis=1).cumsum(axis=1)
    exact = ndtr([np.interp([0.025, 0.5, 0.975], each, levels + 0.025) for each in centiles])
    assert found[["low", "estimate", "high"]].to_numpy()[:2] == pytest.approx(exact[:2], abs=0.005)
    better = (posteriors * (levels < means)).sum(axis=(1, 2))
    assert found["p_better"].to_numpy()[:3] == pytest.approx(better, abs=0.05)
    assert exact[2, 2] < found["high"].iloc[2] == pytest.approx(1 - 0.025 ** (1 / 60), rel=0.01)


def test_a_count_at_only_two_providers(patients):
    data = patients[:1200].assign(Falls=lambda x: (30 + 5 * x["Score"]).round() * (x["Id"] < "P10"))
    own = run(data, lower="Falls", censored={}).tables["estimates"].loc[["P0", "P1"]]
    assert own["estimate"].to_numpy() == pytest.approx(own["observed_mean"].to_numpy(), rel=0.1)


def test_an_event_only_among_the_censored(patients):
    end = patients["Time"].quantile(0.3)
    late = patients["Time"] > end
    data = patients.assign(Time=patients["Time"].clip(upper=end), Lost=late)
    result = run(data.assign(Died=late & (data["Score"] > 1)), lower=["Time", "Died"], counts=[])
    assert 0.5 < result.tables["patient_correlation"].loc["Time", "Died"] < 0.99
