"""Coefficients where a covariate's gaps go with the outcome, against the known slopes."""

import numpy as np
import pytest

import provstat
from benchmarks.calibration import gaps

DESIGN, CAUSE = gaps.OTHER_DESIGNS[0], "a high outcome, fourfold"


@pytest.mark.parametrize("covers", [gaps.lottery_covers, *gaps.SLOPES_OF])
def test_intervals_cover_the_true_slopes(covers):
    _, outcome = gaps.SLOPES_OF.get(covers, ("", "events"))
    # Filled values alone cover about 30% to 70% of the time.
    assert gaps.coverage_check(DESIGN, outcome, "number", 8, CAUSE, covers).measured >= 14 / 16


def test_a_few_gaps_hardly_change_the_errors():
    rows = gaps.patients(np.random.default_rng(1), DESIGN, "events", "number", gaps.SD)[0]
    whole = rows.assign(severity=rows["known"]).iloc[:, :4]
    holed = whole.assign(severity=whole["severity"].mask(whole.index % 2000 == 0))
    errors = [
        provstat.midrange(each, **gaps.roles("events")).tables["coefficients"]["se"]
        for each in (whole, holed)
    ]
    np.testing.assert_allclose(*errors, rtol=0.03)
