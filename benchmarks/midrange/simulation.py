"""The SD between providers where small counts are suppressed.

python -m benchmarks.midrange.simulation
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

import provstat
from benchmarks.midrange.workloads import COUNTS

Random = np.random.Generator


def averaged(trial: Callable[..., list[float]], runs: int, *settings: object) -> np.ndarray:
    random = np.random.default_rng(1)
    return np.nanmean([trial(random, *settings) for _ in range(runs)], axis=0)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table_of(random: Random, log_odds: np.ndarray) -> pd.DataFrame:
    total = random.integers(20, 300, len(log_odds))
    events = random.binomial(total, expit(log_odds))
    return pd.DataFrame({"provider": range(len(total)), "events": events, "total": total})


def suppression_trial(random: Random, below: int) -> list[float]:
    frame = table_of(random, random.normal(-3, 0.4, 300))
    small = frame["events"] < below
    marked = frame.assign(events=frame["events"].astype(str).mask(small, f"<{below}"))
    fits = [provstat.midrange(each, **COUNTS).summary for each in (frame, frame[~small], marked)]
    figures = [[x["mean"], x["sd"], x["sd_low"] <= 0.4 <= x["sd_high"]] for x in fits]
    return [small.mean(), *np.ravel(figures)]


def main() -> None:
    columns = "Hidden", "Treatment", "Mean (true −3)", "SD (true 0.4)", "Coverage"
    heading("Suppression: 400 runs", *columns)
    for below in (5, 11):
        share, *figures = averaged(suppression_trial, 400, below)
        treatments = ["nothing hidden", "dropped", "as intervals"]
        for name, (mean, sd, coverage) in zip(treatments, np.reshape(figures, (3, 3)), strict=True):
            row(f"<{below} ({share:.0%})", name, f"{mean:.3f}", f"{sd:.3f}", f"{coverage:.1%}")


if __name__ == "__main__":
    main()
