"""The first stage of residual inclusion: a conditional logit for the choice of provider.

A provider's appeal depends on its distance, that squared and cubed, and on being the nearest.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.model.estimates import NotConverged
from provstat.methods.newton import Maximum, maximise
from provstat.progress import OnStep, silent

_EARTH_RADIUS_KM = 6371.0088
_CELLS = 16_000  # origins × providers at a time
_PILOT = 3_000  # patients in the fit that gives starting values


class Choices(NamedTuple):
    """`distances` is (origins, J), infinite where a provider is not on offer.

    Patient i comes from `origin[i]` and went to `provider[i]`.
    """

    distances: Floats
    origin: Ints
    provider: Ints


class ChoiceFit(NamedTuple):
    """Four `coefficients` with `errors`. A residual is 1 less the chance of the choice made.

    `sensitivities` (4, N) are the residuals' changes for one standard error in each of four
    independent directions of the coefficients.
    """

    coefficients: Floats
    errors: Floats
    residuals: Floats
    sensitivities: Floats


def plane_distances(origins: Floats, providers: Floats) -> Floats:
    """Straight lines between points (origins, d) and (J, d)."""
    centre = providers.mean(axis=0)
    origins, providers = origins - centre, providers - centre
    distances = np.empty((len(origins), len(providers)))
    for rows in _chunks(*distances.shape):
        gaps = origins[rows].T[:, :, None] - providers.T[:, None]
        distances[rows] = np.sqrt(np.einsum("doj,doj->oj", gaps, gaps))
    return distances


def globe_distances(origins: Floats, providers: Floats) -> Floats:
    """Great circles in kilometres, between points of latitude and longitude in degrees."""
    chords = plane_distances(_on_sphere(origins), _on_sphere(providers))
    chords /= 2
    arcs = np.arcsin(chords.clip(max=1, out=chords), out=chords)
    arcs *= 2 * _EARTH_RADIUS_KM
    return arcs


def fit(choices: Choices, on_step: OnStep = silent) -> ChoiceFit:
    travelled = choices.distances[choices.origin, choices.provider]
    unit = float(np.sqrt(np.mean(travelled**2)))
    if unit == 0:
        raise NotConverged
    start = np.zeros(4)
    if len(travelled) > 3 * _PILOT:
        pilot = _maximised(_thinned(choices, len(travelled) // _PILOT), unit, start, silent)
        start = pilot.point if pilot.converged else start
    maximum = _maximised(choices, unit, start, on_step)
    # Where the choices are predicted perfectly, the search can also end on a flat top.
    if not maximum.converged or np.linalg.eigvalsh(maximum.information)[0] < 1e-6:
        raise NotConverged
    log_sums, means = np.empty(len(choices.distances)), np.empty((4, len(choices.distances)))
    for rows in _chunks(*choices.distances.shape):
        terms, shares, log_sums[rows] = _shares(choices.distances[rows] / unit, maximum.point)
        means[:, rows] = np.vecdot(terms, shares)
    chosen = _chosen_terms(choices, unit)
    chances = np.exp(maximum.point @ chosen - log_sums[choices.origin])
    slopes = chances * (means[:, choices.origin] - chosen)
    root = np.linalg.inv(np.linalg.cholesky(maximum.information))
    units = np.array([unit, unit**2, unit**3, 1])
    errors = np.linalg.norm(root, axis=0)
    return ChoiceFit(maximum.point / units, errors / units, 1 - chances, root @ slopes)


def _maximised(choices: Choices, unit: float, start: Floats, on_step: OnStep) -> Maximum:
    chosen = _chosen_terms(choices, unit).sum(axis=1)
    patients = np.bincount(choices.origin, minlength=len(choices.distances))
    passes = count(1)

    def objective(point: Floats) -> tuple[float, Floats, Floats]:
        value, gradient, information = point @ chosen, chosen.copy(), np.zeros((4, 4))
        for rows in _chunks(*choices.distances.shape):
            terms, shares, log_sums = _shares(choices.distances[rows] / unit, point)
            means = np.vecdot(terms, shares)
            value -= log_sums @ patients[rows]
            gradient -= means @ patients[rows]
            shares *= patients[rows, None]
            flat = terms.reshape(4, -1)
            information += flat * shares.ravel() @ flat.T - means * patients[rows] @ means.T
        on_step(next(passes))
        return float(value), gradient, information

    return maximise(objective, start, tolerance=1e-6, most_steps=60)


def _shares(distances: Floats, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """The terms (4, origins, J), each provider's share, and the log of each origin's total."""
    absent = np.isinf(distances)
    terms = _terms(np.where(absent, 0, distances), distances.min(axis=1, keepdims=True))
    appeal = np.tensordot(coefficients, terms, axes=1)
    appeal[absent] = -np.inf
    best = appeal.max(axis=1, keepdims=True)
    shares = np.exp(np.maximum(appeal - best, -200))
    totals = shares.sum(axis=1, keepdims=True)
    return terms, shares / totals, (best + np.log(totals))[:, 0]


def _terms(distances: Floats, nearest: Floats) -> Floats:
    squares = distances * distances
    return np.array([distances, squares, squares * distances, distances == nearest])


def _chosen_terms(choices: Choices, unit: float) -> Floats:
    travelled = choices.distances[choices.origin, choices.provider]
    return _terms(travelled / unit, choices.distances.min(axis=1)[choices.origin] / unit)


def _thinned(choices: Choices, every: int) -> Choices:
    origins, origin = np.unique(choices.origin[::every], return_inverse=True)
    return Choices(choices.distances[origins], origin, choices.provider[::every])


def _chunks(origins: int, providers: int) -> Iterator[slice]:
    size = max(1, _CELLS // providers)
    return (slice(start, start + size) for start in range(0, origins, size))


def _on_sphere(degrees: Floats) -> Floats:
    latitude, longitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
