"""A quick slice of benchmarks/calibration/dominance.py."""

import numpy as np
import pytest

from benchmarks.calibration import dominance
from benchmarks.calibration.checks import is_settled
from benchmarks.calibration.designs import Design


@pytest.mark.parametrize(
    ("trial", "providers", "trials"),
    [(dominance.of_patients, 12, 20), (dominance.of_counts_and_times, 30, 8)],
)
def test_stated_rates_hold(trial, providers, trials):
    tally = dominance.Tally.of(trial, Design("", providers, size=80))
    tally.spend(trials * tally.cost)
    checks = tally.checks(fewest=1)
    assert len(checks) == 6
    # Each kind has too few statements to be held to its bound, but none may plainly miss.
    assert all(check.holds or not is_settled(check, each) for check, each in checks.items())
    stated, true = np.vstack([np.vstack(each) for each in tally.statements.values()]).mean(axis=0)
    assert true >= stated - 0.03


@pytest.mark.parametrize(("kind", "count", "size"), [("events", 4, 100), ("scores", 6, 15)])
def test_intervals_cover_for_outcomes_that_befall_the_same_patients(kind, count, size):
    tally, design = dominance.Tally("", None, 0), Design("", 40, size=size, rate=0.05)
    for seed in range(3):
        dominance.of_linked(kind, count, 0.9, design, seed, tally)
    intervals = next(each for (_, kind), each in tally.statements.items() if kind == "interval")
    assert np.vstack(intervals)[:, 1].mean() >= 0.92


def test_more_data_sets_go_to_rates_near_their_bound_on_either_side():
    def with_wrong(count):
        true = np.arange(100) >= count
        return dominance.Tally("", lambda _, tally: tally.add("", "interval", 0.95, true), 1)

    tallies = list(map(with_wrong, [1, 7, 9, 15]))  # the bound is 8
    for tally in tallies:
        tally.settle(2)
    assert [tally.shares for tally in tallies] == [5, 15, 15, 5]  # 1 point is 2 errors at 2,944
