"""Rows sorted by provider, and their covariates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints, starts_of
from provstat.methods.model_matrix import ModelMatrix


@dataclass(frozen=True)
class Rows:
    """`provider` (rows,) counts up from 0 with none skipped. `covariates` is (rows, terms)."""

    provider: Ints
    covariates: Floats | ModelMatrix

    @cached_property
    def matrix(self) -> ModelMatrix:
        return ModelMatrix.of(self.covariates)

    @cached_property
    def starts(self) -> Ints:
        """Each provider's first row."""
        return starts_of(self.provider)

    @cached_property
    def rows_each(self) -> Ints:
        return np.diff(self.starts, append=len(self.provider))

    @cached_property
    def providers(self) -> int:
        return len(self.starts)

    @cached_property
    def origins(self) -> Floats:
        """Where the design measures each covariate from: its mean, or 0 if it is held as codes."""
        return np.where(self.matrix.coded, 0.0, self.matrix.means)

    def design(self, rows: Ints) -> ModelMatrix:
        """Of some rows: ones, then each covariate from its origin, scaled to a range of 1."""
        return self.matrix[rows].with_intercept(self.origins, self.matrix.ranges)

    @cached_property
    def provider_terms(self) -> Bools:
        """Which terms of the design are fixed for each provider."""
        return np.append(True, ~self.matrix.varies_within(self.provider))

    @property
    def provider_design(self) -> Floats:
        """(provider terms, providers)."""
        return self.design(self.starts).only(self.provider_terms).dense().T

    @property
    def is_identified(self) -> bool:
        """Whether every coefficient, and the SD between providers, can be estimated."""
        if not self.matrix.ranges.all():
            return False
        products = self.design(np.arange(len(self.provider))).products()
        full_rank = np.linalg.matrix_rank(products, hermitian=True) == len(products)
        return bool(full_rank and self.provider_terms.sum() < self.providers)

    def in_given_units(self, coefficients: Floats) -> Floats:
        """From the design's, (1 + terms, ...), to those of the covariates as they were given."""
        slopes = (coefficients[1:].T / self.matrix.ranges).T
        return np.concatenate([[coefficients[0] - self.origins @ slopes], slopes])

    def variances_in_given_units(self, covariance: Floats) -> Floats:
        return np.diag(self.in_given_units(self.in_given_units(covariance).T))

    def predictor(self, coefficients: Floats) -> Floats:
        """(rows,), from an intercept and slopes in the units given."""
        return np.asarray(coefficients[0] + self.matrix @ coefficients[1:])

    def sums(self, values: Floats) -> Floats:
        """(..., rows) → (..., providers)."""
        if self.providers == len(self.provider):
            return values
        return np.add.reduceat(values, self.starts, axis=-1)

    def repeated(self, values: Floats) -> Floats:
        """(..., providers) → (..., rows)."""
        if self.providers == len(self.provider):
            return values
        return np.repeat(values, self.rows_each, axis=-1)

    def _renumbered(self, rows: Ints) -> Ints:
        return np.asarray(np.cumsum(np.diff(self.provider[rows], prepend=-1) != 0) - 1)
