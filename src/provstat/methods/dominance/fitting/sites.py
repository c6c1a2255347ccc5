"""Sites: the normal observations that stand in for events, counts and censored times.

Take one such observation out of the model. What the rest says about its latent value is a normal
distribution, the "cavity". The observation truncates the cavity to an interval, and its site is the
normal observation that would give the same mean and variance as that truncation does.
"""

from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI
from provstat.methods.dominance.fitting.linear_model import Observations, Solution
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.patients import Block, Parameters


@dataclass(frozen=True, slots=True)
class Truncation:
    """A cavity and the chance that it gives the outcome seen.

    `slope` and `curvature` are the first and minus the second derivative of `log_chance` in `mean`.
    """

    mean: Floats
    variance: Floats
    log_chance: Floats
    slope: Floats
    curvature: Floats

    def site(self) -> tuple[Floats, Floats]:
        """The value and extra variance of the matching normal observation."""
        return self.mean + self.slope / self.curvature, 1 / self.curvature - self.variance


def truncate(known: Intervals, mean: Floats, variance: Floats) -> Truncation:
    sd = np.sqrt(variance)
    log_chance, first, second = known.moments(mean, sd)
    variance_lost = np.clip(1 - second + first**2, 1e-8, 1 - 1e-8)
    return Truncation(mean, variance, log_chance, first / sd, variance_lost / variance)


def truncate_cavity(
    known: Intervals, values: Floats, extra: Floats, scores: Floats, information: Floats
) -> Truncation:
    """The cavity comes from the usual leave-one-out formulas of a linear model."""
    return truncate(known, values - scores / information, 1 / information - extra)


def first_observations(block: Block, parameters: Parameters, effects: Floats) -> Observations:
    """Sites for cavities that know only the covariates and a guess at the effects (K, J)."""
    mean = block.design.predict(parameters.coefficients[block.latent])
    mean += block.spread(effects[block.latent])
    values, extra = block.outcomes.copy(), np.zeros_like(block.outcomes)
    variance = np.diag(parameters.within)[block.latent, None]
    values[block.latent], extra[block.latent] = truncate(block.known, mean, variance).site()
    return Observations(values, extra, np.zeros_like(values))


def own_information(block: Block, observations: Observations, solution: Solution) -> Floats:
    """The diagonal of M for the latent outcomes. A gap gets a harmless cavity of variance 1."""
    own = stacks.diagonal(solution.information)[block.latent]
    return np.where(block.observed[block.latent], own, 1 / (1 + observations.extra[block.latent]))


def truncations(block: Block, observations: Observations, solution: Solution) -> Truncation:
    """The truncation of every latent value: arrays are (latent outcomes, n)."""
    return truncate_cavity(
        block.known,
        np.where(block.observed[block.latent], observations.values[block.latent], block.known.cuts),
        observations.extra[block.latent],
        solution.scores[block.latent],
        own_information(block, observations, solution),
    )


def updated(
    block: Block, observations: Observations, latest: Truncation, share: float
) -> Observations:
    """Move the sites this share of the way to those that match the latest truncations."""
    new_values, new_extra = latest.site()
    new, old = share / new_extra, (1 - share) / observations.extra[block.latent]
    values, extra = observations.values.copy(), observations.extra.copy()
    values[block.latent] = (new * new_values + old * values[block.latent]) / (new + old)
    extra[block.latent] = 1 / (new + old)
    return replace(observations, values=values, extra=extra)


def log_ratios(
    block: Block, observations: Observations, solution: Solution, latest: Truncation
) -> Floats:
    """Under its cavity, each latent outcome's log chance less its site's log density."""
    information = own_information(block, observations, solution)
    squares = solution.scores[block.latent] ** 2 / information
    log_density = (np.log(information) - squares - LOG_2PI) / 2
    return np.asarray((latest.log_chance - log_density) * block.observed[block.latent])
