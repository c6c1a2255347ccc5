"""Doubt about the shape of providers' true values, where they pass for normal.

A provider's residual shows the third moment of its true value in proportion to its reliability to
the power 1.5, and the fourth in proportion to the square.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.variation import Variation

_MOST_UNSEEN_KURTOSIS = 2.0  # excess, as in Student's t with 7 degrees of freedom
_FARTHEST = 3.5  # a residual counts for no more, so that one outlier cannot decide the skewness
_SKEWNESS_SD = 1.0  # before any data
_TINY = 1e-300


@dataclass(frozen=True, slots=True)
class Shape:
    """The posterior mean and SD of the true values' skewness."""

    skewness: float
    skewness_error: float


NORMAL = Shape(0.0, 0.0)


def shape(reliability: Floats, residuals: Floats) -> Shape:
    squares, residuals = reliability * reliability, residuals.clip(-_FARTHEST, _FARTHEST)
    precision = squares @ reliability / 6 + _SKEWNESS_SD**-2
    score = (reliability * np.sqrt(reliability)) @ (residuals * (residuals**2 - 3)) / 6
    return Shape(float(score / precision), float(precision**-0.5))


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
    scores = reliability * (residuals**2 - 1)
    # The sandwich variance, over that of the normal model.
    seen = max(float(scores @ scores) / max(2 * float(reliability @ reliability), _TINY), 1)

    def moved(limit: float) -> float:
        if not 0 < limit < math.inf:
            return limit
        at_limit = limit**2 / (limit**2 + variances)
        chance = np.average(variances, weights=at_limit**2) * (limit > fit.sd)
        whole, stretch = fit.sd**2 + chance, math.sqrt(seen + unseen_inflation(at_limit))
        with np.errstate(over="ignore"):
            return math.sqrt(whole * ((limit**2 + chance) / whole) ** stretch - chance)

    return replace(fit, sd_low=moved(fit.sd_low), sd_high=moved(fit.sd_high))
