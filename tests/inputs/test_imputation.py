"""Gaps in patients' covariates. All the data are synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import provstat
from benchmarks.calibration import gaps as calibration
from benchmarks.calibration.designs import DESIGNS
from provstat.methods.regression_calibration import impute

PROVIDER = np.repeat(np.arange(200), 40)
RUNS = {
    "dominance": {"lower": ["Score"]},
    "midrange": {"score": "Score"},
    "funnel": {"score": "Score"},
    "dominance of events": {"lower": ["Event"]},
    "midrange of events": {"events": "Event"},
    "funnel of events": {"events": "Event"},
    "standardise": {"events": "Event"},
}


def covariates(random):
    """Two with gaps, which are correlated, and one without. Some providers lack most values."""
    age, shared, *own = random.normal(size=(4, len(PROVIDER)))
    whole = np.column_stack([*(own + shared + age + random.normal(size=200)[PROVIDER]), age])
    gaps = random.random(whole.shape) < random.uniform(0, 0.9, (200, 1))[PROVIDER] * [1, 1, 0]
    return whole, np.where(gaps, np.nan, whole)


def grades(risk, cuts=(-1, 0, 1)):
    return np.array([f"Grade {level:02}" for level in range(len(cuts) + 1)], object)[
        np.searchsorted(cuts, risk)
    ]


def graded_patients(levels=4):
    random = np.random.default_rng(1)
    risk = random.normal(size=200)[PROVIDER] + random.normal(size=len(PROVIDER))
    grade = grades(risk, np.linspace(-1, 1, levels - 1))
    return pd.DataFrame({"Id": PROVIDER, "Score": random.normal(risk), "Grade": grade})


def funnel(data):
    return provstat.funnel(data, provider="Id", score="Score", covariates=["Grade"])


def test_the_stated_errors_are_the_real_ones():
    squares = []
    for seed in range(5):
        whole, matrix = covariates(np.random.default_rng(seed))
        found = impute(matrix, PROVIDER)
        errors, gaps = (found.filled.dense() - whole)[:, :2], np.isnan(matrix[:, :2])
        assert (errors[~gaps] == 0).all()
        assert np.mean(errors[gaps] ** 2 / found.variances[gaps]) == pytest.approx(1, abs=0.1)
        means = np.bincount(PROVIDER, errors.sum(axis=1)) / 40
        squares.append((means**2).sum() / found.errors.sum())
    assert np.mean(squares) == pytest.approx(1, abs=0.2)


def test_a_providers_own_figure_is_copied_exactly():
    beds = (0.1 * PROVIDER)[:, None]
    found = impute(np.where(np.arange(len(beds))[:, None] % 3, beds, np.nan), PROVIDER)
    assert (found.filled.dense() == beds).all()
    assert not found.errors.any()


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("name", RUNS)
def test_a_provider_that_records_no_case_mix_is_kept_and_not_blamed_for_it(name, graded):
    random, provider = np.random.default_rng(0), np.repeat(np.arange(30), 300)
    levels = np.append(1.5, random.normal(size=29))
    risk = levels[provider] + random.normal(size=len(provider))
    score = 0.5 * risk + random.normal(size=len(risk))
    data = pd.DataFrame({"Id": provider, "Score": score, "Event": score > 1, "Risk": risk})
    if graded:
        data["Risk"] = grades(risk)
    data.loc[(provider == 0) | (random.random(len(risk)) < 0.1), "Risk"] = np.nan
    run = getattr(provstat, name.split()[0])
    result = run(data, provider="Id", covariates=["Risk"], **RUNS[name])
    assert result.excluded.empty
    assert result.comparisons.query("provider == '0'")["verdict"].item() == "similar"
    assert any("'Risk' is missing for" in note for note in result.notes)


@pytest.mark.parametrize("levels", [4, 15])
def test_gaps_among_categories_take_the_providers_own_mix(levels):
    """As a category of their own, they would give every provider the average mix."""
    data = graded_patients(levels)
    gappy = data["Grade"].mask(np.random.default_rng(2).random(len(data)) < 0.4)
    whole, imputed, lumped = (
        funnel(data.assign(Grade=each)).comparisons.set_index("provider")["estimate"].sort_index()
        for each in (data["Grade"], gappy, gappy.fillna("Other"))
    )
    assert (imputed - whole).std() < 0.5 * (lumped - whole).std()


@pytest.mark.parametrize("blank", [["Grade 00"], ["Grade 00", "Grade 01", "Grade 02"]])
def test_a_blank_that_stands_for_a_category_stays_one(blank):
    data = graded_patients()
    found, named = (
        funnel(data.assign(Grade=data["Grade"].mask(data["Grade"].isin(blank), value)))
        for value in (None, "Mild")
    )
    assert found.summary == pytest.approx(named.summary)


def test_gaps_that_go_with_the_outcome_are_cautioned():
    data = graded_patients().assign(Grade=np.random.default_rng(3).normal(size=len(PROVIDER)))
    result = funnel(data.assign(Grade=data["Grade"].mask(data["Score"] > 1.5)))
    assert any("whose outcomes differ" in note for note in result.notes)


@pytest.mark.parametrize(
    ("design", "outcome", "covariate", "trials"),
    [(calibration.LARGE, "score", "category", 20), (DESIGNS[2], "events", "number", 10)],
)
def test_95_percent_limits_hold_their_rate(design, outcome, covariate, trials):
    checks = calibration.flag_checks(design, outcome, covariate, trials)
    rates = [each.measured for each in checks if each.stated == pytest.approx(0.05)]
    assert 0.01 < max(rates) <= 0.07


def test_gaps_that_are_likelier_after_an_event_flag_no_more():
    """As a category of their own, they would flag a third of these providers, who are all alike."""
    checks = calibration.flag_checks(calibration.LARGE, "events", "category", 15, "outcome")
    assert 0.01 < next(checks).measured <= 0.07


def test_gaps_that_are_rarer_after_an_event_are_not_taken_for_a_category():
    """As one, they would flag 15% of these providers."""
    design, cause = calibration.OTHER_DESIGNS[0], "a low outcome, threefold"
    checks = calibration.flag_checks(design, "events", "category", 10, cause)
    assert 0.01 < next(checks).measured <= 0.07


def test_a_covariate_with_no_values_is_refused():
    data = pd.DataFrame({"Id": PROVIDER, "Score": np.arange(len(PROVIDER)) % 17, "Age": np.nan})
    data.loc[0, "Age"] = 50.5
    with pytest.raises(provstat.InputError, match="'Age' has 1 value"):
        provstat.funnel(data, provider="Id", score="Score", covariates=["Age"])


def with_a_rare_category(flag):
    """Eight patients of two providers are in it, none has an event, and a tenth have a gap."""
    random = np.random.default_rng(3)
    data = graded_patients().assign(Event=1.0 * (random.random(len(PROVIDER)) < 0.1))
    rare = data.index.isin([*range(4), *range(40, 44)])
    data["Grade"] = 1.0 * rare if flag else data["Grade"].mask(rare, "Rare")
    data["Event"] *= ~rare
    return data, ~rare & (random.random(len(data)) < 0.1)


def rare_effect(result):
    return result.tables["coefficients"]["estimate"].iloc[-1]


@pytest.mark.parametrize("flag", [False, True])
def test_gaps_do_not_set_the_effect_of_a_rare_category_with_no_events(flag):
    data, gaps = with_a_rare_category(flag)
    settings = {"provider": "Id", "lower": ["Event"], "covariates": ["Grade"]}
    whole = provstat.dominance(data, **settings)
    found = provstat.dominance(data.assign(Grade=data["Grade"].mask(gaps)), **settings)
    assert rare_effect(found) == pytest.approx(rare_effect(whole), abs=0.05)
    assert any("never or always" in note for note in found.notes)


def test_a_common_category_with_no_events_keeps_its_share_of_the_gaps():
    random = np.random.default_rng(4)
    day_case, gaps = random.random((2, len(PROVIDER))) < [[0.3], [0.2]]
    events = ~day_case & (random.random(len(PROVIDER)) < 0.2)
    imputed = impute(np.where(gaps, np.nan, day_case)[:, None], PROVIDER)
    cleared = replace(imputed, outcomes=1.0 * events[None]).clear_of_separation()
    assert cleared.filled.dense()[gaps].mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("with_gaps", [False, True])
@pytest.mark.parametrize("case", ["nobody at the worst level", "one provider's"])
def test_lottery_gives_no_p_value_that_a_rare_category_cannot_support(case, with_gaps):
    data, gaps = with_a_rare_category(flag=False)
    data["Rating"] = np.where(data["Event"], 1, 2 + data.index % 2)
    if case == "one provider's":
        data.loc[40:43, "Grade"] = "Grade 00"
    data["Grade"] = data["Grade"].mask(gaps & with_gaps)
    settings = {"score": "Rating", "better": "higher", "covariates": ["Grade"]}
    table = provstat.lottery(data, provider="Id", **settings).tables["coefficients"]
    lacking = table[table["p_value"].isna()]
    assert set(lacking["term"]) == {"Grade: Rare"}
    assert lacking["cut"].tolist() == (["1", "2"] if case == "one provider's" else ["1"])


def test_lotterys_probit_has_no_fit_at_a_cut_that_a_rare_category_never_crosses():
    data, gaps = with_a_rare_category(flag=False)
    data["Rating"], data["Grade"] = (
        np.where(data["Event"], 1, 2 + data.index % 2),
        data["Grade"].mask(gaps),
    )
    settings = {"score": "Rating", "better": "higher", "covariates": ["Grade"], "model": "probit"}
    table = provstat.lottery(data, provider="Id", **settings).tables["coefficients"]
    assert table["coefficient"].isna().tolist() == (table["cut"] == "1").tolist()


def test_a_rare_outcome_does_not_cost_another_its_imputed_category():
    """No day case has the event, and no gap does. Day cases' scores are 2 higher."""
    random = np.random.default_rng(5)
    day_case = random.random(len(PROVIDER)) < 0.3
    gaps = (PROVIDER < 20) & (random.random(len(PROVIDER)) < 0.7)
    data = pd.DataFrame({"Id": PROVIDER, "Score": random.normal(2.0 * day_case)})
    data["Event"] = 1.0 * (~day_case & ~gaps & (random.random(len(data)) < 0.01))
    data["Kind"] = pd.Series(np.where(day_case, "Day case", "Inpatient")).mask(gaps)
    result = provstat.dominance(data, provider="Id", lower=["Score", "Event"], covariates=["Kind"])
    assert any("It was predicted" in note for note in result.notes)
    scores = result.comparisons.query("measure == 'Score'")
    means = scores.groupby(scores["provider"].astype(int) < 20)["estimate"].mean()
    assert means[True] == pytest.approx(means[False], abs=0.05)  # providers are all alike
    assert -5 < rare_effect(result) < 0
