import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.special import expit
from scipy.stats import poisson

import provstat
from benchmarks.calibration.designs import DESIGNS
from benchmarks.calibration.standardise import FEW_EVENTS, FORMS, checks
from provstat import InputError
from provstat.methods.standardise.direct import direct_rates

ROLES = {"provider": "Area", "stratum": ["Age"], "events": "Deaths", "exposure": "People"}
PATIENTS = {"provider": "Hospital", "events": "Died"}


@pytest.fixture
def areas():
    columns = {"Area": list("AAABBBCCC"), "Age": ["0-39", "40-64", "65+"] * 3}
    columns["Deaths"] = [10, 30, 60, 4, 36, 260, 1, 2, 6]
    columns["People"] = [20_000, 10_000, 2_000, 10_000, 10_000, 8_000, 1_000, 500, 200]
    return pd.DataFrame(columns)


@pytest.fixture
def patients():
    """Sicker patients go to worse hospitals, and the true log odds ratio of Score is 0.5."""
    rng = np.random.default_rng(1)
    hospital, effects = np.repeat(np.arange(30), 600), np.linspace(-1, 1, 30)
    score = rng.normal(effects[hospital], 1)
    died = rng.random(len(score)) < expit(-2 + 0.5 * score + effects[hospital])
    columns = {"Hospital": hospital + 1, "Died": np.where(died, "yes", "no"), "Score": score}
    return pd.DataFrame(columns | {"Age": rng.integers(20, 99, len(score))})


def direct(data, **changes):
    return provstat.standardise(data, **(ROLES | {"standard": "esp2013"} | changes))


def test_a_direct_rate_worked_by_hand(areas):
    # The standard has 47%, 33.5% and 19.5% in these bands, and A's rates are 50, 300 and 3,000.
    # Each of its deaths adds 2.35, 3.35 or 9.75, so the variance is 6,095.65.
    # Byar's limits for 100 events are 81.362 and 121.628.
    result = direct(areas)
    scale = (6095.65 / 100) ** 0.5
    expected = [709, 709 - scale * 18.638, 709 + scale * 21.628]
    assert result.providers.loc["A", ["rate", "low", "high"]].tolist() == pytest.approx(
        expected, abs=0.01
    )
    overall = 1e5 * (0.47 * 15 / 31_000 + 0.335 * 68 / 20_500 + 0.195 * 326 / 10_200)
    assert result.summary["rate"] == pytest.approx(overall)


def test_no_rate_below_ten_events_but_still_a_ratio(areas):
    result = direct(areas)
    assert result.providers.loc["C", ["rate", "low", "high"]].isna().all()
    assert result.providers.loc["C", "ratio"] > 0
    assert result.comparisons["reason"].tolist()[2].startswith("Fewer than 10 events")
    areas.loc[8, "Deaths"] = 7
    result = direct(areas)
    assert result.providers["rate"].notna().all()
    # It expects 8.4 events, so it has a rate only because its count is high.
    assert result.comparisons["rank"].isna().tolist() == [False, False, True]


def test_an_area_with_too_few_events_for_a_rate_can_still_be_better(areas):
    areas.loc[6:, "People"] *= 10
    found = direct(areas, better="lower").comparisons.iloc[2]
    assert found[["estimate", "rank"]].isna().all()
    assert found["verdict"] == "better"


@pytest.mark.parametrize("mean", [1, 2, 5, 8, 12, 30])
def test_the_intervals_of_rates_that_are_shown_cover_however_few_are_shown(mean):
    counts, weights = np.arange(10.0, 90)[:, None], np.ones(1)
    # One more area takes nearly all the expected events.
    events, expected = np.vstack([counts, 1e6]), np.vstack([0 * counts + 2, 1e6])
    rates = direct_rates(events, expected, np.ones_like(events), weights)
    covered, chances = (rates.low <= mean) & (mean <= rates.high), poisson.pmf(counts[:, 0], mean)
    assert 0.95 <= chances @ covered[:-1] / chances.sum() < 0.998
    assert rates.low[20] == pytest.approx(20.24, abs=0.02)  # Garwood's limit for 30 events


def test_no_rate_with_nobody_in_a_stratum(areas):
    areas.loc[0, ["Deaths", "People"]] = 0
    assert direct(areas).comparisons["reason"][0].startswith("It has nobody in 0 to 39")


def test_indirect_against_own_and_external_rates(areas):
    own = provstat.standardise(areas, **ROLES).providers.loc["A"]
    expected = 20_000 * 15 / 31_000 + 10_000 * 68 / 20_500 + 2_000 * 326 / 10_200
    assert own[["observed", "expected"]].tolist() == pytest.approx([100, expected])
    assert own["rate"] == pytest.approx(100 / expected * 409 / 61_700 * 1e5)
    areas["National"] = [10, 80, 500] * 3  # a fifth of these areas' rates, which is no slip of unit
    result = provstat.standardise(areas, **ROLES, expected_rate="National", better="lower")
    assert result.providers.loc["A", "ratio"] == pytest.approx(5)
    assert result.comparisons["verdict"][0] == "worse"
    alone = provstat.standardise(areas[:3], **ROLES, expected_rate="National")
    assert alone.comparisons["verdict"].tolist() == ["higher"]
    with pytest.raises(InputError, match="Set `per`"):
        provstat.standardise(areas, **ROLES, expected_rate="National", per=100)


def test_one_provider_has_a_rate_and_no_verdict(areas):
    found = direct(areas[:3]).comparisons
    assert (found["estimate"][0], found["verdict"][0]) == (pytest.approx(709), "unknown")


def test_other_forms_of_the_same_table(areas):
    shares = {"F": 0.625, "M": 0.375}
    parts = [
        areas.assign(Sex=x, Deaths=areas.Deaths * y, People=areas.People * y)
        for x, y in shares.items()
    ]
    sexes = pd.concat(parts, ignore_index=True)
    totals = areas.groupby("Area", as_index=False)[["Deaths", "People"]].sum()
    same = [
        direct(areas.assign(Weight=[94, 67, 39] * 3), standard="Weight"),
        direct(areas[::-1], standard="ESP 2013"),
        direct(pd.concat([areas, totals.assign(Age="All ages")], ignore_index=True)),
        direct(sexes, pool=True),
        direct(pd.concat([sexes, areas.assign(Sex="Persons")], ignore_index=True), pool=True),
    ]
    for each in same:
        assert_frame_equal(each.providers, direct(areas).providers)
    by_sex = direct(sexes, stratum=["Sex", "Age"])
    assert by_sex.providers.loc["A", "rate"] == pytest.approx(709)
    assert by_sex.tables["strata"]["weight"].tolist()[:2] == pytest.approx([0.235, 0.235])


def test_some_ages_only(areas):
    result = direct(areas, exclude={"Age": "65+"})
    assert result.providers.loc["A", "rate"] == pytest.approx((47 * 50 + 33.5 * 300) / 80.5)
    assert "at ages 0 to 64" in result.verdict


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.assign(People=x["People"].mask(x.index == 4)), "no population.*row 4"),
        (lambda x: x.assign(People=x["People"] * (x.index != 4)), "no population.*row 4"),
        (lambda x: x.drop(3), r"'B' \(rows 4 and 5\) has no row for '0 to 39'"),
        (lambda x: x.drop([1, 4, 7]), "no band for age 40 to 64.*row 0.*row 2"),
        (lambda x: x.replace("40-64", "35-64"), "overlap.*row 0.*row 1"),
        (lambda x: x.assign(Age=[1, 2, 3] * 3), "may be the numbers of age bands"),
        (lambda x: pd.concat([x, x[:1]], ignore_index=True), "'A' on rows 0 and 9.*`pool`"),
    ],
)
def test_refusals_name_the_rows(areas, change, message):
    with pytest.raises(InputError, match=message):
        direct(change(areas))


def test_a_population_too_small_to_show_costs_only_its_own_provider(areas):
    areas.loc[8, ["Deaths", "People"]] = 0, 3
    found = provstat.standardise(areas, **ROLES, hide_below=5).comparisons
    assert found["estimate"].isna().tolist() == [False, False, True]


def test_a_standard_must_be_the_same_for_everyone(areas):
    with pytest.raises(InputError, match=r"differs from the first row.*row 3"):
        direct(areas, standard="People")
    with pytest.raises(InputError, match="esp2013, who and us2000, or a column"):
        direct(areas, standard="esp1976")


def test_a_suppressed_count_does_not_lower_a_rate(areas):
    areas = areas.astype({"Deaths": object})
    areas.loc[3, "Deaths"] = "*"
    result = direct(areas)
    assert "B" not in result.providers.index
    assert result.excluded["row"].tolist() == [3, 4, 5]


def test_patients_of_single_ages_give_the_rates_of_their_counts(patients):
    starts = (patients["Age"] // 5 * 5).clip(upper=90)
    bands = [f"{x}-{x + 4}" if x < 90 else "90+" for x in starts]
    counts = patients.assign(Age=bands, Died=patients["Died"] == "yes", n=1)
    counts = counts.groupby(["Hospital", "Age"], as_index=False)[["Died", "n"]].sum()
    settings = PATIENTS | {"stratum": ["Age"], "standard": "esp2013"}
    found = provstat.standardise(patients, **settings).providers
    assert found["rate"].notna().sum() > 20
    assert_frame_equal(found, provstat.standardise(counts, **settings, total="n").providers)


def test_quality_is_not_taken_for_case_mix(patients):
    result = provstat.standardise(patients, **PATIENTS, covariates=["Score"], better="lower")
    assert result.tables["coefficients"].loc["Score", "coefficient"] == pytest.approx(0.5, abs=0.05)
    assert result.providers["expected"].sum() == pytest.approx((patients["Died"] == "yes").sum())
    assert result.comparisons["verdict"].iloc[[0, -1]].tolist() == ["better", "worse"]
    assert result.charts[-1].title == "Calibration of the risk model"


@pytest.mark.parametrize("levels", [("Minor", "Major"), (0, 1), (2, 1)])
def test_a_category_with_no_events_is_expected_to_have_none(patients, levels):
    safe = patients.assign(Died="no", Risk=levels[0])
    both = pd.concat([safe, safe, patients.assign(Risk=levels[1])], ignore_index=True)
    found = provstat.standardise(both, **PATIENTS, covariates=["Score", "Risk"])
    without = provstat.standardise(patients, **PATIENTS, covariates=["Score"])
    assert_frame_equal(found.providers[["expected"]], without.providers[["expected"]])


@pytest.mark.parametrize(
    "column",
    [
        lambda x: x["Hospital"] % 2,
        lambda x: x["Hospital"] * 10.5,
        lambda x: x["Age"] / 200 + (x["Died"] == "yes"),
        lambda x: x["Died"],
    ],
)
def test_a_covariate_that_is_the_provider_or_the_outcome_is_refused(patients, column):
    with pytest.raises(InputError, match="'Odd'"):
        provstat.standardise(patients.assign(Odd=column), **PATIENTS, covariates=["Score", "Odd"])


def test_a_scorecard_takes_the_results(areas):
    results = [direct(areas, better="lower"), provstat.standardise(areas, **ROLES, better="lower")]
    found = provstat.scorecard(results).comparisons
    assert (len(found), found["measure"].nunique()) == (6, 2)


@pytest.mark.parametrize("form", FORMS)
def test_stated_rates_hold(form):
    found = checks(1, [form], [DESIGNS[2], FEW_EVENTS[0]], fewest=0)
    assert [each for each in found if not each.holds] == []


def test_deaths_by_diagnosis_where_one_of_two_patients_died(real_data):
    stays = pd.read_csv(real_data / "sparcs-musculoskeletal-2020.csv")
    roles = {"provider": "Permanent.Facility.Id", "events": "death"}
    result = provstat.standardise(stays, **roles, covariates=["APR.DRG.Code", "Gender"])
    assert result.providers["expected"].sum() == pytest.approx(281)
    assert result.tables["coefficients"]["coefficient"].idxmax() == "APR.DRG.Code: 5"


def test_deaths_in_new_york(real_data):
    result = provstat.standardise(
        real_data / "sparcs-musculoskeletal-2020.csv",
        provider="Permanent.Facility.Id",
        events="death",
        stratum=["age"],
        covariates=["Gender", "deathrisk"],
    )
    assert result.providers["expected"].sum() == pytest.approx(281)
    assert result.tables["coefficients"].loc["deathrisk: Extreme", "against"] == "Moderate"
