"""Binomial and Poisson counts, some known only to lie between bounds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.count_likelihood import CountLikelihood
from provstat.methods.midrange.rows import Rows

_SAMPLE_ROWS = 2000
_WORTH_MERGING = 0.75  # the share of the sample that would be left


@dataclass(frozen=True)
class Counts(Rows):
    """Each row has from `least` to `most` events, which are equal unless it was suppressed.

    `size` is the total under a logit link, and the exposure under a log link. All are (rows,).
    """

    link: Literal["logit", "log"]
    least: Floats
    most: Floats
    size: Floats

    @property
    def events(self) -> Floats:
        """For description only: a suppressed count is the middle of its range."""
        return (self.least + self.most) / 2

    @cached_property
    def pooled_rate(self) -> float:
        return float(self.events.sum() / self.size.sum())

    @cached_property
    def is_constant(self) -> bool:
        """Whether there may be no events at all, or nothing but events."""
        full = self.link == "logit" and bool((self.most == self.size).all())
        return full or not self.least.any()

    @property
    def is_all_or_nothing(self) -> bool:
        """Whether every provider's proportion may be 0 or 1, which leaves the SD unbounded."""
        full = self.sums(self.size - self.most) == 0
        return self.link == "logit" and bool((full | (self.sums(self.least) == 0)).all())

    def take(self, rows: Ints) -> "Counts":
        """Some whole providers."""
        columns = self.least[rows], self.most[rows], self.size[rows]
        return Counts(self._renumbered(rows), self.matrix[rows], self.link, *columns)

    def with_dispersion(self, dispersion: Floats) -> "Counts":
        """Counts whose likelihood is these ones' quasi-likelihood. `dispersion` is (providers,)."""
        if (dispersion == 1).all():
            return self
        columns = np.array([self.least, self.most, self.size]) / self.repeated(dispersion)
        return Counts(self.provider, self.matrix, self.link, *columns)

    def pooled(self) -> "Counts":
        """A row for each provider, and no covariates."""
        columns = map(self.sums, (self.least, self.most, self.size))
        return Counts(np.arange(self.providers), np.empty((self.providers, 0)), self.link, *columns)

    def merged(self) -> tuple["Counts", Ints]:
        """A provider's rows of the same case mix as one, which has the same likelihood.

        Also, for each, the row here that has its covariates, which are not copied.
        """
        sample = self._case_mix_keys(slice(_SAMPLE_ROWS))
        if len(np.unique(sample)) > _WORTH_MERGING * len(sample):
            return self, np.arange(len(self.size))
        order = np.argsort(self._case_mix_keys(slice(None)))
        matrix, hidden = self.matrix[order], (self.most > self.least)[order]
        differs = hidden[1:] | hidden[:-1]
        for column in self.provider, *matrix.numbers, *matrix.codes:
            differs |= column[1:] != column[:-1]
        firsts = np.flatnonzero(np.append(True, differs))
        columns = (np.add.reduceat(x[order], firsts) for x in (self.least, self.most, self.size))
        nothing = np.empty((len(firsts), 0))
        return Counts(self.provider[firsts], nothing, self.link, *columns), order[firsts]

    def _case_mix_keys(self, rows: slice) -> Floats:
        """In the order of the providers. Like rows have the same key, and others seldom do."""
        weights = np.sin(np.arange(1, self.matrix.width + 1) ** 0.5) / self.matrix.ranges
        return np.asarray(self.provider[rows] + (self.matrix[rows] @ weights) % 1 / 2)

    def likelihood(self, predictor: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log-likelihood, score and information, at predictors of shape (..., rows)."""
        return self._likelihood.at(predictor)

    @cached_property
    def _likelihood(self) -> CountLikelihood:
        return CountLikelihood.of(self.link, self.least, self.most, self.size)
