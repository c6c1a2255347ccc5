"""Sites: the normal observations that stand in for events, counts and censored times.

Take one such observation out of the model. What the rest says about its latent value is a normal
distribution, the "cavity". The observation truncates the cavity to an interval, and its site is the
normal observation that would give the same mean and variance as that truncation does.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI
from provstat.methods.dominance.fitting.linear_model import Observations, Solution
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.patients import Block, Parameters


class Truncation(NamedTuple):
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


def cavity(values: Floats, extra: Floats, scores: Floats, information: Floats) -> list[Floats]:
    """Its mean and variance, by the usual leave-one-out formulas of a linear model."""
    return [values - scores / information, 1 / information - extra]


def first_observations(block: Block, parameters: Parameters, effects: Floats) -> Observations:
    """Sites for cavities that know only the covariates and a guess at the effects (K, J)."""
    mean = block.design.predict(parameters.coefficients[block.latent_rows])
    mean += block.spread(effects[block.latent_rows])
    values, extra = block.outcomes.copy(), np.zeros_like(block.outcomes)
    variance = np.diag(parameters.within)[block.latent_rows, None]
    values[block.latent_rows], extra[block.latent_rows] = truncate(
        block.known, mean, variance
    ).site()
    return Observations(values, extra, np.zeros_like(values))


def own_information(block: Block, observations: Observations, solution: Solution) -> Floats:
    """The diagonal of M for the latent outcomes. A gap gets a harmless cavity of variance 1."""
    own = stacks.diagonal(solution.information)[block.latent_rows]
    return np.where(
        block.observed[block.latent_rows], own, 1 / (1 + observations.extra[block.latent_rows])
    )


def truncations(block: Block, observations: Observations, solution: Solution) -> Truncation:
    """The truncation of every latent value: arrays are (latent outcomes, n)."""
    latent, information = block.latent_rows, own_information(block, observations, solution)
    values = np.where(block.observed[latent], observations.values[latent], block.known.cuts)
    given = cavity(values, observations.extra[latent], solution.scores[latent], information)
    return truncate(block.known, *given)


def updated(
    block: Block, observations: Observations, latest: Truncation, share: float
) -> Observations:
    """Move the sites this share of the way to those that match the latest truncations."""
    (new_values, new_extra), latent = latest.site(), block.latent_rows
    if share < 1:
        new, old = share / new_extra, (1 - share) / observations.extra[latent]
        new_extra = 1 / (new + old)
        new_values = (new * new_values + old * observations.values[latent]) * new_extra
    values, extra = observations.values.copy(), observations.extra.copy()
    values[latent], extra[latent] = new_values, new_extra
    return replace(observations, values=values, extra=extra)


def log_ratios(
    block: Block, observations: Observations, solution: Solution, latest: Truncation
) -> Floats:
    """Under its cavity, each latent outcome's log chance less its site's log density."""
    information = own_information(block, observations, solution)
    squares = solution.scores[block.latent_rows] ** 2 / information
    log_density = (np.log(information) - squares - LOG_2PI) / 2
    return np.asarray((latest.log_chance - log_density) * block.observed[block.latent_rows])
