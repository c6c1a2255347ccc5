"""Each provider's change against the common course, and whether it stayed high or low."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from provstat.methods.arrays import Bools, Floats, ratio
from provstat.methods.false_discovery import q_values
from provstat.methods.midrange.links import to_natural
from provstat.methods.trend.course import Departures, departures, first_course, following
from provstat.methods.trend.drift import Drift, fit_drift, volatility
from provstat.methods.trend.panel import Panel, mean

FALSE_DISCOVERIES = 0.05
MOST_PERIODS = 0.8

_ROUNDS = 8
_LARGEST_RISE = 15  # in logs or log odds: from next to nothing to everything
_SET_ASIDE_P = 0.002
# Under a random walk, a provider's many periods say little more about drift than its one line.
_FREEDOM_EACH = 1.2
# Flags lie far out in the tail, where drift is seldom normal, and its tail cannot be estimated.
_MOST_FREEDOM = 16
_MEDIAN_Z = 0.6745


@dataclass(frozen=True)
class Changes:
    """(providers,), in natural units, and NaN for a provider that cannot be judged."""

    estimate: Floats
    low: Floats
    high: Floats
    p_values: Floats
    q_values: Floats
    departures: Departures
    drift: Drift
    volatility: Floats
    freedom: float  # of the drift
    usual: Bools  # those from which the course and the drift were estimated

    @property
    def sides(self) -> Floats:
        return np.asarray(np.sign(self.estimate) * (self.q_values <= FALSE_DISCOVERIES) + 0.0)


@dataclass(frozen=True)
class Levels:
    """(providers,). `distance` is from the average, and `periods` are those on that side of it."""

    distance: Floats
    periods: Floats
    sides: Floats


def fit_changes(panel: Panel) -> Changes:
    """The course and the drift come from the providers that have not clearly changed.

    Otherwise a few large changes would pass for drift, and hide themselves.
    """
    course, influence = first_course(panel), np.ones(len(panel.values))
    spread = 1 if panel.link != "identity" else np.abs(panel.values).max() or 1
    least, usual = 1e-14 * spread**2, np.ones(len(influence), dtype=bool)
    drift = Drift(0.01 * spread**2, 0, 1)
    for turn in range(_ROUNDS):
        found = departures(panel, course, float(drift.semivariance(1.0)), influence)
        course, drift = found.course, fit_drift(found, panel.times, influence, least)
        multiples = volatility(found, panel.times, drift)
        rise, error, slack = _lines(panel, found, drift)
        judged, error = error > 0, error * np.sqrt(multiples)
        z, basis = ratio(rise, error), usual & judged
        freedom = max(basis.sum() - 1, 1) * min(len(panel.times) - 1, _FREEDOM_EACH)
        # Whatever the variogram misses shows in the spread of the z-scores.
        excess = np.sqrt(np.mean(z[basis] ** 2).clip(1)) if basis.any() else 1
        before = usual
        if turn and judged.sum() > 2:
            usual = _usual(z, judged, None if turn == 1 else excess, freedom)
        if turn > 2 and (before == usual).all():
            break
        influence = np.where(usual, 1, 1e-6) / multiples * _capped(found.weights.max(axis=1))

    error, freedom = np.where(judged, error * excess, np.nan), min(freedom, _MOST_FREEDOM)
    p_values = 2 * stdtr(freedom, -np.maximum(np.abs(rise) - slack, 0) / error)
    margin = np.nan_to_num(stdtrit(freedom, 0.975) * error + slack)
    rises = _in_natural_units(panel, course, [rise - margin, rise, rise + margin])
    low, estimate, high = np.where(judged, rises, np.nan)
    # Beside 0% or 100%, a larger rise adds nothing, and rounding can then reverse them.
    low, high = np.minimum(low, estimate), np.maximum(high, estimate)
    tests = p_values, q_values(p_values)
    return Changes(estimate, low, high, *tests, found, drift, multiples, freedom, usual)


def fit_levels(panel: Panel, drift: Drift) -> Levels:
    """Clearly off the average in both halves of its periods, and on that side in most of them."""
    gaps, periods = (panel.values - panel.average) * panel.present, panel.present.sum(axis=1)
    distance = mean(gaps, panel.sizes)
    beyond = gaps * np.sign(distance)[:, None] - panel.slack
    wander = drift.semivariance(1.0) * panel.gradient(panel.average) ** 2
    variances = panel.variances(panel.average) + wander
    early = 2 * panel.present.cumsum(axis=1) <= periods[:, None]
    z = [
        ratio((sizes * beyond).sum(axis=1), np.sqrt((sizes**2 * variances).sum(axis=1)))
        for sizes in (panel.sizes * early, panel.sizes * ~early)
    ]
    p_values = np.where(periods > 1, np.minimum(2 * ndtr(-np.minimum(*z)), 1), np.nan)
    on_side = (beyond > 0).sum(axis=1)
    stayed = (q_values(p_values) <= FALSE_DISCOVERIES) & (on_side >= MOST_PERIODS * periods)
    return Levels(distance, on_side, np.sign(distance) * stayed)


def _lines(panel: Panel, found: Departures, drift: Drift) -> tuple[Floats, Floats, Floats]:
    """Each line's rise, its standard error, and the most that suppressed counts could move it."""
    contrasts = panel.line(found.weights)
    semivariances = drift.semivariance(panel.times - panel.times[:, None])
    wander = -(contrasts @ semivariances * contrasts).sum(axis=1) * found.inflation
    variance = (contrasts**2 * found.noise).sum(axis=1) + np.maximum(wander, 0)
    slack = (np.abs(contrasts) * found.slack).sum(axis=1)
    return (contrasts * found.values).sum(axis=1), np.sqrt(variance), slack


def _in_natural_units(panel: Panel, course: Floats, rises: list[Floats]) -> list[Floats]:
    """What each rise on the link scale adds to the line of a provider that follows the course."""
    contrasts, elapsed = panel.line(panel.sizes), ratio(panel.times, panel.lengths[:, None])

    def line(rise: Floats) -> Floats:
        rise = rise if panel.link == "identity" else rise.clip(-_LARGEST_RISE, _LARGEST_RISE)
        path = following(panel, (course + rise[:, None] * elapsed) * panel.present)
        return np.asarray((contrasts * to_natural(panel.link, path * panel.present)).sum(axis=1))

    level = line(np.zeros(len(contrasts)))
    return [line(rise) - level for rise in rises]


def _capped(precisions: Floats) -> Floats:
    """Multipliers that keep one giant's drift from being taken for everyone's."""
    cap = np.quantile(precisions[precisions > 0], 0.75) if precisions.any() else 1
    return np.asarray(cap / np.maximum(precisions, cap))


def _usual(z: Floats, judged: Bools, scale: float | None, freedom: float) -> Bools:
    """With no `scale`, a first cut by medians, which the changes cannot inflate.

    One that could be flagged is always set aside, or it would be judged by its own change.
    """
    if scale is None:
        distances = np.abs(z - np.median(z[judged]))
        usual = distances <= 2.5 * np.median(distances[judged]) / _MEDIAN_Z
    else:
        p_value = max(_SET_ASIDE_P, FALSE_DISCOVERIES / judged.sum())
        usual = np.abs(z) <= -stdtrit(freedom, p_value / 2) * scale
    return usual | ~judged if 2 * usual[judged].sum() > judged.sum() else np.ones(len(z), bool)
