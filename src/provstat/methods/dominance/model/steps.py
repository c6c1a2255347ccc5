"""From the scores of one pass to the next parameters.

B moves by generalised least squares, Σ to its maximum and Ω by Fisher scoring.
"""

from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import covariances

_LARGEST_CHANGE = 0.5  # as a share of the variance in any direction, so Ω stays positive definite


class Step(NamedTuple):
    """A full step of some parameters, and their covariance."""

    change: Floats
    covariance: Floats

    @property
    def in_standard_errors(self) -> Floats:
        return self.change / np.sqrt(np.maximum(np.diag(self.covariance), 1e-200))

    @property
    def length(self) -> float:
        """The largest move of any parameter, in standard errors."""
        return float(np.abs(self.in_standard_errors).max(initial=0))


class Damping:
    """The share of each step to take. It halves when the steps zigzag, and recovers slowly."""

    def __init__(self) -> None:
        self._share = 1.0
        self._last: Floats | None = None

    def share(self, *steps: Step) -> float:
        latest = np.concatenate([step.in_standard_errors for step in steps])
        turned_back = self._last is not None and (latest + self._last / 2) @ self._last < 0
        self._share = self._share / 2 if turned_back else min(1.0, self._share * 1.2)
        self._last = latest
        return self._share


def scoring_step(score: Floats, information: Floats) -> Step:
    covariance = covariances.inverse(information)
    return Step(covariance @ score, covariance)


def relative_size(change: Floats, matrix: Floats) -> float:
    """The change as a share of a positive definite matrix, in the worst direction."""
    floor = 1e-12 * np.eye(len(matrix))
    return float(np.abs(np.linalg.eigvals(np.linalg.solve(matrix + floor, change))).max())


def safe_share(within: Floats, change: Floats) -> float:
    """How much of this change Ω can take."""
    return _LARGEST_CHANGE / max(relative_size(change, within), _LARGEST_CHANGE)


def penalty(basis: Floats, within: Floats) -> tuple[Floats, Floats]:
    """The score and information of ½·log|correlation matrix|, which keeps it away from ±1."""
    precision = covariances.inverse(within)
    slope = covariances.score(basis, precision - np.diag(1 / np.diag(within)))
    return slope, covariances.information(basis, precision[:, :, None])
