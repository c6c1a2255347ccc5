"""A call between Excel and Python is slow, so these count them. Self-test has its own count."""

import pytest

from provstat import ANALYSES
from tests.addin.harness.formulas import formula_for
from tests.addin.harness.ribbon import load
from tests.addin.test_fits import LOTTERY, SETTINGS, index, patients

# The harness cannot see three round trips: the DLL's check that Python is still running, VBA's
# look-up of the method's name and, with a large range, Python's release of Application.
UNLISTED = 3


@pytest.mark.parametrize("rows", [200, 6000])
def test_a_warm_formula_on_a_range_makes_at_most_five_round_trips(excel, rows):
    frame = patients(4, rows)
    formula = formula_for(LOTTERY, excel.write_frame("A1", frame), SETTINGS)
    excel.formula(formula)
    excel.crossings()
    assert excel.formula(formula) == index(frame)
    assert 1 <= len(excel.crossings()) <= 5 - UNLISTED


@pytest.mark.parametrize("name", ANALYSES)
def test_a_run_and_a_rerun_each_make_at_most_150_calls(excel, name):
    """News of progress goes by the clock, twice a second at most, and is not counted."""
    example = ANALYSES[name].example()
    excel.inside(load, ANALYSES[name], example.data, example.settings)
    for _ in range(2):
        excel.crossings()
        assert excel.press("run") == []
        assert 10 < sum(call[1] != "Status" for call in excel.crossings()) <= 150
