"""Slopes from differences within providers only, and Hausman's test of them against the fit's.

They are one scoring step from the random-effects fit, which is exact for continuous outcomes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.model.effects import Marginal

_NONE = 1e-7  # a share of the information that counts as none


class FixedForProviders(Exception):
    """These `terms` (p,) never vary within a provider, so fixed effects absorb them."""

    def __init__(self, terms: Bools) -> None:
        self.terms = terms


class WithinEstimator(NamedTuple):
    """The `change` in the coefficients used, and what it adds to their covariance.

    `absorbed` marks those that cannot be estimated within providers, as no intercept can.
    """

    change: Floats
    added_covariance: Floats
    absorbed: Bools


def within_estimator(total: Floats, within: Floats, between_score: Floats) -> WithinEstimator:
    """From all the information and the part within providers.

    At the fit, the score within providers cancels that from comparing them, `between_score`.
    """
    scales = np.sqrt(np.diag(total))
    root = np.linalg.inv(np.linalg.cholesky(total / np.outer(scales, scales))) / scales
    shares, vectors = np.linalg.eigh(root @ within @ root.T)
    directions = root.T @ vectors
    lost = np.abs(directions[:, shares <= _NONE] * scales[:, None])
    differ = (shares > _NONE) & (shares < 1 - _NONE)
    shares, directions = shares[differ], directions[:, differ]
    steps, variances = -between_score @ directions / shares, 1 / shares - 1
    return WithinEstimator(
        change=directions @ steps,
        added_covariance=directions * variances @ directions.T,
        absorbed=np.asarray((lost > 1e-3 * lost.max(axis=0)).any(axis=1)),
    )


def hausman(
    total: Floats, covariance: Floats, weighted: Floats, plain: Sequence[Floats], given: Marginal
) -> tuple[float, int]:
    """Chi-squared and its degrees of freedom, as a score test of providers' means (Mundlak).

    For a continuous outcome that is Hausman's statistic. Comparing the two slopes of a probit
    would reject too often, as one intercept for each provider biases them. `total` is the
    information, and `covariance` its inverse. The providers' means of the terms are `weighted`
    (J, K, used) as the fit weighs them, and `plain` (J, terms) for each outcome.
    """
    scales = np.split(np.sqrt(np.diag(total)), np.cumsum([each.shape[1] for each in plain]))
    # Rotated, an outcome's means need no more columns than there are providers.
    rotated = [np.linalg.qr((x / scale).T).R.T for x, scale in zip(plain, scales[:-1], strict=True)]
    outcome = np.repeat(np.arange(len(plain)), [each.shape[1] for each in rotated])
    terms, weights = np.hstack(rotated), np.moveaxis(given.weights, -1, 1)
    own = np.vstack(
        [x.T @ (row[:, outcome] * terms) for x, row in zip(rotated, weights, strict=True)]
    )
    pulled = (given.weights.T @ weighted).swapaxes(0, 1)
    cross = np.vstack([x.T @ row for x, row in zip(rotated, pulled, strict=True)])
    values, vectors = np.linalg.eigh(own - cross @ covariance @ cross.T)
    scores = np.vecdot(terms.T, given.weighted_residuals[outcome]) @ vectors
    tested = values > _NONE
    return float(scores[tested] ** 2 @ (1 / values[tested])), int(tested.sum())
