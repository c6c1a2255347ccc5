"""What sites miss when a provider has few events.

The posterior of such a provider's effect is skewed, and a normal one understates Σ. So the effect
on each latent outcome is integrated by quadrature over all the provider's truncations at once, and
the evidence gains the difference between that and the truncations taken one at a time.
"""

from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import log_cdf_and_slope, posterior_nodes, tilt
from provstat.methods.dominance.fitting import sites
from provstat.methods.dominance.fitting.linear_model import Observations, Solution
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.patients import Block

_NODES = 15
_NARROW = 0.02  # a posterior variance, on the probit scale, below which the skew does not matter


class Skew(NamedTuple):
    """Additions to P (K, K, J), to h (K, J), to B's scores (K, p) and to the total."""

    precision: Floats
    weighted_sum: Floats
    scores: Floats
    log_likelihood: float

    def evidence(self, precision: Floats, weighted_sum: Floats) -> Evidence:
        return Evidence.from_precision(precision + self.precision, weighted_sum + self.weighted_sum)

    def plus(self, precision: Floats, solution: Solution) -> "Skew":
        """With more `precision`, centred on the posterior mean.

        That may weaken a provider's evidence, but never make its precision negative.
        """
        variances = self.evidence(solution.precision, solution.weighted_sum).variances
        lost = np.linalg.eigvals(-stacks.product(precision, variances).T).real.max(axis=1)
        precision = precision * 0.95 / np.maximum(lost, 0.95)
        weighted_sum = self.weighted_sum + stacks.times(precision, solution.posterior.mean)
        return self._replace(precision=self.precision + precision, weighted_sum=weighted_sum)


def wide_posteriors(block: Block, solution: Solution) -> Bools:
    """The outcomes and providers (K, J) that need the correction."""
    variances = stacks.diagonal(solution.posterior.covariance)
    return np.asarray(block.latent[:, None] & (variances > _NARROW))


def correction(block: Block, observations: Observations, solution: Solution, wide: Bools) -> Skew:
    precision, weighted_sum = np.zeros((2, *wide.shape))
    scores, log_likelihood = np.zeros((len(wide), len(block.design.centres))), 0.0
    sds = solution.posterior.sds
    counted = np.repeat(wide & (sds > 1e-4), block.sizes, axis=1) & block.one_sided
    for k in np.flatnonzero(counted.any(axis=1)):
        rows = np.flatnonzero(counted[k])
        provider_of = np.searchsorted(block.starts, rows, side="right") - 1
        providers, starts, position = np.unique(provider_of, return_index=True, return_inverse=True)
        sd = sds[k, providers]
        nodes, weights = posterior_nodes(sd, _NODES)

        # Fix the effect at each node, counted in posterior SDs, and truncate each patient's cavity.
        per_sd = solution.posterior.covariance[:, k, providers] / sd
        loadings = stacks.times(solution.weights.take(rows, axis=-1), per_sd[:, position])
        information = solution.information[:, k, rows] + loadings * loadings[k]
        own_scores = solution.scores[k, rows] - np.outer(nodes, loadings[k])
        values, extra = observations.values[k, rows], observations.extra[k, rows]
        known = block.known[block.latent[:k].sum(), rows]
        mean, variance = sites.cavity(values, extra, own_scores, information[k])
        units = known.signs / np.sqrt(variance)
        log_chance, mills = log_cdf_and_slope(units * (mean - known.cuts))
        log_ratios = log_chance + own_scores**2 / (2 * information[k])

        alone, log_sums = tilt(weights, log_ratios)
        together, gains = tilt(weights, np.add.reduceat(log_ratios - log_sums, starts, axis=1))
        separately = np.add.reduceat(_normal_factor(nodes, alone), starts, axis=1)
        extra_precision, shift = _normal_factor(nodes, together) - separately

        precision[k, providers] = extra_precision / sd**2
        weighted_sum[k, providers] = shift / sd
        missed = ((together.take(position, axis=1) - alone) * (units * mills - own_scores)).sum(
            axis=0
        )
        moved = (shift / (1 + extra_precision))[position]
        scores += block.design[rows].totals(
            information / information[k] * missed - loadings * moved
        )
        log_likelihood += float(gains.sum())
    skew = Skew(np.zeros_like(solution.precision), weighted_sum, scores, log_likelihood)
    return skew.plus(stacks.diagonal_matrices(precision), solution) if counted.any() else skew


def _normal_factor(nodes: Floats, weights: Floats) -> Floats:
    """The precision and precision-weighted mean that turn N(0, 1) into these weights' moments."""
    mean = nodes @ weights
    variance = nodes**2 @ weights - mean**2
    return np.array([1 / variance - 1, mean / variance])
