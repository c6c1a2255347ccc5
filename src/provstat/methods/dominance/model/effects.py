"""The provider level of the model, which is a multivariate meta-analysis.

Each provider has its own estimate of θⱼ with a sampling covariance Dⱼ, and θⱼ ~ N(0, Σ).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.model.steps import Step
from provstat.methods.newton import maximise

UNOBSERVED = 1e10
"""The sampling variance of an outcome that a provider lacks, where outcomes have about unit SD."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What the providers' own data say: `estimates` (K, J) and their `variances` (K, K, J)."""

    estimates: Floats
    variances: Floats

    @classmethod
    def from_precision(cls, precision: Floats, weighted_sum: Floats) -> "Evidence":
        floor = np.eye(len(precision))[:, :, None] / UNOBSERVED
        variances, _ = stacks.invert(precision, floor)
        return cls(stacks.times(variances, weighted_sum), variances)

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(
            np.concatenate([part.estimates for part in parts], axis=-1),
            np.concatenate([part.variances for part in parts], axis=-1),
        )

    @classmethod
    def side_by_side(cls, each: Sequence["Evidence"]) -> "Evidence":
        """From that about each outcome alone."""
        return cls(
            np.vstack([own.estimates for own in each]),
            stacks.diagonal_matrices(np.vstack([own.variances[0] for own in each])),
        )

    @property
    def unshrunken(self) -> "Posterior":
        """The posterior under a flat prior, as for fixed effects."""
        return Posterior(self.estimates, self.variances)

    def scaled(self, scales: Floats) -> "Evidence":
        squares = np.outer(scales, scales)[:, :, None]
        return Evidence(self.estimates * scales[:, None], self.variances * squares)

    def typical_sds(self, between: Floats) -> Floats:
        """The SD (K,) of a typical provider's estimates, real spread and noise together."""
        precision = (1 / stacks.diagonal(self.variances)).mean(axis=1)
        return np.asarray(np.sqrt(np.diag(between) + 1 / precision))


class Marginal(NamedTuple):
    """With θ integrated out: `weights` Q = (Σ + D)⁻¹ and `weighted_residuals` b = Q·estimate."""

    weights: Floats
    weighted_residuals: Floats
    log_likelihood: float  # without its constant

    @property
    def excess(self) -> Floats:
        """bb′ − Q, which is zero on average when Σ is right."""
        return stacks.outer(self.weighted_residuals, self.weighted_residuals) - self.weights


class Posterior(NamedTuple):
    """The normal distribution of each θⱼ: `mean` (K, J) and `covariance` (K, K, J)."""

    mean: Floats
    covariance: Floats

    @property
    def sds(self) -> Floats:
        return np.sqrt(np.maximum(stacks.diagonal(self.covariance), 0))


def marginal(evidence: Evidence, between: Floats) -> Marginal:
    weights, log_determinant = stacks.invert(evidence.variances, between[:, :, None])
    weighted_residuals = stacks.times(weights, evidence.estimates)
    deviance = np.vdot(weighted_residuals, evidence.estimates) + log_determinant.sum()
    return Marginal(weights, weighted_residuals, float(-deviance / 2))


def posterior(evidence: Evidence, between: Floats) -> Posterior:
    """Empirical Bayes. Σ is never inverted, so it may be singular."""
    given = marginal(evidence, between)
    shrinkage = stacks.product(between[:, :, None], given.weights)
    covariance = stacks.product(shrinkage, evidence.variances)
    return Posterior(
        between @ given.weighted_residuals, (covariance + stacks.transposed(covariance)) / 2
    )


def best_between(evidence: Evidence, start: Floats) -> Floats:
    """The Σ that maximises the likelihood, singular or not.

    The search is over the symmetric square root of Σ, which has no constraint and treats the
    outcomes alike whatever their order.
    """
    sds = evidence.typical_sds(start)
    standard = evidence.scaled(1 / sds)
    basis = covariances.full_basis(len(start))
    # A root of zero is a stationary point, so start clear of it.
    values, vectors = np.linalg.eigh(start / np.outer(sds, sds))
    root = vectors * np.sqrt(np.maximum(values, 0.25 / standard.estimates.shape[1])) @ vectors.T
    maximum = maximise(
        lambda point: _likelihood_of_root(standard, basis, point),
        root[np.tri(len(root), dtype=bool)],
        tolerance=1e-6,
    )
    if abs(maximum.step @ maximum.information @ maximum.step) > 1e-3:
        raise FloatingPointError("the search for Σ stopped short of the maximum")
    values, vectors = np.linalg.eigh(covariances.combine(basis, maximum.point))
    squares = np.where(np.abs(values) < 1e-4, 0, values**2)
    between = vectors * squares @ vectors.T
    varies = np.diag(between) > 1e-10
    return np.asarray(between * np.outer(sds * varies, sds * varies))


def capped(between: Floats, most: Floats) -> Floats:
    """Σ with the same correlations, and no SD above `most` (K,)."""
    factors = 1 / np.maximum(np.sqrt(np.diag(between)) / most, 1)
    return np.asarray(between * np.outer(factors, factors))


def between_covariance(evidence: Evidence, between: Floats) -> Floats:
    """The model-based covariance of the estimates of Σ's lower triangle."""
    basis = covariances.full_basis(len(between))
    return covariances.inverse(covariances.information(basis, marginal(evidence, between).weights))


def between_step(evidence: Evidence, old: Floats, new: Floats) -> Step:
    return Step((new - old)[np.tri(len(new), dtype=bool)], between_covariance(evidence, new))


def _likelihood_of_root(
    evidence: Evidence, basis: Floats, point: Floats
) -> tuple[float, Floats, Floats]:
    root = covariances.combine(basis, point)
    given = marginal(evidence, root @ root)
    slopes = basis @ root + root @ basis
    each = given.excess
    excess = each.sum(axis=-1)
    observed = covariances.traces(slopes, given.weights, each + given.weights / 2)
    second_order = np.einsum("akl,blk->ab", basis, basis @ excess)
    return given.log_likelihood, covariances.score(slopes, excess), observed - second_order
