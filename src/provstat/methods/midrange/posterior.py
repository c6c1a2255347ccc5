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
    sds, values = plausible_sds(fit, variances), values - fit.mean
    # Morris's prior, flat in the variance, covers better than one that is flat in the SD.
    prior, real = sds / sds.sum(), sds**2
    weights = np.add.outer(real, variances)
    np.reciprocal(weights, out=weights)
    mean_variances = 1 / weights.sum(axis=1)
    means = weights @ values * mean_variances
    # At each SD, an estimate is weight × (variance × mean + real × value). Its powers are
    # multiplied out, so that each average over the SDs is one product of matrices.
    pull, share = prior * [means, real] @ weights
    centres = variances * pull + values * share
    weights *= weights
    of_mean, of_both, of_own = prior * [means**2 + mean_variances, means * real, real**2] @ weights
    squares = variances * (share + variances * of_mean + 2 * values * of_both) + values**2 * of_own
    reach = Z_95 * np.sqrt(np.maximum(squares - centres**2, variances * share))
    mean_error, centres = np.sqrt(prior @ (mean_variances + means**2)), centres + fit.mean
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
