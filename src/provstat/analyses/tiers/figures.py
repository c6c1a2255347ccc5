"""The summary."""

import math

import numpy as np

from provstat.analyses.tiers.fitting import SURE, Tiering
from provstat.methods.arrays import Floats
from provstat.results.fields import COUNT, Figure, Quantity, share

CHANCE = share(0)
WHOLE_MONEY = Quantity("money", 0)


def figures(found: Tiering) -> dict[str, Figure]:
    tiered = found.tiered

    def mean(values: Floats) -> float:
        return float(values[tiered].mean()) if tiered.any() else math.nan

    summary = {
        "misplaced": Figure(
            1 - mean(found.p_tier), "Expected to be in the wrong tier", CHANCE, headline=True
        ),
        "misplaced_far": Figure(
            mean(found.p_far), "Expected to be two or more tiers out", share(1), headline=True
        ),
        "sure": Figure(
            (found.p_tier >= SURE).sum(),
            f"Providers whose tier is {SURE:.0%} sure",
            COUNT,
            headline=True,
        ),
        "provider_count": Figure(len(tiered), "Providers", COUNT),
        "tiered": Figure(tiered.sum(), "Providers with a tier", COUNT),
        "not_tiered": Figure((~tiered).sum(), "Providers with no tier", COUNT),
    }
    if found.money:
        costliest = tiered & (found.tier == found.rule.tiers - 1)
        label = (
            f"Cost above expected in {found.rule.names[found.rule.tiers - 1]}, shrunk for chance"
        )
        summary["at_stake"] = Figure(np.nansum(found.money[2][costliest]), label, WHOLE_MONEY)
    return summary
