"""Directly standardised rates, with the interval of Dobson and others (1991)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc

from provstat.methods.arrays import Bools, Floats
from provstat.methods.count_intervals import TAIL, byar_interval

FEWEST_EVENTS = 10

_BISECTIONS = 40


@dataclass(frozen=True, slots=True)
class DirectRates:
    """Each is (providers,), and NaN with too few events, or nobody in a stratum that counts.

    A `selected` provider has a rate only because it had more events than expected.
    """

    rate: Floats
    error: Floats
    low: Floats
    high: Floats
    selected: Bools


def direct_rates(events: Floats, expected: Floats, sizes: Floats, weights: Floats) -> DirectRates:
    """The first three are (providers, strata), and `weights` (strata,) add up to 1."""
    each = event_weights(sizes, weights)
    observed, due = (x[:, weights > 0].sum(axis=1) for x in (events, expected))
    due *= observed.sum() / (due.sum() or 1)  # external rates may be far from these providers'
    each[observed < FEWEST_EVENTS] = np.nan
    rate, variance = (each * events).sum(axis=1), (each**2 * events).sum(axis=1)
    selected = ~np.isnan(rate) & (due.round(6) < FEWEST_EVENTS)
    fewest, most = byar_interval(observed)
    fewest[selected] = _truncated_lower_limit(observed[selected])
    scale = np.sqrt(variance / observed)
    low, high = (rate + scale * (limit - observed) for limit in (fewest, most))
    return DirectRates(rate, np.sqrt(variance), np.maximum(low, 0), high, selected)


def event_weights(sizes: Floats, weights: Floats) -> Floats:
    """What one event in each stratum adds to a provider's rate."""
    return np.where(weights > 0, weights / np.where(sizes > 0, sizes, np.nan), 0.0)


def _truncated_lower_limit(events: Floats) -> Floats:
    """The exact limit for a Poisson count that is seen only if it reaches the fewest events.

    The usual limit is too high for such a count. By 25 events the two are nearly the same.
    """
    low, high = np.zeros(len(events)), events
    for _ in range(_BISECTIONS):
        mean = (low + high) / 2
        plausible = gammainc(events, mean) > TAIL * gammainc(FEWEST_EVENTS, mean)
        low, high = np.where(plausible, low, mean), np.where(plausible, mean, high)
    return low
