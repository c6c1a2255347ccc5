"""How much more providers vary than chance allows, measured so that outliers do not count.

Values and their variances by chance are (providers,), on a scale where the variances do not
depend on the values.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri

from provstat.methods.arrays import Floats

_CENTRING_STEPS = 3
_BISECTIONS = 34


@dataclass(frozen=True, slots=True)
class Overdispersion:
    """Spiegelhalter's φ, and the variance τ² of providers round their own `centre`."""

    phi: float
    variance: float
    centre: float = 0.0


def winsorised(values: Floats, variances: Floats, share: float) -> Overdispersion:
    """Paule and Mandel's τ², about the providers' own centre, from winsorised z-scores.

    The z-scores include τ², so winsorising cuts the unusual providers and not just the large.
    """

    def about_centre(between: float) -> tuple[float, float]:
        roots = (variances + between) ** -0.5  # of the weights
        z = values * roots
        for step in range(_CENTRING_STEPS):
            pull = _clipped(z, share) if step else z
            z = z - (pull @ roots) / (roots @ roots) * roots
        return mean_square(z, share), float(values[0] - z[0] / roots[0])

    if len(values) == 1:
        return Overdispersion(np.nan, 0.0)
    by_chance, plain = 1 - 1 / len(values), about_centre(0)[0]
    if plain <= by_chance:
        return Overdispersion(plain, 0.0)
    low, high = 1e-6 * float(variances.min()), 4 * float(np.ptp(values)) ** 2
    for _ in range(_BISECTIONS):
        middle = low**0.5 * high**0.5
        low, high = (middle, high) if about_centre(middle)[0] > by_chance else (low, middle)
    return Overdispersion(plain, high, about_centre(high)[1])


def mean_square(z: Floats, share: float) -> float:
    """With that share winsorised at each end, and corrected for the variance that this removes."""
    return float(np.mean(_clipped(z, share) ** 2)) * _correction(len(z), share)


def trimmed(values: Floats, variances: Floats) -> Overdispersion:
    """As for the NHS's SHMI: about zero, with a tenth dropped at each end and no correction."""
    z, tenth = values / np.sqrt(variances), len(values) // 10
    kept = np.argsort(z)[tenth : len(z) - tenth]
    phi, weights = float(np.mean(z[kept] ** 2)), 1 / variances[kept]
    excess = max(len(kept) * (phi - 1) + 1, 0)
    return Overdispersion(phi, excess / (weights.sum() - weights @ weights / weights.sum()))


def _clipped(z: Floats, share: float) -> Floats:
    """Between interpolated quantiles, which `np.quantile` takes several times as long to find."""
    places = [share * (len(z) - 1), (1 - share) * (len(z) - 1)]
    low, high = np.interp(places, np.arange(len(z)), np.sort(z))
    return np.asarray(np.minimum(np.maximum(z, low), high))


@cache
def _correction(count: int, share: float) -> float:
    """From Blom's normal scores. For many providers and a share of 0.1 it is 1.47."""
    scores = ndtri((np.arange(count) + 0.625) / (count + 0.25))
    return float(np.mean(scores**2) / np.mean(_clipped(scores, share) ** 2))
