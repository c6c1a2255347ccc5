"""Single-level regressions, one outcome at a time. They start the fit, and expose separation."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.algebra.normals import density, log_cdf_and_slope
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.patients import Block, Parameters, Patients
from provstat.methods.newton import Maximum, maximise

Trials = tuple[Floats, Floats, Floats]
"""A design (p, n), each row's sign (+1 for events, −1 for non-events) and its count."""

_STARTING_VARIANCE = 0.09
_PRIOR_SD = 2.5  # of a category's coefficient, on the probit scale


class Separation(Exception):
    """Numeric terms predict an outcome perfectly, so their coefficients are infinite."""

    def __init__(self, outcome: int, terms: Ints) -> None:
        self.outcome, self.terms = outcome, terms


@dataclass(frozen=True, slots=True)
class IntervalRegression:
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
    blocks: Sequence[Block], uses: Bools, fitted: Mapping[int, IntervalRegression]
) -> tuple[Parameters, Floats]:
    """Regressions that ignore the providers, with no correlations, and their ridge (K, p)."""
    coefficients, ridge = np.zeros((2, *uses.shape))
    within, between = np.ones(len(uses)), np.full(len(uses), _STARTING_VARIANCE)
    for k, used in enumerate(uses):
        if k in fitted:
            coefficients[k], ridge[k] = fitted[k].coefficients, fitted[k].ridge
        elif blocks[0].binary[k]:
            trials = [(b.design, 2 * b.outcomes[k] - 1, 1.0 * b.observed[k]) for b in blocks]
            coefficients[k], ridge[k] = probit(trials, used, k)
        else:
            coefficients[k] = _least_squares(blocks, used, k)
            within[k], between[k] = _variances(blocks, coefficients[k], k)
    return Parameters(coefficients, np.diag(between), np.diag(within)), ridge


def with_provider_effects(blocks: Sequence[Block], start: Parameters) -> tuple[Parameters, Floats]:
    """The start for one outcome, and a guess at its provider effects (1, J).

    Newton's steps are short in the tail of a probit, so a binary outcome's come from the providers'
    rates. Its coefficients grow to match, as those of a single-level probit are attenuated.
    """
    if not blocks[0].binary[0]:
        return start, np.zeros((1, sum(len(block.sizes) for block in blocks)))
    sums = []
    for block in blocks:
        seen, risks = block.observed[0], start.coefficients[0] @ block.design
        sums.append(block.total(seen * np.array([seen, block.outcomes[0], risks, risks**2])))
    counts, events, risks, squares = np.hstack(sums)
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


def probit(trials: Sequence[Trials], used: Bools, outcome: int) -> tuple[Floats, Floats]:
    """A probit regression's coefficients (p,), and the ridge (p,) that kept them finite.

    The ridge is the precision of a weak normal prior on each category's coefficient. It is zero
    unless there is separation.
    """
    ridge = np.zeros(len(used))
    # A category with no events is the usual cause, and is quicker seen than searched for.
    events = np.hstack([x.compress(signs * counts > 0, axis=1) for x, signs, counts in trials])
    suspects = used & (np.ptp(events, axis=1) == 0)
    if not _indicator_steps([design[suspects] for design, _, _ in trials]).any():
        with suppress(Separation):
            return _ridge_probit(trials, used, ridge, outcome), ridge
    ridge = used * (_indicator_steps([design for design, _, _ in trials]) / _PRIOR_SD) ** 2
    return _ridge_probit(trials, used, ridge, outcome), ridge


def interval_regression(patients: Patients, outcome: int) -> IntervalRegression:
    """For a count or a censored time, with the same ridge as a probit if it needs one."""
    seen, used = ~np.isnan(patients.outcomes[outcome]), patients.uses[outcome]
    known, design = patients.intervals[outcome][seen], patients.design[used].compress(seen, axis=1)
    reach = np.abs(design).max(axis=1)
    design /= reach[:, None]
    slopes = covariances.inverse(design @ design.T) @ (design @ known.centres)
    unit = float(np.std(known.centres - slopes @ design))
    known, start = known.divided(unit), np.append(slopes / unit, 0)
    ridge = np.zeros(len(design))

    def search() -> Maximum:
        with np.errstate(all="ignore"):  # a step that overflows is halved
            terms = partial(_interval_terms, design, known, ridge)
            return maximise(terms, start, tolerance=0.02, most_steps=25)

    if not (maximum := search()).converged:
        ridge = (_indicator_steps([design]) / _PRIOR_SD) ** 2
        if not (maximum := search()).converged:
            raise Separation(outcome, _diverging(maximum, used))
    point, covariance = maximum.point + maximum.step, covariances.inverse(maximum.information)
    sd, variance = np.exp(point[-1]), covariance[-1, -1]
    _, first, second = known.moments(point[:-1] @ design, sd)
    by_sites = 2 * ((1 - second + first**2) ** 2).sum()
    coefficients, penalty, drift = np.zeros((3, len(used)))
    coefficients[used], drift[used] = [point[:-1], covariance[-1, :-1] / variance] / (reach * sd)
    penalty[used] = ridge * reach**2
    efficiency = 1 / (variance * by_sites)
    return IntervalRegression(coefficients, sd * unit, penalty, drift, variance, efficiency)


def _interval_terms(
    design: Floats, known: Intervals, ridge: Floats, point: Floats
) -> tuple[float, Floats, Floats]:
    """The value, slope and Louis's information, in the coefficients and then the log SD."""
    slopes, sd = point[:-1], np.exp(point[-1])
    log_chance, m1, m2, m3, m4 = known.moments(slopes @ design, sd, 4)
    squares = stacks.weighted_squares(design, (1 - m2 + m1**2).clip(0))
    pull, penalty = ridge * slopes / sd, ridge @ slopes**2 / sd**2
    information = np.empty((len(point), len(point)))
    information[:-1, :-1] = (squares + np.diag(ridge)) / sd**2
    information[-1, :-1] = information[:-1, -1] = (design @ (2 * m1 - m3 + m1 * m2) - 2 * pull) / sd
    information[-1, -1] = (2 * m2 - m4 + m2**2).sum() + 2 * penalty
    gradient = np.append((design @ m1 - pull) / sd, (m2 - 1).sum() + penalty)
    return float(log_chance.sum() - penalty / 2), gradient, information


def _diverging(maximum: Maximum, used: Bools) -> Ints:
    steps = np.abs(maximum.step[1 : used.sum()])
    return np.asarray(np.flatnonzero(used)[1:][steps >= steps.max(initial=0) / 4])


def _indicator_steps(designs: Sequence[Floats]) -> Floats:
    """The gap (p,) between a term's two values, or zero if it has more."""
    low = np.min([design.min(axis=1) for design in designs], axis=0)[:, None]
    high = np.max([design.max(axis=1) for design in designs], axis=0)[:, None]
    two_valued = np.all([((each == low) | (each == high)).all(axis=1) for each in designs], axis=0)
    return np.asarray((high - low)[:, 0] * two_valued)


def _ridge_probit(trials: Sequence[Trials], used: Bools, ridge: Floats, outcome: int) -> Floats:
    # In units of each term's largest value, a small step moves no patient's predictor much.
    reach = np.max([np.abs(design).max(axis=1) for design, _, _ in trials], axis=0)[used]
    units = np.eye(len(used))[:, used] / reach

    def objective(point: Floats) -> tuple[float, Floats, Floats]:
        slopes = units @ point
        value, gradient, information = _added(_probit_terms(each, slopes) for each in trials)
        value -= ridge @ slopes**2 / 2
        gradient -= ridge * slopes
        information += np.diag(ridge)
        return float(value), gradient @ units, units.T @ information @ units

    start = np.zeros(len(reach))
    events, total = _added((counts @ (signs > 0), counts.sum()) for _, signs, counts in trials)
    start[0] = ndtri(events / total)
    maximum = maximise(objective, start, tolerance=0.05, most_steps=20)
    if not maximum.converged:
        raise Separation(outcome, _diverging(maximum, used))
    return np.asarray(units @ (maximum.point + maximum.step))


def _probit_terms(trials: Trials, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    design, signs, counts = trials
    z = signs * (coefficients @ design)
    log_cdf, slope = log_cdf_and_slope(z)
    information = stacks.weighted_squares(design, counts * slope * (slope + z))
    return counts @ log_cdf, design @ (counts * signs * slope), information


def _least_squares(blocks: Sequence[Block], used: Bools, k: int) -> Floats:
    squares = np.sum([x.squares for block in blocks for x in block.patterns if x.seen[k]], axis=0)
    products = np.sum([block.design @ block.outcomes[k] for block in blocks], axis=0)
    coefficients = np.zeros(len(used))
    coefficients[used] = covariances.inverse(squares[np.ix_(used, used)]) @ products[used]
    return coefficients


def _variances(blocks: Sequence[Block], coefficients: Floats, k: int) -> tuple[float, float]:
    """Of the residuals, within and between providers."""
    sums = []
    for block in blocks:
        seen, residuals = block.observed[k], block.outcomes[k] - coefficients @ block.design
        sums.append(block.total(seen * np.array([seen, residuals, residuals**2])))
    counts, totals, squares = np.hstack(sums)
    means = totals / counts.clip(1)
    within = (squares.sum() - totals @ means) / (counts - 1).clip(0).sum()
    return within, _between_by_moments(means, counts / within)


def _between_by_moments(estimates: Floats, precisions: Floats) -> float:
    excess = precisions @ estimates**2 - np.count_nonzero(precisions)
    return float(max(excess, 0) / precisions.sum())


def _added(parts: Iterable[tuple[Floats, ...]]) -> list[Floats]:
    return [np.sum(each, axis=0) for each in zip(*parts, strict=True)]
