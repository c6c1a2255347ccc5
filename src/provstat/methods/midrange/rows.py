"""Rows sorted by provider, and their covariates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Rows:
    """`provider` (rows,) counts up from 0 with none skipped. `covariates` is (rows, terms)."""

    provider: Ints
    covariates: Floats

    @cached_property
    def starts(self) -> Ints:
        """Each provider's first row."""
        return np.flatnonzero(np.diff(self.provider, prepend=-1))

    @property
    def providers(self) -> int:
        return len(self.starts)

    @cached_property
    def design(self) -> Floats:
        """(1 + terms, rows): ones, then each covariate centred and scaled to a range of 1."""
        scaled = (self.covariates - self.covariates.mean(axis=0)) / np.ptp(self.covariates, axis=0)
        return np.ascontiguousarray(np.vstack([np.ones(len(self.provider)), scaled.T]))

    @cached_property
    def provider_terms(self) -> Bools:
        """Which rows of the design are fixed for each provider."""
        return np.asarray((self.repeated(self.design[:, self.starts]) == self.design).all(axis=1))

    @property
    def provider_design(self) -> Floats:
        """(provider terms, providers)."""
        return self.design[:, self.starts][self.provider_terms]

    @property
    def is_identified(self) -> bool:
        """Whether every coefficient, and the SD between providers, can be estimated."""
        if not np.ptp(self.covariates, axis=0).all():
            return False
        full_rank = np.linalg.matrix_rank(self.design @ self.design.T) == len(self.design)
        return bool(full_rank) and len(self.provider_design) < self.providers

    def in_given_units(self, coefficients: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """Coefficients of the design, and their errors, for the covariates as they were given."""
        ranges = np.ptp(self.covariates, axis=0)
        change = np.diag(np.append(1.0, 1 / ranges))
        change[0, 1:] = -self.covariates.mean(axis=0) / ranges
        return change @ coefficients, np.sqrt(np.diag(change @ covariance @ change.T))

    def sums(self, values: Floats) -> Floats:
        """(..., rows) → (..., providers)."""
        if self.providers == len(self.provider):
            return values
        return np.add.reduceat(values, self.starts, axis=-1)

    def repeated(self, values: Floats) -> Floats:
        """(..., providers) → (..., rows)."""
        if self.providers == len(self.provider):
            return values
        return np.take(values, self.provider, axis=-1)

    def _renumbered(self, rows: Ints) -> Ints:
        return np.asarray(np.cumsum(np.diff(self.provider[rows], prepend=-1) != 0) - 1)
