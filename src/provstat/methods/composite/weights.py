"""Ways to weight the measures of a composite."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats

_LEAST_RELIABILITY = 0.01  # so that a composite of noisy measures still has weights


@dataclass(frozen=True, slots=True)
class Formula:
    """A score is values @ weights + constant. Weights (measures,) are 0 outside the composite."""

    weights: Floats
    constant: float


def percentage_formula(weights: Floats, signs: Floats) -> Formula:
    """A weighted mean, with 100 − x where lower is better: worst on all is 0, best on all 100."""
    shares = weights / weights.sum()
    return Formula(shares * signs, 100 * float(shares[signs < 0].sum()))


def standard_formula(weights: Floats, signs: Floats, centre: Floats, spread: Floats) -> Formula:
    """A weighted mean of z-scores: 1 is one SD better than average on every measure."""
    signed = signs * weights / (weights @ spread)
    return Formula(signed, -float(signed @ centre))


def measure_reliability(values: Floats, variances: Floats) -> Floats:
    """The share of each measure's variance that is not sampling error. NaN if that is unknown."""
    known = ~np.isnan(values) & ~np.isnan(variances)
    noise = np.where(known, variances, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    real = np.maximum(1 - noise / np.nanvar(values, axis=0, ddof=1), _LEAST_RELIABILITY)
    return np.where(known.any(axis=0), real, np.nan)
