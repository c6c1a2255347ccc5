"""What sites miss when one patient has several binary outcomes.

Sites truncate the latent values one at a time, which biases the correlation between two binary
outcomes by several standard errors in a large sample. So a patient's half-lines are also truncated
all at once, and the scores gain the difference between that and the single truncations. A censored
time, or the lowest count, is a half-line too, and is treated alike.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra import covariances, orthants, stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI
from provstat.methods.dominance.fitting import sites
from provstat.methods.dominance.fitting.linear_model import Observations, Solution
from provstat.methods.dominance.model.patients import Block

_MOST = 0.8
_USUAL = 0.5  # of the patients, on one side of an outcome
_CELLS = 100_000  # of the matrices worked on at a time, so that they stay in the cache


class _Group(NamedTuple):
    """Patients with equally many half-lines, as places in arrays over the latent outcomes.

    `vectors` picks (m, n) from (latent, all), and `matrices` likewise. `counted` (n,) is 1 or 0.
    They are `rare` if on the less usual side of some outcome.
    """

    vectors: tuple[Ints | slice, ...]
    matrices: tuple[Ints | slice, ...]
    counted: Floats
    rare: bool = True


class JointCorrection(NamedTuple):
    """`corrections` c (K, n) add to the scores a, and `overstated` (K, K, n) comes off M.

    `joined` (latent, n) marks the half-lines. Their `log_ratios` are as `sites.log_ratios` are for
    single truncations, but summed.
    """

    corrections: Floats
    overstated: Floats | None
    joined: Floats
    log_ratios: float

    def log_likelihood(self, of_singles: Floats) -> float:
        """What exchanging the sites for their truncations adds, given the singles' log ratios."""
        return self.log_ratios + float(np.vdot(1 - self.joined, of_singles))

    def within_scores(self, solution: Solution, basis: Floats) -> Floats:
        """Each patient's slopes (m, n) in Ω, from aa′ − M with its correction."""
        scores, information = solution.scores + self.corrections, solution.information

        def excess(k: int, other: int) -> Floats:
            own = scores[k] * scores[other] - information[k, other]
            return np.asarray(own if self.overstated is None else own + self.overstated[k, other])

        return covariances.element_scores(basis, excess) if len(basis) else scores[:0]


def correction(
    block: Block, observations: Observations, solution: Solution, singles: sites.Truncation
) -> JointCorrection:
    if block.latent.sum() < 2:
        return JointCorrection(
            np.zeros_like(solution.scores), None, np.zeros_like(singles.slope), 0
        )
    latent, known = block.latent_rows, block.known
    own = sites.own_information(block, observations, solution)
    reach = solution.information[:, latent]
    every = reach[latent].copy()
    stacks.diagonal(every)[...] = own
    over_cuts = observations.values[latent] - known.cuts
    inputs = solution.scores[latent], over_cuts, observations.extra[latent], known.signs
    first, second, joined, log_ratios = np.zeros_like(own), np.zeros_like(every), 0 * own, 0.0
    for group in _groups(block):
        scores, values, extra, signs = (each[group.vectors] for each in inputs)
        information = every[group.matrices]
        spread, log_information = stacks.invert(information)  # given all other observations
        residuals = stacks.times(spread, scores)
        cavity = values - residuals, spread - stacks.diagonal_matrices(extra)
        truncation = orthants.truncate(signs, *cavity, group.rare)
        counted = group.counted * (truncation.chance > orthants.SMALLEST_CHANCE)
        miss = (truncation.slope - scores) * counted
        misfit = (information - truncation.curvature) * counted + stacks.outer(miss, miss)
        first[group.vectors] += stacks.times(spread, miss)
        second[group.matrices] += stacks.sandwich(spread, misfit)
        joined[group.vectors] += counted
        squares = (scores * residuals).sum(axis=0)
        log_density = (log_information - squares - len(scores) * LOG_2PI) / 2
        log_ratios += float((np.log(truncation.chance) - log_density) @ counted)

    # The single truncations' terms vanish once the sites have settled. Until then they must be
    # taken off, since the sites are about to make those moves themselves.
    miss = singles.slope - solution.scores[latent]
    first -= joined * miss / own
    stacks.diagonal(second)[...] -= joined * (own - singles.curvature + miss**2) / own**2
    second -= stacks.outer(first, first)
    return JointCorrection(
        stacks.times(reach, first), stacks.sandwich(reach, second), joined, log_ratios
    )


def _groups(block: Block) -> Iterator[_Group]:
    one_sided = block.one_sided[block.latent_rows]
    counts = one_sided.sum(axis=0)
    if len(one_sided) == 2 and (counts == 2).mean() > _MOST:
        # Picking out nearly all the rows would cost more than working on the rest.
        yield _Group((slice(None),), (slice(None),), 1.0 * (counts == 2))
        return
    # Rarest first. An order that followed the fit would stop it converging.
    sides = np.array([one_sided & (block.known.signs == sign) for sign in (1, -1)])
    totals = sides.sum(axis=-1, keepdims=True)
    order = np.argsort(np.where(one_sided, (sides * totals).sum(0), np.inf), axis=0, kind="stable")
    rarely = (sides & (totals < _USUAL * len(counts))).any(axis=(0, 1))
    for count, rare in product(range(2, len(one_sided) + 1), (False, True)):
        alike = np.flatnonzero((counts == count) & (rarely == rare))
        size = max(_CELLS // count**2, 2000)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            members = order[:count, rows]
            yield _Group(
                (members, rows), (members[:, None], members, rows), np.ones(len(rows)), rare
            )
