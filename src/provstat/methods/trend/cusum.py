"""A two-sided CUSUM of each provider's surprises, with a chosen rate of false alarms.

A surprise is a standardised one-step forecast error, from a Kalman filter of the provider's own
level and drift. Surprises are independent however values drift, so the rate can be worked out.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats, Ints
from provstat.methods.trend.change import Changes

ALLOWANCE = 0.5  # standard deviations: tuned to a shift of one

_STATES = 60
_THRESHOLDS = np.linspace(0.05, 16, 48)
_LARGEST_SURPRISE = 3.5  # small counts have longer tails than the normal


@dataclass(frozen=True)
class Cusum:
    """`upward` and `downward` (providers, periods) are shares of the threshold: 1 is an alarm.

    The sums start again after an alarm. `sides` and `period` (providers,) are of the latest.
    """

    upward: Floats
    downward: Floats
    sides: Floats
    period: Ints


def cusum(changes: Changes, times: Floats, false_alarms: float) -> Cusum:
    """`false_alarms` is the chance of any alarm in all the periods of an unchanged provider."""
    # Allowing for doubt about the drift.
    surprises = _surprises(changes, times) / np.sqrt(1 + 1 / changes.freedom)
    steps = (~np.isnan(surprises)).sum(axis=1)
    limits = thresholds(len(times), false_alarms / 2)[steps]
    # One surprise alone may still raise an alarm in a short series.
    most = max(_LARGEST_SURPRISE, -ndtri(false_alarms / 2) + 0.5)
    paths, sums = np.empty((2, *surprises.shape)), np.zeros((2, len(steps)))
    sides, period = np.zeros(len(steps)), np.full(len(steps), -1)
    for at, surprise in enumerate(surprises.clip(-most, most).T):
        gains = np.array([surprise, -surprise]) - ALLOWANCE
        sums = np.maximum(sums + np.nan_to_num(gains) / limits, 0)
        paths[:, :, at] = np.where(np.isnan(surprise), np.nan, sums)
        alarm = (sums >= 1).any(axis=0)
        sides[alarm], period[alarm] = np.sign(sums[0] - sums[1])[alarm], at
        sums[:, alarm] = 0
    return Cusum(paths[0], paths[1], sides, period)


@lru_cache(maxsize=16)
def thresholds(most_steps: int, chance: float) -> Floats:
    """For 0, 1, 2... steps, the height that a one-sided sum reaches with this chance.

    By Brook and Evans's Markov chain, for a grid of heights at once.
    """
    widths = (_THRESHOLDS / (_STATES - 0.5))[:, None, None]
    states = np.arange(_STATES)
    moves = np.diff(ndtr((states + 0.5 - states[:, None]) * widths + ALLOWANCE), prepend=0)
    quiet, found = np.ones((len(_THRESHOLDS), _STATES, 1)), [np.inf]
    for _ in range(most_steps):
        quiet = moves @ quiet
        rarity = -np.log(np.maximum(1 - quiet[:, 0, 0], 1e-13))
        found.append(np.interp(-np.log(chance), rarity, _THRESHOLDS))
    return np.array(found)


def _surprises(changes: Changes, times: Floats) -> Floats:
    """NaN for a gap, and for a provider's first period."""
    found, drift = changes.departures, changes.drift
    noise = found.noise + found.slack**2 + drift.nugget * found.inflation[:, None]
    sill = drift.sill * found.inflation
    # The state is the true value and its fading part, with their variances and covariance.
    true, part, p_true, p_part, p_both = np.zeros((5, len(sill)))
    started, surprises = np.zeros(len(sill), dtype=bool), np.full(noise.shape, np.nan)
    for at, lag in enumerate(np.diff(times, prepend=times[0])):
        kept = np.exp(-lag / drift.timescale)
        lost, fresh = 1 - kept, sill * (1 - kept**2)
        true, part = true - lost * part, kept * part
        p_true = p_true - 2 * lost * p_both + lost**2 * p_part + fresh
        p_both, p_part = kept * (p_both - lost * p_part) + fresh, kept**2 * p_part + fresh

        seen = found.weights[:, at] > 0
        error, variance = found.values[:, at] - true, p_true + noise[:, at]
        surprises[:, at] = np.where(seen & started, error / np.sqrt(variance), np.nan)
        gain = (seen & started) / variance
        true, part = true + gain * p_true * error, part + gain * p_both * error
        p_part, p_both = p_part - gain * p_both**2, p_both * (1 - gain * p_true)
        p_true = p_true * (1 - gain * p_true)

        new = seen & ~started
        true[new], p_true[new] = found.values[new, at], noise[new, at]
        p_part[new], p_both[new] = sill[new], 0
        started |= seen
    surprises /= np.sqrt(changes.volatility)[:, None]
    # Whatever the model of drift misses shows in their spread.
    usual = surprises[changes.usual[:, None] & ~np.isnan(surprises)]
    return np.asarray(surprises / np.sqrt(np.mean(usual**2).clip(1) if len(usual) else 1))
