"""Newton's method for a smooth function of a few parameters, without importing an optimiser."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats

Objective = Callable[[Floats], tuple[float, Floats, Floats]]
"""Gives the value, the gradient and the information (minus the Hessian) at a point."""

_HALVINGS = 30
LONG_STEP = 2.0


@dataclass(frozen=True, slots=True)
class Maximum:
    """Where the search ended. `step` is the one that would have come next."""

    point: Floats
    value: float
    information: Floats
    step: Floats
    converged: bool


def maximise(
    objective: Objective, start: Floats, *, tolerance: float, most_steps: int = 100
) -> Maximum:
    """Iterate until no parameter would move by `tolerance`. Parameters should share a scale."""
    point = start
    value, gradient, information = objective(point)
    for _ in range(most_steps):
        step = damped_inverse(information, gradient) @ gradient
        if np.abs(step).max() < tolerance:
            return Maximum(point, value, information, step, converged=True)
        lowest = value - 1e-12 * (1 + abs(value))
        for halvings in range(_HALVINGS):
            trial = point + step / 2**halvings
            reached = objective(trial)
            if reached[0] >= lowest:
                point, (value, gradient, information) = trial, reached
                break
        else:
            break
    return Maximum(point, value, information, step, converged=False)


def damped_inverse(information: Floats, gradient: Floats) -> Floats:
    """With Levenberg's damping, if Newton's step would be long.

    A rare category has so little information that its step can be vast. Shortening the whole step
    to suit it would stall every other parameter.
    """
    inverse = uphill_inverse(information)
    if np.abs(inverse @ gradient).max(initial=0) <= LONG_STEP:
        return inverse
    damping = min(np.abs(gradient).max() / LONG_STEP, 1)
    return uphill_inverse(information + damping * np.eye(len(gradient)))


def uphill_inverse(information: Floats) -> Floats:
    """Positive definite even where the surface is not concave, so that every step is uphill."""
    scale = 1 / np.sqrt(np.maximum(np.abs(np.diag(information)), 1e-100))
    scaled = information * np.outer(scale, scale)
    with suppress(np.linalg.LinAlgError):
        if np.linalg.cholesky(scaled).diagonal().min(initial=1) > 1e-6:
            return np.asarray(np.linalg.inv(scaled) * np.outer(scale, scale))
    eigenvalues, directions = np.linalg.eigh(scaled)
    directions = directions * scale[:, None]
    return np.asarray(directions / np.maximum(np.abs(eigenvalues), 1e-13) @ directions.T)
