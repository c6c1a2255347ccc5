"""The default call and each costly option, on synthetic claims."""

import numpy as np
import pandas as pd

from benchmarks.measuring import Size, Workload
from benchmarks.wrscost.claims import COLUMNS, ROLES, overlapping_periods, synthetic_claims

_SIZES = {
    "small": (5_000, 40, 20),
    "paper": (453_435, 729, 600),
    "tenfold": (4_534_350, 7_290, 600),
}


def episodes(size: Size, seed: int) -> pd.DataFrame:
    return synthetic_claims(*_SIZES[size], seed)


def two_periods(size: Size, seed: int) -> pd.DataFrame:
    return overlapping_periods(episodes(size, seed))


def claim_lines(size: Size, seed: int) -> pd.DataFrame:
    """About as many rows as `episodes`: three lines each, the last from another physician."""
    rows, physicians, sets = _SIZES[size]
    whole = synthetic_claims(rows // 3, physicians, sets, seed).reset_index(names="episode")
    others = whole.assign(physician=np.roll(whole["physician"], 1))
    shares = np.random.default_rng(seed).dirichlet([4, 2, 1], len(whole)).T.ravel()
    lines = pd.concat([whole, whole, others], ignore_index=True)
    return lines.assign(cost=np.round(lines["cost"] * shares, 2))


WORKLOADS = [
    Workload("wrscost", "wrscost", episodes, ROLES),
    Workload("wrscost, patients", "wrscost", episodes, COLUMNS),
    Workload("wrscost, claim lines", "wrscost", claim_lines, {**ROLES, "episode": "episode"}),
    Workload("wrscost, stability", "wrscost", two_periods, {**ROLES, "period": "period"}),
    Workload(
        "wrscost, null simulation", "wrscost", episodes, {**ROLES, "panel_sizes": [10, 100, 1000]}
    ),
]
