"""A quick slice of benchmarks/calibration/dominance.py."""

import numpy as np
import pytest

from benchmarks.calibration import dominance
from benchmarks.calibration.designs import Design


@pytest.mark.parametrize(("providers", "trials", "intervals"), [(12, 20, False), (30, 8, True)])
def test_stated_rates_hold(providers, trials, intervals):
    tally = dominance.of_patients(Design("", providers, size=80), trials, intervals)
    assert len(tally.statements) == 6
    # Each kind has too few statements to be held to its bound, but none may plainly miss.
    assert not any(map(dominance.can_tell, tally.statements.values()))
    stated, true = np.vstack(list(tally.statements.values())).mean(axis=0)
    assert true >= stated - 0.03


def test_a_design_that_plainly_misses_is_not_pooled():
    tallies = [dominance.Tally(name, 1) for name in "abc"]
    for tally, wrong in zip(tallies, [1, 2, 8], strict=True):
        tally.add("status", "probability", 0.95, np.arange(40) >= wrong)
    checks = [(each.design, each.holds) for each in dominance.with_enough_statements(tallies)]
    assert checks == [("c", False), ("2 designs pooled", True)]
