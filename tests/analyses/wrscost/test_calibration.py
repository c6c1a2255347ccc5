from benchmarks.calibration.designs import Design
from benchmarks.calibration.wrscost import design_checks, unequal_spreads


def test_stated_rates_hold_where_patients_have_several_episodes():
    design = Design("400 providers", 400, size=60)
    assert [check for check in design_checks(design, 4, trials=5) if not check.holds] == []


def test_one_ratio_of_cost_is_not_taken_for_differing_by_set():
    assert unequal_spreads(Design("", 1000), trials=3).holds
