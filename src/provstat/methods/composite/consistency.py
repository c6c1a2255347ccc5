"""How well the measures of a composite agree."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats


@dataclass(frozen=True, slots=True)
class Consistency:
    """Cronbach's alpha, and two figures per measure. NaN where there are too few measures."""

    alpha: float
    item_total: Floats  # the correlation with the sum of the other measures
    alpha_if_dropped: Floats


def consistency(covariance: Floats) -> Consistency:
    """From the covariance of the weighted measures."""
    count = len(covariance)
    own, total = np.diag(covariance), covariance.sum()
    with_rest = covariance.sum(axis=1) - own
    rest = total - 2 * with_rest - own
    unknown = np.full(count, np.nan)
    if count < 2:
        return Consistency(np.nan, unknown, unknown)
    return Consistency(
        alpha=float(_alpha(count, own.sum(), total)),
        item_total=with_rest / np.sqrt(own * rest),
        alpha_if_dropped=_alpha(count - 1, own.sum() - own, rest) if count > 2 else unknown,
    )


def unshared_variance(correlation: Floats) -> float:
    """The share of a standardised measure's variance that the others do not share. NaN if alone.

    Over the number of measures, it is the square of the standard error of measurement of their
    mean: the same as (1 − alpha) times the mean's variance.
    """
    count = len(correlation)
    return float(1 - (correlation.sum() - count) / (count * (count - 1))) if count > 1 else np.nan


def _alpha(count: int, own: Floats, total: Floats) -> Floats:
    return count / (count - 1) * (1 - own / total)
