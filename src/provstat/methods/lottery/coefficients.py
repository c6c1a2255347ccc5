"""Standard errors for the distribution regression, by leaving out each provider in turn."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from provstat.methods.arrays import Floats, Ints, starts_of
from provstat.methods.lottery.least_squares import Regression, predictions, within_strata
from provstat.methods.lottery.sample import Sample
from provstat.methods.lottery.standardisation import (
    Link,
    Standardised,
    cumulative_shares,
    memberships,
    on_one_side,
    probit_derivatives,
)
from provstat.methods.model_matrix import ModelMatrix

_RIDGE = 1e-11
_PROBES = 2
_CELLS_AT_ONCE = 300_000
_TOLERANCE = 1e-10


def slope_errors(sample: Sample, strata: Ints, link: Link, fit: Standardised) -> Floats:
    """(covariates, cuts). Cluster-robust (CR3, or HC3 with a row each), since providers differ by
    more than binomial noise. NaN where a slope has no fit, rests on one provider, or is that of a
    category wholly on one side of the cut.
    """
    outcomes, categories = cumulative_shares(sample), memberships(sample.covariates)
    errors = _robust_errors(sample, outcomes, strata, link, fit)
    # With no residuals, a category would seem exact however few were in it.
    errors[on_one_side(categories, outcomes)] = np.nan
    for place, members in zip(categories.places, categories.numbers > 0, strict=True):
        if members.any() and not np.ptp(sample.providers[members]):
            errors[place] = np.nan
    return errors


def _robust_errors(
    sample: Sample, outcomes: Floats, strata: Ints, link: Link, fit: Standardised
) -> Floats:
    covariates = sample.covariates
    if link == "linear":
        weights = sample.weights * sample.recording
        residuals = within_strata(outcomes - predictions(covariates, fit.slopes), weights, strata)
        return _jackknife(Regression.of(covariates, weights, strata), residuals, sample.providers)
    errors = np.full(fit.slopes.shape, np.nan)
    for cut, intercepts in fit.probit_intercepts.items():
        index = intercepts[strata] + covariates @ fit.slopes[:, cut]
        rows = np.flatnonzero(~np.isnan(index))
        score, curvature = probit_derivatives(index[rows], outcomes[rows, cut])
        trials = (sample.row_trials * sample.recording)[rows]
        working = Regression.of(covariates[rows], trials * curvature, strata[rows])
        errors[:, [cut]] = _jackknife(working, (score / curvature)[:, None], sample.providers[rows])
    return errors


def _jackknife(regression: Regression, residuals: Floats, providers: Ints) -> Floats:
    """The root sum of squares of the slopes' moves: exact for least squares, and else one step.

    Each provider's move solves its own linear system. A matrix for each would be too large with
    hundreds of categories, so they are solved by iteration, some providers at a time.
    """
    terms, columns = len(regression.scales), residuals.shape[1]
    inverse = np.asarray(np.linalg.inv(regression.information + _RIDGE * np.eye(terms)), float)
    # Where a system is singular, its answer to an arbitrary right-hand side is about 1 / ridge.
    probes = np.random.default_rng(0).uniform(1, 2, (_PROBES, 1, terms))
    squares, unsupported = np.zeros((columns, terms)), np.zeros(terms, bool)
    starts, entries = starts_of(providers), len(regression.matrix.places) + 2
    cells = np.arange(len(starts)) * terms * (columns + _PROBES) + starts * entries
    for rows in pairwise([*starts[starts_of(cells // _CELLS_AT_ONCE)], len(providers)]):
        scores, lost = _contributions(regression, residuals, providers, slice(*rows))
        sides = np.vstack([scores, probes.repeat(scores.shape[1], axis=1)])
        moves = _conjugate_gradients(inverse, lost, sides)
        squares += (moves[:columns] ** 2).sum(axis=1)
        unsupported |= np.abs(moves[columns:]).max(axis=(0, 1)) > 1e-3 / _RIDGE
    return np.where(unsupported, np.nan, np.sqrt(squares) * regression.scales).T


def _contributions(
    regression: Regression, residuals: Floats, providers: Ints, rows: slice
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """What each provider in these rows adds to the scores, and its information times a move.

    Both are (columns, providers, terms). Its absence also moves its stratum's intercept, so a
    term of ones is carried last, and then swept out.
    """
    weights, starts = regression.weights[rows], starts_of(providers[rows])
    design = _block_diagonal(regression.matrix[rows], regression.scales, starts)
    weighted = design.T.multiply(weights).tocsr()
    products = weighted @ design

    def by_provider(sums: Floats) -> Floats:
        return np.ascontiguousarray(sums.T).reshape(sums.shape[1], len(starts), -1)

    firsts = starts_of(regression.strata)
    stratum = np.searchsorted(firsts, rows.start + starts, side="right") - 1
    whole = np.add.reduceat(regression.weights, firsts)[stratum, None]
    means = regression.means.T[stratum] * regression.scales
    totals, own = np.hsplit(weighted.sum(axis=1).reshape(len(starts), -1), [-1])
    rest = np.where(whole - own > 1e-12 * whole, whole - own, np.inf)
    shift = (totals - own * means) / rest - means

    def swept(sums: Floats) -> Floats:
        return np.asarray(sums[..., :-1] + shift * sums[..., -1:])

    def lost(moves: Floats) -> Floats:
        with_ones = np.dstack([moves, -np.vecdot(moves, means)]).reshape(len(moves), -1)
        return swept(by_provider(products @ with_ones.T))

    return swept(by_provider(weighted @ residuals[rows])), lost


def _block_diagonal(matrix: ModelMatrix, scales: Floats, starts: Ints) -> Any:
    """Sparse, with the scaled terms and a term of ones in each provider's own columns."""
    from scipy.sparse import csr_array

    rows, width = matrix.shape[0], matrix.width + 1
    places = np.append(matrix.places, matrix.width)[:, None].repeat(rows, axis=1)
    offsets = (width * np.arange(len(starts))).repeat(np.diff(starts, append=rows))
    columns = np.vstack([places, matrix.codes]) + offsets
    numbers = matrix.numbers * scales[matrix.places, None]
    values = np.vstack([numbers, np.ones(rows), np.append(scales, 0)[matrix.codes]])
    entries = values.T.ravel(), columns.T.ravel(), np.arange(rows + 1) * len(values)
    return csr_array(entries, shape=(rows, width * len(starts)))


def _conjugate_gradients(
    inverse: Floats, lost: Callable[[Floats], Floats], sides: Floats
) -> Floats:
    """Solve (information − lost) x = sides, along the last axis.

    One provider changes the information little, so with its `inverse` as the preconditioner a few
    steps do. In exact arithmetic, no system needs more steps than it has terms.
    """
    solution, residual, direction = np.zeros(sides.shape), sides, sides @ inverse
    size, informed = np.vecdot(residual, direction), sides  # which is information @ direction
    least = _TOLERANCE**2 * np.abs(size)
    for _ in range(2 * len(inverse) + 20):
        if not (active := size > least).any():
            break
        product = informed - lost(direction)
        step = (size / np.where(active, np.vecdot(direction, product), np.inf))[..., None]
        solution += step * direction
        residual = residual - step * product
        preconditioned = residual @ inverse
        size, previous = np.vecdot(residual, preconditioned), np.where(active, size, np.inf)
        kept = (size / previous)[..., None]
        direction, informed = preconditioned + kept * direction, residual + kept * informed
    return solution
