"""How much less sure a binary outcome's intercept is, because the provider SD is an estimate.

In a normal model the two are independent. With a rare event they are not: a lower intercept with a
wider spread gives the same number of events. The providers' counts of that one outcome measure it.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.algebra.normals import log_cdf_and_slope, posterior_nodes, tilt
from provstat.methods.dominance.model.estimates import Fit
from provstat.methods.dominance.model.patients import Block
from provstat.methods.newton import maximise

_NODES = 25
_BANDS = 12


class Counts(NamedTuple):
    """`events` in `totals` for each band of risk and provider, (bands, J).

    `risks` is what the covariates add to the intercept, on the probit scale.
    """

    events: Floats
    totals: Floats
    risks: Floats

    @classmethod
    def of_patients(cls, block: Block, outcome: int, coefficients: Floats) -> "Counts":
        risks = block.design.predict(np.append(0, coefficients[1:]))
        events, seen, sizes = block.outcomes[outcome], block.observed[outcome], block.sizes
        lowest, highest = np.quantile(risks, [0.01, 0.99])
        bands = np.ceil((risks - lowest) * ((_BANDS - 2) / (highest - lowest or 1)))
        cells = bands.clip(0, _BANDS - 1).astype(np.intp) * len(sizes)
        cells += np.repeat(np.arange(len(sizes)), sizes)
        size = (cells.max() // len(sizes) + 1) * len(sizes)
        parts = [np.bincount(cells, each * seen, size) for each in (events, 1.0, risks)]
        events, totals, sums = np.array(parts, dtype=float).reshape(3, -1, len(sizes))
        return cls(events, totals, sums / np.maximum(totals, 1))


def allowing_for_sd(fit: Fit, outcome: int, counts: Counts) -> Fit:
    """The fit, with more variance for this outcome's intercept."""
    intercept, sd = fit.coefficients[outcome, 0], fit.between.sds[outcome]
    totals = np.maximum(counts.totals.sum(axis=0), 1)
    mean_risks = (counts.risks * counts.totals).sum(axis=0) / totals
    levels = intercept + mean_risks + fit.evidence.estimates[outcome]
    placement = _NodePlacement(levels, fit.evidence.variances[outcome, outcome], mean_risks)
    start = np.array([intercept, 1, sd])
    # The joint fit is a step or two from this model's own maximum.
    maximum = maximise(partial(_likelihood, counts, placement), start, tolerance=0.01, most_steps=5)
    information = maximum.information
    free, known = (covariances.inverse(each)[0, 0] for each in (information, information[:2, :2]))
    covariance, place = fit.coefficient_covariance.copy(), fit.uses[:outcome].sum()
    covariance[place, place] += max(free - known, 0)
    return replace(fit, coefficient_covariance=covariance)


class _NodePlacement(NamedTuple):
    """Each provider's own estimate of its level, (J,), which only serves to place the nodes."""

    levels: Floats
    variances: Floats
    mean_risks: Floats


def _likelihood(
    counts: Counts, placement: _NodePlacement, point: Floats
) -> tuple[float, Floats, Floats]:
    """The value, slope and Louis's information of a probit model with the risk as its covariate."""
    intercept, slope, sd = point
    total, own = (
        placement.variances + sd**2,
        placement.levels - intercept - slope * placement.mean_risks,
    )
    width = np.sqrt(placement.variances / total)
    nodes, weights = posterior_nodes(abs(sd) * width, _NODES)
    effects = sd * own / total + np.outer(nodes, width)  # in provider SDs
    log_prior = (nodes[:, None] ** 2 - effects**2) / 2 + np.log(width)

    regressors = np.array(
        np.broadcast_arrays(1.0, counts.risks[:, None], effects)
    )  # (3, bands, n, J)
    x = np.tensordot(point, regressors, axes=1)
    (log_rate, rising), (log_rest, falling) = log_cdf_and_slope(x), log_cdf_and_slope(-x)
    events, others = counts.events[:, None], (counts.totals - counts.events)[:, None]
    heights = (events * log_rate + others * log_rest).sum(axis=0)
    tilted, log_sums = tilt(weights, heights + log_prior)
    scores = (regressors * (events * rising - others * falling)).sum(axis=1)
    curvatures = events * rising * (rising + x) + others * falling * (falling - x)
    means = (scores * tilted).sum(axis=1)
    deviations = scores - means[:, None]
    expected = np.tensordot(
        regressors * (curvatures * tilted), regressors, axes=([1, 2, 3], [1, 2, 3])
    )
    lost = np.tensordot(deviations * tilted, deviations, axes=([1, 2], [1, 2]))
    return float(log_sums.sum()), means.sum(axis=1), expected - lost
