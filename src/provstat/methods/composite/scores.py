"""Weighted sums of measures, with errors from sampling and imputation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from provstat.methods.arrays import Bools, Floats

_MANY = 1e9  # degrees of freedom that stand for the normal distribution


@dataclass(frozen=True, slots=True)
class Measurement:
    """The variance that a score owes to the choice of measures, sampling error included."""

    variance: float
    freedom: float


@dataclass(frozen=True, slots=True)
class Scores:
    """One composite. Arrays are (providers,).

    Imputation alone is no error of a score, so where a provider has neither a sampling nor a
    measurement error, `error`, the interval, `p_value` and `reliability` are NaN. `mean` and
    `variance` are those of the scores across providers.
    """

    estimate: Floats
    error: Floats
    sampling_error: Floats
    imputation_error: Floats
    measurement_error: Floats  # beyond sampling, where that is known
    low: Floats
    high: Floats
    p_value: Floats
    reliability: Floats
    mean: float
    variance: float
    inter_unit_reliability: float

    def imprecise(self, ratio: float) -> Bools:
        """The paper's rule: providers should vary `ratio` times as much as a score's error."""
        own = np.nan_to_num(self.sampling_error) ** 2 + self.imputation_error**2
        return np.asarray(own * ratio > self.variance)

    def without(self, hidden: Bools) -> "Scores":
        """With no estimate for these providers, and nothing that would give it back."""
        names = ("estimate", "error", "low", "high", "p_value")
        blanked: dict[str, Any] = {x: np.where(hidden, np.nan, getattr(self, x)) for x in names}
        return replace(self, **blanked)


def combine(
    estimate: Floats,
    shifts: Floats,
    gaps: Floats,
    sampling: Floats,
    freedom: Floats | None,
    measurement: Measurement | None = None,
) -> Scores:
    """`shifts` (imputations, providers) are the score's moves under each draw of the parameters.

    `gaps` and `sampling` are its variances within one. These are Rubin's rules without the factor
    1 + 1/m, since the estimate is not a mean of the draws.
    """
    (count, providers), between = shifts.shape, (shifts**2).mean(axis=0)
    sampled = ~np.isnan(sampling)
    sampled &= (sampling > 0).any()  # or only the scores that are wholly imputed would be tested
    within, known = np.where(sampled, sampling, 0), sampled
    within_freedom = np.full(providers, _MANY) if freedom is None else freedom
    beyond = np.full(providers, np.nan)
    if measurement:
        typical = within.sum() / max(sampled.sum(), 1)
        beyond = np.maximum(measurement.variance - typical * sampled, 0)
        within, known = within + beyond, np.ones(providers, dtype=bool)
        within_freedom = np.minimum(within_freedom, measurement.freedom)
    total = within + gaps + between
    degrees = _satterthwaite(total, (within, within_freedom), (between, count))
    error = np.where(known, np.sqrt(total), np.nan)
    margin = stdtrit(degrees, 0.975) * error

    # Each provider is part of the mean that it is compared with.
    of_difference = total * (1 - 2 / providers) + total.sum() / providers**2
    t = np.abs(estimate - estimate.mean()) / np.sqrt(np.maximum(of_difference, 1e-300))
    variance = float((estimate + shifts).var(axis=1, ddof=1).mean() + gaps.mean())
    real = max(variance - within[known].mean(), 0) if known.any() else np.nan
    return Scores(
        estimate=estimate,
        error=error,
        sampling_error=np.sqrt(np.where(sampled, sampling, np.nan)),
        imputation_error=np.sqrt(gaps + between),
        measurement_error=np.sqrt(beyond),
        low=estimate - margin,
        high=estimate + margin,
        p_value=np.where(known, 2 * stdtr(degrees, -t), np.nan),
        reliability=real / np.maximum(real + error**2, 1e-300),
        mean=float(estimate.mean()),
        variance=variance,
        inter_unit_reliability=real / (real + total[known].mean()) if known.any() else np.nan,
    )


def _satterthwaite(total: Floats, *estimated: tuple[Floats, Floats | int]) -> Floats:
    """From the parts of a variance that are estimates, each with its degrees of freedom."""
    doubt = sum((part / np.maximum(total, 1e-300)) ** 2 / freedom for part, freedom in estimated)
    return np.asarray(1 / np.maximum(doubt, 1 / _MANY))
