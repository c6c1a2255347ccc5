"""The 95% interval of a centile of providers' true values, such as an end of their range.

A `level` is from 0 to 1, and an interval is its two limits on the link scale.
"""

import numpy as np
from scipy.special import ndtri

from provstat.methods.arrays import Floats, Ints
from provstat.methods.count_intervals import wilson_interval
from provstat.methods.intervals import Z_95
from provstat.methods.midrange.mixing import Mixing
from provstat.methods.midrange.tails import Shape
from provstat.methods.midrange.variation import Variation

_SIDES = np.array([-1, 1])
_LONGEST_TAIL = 2  # an outlier that would more than double the SD's limit is of another kind


def normal_limits(level: float, fit: Variation, median_error: float, shape: Shape) -> Floats:
    """With the doubts about the mean, the SD and the skewness.

    Skewness moves a centile as in Cornish and Fisher's expansion. The doubts add in quadrature,
    except outwards, since a sample that lacks a tail understates the SD and the skewness together.
    """
    z = ndtri(level)
    by_sd = _by_sd(z, fit)
    shift, error = np.array([shape.skewness, Z_95 * shape.skewness_error]) * fit.sd * (z**2 - 1) / 6
    by_shape = np.where(_SIDES * z > 0, by_sd + abs(error), np.hypot(by_sd, error))
    reach = np.hypot(by_shape, Z_95 * median_error) + np.maximum(_SIDES * shift, 0)
    return np.asarray(fit.mean + z * fit.sd + _SIDES * reach)


def free_limits(level: float, fit: Variation, median_error: float, free: Mixing) -> Floats:
    """Those of a sample quantile or, if wider, from the doubts about the mean and the SD.

    In the sample a provider counts for its reliability cubed, as it does for the skewness.
    """
    value, providers = free.quantiles(level), np.maximum(fit.reliability**2 @ fit.reliability, 1.0)
    sampled = free.quantiles(wilson_interval(providers * level, providers))
    reach = np.hypot(_by_sd(ndtri(level), fit), Z_95 * median_error)
    return np.asarray(value + _SIDES * np.maximum(reach, np.abs(sampled - value)))


def tail_limits(level: float, fit: Variation, everyone: Variation, set_aside: Ints) -> Floats:
    """The outer limit if the outliers are a long tail. There is none but on their side."""
    z = ndtri(level)
    on_their_side = bool((fit.effects[set_aside] * z > 0).any())
    return np.array([fit.mean + z * highest_sd(fit, everyone)] * on_their_side)


def highest_sd(fit: Variation, everyone: Variation) -> float:
    """The SD's upper limit, if any providers that `fit` sets aside are a long tail."""
    return float(np.clip(everyone.sd_high, fit.sd_high, _LONGEST_TAIL * fit.sd_high))


def _by_sd(z: float, fit: Variation) -> Floats:
    """How far down and up the SD's limits move the centile."""
    limits = np.array([fit.sd_low, fit.sd_high])
    return np.abs(np.sort(z * (limits - fit.sd))) if z else np.zeros(2)
