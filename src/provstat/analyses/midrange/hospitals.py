"""Synthetic readmissions after an operation."""

import numpy as np
import pandas as pd

SETTINGS = {
    "provider": "Hospital",
    "events": "Readmissions",
    "total": "Operations",
    "better": "lower",
}


def readmissions(seed: int, sd: float, outliers: tuple[float, ...] = ()) -> pd.DataFrame:
    """48 hospitals whose true log odds have this SD. The first few are moved by `outliers`."""
    random = np.random.default_rng(seed)
    operations = np.rint(np.clip(random.lognormal(5.7, 0.8, 48), 40, 1600)).astype(int)
    log_odds = random.normal(-2.2, sd, 48)
    log_odds[: len(outliers)] += outliers
    return pd.DataFrame(
        {
            "Hospital": [f"Synthetic H{number:02}" for number in range(1, 49)],
            "Readmissions": random.binomial(operations, 1 / (1 + np.exp(-log_odds))),
            "Operations": operations,
        }
    )
