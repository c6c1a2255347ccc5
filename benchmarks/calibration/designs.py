"""Awkward sets of synthetic providers, with a known truth."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np


@dataclass(frozen=True)
class Design:
    """Sizes are lognormal round `size`. A `giant` has as many patients as ten times the rest."""

    name: str
    providers: int
    size: float = 200
    size_spread: float = 0.6
    giant: bool = False
    rate: float = 0.1
    shape: Literal["normal", "heavy tails", "outliers"] = "normal"

    def sizes(self, rng):
        sizes = np.ceil(self.size * rng.lognormal(0, self.size_spread, self.providers))
        if self.giant:
            sizes[0] = 10 * sizes[1:].sum()
        return sizes.astype(np.int64)

    def effects(self, rng):
        """True differences, with an SD of 1 but for any outliers."""
        if self.shape == "heavy tails":
            return rng.standard_t(4, self.providers) / np.sqrt(2)
        effects = rng.normal(size=self.providers)
        if self.shape == "outliers":
            effects[-max(1, self.providers // 50) :] += 6
        return effects


@dataclass(frozen=True)
class Shaped(Design):
    """Effects follow `law`, a frozen SciPy distribution, brought to a mean of 0 and an SD of 1."""

    shape: str = "another law"
    law: Any = None

    def effects(self, rng):
        return self._standard(self.law.rvs(self.providers, random_state=rng))

    def quantiles(self, levels):
        return self._standard(self.law.ppf(levels))

    def _standard(self, values):
        return (values - self.law.mean()) / self.law.std()


DESIGNS = (
    Design("8 providers", 8),
    Design("20 providers", 20),
    Design("100 providers", 100),
    Design("500 providers", 500),
    Design("very unequal sizes", 50, size=100, size_spread=1.8),
    Design("one giant", 20, giant=True),
    Design("rare events", 50, rate=0.01),
    Design("common events", 50, rate=0.7),
    Design("heavy tails", 50, shape="heavy tails"),
    Design("outliers", 50, shape="outliers"),
)
