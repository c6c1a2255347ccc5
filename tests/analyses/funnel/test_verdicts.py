"""The centre, the limits and the intervals under default settings."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import provstat
from benchmarks.calibration import funnel as calibration
from benchmarks.calibration.designs import Design
from provstat import InputError

COUNTS = {"provider": "id", "events": "deaths", "total": "cases"}
ENDS = {"interval_low": "Lower", "interval_high": "Upper"}


def test_widened_limits_and_intervals_hold_their_rates():
    checks = list(calibration.limit_checks(1, [calibration.proportions], [Design("100", 100)]))
    assert [check for check in checks if not check.holds] == []
    widened = next(check for check in checks if "widened 95%" in check.what)
    assert widened.measured > 0.035


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (calibration.skewed_scores, "200 small"),
        (calibration.ratios, "100 at 99%"),
        (calibration.proportions, "300 with about 4 events"),
        (calibration.counts_under_11_hidden, "300 with about 4 events"),
    ],
)
def test_awkward_forms_hold_their_rates(form, name):
    designs = [each for each in calibration.SDS if each.name == name]
    assert [
        check for check in calibration.limit_checks(1, [form], designs) if not check.holds
    ] == []


def test_suppressed_counts_leave_overdispersion_much_as_it_was_in_any_order():
    rng = np.random.default_rng(1)
    cases = rng.integers(20, 90, 600)
    deaths = rng.binomial(cases, 1 / (1 + np.exp(rng.normal(2, 0.6, 600))))
    whole = pd.DataFrame({"id": range(600), "deaths": deaths, "cases": cases})
    hidden = whole.assign(deaths=np.where(deaths < 11, "<11", deaths.astype(str)))
    taus = [provstat.funnel(x, **COUNTS).summary["tau"] for x in (whole, hidden, hidden[::-1])]
    assert taus[1] == pytest.approx(taus[0], rel=0.1)
    assert taus[2] == pytest.approx(taus[1])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_score_has_p_values_that_agree_with_its_flags(sign):
    rng = np.random.default_rng(1)
    ids = np.repeat(np.arange(400), rng.integers(2, 30, 400))
    costs = sign * rng.lognormal(rng.normal(0, 0.4, 400)[ids], 0.7)
    result = provstat.funnel(pd.DataFrame({"id": ids, "cost": costs}), provider="id", score="cost")
    table, limits = result.providers, result.tables["limits"]
    for flag, level in [("flag", 0.002), ("flag_95", 0.05)]:
        assert table[flag].ne("similar").equals(table["p_value"] < level)
    assert (sign * (limits["low"] + limits["high"] - 2 * result.summary["target"]) > 0).all()


def test_providers_that_all_miss_a_target_are_worse_and_alike(cases):
    settings = {"provider": "Unit", "events": "Late", "total": "Seen", "better": "lower"}
    result = provstat.funnel(cases / "all-miss-target.csv", **settings, target=0.05)
    assert set(result.providers["flag_overdispersed"]) == {"worse"}
    assert set(result.comparisons["verdict"]) == {"worse"}
    assert "10 worse. They are alike" in result.verdict


def test_overdispersion_does_not_depend_on_the_target(hospitals):
    own, other = (provstat.funnel(hospitals, **COUNTS, target=x).summary for x in (None, 0.4))
    assert (own["phi"], own["tau"]) == (other["phi"], other["tau"])


def test_the_verdict_the_first_chart_and_the_comparisons_agree(hospitals):
    result = provstat.funnel(hospitals, **COUNTS, better="lower")
    table = result.comparisons.set_index("provider").join(result.providers.filter(like="flag"))
    assert (table["verdict"] == table["flag"]).all()
    assert f"{(table['verdict'] != 'similar').sum()} of the 40 providers" in result.verdict
    for series in (each for each in result.charts[0].series if each.providers):
        assert set(table.loc[series.providers, "verdict"]) == {series.name.lower()}
    usual = table["flag"] != table["flag_overdispersed"]
    assert usual.any()
    assert (table["reason"].str.contains("usual differences") == usual).all()


def test_a_ratio_of_common_events_has_binomial_limits(hospitals):
    hospitals["deaths"] = np.random.default_rng(0).binomial(hospitals["cases"], [0.7, 0.8] * 20)
    hospitals["due"] = 0.75 * hospitals["cases"]
    ratios = provstat.funnel(hospitals, **COUNTS, expected="due", target=1)
    shares = provstat.funnel(hospitals, **COUNTS, target=0.75).providers
    assert ratios.providers["flag_95"].equals(shares["flag_95"])
    assert (shares["flag_95"] != "similar").sum() > 5
    assert ratios.providers["p_value"].tolist() == pytest.approx(shares["p_value"].tolist())
    assert (ratios.providers["low"] * 0.75).tolist() == pytest.approx(shares["low"].tolist())
    low, high = (each for each in ratios.charts[0].series if each.name == "99.8% limits")
    for each in (each for each in ratios.charts[0].series if each.providers):
        inside = (np.interp(each.x, low.x, low.y) <= each.y) & (
            each.y <= np.interp(each.x, high.x, high.y)
        )
        assert set(inside) == {each.name == "Similar"}
    with pytest.raises(InputError, match="more events than there are patients"):
        provstat.funnel(hospitals.assign(due=1000), **COUNTS, expected="due")


def test_patients_risks_give_a_ratios_variance(patients):
    patients["risk"] = 1 / (1 + np.exp(1.5 - (patients["age"] - 70) / 10))
    settings = {"provider": "id", "events": "died", "expected": "risk", "target": 1}
    table = provstat.funnel(patients, **settings).providers
    variance = (patients["risk"] * (1 - patients["risk"])).groupby(patients["id"]).sum()
    z = 2 * (table["observed"] ** 0.5 - 1) * table["expected"] / variance**0.5
    assert table["z"].tolist() == pytest.approx(z.tolist(), rel=0.03)


def test_a_scores_interval_is_from_its_own_patients(cases):
    frame = pd.read_csv(cases / "own-interval.csv")
    frame.loc[len(frame)] = ["C", 50]
    table = provstat.funnel(frame, provider="Unit", score="Score").providers
    own = stats.ttest_1samp(frame["Score"][frame["Unit"] == "A"], 0).confidence_interval()
    assert table.loc["A", ["low", "high"]].tolist() == pytest.approx(list(own))
    assert np.isnan(table.loc["C", "low"])


@pytest.mark.parametrize(
    ("file", "value"), [("ratios-with-zeros.csv", "Ratio"), ("already-shrunk.csv", "Rate")]
)
def test_published_intervals_are_shown_as_published(cases, file, value):
    frame = pd.read_csv(cases / file, index_col="Unit")
    result = provstat.funnel(cases / file, provider="Unit", estimate=value, **ENDS)
    shown = result.providers.loc[frame.index, ["observed", "low", "high"]]
    np.testing.assert_allclose(shown, frame[[value, "Lower", "Upper"]])
    assert ("already shrunken" in result.verdict) == (value == "Rate")
    assert "unadjusted" not in result.verdict


def test_the_files_own_national_row_is_the_benchmark(hospitals):
    deaths, cases = hospitals["deaths"].sum() + 90, hospitals["cases"].sum() + 200
    hospitals.loc[40] = ["All hospitals", deaths, cases]
    result = provstat.funnel(hospitals, **COUNTS, per=1000)
    assert result.comparisons["benchmark"].tolist() == pytest.approx([1000 * deaths / cases] * 40)
    assert "overall figure" in result.verdict
    assert provstat.funnel(hospitals, **COUNTS, target=0.2).summary["target"] == 0.2


def test_other_levels_name_their_columns(hospitals):
    result = provstat.funnel(hospitals, **COUNTS, limits=[99.9, 80, 97.5])
    deaths, cases = hospitals["deaths"], hospitals["cases"]
    chance = stats.binom(cases, deaths.sum() / cases.sum())
    smaller = np.minimum(chance.cdf(deaths), chance.sf(deaths - 1))
    for column, tail in [("flag", 0.0005), ("flag_97_5", 0.0125), ("flag_80", 0.1)]:
        assert (result.providers[column] != "similar").tolist() == (smaller < tail).tolist()
    assert "99.9% limits" in result.verdict
    with pytest.raises(InputError, match="limits"):
        provstat.funnel(hospitals, **COUNTS, limits=[0.95])


def test_a_count_and_its_standardised_rate_imply_a_population(cases):
    frame = pd.read_csv(cases / "count-and-rate.csv")
    settings = {"provider": "Area", "events": "Deaths"}
    found = provstat.funnel(frame, **settings, estimate="Standardised rate").providers
    frame["people"] = frame["Deaths"] / frame["Standardised rate"]
    expected = provstat.funnel(frame, **settings, exposure="people").providers
    pd.testing.assert_frame_equal(found, expected[found.columns])
    assert "exposure" not in found


def test_a_score_is_judged_against_its_prediction(patients):
    patients["predicted"] = 90 - patients["age"] / 2
    result = provstat.funnel(patients, provider="id", score="score", expected="predicted")
    gains = (patients["score"] - patients["predicted"]).groupby(patients["id"]).mean()
    adjusted = gains + patients["predicted"].mean()
    assert result.providers["observed"].tolist() == pytest.approx(adjusted.tolist())
    assert "unadjusted" not in result.verdict


def test_published_rates_with_covariates_keep_their_units(cases):
    frame = pd.read_csv(cases / "count-and-rate.csv").assign(poverty=np.linspace(0.1, 0.35, 12))
    settings = {"provider": "Area", "events": "Deaths", "estimate": "Standardised rate"}
    plain, adjusted = (provstat.funnel(frame, **settings, covariates=x) for x in ([], ["poverty"]))
    assert adjusted.summary["target"] == pytest.approx(plain.summary["target"])
    assert not np.allclose(adjusted.providers["observed"], plain.providers["observed"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"total": "cases"}, "Give `expected`"),
        ({"expected": "cases", "target": 2}, "Leave `target` out"),
        ({"expected": "cases"}, "none for 'H03'"),
    ],
)
def test_what_shmi_cannot_take(hospitals, settings, message):
    hospitals["deaths"] = np.where(hospitals["id"] == "H03", 0, hospitals["deaths"] + 1)
    with pytest.raises(InputError, match=message):
        provstat.funnel(hospitals, provider="id", events="deaths", method="shmi", **settings)


def test_an_unusual_giant_does_not_make_the_others_unusual(hospitals):
    hospitals.loc[40] = ["Giant", 600_000, 1_000_000]
    result = provstat.funnel(hospitals, **COUNTS)
    assert result.summary["below"] == 40
    assert result.summary["below_overdispersed"] == 0
