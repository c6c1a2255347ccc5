"""Suppressed counts, and the calibration on designs that no allowance was chosen on.

python -m benchmarks.midrange.simulation
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import provstat
from benchmarks.calibration import midrange as calibration
from benchmarks.calibration.designs import Design
from benchmarks.midrange.workloads import COUNTS

Random = np.random.Generator


@dataclass(frozen=True)
class Shaped(Design):
    """Effects follow `law`, which has a mean of 0."""

    law: Any = field(default_factory=stats.norm)

    def effects(self, rng: Random) -> np.ndarray:
        return self.law.rvs(self.providers, random_state=rng) / self.law.std()

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return self.law.ppf(levels) / self.law.std()


def shaped(name: str, law: Any, providers: int, **settings: Any) -> Shaped:
    return Shaped(
        f"{providers} providers, {name}", providers, shape="heavy tails", law=law, **settings
    )


OTHER_DESIGNS = (
    shaped("large, Laplace", stats.laplace(), 10, size=600),
    shaped("t(6)", stats.t(6), 35, size=350, size_spread=1, rate=0.25),
    shaped("skewed to the right", stats.gamma(4, -4), 45, size=300),
    shaped("logistic", stats.logistic(), 90, size=600, rate=0.05),
    shaped("t(5)", stats.t(5), 250, size=250),
)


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

    heading("Other designs", "What", "Design", "Stated", "Measured", "Data sets", "")
    trials = calibration.with_variation, calibration.in_two_periods
    for check in calibration.checks(1, OTHER_DESIGNS, trials):
        rates = f"{check.stated:.1%}", f"{check.measured:.1%}"
        row(check.what, check.design, *rates, check.trials, "" if check.holds else "MISSED")


if __name__ == "__main__":
    main()
