import numpy as np
import pandas as pd
import pytest

import provstat
from benchmarks.calibration.designs import Design
from benchmarks.calibration.wrscost import claims as simulated
from benchmarks.calibration.wrscost import rated
from provstat import InputError

SET = ["Condition", "Severity"]


def test_percentiles_and_ranks_are_those_of_the_papers_two_steps(run, claims):
    claims["Cost"] = claims["Cost"].round(-1)  # with ties
    claims = claims[(claims["Physician"] != "MD101") | (claims["Condition"] != "Diabetes")]
    result = run(claims, tables="episodes")
    costs = claims.groupby(SET)["Cost"]
    claims = claims.assign(
        within=costs.rank(), share=(costs.rank() - 0.5) / costs.transform("size")
    )
    combined = claims[claims["Condition"] != "Diabetes"]["share"].rank()

    own = result.tables["episodes"].loc["MD101"]
    expected = claims.loc[own["row"]]
    assert sorted(own["row"]) == list(claims.index[claims["Physician"] == "MD101"])
    assert list(own["patient"]) == list(expected["Patient"])
    assert list(own["set_rank"]) == list(expected["within"])
    assert list(own["percentile"]) == pytest.approx(list(100 * expected["share"]))
    assert list(own["rank"]) == list(combined[own["row"]])
    assert own["rank"].sum() == result.providers.loc["MD101", "rank_sum"]


def test_episodes_are_listed_only_on_request_and_never_where_counts_are_hidden(run, claims):
    assert "episodes" not in run(claims).tables
    assert len(run(claims, tables="all").tables["episodes"]) == len(claims)
    assert set(run(claims, tables="all", hide_below=5).tables) == {"providers", "comparisons"}


def test_reliability_is_how_well_a_result_repeats():
    """The correlation of two independent years, for small providers and for large."""
    rng = np.random.default_rng(3)
    sizes = np.repeat([30, 120], 1000)
    provider, style = np.repeat(np.arange(2000), sizes), np.repeat(rng.normal(0, 0.2, 2000), sizes)
    one, other = (
        provstat.wrscost(
            pd.DataFrame({"MD": provider, "Cost": rng.lognormal(style)}), provider="MD", cost="Cost"
        ).providers
        for _ in range(2)
    )
    for _, own in one.groupby("episodes"):
        repeats = own["mean_percentile"].corr(other["mean_percentile"])
        assert own["reliability"].mean() == pytest.approx(repeats, abs=0.04)


def test_a_provider_dear_in_one_condition_and_cheap_in_another_is_found(run, claims):
    own = claims["Physician"] == "MD105"
    claims.loc[own, "Cost"] *= claims["Condition"].map({"Diabetes": 4, "Pneumonia": 0.25}).fillna(1)
    claims.loc[claims["Physician"] == "MD106", "Cost"] *= 2  # dear in every one
    result = run(claims)
    assert result.providers.loc["MD105", "interaction_p_value"] < 1e-4
    assert result.providers.loc["MD106", "interaction_p_value"] > 0.05
    assert any("differs between treatment sets" in note for note in result.notes)


def test_most_who_differ_by_set_are_found_with_enough_episodes():
    data, _ = simulated(Design("", 100), np.random.default_rng(0), 0.3, 1, by_set=0.5)
    assert (rated(data)["interaction_p_value"] < 0.05).mean() > 0.7


@pytest.mark.parametrize(
    ("cost", "count"),
    [
        ("Average Medicare Payment Amount", "Number of Services"),
        ("Avg_Mdcr_Pymt_Amt", "Tot_Srvcs"),
        ("average_Medicare_allowed_amt", "line_srvc_cnt"),
        ("Average Total Payments", "Total Discharges"),
        ("Tot_Drug_Cst", "Tot_Clms"),
        ("Mean cost", "Other"),
    ],
)
def test_rows_that_sum_up_many_services_are_refused(run, claims, cost, count):
    rows = claims.groupby(["Physician", *SET])["Cost"].agg(**{cost: "mean", count: "size"})
    settings = {"cost": cost, "min_episodes": 5, "min_set_size": 5}
    with pytest.raises(InputError, match=f"'{cost}' seems to hold .*averages.* a row for each"):
        run(rows.reset_index(), **settings)
    assert run(rows.reset_index(), **settings, cost_of="episode").summary["episodes"] == len(rows)


def test_an_episode_may_have_a_count_of_services_or_a_cost_per_day(run, claims):
    assert run(claims.assign(**{"Number of services": 3})).summary["rated"] == 29
    assert run(claims.rename(columns={"Cost": "Per day"}), cost="Per day").summary["rated"] == 29


@pytest.fixture
def repeated(claims):
    """The total is on each of two to four lines of the physician, and on one of a radiologist."""
    claims = claims.assign(**{"Episode ID": claims.index})
    own = claims.loc[claims.index.repeat(2 + claims.index % 3)]
    return pd.concat([own, claims.assign(Physician="RAD")], ignore_index=True)


def test_a_total_repeated_on_each_line_is_asked_about_and_then_counted_once(run, claims, repeated):
    with pytest.raises(InputError, match="'Cost' is the same on every line in 2,500 of the 2,500"):
        run(repeated, episode="Episode ID")
    once = run(repeated, episode="Episode ID", cost_of="episode")
    pd.testing.assert_frame_equal(once.providers, run(claims).providers)
    summed = run(repeated, episode="Episode ID", cost_of="line", min_episodes=1)
    assert summed.providers["cost"].sum() == pytest.approx(repeated["Cost"].sum())

    repeated.loc[0, "Cost"] += 1
    with pytest.raises(InputError, match="differs between the lines of one episode"):
        run(repeated, episode="Episode ID", cost_of="episode")


def test_claim_lines_are_not_taken_for_episodes(run, claims, repeated):
    with pytest.raises(InputError, match="'Episode ID' are on several rows"):
        run(repeated)
    numbered = claims.assign(**{"Episode number": claims.groupby("Patient").cumcount()})
    assert run(numbered).summary["rated"] == 29
