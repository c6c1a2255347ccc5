"""Outcomes whose latent value is only known to lie in an interval: events, counts and times."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra.normals import LOG_2PI, log_cdf_and_slope, log_of_cdf

OPEN = 1e6  # the width of a half-line, finite so that a density of zero times it is zero
_WHOLE_TAIL = 10  # SDs, beyond which a longer interval has no more chance
_EXACT = 1e-4  # the width, on the log scale, that stands for a time known exactly


@dataclass(frozen=True)
class Intervals:
    """Each runs from its cut, upwards if its sign is +1 and downwards if −1, for its width."""

    signs: Floats
    cuts: Floats
    widths: Floats

    @classmethod
    def of_events(cls, events: Floats) -> "Intervals":
        return cls(2 * events - 1, np.zeros_like(events), np.full_like(events, OPEN))

    @classmethod
    def of_counts(cls, counts: Floats, censored: Bools) -> "Intervals":
        """A count is the exponential of the latent value, rounded, and at least `least_count`.

        A censored count is one that had not ended by then, so it is higher than the one recorded.
        """
        counts, least = counts + censored, least_count(counts)
        lowest = ~(counts > least)
        above = np.where(lowest, least + 1, counts) - 0.5
        widths = np.where(lowest | censored, OPEN, np.log1p(1 / above))
        return cls(np.where(lowest, -1.0, 1.0), np.log(above), widths)

    @classmethod
    def of_times(cls, times: Floats, censored: Bools) -> "Intervals":
        """A time of zero is under half the shortest other time."""
        zero = ~(times > 0)
        logs = np.log(np.where(zero, times[~zero].min() / 2, times))
        widths = np.where(zero | censored, OPEN, _EXACT)
        return cls(np.where(zero, -1.0, 1.0), logs - _EXACT / 2, widths)

    def __getitem__(self, index: Any) -> "Intervals":
        return Intervals(self.signs[index], self.cuts[index], self.widths[index])

    @cached_property
    def open(self) -> Bools:
        return np.asarray(self.widths == OPEN)

    @property
    def log_exact_widths(self) -> float:
        """What makes the log chance of the exact times a log density."""
        return float(np.count_nonzero(self.widths == _EXACT) * np.log(_EXACT))

    @property
    def centres(self) -> Floats:
        """The middle of each, or the cut of a half-line."""
        return self.cuts + self.signs * np.where(self.open, 0, self.widths / 2)

    def divided(self, scale: float) -> "Intervals":
        widths = np.where(self.open, OPEN, self.widths / scale)
        return Intervals(self.signs, self.cuts / scale, widths)

    def moments(self, mean: Floats, sd: Floats | float, count: int = 2) -> list[Floats]:
        """The log chance of each, then the first moments of (value − mean) / sd within it."""
        signs, near = self.signs, self.signs * (mean - self.cuts) / sd
        if count == 2 and self.open.all():
            log_chance, mills = log_cdf_and_slope(near)
            return [log_chance, signs * mills, 1 - near * mills]
        # Measure from the end nearer to the mean, so that the two tails never both round to 1.
        widths = self.widths / sd
        turned = near > widths / 2
        signs, near = np.where(turned, -signs, signs), np.where(turned, widths - near, near)
        far, log_near = np.maximum(near - widths, near.clip(max=0) - _WHOLE_TAIL), log_of_cdf(near)
        log_chance = log_near + np.log(-np.expm1(log_of_cdf(far) - log_near))
        at_near, at_far = (np.exp(-(z * z + LOG_2PI) / 2 - log_chance) for z in (near, far))
        found = [np.ones_like(near), signs * (at_near - at_far)]
        for power in range(2, count + 1):
            at_near, at_far = -signs * near * at_near, -signs * far * at_far
            found.append((power - 1) * found[-2] + signs * (at_near - at_far))
        return [log_chance, *found[1:]]


def least_count(counts: Floats) -> float:
    """0, or 1 where nobody has none, as with days in hospital."""
    return float(min(np.nanmin(counts), 1))
