"""SCORECARD on a long table of synthetic counts, as many as in a national health profile."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.measuring import Size, Workload

_SHAPES = {"small": (24, 6), "paper": (150, 34), "tenfold": (1_500, 34)}  # providers, indicators


def indicators(size: Size, seed: int) -> pd.DataFrame:
    random, (providers, measures) = np.random.default_rng(seed), _SHAPES[size]
    measure, provider = np.divmod(np.arange(providers * measures), providers)
    total = random.integers(200, 5_000, len(provider))
    log_odds = random.normal(-1.5, 1, measures)[measure] + random.normal(0, 0.2, len(provider))
    return pd.DataFrame(
        {
            "provider": [f"P{number:04}" for number in provider],
            "measure": [f"Indicator {number + 1}" for number in measure],
            "events": random.binomial(total, expit(log_odds)),
            "total": total,
        }
    )


_SETTINGS = {name: name for name in ("provider", "measure", "events", "total")}
WORKLOADS = [Workload("scorecard", "scorecard", indicators, _SETTINGS | {"better": "lower"})]
