"""Single-level regressions, one outcome at a time. They start the fit, and expose separation."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtri

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.algebra.normals import log_cdf_and_slope
from provstat.methods.dominance.model.patients import Block, Parameters
from provstat.methods.newton import maximise

Trials = tuple[Floats, Floats, Floats]
"""A design (p, n), each row's sign (+1 for events, −1 for non-events) and its count."""

_STARTING_VARIANCE = 0.09
_PRIOR_SD = 2.5  # of a category's coefficient, on the probit scale


class Separation(Exception):
    """Numeric terms predict a binary outcome perfectly, so their coefficients are infinite."""

    def __init__(self, outcome: int, terms: Ints) -> None:
        self.outcome, self.terms = outcome, terms


def starting_values(blocks: Sequence[Block], uses: Bools) -> tuple[Parameters, Floats]:
    """Regressions that ignore the providers, with no correlations, and their ridge (K, p)."""
    coefficients, ridge = np.zeros((2, *uses.shape))
    variances = np.ones(len(uses))
    for k, used in enumerate(uses):
        if blocks[0].binary[k]:
            trials = [(b.design, 2 * b.outcomes[k] - 1, 1.0 * b.observed[k]) for b in blocks]
            coefficients[k], ridge[k] = probit(trials, used, k)
        else:
            coefficients[k] = _least_squares(blocks, used, k)
            variances[k] = _within_variance(blocks, coefficients[k], k)
    between = _STARTING_VARIANCE * np.eye(len(uses))
    return Parameters(coefficients, between, np.diag(variances)), ridge


def probit(trials: Sequence[Trials], used: Bools, outcome: int) -> tuple[Floats, Floats]:
    """A probit regression's coefficients (p,), and the ridge (p,) that kept them finite.

    The ridge is the precision of a weak normal prior on each category's coefficient. It is zero
    unless there is separation.
    """
    ridge = np.zeros(len(used))
    try:
        return _ridge_probit(trials, used, ridge, outcome), ridge
    except Separation:
        ridge = used * (_indicator_steps([design for design, _, _ in trials]) / _PRIOR_SD) ** 2
        return _ridge_probit(trials, used, ridge, outcome), ridge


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
    maximum = maximise(objective, start, tolerance=0.02, most_steps=20)
    if not maximum.converged:
        diverging = np.abs(maximum.step[1:])
        raise Separation(outcome, np.flatnonzero(used)[1:][diverging >= diverging.max() / 4])
    return np.asarray(units @ (maximum.point + maximum.step))


def _probit_terms(trials: Trials, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    design, signs, counts = trials
    z = signs * (coefficients @ design)
    log_cdf, slope = log_cdf_and_slope(z)
    weighted = design * np.sqrt(counts * slope * (slope + z))
    return counts @ log_cdf, design @ (counts * signs * slope), weighted @ weighted.T


def _least_squares(blocks: Sequence[Block], used: Bools, k: int) -> Floats:
    seen = (block.design * block.observed[k] for block in blocks)
    squares, products = _added(
        (design @ design.T, design @ block.outcomes[k])
        for design, block in zip(seen, blocks, strict=True)
    )
    coefficients = np.zeros(len(used))
    coefficients[used] = covariances.inverse(squares[np.ix_(used, used)]) @ products[used]
    return coefficients


def _within_variance(blocks: Sequence[Block], coefficients: Floats, k: int) -> float:
    squares, degrees = 0.0, 0.0
    for block in blocks:
        residuals = (block.outcomes[k] - coefficients @ block.design) * block.observed[k]
        counts = block.total(1.0 * block.observed[k])
        squares += residuals @ residuals - (block.total(residuals) ** 2 / counts.clip(1)).sum()
        degrees += (counts - 1).clip(0).sum()
    return squares / degrees


def _added(parts: Iterable[tuple[Floats, ...]]) -> list[Floats]:
    return [np.sum(each, axis=0) for each in zip(*parts, strict=True)]
