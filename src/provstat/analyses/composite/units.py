"""Percentages in one form, whether they arrive as 76%, as 0.76 or as 76."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats

_LARGEST_RATING = 10
_RATING_SPREAD = 0.2  # SD over mean


@dataclass(frozen=True, slots=True)
class Unit:
    """`factor` turns the numbers as read into points. `assumed` marks a guess at a percentage."""

    factor: float
    percentage: bool
    assumed: bool = False

    def points(self, values: Floats) -> Floats:
        # 0.07 × 100 is not quite 7.
        return values if self.factor == 1 else np.round(values * self.factor, 10)


def unit_of(values: Floats, *, marked: bool, answers: bool = False) -> Unit:
    """`marked` columns had a % sign; `answers` are respondents' own, not providers' means.

    Plain numbers up to 10 may be low percentages, or ratings or ratios. Low percentages differ
    between providers by a large part of their mean, which ratings and ratios do not.
    """
    known = values[~np.isnan(values)]
    low, high = known.min(initial=0), known.max(initial=0)
    if marked or (low >= 0 and high <= 1):
        return Unit(100, bool(low >= 0 and high <= 1), assumed=not marked and not answers)
    if low < 0 or high > 100:
        return Unit(1, False)
    rating = high <= _LARGEST_RATING and (answers or known.std() < _RATING_SPREAD * known.mean())
    return Unit(1, not rating, assumed=not rating)
