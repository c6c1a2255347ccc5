"""The size of the variation, in the terms that Abel and Elliott propose."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from provstat.methods.arrays import Floats
from provstat.methods.midrange.links import Link


def centile_gap(sd: ArrayLike, low: float, high: float) -> Floats:
    """On the link scale: the log of the odds ratio or rate ratio, or a difference of scores."""
    return np.asarray(np.asarray(sd) * (ndtri(high / 100) - ndtri(low / 100)))


def median_gap(sd: ArrayLike) -> Floats:
    """Between two providers picked at random: the log of the median odds ratio or rate ratio."""
    return np.asarray(np.asarray(sd) * math.sqrt(2) * ndtri(0.75))


def count_noise(link: Link, typical_count: float, sd: float) -> float:
    """The variance within providers for an intraclass correlation.

    For a proportion it is that of the latent logistic variable. A rate has no individuals, so it
    is the log-normal approximation at the mean count of providers of the typical size.
    """
    if link == "logit":
        return math.pi**2 / 3
    return math.log1p(math.exp(-(sd**2) / 2) / typical_count)
