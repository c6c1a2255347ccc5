"""The likelihood of binomial and Poisson counts, some known only to lie between bounds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import gammaln

from provstat.methods.arrays import Bools, Floats
from provstat.methods.midrange.links import to_link

_FARTHEST = 60.0  # on the link scale: the likelihood is nil long before anything overflows
_NEARLY_ONE = 1 - 1e-15


@dataclass(frozen=True, slots=True)
class CountLikelihood:
    """Of rows in any shape, measured from the predictors `origin`, whose rates are `rate`.

    Measuring from nearby loses no precision with huge counts. It also lets rows that move together
    share one exponential.
    """

    link: Literal["logit", "log"]
    least: Floats
    size: Floats
    origin: Floats
    rate: Floats
    hidden: "_Hidden | None"

    @staticmethod
    def of(
        link: Literal["logit", "log"], least: Floats, most: Floats, size: Floats
    ) -> "CountLikelihood":
        """Measured from each row's own rate. A row of no size adds nothing."""
        rate = (least + 0.5) / (size + ((link == "logit") | (size == 0)))
        hidden = _Hidden.of(link, least, most, size) if (most > least).any() else None
        return CountLikelihood(link, least, size, to_link(link, rate), rate, hidden)

    def at(self, predictor: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log-likelihood, score and information, at predictors of shape (..., rows)."""
        return self.shifted(predictor - self.origin)

    def shifted(self, shift: Floats) -> tuple[Floats, Floats, Floats]:
        """Likewise, at a distance from the origin, which broadcasts against the rows."""
        shift = np.minimum(shift, _FARTHEST)
        value, mean, information = self._known(shift)
        score = np.subtract(self.least, mean, out=mean)
        if self.hidden:
            rows = self.hidden.rows
            predictor = self.origin[rows] + np.broadcast_to(shift, value.shape)[..., rows]
            log_sum, hidden_mean, hidden_variance = self.hidden.within_bounds(predictor)
            value[..., rows] += log_sum
            score[..., rows] += hidden_mean
            information[..., rows] -= hidden_variance
        return value, score, information

    def moved(self, predictor: Floats) -> tuple["CountLikelihood", float]:
        """The same likelihood measured from `predictor`, and the constant that its total lacks."""
        shift = np.minimum(predictor - self.origin, _FARTHEST)
        rate = self.rate * np.exp(shift)
        if self.link == "logit":
            scale = rate + (1 - self.rate)
            lost, rate = np.log1p(rate - self.rate), np.minimum(rate / scale, _NEARLY_ONE)
        else:
            lost = rate - self.rate
        near = CountLikelihood(
            self.link, self.least, self.size, self.origin + shift, rate, self.hidden
        )
        return near, float(np.vdot(self.least, shift) - np.vdot(self.size, lost))

    def _known(self, shift: Floats) -> tuple[Floats, Floats, Floats]:
        """The log-likelihood, mean and variance, were each count its least."""
        extra = self.rate * np.expm1(shift)
        mean = self.rate + extra
        mean *= self.size
        if self.link == "log":
            return self.least * shift - self.size * extra, mean, mean.copy()
        value = np.log1p(extra)
        value *= self.size
        np.subtract(self.least * shift, value, out=value)
        extra += 1
        shrink = np.reciprocal(extra, out=extra)
        mean *= shrink
        shrink *= 1 - self.rate
        return value, mean, np.multiply(mean, shrink, out=shrink)


@dataclass(frozen=True, slots=True)
class _Hidden:
    """`log_ways` (counts, suppressed rows) is the part of log P that is free of the rate."""

    rows: Bools
    log_ways: Floats

    @staticmethod
    def of(link: str, least: Floats, most: Floats, size: Floats) -> "_Hidden":
        rows = most > least
        least, most, size = least[rows], most[rows], size[rows]
        steps = np.arange((most - least).max() + 1)[:, None]
        counts = np.minimum(least + steps, most)
        rest = counts * np.log(size) if link == "log" else -gammaln(size - counts + 1)
        ways = rest - gammaln(counts + 1)
        return _Hidden(rows, np.where(least + steps <= most, ways - ways[0], -np.inf))

    def within_bounds(self, predictor: Floats) -> tuple[Floats, Floats, Floats]:
        """log(P(in range) / P(least)), and the mean and variance of the count above the least."""
        steps = np.arange(len(self.log_ways), dtype=float)
        terms = self.log_ways + steps[:, None] * predictor[..., None, :]
        top = terms.max(axis=-2)
        chances = np.exp(terms - top[..., None, :])
        total = chances.sum(axis=-2)
        mean = steps @ chances / total
        return top + np.log(total), mean, steps**2 @ chances / total - mean**2
