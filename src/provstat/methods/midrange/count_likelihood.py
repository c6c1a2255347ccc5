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
        near, heights = self.moved(predictor)
        in_range, score, information = near.at_origin()
        return heights + in_range, score, information

    def moved(self, predictor: Floats) -> tuple["CountLikelihood", Floats]:
        """The same likelihood measured from `predictor`, and the constant that each row lacks."""
        shift = np.minimum(predictor - self.origin, _FARTHEST)
        rate = self.rate * np.exp(shift)
        extra = rate - self.rate
        if self.link == "logit":
            rate, extra = np.minimum(rate / (1 + extra), _NEARLY_ONE), np.log1p(extra)
        origin, heights = self.origin + shift, self.least * shift - self.size * extra
        return CountLikelihood(self.link, self.least, self.size, origin, rate, self.hidden), heights

    def at_origin(self) -> tuple[Floats | float, Floats, Floats]:
        """Each row's log-likelihood, which is nil unless it is suppressed, and its derivatives."""
        mean = self.size * self.rate
        score = self.least - mean
        information = mean * (1 - self.rate) if self.link == "logit" else mean
        value = self.hidden.allow_for(self.origin, score, information) if self.hidden else 0.0
        return value, score, information

    def shifted(self, shifts: Floats) -> tuple[Floats, Floats, Floats]:
        """For rows of (providers, rows of each), moved from the origin by (nodes, providers).

        Gives each provider's log-likelihood, and each row's score and information.
        """
        shifts = np.minimum(shifts, _FARTHEST)
        growth = np.expm1(shifts)[..., None]
        extra, mean = self.rate * growth, (self.size * self.rate) * (growth + 1)
        if self.link == "log":
            lost, information = extra, mean.copy()
        else:  # in place, because this is most of the work of a fit
            lost = np.log1p(extra)
            extra += 1
            mean /= extra
            information = np.divide(1 - self.rate, extra, out=extra)
            information *= mean
        value = self.least.sum(axis=1) * shifts - np.einsum("qkr,kr->qk", lost, self.size)
        score = np.subtract(self.least, mean, out=mean)
        if self.hidden:
            predictor = self.origin + shifts[..., None]
            value += self.hidden.allow_for(predictor, score, information).sum(axis=2)
        return value, score, information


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

    def allow_for(self, predictor: Floats, score: Floats, information: Floats) -> Floats:
        """Correct the derivatives of the least counts in place. Gives log(P(range) / P(least))."""
        steps = np.arange(len(self.log_ways), dtype=float)
        terms = self.log_ways + steps[:, None] * predictor[..., self.rows][..., None, :]
        top = terms.max(axis=-2)
        chances = np.exp(terms - top[..., None, :])
        total = chances.sum(axis=-2)
        mean = steps @ chances / total
        score[..., self.rows] += mean
        information[..., self.rows] -= steps**2 @ chances / total - mean**2
        in_range = np.zeros(score.shape)
        in_range[..., self.rows] = top + np.log(total)
        return in_range
