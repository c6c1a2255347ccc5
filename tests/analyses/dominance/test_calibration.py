"""A quick slice of benchmarks/calibration/dominance.py."""

from benchmarks.calibration import dominance
from benchmarks.calibration.designs import Design


def test_stated_rates_hold_with_few_providers():
    checks = list(dominance.of_patients(Design("12 providers", 12, size=100), 40))
    assert len(checks) == 6
    assert [check for check in checks if not check.holds] == []


def test_stated_rates_hold_for_counts_and_censored_times():
    checks = list(dominance.of_patients(Design("30 providers", 30, size=80), 12, intervals=True))
    assert len(checks) == 6
    assert [check for check in checks if not check.holds] == []
