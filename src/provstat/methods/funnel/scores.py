"""Chance in a mean of patients' scores, which may be as skewed as costs and stays are."""

import numpy as np
from scipy.special import stdtrit

from provstat.methods.arrays import Floats
from provstat.methods.funnel.limits import Limits, long_side
from provstat.methods.intervals import Z_95
from provstat.methods.midrange.normal_model import Measurements

_CLEARLY = 3  # standard errors


def skewness(data: Measurements, residuals: Floats) -> float:
    """Pooled within providers, and 0 unless it is clear. `residuals` are from their own means."""
    patients = data.sizes
    cubes = float(np.sum((patients - 1) * (patients - 2) / patients))
    if not cubes:
        return 0.0
    variance = residuals @ residuals / (len(residuals) - len(patients))
    found = float(residuals**2 @ residuals / cubes / variance**1.5)
    return found if abs(found) > _CLEARLY * np.sqrt(6 / cubes) else 0.0


def own_reach(data: Measurements, scores: Floats, residuals: Floats, skewness: float) -> Limits:
    """Student's interval, as distances below and above each mean. NaN if the scores do not vary.

    A sample that misses the long tail understates both its mean and its SD. Johnson's term for
    that lengthens the interval on that side.
    """
    squares, patients = data.sums(residuals**2), data.effective_sizes
    freedom = np.where(squares > 1e-20 * data.sums(scores**2), data.sizes - 1, np.nan)
    errors = np.sqrt(squares / freedom / patients)
    stretch = skewness / np.sqrt(patients) * (2 * Z_95**2 + 1) / 6
    return long_side(stdtrit(freedom, 0.975) * errors, stretch * errors)
