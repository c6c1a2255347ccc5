"""Dominance that allows for Σ and the intercepts being estimates.

Empirical Bayes treats them as known. When the estimate of Σ is nearly singular, one outcome then
seems to settle another, and the probabilities are too bold. Here they are averaged over the
posterior of Σ.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.inference.probabilities import Chances, chances, standard_leads
from provstat.methods.dominance.inference.standards import Benchmark
from provstat.methods.dominance.inference.uncertainty import (
    Conditional,
    draw_between,
    given_between,
)
from provstat.methods.dominance.model.effects import Evidence, Posterior
from provstat.progress import OnStep, silent

_POINTS = 4  # of the cone integral, for each draw; each draw takes different ones
_FEWEST_DEGREES = 4
_MOST_PAIRS = 30_000  # × chains, at a time


@dataclass(frozen=True, slots=True)
class Draws:
    """Draws of Σ, (rounds, K, K, chains), and the evidence, with outcomes divided by `scales`.

    Estimates that are not `shrunken` are fixed effects. Their chances still use Σ, because they
    would otherwise mistake the luck of small providers for quality.
    """

    between: Floats
    evidence: Evidence
    scales: Floats
    shrunken: bool = True

    @classmethod
    def of(cls, evidence: Evidence, best: Floats, seed: int, on_step: OnStep = silent) -> "Draws":
        scales = evidence.typical_sds(best)
        evidence = evidence.scaled(1 / scales)
        between = draw_between(evidence, best / np.outer(scales, scales), seed, on_step)
        return cls(between, evidence, scales)


class Cautious(NamedTuple):
    """`above` (K, J) is the chance that an effect exceeds the benchmark's.

    `means` and `sds` (K, J) are of each effect plus the error in its outcome's intercept. The
    `average` provider and the `benchmark`, (K,), are on the same footing. `degrees` (K, J) are
    Satterthwaite's, from how much each variance depends on Σ.
    """

    chances: Chances
    above: Floats
    means: Floats
    sds: Floats
    degrees: Floats
    average: Floats
    benchmark: Floats
    provider_sds: Floats


def against_benchmark(draws: Draws, benchmark: Benchmark, rays: Floats) -> Cautious:
    evidence, scales = draws.evidence, draws.scales
    scaled = Benchmark(benchmark.fixed / scales, benchmark.in_sds, benchmark.variances / scales**2)
    _, size, _, chains = draws.between.shape
    found, above, means, variances, shifts = [], [], [], [], []
    for turn, drawn in enumerate(draws.between):
        given = given_between(evidence, drawn)
        level, lead = _levels_and_leads(draws, given, scaled)
        found.append(_mean_chances(lead, rays * scales, turn, chains))
        above.append(ndtr(standard_leads(lead, np.ones(size))).reshape(size, chains, -1))
        means.append(level.mean)
        variances.append(stacks.diagonal(level.covariance))
        shifts.append(given.shift)
    variance = np.mean(variances, axis=(0, 2)) + np.var(means, axis=(0, 2))
    average = np.mean(shifts, axis=(0, 2)) * scales
    provider_sds = np.sqrt(np.einsum("rkkc->krc", draws.between)).mean(axis=(1, 2)) * scales
    return Cautious(
        chances=Chances(*np.mean(found, axis=0)),
        above=np.mean(above, axis=(0, 2)),
        means=np.mean(means, axis=(0, 2)) * scales[:, None],
        sds=np.sqrt(variance) * scales[:, None],
        degrees=np.maximum(
            2 * variance**2 / np.var(variances, axis=(0, 2)).clip(1e-300), _FEWEST_DEGREES
        ),
        average=average,
        benchmark=benchmark.effects(provider_sds) + average * np.isnan(benchmark.fixed),
        provider_sds=provider_sds,
    )


def against_others(draws: Draws, providers: Ints, others: Ints, rays: Floats) -> Chances:
    """The chances of each of `providers` against the one at its place in `others`."""
    size = len(draws.scales)
    between = draws.between[..., : max(6, _MOST_PAIRS // len(providers))]
    found = []
    for turn, drawn in enumerate(between):
        given = given_between(draws.evidence, drawn)
        shrinkage = given.shrinkage
        (each,) = _effects(draws, given, shrinkage, np.zeros(size, dtype=bool))
        # The two effects are linked only by the error in the intercepts.
        link = stacks.product(
            stacks.product(shrinkage[..., providers], given.shift_covariance[..., None]),
            stacks.transposed(shrinkage[..., others]),
        )
        covariance = each.covariance[..., providers] + each.covariance[..., others]
        covariance -= link + stacks.transposed(link)
        mean = each.mean[..., providers] - each.mean[..., others]
        lead = Posterior(mean.reshape(size, -1), covariance.reshape(size, size, -1))
        found.append(_mean_chances(lead, rays * draws.scales, turn, between.shape[-1]))
    return Chances(*np.mean(found, axis=0))


def _mean_chances(lead: Posterior, rays: Floats, turn: int, chains: int) -> Floats:
    """Both chances (2, n), averaged over the chains, from chains × n distributions."""
    points = _POINTS * max(1, 24 // chains)
    turns = np.repeat(turn * chains + np.arange(chains), lead.mean.shape[1] // chains)
    own = chances(lead, rays, points, turns)
    return np.asarray(np.reshape([own.dominant, own.dominated], (2, chains, -1)).mean(axis=1))


def _levels_and_leads(
    draws: Draws, given: Conditional, benchmark: Benchmark
) -> tuple[Posterior, Posterior]:
    """Each provider's effect with the intercept's error, and its lead, as chains × J of each."""
    # A fixed benchmark stays put when an intercept moves; one drawn from the providers moves too.
    fixed, size = ~np.isnan(benchmark.fixed), len(benchmark.fixed)
    level, effects = _effects(draws, given, given.shrinkage, np.ones_like(fixed), fixed)
    if not draws.shrunken:
        none = np.broadcast_to(np.eye(size)[..., None, None], given.weights.shape)
        (level,) = _effects(draws, given, none, np.ones_like(fixed))
    target = benchmark.effects(np.sqrt(stacks.diagonal(given.between)).T).T
    mean = effects.mean - target[..., None]
    covariance = effects.covariance.reshape(size, size, -1)
    stacks.diagonal(covariance)[...] += np.where(fixed, benchmark.variances, 0)[:, None]
    return level, Posterior(mean.reshape(size, -1), covariance)


def _effects(
    draws: Draws, given: Conditional, shrinkage: Floats, *with_intercept: Bools
) -> Iterator[Posterior]:
    """The posteriors (K, chains, J) of the effects, with the error of each choice of intercepts."""
    evidence, error = draws.evidence, given.shift_covariance[..., None]
    mean = stacks.times(shrinkage, evidence.estimates[:, None] - given.shift[..., None])
    pulled = stacks.product(shrinkage, error)
    covariance = stacks.product(shrinkage, evidence.variances[:, :, None])
    covariance += stacks.product(pulled, stacks.transposed(shrinkage))
    for added in with_intercept:
        own = covariance.copy()
        for k in np.flatnonzero(added):
            cross = error[:, k] * added[:, None, None] / 2 - pulled[:, k]
            own[:, k] += cross
            own[k] += cross
        yield Posterior(mean + (given.shift * added[:, None])[..., None], own)
