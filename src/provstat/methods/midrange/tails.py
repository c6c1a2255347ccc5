"""Doubt about the shape of providers' true values, where they pass for normal.

A provider's residual shows the third moment of its true value in proportion to its reliability to
the power 1.5, and the fourth in proportion to the square.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.mixing import Mixing
from provstat.methods.midrange.variation import Variation

_MOST_UNSEEN_KURTOSIS = 2.0  # excess, as in Student's t with 7 degrees of freedom
_FARTHEST = 3.5  # a residual counts for no more, so that one outlier cannot decide the shape
_SKEWNESS_SD, _KURTOSIS_SD = 1.0, 2.0  # before any data
_TINY = 1e-300


@dataclass(frozen=True, slots=True)
class Shape:
    """The posterior mean and SD of the true values' skewness, and of their excess kurtosis.

    Where the normal curve was in doubt, there is a `free` shape, even if the curve was kept.
    """

    skewness: float
    skewness_error: float
    kurtosis: float
    kurtosis_error: float
    free: Mixing | None = None


NORMAL = Shape(0.0, 0.0, 0.0, 0.0)


def shape(reliability: Floats, residuals: Floats, free: Mixing | None) -> Shape:
    def posterior(
        weights: Floats, hermite: Floats, variance: int, sd: float
    ) -> tuple[float, float]:
        precision = float(weights @ weights) / variance + sd**-2
        return float(weights @ hermite) / variance / precision, precision**-0.5

    z = residuals.clip(-_FARTHEST, _FARTHEST)
    squares = z * z
    skewness = posterior(reliability * np.sqrt(reliability), z * (squares - 3), 6, _SKEWNESS_SD)
    kurtosis = posterior(reliability**2, squares * (squares - 6) + 3, 24, _KURTOSIS_SD)
    return Shape(*skewness, *kurtosis, free)


def unseen_inflation(reliability: Floats) -> float:
    """The share that long tails add to the variance of an SD, if the residuals understate them.

    A sample that lacks the rare far values has both too small an SD and too little kurtosis. So
    this allows for one standard error more kurtosis than is seen.
    """
    squares = reliability**2
    fourths = max(float(squares @ squares), _TINY)
    kurtosis = min(math.sqrt(24 / fourths), _MOST_UNSEEN_KURTOSIS)
    return kurtosis * fourths / max(2 * float(squares.sum()), _TINY)


def widened(fit: Variation, variances: Floats, residuals: Floats) -> Variation:
    """With the SD's interval allowing for long tails. `variances` are the providers' by chance.

    Each limit allows for what tails would add if it were the true SD, since an estimate near zero
    hides them. The upper one moves on the log scale of a typical provider's whole variance, and the
    lower on that of the SD, since long tails are no reason to think that providers are alike.
    """
    reliability = fit.sd**2 / (fit.sd**2 + variances)
    # They add up to the sandwich variance, over that of the normal model.
    parts = (reliability * (residuals**2 - 1)) ** 2 / (2 * (reliability @ reliability) + _TINY)
    seen = max(parts.sum(), 1)

    def moved(limit: float, *, upper: bool) -> float:
        if not 0 < limit < math.inf:
            return limit
        at_limit = limit**2 / (limit**2 + variances)
        unseen, chance = unseen_inflation(at_limit), 0.0
        if upper:  # the longer the tails that are seen, the less certain is their length
            unseen = max(unseen, math.sqrt(parts @ parts))
            chance = float(at_limit**2 @ variances / (at_limit @ at_limit))
        whole = np.float64(fit.sd**2 + chance)
        with np.errstate(over="ignore"):
            stretched = whole * ((limit**2 + chance) / whole) ** math.sqrt(seen + unseen)
        return math.sqrt(stretched - chance)

    return replace(
        fit, sd_low=moved(fit.sd_low, upper=False), sd_high=moved(fit.sd_high, upper=True)
    )
