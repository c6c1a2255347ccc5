"""The default call and each costly option, on synthetic claims."""

import numpy as np
import pandas as pd

from benchmarks.measuring import Size, Workload, seconds
from benchmarks.wrscost.claims import COLUMNS, ROLES, overlapping_periods, synthetic_claims
from benchmarks.wrscost.scipy_loop import scipy_loop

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


def loop_results(claims: pd.DataFrame, most: int | None = None) -> pd.Series:
    """The paper's z by physician, for the first `most` of them."""
    sets = claims.groupby(ROLES["treatment_set"])
    claims = claims.assign(code=sets.ngroup())[sets["cost"].transform("size") >= 50]
    physician, names = pd.factorize(claims["physician"], sort=True)
    tested = np.flatnonzero(np.bincount(physician) >= 30)[:most]
    _, z = scipy_loop(physician, claims["code"].to_numpy(), claims["cost"].to_numpy(), tested)
    return pd.Series(z, names[tested])


def loop_seconds(claims: pd.DataFrame) -> float:
    """Past a million rows the loop takes hours, so it is scaled up from 20 physicians."""
    if len(claims) <= 1_000_000:
        return seconds(lambda: loop_results(claims), 1)
    once, more = (seconds(lambda most=most: loop_results(claims, most), 1) for most in (1, 21))
    return once + (more - once) / 20 * (claims["physician"].nunique() - 1)


WORKLOADS = [
    Workload("wrscost", "wrscost", episodes, ROLES, loop_seconds),
    Workload("wrscost, patients", "wrscost", episodes, COLUMNS),
    Workload("wrscost, claim lines", "wrscost", claim_lines, {**ROLES, "episode": "episode"}),
    Workload("wrscost, stability", "wrscost", two_periods, {**ROLES, "period": "period"}),
    Workload(
        "wrscost, null simulation", "wrscost", episodes, {**ROLES, "panel_sizes": [10, 100, 1000]}
    ),
]
