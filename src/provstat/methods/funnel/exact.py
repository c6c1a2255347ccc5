"""Exact binomial and Poisson tails, joined by straight lines between whole counts.

A whole count lies beyond a limit exactly when its tail probability is below the limit's level.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammainc, gammaincc, ndtri

from provstat.methods.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Chance:
    """The counts that providers of these sizes would have, at one true rate or a rate each."""

    rate: Floats | float
    size: Floats
    binomial: bool

    def quantile(self, level: float) -> Floats:
        """The smallest whole count whose cumulative probability reaches the level."""
        return self._crossing(level)[0]

    def limits(self, tail: float) -> tuple[Floats, Floats]:
        """The counts below and above which a provider is in a tail of this probability."""
        rows = position = np.arange(len(self.size))
        if not np.ndim(self.rate):
            _, rows, position = np.unique(self.size, return_index=True, return_inverse=True)
        distinct = self._take(rows)
        low, high = distinct._joined_quantile(tail), distinct._joined_quantile(1 - tail) + 1
        most = distinct.size if self.binomial else np.inf
        return np.clip(low, 0, most)[position], np.minimum(high, most)[position]

    def p_values(self, events: Floats) -> Floats:
        """Twice the smaller tail."""
        whole, part = np.divmod(events, 1)
        below, above = self._at_most(whole), self._more_than(whole - 1)
        if part.any():
            below += part * (self._at_most(whole + 1) - below)
            above += part * (self._more_than(whole) - above)
        return np.asarray(2 * np.minimum(below, above)).clip(max=1)

    def residuals(self, events: Floats) -> Floats:
        """Pearson's, whose variance is 1 however rare the event."""
        mean = self.rate * self.size
        return (events - mean) / np.sqrt(np.maximum(mean * (1 - self.rate * self.binomial), 1e-12))

    def _take(self, rows: Ints) -> "Chance":
        rates = np.broadcast_to(self.rate, len(self.size))
        return Chance(rates[rows], self.size[rows], self.binomial)

    def _joined_quantile(self, level: float) -> Floats:
        count, before, at = self._crossing(level)
        return count - (at - level) / (at - before)

    def _crossing(self, level: float) -> tuple[Floats, Floats, Floats]:
        """The quantile, and the cumulative probabilities just before it and at it."""
        mean, share, z = self.rate * self.size, self.rate * self.binomial, ndtri(level)
        # Cornish and Fisher's expansion is seldom out by one.
        guess = mean + z * np.sqrt(mean * (1 - share)) + (z**2 - 1) * (1 - 2 * share) / 6
        count = np.maximum(np.rint(guess), 0)
        before, at = self._at_most(count - 1), self._at_most(count)
        while len(wrong := np.flatnonzero((at < level) | (before >= level))):
            count[wrong] += np.where(at[wrong] < level, 1, -1)
            some = self._take(wrong)
            before[wrong], at[wrong] = some._at_most(count[wrong] - 1), some._at_most(count[wrong])
        return count, before, at

    def _at_most(self, count: Floats) -> Floats:
        if self.binomial:
            inside = betainc(self.size - count, count + 1, 1 - self.rate)
            return np.where(count < 0, 0.0, np.where(count >= self.size, 1.0, inside))
        return np.where(count < 0, 0.0, gammaincc(count + 1, self.rate * self.size))

    def _more_than(self, count: Floats) -> Floats:
        """Not 1 − `_at_most`, which would round a tiny tail to zero."""
        if self.binomial:
            inside = betainc(count + 1, self.size - count, self.rate)
            return np.where(count < 0, 1.0, np.where(count >= self.size, 0.0, inside))
        return np.where(count < 0, 1.0, gammainc(count + 1, self.rate * self.size))
