"""The data behind the indices, and the quality profiles that they pool into."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.model_matrix import ModelMatrix

Profiles = Any
"""(units, levels), worst level first: an array, or a sparse one where that would be too large."""

_MOST_DENSE_CELLS = 4_000_000


@dataclass(frozen=True, slots=True)
class Answers:
    """How each row is spread over the levels. `levels` and `shares` are (entries, rows).

    A row of category counts has an entry per category, and a row with one score has one entry.
    """

    levels: Ints
    shares: Floats
    level_count: int

    @classmethod
    def of_table(cls, amounts: Floats) -> "Answers":
        shares = np.divide(amounts.T, amounts.sum(axis=1), order="C")
        levels = np.broadcast_to(np.arange(len(shares))[:, None], shares.shape)
        return cls(levels, shares, len(shares))

    @classmethod
    def of_levels(cls, levels: Ints, level_count: int) -> "Answers":
        return cls(levels[None], np.ones((1, len(levels))), level_count)

    def merged(self, new_levels: Ints) -> "Answers":
        """On a coarser scale, given the new level of each old one."""
        return replace(self, levels=new_levels[self.levels], level_count=int(new_levels.max()) + 1)

    def take(self, rows: Ints) -> "Answers":
        return replace(self, levels=self.levels.take(rows, 1), shares=self.shares.take(rows, 1))

    def table(self, units: Ints, weights: Floats, unit_count: int) -> Floats:
        """The weight at each level, (units, levels), given each row's unit and weight."""
        totals = np.zeros(self.level_count * unit_count)
        for levels, shares in zip(self.levels, self.shares, strict=True):
            np.add.at(totals, levels * unit_count + units, shares * weights)
        # Stored level by level, as NumPy is slow to add along many short rows.
        return totals.reshape(self.level_count, unit_count).T

    def pooled(self, units: Ints, weights: Floats, unit_count: int) -> Profiles:
        """The same, sparse where a cardinal score has too many levels for a table."""
        if unit_count * self.level_count <= max(_MOST_DENSE_CELLS, self.shares.size):
            return self.table(units, weights, unit_count)
        from scipy.sparse import csr_array

        places = np.tile(units, len(self.levels)), self.levels.ravel()
        entries = (self.shares * weights).ravel(), places
        return csr_array(entries, shape=(unit_count, self.level_count))


@dataclass(frozen=True, slots=True)
class Sample:
    """Rows within providers within groups. Providers are numbered group by group.

    `weights`, `providers` and `covariates` have an entry per row, and `groups` one per
    provider. What a bootstrap did not draw has no weight. `trials` is the responses behind each
    row, which weigh it in a probit. `recording` multiplies its weight in any regression.
    """

    answers: Answers
    weights: Floats
    providers: Ints
    groups: Ints
    covariates: ModelMatrix
    trials: Floats | float = 1.0
    recording: Floats | float = 1.0

    @property
    def row_trials(self) -> Floats:
        return np.broadcast_to(self.trials, len(self.weights))

    @property
    def row_recording(self) -> Floats:
        return np.broadcast_to(self.recording, len(self.weights))

    @property
    def provider_count(self) -> int:
        return len(self.groups)

    @property
    def provider_weights(self) -> Floats:
        return np.asarray(np.bincount(self.providers, self.weights, self.provider_count), float)

    @property
    def pools_rows(self) -> bool:
        """Whether a provider is made of several rows, a few repeated rows aside."""
        return bool((np.bincount(self.providers) > 1).mean() > 0.25)

    def profiles(self) -> Profiles:
        """Each provider's weight at each level."""
        return self.answers.pooled(self.providers, self.weights, self.provider_count)

    def population(self) -> Floats:
        """The share of everyone at each level."""
        amounts = self.answers.table(np.zeros_like(self.providers), self.weights, 1)[0]
        return np.asarray(amounts / amounts.sum())

    def on_scale(self, new_levels: Ints) -> "Sample":
        return replace(self, answers=self.answers.merged(new_levels))

    def row_scores(self) -> Floats:
        """Each row's mean level, counted from 0."""
        return np.asarray((self.answers.levels * self.answers.shares).sum(axis=0))

    def order(self) -> Ints:
        """Rows by provider, then by content, so that random draws ignore the file's order."""
        keys = [
            self.row_trials,
            *self.covariates.codes,
            *self.covariates.numbers,
            self.weights,
            self.row_scores(),
            self.providers,
        ]
        return np.lexsort(keys)

    def in_order(self, order: Ints) -> "Sample":
        return replace(
            self,
            answers=self.answers.take(order),
            weights=self.weights[order],
            providers=self.providers[order],
            covariates=self.covariates[order],
            trials=self.row_trials[order],
            recording=self.row_recording[order],
        )


def no_covariates(rows: int) -> ModelMatrix:
    return ModelMatrix.of(np.empty((rows, 0)))


def effective_sizes(owners: Ints, weights: Floats, responses: Floats | float = 1) -> Floats:
    """Kish's, for each owner. It is the plain sum of responses where the weights follow them."""
    noise = np.bincount(owners, weights**2 / responses)
    return np.asarray(np.round(np.bincount(owners, weights) ** 2 / noise, 9))


def dense(profiles: Profiles) -> Floats:
    return profiles if isinstance(profiles, np.ndarray) else np.asarray(profiles.toarray())
