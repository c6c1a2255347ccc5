import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import provstat
from provstat import InputError

MEASURES = ["a1", "a2", "a3", "a4", "b1", "b2", "b3"]


def run(data, **settings):
    return provstat.composite(data, **{"provider": "plan", "measures": MEASURES} | settings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.assign(a2=55), "same value of 'a2'.*leave it out"),
        (lambda x: x.assign(a2=100 - x["a1"]), "collinear: 'a1' and 'a2'.*Leave one out"),
        (lambda x: x.assign(b3=x["b1"] + x["b2"]), "collinear: 'b1', 'b2' and 'b3'"),
        (lambda x: x[:6], "Too few providers for . measures.*fewer measures"),
        (lambda x: pd.concat([x, x]), "more than one row.*`respondents`"),
        (lambda x: x.assign(**dict.fromkeys(MEASURES, "N/A")), "only gaps: 'N/A'"),
    ],
)
def test_bad_data_are_named(gappy, change, message):
    with pytest.raises(InputError, match=message):
        run(change(gappy))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"provider": None}, "needs `provider`"),
        ({"measures": "a1"}, "at least two measures"),
        ({"factors": 4}, "at most 3 factors"),
        ({"measure": "plan"}, "both `measure` and `value`"),
        ({"not_reported": "Refused"}, "No gap .* marked 'Refused'.*'blank'"),
        ({"penalty": 1}, "`penalty` applies to measures that were withheld"),
        ({"overall": {"factor_1": 1}}, "at least two composites"),
        ({"overall": {"factor_1": 1, "factor_3": 1}}, "'factor_3', which is not a composite"),
        ({"overall": {"factor_1": 1, "factor_2": 0}}, "must be above 0"),
        ({"min_measures": 2}, "give `overall` too"),
        ({"shares": [0.5, 0.3]}, "add up to 1 or to 100"),
        ({"error": "measurement", "composites": {"x": ["a1"]}}, "'x' has only one"),
        ({"period": "n", "respondents": True}, "pooled already"),
        (
            {"composites": {"overall": ["a1"], "b": ["b1"]}, "overall": {"overall": 1, "b": 1}},
            "already has a column 'overall'",
        ),
        ({"min_respondents": 30}, "set `respondents`"),
        ({"weighting": "reliability"}, "needs `standard_errors`"),
        ({"weights": {"a1": 1}}, "gives none for 'a2'"),
        ({"weights": {"a1": -1}}, "must be above 0"),
        ({"weights": {"n": 1}}, "`weights` names 'n'"),
        ({"weights": {"a1": 1}, "weighting": "equal"}, "not both"),
        ({"totals": "n", "standard_errors": "n"}, "Give it one of"),
        ({"interval_low": "n"}, "with `interval_high`"),
        ({"interval_low": "n", "interval_high": "n"}, "values outside their intervals"),
        ({"totals": "zero"}, "denominator below 1"),
        ({"totals": "n", "lower": "cost"}, "'cost' does not look like one"),
        ({"scale": "percent", "lower": "cost"}, "'cost' outside 0 to 100"),
        ({"composites": {"x": ["a1", "a2"], "x_se": ["b1"]}}, "already has a column 'x_se'"),
        ({"composites": {"x": ["a1", "empty"]}}, "No provider has a value for 'empty'"),
        ({"composites": {"x": ["a1", "rare"]}}, "Too few providers have 'rare'"),
    ],
)
def test_settings_that_cannot_apply_are_refused(gappy, settings, message):
    cost = np.random.default_rng(1).normal(5000, 300, 120)
    data = gappy.assign(n=300, zero=0, cost=cost, empty=np.nan, rare=gappy["a1"][:5] / 2)
    with pytest.raises(InputError, match=message):
        run(data, **settings)


def test_an_empty_measure_is_named_and_left_out(plans):
    assert any("empty: 'a4'" in note for note in run(plans.assign(a4=np.nan)).notes)


def test_a_communality_above_one_is_named(plans):
    noise = np.random.default_rng(1).normal(0, 1, 120)
    plans["both"] = (plans["a1"] + plans["b3"]) / 2 + noise
    notes = run(plans, measures=["a1", "b3", "both"]).notes
    assert any("communality of 'both'" in note and "fewer factors" in note for note in notes)


def test_a_measure_twice_in_long_input_is_refused(plans):
    long = plans.melt("plan")
    with pytest.raises(InputError, match="same 'variable' on more than one row"):
        run(pd.concat([long, long[:1]], ignore_index=True), measure="variable", value="value")


def test_a_covariate_of_the_provider_is_refused(plans):
    survey = pd.concat([plans] * 12, ignore_index=True).assign(size=lambda x: x["a1"] * 7)
    with pytest.raises(InputError, match="'size' never differs"):
        run(survey, covariates="size")


@given(st.integers(0, 10_000))
def test_awkward_tables_give_scores_or_a_message(seed):
    random = np.random.default_rng(seed)
    rows, width = random.integers(1, 25), random.integers(2, 5)
    values = random.choice([0, 1, 50, 100][: random.integers(1, 5)], (rows, width)).astype(object)
    values[random.random(values.shape) < random.choice([0, 0.1, 0.3])] = "NR"
    data = pd.DataFrame(values, columns=MEASURES[:width]).assign(plan=range(rows), n=5)
    settings = {"composites": {"x": MEASURES[:width]}} if seed % 2 else {}
    settings |= {"totals": "n"} if seed % 3 else {}
    settings |= {"error": "measurement"} if seed % 5 == 0 else {}
    with contextlib.suppress(InputError):
        result = run(data, measures=MEASURES[:width], imputations=3, **settings)
        assert np.isfinite(result.providers.iloc[:, 0]).all()


def test_a_duplicate_is_left_out_and_named(gappy):
    copied = gappy.assign(A0=(2 * gappy["a1"] + 5).where(gappy.index > 9))
    result = run(copied, measures=["A0", *MEASURES])
    assert any("'A0' repeats 'a1'" in note for note in result.notes)
    assert result.providers.equals(run(gappy).providers)
    chosen = run(copied, composites={"a": ["A0", "a2"]})
    assert any("'a1' repeats 'A0'" in note for note in chosen.notes)
    with pytest.raises(InputError, match="collinear: 'a1' and 'A0'"):
        run(copied, composites={"a": ["A0", "a1", "a2"]})


def test_one_large_standard_error_does_not_change_the_unit_of_the_rest(plans):
    plans[MEASURES] /= 100
    plans["se"] = 0.04
    usual = run(plans, standard_errors="se").providers["factor_1_se"]
    plans.loc[0, "se"] = 0.6
    found = run(plans, standard_errors="se").providers["factor_1_se"]
    assert found[1:].tolist() == pytest.approx(usual[1:].tolist())
