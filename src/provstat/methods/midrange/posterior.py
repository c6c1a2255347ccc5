"""What is known of each provider's true value."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95, standard_error_of_interval
from provstat.methods.midrange.variation import Variation

_SDS = 12


@dataclass(frozen=True, slots=True)
class Posterior:
    """Each provider's estimate and 95% interval, (providers,), on the link scale."""

    estimates: Floats
    low: Floats
    high: Floats

    @property
    def errors(self) -> Floats:
        return standard_error_of_interval(self.low, self.high)

    @property
    def centres(self) -> Floats:
        return (self.low + self.high) / 2

    def chance_below(self, cuts: Floats) -> Floats:
        """By the normal curve that has the same interval. `cuts` broadcast against providers."""
        return np.asarray(ndtr((cuts - self.centres) / np.maximum(self.errors, 1e-300)))


def over_plausible_sds(
    fit: Variation, values: Floats, variances: Floats
) -> tuple[Floats, Floats, float]:
    """Providers' 95% limits and the mean's error, allowing for doubt about the mean and the SD.

    `values` and `variances` stand for each provider's own likelihood.
    """
    sds = plausible_sds(fit, variances)[:, None]
    weights = 1 / (sds**2 + variances)
    mean_variances = 1 / weights.sum(axis=1, keepdims=True)
    means = (weights @ values)[:, None] * mean_variances
    shrinkage = variances * weights
    estimates = values + shrinkage * (means - values)
    within = shrinkage * (sds**2 + shrinkage * mean_variances)
    # Morris's prior, flat in the variance, covers better than one that is flat in the SD.
    prior = sds[:, 0] / sds.sum()
    centres = prior @ estimates
    reach = Z_95 * np.sqrt(prior @ (within + (estimates - centres) ** 2))
    mean_error = np.sqrt(prior @ (mean_variances + (means - fit.mean) ** 2)[:, 0])
    return centres - reach, centres + reach, max(float(mean_error), fit.mean_error)


def plausible_sds(fit: Variation, variances: Floats) -> Floats:
    """Equally likely SDs, taking the likelihood to be half a normal curve on each side."""
    largest = 10 * float(np.sqrt(np.median(variances)) + fit.sd)
    above = (min(fit.sd_high, largest) - fit.sd) / Z_95
    below = (fit.sd - fit.sd_low) / min(Z_95, max(fit.likelihood_ratio, 0.01) ** 0.5)
    lower_mass = below * (0.5 - ndtr(-fit.sd / below)) if fit.sd else 0.0
    masses = (np.arange(_SDS) + 0.5) / _SDS * (lower_mass + above / 2) - lower_mass
    scales = np.where(masses < 0, below, above)
    return np.asarray(fit.sd + scales * ndtri(0.5 + masses / scales))
