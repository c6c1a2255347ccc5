"""Regressions of one outcome at a time. They start the fit, and expose separation."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.algebra.normals import density, log_cdf_and_slope
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.patients import Block, Parameters, Patients, Pattern
from provstat.methods.dominance.model.regressors import Regressors
from provstat.methods.newton import Objective, maximise

_ROUNDS = 5  # of generalised least squares and new variances
_STARTING_VARIANCE = 0.09
_FURTHEST_START = 1.5  # that one term may move a probit
_PRIOR_SD = 2.5  # of a category's coefficient, on the probit scale
_VAST = 2 * _PRIOR_SD


class Separation(Exception):
    """Numeric terms predict an outcome perfectly, so their coefficients are infinite."""

    def __init__(self, outcome: int, terms: Ints) -> None:
        self.outcome, self.terms = outcome, terms


class IntervalRegression(NamedTuple):
    """`coefficients`, `ridge` and `drift`, all (p,), are in units of the residual `sd`.

    Unlike a normal outcome's, these coefficients are tied to the SD: they gain `drift` for each
    unit of its logarithm, whose variance is `log_sd_variance`. `efficiency` is the information
    about the SD, as a share of what sites would suggest.
    """

    coefficients: Floats
    sd: float
    ridge: Floats
    drift: Floats
    log_sd_variance: float
    efficiency: float


def starting_values(
    block: Block,
    patterns: Sequence[Pattern],
    term_sums: Floats,
    uses: Bools,
    fitted: Mapping[int, IntervalRegression],
) -> tuple[Parameters, Floats]:
    """With no correlations, and their ridge (K, p). Those of latent outcomes ignore the providers.

    `term_sums` (J, K, p) are over each provider's patients who have each outcome.
    """
    coefficients, ridge = np.zeros((2, *uses.shape))
    within, between = np.ones(len(uses)), np.full(len(uses), _STARTING_VARIANCE)
    counts = block.observed.sum(axis=1)
    means = block.outcomes.sum(axis=1) / counts
    centred = (block.outcomes - means[:, None]) * block.observed
    products = block.design.totals(centred)
    for k, used in enumerate(uses):
        having = (each for each in patterns if each.seen[k] or block.latent[k])
        squares = np.sum([each.squares for each in having], axis=0)[np.ix_(used, used)]
        if k in fitted:
            coefficients[k], ridge[k] = fitted[k].coefficients, fitted[k].ridge
        elif block.binary[k]:
            # Least squares is close to the first step of a probit, and nearly free.
            slope = density(ndtri(means[k])) * block.observed[k].mean()
            coefficients[k, used] = covariances.inverse(squares) @ products[k, used] / slope
            signs, seen = 2 * block.outcomes[k] - 1, 1.0 * block.observed[k]
            coefficients[k], ridge[k] = probit(block.design, signs, seen, used, k, coefficients[k])
        else:
            sums, totals = term_sums[:, k, used], block.total(centred[k])
            coefficients[k, used], within[k], between[k] = _linear_mixed_model(
                squares, products[k, used], centred[k] @ centred[k], sums, totals
            )
            coefficients[k, 0] += means[k]
    return Parameters(coefficients, np.diag(between), np.diag(within)), ridge


def with_provider_effects(block: Block, start: Parameters) -> tuple[Parameters, Floats]:
    """The start for one outcome, and a guess at its provider effects (1, J).

    Newton's steps are short in the tail of a probit, so a binary outcome's come from the providers'
    rates. Its coefficients grow to match, as those of a single-level probit are attenuated.
    """
    if not block.binary[0]:
        return start, np.zeros((1, len(block.sizes)))
    seen, risks = 1.0 * block.observed[0], block.design.predict(start.coefficients[0])
    risks *= seen
    counts, events, risks, squares = map(block.total, (seen, block.outcomes[0], risks, risks**2))
    risks /= counts.clip(1)
    variance = (squares.sum() - counts @ risks**2) / counts.sum()
    expected = ndtr((risks / np.sqrt(1 + variance)).clip(-5, 5))
    added = 0.5 / np.minimum(expected, 1 - expected)  # patients, who bring half an event
    probits = ndtri((events + added * expected) / (counts + added))
    precisions = counts * density(ndtri(expected)) ** 2 / (expected * (1 - expected))
    between = _between_by_moments(probits - ndtri(expected), precisions) * (1 + variance)
    between = max(between, _STARTING_VARIANCE / 4)  # the added patients hide a small one
    growth = np.sqrt(1 + between)
    effects = probits * np.sqrt(1 + variance * growth**2) - growth * risks
    effects *= between * precisions / (1 + between * precisions)
    start = Parameters(growth * start.coefficients, np.array([[between]]), start.within)
    return start, effects[None]


def probit(
    design: Regressors, signs: Floats, counts: Floats, used: Bools, outcome: int, slopes: Floats
) -> tuple[Floats, Floats]:
    """A probit regression's coefficients (p,), and the ridge (p,) that kept them finite.

    A row stands for `counts` events if its sign is +1, and non-events if −1. The search starts at
    `slopes`. The ridge is the precision of a weak normal prior on each category's coefficient, and
    is zero unless there is separation.
    """
    # Far out in a tail, Newton's steps are so short that separation would pass for convergence.
    most = _FURTHEST_START / np.abs(design.extremes).max(axis=0).clip(1e-300)
    start = np.append(ndtri(counts @ (signs > 0) / counts.sum()), slopes.clip(-most, most)[1:])
    ridge, ranges = np.zeros(len(used)), np.ptp(design.extremes, axis=0)

    def search() -> Floats:
        terms = partial(_probit_terms, design, signs, counts, ridge)
        return _search(terms, start, used, design, outcome, tolerance=0.05, most_steps=20)[0]

    # A category with no events is the usual cause, and is quicker seen than searched for.
    low, high = design[np.flatnonzero(signs * counts > 0)].extremes
    if not design.indicator_steps(used & (low == high)).any():
        with suppress(Separation):
            # Shares in gaps can hold such a category's coefficient at some vast value.
            found = search()
            if not design.indicator_steps(used & (np.abs(found) * ranges > _VAST)).any():
                return found, ridge
    ridge = (design.indicator_steps(used) / _PRIOR_SD) ** 2
    return search(), ridge


def interval_regression(patients: Patients, outcome: int) -> IntervalRegression:
    """For a count or a censored time, with the same ridge as a probit if it needs one."""
    rows, used = np.flatnonzero(~np.isnan(patients.outcomes[outcome])), patients.uses[outcome]
    known, design = patients.intervals[outcome][rows], patients.design[rows]
    slopes, ridge = np.zeros((2, len(used)))
    squares = design.squares()[np.ix_(used, used)]
    slopes[used] = covariances.inverse(squares) @ design.totals(known.centres)[used]
    unit = float(np.std(known.centres - design.predict(slopes)))
    known, start = known.divided(unit), np.append(slopes / unit, 0)

    def search() -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):  # a step that overflows is halved
            terms = partial(_interval_terms, design, known, ridge)
            return _search(terms, start, used, design, outcome, tolerance=0.02, most_steps=25)

    try:
        point, with_sd = search()
    except Separation:
        ridge = (design.indicator_steps(used) / _PRIOR_SD) ** 2
        point, with_sd = search()
    sd, variance = np.exp(point[-1]), with_sd[-1]
    _, first, second = known.moments(design.predict(point[:-1]), sd)
    efficiency = 1 / (variance * 2 * ((1 - second + first**2) ** 2).sum())
    drift = with_sd[:-1] / (variance * sd)
    return IntervalRegression(point[:-1] / sd, sd * unit, ridge, drift, variance, efficiency)


def _search(
    terms: Objective,
    start: Floats,
    used: Bools,
    design: Regressors,
    outcome: int,
    *,
    tolerance: float,
    most_steps: int,
) -> tuple[Floats, Floats]:
    """The best coefficients and then any log SD, and their covariances with the last of them.

    The search is in units of each term's largest value, so a small step moves no predictor much.
    """
    width, more = len(used), (0, len(start) - len(used))
    free = np.pad(used, more, constant_values=True)
    reach = np.pad(np.abs(design.extremes).max(axis=0), more, constant_values=1)
    units = 1 / reach[free]

    def placed(scaled: Floats) -> Floats:
        point = np.zeros(len(free))
        point[free] = scaled * units
        return point

    def objective(scaled: Floats) -> tuple[float, Floats, Floats]:
        value, gradient, information = terms(placed(scaled))
        return value, gradient[free] * units, information[free][:, free] * np.outer(units, units)

    maximum = maximise(objective, start[free] / units, tolerance=tolerance, most_steps=most_steps)
    if not maximum.converged:
        steps = np.abs(placed(maximum.step) * reach)[1:width]
        raise Separation(outcome, 1 + np.flatnonzero(steps >= steps.max(initial=0) / 4))
    last = covariances.inverse(maximum.information)[-1] * units[-1]
    return placed(maximum.point + maximum.step), placed(last)


def _probit_terms(
    design: Regressors, signs: Floats, counts: Floats, ridge: Floats, point: Floats
) -> tuple[float, Floats, Floats]:
    z = signs * design.predict(point)
    log_cdf, slope = log_cdf_and_slope(z)
    weighted = counts * slope
    return (
        float(counts @ log_cdf - ridge @ point**2 / 2),
        design.totals(signs * weighted) - ridge * point,
        design.squares(weighted * (slope + z)) + np.diag(ridge),
    )


def _interval_terms(
    design: Regressors, known: Intervals, ridge: Floats, point: Floats
) -> tuple[float, Floats, Floats]:
    """The value, slope and Louis's information, in the coefficients and then the log SD."""
    slopes, sd = point[:-1], np.exp(point[-1])
    log_chance, m1, m2, m3, m4 = known.moments(design.predict(slopes), sd, 4)
    first, cross = design.totals(np.array([m1, 2 * m1 - m3 + m1 * m2]))
    pull, penalty = ridge * slopes / sd, ridge @ slopes**2 / sd**2
    information = np.empty((len(point), len(point)))
    information[:-1, :-1] = (design.squares(1 - m2 + m1**2) + np.diag(ridge)) / sd**2
    information[-1, :-1] = information[:-1, -1] = (cross - 2 * pull) / sd
    information[-1, -1] = (2 * m2 - m4 + m2**2).sum() + 2 * penalty
    gradient = np.append((first - pull) / sd, (m2 - 1).sum() + penalty)
    return float(log_chance.sum() - penalty / 2), gradient, information


def _linear_mixed_model(
    squares: Floats, products: Floats, sum_of_squares: float, sums: Floats, totals: Floats
) -> tuple[Floats, float, float]:
    """The coefficients, and the variances within and between providers.

    They come from XX′, Xy and y′y, and from each provider's `sums` of X (J, p) and `totals` of y.
    """
    counts, shrinkage, between = sums[:, 0], np.zeros(len(sums)), 0.0
    for turn in range(_ROUNDS):
        pulled = sums.T * shrinkage
        slopes = covariances.inverse(squares - pulled @ sums) @ (products - pulled @ totals)
        left = totals - sums @ slopes
        means = left / counts.clip(1)
        unexplained = sum_of_squares - slopes @ (2 * products - squares @ slopes)
        if turn:
            within = (unexplained - shrinkage @ left**2) / counts.sum()
        else:
            within = (unexplained - means @ left) / (counts - 1).clip(0).sum()
        weights = counts / (within + counts * between)
        between = _between_by_moments(means, counts / within, weights**2 if turn else None)
        shrinkage = between / (within + counts * between)
    return slopes, within, between


def _between_by_moments(
    estimates: Floats, precisions: Floats, weights: Floats | None = None
) -> float:
    """With squared inverse variances as `weights`, this is a step towards maximum likelihood."""
    weights = precisions if weights is None else weights
    excess = weights @ (estimates**2 - 1 / precisions.clip(1e-300))
    return float(max(excess, 0) / weights.sum())
