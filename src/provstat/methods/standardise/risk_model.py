"""Logistic or Poisson regression with a fixed effect for each provider.

The effects are profiled out, so the cost grows with the rows and not with the providers. That
overstates logistic coefficients by about one part in a provider's patients, however many providers
there are. Barndorff-Nielsen's modified profile likelihood removes the bias.
"""

from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link, to_natural
from provstat.methods.newton import maximise, uphill_inverse

_BLOCK_ROWS = 8_000  # a block's arrays stay in the processor's cache
_ROWS_PER_TERM = 100  # enough to repay a block's terms × terms information
_PILOT_BLOCKS = 8  # one in this many gives the starting point
_RIDGE = 1e-8  # keeps a coefficient finite where the data do not, so that it can be named
_SMALL_CORRECTION = 0.01  # of the largest coefficient: one step of this size is nearly exact
_UNBOUNDED = 300  # a standard error, across the term's whole range, that only the ridge limits
_RUNAWAY = 8  # a coefficient, likewise; one that cannot be told from the providers stays near 0
_PRIOR_SD = 4.0  # about DOMINANCE's 2.5 probits


@dataclass(frozen=True, slots=True)
class RiskModel:
    """`risks` (rows,) share one `intercept`, at which expected events add up to those observed.

    `unbounded` marks the terms that cannot be told from the providers, or have no finite effect.
    `rows_each` is the mean size of the providers that inform the coefficients.
    """

    intercept: float
    coefficients: Floats
    errors: Floats
    unbounded: Bools
    restrained: Bools  # by the prior
    risks: Floats
    rows_each: float


def fit_risk_model(
    counts: Counts, *, modified: bool = True, categories: Bools | bool = False
) -> RiskModel:
    """Some provider must have events and, under a logit link, patients without them.

    Unless `modified`, the coefficients are those of plain maximum likelihood. Any of the terms in
    `categories` that would be infinite gets a weak prior.
    """
    ranges, size = counts.matrix.ranges, max(_BLOCK_ROWS, _ROWS_PER_TERM * counts.matrix.width)
    starts = counts.starts[np.unique(counts.starts // size, return_index=True)[1]]
    blocks = [_Block(counts, rows) for rows in map(slice, starts, [*starts[1:], None])]
    blocks = [block for block in blocks if len(block.effects)]
    point, ridge = np.zeros(len(ranges)), np.full(len(ranges), _RIDGE)
    if len(blocks) > 2 * _PILOT_BLOCKS:
        point, errors = _fit(blocks[::_PILOT_BLOCKS], point, ridge, tolerance=0.01)
        point[errors > _UNBOUNDED / 10] = 0
    point, errors = _fit(blocks, point, ridge, tolerance=1e-4)
    if (restrained := categories & (errors > _UNBOUNDED) & (np.abs(point) > _RUNAWAY)).any():
        ridge[restrained], point[restrained] = _PRIOR_SD**-2, 0
        point, errors = _fit(blocks, point, ridge, tolerance=1e-4)
    # Only the plain fit shows a term that parts the events from the rest.
    if modified and counts.link == "logit" and (errors <= _UNBOUNDED).all():
        tolerance = _SMALL_CORRECTION * np.abs(point).max(initial=1)
        point, errors = _fit(blocks, point, ridge, tolerance=tolerance, modified=True)
    intercept, risks = _calibrated(counts, counts.matrix @ (point / ranges))
    patients = sum(block.counts.size.sum() for block in blocks)
    each = patients / sum(len(block.effects) for block in blocks)
    unbounded = errors > _UNBOUNDED
    return RiskModel(intercept, point / ranges, errors / ranges, unbounded, restrained, risks, each)


def informative(counts: Counts) -> Bools:
    """A provider with no events, or nothing else, says nothing about the coefficients."""
    events = counts.sums(counts.least)
    return (events > 0) & ((counts.link == "log") | (events < counts.sums(counts.size)))


class _Block:
    """Some whole providers, and their effects at the last coefficients tried."""

    def __init__(self, whole: Counts, rows: slice) -> None:
        design = whole.matrix[rows]
        scaled = design.numbers - whole.matrix.extremes[0][design.places, None]
        scaled /= whole.matrix.ranges[design.places, None]
        design = replace(design, numbers=scaled)
        provider, events = whole.provider[rows] - whole.provider[rows.start], whole.least[rows]
        counts = Counts(provider, design, whole.link, events, events, whole.size[rows])
        if not (useful := informative(counts)).all():
            counts = counts.take(np.flatnonzero(useful[provider]))
        self.counts = counts
        sizes = counts.sums(counts.size)
        self.effects = to_link(counts.link, counts.sums(counts.least) / sizes)
        self.means = counts.matrix.group_totals(counts.size, counts.starts) / sizes
        self.point = np.zeros(design.width)

    def profile(self, point: Floats, *, modified: bool) -> tuple[float, Floats, Floats]:
        """The log-likelihood at the best effects, with its gradient and information."""
        counts, design, case_mix = self.counts, self.counts.matrix, self.counts.matrix @ point
        effects = self.effects - (point - self.point) @ self.means
        for attempt in range(200):
            value, score, weight = counts.likelihood(case_mix + counts.repeated(effects))
            scores, weights = counts.sums(score), np.maximum(counts.sums(weight), 1e-12)
            step = scores / weights
            reach = 2 / (1 + attempt / 10)  # shrinks, so that an overshoot cannot repeat for ever
            effects = effects + step.clip(-reach, reach)
            if np.abs(step).max() < 1e-3:
                break
        crossed = design.group_totals(weight, counts.starts)
        self.point, self.effects, self.means = point, effects, crossed / weights
        between = crossed / np.sqrt(weights)  # a product with its own transpose takes half the time
        # The last step is too small to need another pass: a quadratic allows for it.
        height = value.sum() + scores @ step.clip(-1e-3, 1e-3) / 2
        if modified:  # by half the log of each effect's information
            skews = weight * (1 - 2 * (counts.least - score) / counts.size)
            pulls = skews / counts.repeated(2 * weights)
            height += (np.log(weights).sum() + counts.sums(skews) / weights @ step) / 2
            score, step = score + pulls, step + counts.sums(pulls) / weights
        gradient = design.totals(score) - crossed @ step
        return height, gradient, design.products(weight) - between @ between.T


def _fit(
    blocks: list[_Block], start: Floats, ridge: Floats, tolerance: float, *, modified: bool = False
) -> tuple[Floats, Floats]:
    """The coefficients and their errors, which are infinite for any that would not settle."""

    def objective(point: Floats) -> tuple[float, Floats, Floats]:
        value, gradient = -ridge @ point**2 / 2, -ridge * point
        information = np.diag(ridge)
        for block in blocks:
            own = block.profile(point, modified=modified)
            value, gradient, information = value + own[0], gradient + own[1], information + own[2]
        return float(value), gradient, information

    if not len(start):
        return start, start
    best = maximise(objective, start, tolerance=tolerance, most_steps=40)
    errors = np.sqrt(np.diag(uphill_inverse(best.information)))
    return best.point + best.step, np.where(
        np.abs(best.step) < max(tolerance, 0.01), errors, np.inf
    )


def _calibrated(counts: Counts, case_mix: Floats) -> tuple[float, Floats]:
    """The intercept that gives as many events as there were, and the risks at it."""
    centre, observed = case_mix.mean(), counts.least.sum()
    odds = np.exp(np.clip(case_mix - centre, -60, 60))
    # Expected events are concave in this factor, so Newton's method climbs to it from below.
    factor = observed / (counts.size @ odds)
    while counts.link == "logit":
        spared = 1 / (1 + factor * odds)
        each = counts.size * odds * spared
        step = (observed - factor * each.sum()) / (each @ spared)
        factor += step
        if step < 1e-6 * factor:
            break
    intercept = float(np.log(factor) - centre)
    return intercept, to_natural(counts.link, case_mix + intercept)
