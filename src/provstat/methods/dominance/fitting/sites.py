"""Sites: the normal observations that stand in for binary ones.

Take one binary observation out of the model. What the rest says about its latent value is a normal
distribution, the "cavity". The observation truncates the cavity at zero, and its site is the normal
observation that would give the same mean and variance as that truncation does.
"""

from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI, log_cdf_and_slope
from provstat.methods.dominance.fitting.linear_model import Observations, Solution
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


def truncate(signs: Floats, mean: Floats, variance: Floats) -> Truncation:
    sd = np.sqrt(variance)
    z = signs * mean / sd
    log_chance, mills = log_cdf_and_slope(z)
    variance_lost = np.clip(mills * (mills + z), 1e-8, 1 - 1e-8)
    return Truncation(mean, variance, log_chance, signs * mills / sd, variance_lost / variance)


def truncate_cavity(
    signs: Floats, values: Floats, extra: Floats, scores: Floats, information: Floats
) -> Truncation:
    """The cavity comes from the usual leave-one-out formulas of a linear model."""
    return truncate(signs, values - scores / information, 1 / information - extra)


def first_observations(block: Block, parameters: Parameters, effects: Floats) -> Observations:
    """Sites for cavities that know only the covariates and a guess at the effects (K, J)."""
    mean = parameters.coefficients[block.binary] @ block.design + block.spread(
        effects[block.binary]
    )
    values, extra = block.outcomes.copy(), np.zeros_like(block.outcomes)
    values[block.binary], extra[block.binary] = truncate(
        block.signs, mean, np.ones_like(mean)
    ).site()
    return Observations(values, extra, np.zeros_like(values))


def own_information(block: Block, observations: Observations, solution: Solution) -> Floats:
    """The diagonal of M for the binary outcomes. A gap gets a harmless cavity of variance 1."""
    own = stacks.diagonal(solution.information)[block.binary]
    return np.where(block.observed[block.binary], own, 1 / (1 + observations.extra[block.binary]))


def truncations(block: Block, observations: Observations, solution: Solution) -> Truncation:
    """The truncation of every binary observation: arrays are (binary outcomes, n)."""
    return truncate_cavity(
        block.signs,
        observations.values[block.binary] * block.observed[block.binary],
        observations.extra[block.binary],
        solution.scores[block.binary],
        own_information(block, observations, solution),
    )


def updated(
    block: Block, observations: Observations, latest: Truncation, share: float
) -> Observations:
    """Move the sites this share of the way to those that match the latest truncations."""
    new_values, new_extra = latest.site()
    new, old = share / new_extra, (1 - share) / observations.extra[block.binary]
    values, extra = observations.values.copy(), observations.extra.copy()
    values[block.binary] = (new * new_values + old * values[block.binary]) / (new + old)
    extra[block.binary] = 1 / (new + old)
    return replace(observations, values=values, extra=extra)


def log_ratios(
    block: Block, observations: Observations, solution: Solution, latest: Truncation
) -> Floats:
    """Under its cavity, each binary outcome's log chance less its site's log density."""
    information = own_information(block, observations, solution)
    squares = solution.scores[block.binary] ** 2 / information
    log_density = (np.log(information) - squares - LOG_2PI) / 2
    return np.asarray((latest.log_chance - log_density) * block.observed[block.binary])
