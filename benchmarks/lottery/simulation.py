"""The power of the test of change, and the coverage of the lottery index's bootstrap."""

import numpy as np
import pandas as pd

import provstat
from benchmarks.calibration.designs import DESIGNS
from benchmarks.calibration.lottery import two_periods
from benchmarks.lottery.surveys import STUDY, survey
from provstat.methods.lottery.change import changes

INDICES = [
    f"lottery{measure}{place}"
    for measure in ("", "_standardised", "_residual")
    for place in ("", "_within_groups", "_between_groups")
]


def power_of_change(design, widening, trials=400):
    """How often a rise is found, when the SD of quality grows from 0.2 by this factor."""
    rng, groups = np.random.default_rng(8), np.zeros(design.providers, int)
    periods = (two_periods(design, rng, (0.2, 0.2 * widening), 0.8) for _ in range(trials))
    return np.mean([changes(*each, groups, seed=0)[0].low > 0 for each in periods])


def bootstrap_coverage(practices, trials=400):
    """Of what the index averages over fresh practices in the same areas."""
    effects = np.random.default_rng(0).normal(0, 0.1, 20)
    options = STUDY | {"covariates": STUDY["covariates"][:5], "bootstrap": 100}
    runs = [
        provstat.lottery(survey(practices, 20, n, effects), **options).summary
        for n in range(trials)
    ]
    found = pd.DataFrame(runs)
    print(f"Bootstrap: {practices} practices in 20 areas, 100 replicates, {trials} trials")
    for name in INDICES:
        covered = (found[name] - found[name].mean()).abs() <= 1.96 * found[f"{name}_se"]
        ratio = found[f"{name}_se"].mean() / found[name].std()
        print(f"  {name:38} coverage {covered.mean():.1%}, standard error / SD {ratio:.2f}")


if __name__ == "__main__":
    print("Power of the test of change, as the SD of quality grows by 25%, 50% and 100%")
    for design in DESIGNS:
        found = (f"{power_of_change(design, each):.0%}" for each in (1.25, 1.5, 2))
        print(f"  {design.name:20}", *found)
    bootstrap_coverage(700)
    bootstrap_coverage(160)
