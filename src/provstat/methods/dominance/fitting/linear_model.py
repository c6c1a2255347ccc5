"""The linear mixed model for one block, where every observation is normal or has been made so."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence, Posterior
from provstat.methods.dominance.model.patients import Block, Parameters


@dataclass(frozen=True, slots=True)
class Observations:
    """Normal observations (K, n): `values` ỹ with `extra` variance d on top of Ω's.

    For a continuous outcome ỹ is the outcome and d is 0. `corrections` c are the pair correction.
    """

    values: Floats
    extra: Floats
    corrections: Floats


@dataclass(frozen=True, slots=True)
class Solution:
    """The model, solved for given parameters.

    weights      W = (Ω + diag d)⁻¹ on a patient's observed outcomes, (K, K, n)
    errors       ỹ − Bx − E[θ], (K, n)
    scores       a, the slope of the log-likelihood in a patient's linear predictors, (K, n)
    information  M = W − W·Var[θ]·W, minus its curvature there, (K, K, n)
    precision    P = ∑W over a provider's patients, (K, K, J)
    weighted_sum h = ∑(W(ỹ − Bx) + c), (K, J)
    pivots       the variances (K, n) whose product is the determinant of Ω + diag d
    """

    weights: Floats
    errors: Floats
    scores: Floats
    information: Floats
    precision: Floats
    weighted_sum: Floats
    posterior: Posterior
    pivots: Floats


def solve(block: Block, observations: Observations, parameters: Parameters) -> Solution:
    weights, pivots = stacks.invert_observed(parameters.within, observations.extra, block.observed)
    residuals = observations.values - parameters.coefficients @ block.design
    precision = block.total(weights)
    weighted_sum = block.total(stacks.times(weights, residuals) + observations.corrections)
    evidence = Evidence.from_precision(precision, weighted_sum)
    posterior = effects.posterior(evidence, parameters.between)
    errors = residuals - block.spread(posterior.mean)
    explained = stacks.sandwich(weights, block.spread(posterior.covariance))
    return Solution(
        weights=weights,
        errors=errors,
        scores=stacks.times(weights, errors),
        information=np.subtract(weights, explained, out=explained),
        precision=precision,
        weighted_sum=weighted_sum,
        posterior=posterior,
        pivots=pivots,
    )


def log_likelihood(block: Block, solution: Solution, between: Floats) -> float:
    """The log density of the observations. The solution must have been made with no corrections."""
    residuals = solution.errors + block.spread(solution.posterior.mean)
    inflation = np.eye(len(between)) + between @ np.moveaxis(solution.precision, -1, 0)
    log_determinant = np.vdot(np.log(solution.pivots), block.observed)
    log_determinant += np.linalg.slogdet(inflation)[1].sum()
    squares = np.vdot(residuals, solution.scores)
    return float(-(squares + log_determinant + block.observed.sum() * LOG_2PI) / 2)


@dataclass(frozen=True, slots=True)
class Curvature:
    """The information about B, as sums that serve for any Σ until the weights W have moved.

    Per provider, `precision` is ∑W (K, K, J) and `means` is the weighted mean of X (J, K, K·p).
    `within` is ∑X′WX (K·p, K·p), with X measured from those means.
    """

    within: Floats
    means: Floats
    precision: Floats

    @classmethod
    def of(cls, block: Block, solution: Solution, within: Floats) -> "Curvature":
        weights, size = solution.weights, len(block.outcomes) * len(block.design)
        direct = _weighted_squares(block, weights, within)
        totals = block.term_totals(weights.reshape(-1, weights.shape[-1]))
        totals = totals.reshape(len(block.sizes), len(weights), size)
        variances = Evidence.from_precision(solution.precision, solution.weighted_sum).variances
        means = np.moveaxis(variances, -1, 0) @ totals
        return cls(direct.reshape(size, size) - _summed(totals, means), means, solution.precision)

    @classmethod
    def side_by_side(cls, each: Sequence["Curvature"]) -> "Curvature":
        """Of uncorrelated outcomes, from that of each alone."""
        apart = np.eye(len(each))
        within = np.einsum("kab,kl->kalb", [own.within for own in each], apart)
        means = np.einsum("kjb,kl->jklb", [own.means[:, 0] for own in each], apart)
        size = len(each) * len(each[0].within)
        return cls(
            within.reshape(size, size),
            means.reshape(-1, len(each), size),
            stacks.diagonal_matrices(np.vstack([own.precision[0] for own in each])),
        )

    def drift(self, solution: Solution) -> float:
        """By what share the block's total weight has changed, in the worst direction."""
        then, now = self.precision.sum(axis=-1), solution.precision.sum(axis=-1)
        change = np.linalg.solve(then + 1e-9 * np.eye(len(then)), now - then)
        return float(np.abs(np.linalg.eigvals(change)).max())

    def explained(self, change: Floats) -> Floats:
        """How much of each provider's estimates (K, J) a change in B (K, p) would account for."""
        return (self.means @ change.ravel()).T

    def information(self, evidence: Evidence, between: Floats) -> Floats:
        """What is learnt within providers, plus what is learnt by comparing their estimates."""
        weights = np.moveaxis(effects.marginal(evidence, between).weights, -1, 0)
        return self.within + _summed(self.means, weights @ self.means)


def _weighted_squares(block: Block, weights: Floats, within: Floats) -> Floats:
    """∑X′WX (K, p, K, p).

    W is the continuous outcomes' precision, plus R′VR. R takes out of the latent outcomes what the
    continuous ones predict, and V is W's latent part. Only V varies within a pattern of gaps.
    """
    latent, factors, squares = np.flatnonzero(block.latent), [], []
    for pattern in block.patterns:
        seen, precision = np.ix_(pattern.seen, pattern.seen), np.zeros_like(within)
        precision[seen] = np.linalg.inv(within[seen])
        factors.append(precision)
        squares.append(pattern.squares)
        if not len(latent):
            continue
        residual = np.eye(len(within)) - within @ precision
        design, own = block.terms_of(pattern.rows), {}
        for a in latent:
            own[a] = stacks.weighted_squares(design, weights[a, a][pattern.rows])
            factors.append(np.outer(residual[a], residual[a]))
            squares.append(own[a])
        for a, b in combinations(latent, 2):
            # A pair's weight can be negative, but that of their sum cannot.
            of_sum = (weights[a, a] + weights[b, b] + 2 * weights[a, b])[pattern.rows].clip(0)
            factors.append(np.outer(residual[a], residual[b]) + np.outer(residual[b], residual[a]))
            squares.append((stacks.weighted_squares(design, of_sum) - own[a] - own[b]) / 2)
    return np.tensordot(factors, squares, axes=(0, 0)).swapaxes(1, 2)


def _summed(left: Floats, right: Floats) -> Floats:
    """The sum over providers of left′·right."""
    return np.tensordot(left, right, axes=([0, 1], [0, 1]))
