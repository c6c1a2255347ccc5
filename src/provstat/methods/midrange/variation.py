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

_TRIAL_SDS = 24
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

    @property
    def shrunken_errors(self) -> Floats:
        """The SD of mean + effect, with the doubt about the mean and the SD."""
        pull = 1 - self.reliability
        variance = self.errors**2 + (pull * self.mean_error) ** 2
        if self.sd > 0:
            relative_error = min((self.sd_high - self.sd_low) / (2 * Z_95 * self.sd), 1.0)
            variance += (2 * pull * self.effects * relative_error) ** 2
        return np.sqrt(variance)


def best_sd(profile: Profile, null: Point, starts: list[float], largest: float) -> Point:
    """The highest of the maxima, which is `null` where nothing beats an SD of zero."""
    maxima = [profile.maximum(start, NO_SD, largest) for start in starts]
    better = [peak for peak in maxima if peak.value > null.value + 1e-9]
    return max(better, key=lambda peak: peak.value, default=null)


def sd_interval(profile: Profile, null: Point, best: Point, largest: float) -> Floats:
    """The SD, and its lower and upper limits."""
    zero_fits = 2 * (best.value - null.value) <= Z_95**2
    low = 0.0 if zero_fits else profile.limit(best, NO_SD)
    high = profile.limit(best, largest)
    return np.array([0.0 if best is null else best.at, low, math.inf if high >= largest else high])


def likely_sds(deviations: Floats, variances: Floats, null: Point) -> list[float]:
    """Where to start: each peak of the likelihood, were the deviations normal.

    A few large providers that agree, among small ones that do not, give more than one peak.
    """
    smallest = math.sqrt(variances.min()) / 30
    sds = np.geomspace(smallest, np.abs(deviations).max() + 100 * smallest, _TRIAL_SDS)
    squares, totals = deviations**2, (variances + sd**2 for sd in sds)
    heights = [-(np.log(total) + squares / total).sum() for total in totals]
    rises = np.diff(heights, append=-np.inf) > 0
    peaks = np.flatnonzero(rises[:-1] & ~rises[1:]) + 1
    starts = sorted({min(float(sd), _LARGEST_START) for sd in sds[peaks]})
    if not starts and null.curvature > 0:
        return [min(math.sqrt(variances.min()), _LARGEST_START)]
    return starts
