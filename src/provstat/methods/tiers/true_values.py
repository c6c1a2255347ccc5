"""Each provider's true value under the normal model, with the centre and the SD integrated out."""

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.intervals import normal_interval
from provstat.methods.midrange.likelihoods import Likelihoods
from provstat.methods.midrange.posterior import Posterior
from provstat.methods.midrange.variation import Variation

_SDS = 60
_FEWEST_EVENTS = 3
_AMONG_FEW_EVENTS = 10  # where most have too few, a provider's own data must carry its chances
_SD_IS_KNOWN = 50  # summed squared reliabilities, at which its standard error is a tenth of it
_NODES = np.linspace(-6, 6, 25)[:, None]


def true_values(likelihoods: Likelihoods, fit: Variation) -> Posterior:
    """The SD's prior is half-Cauchy, on the scale of the typical provider's error.

    MIDRANGE's favours larger SDs, which makes intervals safe but extreme providers too sure.
    """
    values, variances = _matched(likelihoods, fit)
    typical = float(np.median(variances))
    high = min(fit.sd_high, 10 * (typical**0.5 + fit.sd))
    ends = max(2 * fit.sd_low - fit.sd, 0), 2 * high - fit.sd
    sds = np.interp(np.arange(_SDS) + 0.5, [0, _SDS], ends)[:, None]
    weights = 1 / (sds**2 + variances)
    mean_variances = 1 / weights.sum(axis=1, keepdims=True)
    means = (weights @ values)[:, None] * mean_variances
    heights = (np.log(weights) - weights * (values - means) ** 2).sum(axis=1, keepdims=True)
    heights = (heights + np.log(mean_variances))[:, 0] / 2
    masses = np.exp(heights - heights.max()) / (sds[:, 0] ** 2 + typical)
    masses /= masses.sum()
    shrinkage = variances * weights
    estimates = values + shrinkage * (means - values)
    within = shrinkage * (sds**2 + shrinkage * mean_variances)
    centres = masses @ estimates
    errors = np.sqrt(masses @ (within + (estimates - centres) ** 2))
    return Posterior(centres, *normal_interval(centres, errors))


def too_few_events(reliability: Floats, information: Floats) -> Bools:
    """Such providers look reliable mostly when chance has inflated the SD, unless that is known.

    `information` is on the log or log-odds scale, where it is about the events expected.
    """
    fewest = _AMONG_FEW_EVENTS if np.median(information) < _FEWEST_EVENTS else _FEWEST_EVENTS
    return np.asarray((information < fewest) & (reliability @ reliability < _SD_IS_KNOWN))


def _matched(likelihoods: Likelihoods, fit: Variation) -> tuple[Floats, Floats]:
    """Values and variances of normal likelihoods that give each posterior's exact mean and SD."""
    if not likelihoods.of_counts or not fit.sd:
        return likelihoods.working
    nodes = likelihoods.modes + fit.errors * _NODES
    heights = np.array([likelihoods.at(each)[0] for each in nodes])
    heights -= ((nodes - fit.mean) / fit.sd) ** 2 / 2
    masses = np.exp(heights - heights.max(axis=0))
    means = np.average(nodes, axis=0, weights=masses)
    precision = 1 / np.average((nodes - means) ** 2, axis=0, weights=masses)
    variances = 1 / np.maximum(precision - fit.sd**-2, 1e-6 * precision)
    return fit.mean + (means - fit.mean) * precision * variances, variances
