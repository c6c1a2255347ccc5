"""What every random-intercept model gives, and the search for its SD."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95
from provstat.methods.midrange.links import Link, to_link
from provstat.methods.midrange.profile import Point, Profile

NO_SD = 1e-8
"""Stands for zero, where the slope of the likelihood vanishes and so could not guide a search."""

_TRIAL_SDS = 96
_SAME_VARIANCE = 0.02  # on the log scale
_LARGEST_START = 1.5


@dataclass(frozen=True, slots=True)
class Variation:
    """A fitted model, on the link scale.

    `mean` is the median provider's value at the average case mix, and `sd_high` is infinite where
    the data set no upper limit. `effects` (each provider's most likely distance from the mean),
    `reliability` and `errors` (the effect's SD, given the parameters) are (providers,).
    `coefficients` and `coefficient_errors` are the intercept, then each covariate as it was given.
    """

    link: Link
    mean: float
    mean_error: float
    sd: float
    sd_low: float
    sd_high: float
    likelihood_ratio: float
    effects: Floats
    errors: Floats
    reliability: Floats
    coefficients: Floats
    coefficient_errors: Floats
    patient_sd: float = math.nan

    @classmethod
    def none(cls, link: Link, value: float, providers: int) -> "Variation":
        """For data that have this one value throughout, such as no events at all."""
        zeros, nothing = np.zeros(providers), np.empty(0)
        return cls(
            link=link,
            mean=float(to_link(link, value)),
            mean_error=math.nan,
            sd=0.0,
            sd_low=0.0,
            sd_high=math.inf,
            likelihood_ratio=0.0,
            effects=zeros,
            errors=zeros,
            reliability=zeros,
            coefficients=nothing,
            coefficient_errors=nothing,
        )

    @property
    def p_value(self) -> float:
        """Half the chi-squared tail, because an SD of zero is on the boundary."""
        return float(ndtr(-math.sqrt(self.likelihood_ratio)))


def maxima(profile: Profile, null: Point, starts: list[float], largest: float) -> list[Point]:
    """The highest first, which is `null` where nothing beats an SD of zero."""
    peaks = [null, *(profile.maximum(start, NO_SD, largest) for start in starts)]
    return sorted(peaks, key=lambda peak: -peak.value - 1e-9 * (peak is null))


def sd_interval(profile: Profile, null: Point, peaks: list[Point], largest: float) -> Floats:
    """The SD, and the lower and upper limits of all the SDs that fit, across every peak."""
    best = peaks[0]
    fitting = [peak for peak in peaks if 2 * (best.value - peak.value) <= Z_95**2]
    first, last = (end(fitting, key=lambda peak: peak.at) for end in (min, max))
    low = 0.0 if first.at <= NO_SD else profile.limit(first, NO_SD, best.value)
    high = profile.limit(last, largest, best.value)
    return np.array([0.0 if best is null else best.at, low, math.inf if high >= largest else high])


def normal_profile(values: Floats, variances: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """For normal values: trial SDs, and at each the mean, its variance and the log-likelihood.

    Values of much the same variance are pooled, so that the cost does not grow with their number.
    """
    least, centre = variances.min(), values[variances.argmin()]
    largest = 3 * (np.ptp(values) + math.sqrt(np.median(variances)))
    sds = np.geomspace(math.sqrt(least) / 30, largest, _TRIAL_SDS)
    pools, centred = (np.log(variances / least) / _SAME_VARIANCE).astype(np.intp), values - centre
    pooled = np.array([np.bincount(pools, x) for x in (None, variances, centred, centred**2)])
    counts, variances, totals, squares = pooled[:, pooled[0] > 0]
    weights = 1 / (sds[:, None] ** 2 + variances / counts)
    mean_variances = 1 / (weights @ counts)
    means = weights @ totals * mean_variances
    heights = (np.log(weights) @ counts - weights @ squares + means**2 / mean_variances) / 2
    return sds, means + centre, mean_variances, heights


def likely_sds(
    deviations: Floats, variances: Floats, null: Point, *, restricted: bool
) -> list[float]:
    """Where to start: each peak of the likelihood, were the deviations normal.

    A few large providers that agree, among small ones that do not, give more than one peak.
    """
    sds, _, mean_variances, heights = normal_profile(deviations, variances)
    rises = np.diff(heights + restricted * np.log(mean_variances) / 2, append=-np.inf)
    before = np.flatnonzero((rises[:-1] > 0) & (rises[1:] <= 0))
    # The top of the parabola through three heights.
    steps = 0.5 + rises[before] / (rises[before] - rises[before + 1])
    peaks = sds[before] * (sds[1] / sds[0]) ** steps
    starts = sorted({min(float(sd), _LARGEST_START) for sd in peaks})
    if not starts and null.curvature > 0:
        return [min(math.sqrt(variances.min()), _LARGEST_START)]
    return starts
