"""The linear mixed model for one block, where every observation is normal or has been made so."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence, Posterior
from provstat.methods.dominance.model.patients import Block, Parameters, Pattern


@dataclass(frozen=True, slots=True)
class Observations:
    """Normal observations (K, n): `values` ỹ with `extra` variance d on top of Ω's.

    For a continuous outcome ỹ is the outcome and d is 0. `corrections` c are the joint correction.
    """

    values: Floats
    extra: Floats
    corrections: Floats


class Solution(NamedTuple):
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


def weigh(
    block: Block, observations: Observations, parameters: Parameters
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """The weights, pivots, residuals ỹ − Bx, precision and weighted sum, none of which need Σ."""
    weights, pivots = stacks.invert_observed(parameters.within, observations.extra, block.observed)
    residuals = observations.values - block.design.predict(parameters.coefficients)
    weighted_sum = block.total(stacks.times(weights, residuals) + observations.corrections)
    return weights, pivots, residuals, block.total(weights), weighted_sum


def solve(block: Block, observations: Observations, parameters: Parameters) -> Solution:
    weights, pivots, residuals, precision, weighted_sum = weigh(block, observations, parameters)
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


def log_likelihood(
    block: Block, observations: Observations, solution: Solution, between: Floats
) -> float:
    """The log density of the observations, less the cost of the corrections that moved E[θ]."""
    residuals = solution.errors + block.spread(solution.posterior.mean)
    inflation = np.eye(len(between)) + between @ np.moveaxis(solution.precision, -1, 0)
    log_determinant = np.vdot(np.log(solution.pivots), block.observed)
    log_determinant += np.linalg.slogdet(inflation)[1].sum()
    squares = np.vdot(residuals, solution.scores)
    squares += np.vdot(solution.posterior.mean, block.total(observations.corrections))
    return float(-(squares + log_determinant + block.observed.sum() * LOG_2PI) / 2)


class Curvature(NamedTuple):
    """The information about B, as sums that serve for any Σ until the weights W have moved.

    `means` is each provider's weighted mean of X (J, K, K·p). `within` is ∑X′WX (K·p, K·p), with
    X measured from those means, and `precision` is ∑W (K, K).
    """

    within: Floats
    means: Floats
    precision: Floats

    @classmethod
    def of(
        cls, whole: Block, patterns: Sequence[Pattern], extras: Sequence[Floats], within: Floats
    ) -> "Curvature":
        """`extras` are the sites' variances in each block."""
        latent, cells = np.flatnonzero(whole.latent), np.tri(len(within), dtype=bool)
        places = np.zeros(cells.shape, dtype=np.intp)
        places[cells] = places.T[cells] = np.arange(cells.sum())
        sums, of_latent = [], []
        for (rows, sizes), extra in zip(whole.parts, extras, strict=True):
            weights, _ = stacks.invert_observed(within, extra, whole.observed[:, rows])
            sums.append(whole.design[rows].provider_totals(weights[cells], sizes))
            of_latent.append(_never_negative(weights, latent))
        squares = _weighted_squares(whole, patterns, np.hstack(of_latent), within)
        return cls.of_sums(squares, np.concatenate(sums)[:, places])

    @classmethod
    def of_sums(cls, squares: Floats, totals: Floats) -> "Curvature":
        """From ∑X′WX (K·p, K·p), and each provider's ∑WX (J, K, K, p)."""
        precision, totals = totals[..., 0].T, totals.reshape(*totals.shape[:2], -1)
        means = Evidence.from_precision(precision, precision[0]).variances.T @ totals
        return cls(squares - _summed(totals, means), means, precision.sum(axis=-1))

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
            np.diag([own.precision.item() for own in each]),
        )

    def explained(self, change: Floats) -> Floats:
        """How much of each provider's estimates (K, J) a change in B (K, p) would account for."""
        return (self.means @ change.ravel()).T

    def information(self, evidence: Evidence, between: Floats) -> Floats:
        """What is learnt within providers, plus what is learnt by comparing their estimates."""
        weights = np.moveaxis(effects.marginal(evidence, between).weights, -1, 0)
        return self.within + _summed(self.means, weights @ self.means)


def _never_negative(weights: Floats, latent: Ints) -> Floats:
    """The weight (m, n) of each latent outcome, and then of each pair's sum."""
    own = [weights[a, a] for a in latent]
    pairs = [weights[a, a] + weights[b, b] + 2 * weights[a, b] for a, b in combinations(latent, 2)]
    return np.reshape([*own, *pairs], (-1, weights.shape[-1]))


def _weighted_squares(
    whole: Block, patterns: Sequence[Pattern], weights: Floats, within: Floats
) -> Floats:
    """∑X′WX (K·p, K·p), from the `weights` that are never negative.

    W is the continuous outcomes' precision, plus R′VR. R takes out of the latent outcomes what the
    continuous ones predict, and V is W's latent part. Only V varies within a pattern of gaps.
    """
    latent, size, terms = np.flatnonzero(whole.latent), len(within), len(patterns[0].squares)
    total = np.zeros((size, size, terms, terms))
    for pattern in patterns:
        seen, precision = np.ix_(pattern.seen, pattern.seen), np.zeros_like(within)
        precision[seen] = np.linalg.inv(within[seen])
        residual = (np.eye(size) - within @ precision)[latent]
        own = [np.outer(each, each) for each in residual]
        pairs = []
        for a, b in combinations(range(len(latent)), 2):
            # A pair's weight is half of what its sum has beyond its members' own.
            pairs.append(
                (np.outer(residual[a], residual[b]) + np.outer(residual[b], residual[a])) / 2
            )
            own[a], own[b] = own[a] - pairs[-1], own[b] - pairs[-1]
        varying = whole.design.squares(weights, pattern.rows)
        total += np.tensordot([precision, *own, *pairs], [pattern.squares, *varying], axes=(0, 0))
    return total.swapaxes(1, 2).reshape(size * terms, -1)


def _summed(left: Floats, right: Floats) -> Floats:
    """The sum over providers of left′·right."""
    return left.reshape(-1, left.shape[-1]).T @ right.reshape(-1, right.shape[-1])
