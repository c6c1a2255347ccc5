"""Weighted least squares, with an intercept for each stratum swept out instead of fitted.

Each stratum's rows must be together.
"""

from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Floats, Ints, starts_of
from provstat.methods.model_matrix import ModelMatrix

_COLLINEAR = 1e-11


@dataclass(frozen=True, slots=True)
class Regression:
    """`matrix` less `means` (terms, strata) is the covariates less their strata's means.

    Numbers are centred in `matrix` itself, but categories would then be dense. `information` is
    for the terms times their `scales`, which are 0 for a term that varies in no stratum.
    """

    matrix: ModelMatrix
    means: Floats
    weights: Floats
    strata: Ints
    scales: Floats
    information: Floats

    @classmethod
    def of(cls, covariates: ModelMatrix, weights: Floats, strata: Ints) -> "Regression":
        starts = starts_of(strata)
        matrix = replace(covariates, numbers=within_strata(covariates.numbers.T, weights, strata).T)
        totals = matrix.group_totals(weights, starts)
        means = totals / np.add.reduceat(weights, starts)
        products = matrix.products(weights) - totals @ means.T
        # A resample, or a probit's choice of strata, can leave a covariate constant.
        varies = covariates.varies_within(strata) & (products.diagonal() > 0)
        scales = np.where(varies, products.diagonal(), np.inf) ** -0.5
        return cls(matrix, means, weights, strata, scales, products * scales * scales[:, None])

    def slopes(self, outcomes: Floats) -> Floats:
        """(terms, columns), for outcomes (rows, columns)."""
        weighted = within_strata(outcomes, self.weights, self.strata).T * self.weights
        totals = np.array([self.matrix.totals(each) for each in weighted])
        values, vectors = np.linalg.eigh(self.information)
        vectors *= self.scales[:, None]
        inverses = 1 / np.where(values > _COLLINEAR, values, np.inf)
        return np.asarray(vectors @ (totals.reshape(-1, len(values)) @ vectors * inverses).T)


def within_strata(values: Floats, weights: Floats, strata: Ints) -> Floats:
    """(rows, columns), less the weighted mean of each row's stratum."""
    starts, columns = starts_of(strata), np.ascontiguousarray(values.T)
    means = np.add.reduceat(columns * weights, starts, axis=1) / np.add.reduceat(weights, starts)
    return np.asarray(columns - means.repeat(np.diff(starts, append=len(strata)), axis=1)).T


def predictions(covariates: ModelMatrix, slopes: Floats) -> Floats:
    """(rows, columns), for slopes (terms, columns)."""
    return np.array([covariates @ each for each in slopes.T]).reshape(-1, covariates.shape[0]).T
