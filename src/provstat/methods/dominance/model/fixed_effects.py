"""Slopes from differences within providers only, and Hausman's test of them against the fit's.

They are one scoring step from the random-effects fit, which is exact for continuous outcomes.
"""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats

_NONE = 1e-7  # a share of the information that counts as none


class FixedForProviders(Exception):
    """These `terms` (p,) never vary within a provider, so fixed effects absorb them."""

    def __init__(self, terms: Bools) -> None:
        self.terms = terms


@dataclass(frozen=True, slots=True)
class WithinEstimator:
    """The `change` in the coefficients used, and what it adds to their covariance.

    `absorbed` marks those that cannot be estimated within providers, as no intercept can.
    """

    change: Floats
    added_covariance: Floats
    absorbed: Bools
    hausman: tuple[float, int]  # chi-squared, and its degrees of freedom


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
        hausman=(float(steps**2 @ (1 / variances)), int(differ.sum())),
    )
