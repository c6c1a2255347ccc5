"""One stated rate beside the rate that was measured."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Kind = Literal["interval", "test", "limits", "probability"]
FEWEST_OUTCOMES = 100  # so rare a failure is far from normal in fewer, whichever way they fall


@dataclass(frozen=True)
class Check:
    """`measured` is coverage for an interval, the share flagged for a test or limits, and how
    often the claim was true for a probability. `trials` is the number of independent data sets.
    """

    what: str
    design: str
    kind: Kind
    stated: float
    measured: float
    trials: int

    @property
    def bound(self) -> float:
        """92% for a 95% interval, 7% for a 5% test, 0.5% for 99.8% limits."""
        if self.kind in ("interval", "probability"):
            return self.stated - 0.03
        return 0.005 if self.stated < 0.01 else self.stated + 0.02

    @property
    def holds(self) -> bool:
        if self.kind in ("interval", "probability"):
            return self.measured >= self.bound
        return self.measured <= self.bound


def is_settled(check, outcomes):
    """Whether a rate is two standard errors from its bound, on either side."""
    # A yes or no varies as it would at the bound, and a share as it was seen to.
    binary = np.isin(outcomes, [0, 1]).all()
    if binary and len(outcomes) < FEWEST_OUTCOMES:
        return False
    variance = check.bound * (1 - check.bound) if binary else np.var(outcomes)
    return abs(check.measured - check.bound) >= 2 * np.sqrt(variance / len(outcomes))


def settled_checks(design, trial, batch, most_batches):
    """Batches of data sets are added until every rate is settled.

    `trial()` gives one data set's outcomes by (what, kind, stated), with NaN where there is none.
    """
    runs = []
    for _ in range(most_batches):
        runs += [trial() for _ in range(batch)]
        found = {}
        for (what, *claim), column in pd.DataFrame(runs, dtype=float).items():
            if len(outcomes := column.dropna().to_numpy()):
                found[Check(what, design, *claim, outcomes.mean(), len(outcomes))] = outcomes
        if all(is_settled(*each) for each in found.items()):
            break
    return list(found)
