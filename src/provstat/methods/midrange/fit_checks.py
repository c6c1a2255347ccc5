"""Whether providers' values are as a normal random intercept would leave them."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.variation import normal_profile

LEVEL = 0.01
MOST_OUTLIERS = 3
_FEWEST_PROVIDERS = 5
_FEWEST_FOR_RANGE = 40  # so that one provider is expected beyond each end


def outliers(values: Floats, variances: Floats, residuals: Floats) -> Ints:
    """The few providers that the others make implausible, most extreme first.

    As in Rosner's test, each suspect is judged without those more extreme, so that none masks
    another. The tail probability is averaged over the SDs that the others allow.
    """
    providers = len(values)
    distances = np.abs(residuals - np.median(residuals))
    # No provider can fail unless it is far out by the model's scale, or by a robust one.
    scale = min(1.0, float(np.median(distances)) / ndtri(0.75))
    far = np.flatnonzero(distances >= 0.9 * scale * -ndtri(LEVEL / 2 / providers))
    most = min(MOST_OUTLIERS, (providers - 1) // 4)
    suspects = far[np.argsort(-distances[far], kind="stable")[:most]]
    for count in range(len(suspects), 0, -1):
        last = suspects[count - 1]
        others = np.delete(np.arange(providers), suspects[:count])
        sds, means, mean_variances, heights = normal_profile(values[others], variances[others])
        weights = sds * np.exp(heights - heights.max()) * np.sqrt(mean_variances)
        z = (values[last] - means) / np.sqrt(sds**2 + variances[last] + mean_variances)
        if 2 * providers * np.average(ndtr(-np.abs(z)), weights=weights) < LEVEL:
            return suspects[:count]
    return suspects[:0]


def normality_p_value(residuals: Floats) -> float:
    """Shapiro and Francia's test, with Royston's approximation. 1 where it cannot be made."""
    count = len(residuals)
    if count < _FEWEST_PROVIDERS or not np.ptp(residuals):
        return 1.0
    scores = ndtri((np.arange(count) + 0.625) / (count + 0.25))
    centred = np.sort(residuals) - residuals.mean()
    unexplained = max(1 - (centred @ scores) ** 2 / (centred @ centred * (scores @ scores)), 1e-300)
    u = math.log(count)
    mean = -1.2725 + 1.0521 * (math.log(u) - u)
    sd = 1.0308 - 0.26758 * (math.log(u) + 2 / u)
    return float(ndtr((mean - math.log(unexplained)) / sd))


def is_wider_than_observed(ends: Floats, observed: Floats) -> bool:
    """Whether a 95% range exceeds the observed one, in natural units, by more than is usual."""
    seen = np.quantile(observed, [0.025, 0.975], method="normal_unbiased")
    count = len(observed)
    allowance = 1.0 if count < _FEWEST_FOR_RANGE else max(0.1, 1.2 / math.sqrt(count))
    return bool(np.ptp(ends) > (1 + allowance) * np.ptp(seen))
