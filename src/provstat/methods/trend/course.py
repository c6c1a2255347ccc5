"""The course that providers share, and each one's departures from it, on the link scale."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats, ratio
from provstat.methods.midrange.links import to_link, to_natural
from provstat.methods.trend.panel import Panel, mean

_PSEUDO_COUNT = 5.0
_EDGE = 1e-10
_STEPS = 30
_LONGEST_STEP = 2


@dataclass(frozen=True)
class Departures:
    """(providers, periods), from a provider's own level and the course of the other providers.

    `weights` are 0 where there is nothing to compare. `noise` is sampling variance. The others
    drift too, which multiplies the variance of drift by `inflation` (providers,).
    """

    values: Floats
    noise: Floats
    slack: Floats
    weights: Floats
    inflation: Floats
    course: Floats  # (periods,)


def first_course(panel: Panel) -> Floats:
    if not panel.counted:
        return np.zeros(len(panel.times))
    sizes = panel.sizes.sum(axis=0)
    nudge = 0.5 * panel.average.mean() / (panel.average.mean() * sizes + 1) + _EDGE
    return to_link(panel.link, (panel.average + nudge) / (1 + 2 * nudge * (panel.link == "logit")))


def departures(panel: Panel, course: Floats, drift: float, influence: Floats) -> Departures:
    """One scoring step from `course`. `influence` (providers,) weights each provider in it."""
    residuals, noise, slack = _working_residuals(panel, following(panel, course))
    usable = panel.present & ~panel.at_limit[:, None]
    usable &= usable.sum(axis=1, keepdims=True) > 1
    own = usable / np.where(usable, noise + drift, 1)
    weights = own * influence[:, None]
    step = _period_effects(residuals, weights)
    if panel.counted:  # scoring overshoots where next to no events are expected
        step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    residuals = residuals - step
    residuals -= mean(residuals, own)[:, None]

    def of_others(terms: Floats) -> Floats:
        return np.asarray(np.maximum(terms.sum(axis=0) - terms, 0))

    others = of_others(weights)
    own *= others > 1e-9 * weights
    return Departures(
        values=residuals * ratio(others + weights, others) * (own > 0),
        noise=noise + ratio(of_others(weights**2 * noise), others**2),
        slack=slack,
        weights=own,
        inflation=1 + mean(ratio(of_others(weights**2), others**2), own),
        course=course + step,
    )


def following(panel: Panel, course: Floats) -> Floats:
    """(providers, periods): a course, shared or each one's own, moved to each provider's level.

    For counts, that is where its expected events add up to its own.
    """
    if not panel.counted:
        return mean(_linked(panel) - course, panel.sizes)[:, None] + course
    own = mean(panel.values, panel.sizes)
    own = np.where(panel.at_limit, 0.5, own)
    levels = to_link(panel.link, own) - mean(course, panel.sizes)
    shares = ratio(panel.sizes, panel.sizes.sum(axis=1, keepdims=True))
    for _ in range(_STEPS):
        rates = to_natural(panel.link, (levels[:, None] + course) * panel.present)
        step = ratio(own - np.vecdot(rates, shares), np.vecdot(panel.gradient(rates), shares))
        levels += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-8:
            break
    return np.asarray(levels[:, None] + course)


def _linked(panel: Panel) -> Floats:
    return to_link(panel.link, np.where(panel.present, panel.values, 1))


def _working_residuals(panel: Panel, fitted: Floats) -> tuple[Floats, Floats, Floats]:
    """With their sampling variances and slack.

    A pseudo-count makes them log ratios where counts are large, and nearly linear where they are
    small, so that zeros are finite and bring no bias.
    """
    if not panel.counted:
        noise = ratio(panel.noise, panel.gradient(panel.values) ** 2)
        return _linked(panel) - fitted, noise, panel.slack
    rates = to_natural(panel.link, fitted).clip(_EDGE * np.exp(fitted.min()).clip(max=1))
    information = panel.sizes * panel.gradient(rates)
    shift = slope = np.zeros_like(fitted)
    sides = [(1, panel.values, rates), (-1, 1 - panel.values, 1 - rates)]
    for sign, observed, expected in sides[: 1 + (panel.link == "logit")]:
        count = expected * panel.sizes + _PSEUDO_COUNT
        bias = panel.noise * information / (2 * count**2)
        shift = shift + sign * (np.log((observed * panel.sizes + _PSEUDO_COUNT) / count) + bias)
        slope = slope + information / count
    slack = ratio(panel.slack * panel.sizes, information)
    return ratio(shift, slope), ratio(panel.noise, information), slack


def _period_effects(values: Floats, weights: Floats) -> Floats:
    """Weighted least squares with provider effects, so that openings and closures move nothing."""
    totals = weights.sum(axis=0)
    shares = ratio(weights, weights.sum(axis=1, keepdims=True))
    normal = np.diag(totals * (1 + 1e-9) + (totals == 0)) - weights.T @ shares
    centred = values - mean(values, weights)[:, None]
    return np.asarray(np.linalg.solve(normal, (weights * centred).sum(axis=0)), float)
