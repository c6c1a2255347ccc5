"""Inputs on which the plain normal model gives a wrong or impossible answer. All are synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import provstat
from benchmarks.calibration import midrange as calibration
from benchmarks.calibration.designs import DESIGNS

COUNTS = {"provider": "id", "events": "deaths", "total": "cases"}
ERRORS = {"provider": "id", "estimate": "value", "standard_error": "se"}
INTERVALS = {"provider": "Unit", "interval_low": "Lower", "interval_high": "Upper"}
EXTREME = {"provider": "Unit", "events": "Items", "exposure": "List"}


def estimates(truth, error, seed=0):
    values = np.random.default_rng(seed).normal(truth, error)
    return pd.DataFrame({"id": range(len(values)), "value": values, "se": error})


def spaced(law, count):
    return law.ppf((np.arange(count) + 0.5) / count)


def test_an_extreme_provider_is_named_and_leaves_the_range_alone(cases):
    frame = pd.read_csv(cases / "one-extreme.csv")
    result, rest = (provstat.midrange(each, **EXTREME) for each in (frame, frame[1:]))
    assert result.verdict.startswith("Apart from U01, the other 39 providers really differ")
    found = result.summary
    assert [found["low"], found["high"]] == pytest.approx([0.04, 0.06], abs=0.003)
    for name in ["median", "low", "high", "ratio", "share_real", "observed_high"]:
        assert found[name] == pytest.approx(rest.summary[name])
    assert result.providers["shrunken"].tolist() == pytest.approx(
        [200, *rest.providers["shrunken"]]
    )
    first = result.comparisons.iloc[0]
    assert first["verdict"] == "higher"
    assert "check its data" in first["reason"]


def test_outliers_do_not_mask_each_other_or_make_the_rest_differ():
    deaths = np.array([0, 300, 310, *[92, 100, 108, 97, 103] * 4])
    frame = pd.DataFrame({"id": range(23), "deaths": deaths, "cases": 1000})
    result = provstat.midrange(frame, **COUNTS)
    assert "the other 20 providers show no variation beyond chance" in result.verdict
    assert result.comparisons["verdict"].tolist() == [
        "lower",
        "higher",
        "higher",
        *["similar"] * 20,
    ]


def test_an_outlier_is_set_aside_among_adjusted_scores(patients):
    roles = {"provider": "id", "score": "score", "covariates": ["age"]}
    plain = provstat.midrange(patients, **roles)
    patients.loc[patients["id"] == "H03", "score"] += 60
    result = provstat.midrange(patients, **roles)
    assert result.verdict.startswith("Apart from H03")
    moved = result.providers["shrunken"] - plain.providers["shrunken"]
    assert moved["H03"] == pytest.approx(60, abs=1)
    assert moved.drop("H03").abs().max() < 0.2


def test_an_outlier_among_thousands_is_not_shrunk_into_the_crowd():
    frame = estimates(np.append(spaced(stats.norm(), 2000), 15), 1.0)
    result = provstat.midrange(frame, **ERRORS)
    outlier = result.providers.loc["2000"]
    assert outlier["shrunken_low"] < 15 < outlier["shrunken_high"]
    assert any("Check the data of 2000" in note for note in result.notes)


@pytest.mark.parametrize("law", [stats.lognorm(0.8, -3), stats.uniform(-5, 10)])
def test_the_range_follows_a_distribution_that_is_not_normal(law):
    result = provstat.midrange(estimates(spaced(law, 600), 0.2), **ERRORS)
    found, truth = result.summary, law.ppf([0.025, 0.5, 0.975])
    assert [found["low"], found["median"], found["high"]] == pytest.approx(truth, abs=0.15)
    assert found["mean"] - 1.96 * found["sd"] < truth[0] - 0.5
    assert found["high_low"] < truth[2] < found["high_high"]
    assert "bell curve fits the providers poorly" in result.verdict
    table = result.providers.loc[map(str, range(600))]
    covered = (table["shrunken_low"] < spaced(law, 600)) & (
        spaced(law, 600) < table["shrunken_high"]
    )
    assert 0.92 < covered.mean() < 0.98


def test_counts_in_two_clusters_keep_a_range_within_the_observed():
    truth = special.expit(np.tile([-3, -1], 100) + spaced(stats.norm(0, 0.1), 200))
    deaths = np.random.default_rng(1).binomial(300, truth)
    frame = pd.DataFrame({"id": range(200), "deaths": deaths, "cases": 300})
    found = provstat.midrange(frame, **COUNTS).summary
    assert [found["low"], found["high"]] == pytest.approx(np.quantile(truth, [0.025, 0.975]), 0.2)
    assert found["observed_low"] < found["low"] < found["high"] < found["observed_high"]


@pytest.mark.parametrize("providers", [6, 12, 150])
@pytest.mark.parametrize("shape", [(0.6, 5), (5, 0.6)])
def test_bounded_scores_have_no_impossible_figure(providers, shape):
    truth = 100 * spaced(stats.beta(*shape), providers)
    published = pd.DataFrame({"id": range(providers), "value": truth, "se": 2.0})
    ids = np.repeat(np.arange(providers), 12)
    scores = 25 * np.random.default_rng(0).binomial(4, truth[ids] / 100)
    for result in [
        provstat.midrange(published, **ERRORS, scale="natural"),
        provstat.midrange(pd.DataFrame({"id": ids, "x": scores}), provider="id", score="x"),
    ]:
        ends = [result.summary[name] for name in ("low_low", "low", "high", "high_high")]
        limits = result.providers[["shrunken_low", "shrunken_high"]].to_numpy().ravel()
        shown = np.hstack([ends, limits, result.tables["centiles"][["true", "chance"]].stack()])
        assert 0 <= shown.min() < shown.max() <= 100


def test_ratios_with_zeros_show_no_real_variation(cases):
    result = provstat.midrange(cases / "ratios-with-zeros.csv", estimate="Ratio", **INTERVALS)
    assert "no variation beyond chance" in result.verdict
    assert result.summary["median"] == pytest.approx(0.98, abs=0.005)
    assert set(result.comparisons["verdict"]) == {"similar"}


def test_shrunken_input_is_recognised_and_not_shrunk_again(cases):
    frame = pd.read_csv(cases / "already-shrunk.csv")
    result = provstat.midrange(frame, estimate="Rate", **INTERVALS)
    raw = provstat.midrange(frame, provider="Unit", estimate="Raw", standard_error="RawSE").summary
    assert "vary less than their errors allow, so are probably shrunken" in result.verdict
    assert raw["sd_low"] < result.summary["sd"] < raw["sd_high"]
    assert np.isnan(result.summary["p_value"])
    shown = result.providers.loc[frame["Unit"], ["shrunken", "shrunken_low", "shrunken_high"]]
    np.testing.assert_allclose(shown, frame[["Rate", "Lower", "Upper"]])


def test_tiny_providers_cannot_swing_the_share(hospitals):
    tiny = pd.DataFrame({"id": range(20), "deaths": [1] + [0] * 19, "cases": 1})
    alone, joined = (
        provstat.midrange(frame, **COUNTS).summary["share_real"]
        for frame in (hospitals, pd.concat([hospitals, tiny]))
    )
    assert joined == pytest.approx(alone, abs=0.02)


def test_the_higher_of_two_peaks_is_found(cases):
    roles = {"provider": "Unit", "estimate": "Est", "standard_error": "SE"}
    found = provstat.midrange(cases / "two-peaks.csv", **roles).summary
    assert found["sd"] == pytest.approx(0.0358, abs=5e-5)


def test_a_giant_at_the_middle_is_not_called_different(hospitals):
    median = provstat.midrange(hospitals, **COUNTS).summary["median"]
    hospitals.loc[40] = "Giant", round(1.05e6 * median), 1_000_000
    giant = provstat.midrange(hospitals, **COUNTS).comparisons.set_index("provider").loc["Giant"]
    assert giant["low"] > giant["benchmark"]
    assert (giant["verdict"], giant["reason"]) == ("similar", "Within the doubt about the median")


def test_groups_on_different_scales_share_no_false_heading(cases):
    ratios = pd.read_csv(cases / "ratios-with-zeros.csv").rename(columns={"Ratio": "Value"})
    scores = estimates(spaced(stats.norm(0, 3), 30), 1.0).set_axis(["Unit", "Value", "se"], axis=1)
    scores = scores.assign(Lower=scores["Value"] - 1.96, Upper=scores["Value"] + 1.96)
    frame = pd.concat([ratios.assign(Measure="A"), scores.assign(Measure="B")])
    result = provstat.midrange(frame, estimate="Value", **INTERVALS, by=["Measure"])
    labels = [field.label for field in result.every_exhibit()["by"].fields.values()]
    assert not [label for label in labels if "log" in label or "natural" in label]
    assert "A: Units of the mean and SD: log scale." in result.notes
    assert "B: Units of the mean and SD: natural scale." in result.notes


def test_chance_ranges_by_size_are_poisson_quantiles(hospitals):
    result = provstat.midrange(
        hospitals, provider="id", events="deaths", exposure="cases", per=1000
    )
    table = result.tables["chance"]
    counts = table.index.to_numpy()
    for end, level in [("low", 0.025), ("high", 0.975)]:
        relative = stats.poisson(counts).ppf(level) / counts
        np.testing.assert_allclose(table[f"relative_{end}"], relative - 1)
        np.testing.assert_allclose(table[end], relative * result.summary["median"])


@pytest.mark.parametrize(
    ("design", "form", "trial"),
    [
        (DESIGNS[0], "counts", calibration.with_variation),
        (DESIGNS[0], "counts", calibration.without_variation),
        (calibration.GIANT_AMONG_SMALL, "counts", calibration.with_variation),
        (calibration.GIANT_AMONG_SMALL, "estimates", calibration.with_covariates),
        (DESIGNS[5], "estimates", calibration.in_two_periods),
    ],
)
def test_a_slice_of_the_calibration(design, form, trial):
    """With 100 data sets a rate has a standard error of about 2.5 points, so 5 are allowed."""
    for check in calibration.design_checks(design, form, trial, 100):
        shortfall = (check.stated - check.measured) * (1 if check.kind == "interval" else -1)
        assert shortfall <= 0.05, check


def test_intervals_allow_for_long_tails():
    """A third of these get no ratios' intervals, which leaves a standard error of 2 points."""
    design, trial = calibration.MORE_SHAPES[3], calibration.with_variation
    checks = calibration.design_checks(design, "estimates", trial, 250)
    assert min(check.measured for check in checks if check.kind == "interval") >= 0.9


@pytest.mark.parametrize("outlier", [12, 12_000])
def test_an_outlier_may_be_a_long_tail_so_the_interval_reaches_out_on_its_side(outlier):
    values = [*np.linspace(-1.0, 1.0, 39), outlier]
    frame = pd.DataFrame({"id": range(40), "value": values, "se": 0.2})
    found = provstat.midrange(frame, **ERRORS).summary
    assert found["high"] == pytest.approx(-found["low"], rel=0.01)
    assert 1.3 < found["high_high"] / -found["low_low"] < 2


def test_a_few_scattered_providers_get_no_range_far_beyond_them():
    frame = pd.DataFrame({"id": range(6), "deaths": [10, 30, 200, 3000, 9000, 12_000]})
    found = provstat.midrange(frame.assign(cases=100_000), **COUNTS).summary
    assert special.expit(found["mean"] + 1.96 * found["sd"]) > 0.5
    assert found["high"] == pytest.approx(0.12, abs=0.005)


def test_counts_suppressed_over_their_whole_range_do_not_stretch_the_range():
    deaths = np.rint(2000 * special.expit(spaced(stats.expon(-4), 60))).astype(int).tolist()
    frame = pd.DataFrame({"id": range(62), "deaths": [*deaths, "<5", "<5"]})
    frame["cases"] = [2000] * 60 + [3, 4]
    result, rest = (provstat.midrange(each, **COUNTS) for each in (frame, frame[:60]))
    assert "bell curve" in result.verdict
    for name in ["low", "high", "low_low", "high_high"]:
        assert result.summary[name] == pytest.approx(rest.summary[name], rel=0.05)


def test_a_providers_own_covariate_has_the_interval_of_least_squares():
    """With equal errors, the model is an ordinary regression."""
    frame = estimates(np.array([-3, 1, -2, 4, 2, 7, 3, 9.0]), 0.1).assign(x=np.arange(8) + 0.5)
    found = provstat.midrange(frame, **ERRORS, covariates=["x"]).tables["coefficients"].loc["x"]
    line = stats.linregress(frame["x"], frame["value"])
    expected = stats.t(6, line.slope, line.stderr).interval(0.95)
    assert [found["low"], found["high"]] == pytest.approx(expected, rel=1e-3)


def test_a_ratio_of_common_events_has_its_binomial_variance():
    random = np.random.default_rng(4)
    risks, ratios = random.uniform(0.5, 0.7, 1500), np.exp(spaced(stats.norm(0, 0.05), 1500))
    frame = pd.DataFrame({"id": range(1500), "cases": 200, "expected": 200 * risks})
    frame["deaths"] = random.binomial(200, risks * ratios)
    found = provstat.midrange(frame, **COUNTS, expected="expected").summary
    poisson = provstat.midrange(frame, provider="id", events="deaths", expected="expected").summary
    assert poisson["sd_high"] < 0.03 < found["sd_low"] < 0.05 < found["sd_high"]
