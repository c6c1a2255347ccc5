import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import provstat
from benchmarks.wrscost.scipy_loop import scipy_loop
from provstat import InputError


def test_new_york_hospitals(real_data):
    result = provstat.wrscost(
        real_data / "sparcs-musculoskeletal-2020.csv",
        provider="Permanent.Facility.Id",
        cost="Total.Costs",
        treatment_set=["APR.DRG.Code", "illseveritydesc"],
    )
    z = result.providers.loc[["1169", "3058", "1168"], "z_paper"]
    assert result.summary["rated"] == 138
    assert z.tolist() == pytest.approx([-0.292573, -4.277838, 1.470745], abs=5e-7)
    assert (result.providers["p_paper"].dropna() < 0.05).mean() == pytest.approx(0.8, abs=0.01)
    hospital, drivers = result.providers.loc["1305"], result.tables["drivers"].loc["1305"]
    assert (hospital["rating"], round(hospital["cost_difference"], -3)) == ("high", -368_000)
    assert "disagree" in hospital["reason"]
    assert drivers["cost_difference"].sum() == pytest.approx(hospital["cost_difference"])


def test_a_rating_that_the_money_contradicts_is_said(run):
    # A is dearest in a cheap condition and cheapest in a costly one, and B is the reverse.
    rows = [("A", "Cold", 200 + n) for n in range(60)] + [("B", "Cold", n) for n in range(60)]
    rows += [("A", "Hip", 5000 + n) for n in range(5)] + [("B", "Hip", 20_000)] * 5
    rows += [("C", "Cold", 100 + n) for n in range(60)] + [("C", "Hip", 12_000)] * 50
    data = pd.DataFrame(rows, columns=["Physician", "Condition", "Cost"])
    result = run(data, treatment_set="Condition")
    reasons = result.comparisons.set_index("provider")["reason"]
    assert result.providers["rating"].to_dict() == {"A": "high", "C": "average", "B": "low"}
    assert reasons["A"] == result.providers.loc["A", "reason"]
    assert ("below" in reasons["A"], "above" in reasons["B"], reasons["C"]) == (True, True, "")
    assert "disagree for 2 providers" in result.verdict
    assert "disagree" not in run(data[data["Condition"] == "Cold"], treatment_set=[]).verdict


def test_providers_too_small_to_rate_are_still_peers(claims, run):
    claims["Cost"] = claims["Cost"].round(-2)
    providers = run(claims, min_episodes=85).providers.sort_index()
    rated = np.flatnonzero(providers["rating"] != "not rated")
    sets = claims.groupby(["Condition", "Severity"]).ngroup().to_numpy()
    physician = pd.factorize(claims["Physician"], sort=True)[0]
    _, z = scipy_loop(physician, sets, claims["Cost"].to_numpy(), rated)
    assert 0 < len(rated) < 25
    assert providers["z_paper"].iloc[rated].to_numpy() == pytest.approx(z, abs=1e-9)


@pytest.mark.parametrize("test", ["z", "z_paper"])
def test_ratings_follow_the_chosen_test(run, test):
    # A holds most of a set and all its cheapest episodes, which the paper's test barely sees.
    data = pd.DataFrame({"Physician": ["A"] * 60 + ["B"] * 60, "Cost": range(120), "Set": 1})
    data = data.iloc[:66]
    other = pd.DataFrame({"Physician": ["A"] + ["C"] * 900, "Cost": range(901), "Set": 2})
    found = run(pd.concat([data, other]), treatment_set="Set", rate_by=test).providers
    assert found.loc["A", "rating"] == {"z": "low", "z_paper": "average"}[test]


def test_ratings_by_significance_and_q_values(claims, run):
    rated = run(claims, significance=0.2).providers.dropna(subset="z")
    expected = np.where(rated["p_value"] < 0.2, np.where(rated["z"] > 0, "high", "low"), "average")
    assert rated["rating"].tolist() == expected.tolist()
    assert rated["p_value"].to_numpy() == pytest.approx(2 * stats.norm.sf(rated["z"].abs()))
    assert rated["q_value"].to_numpy() == pytest.approx(
        stats.false_discovery_control(rated["p_value"])
    )


def test_ratings_by_shares(claims, run):
    rated = run(claims, ratings="shares").providers.dropna(subset="z")
    expected = ["low"] * 7 + ["average"] * 15 + ["high"] * 7
    assert rated.sort_values("z")["rating"].tolist() == expected
    assert rated.sort_values("oe_t")["oe_rating"].tolist() == expected


def test_an_outlier_swings_only_the_oe_ratio(claims, run):
    before = run(claims).providers
    costliest = claims["Cost"].idxmax()
    claims.loc[costliest, "Cost"] *= 100
    after, physician = run(claims).providers, claims.loc[costliest, "Physician"]
    assert after["z"].equals(before["z"])
    assert after.loc[physician, "oe_ratio"] > 2 * before.loc[physician, "oe_ratio"]


def test_row_order_changes_nothing(claims, run):
    claims["Cost"] = claims["Cost"].round(-2)
    settings = {"patient": "Patient", "stability": True, "panel_sizes": [10], "panels": 20}
    first, second = run(claims, **settings), run(claims.iloc[::-1], **settings)
    for name, table in first.tables.items():
        assert_frame_equal(table, second.tables[name], rtol=1e-9)


def test_identical_rows_are_different_episodes(claims, run):
    assert run(pd.concat([claims, claims], ignore_index=True)).summary["episodes"] == 5000


@pytest.mark.parametrize("most", [1, 5, 9, 10])
def test_drivers_add_up_to_the_result(claims, run, most):
    result = run(claims, drivers=most)
    drivers, rated = result.tables["drivers"], result.providers.dropna(subset="z")
    sums = drivers.groupby("provider").sum(numeric_only=True).loc[rated.index]
    assert sums["z_contribution"].to_numpy() == pytest.approx(rated["z"].to_numpy())
    assert sums["cost_difference"].to_numpy() == pytest.approx(rated["cost_difference"].to_numpy())
    assert sums["episodes"].tolist() == rated["episodes"].tolist()
    spent = (drivers["mean_cost"] * drivers["episodes"]).groupby("provider").sum()
    assert spent.to_dict() == pytest.approx(rated["cost"].to_dict())


def test_the_strongest_driver_comes_first(claims, run):
    result = run(claims, drivers=10)
    drivers, cheapest = result.tables["drivers"], result.providers.dropna(subset="z").index[-1]
    (_, top), (_, rest) = run(claims, drivers=1).tables["drivers"].loc[cheapest].iterrows()
    assert rest["treatment_set"] == "All other treatment sets"
    assert top["z_contribution"] == drivers.loc[cheapest, "z_contribution"].min()
    names = claims["Condition"] + " | " + claims["Severity"].astype(str)
    own = claims[(claims["Physician"] == cheapest) & (names == top["treatment_set"])]
    assert (top["episodes"], top["mean_cost"]) == pytest.approx((len(own), own["Cost"].mean()))


def test_patients_widen_the_intervals(claims, run):
    claims["Patient"] = np.arange(len(claims))
    thrice = pd.concat([claims] * 3, ignore_index=True)
    once = run(claims, min_episodes=10).providers["z"]
    assert run(thrice, patient="Patient").providers["z"].to_numpy() == pytest.approx(once, rel=0.01)


@pytest.mark.parametrize("header", ["Patient", "MemberID", "BENE_ID", "NHS Number", "MRN", "pt no"])
def test_a_column_of_patients_is_used_unless_overruled(claims, run, header):
    twice = pd.concat([claims] * 2, ignore_index=True)
    allowed, ignored = run(twice, patient="Patient"), run(twice.drop(columns="Patient"))
    assert allowed.summary["average"] > ignored.summary["average"]
    twice = twice.rename(columns={"Patient": header})
    assert_frame_equal(run(twice).providers, allowed.providers)
    assert_frame_equal(run(twice, independent_episodes=True).providers, ignored.providers)


@pytest.mark.parametrize("headers", [["Study ID"], ["Patient ID", "Member"]])
def test_columns_that_may_be_patients_are_asked_about(claims, run, headers):
    claims = claims.assign(**dict.fromkeys(headers, claims.pop("Patient")))
    with pytest.raises(InputError, match=f"'{headers[-1]}' may identify patients"):
        run(claims)
    assert "patient_correlation_within" in run(claims, patient=headers[0]).summary


def test_other_columns_are_not_taken_for_patients(claims, run):
    claims["Patient"] = np.where(claims.index % 2, "Inpatient", "Outpatient")
    claims["Row ID"], claims["Plan ID"] = claims.index, claims.index % 100
    claims["Patient age"], claims["Clinic ID"] = claims.index % 90, claims["Physician"]
    assert "patient_correlation_within" not in run(claims).summary


def test_episodes_with_no_patient_id_are_different_patients(claims, run):
    claims["Patient"] = None
    assert_frame_equal(run(claims, patient="Patient").providers, run(claims).providers)


def test_peer_groups_are_analysed_apart(claims, run):
    claims["Specialty"] = np.where(claims["Physician"] < "MD116", "Internal", "Family")
    claims.loc[claims["Physician"] == "MD101", "Specialty"] = "Alone"
    providers = run(claims, by="Specialty", treatment_set=[]).providers
    family = run(claims[claims["Specialty"] == "Family"], treatment_set=[])
    assert providers.loc[family.providers.index, "z"].equals(family.providers["z"])
    assert providers.loc["MD101", "reason"].startswith("No peers")
    assert "unadjusted" in family.verdict
    assert all("unadjusted" in chart.title for chart in family.charts)


def test_unusable_rows_are_left_out_with_reasons(claims, run):
    claims.loc[0, "Cost"], claims.loc[1, "Cost"], claims.loc[2, "Cost"] = np.nan, -20.5, 0
    claims.loc[3, "Physician"], claims.loc[4, "Condition"] = None, None
    claims.loc[5, ["Physician", "Condition"]] = "MD999", "Gout"
    result = run(claims)
    assert dict(result.excluded.to_numpy()) == {
        0: "No value in 'Cost' (blank)",
        1: "A negative cost in 'Cost'",
        3: "No value in 'Physician' (blank)",
        4: "No value in 'Condition' (blank)",
        5: "Its treatment set has fewer than 50 episodes",
    }
    assert result.providers.loc["MD999", ["episodes", "rating"]].tolist() == [0, "not rated"]
    assert_frame_equal(result.providers.drop("MD999"), run(claims.drop([0, 1, 3, 4, 5])).providers)


def test_rough_p_values_are_pointed_out(claims, run):
    del claims["Patient"]
    assert not run(claims).notes
    assert "fewer than 10 episodes: 'MD130'" in run(claims[:1000], min_episodes=1).notes[0]


@pytest.mark.parametrize("patient", [None, "Patient"])
def test_one_episode_off_the_fee_earns_no_rating(claims, run, patient):
    claims["Cost"] = np.where(claims.index % 1300, 80, 120)
    result = run(claims, patient=patient, independent_episodes=not patient)
    assert result.providers["z"].max() > 2
    assert result.summary["high"] == 0
    assert "Nearly all costs are equal" in result.notes[0]


def test_no_figure_shares_a_name_with_a_table(claims, run):
    result = run(claims, period="Year")
    assert not set(result.summary) & set(result.tables)


def test_trimmed_rows_are_listed(claims, run):
    ceiling = claims.groupby(["Condition", "Severity"])["Cost"].transform("quantile", 0.9)
    excluded = run(claims, outliers="trim", outlier_percentile=90).excluded
    assert excluded["row"].tolist() == np.flatnonzero(claims["Cost"] > ceiling + 1e-9).tolist()


def test_episodes_with_no_peers_do_not_earn_a_rating(claims, run):
    alone = pd.DataFrame({"Physician": "MD130", "Condition": "Gout", "Severity": 1}, range(60))
    providers = run(pd.concat([claims, alone.assign(Cost=range(60))])).providers
    assert providers.loc["MD130", "episodes"] > 60
    assert "have peers" in providers.loc["MD130", "reason"]


@pytest.mark.parametrize("ratings", ["significance", "shares"])
@pytest.mark.parametrize("cost", [0, 19.99])
def test_equal_costs_are_all_average(claims, run, cost, ratings):
    result = run(claims.assign(Cost=cost), ratings=ratings, patient="Patient")
    assert result.summary["average"] == result.summary["rated"] == 29


@pytest.mark.parametrize("settings", [{}, {"patient": "Patient"}, {"ratings": "shares"}])
def test_nobody_rated_still_gives_a_report(claims, run, tmp_path, settings):
    result = run(claims, min_episodes=500, **settings)
    assert set(result.providers["reason"]) == {"Too few episodes: fewer than 500"}
    assert result.verdict.startswith("No provider could be rated")
    result.to_excel(tmp_path / "report.xlsx")


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"Cost": lambda x: x["Cost"].astype(str).mask(x.index == 7, "1O5")}, {}, "'1O5' in row 7"),
        ({"Cost": lambda x: -x["Cost"]}, {}, "mostly negative"),
        ({"Physician": None}, {}, "No episode has a provider"),
        ({}, {"min_set_size": 1000}, "the largest has 3"),
        ({}, {"treatment_set": "Physician"}, "both `provider` and `treatment_set`"),
        ({}, {"outlier_percentile": 99}, "does not apply without `outliers`"),
        ({"Cost": 1e200}, {}, "too large to be a cost"),
        ({}, {"low_cost_percentile": 0.025}, "looks like a share"),
        ({}, {"min_share": 0.5}, "does not apply without claim lines"),
        ({}, {"ratings": "shares", "significance": 0.1}, "does not apply without ratings by sig"),
        ({}, {"patient": "Patient", "rate_by": "z_paper"}, "cannot allow"),
    ],
)
def test_bad_input_is_refused(claims, run, change, settings, message):
    with pytest.raises(InputError, match=message):
        run(claims.assign(**change), **settings)


def test_the_default_call_imports_nothing_slow():
    script = (
        "import sys, provstat; example = provstat.Wrscost.example();"
        "provstat.wrscost(example.data, **example.settings);"
        "print([name for name in ('scipy.stats', 'statsmodels') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
