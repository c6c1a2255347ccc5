"""Doubt about the shape of providers' true values, where they pass for normal.

A provider's residual shows the third moment of its true value in proportion to its reliability to
the power 1.5, and the fourth in proportion to the square.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.variation import Variation

_UNSEEN_KURTOSIS = 2.0  # excess, as in Student's t with 7 degrees of freedom
_TAILS_SHOW = (100, 400)  # providers: with fewer, long tails often pass the check of fit
_FARTHEST = 3.5  # a residual counts for no more, so that one outlier cannot decide the skewness
_SKEWNESS_SD = 1.0  # before any data


@dataclass(frozen=True, slots=True)
class Shape:
    """The posterior mean and SD of the true values' skewness."""

    skewness: float
    skewness_error: float


NORMAL = Shape(0.0, 0.0)


def seen_stretch(reliability: Floats, residuals: Floats) -> float:
    """The SD's standard error by the sandwich variance, over that by the normal model."""
    scores = reliability * (residuals**2 - 1)
    normal = max(2 * float(reliability @ reliability), 1e-300)
    return math.sqrt(max(float(scores @ scores) / normal, 1))


def unseen_stretch(reliability: Floats) -> float:
    """The same ratio, for tails that so few providers could have without showing them."""
    kurtosis = np.interp(len(reliability), _TAILS_SHOW, [_UNSEEN_KURTOSIS, 0])
    squares = reliability**2
    return math.sqrt(1 + kurtosis * (squares @ squares) / max(2 * squares.sum(), 1e-300))


def stretched(fit: Variation, stretch: float) -> Variation:
    """With the SD's interval that many times as wide, on the log scale."""
    if not fit.sd or stretch <= 1:
        return fit
    with np.errstate(over="ignore"):
        low, high = fit.sd * (np.array([fit.sd_low, fit.sd_high]) / fit.sd) ** stretch
    return replace(fit, sd_low=low, sd_high=high)


def shape(reliability: Floats, residuals: Floats) -> Shape:
    precision = (reliability**3).sum() / 6 + _SKEWNESS_SD**-2
    residuals = residuals.clip(-_FARTHEST, _FARTHEST)
    score = reliability**1.5 @ (residuals**3 - 3 * residuals) / 6
    return Shape(float(score / precision), float(precision**-0.5))
