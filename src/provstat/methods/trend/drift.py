"""How far true values wander between periods: an exponential variogram with a nugget."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from provstat.methods.arrays import Floats, ratio
from provstat.methods.trend.course import Departures

_TIMESCALES = 12
_FEWEST_STEPS = 6


@dataclass(frozen=True)
class Drift:
    """A fresh shock in each period, plus a part that fades over `timescale` periods.

    `nugget` and `sill` are their variances. A long timescale makes it a random walk.
    """

    nugget: float
    sill: float
    timescale: float

    def semivariance(self, lags: Floats | float) -> Floats:
        """Half the variance of the change over each lag."""
        lags = np.abs(lags)
        return np.asarray(self.nugget * (lags > 0) - self.sill * np.expm1(-lags / self.timescale))


def fit_drift(found: Departures, times: Floats, say: Floats, least: float) -> Drift:
    """By weighted least squares on the squared changes at each lag, less their sampling part.

    `least` is the smallest nugget, which keeps a variance positive where nothing varies.
    """
    scale = found.inflation[:, None]
    values, weights = found.values / np.sqrt(scale), found.weights * say[:, None]
    lags = np.abs(times - times[:, None]).round().clip(1).astype(int)
    apart = ~np.eye(len(times), dtype=bool)

    def by_lag(first: Floats, second: Floats) -> Floats:
        return np.asarray(np.bincount(lags[apart], (first.T @ second)[apart]), float)

    pairs = by_lag(weights, weights)
    seen = np.flatnonzero(pairs)
    if not len(seen):
        return Drift(least, 0, 1)
    total = by_lag(weights * values**2, weights) - by_lag(weights * values, weights * values)
    noise = by_lag(weights * found.noise / scale, weights)
    total, noise = total[seen] / pairs[seen], noise[seen] / pairs[seen]
    unit = max(float(np.mean(total)), least)
    precision = np.sqrt(pairs[seen] / pairs.max()) / (np.maximum(total, noise) / unit + 0.1)
    fits = []
    for timescale in np.geomspace(1, 20 * seen[-1], _TIMESCALES):
        design = np.column_stack([np.ones(len(seen)), -np.expm1(-seen / timescale)])
        design[:, 1] *= len(seen) > 1
        parts, misfit = nnls(design * precision[:, None], (total - noise) / unit * precision)
        drift = Drift(max(parts[0] * unit, least), parts[1] * unit, float(timescale))
        fits.append((round(misfit, 9), drift))
    return min(fits, key=lambda fit: fit[0])[1]


def volatility(found: Departures, times: Floats, drift: Drift) -> Floats:
    """(providers,): the multiple of the usual variance, for one that is clearly more erratic.

    Its largest move is left out, since that may be the very change that is looked for.
    """
    paired = (found.weights[:, 1:] > 0) & (found.weights[:, :-1] > 0)
    wander = 2 * drift.semivariance(np.diff(times)) * found.inflation[:, None]
    moves = (
        paired * np.diff(found.values) ** 2 / (found.noise[:, 1:] + found.noise[:, :-1] + wander)
    )
    steps = paired.sum(axis=1) - 1.0
    multiple = ratio(moves.sum(axis=1) - moves.max(axis=1), steps)
    clear = (steps >= _FEWEST_STEPS) & (multiple > 1 + 2 * np.sqrt(3 / steps.clip(1)))
    return np.where(clear, multiple, 1)
