"""How far true values wander between periods: an exponential variogram with a nugget."""

from dataclasses import dataclass

import numpy as np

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


def fit_drift(found: Departures, times: Floats, influence: Floats, least: float) -> Drift:
    """By weighted least squares on the squared changes at each lag, less their sampling part.

    `least` is the smallest nugget, which keeps a variance positive where nothing varies.
    """
    scale = found.inflation[:, None]
    values, weights = found.values / np.sqrt(scale), found.weights * influence[:, None]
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
    timescales = np.geomspace(1, 20 * seen[-1], _TIMESCALES)
    fading = -np.expm1(-seen / timescales[:, None]) * (len(seen) > 1)
    nuggets, sills, misfits = _non_negative_lines(fading, (total - noise) / unit, precision**2)
    best = misfits.round(9).argmin()
    return Drift(max(nuggets[best] * unit, least), sills[best] * unit, float(timescales[best]))


def _non_negative_lines(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each row of `x`, the intercept, slope and misfit of least squares with neither negative.

    SciPy's `nnls` would do, but is slow to import.
    """
    x_mean, y_mean = x @ weights / weights.sum(), y @ weights / weights.sum()
    centred = x - x_mean[:, None]
    slopes = ratio(centred * y @ weights, centred**2 @ weights).clip(0)
    intercepts = y_mean - slopes * x_mean
    through_zero = ratio(x * y @ weights, x**2 @ weights).clip(0)
    slopes, intercepts = np.where(intercepts < 0, through_zero, slopes), intercepts.clip(0)
    residuals = y - intercepts[:, None] - slopes[:, None] * x
    return intercepts, slopes, np.sqrt(residuals**2 @ weights)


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
