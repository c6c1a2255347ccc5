"""Why `misplaced` cannot be right at every SD: python -m benchmarks.tiers.selection

The exact posterior is told the centre, and that the SD is 0.25 or 0.5 with even odds. It is set
beside the truth for the providers that TIERS places by cuts, with about two events each.
"""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import binom, norm

from benchmarks.calibration import tiers
from benchmarks.calibration.designs import Design

DESIGN = Design("rare events", 50, rate=0.01)
SDS = np.array([0.25, 0.5])
EFFECTS = np.arange(-3, 3, 0.01) + 0.005


def misplaced(sd, rng):
    """Tiered providers' chances of a wrong tier: by TIERS, the exact posterior and the truth."""
    frame = tiers.counts(DESIGN, rng, sd)[0]
    found = next(tiers.tierings(DESIGN, frame))[1]
    rates = expit(logit(DESIGN.rate) + EFFECTS)[:, None]
    joint = norm.pdf(EFFECTS, 0, SDS[:, None])[..., None] * binom.pmf(
        frame["events"], frame["total"], rates
    )
    elsewhere = np.searchsorted(tiers.cuts(DESIGN), rates) != found.tier
    by_sd = (joint * elsewhere).sum(axis=1) / joint.sum(axis=1)
    odds = joint.sum(axis=1).prod(axis=1)
    chances = [1 - found.p_tier, odds @ by_sd / odds.sum(), by_sd[sd == SDS][0]]
    return np.array(chances)[:, found.tiered]


if __name__ == "__main__":
    rng = np.random.default_rng(2)
    runs = {f"SD {sd}": np.hstack([misplaced(sd, rng) for _ in range(1000)]) for sd in SDS}
    print("| Data | Tiered | TIERS | Exact posterior | Truth |\n|---|---|---|---|---|")
    for name, run in (runs | {"Both": np.hstack(list(runs.values()))}).items():
        print(f"| {name} | {run.shape[1]:,} |", *(f"{each:.1%} |" for each in run.mean(axis=1)))
