"""The benchmark, and the link between a provider's effect and the outcome as people count it."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra.normals import density
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.regression import IntervalRegression
from provstat.methods.regression_calibration import shrunken_means

_BINS = 200
_COUNTS_ADDED = 30  # above these, rounding no longer changes a mean
_PROBITS = np.linspace(-7, 7, 141)


class Benchmark(NamedTuple):
    """Per outcome (K,): a `fixed` effect or, where that is NaN, so many provider SDs from zero."""

    fixed: Floats
    in_sds: Floats
    variances: Floats | float = 0.0  # of a fixed effect, because its link is an estimate

    def effects(self, sds: Floats) -> Floats:
        """`sds` is (..., K)."""
        return np.where(np.isnan(self.fixed), self.in_sds * sds, self.fixed)


class Standardised(Protocol):
    """The mean outcome, or level, if a provider with a given effect treated everybody."""

    @property
    def variance(self) -> float:
        """Of the link itself, in effects, beyond that of the intercept."""

    def level(self, effects: Floats) -> Floats: ...

    def effect(self, level: float) -> float: ...

    def slope(self, effect: float) -> float:
        """The change in level per unit of effect."""


class IdentityLink(NamedTuple):
    mean: float
    variance: float = 0.0

    def level(self, effects: Floats) -> Floats:
        return self.mean + effects

    def effect(self, level: float) -> float:
        return level - self.mean

    def slope(self, effect: float) -> float:
        return 1.0


class LogLink(NamedTuple):
    """Ordinary means of an outcome that was modelled as log(outcome + `offset`).

    Of two providers with one geometric mean, the one whose patients vary more has the higher
    ordinary mean. `shifts` (J,) add that to their effects, with `shift_variances`.
    """

    mean: float
    offset: float
    variance: float
    shifts: Floats
    shift_variances: Floats

    @classmethod
    def of(cls, predictors: Floats, residuals: Floats, provider: Ints, offset: float) -> "LogLink":
        """Duan's smearing, weighted by predicted size, so that it needs no constant variance.

        The arrays are (N,). `residuals` are net of the provider effects, with NaN for a gap.
        """
        seen, sizes = ~np.isnan(residuals), np.exp(predictors)
        counts = np.bincount(provider, seen).astype(float)
        weights, residuals, provider = sizes[seen], residuals[seen], provider[seen]
        smearing = np.average(np.exp(residuals), weights=weights)
        weights *= counts[provider] / np.bincount(provider, weights)[provider]
        # Each patient's part in their provider's log mean, beyond that in its mean log.
        influence = weights * (np.exp(residuals) / smearing - 1) - residuals
        shifts = shrunken_means(influence, provider, counts)
        return cls(sizes.mean() * smearing, offset, influence.var() / seen.sum(), *shifts)

    def level(self, effects: Floats) -> Floats:
        return np.asarray(self.mean * np.exp(effects) - self.offset)

    def effect(self, level: float) -> float:
        return float(np.log((level + self.offset) / self.mean))

    def slope(self, effect: float) -> float:
        return float(self.mean * np.exp(effect))


class IntervalLink(NamedTuple):
    """Ordinary means of a count or a censored time, from a table of log(mean − `least`).

    As with `LogLink`, the model's means are scaled to the data, overall and by `shifts`.
    """

    effects: Floats
    logs: Floats
    least: float
    variance: float
    shifts: Floats
    shift_variances: Floats

    @classmethod
    def of(
        cls,
        known: Intervals,
        values: Floats,
        least: float | None,
        predictors: Floats,
        provider: Ints,
        posterior: tuple[Floats, Floats],
        sd: float,
        regression: IntervalRegression,
    ) -> "IntervalLink":
        """`values` (N,) are as recorded, and `least` is the lowest count, or None for a time.

        `posterior` has the means and variances (J,) of the providers' effects.
        """
        reach = 8 * sd + 2 * np.abs(posterior[0]).max()
        grid = np.linspace(predictors.min() - reach, predictors.max() + reach, 1_500)
        logs, floor = _log_means(grid, sd, least), least or 0.0
        seen = ~np.isnan(values)
        counts = np.bincount(provider, seen).astype(float)
        known, values, provider = known[seen], values[seen], provider[seen]
        centres = predictors[seen] + posterior[0][provider]
        censored = known.open & (known.signs > 0)
        # A censored patient counts at the mean of what the model says was still to come.
        z = (centres - known.cuts)[censored] / sd
        values[censored] = np.exp(centres[censored] + sd**2 / 2 + log_ndtr(z + sd) - log_ndtr(z))

        steepness = np.interp(centres, grid, np.gradient(logs, grid))
        # Less half the variance, as in LogLink: the fitted effects follow the patients' noise.
        fitted = np.exp(np.interp(centres, grid, logs) - steepness**2 * posterior[1][provider] / 2)
        smearing = (values - floor).sum() / fitted.sum()
        _, first, second = known.moments(centres, sd)

        def typical(each: Floats) -> Floats:
            return np.asarray(np.bincount(provider, each)[provider] / counts[provider])

        # Each patient's part in their provider's mean, beyond that in its fitted effect.
        by_mean = ((values - floor) / smearing - fitted) / typical(fitted * steepness).clip(1e-100)
        learnt = typical(1 - second + first**2)
        influence = by_mean * learnt - sd * first
        shifts = shrunken_means(influence, provider, counts)
        offsets, shares = _binned(predictors)
        effects = np.linspace(-reach, reach, 401)
        means = np.exp(np.interp(effects[:, None] + offsets, grid, logs)) @ shares
        # A longer tail means a higher mean, and censoring leaves the tail to the model.
        extrapolated = censored.any() * (sd * regression.drift[0] + sd**2) ** 2
        variance = max(influence.var() / seen.sum(), extrapolated * regression.log_sd_variance)
        return cls(effects, np.log(means * smearing), floor, variance, *shifts)

    def level(self, effects: Floats) -> Floats:
        return np.asarray(self.least + np.exp(np.interp(effects, self.effects, self.logs)))

    def effect(self, level: float) -> float:
        return float(np.interp(np.log(level - self.least), self.logs, self.effects))

    def slope(self, effect: float) -> float:
        steepness = np.interp(effect, self.effects, np.gradient(self.logs, self.effects))
        return float(steepness * (self.level(np.array(effect)) - self.least))


class ProbitLink(NamedTuple):
    """A rate, whose probit is so nearly linear in the effect that a table of it is interpolated."""

    effects: Floats
    probits: Floats
    variance: float = 0.0

    @classmethod
    def of(cls, predictors: Floats) -> "ProbitLink":
        centre = predictors.mean()
        offsets, shares = _binned(predictors - centre)
        rates = ndtr(_PROBITS[:, None] + offsets) @ shares
        return cls(_PROBITS - centre, ndtri(np.minimum(rates, 1 - 1e-15)))

    def level(self, effects: Floats) -> Floats:
        return np.asarray(ndtr(np.interp(effects, self.effects, self.probits)))

    def effect(self, level: float) -> float:
        return float(np.interp(ndtri(level), self.probits, self.effects))

    def slope(self, effect: float) -> float:
        steepness = np.interp(effect, self.effects, np.gradient(self.probits, self.effects))
        return float(steepness * density(ndtri(self.level(np.array(effect)))))


def _binned(values: Floats) -> tuple[Floats, Floats]:
    """The mean of each narrow band of the values, and its share of them."""
    bands = ((values - values.min()) * (_BINS / (np.ptp(values) or 1))).astype(np.intp)
    counts, sums = np.bincount(bands), np.bincount(bands, values)
    return sums[counts > 0] / counts[counts > 0], counts[counts > 0] / counts.sum()


def _log_means(centres: Floats, sd: float, least: float | None) -> Floats:
    """The log mean of a lognormal time, or of a rounded lognormal's excess over `least`."""
    if least is None:
        return centres + sd**2 / 2
    cuts = least + 0.5 + np.arange(_COUNTS_ADDED)
    last = least + _COUNTS_ADDED
    z = (centres - np.log(last)) / sd
    beyond = np.exp(centres + sd**2 / 2) * ndtr(z + sd) - last * ndtr(z)
    means = ndtr((centres[:, None] - np.log(cuts)) / sd).sum(axis=1) + beyond
    return np.asarray(np.log(means.clip(1e-300)))
