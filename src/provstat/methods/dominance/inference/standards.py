"""The benchmark, and the link between a provider's effect and the outcome as people count it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra.normals import density

_BINS = 200
_PROBITS = np.linspace(-7, 7, 141)


@dataclass(frozen=True, slots=True)
class Benchmark:
    """Per outcome (K,): a `fixed` effect or, where that is NaN, so many provider SDs from zero."""

    fixed: Floats
    in_sds: Floats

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


@dataclass(frozen=True, slots=True)
class IdentityLink:
    mean: float
    variance: float = 0.0

    def level(self, effects: Floats) -> Floats:
        return self.mean + effects

    def effect(self, level: float) -> float:
        return level - self.mean

    def slope(self, effect: float) -> float:
        return 1.0


@dataclass(frozen=True, slots=True)
class LogLink:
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
        shifts = _shrunken_means(influence, provider, counts)
        return cls(sizes.mean() * smearing, offset, influence.var() / seen.sum(), *shifts)

    def level(self, effects: Floats) -> Floats:
        return np.asarray(self.mean * np.exp(effects) - self.offset)

    def effect(self, level: float) -> float:
        return float(np.log((level + self.offset) / self.mean))

    def slope(self, effect: float) -> float:
        return float(self.mean * np.exp(effect))


@dataclass(frozen=True, slots=True)
class ProbitLink:
    """A rate, whose probit is so nearly linear in the effect that a table of it is interpolated."""

    effects: Floats
    probits: Floats
    variance: float = 0.0

    @classmethod
    def of(cls, predictors: Floats) -> "ProbitLink":
        centre = predictors.mean()
        counts, edges = np.histogram(predictors - centre, _BINS)
        sums, _ = np.histogram(predictors - centre, edges, weights=predictors - centre)
        offsets, shares = sums[counts > 0] / counts[counts > 0], counts[counts > 0] / counts.sum()
        rates = ndtr(_PROBITS[:, None] + offsets) @ shares
        return cls(_PROBITS - centre, ndtri(np.minimum(rates, 1 - 1e-15)))

    def level(self, effects: Floats) -> Floats:
        return np.asarray(ndtr(np.interp(effects, self.effects, self.probits)))

    def effect(self, level: float) -> float:
        return float(np.interp(ndtri(level), self.probits, self.effects))

    def slope(self, effect: float) -> float:
        steepness = np.interp(effect, self.effects, np.gradient(self.probits, self.effects))
        return float(steepness * density(ndtri(self.level(np.array(effect)))))


def _shrunken_means(values: Floats, provider: Ints, counts: Floats) -> tuple[Floats, Floats]:
    """Providers' means about the grand mean, and their variances, by one-way random effects."""
    total, groups = counts.sum(), np.count_nonzero(counts)
    means = np.bincount(provider, values - values.mean(), len(counts)) / counts.clip(1)
    explained = counts @ means**2
    within = (total * values.var() - explained) / (total - groups)
    between = max(explained - (groups - 1) * within, 0) / (total - counts @ counts / total)
    reliability = counts * between / (counts * between + within)
    return reliability * means, (1 - reliability) * between
