"""Whether a column is a percentage, which may be written as 76%, as 0.76 or as 76."""

import re
from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats

_PERCENT = re.compile(r"%|(?<![a-z])per ?cent(age)?(?![a-z])", re.IGNORECASE)
_RATIO = re.compile(r"(?<![a-z])(ratios?|index|sir|h?smr|shmi|o[/:]e)(?![a-z])|per 1,?00", re.I)
_LARGEST_RATIO = 2  # of the median: ratios centre on 1, however far they spread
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


def whole_of(values: Floats, *, marked: bool) -> int:
    """The number that stands for 100%, if these are percentages. `marked` cells had a % sign."""
    return 1 if marked or not (np.abs(values) > 1).any() else 100


def unit_of(
    name: str, values: Floats, *, marked: bool, declared: bool = False, answers: bool = False
) -> Unit:
    """`declared` is the user's word that it is one; `answers` are respondents' own, not means.

    Plain numbers up to 10 may be low percentages, or ratings. Low percentages differ between
    providers by a large part of their mean, which ratings do not.
    """
    known, whole = values[~np.isnan(values)], whole_of(values, marked=marked)
    possible = bool(((known >= 0) & (known <= whole)).all())
    if marked or declared or (possible and _PERCENT.search(name)):
        return Unit(100 / whole, possible)
    if not possible or _RATIO.search(name):
        return Unit(1, False)
    if whole == 1:
        return Unit(100, True, assumed=not answers)
    rating = known.max() <= _LARGEST_RATING and (
        answers or known.std() < _RATING_SPREAD * known.mean()
    )
    percentage = not (rating or np.median(known) < _LARGEST_RATIO)
    return Unit(1, percentage, assumed=percentage)
