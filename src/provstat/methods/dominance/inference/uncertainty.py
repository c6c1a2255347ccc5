"""The posterior of Σ, with flat priors on the intercepts, the SDs and the correlation matrix.

The intercepts are integrated exactly. Σ is drawn by Hamiltonian Monte Carlo, in many short chains
that run side by side. A point is (m, chains): K SDs, whose sign is free, then the inverse tanh of
each partial correlation.
"""

from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence
from provstat.progress import OnStep, silent

_WARM_UP = 6
_KEPT = 8
ROUNDS = _WARM_UP + _KEPT
_LEAPFROG_STEPS = 3


class Conditional(NamedTuple):
    """For each chain's Σ: Q (K, K, chains, J), b, and the intercepts' shift with its covariance."""

    between: Floats
    weights: Floats
    weighted_residuals: Floats
    shift: Floats
    shift_covariance: Floats
    information: Floats  # its inverse
    log_likelihood: Floats

    @property
    def shrinkage(self) -> Floats:
        """ΣQ, (K, K, chains, J)."""
        return stacks.product(self.between[..., None], self.weights)


def draw_between(evidence: Evidence, best: Floats, seed: int, on_step: OnStep = silent) -> Floats:
    """Draws of Σ, (rounds, K, K, chains), for outcomes of about unit SD."""
    random = np.random.default_rng(seed)
    # Many providers make each draw dearer, but also make the draws more alike.
    chains = int(np.clip(8_000 // evidence.estimates.shape[1], 6, 128))
    centre = _point_near(evidence, best)
    shape = (len(centre), chains)
    root = _rough_root(evidence, centre)
    point = centre[:, None] + root @ random.standard_normal(shape)
    log_density, slope = log_posterior(evidence, point)
    step_size, draws = 0.5, []
    for turn in range(ROUNDS):
        if turn == _WARM_UP // 2:
            root = _rough_root(evidence, np.median(point, axis=1))
        momentum = random.standard_normal(shape)
        step_sizes = step_size * random.uniform(0.5, 1.3, chains)
        trial, trial_slope, velocity = point, slope, momentum
        for _ in range(_LEAPFROG_STEPS):
            velocity = velocity + step_sizes / 2 * (root.T @ trial_slope)
            trial = trial + step_sizes * (root @ velocity)
            trial_log_density, trial_slope = log_posterior(evidence, trial)
            velocity = velocity + step_sizes / 2 * (root.T @ trial_slope)
        gain = trial_log_density - log_density - (velocity**2 - momentum**2).sum(axis=0) / 2
        accepted = gain > -random.exponential(size=chains)
        point = np.where(accepted, trial, point)
        log_density = np.where(accepted, trial_log_density, log_density)
        slope = np.where(accepted, trial_slope, slope)
        if turn < _WARM_UP:
            step_size *= float(np.exp(np.exp(np.minimum(gain, 0)).mean() - 0.75))
        else:
            draws.append(_Factors.at(point).between)
        on_step(turn + 1)
    return np.array(draws)


def log_posterior(evidence: Evidence, point: Floats) -> tuple[Floats, Floats]:
    """The log density (chains,) up to a constant, and its slope (m, chains)."""
    # A trajectory that has gone this far will be rejected; the limit keeps its arithmetic finite.
    limited = point.clip(-100, 100)
    factors = _Factors.at(limited)
    given = given_between(evidence, factors.between)
    weights, size = given.weights, len(given.between)
    by_chain = weights.reshape(size * size, point.shape[1], -1).swapaxes(0, 1)
    pairs = (by_chain @ by_chain.swapaxes(1, 2)).reshape(-1, size, size, size, size)
    residuals = given.weighted_residuals
    excess = np.einsum("kcj,lcj->klc", residuals, residuals) - given.information
    excess += np.einsum("ckabl,abc->klc", pairs, given.shift_covariance)

    powers = _prior_powers(size)
    log_prior = -powers @ np.logaddexp(point, -point) - ((point - limited) ** 2).sum(axis=0)
    slope = factors.score(excess) - powers[:, None] * np.tanh(point)
    return given.log_likelihood + log_prior, slope


def given_between(evidence: Evidence, between: Floats) -> Conditional:
    weights, log_determinants = stacks.invert(evidence.variances[:, :, None], between[..., None])
    information = np.einsum("klcj->klc", weights)
    shift_covariance, log_information = stacks.invert(information)
    shift = stacks.times(shift_covariance, np.einsum("klcj,lj->kc", weights, evidence.estimates))
    weighted_residuals = stacks.times(weights, evidence.estimates[:, None] - shift[..., None])
    squares = np.einsum("kcj,kj->c", weighted_residuals, evidence.estimates)
    deviance = squares + log_determinants.sum(axis=-1) + log_information
    return Conditional(
        between, weights, weighted_residuals, shift, shift_covariance, information, -deviance / 2
    )


class _Factors(NamedTuple):
    """Σ at points (m, chains): `sds` (K, chains) times a triangular `root` of the correlations.

    Each element of the root is a `partial` correlation times the SD `left` by those before it.
    """

    sds: Floats
    partial: Floats
    left: Floats
    root: Floats

    @classmethod
    def at(cls, point: Floats) -> "_Factors":
        size = int(np.sqrt(2 * len(point)))
        partial, left = (
            np.zeros((size, size, point.shape[1])),
            np.ones((size, size, point.shape[1])),
        )
        partial[_below(size)] = np.tanh(point[size:])
        left[:, 1:] = np.sqrt(1 - partial[:, :-1] ** 2).cumprod(axis=1)
        stacks.diagonal(partial)[...] = 1
        return cls(point[:size], partial, left, partial * left)

    @property
    def between(self) -> Floats:
        scaled = self.sds[:, None] * self.root
        return stacks.product(scaled, stacks.transposed(scaled))

    def score(self, excess: Floats) -> Floats:
        """The slope (m, chains) of ½ tr(Σ·excess) in the point, for a symmetric excess."""
        pull = stacks.product(excess, self.sds[:, None] * self.root)
        so_far = (pull * self.root).cumsum(axis=1)
        # A partial correlation raises its own element of the root, and shrinks the later ones.
        own, later = pull * self.left * (1 - self.partial**2), so_far[:, -1:] - so_far
        slopes = self.sds[:, None] * (own - self.partial * later)
        return np.vstack([so_far[:, -1], slopes[_below(len(self.sds))]])


def _below(size: int) -> Bools:
    return np.arange(size)[:, None] > np.arange(size)


def _prior_powers(size: int) -> Floats:
    """A flat prior on the correlation matrix is sech to these powers (Lewandowski and others)."""
    return np.concatenate([np.zeros(size), size - _below(size).nonzero()[1]])


def _point_near(evidence: Evidence, best: Floats) -> Floats:
    """The estimate, moved off any boundary by a standard error of each variance."""
    own = stacks.diagonal(effects.marginal(evidence, best).weights)
    between = best + np.diag(np.sqrt(2 / (own**2).sum(axis=1)))
    root = np.linalg.cholesky(covariances.correlations(between))
    unexplained = 1 - np.cumsum(root**2, axis=1) + root**2
    below = _below(len(best))
    partial = root[below] / np.sqrt(unexplained[below])
    return np.concatenate([np.sqrt(np.diag(between)), np.arctanh(partial)])


def _rough_root(evidence: Evidence, point: Floats) -> Floats:
    """A square root of roughly the posterior covariance, which scales the leapfrog steps."""
    factors, size = _Factors.at(point[:, None]), len(evidence.estimates)
    given = effects.marginal(evidence, factors.between[..., 0])
    cells = np.eye(size * size).reshape(size, size, -1)
    basis = factors.score(cells + stacks.transposed(cells)).reshape(-1, size, size)
    information = covariances.information(basis, given.weights)
    information += np.diag(_prior_powers(size) * 0.7)
    # Near zero an SD has no Fisher information, yet the likelihood still confines it.
    own = np.sqrt((stacks.diagonal(given.weights) ** 2).sum(axis=1))
    information[:size, :size] += np.diag(own / 2)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(information)).T)
