"""The whole call against a loop of scipy.stats.mannwhitneyu, and at ten times the paper's size."""

import time

import numpy as np
import pandas as pd

import provstat
from benchmarks.measuring import added_megabytes, report_peer, report_target, seconds
from benchmarks.wrscost.claims import COLUMNS, ROLES
from benchmarks.wrscost.scipy_loop import scipy_loop
from benchmarks.wrscost.workloads import episodes


def loop_results(claims: pd.DataFrame) -> pd.Series:
    """The paper's z, by physician."""
    sets = claims.groupby(ROLES["treatment_set"])
    claims = claims.assign(code=sets.ngroup())[sets["cost"].transform("size") >= 50]
    physician, names = pd.factorize(claims["physician"], sort=True)
    tested = np.flatnonzero(np.bincount(physician) >= 30)
    _, z = scipy_loop(physician, claims["code"].to_numpy(), claims["cost"].to_numpy(), tested)
    return pd.Series(z, names[tested])


def main() -> None:
    paper = episodes("paper", seed=1)
    start = time.perf_counter()
    expected = loop_results(paper)
    loop = time.perf_counter() - start
    found = provstat.wrscost(paper, **ROLES).providers["z_paper"]
    print(f"Largest difference in z: {(found[expected.index] - expected).abs().max():.1e}")
    case, peer = f"WRSCOST, {len(paper):,} episodes", "a loop of mannwhitneyu"
    ours = seconds(lambda: provstat.wrscost(paper, **ROLES), repeats=3)
    report_peer(case, ours, peer, loop, target=30)
    with_patients = seconds(lambda: provstat.wrscost(paper, **COLUMNS), repeats=3)
    report_peer(f"{case}, with patients", with_patients, f"{peer}, without", loop, target=30)

    tenfold = episodes("tenfold", seed=1)
    large = seconds(lambda: provstat.wrscost(tenfold, **ROLES), repeats=3)
    report_target("Times as long at ten times the size", large / ours, at_most=15)
    megabytes = added_megabytes(lambda: provstat.wrscost(tenfold, **ROLES))
    megabytes += tenfold.memory_usage(deep=True).sum() / 1e6
    report_target("Peak megabytes, with the table itself", megabytes, at_most=2000)


if __name__ == "__main__":
    main()
