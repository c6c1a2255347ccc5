"""The size of the variation, in the terms that Abel and Elliott propose."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95
from provstat.methods.midrange.centile_intervals import highest_sd
from provstat.methods.midrange.links import Link
from provstat.methods.midrange.real_variation import RealVariation

_KURTOSES = -1.2, 3.0  # excess: from a flat distribution to Laplace's


def centile_gap(sd: ArrayLike, low: float, high: float) -> Floats:
    """On the link scale: the log of the odds ratio or rate ratio, or a difference of scores."""
    return np.asarray(np.asarray(sd) * (ndtri(high / 100) - ndtri(low / 100)))


def median_gap(sd: ArrayLike) -> Floats:
    """Between two providers picked at random: the log of the median odds ratio or rate ratio."""
    return np.asarray(np.asarray(sd) * math.sqrt(2) * ndtri(0.75))


def gap_limits(real: RealVariation, low: float, high: float) -> Floats:
    """(2, 2): the 95% intervals of the gap between two centiles, and of the median gap.

    They are the SD's, for any kurtosis that the data allow (by Cornish and Fisher's expansion) and
    for any free shape. There are none where that shape has replaced the normal curve.
    """
    if real.mixing:
        return np.full((2, 2), np.nan)
    fit, shape, levels = real.fit, real.shape, np.array([low, high]) / 100
    gaps, z = np.array([centile_gap(1, low, high), median_gap(1)]), ndtri([*levels, 0.75])
    moves = z * (z**2 - 3) / 24
    # A difference between two providers has half their kurtosis, and √2 times their SD.
    slopes = np.array([moves[1] - moves[0], moves[2] / math.sqrt(2)])
    kurtoses = shape.kurtosis + Z_95 * shape.kurtosis_error * np.array([-1, 1])
    possible = [gaps, *(gaps + slopes * each for each in kurtoses.clip(*_KURTOSES))]
    if shape.free and fit.sd:
        free = np.ptp(shape.free.quantiles(levels)), shape.free.median_gap()
        possible.append(np.array(free) / fit.sd)
    least, most = np.min(possible, axis=0), np.max(possible, axis=0)
    highest = highest_sd(fit, real.reference), fit.sd_high  # a long tail leaves the median alone
    return np.column_stack([least * fit.sd_low, most * highest])


def count_noise(link: Link, typical_count: float, sd: float) -> float:
    """The variance within providers for an intraclass correlation.

    For a proportion it is that of the latent logistic variable. A rate has no individuals, so it
    is the log-normal approximation at the mean count of providers of the typical size.
    """
    if link == "logit":
        return math.pi**2 / 3
    return math.log1p(math.exp(-(sd**2) / 2) / typical_count)
