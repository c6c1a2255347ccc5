"""The linear mixed model for one block, where every observation is normal or has been made so."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence, Posterior
from provstat.methods.dominance.model.patients import Block, Parameters

_AT_ONCE = 512  # patients whose weighted terms stay in the processor's cache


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
    """

    weights: Floats
    errors: Floats
    scores: Floats
    information: Floats
    precision: Floats
    weighted_sum: Floats
    posterior: Posterior
    log_determinant: float  # of all the patients' covariances


def solve(block: Block, observations: Observations, parameters: Parameters) -> Solution:
    weights, log_determinants = stacks.invert_observed(
        parameters.within, observations.extra, block.observed
    )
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
        log_determinant=float(log_determinants.sum()),
    )


def log_likelihood(block: Block, solution: Solution, between: Floats) -> float:
    """The log density of the observations. The solution must have been made with no corrections."""
    residuals = solution.errors + block.spread(solution.posterior.mean)
    inflation = np.eye(len(between)) + between @ np.moveaxis(solution.precision, -1, 0)
    log_determinant = solution.log_determinant + np.linalg.slogdet(inflation)[1].sum()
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
    def of(cls, block: Block, solution: Solution) -> "Curvature":
        outcomes, terms = len(block.outcomes), len(block.design)
        first, second = np.nonzero(np.triu(solution.weights.any(axis=-1)))
        weights = solution.weights[first, second]
        squares = np.zeros((len(first), terms, terms))
        sums = np.zeros((len(block.sizes), outcomes, outcomes, terms))
        for own, (start, stop) in zip(sums, pairwise([0, *np.cumsum(block.sizes)]), strict=True):
            products = _weighted_squares(block.design[:, start:stop], weights[..., start:stop])
            squares += products
            own[first, second] = own[second, first] = products[..., 0]  # the intercept's column
        direct = np.zeros((outcomes, terms, outcomes, terms))
        direct[first, :, second] = direct[second, :, first] = squares
        size = outcomes * terms
        totals = sums.reshape(-1, outcomes, size)
        variances = Evidence.from_precision(solution.precision, solution.weighted_sum).variances
        means = np.moveaxis(variances, -1, 0) @ totals
        return cls(direct.reshape(size, size) - _summed(totals, means), means, solution.precision)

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


def _weighted_squares(design: Floats, weights: Floats) -> Floats:
    """X·diag(w)·X′ (m, p, p) for each row w of the weights (m, n)."""
    squares = np.zeros((len(weights) * len(design), len(design)))
    for start in range(0, design.shape[1], _AT_ONCE):
        some = np.ascontiguousarray(design[:, start : start + _AT_ONCE])
        weighted = weights[:, None, start : start + _AT_ONCE] * some
        squares += weighted.reshape(len(squares), -1) @ some.T
    return squares.reshape(len(weights), len(design), len(design))


def _summed(left: Floats, right: Floats) -> Floats:
    """The sum over providers of left′·right."""
    return np.tensordot(left, right, axes=([0, 1], [0, 1]))
