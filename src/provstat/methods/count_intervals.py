"""95% intervals for a proportion or a count of events. Fractional counts are accepted."""

import numpy as np
from scipy.special import betaincinv, gammainc, gammaincinv

from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95

TAIL = 0.025

_FEWEST_FOR_BYAR = 10
_BISECTIONS = 40


def wilson_interval(events: Floats, total: Floats) -> tuple[Floats, Floats]:
    """Wilson's score interval for a proportion."""
    centre = events + Z_95**2 / 2
    reach = Z_95 * np.sqrt(events * (1 - events / total) + Z_95**2 / 4)
    low, high = (centre - reach) / (total + Z_95**2), (centre + reach) / (total + Z_95**2)
    return np.where(events == 0, 0.0, low), np.where(events == total, 1.0, high)


def exact_binomial_interval(events: Floats, total: Floats) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval for a proportion."""
    low = betaincinv(events, total - events + 1, TAIL)
    high = betaincinv(events + 1, total - events, 1 - TAIL)
    return np.where(events == 0, 0.0, low), np.where(events == total, 1.0, high)


def exact_poisson_interval(events: Floats) -> tuple[Floats, Floats]:
    """Garwood's interval for a count."""
    low = np.where(events == 0, 0.0, gammaincinv(events, TAIL))
    return low, gammaincinv(events + 1, 1 - TAIL)


def byar_interval(events: Floats) -> tuple[Floats, Floats]:
    """Byar's interval for a count, and the exact one below 10 events, where Byar's is poor."""
    few = events < _FEWEST_FOR_BYAR
    low = _gamma_quantile(np.maximum(events, _FEWEST_FOR_BYAR), -Z_95)
    high = _gamma_quantile(events + 1, Z_95)
    low[few], high[few] = exact_poisson_interval(events[few])
    return low, high


def truncated_lower_limit(events: Floats, fewest: float) -> Floats:
    """The exact limit for a Poisson count that is seen only if it reaches the `fewest`.

    The usual limit is too high for such a count. From 10, the two are nearly the same by 25.
    """
    low, high = np.zeros(len(events)), events
    for _ in range(_BISECTIONS):
        mean = (low + high) / 2
        plausible = gammainc(events, mean) >= TAIL * gammainc(fewest, mean)
        low, high = np.where(plausible, low, mean), np.where(plausible, mean, high)
    return low


def _gamma_quantile(shape: Floats, z: float) -> Floats:
    """Wilson and Hilferty's cube-root approximation."""
    return np.asarray(shape * (1 - 1 / (9 * shape) + z / (3 * np.sqrt(shape))) ** 3)
