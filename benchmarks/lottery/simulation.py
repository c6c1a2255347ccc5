"""Coverage of the bootstrap's intervals for the lottery index."""

import numpy as np
import pandas as pd

import provstat
from benchmarks.lottery.surveys import STUDY, survey

INDICES = [
    f"lottery{measure}{place}"
    for measure in ("", "_standardised", "_residual")
    for place in ("", "_within_groups", "_between_groups")
]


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
    bootstrap_coverage(700)
    bootstrap_coverage(160)
