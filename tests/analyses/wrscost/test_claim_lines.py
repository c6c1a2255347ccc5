from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from provstat import InputError


@pytest.fixture
def episodes(claims):
    specialty = np.where(claims["Physician"] < "MD116", "Internal", "Family")
    return claims.assign(Episode=claims.index, Cost=claims["Cost"].round(), Specialty=specialty)


@pytest.fixture
def lines(episodes):
    """Each episode as two lines of its physician, one of a radiologist and one of a pharmacy."""
    cost = episodes["Cost"]
    parts = [
        episodes.assign(Cost=cost * 0.25, Physician="RAD", Specialty="Radiology"),
        episodes.assign(Cost=cost * 0.2),
        episodes.assign(Cost=cost * 0.1),
        episodes.assign(Cost=cost * 0.45, Physician=None, Specialty=None, Condition=None),
    ]
    return pd.concat(parts).sample(frac=1, random_state=1, ignore_index=True)


@pytest.mark.parametrize(
    "settings",
    [{}, {"patient": "Patient"}, {"period": "Year"}, {"by": "Specialty"}, {"outliers": "trim"}],
)
def test_lines_give_the_result_of_their_episodes(episodes, lines, run, settings):
    expected, found = run(episodes, **settings), run(lines, episode="Episode", **settings)
    assert_frame_equal(found.providers.sort_index(), expected.providers.sort_index())
    assert len(found.excluded) == 4 * len(expected.excluded)


def test_episodes_that_go_to_nobody_are_listed(lines, run):
    extra = pd.DataFrame(
        [
            *[("tie", who, cost) for who, cost in [("MD101", 0.1), ("MD101", 0.2), ("MD102", 0.3)]],
            *[("short", "MD101", 29.99), ("short", None, 70.01)],
            *[("gap", "MD101", 10), ("gap", "MD101", None)],
            *[("refund", "MD101", 10), ("refund", "MD101", -15)],
            *[("reversal", "MD101", 10), ("reversal", "MD101", -4)],
            (None, "MD101", 10),
        ],
        columns=["Episode", "Physician", "Cost"],
    ).assign(Condition="Diabetes", Severity=1)
    data = pd.concat([extra, lines], ignore_index=True)
    result = run(data, episode="Episode")
    assert result.excluded["reason"].tolist() == [
        *["Providers tie for the largest share of the episode's cost"] * 3,
        *["No provider has 30% of the episode's cost"] * 2,
        *["A line of the episode has no value in 'Cost'"] * 2,
        *["The episode's lines add up to a negative cost"] * 2,
        "No value in 'Episode' (blank)",
    ]
    assert result.summary["episodes"] == 2501
    assert run(data, episode="Episode", min_share=0.25).summary["episodes"] == 2502


def test_an_episode_is_left_out_whole_if_its_provider_has_no_group(lines, run):
    lines.loc[(lines["Episode"] == 5) & (lines["Physician"] != "RAD"), "Specialty"] = None
    excluded = run(lines, episode="Episode", by="Specialty").excluded
    assert excluded["row"].tolist() == np.flatnonzero(lines["Episode"] == 5).tolist()


def test_lines_that_disagree_about_their_episode_are_refused(lines, run):
    lines.loc[3, "Severity"] = 3
    with pytest.raises(InputError, match=r"'Severity' has different values .* '3' in row 3"):
        run(lines, episode="Episode")


def test_a_by_column_that_splits_an_episode_is_refused(lines, run):
    with pytest.raises(InputError, match="'Site' has different values on one provider's lines"):
        run(lines.assign(Site=lines.index % 2), episode="Episode", by="Site")


def test_an_episode_in_two_periods_must_be_declared_as_two(lines, run):
    overlapping = pd.concat([lines.assign(Year=1), lines.assign(Year=2)], ignore_index=True)
    with pytest.raises(InputError, match="add the column to `episode`"):
        run(overlapping, episode="Episode", period="Year")
    result = run(overlapping, episode=["Episode", "Year"], period="Year")
    assert (result.summary["episodes"], result.summary["kappa_rank_sum"]) == (2500, 1)


def test_a_cost_given_on_one_line_of_each_episode_is_the_episodes(run):
    path = Path(__file__).parents[2] / "cases" / "paid-on-first-line.csv"
    roles = {"provider": "Doctor", "cost": "Paid", "treatment_set": "Condition"}
    result = run(path, **roles, episode="Episode")
    assert result.summary["episodes"] == 240
    assert_frame_equal(result.providers, run(pd.read_csv(path).dropna(), **roles).providers)
    assert run(path, **roles, episode="Episode", blank_costs="unknown").summary["episodes"] == 160


def test_blanks_can_be_declared_zero_but_marks_cannot(lines, run):
    extra = pd.DataFrame({"Episode": [0, 1, "all blank"], "Cost": [None, "*", None]})
    data = pd.concat([lines, extra], ignore_index=True)
    assert run(data, episode="Episode").summary["episodes"] == 2498
    assert run(data, episode="Episode", blank_costs="zero").summary["episodes"] == 2499
