"""One pass over a block of patients: all that the next step of the fit needs from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.fitting import (
    joint_correction,
    linear_model,
    sites,
    skew_correction,
)
from provstat.methods.dominance.fitting.linear_model import Observations, Solution
from provstat.methods.dominance.fitting.skew_correction import Skew
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.patients import Block, Parameters


@dataclass(frozen=True, slots=True)
class State:
    """What a block carries from one iteration to the next. `wide` (K, J) marks skewed effects."""

    block: Block
    observations: Observations
    wide: Bools

    @classmethod
    def first(cls, block: Block, parameters: Parameters, effects: Floats) -> "State":
        observations = sites.first_observations(block, parameters, effects)
        return cls(block, observations, np.zeros(effects.shape, dtype=bool))

    @classmethod
    def side_by_side(cls, block: Block, each: Sequence["State"]) -> "State":
        """From the state of each outcome's own fit."""
        values = np.vstack([own.observations.values for own in each])
        extra = np.vstack([own.observations.extra for own in each])
        return cls(
            block,
            Observations(values, extra, np.zeros_like(values)),
            np.vstack([own.wide for own in each]),
        )


class ForErrors(NamedTuple):
    """What the end of the fit needs. `within_scores` (m, J) are each provider's.

    The log-likelihood is the linear model's, with each site exchanged for its truncation.
    """

    within_scores: Floats
    within_information: Floats
    log_likelihood: float


class Pass(NamedTuple):
    """Slopes of the log-likelihood in B (K, p) and Ω's free elements (m,), and the next state."""

    coefficient_scores: Floats
    skew: Skew  # whose scores are part of those
    precision: Floats  # ∑W, (K, K)
    within_scores: Floats
    within_information: Floats
    evidence: Evidence
    state: State
    for_errors: ForErrors | None

    def latest_evidence(self, parameters: Parameters) -> Evidence:
        """From the sites as this pass left them, under the parameters that followed it."""
        *_, precision, sums = linear_model.weigh(
            self.state.block, self.state.observations, parameters
        )
        return self.skew.evidence(precision, sums)


def one_pass(
    state: State,
    parameters: Parameters,
    basis: Floats,
    share: float,
    *,
    find_skew: bool,
    for_errors: bool,
) -> Pass:
    """The sites move this `share` of the way to their new values."""
    block, observations, wide = state.block, state.observations, state.wide
    solution = linear_model.solve(block, observations, parameters)
    singles = sites.truncations(block, observations, solution)
    joint = joint_correction.correction(block, observations, solution, singles)
    if find_skew:
        # A provider keeps its correction, or one on the borderline would stop the fit converging.
        wide = wide | skew_correction.wide_posteriors(block, solution)
    skew = skew_correction.correction(block, observations, solution, wide)
    if joint.overstated is not None:
        skew = skew.plus(-block.total(joint.overstated), solution)

    within_scores, ending = joint.within_scores(solution, basis), None
    if for_errors:
        ending = ForErrors(
            block.total(within_scores),
            _information(block, solution, parameters.within, basis, within_scores),
            linear_model.log_likelihood(block, observations, solution, parameters.between)
            + joint.log_likelihood(sites.log_ratios(block, observations, solution, singles))
            + skew.log_likelihood,
        )
    observations = sites.updated(block, observations, singles, share)
    return Pass(
        coefficient_scores=block.design.totals(solution.scores + joint.corrections) + skew.scores,
        skew=skew,
        precision=solution.precision.sum(axis=-1),
        within_scores=within_scores.sum(axis=-1),
        within_information=covariances.information(basis, solution.information),
        evidence=skew.evidence(solution.precision, solution.weighted_sum),
        state=State(block, replace(observations, corrections=joint.corrections), wide),
        for_errors=ending,
    )


def settle(state: State, parameters: Parameters, share: float) -> State:
    """Let the sites catch up with parameters that have just moved."""
    block, observations = state.block, state.observations
    latest = sites.truncations(
        block, observations, linear_model.solve(block, observations, parameters)
    )
    return replace(state, observations=sites.updated(block, observations, latest, share))


def _information(
    block: Block, solution: Solution, within: Floats, basis: Floats, scores: Floats
) -> Floats:
    """The information about Ω, from each patient's scores (m, n).

    The continuous outcomes give Fisher's information for normal data. What the latent ones add to
    a patient's score is uncorrelated with that part, and enters by its outer product.
    """
    own = np.flatnonzero(~block.latent)
    seen, basis = block.observed[own], basis[:, own][:, :, own]
    weights, _ = stacks.invert_observed(within[np.ix_(own, own)], np.zeros(seen.shape), seen)
    weighted = stacks.times(weights, solution.errors[own])
    added, among = scores.copy(), basis.any(axis=(1, 2))
    if among.any():
        added[among] -= covariances.element_scores(
            basis[among], lambda k, other: weighted[k] * weighted[other] - weights[k, other]
        )
    return np.asarray(covariances.information(basis, weights) + added @ added.T)
