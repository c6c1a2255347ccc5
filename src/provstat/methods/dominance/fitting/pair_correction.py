"""What sites miss when one patient has two binary outcomes.

Sites truncate the latent values one at a time, which biases the correlation between two binary
outcomes by several standard errors in a large sample. So each pair is also truncated exactly, and
the scores gain the difference between that and the pair's two single truncations. A
censored time, or the lowest count, is a half-line too, and is treated alike.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI, bivariate_cdf, density
from provstat.methods.dominance.fitting import sites
from provstat.methods.dominance.fitting.linear_model import Observations, Solution
from provstat.methods.dominance.model.patients import Block

_SMALLEST_CHANCE = 1e-12  # below this, Φ₂ is mostly rounding error
_MOST = 0.8


class PairTruncation(NamedTuple):
    """`chance` (n,) of both outcomes; `slope` (2, n) and `curvature` (2, 2, n) as for one."""

    chance: Floats
    slope: Floats
    curvature: Floats


class _Pair(NamedTuple):
    """Two half-lines for the patients in `rows`, with their a and M. `counted` is 1 or 0."""

    members: Ints  # among the latent outcomes
    rows: Ints | slice
    counted: Floats
    scores: Floats
    information: Floats
    spread: Floats  # G = M⁻¹: the covariance of the two sites, given all other observations
    log_density: Floats  # of the two sites, under that covariance
    truncation: PairTruncation


class PairCorrection(NamedTuple):
    """`corrections` c (K, n) add to the scores a. Each truncation is in `joined` (latent, n) pairs.

    The pairs' `log_ratios` are as `sites.log_ratios` are for single truncations, but summed.

    `misfit` (latent, latent, n) is the error in the sites' covariance, and `reach`
    (K, latent, n) is the part of M that carries it to every outcome.
    """

    corrections: Floats
    reach: Floats
    misfit: Floats
    joined: Floats
    log_ratios: float

    def log_likelihood(self, of_singles: Floats) -> float:
        """What exchanging the sites for their truncations adds, given the singles' log ratios."""
        return self.log_ratios + float(np.vdot(1 - self.joined, of_singles))

    def within_scores(self, solution: Solution, basis: Floats) -> Floats:
        """Each patient's slopes (m, n) in Ω, from aa′ − M with its correction."""
        if not len(basis):
            return solution.scores[:0]
        scores = solution.scores + self.corrections
        carried = stacks.product(self.reach, self.misfit)

        def excess(k: int, other: int) -> Floats:
            own = scores[k] * scores[other] - solution.information[k, other]
            return np.asarray(own + np.einsum("an,an->n", carried[k], self.reach[other]))

        return covariances.element_scores(basis, excess)


def truncate_pair(signs: Floats, mean: Floats, covariance: Floats) -> PairTruncation:
    """The chance that two correlated latent values fall on the sides of zero that were seen."""
    units = signs / np.sqrt(stacks.diagonal(covariance))
    z = units * mean
    rho = np.clip(covariance[0, 1] * units[0] * units[1], -0.9999, 0.9999)
    chance = np.maximum(bivariate_cdf(z[0], z[1], rho), _SMALLEST_CHANCE)
    residual_sd = np.sqrt(1 - rho**2)
    other_given_own = (z[::-1] - rho * z) / residual_sd
    edges = density(z) / chance
    slope = edges * ndtr(other_given_own)
    corner = edges[0] * density(other_given_own[0]) / residual_sd
    curvature = stacks.outer(slope, slope)
    stacks.diagonal(curvature)[...] += z * slope + rho * corner
    curvature[0, 1] = curvature[1, 0] = curvature[0, 1] - corner
    return PairTruncation(chance, units * slope, stacks.outer(units, units) * curvature)


def correction(
    block: Block, observations: Observations, solution: Solution, singles: sites.Truncation
) -> PairCorrection:
    if block.latent.sum() < 2:
        nothing, none = np.zeros((0, *solution.scores.shape)), np.zeros_like(singles.slope)
        corrections = np.zeros_like(solution.scores)
        return PairCorrection(corrections, nothing.swapaxes(0, 1), nothing[:, :0], none, 0)
    own = sites.own_information(block, observations, solution)
    count, patients = own.shape
    first, second = np.zeros((count, patients)), np.zeros((count, count, patients))
    joined, log_ratios = np.zeros((count, patients)), 0.0
    for pair in _pairs(block, observations, solution, own):
        miss = (pair.truncation.slope - pair.scores) * pair.counted
        misfit = (pair.information - pair.truncation.curvature) * pair.counted + stacks.outer(
            miss, miss
        )
        shifts, spreads = stacks.times(pair.spread, miss), stacks.sandwich(pair.spread, misfit)
        for member, shift, spread in zip(pair.members, shifts, spreads, strict=True):
            first[member][pair.rows] += shift
            joined[member][pair.rows] += pair.counted
            for other, each in zip(pair.members, spread, strict=True):
                second[member, other][pair.rows] += each
        log_ratios += float((np.log(pair.truncation.chance) - pair.log_density) @ pair.counted)

    # The single truncations' terms vanish once the sites have settled. Until then they must be
    # taken off, or a site that is in several pairs is corrected several times and the fit diverges.
    miss = singles.slope - solution.scores[block.latent_rows]
    first -= joined * miss / own
    stacks.diagonal(second)[...] -= joined * (own - singles.curvature + miss**2) / own**2
    second -= stacks.outer(first, first)

    reach = solution.information[:, block.latent_rows]
    return PairCorrection(stacks.times(reach, first), reach, second, joined, log_ratios)


def _pairs(
    block: Block, observations: Observations, solution: Solution, own: Floats
) -> Iterator[_Pair]:
    latent, known = np.flatnonzero(block.latent), block.known
    for members in map(np.array, combinations(range(len(latent)), 2)):
        outcomes = latent[members]
        both = block.one_sided[outcomes].all(axis=0)
        # Picking out nearly all the rows would cost more than working on the rest.
        rows = slice(None) if both.mean() > _MOST else np.flatnonzero(both)
        scores, values, extra = (
            each[outcomes][:, rows]
            for each in (solution.scores, observations.values, observations.extra)
        )
        signs, cuts, diagonal = (each[members][:, rows] for each in (known.signs, known.cuts, own))
        information = stacks.diagonal_matrices(diagonal)
        information[0, 1] = information[1, 0] = solution.information[*outcomes][rows]
        spread, log_information = stacks.invert(information)
        residuals = stacks.times(spread, scores)
        log_density = (log_information - (scores * residuals).sum(axis=0)) / 2 - LOG_2PI
        truncation = truncate_pair(
            signs, values - residuals - cuts, spread - stacks.diagonal_matrices(extra)
        )
        counted = (both[rows] & (truncation.chance > _SMALLEST_CHANCE)).astype(float)
        yield _Pair(members, rows, counted, scores, information, spread, log_density, truncation)
