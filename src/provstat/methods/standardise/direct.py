"""Directly standardised rates, with the interval of Dobson and others (1991)."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.count_intervals import byar_interval

FEWEST_EVENTS = 10


@dataclass(frozen=True, slots=True)
class DirectRates:
    """Each is (providers,), and NaN with too few events, or nobody in a stratum that counts."""

    rate: Floats
    error: Floats
    low: Floats
    high: Floats


def direct_rates(events: Floats, sizes: Floats, weights: Floats) -> DirectRates:
    """`events` and `sizes` are (providers, strata), and `weights` (strata,) add up to 1."""
    each = event_weights(sizes, weights)
    observed = events[:, weights > 0].sum(axis=1)
    each[observed < FEWEST_EVENTS] = np.nan
    rate, variance = (each * events).sum(axis=1), (each**2 * events).sum(axis=1)
    scale = np.sqrt(variance / observed)
    low, high = (rate + scale * (limit - observed) for limit in byar_interval(observed))
    return DirectRates(rate, np.sqrt(variance), np.maximum(low, 0), high)


def event_weights(sizes: Floats, weights: Floats) -> Floats:
    """What one event in each stratum adds to a provider's rate."""
    return np.where(weights > 0, weights / np.where(sizes > 0, sizes, np.nan), 0.0)
