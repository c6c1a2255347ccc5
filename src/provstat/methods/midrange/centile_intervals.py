"""The 95% interval of a centile of providers' true values, such as an end of their range."""

import numpy as np
from scipy.special import ndtri

from provstat.methods.arrays import Floats
from provstat.methods.count_intervals import wilson_interval
from provstat.methods.intervals import Z_95
from provstat.methods.midrange.mixing import Mixing
from provstat.methods.midrange.tails import Shape
from provstat.methods.midrange.variation import Variation


def centile_reach(
    level: float, fit: Variation, median_error: float, shape: Shape, mixing: Mixing | None
) -> Floats:
    """How far the interval reaches below and above the centile, whose `level` is from 0 to 1.

    The doubts about the mean, the SD and the skewness are added in quadrature on each side.
    Skewness moves a centile as in Cornish and Fisher's expansion. Without the normal curve, the
    interval is instead at least as wide as that of a sample quantile, in which a provider counts
    for its reliability cubed, as it does for the skewness.
    """
    z = ndtri(level)
    moves = np.sort(z * (np.array([fit.sd_low, fit.sd_high]) - fit.sd)) if z else np.zeros(2)
    reach = np.hypot(moves, Z_95 * median_error)
    if mixing:
        providers = np.maximum(fit.reliability**2 @ fit.reliability, 1.0)
        levels = np.array(wilson_interval(providers * level, providers))
        return np.maximum(reach, np.abs(mixing.quantiles(levels) - mixing.quantiles(level)))
    shift, error = np.array([shape.skewness, shape.skewness_error]) * fit.sd * (z**2 - 1) / 6
    return np.asarray(np.hypot(reach, Z_95 * error) + np.maximum([-shift, shift], 0))


def with_outliers(ends: Floats, level: float, everyone: Variation, outliers: Floats) -> Floats:
    """Outliers may be a long tail, so on their side the interval reaches `everyone`'s centile.

    `outliers` are the effects of those that were set aside.
    """
    z = ndtri(level)
    if not (outliers * z > 0).any():
        return ends
    centile = everyone.mean + z * everyone.sd
    return np.array([min(ends[0], centile), max(ends[1], centile)])
