"""Directly standardised rates, with the interval of Dobson and others (1991)."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.count_intervals import byar_interval, truncated_lower_limit

FEWEST_EVENTS = 10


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
    fewest[selected] = truncated_lower_limit(observed[selected], FEWEST_EVENTS)
    scale = np.sqrt(variance / observed)
    low, high = (rate + scale * (limit - observed) for limit in (fewest, most))
    return DirectRates(rate, np.sqrt(variance), np.maximum(low, 0), high, selected)


def event_weights(sizes: Floats, weights: Floats) -> Floats:
    """What one event in each stratum adds to a provider's rate."""
    return np.where(weights > 0, weights / np.where(sizes > 0, sizes, np.nan), 0.0)
