"""The chance that correlated normal values all lie below their limits, with its derivatives.

Tallis's formulas make each derivative a density on a face or an edge of the orthant, times the
chance of the other values there. Fixing a value takes most of the correlation out of the others,
so Mendell and Elston's approximation serves for those. Two values are exact. Drawing points, as for
a cone, would miss the tails on which rare events depend.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import (
    bivariate_cdf,
    density,
    legendre,
    log_cdf_and_slope,
)

SMALLEST_CHANCE = 1e-12  # below this, Φ₂ is mostly rounding error
_STRONGEST = 0.9999
_NODES = 6


class Orthant(NamedTuple):
    """Standard normal values with these `correlations` (m, m, n), and their `limits` (m, n)."""

    limits: Floats
    correlations: Floats

    def given(self, k: int, mean: Floats, variance_lost: Floats | float = 1.0) -> "Orthant":
        """The others, once value k has this mean and has lost this much of its variance."""
        others = np.delete(np.arange(len(self.limits)), k)
        slopes = self.correlations[others, k]
        units = 1 / np.sqrt(np.maximum(1 - variance_lost * slopes**2, 1 - _STRONGEST**2))
        limits = (self.limits[others] - slopes * mean) * units
        if len(others) < 2:
            return Orthant(limits, np.ones((len(others), *limits.shape)))
        left = self.correlations[np.ix_(others, others)]
        left -= stacks.outer(variance_lost * slopes, slopes)
        left *= stacks.outer(units, units)
        return Orthant(limits, np.clip(left, -_STRONGEST, _STRONGEST, out=left))

    def chance(self, integrated: int = 0) -> Floats:
        """The first few values are `integrated` out. Later ones leave the rest taken as normal."""
        if len(self.limits) < 2:
            return np.asarray(ndtr(self.limits).prod(axis=0))
        if len(self.limits) == 2:
            return bivariate_cdf(self.limits[0], self.limits[1], self.correlations[0, 1])
        log_chance, mills = log_cdf_and_slope(self.limits[0])
        first = np.maximum(np.exp(log_chance), SMALLEST_CHANCE**2)
        if not integrated:
            return np.asarray(
                first * self.given(0, -mills, mills * (mills + self.limits[0])).chance()
            )
        rest = (
            weight * self.given(0, ndtri(first * node)).chance(integrated - 1)
            for node, weight in _quantiles()
        )
        return np.asarray(first * sum(rest))


class Truncation(NamedTuple):
    """A `chance` (n,), and the first and minus the second derivative of its log in the means."""

    chance: Floats
    slope: Floats
    curvature: Floats


def truncate(signs: Floats, mean: Floats, covariance: Floats, rare: bool = True) -> Truncation:
    """The chance that latent values (m, n) fall on the sides of zero that were seen.

    It is most accurate with the least likely first. A `rare` pattern needs one more integral.
    """
    units = signs / np.sqrt(stacks.diagonal(covariance))
    scales, z = stacks.outer(units, units), units * mean
    whole = Orthant(z, np.clip(covariance * scales, -_STRONGEST, _STRONGEST))
    chance = np.maximum(whole.chance(integrated=1 + rare), SMALLEST_CHANCE)
    slope, edges = density(z) / chance, np.zeros_like(covariance)
    for k in range(len(z)):
        face = whole.given(k, z[k])
        for other in range(k):
            limit, sd = face.limits[other], np.sqrt(1 - whole.correlations[k, other] ** 2)
            edge = slope[k] * density(limit) / sd
            edges[k, other] = edges[other, k] = edge * face.given(other, limit).chance()
        slope[k] *= face.chance(integrated=rare)
    curvature = stacks.outer(slope, slope) - edges
    stacks.diagonal(curvature)[...] += z * slope + (whole.correlations * edges).sum(axis=0)
    return Truncation(chance, units * slope, scales * curvature)


@cache
def _quantiles() -> Floats:
    """Nodes and weights, drawn towards 0 and 1, where the normal quantile is steep."""
    nodes, weights = legendre(_NODES)
    return np.column_stack([nodes**2 * (3 - 2 * nodes), weights * 6 * nodes * (1 - nodes)])
