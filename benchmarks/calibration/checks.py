"""One stated rate beside the rate that was measured."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["interval", "test", "limits", "probability"]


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


def errors_from_bound(check, outcomes):
    """Standard errors between a rate and its bound, on either side, given data sets' outcomes."""
    # A yes or no varies as it would at the bound, and a share as it was seen to.
    binary = np.isin(outcomes, [0, 1]).all()
    variance = check.bound * (1 - check.bound) if binary else np.var(outcomes)
    return abs(check.measured - check.bound) / np.sqrt(max(variance, 1e-300) / len(outcomes))


def is_settled(check, outcomes):
    return errors_from_bound(check, outcomes) > 2
