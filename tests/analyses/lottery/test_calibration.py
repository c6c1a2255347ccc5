import pytest

from benchmarks.calibration import agreement, lottery
from benchmarks.calibration.designs import DESIGNS

AWKWARD = [each for each in DESIGNS if each.name in ("8 providers", "one giant", "rare events")]


@pytest.mark.parametrize("design", AWKWARD, ids=lambda design: design.name)
def test_stated_rates_hold(design):
    checks = [
        *lottery.provider_checks(design, 4000 // design.providers),
        *lottery.weighted_checks(design, "heavy on the worst answers", 2000 // design.providers),
        *lottery.change_checks(design, "providers drift", 1000),
        *(agreement.interval_check(design, name, 500) for name in agreement.LIKENESS),
    ]
    assert [check for check in checks if not check.holds] == []
