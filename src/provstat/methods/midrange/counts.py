"""Binomial and Poisson counts, some known only to lie between bounds, and their likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import gammaln

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.links import to_link
from provstat.methods.midrange.rows import Rows

_FARTHEST = 60.0  # on the link scale: the likelihood is nil long before anything overflows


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

    @property
    def pooled_rate(self) -> float:
        return float(self.events.sum() / self.size.sum())

    @property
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
        return Counts(self._renumbered(rows), self.covariates[rows], self.link, *columns)

    def with_dispersion(self, dispersion: Floats) -> "Counts":
        """Counts whose likelihood is these ones' quasi-likelihood. `dispersion` is (providers,)."""
        if (dispersion == 1).all():
            return self
        columns = np.array([self.least, self.most, self.size]) / self.repeated(dispersion)
        return Counts(self.provider, self.covariates, self.link, *columns)

    def pooled(self) -> "Counts":
        """A row for each provider, and no covariates."""
        columns = map(self.sums, (self.least, self.most, self.size))
        return Counts(np.arange(self.providers), np.empty((self.providers, 0)), self.link, *columns)

    def likelihood(self, predictor: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log-likelihood, score and information, at predictors of shape (..., rows).

        The first is measured from the row's own rate, so that huge counts lose no precision.
        """
        rate, origin = self._own_rate
        shift = np.minimum(predictor - origin, _FARTHEST)
        growth = np.expm1(shift)
        if self.link == "log":
            extra = rate * self.size * growth
            value = self.least * shift - extra
            mean = information = rate * self.size + extra
        else:
            extra = rate * growth
            value = self.least * shift - self.size * np.log1p(extra)
            shrink = 1 / (1 + extra)
            mean = self.size * (rate + extra) * shrink
            information = mean * (1 - rate) * shrink
        score = self.least - mean
        if len(self._hidden):
            information = information.copy()
            log_sum, hidden_mean, hidden_variance = self._within_bounds(predictor)
            value[..., self._hidden] += log_sum
            score[..., self._hidden] += hidden_mean
            information[..., self._hidden] -= hidden_variance
        return value, score, information

    @cached_property
    def _own_rate(self) -> tuple[Floats, Floats]:
        rate = (self.least + 0.5) / (self.size + (self.link == "logit"))
        return rate, to_link(self.link, rate)

    @cached_property
    def _hidden(self) -> Ints:
        return np.flatnonzero(self.most > self.least)

    @cached_property
    def _log_ways(self) -> Floats:
        """(possible counts, suppressed rows): the part of log P(count) that is free of the rate."""
        least, most, size = (each[self._hidden] for each in (self.least, self.most, self.size))
        steps = np.arange((most - least).max() + 1)[:, None]
        counts = np.minimum(least + steps, most)
        rest = counts * np.log(size) if self.link == "log" else -gammaln(size - counts + 1)
        ways = rest - gammaln(counts + 1)
        return np.where(least + steps <= most, ways - ways[0], -np.inf)

    def _within_bounds(self, predictor: Floats) -> tuple[Floats, Floats, Floats]:
        """log(P(in range) / P(least)), and the mean and variance of the count above the least."""
        steps = np.arange(len(self._log_ways), dtype=float)
        terms = self._log_ways + steps[:, None] * predictor[..., None, self._hidden]
        top = terms.max(axis=-2)
        chances = np.exp(terms - top[..., None, :])
        total = chances.sum(axis=-2)
        mean = steps @ chances / total
        return top + np.log(total), mean, steps**2 @ chances / total - mean**2
