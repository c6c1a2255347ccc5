"""Maximum likelihood for the joint model of patients' outcomes.

It starts from the fit of each outcome alone. Each iteration makes one pass over the patients,
then moves B by generalised least squares, Σ to its maximum and Ω by Fisher scoring. The three are
nearly orthogonal, so a few iterations suffice.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.fitting import scores
from provstat.methods.dominance.fitting.linear_model import Curvature
from provstat.methods.dominance.fitting.problem import Converged, Problem
from provstat.methods.dominance.fitting.scores import Pass, State
from provstat.methods.dominance.fitting.standard_errors import with_errors
from provstat.methods.dominance.model import effects, estimates
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.estimates import Fit, NotConverged, UnivariateFit
from provstat.methods.dominance.model.patients import Parameters
from provstat.methods.dominance.model.regression import with_provider_effects
from provstat.methods.dominance.model.steps import (
    Damping,
    Step,
    relative_size,
    safe_share,
    scoring_step,
)
from provstat.progress import OnStep, silent

_UNIVARIATE_SLACK = 10  # times the joint fit's tolerance: these fits only serve to count providers
# Sites are updated in full for this many iterations, if no provider variance is above this share
# of its patient variance. Otherwise they are damped, and updated up to this often in an iteration.
_UNDAMPED, _UNDAMPED_VARIANCE, _MOST_SITE_UPDATES = 6, 0.4, 8
_TIED = (0.5, 0.25)  # an `IntervalRegression.efficiency` below each earns one more site update
# The changes in patients' weights, and in providers', that would slow the coefficients' steps.
_STALE, _STALE_BETWEEN = 0.2, 0.05
_CLOSE = 0.3  # a step, in standard errors, after which the skew correction is always safe


class _Start(NamedTuple):
    parameters: Parameters
    states: list[State]
    curvature: Curvature


class _Information:
    """What scales the coefficients' steps. It is dear, so is renewed only when weights move."""

    def __init__(self, problem: Problem, curvature: Curvature) -> None:
        self._problem, self.curvature = problem, curvature
        self._weights, self._covariance = np.zeros((2, *curvature.precision.shape))

    def covariance(self, passes: Sequence[Pass], evidence: Evidence, at: Parameters) -> Floats:
        then, now = self.curvature.precision, np.sum([each.precision for each in passes], axis=0)
        if stale := relative_size(now - then, then) > _STALE:
            self.curvature = self._problem.curvature([each.state for each in passes], at.within)
        weights = effects.marginal(evidence, at.between).weights.sum(axis=-1)
        if stale or relative_size(weights - self._weights, weights) > _STALE_BETWEEN:
            own, _ = self._problem.coefficient_information(self.curvature, evidence, at.between)
            self._weights, self._covariance = weights, covariances.inverse(own)
        return np.asarray(self._covariance)


def fit(
    problem: Problem, on_step: OnStep = silent, *, fixed: bool = False
) -> tuple[Fit, list[UnivariateFit]]:
    """The joint model, and that of each outcome alone, which is cheaper and so comes first.

    With `fixed` effects, the slopes rest only on differences within providers.
    """
    steps = count(1)

    def stepped() -> None:
        on_step(next(steps))

    if len(problem.uses) == 1:
        joint = with_errors(problem, _alone(problem, stepped, 1, for_errors=True), fixed)
        return joint, [joint.as_univariate]
    problems = [problem.only(k) for k in range(len(problem.uses))]
    alone = [_alone(each, stepped, _UNIVARIATE_SLACK, for_errors=fixed) for each in problems]
    start = _side_by_side(problem, alone)
    joint = estimates.under_a_ceiling(
        lambda ceiling: with_errors(
            problem, _iterate(problem, start, ceiling, stepped, 1, for_errors=True), fixed
        ),
        bool(problem.whole.latent.any()),
        min(each.ceiling for each in alone),
    )
    return joint, [_univariate(*each, fixed) for each in zip(problems, alone, strict=True)]


def _alone(
    problem: Problem, stepped: Callable[[], None], slack: float, *, for_errors: bool
) -> Converged:
    parameters, guess = with_provider_effects(problem.whole, problem.start)
    guesses = zip(problem.blocks, problem.by_block(guess), strict=True)
    states = [State.first(block, parameters, own) for block, own in guesses]
    if not (for_errors or problem.whole.latent.any()):
        return _from_sums(problem, states)
    start = _Start(parameters, states, problem.curvature(states, parameters.within))
    return estimates.under_a_ceiling(
        lambda ceiling: _iterate(problem, start, ceiling, stepped, slack, for_errors=for_errors),
        bool(problem.whole.latent.any()),
    )


@estimates.breakdown_is_failure()
def _from_sums(problem: Problem, states: list[State]) -> Converged:
    """A continuous outcome alone starts at its maximum, so needs no pass."""
    start, whole = problem.start, problem.whole
    squares = (
        np.sum([each.squares for each in problem.patterns if each.seen], axis=0) / start.within
    )
    sums = problem.term_sums / start.within
    residuals = whole.total(whole.outcomes) / start.within - start.coefficients @ sums[:, 0].T
    evidence = Evidence.from_precision(sums[None, None, :, 0, 0], residuals)
    best = start._replace(between=effects.best_between(evidence, start.between))
    return Converged(best, states, Curvature.of_sums(squares, sums[:, None]), evidence)


def _univariate(problem: Problem, converged: Converged, fixed: bool) -> UnivariateFit:
    if fixed:
        return with_errors(problem, converged, fixed).as_univariate
    return UnivariateFit(
        converged.parameters.coefficients[0] * problem.scales,
        converged.parameters.between * problem.scales**2,
        converged.evidence.scaled(problem.scales),
    )


@estimates.breakdown_is_failure()
def _side_by_side(problem: Problem, alone: Sequence[Converged]) -> _Start:
    """The univariate fits, with correlations between their errors from one scoring step."""
    coefficients = np.vstack([each.parameters.coefficients for each in alone])
    between = np.diag([each.parameters.between.item() for each in alone])
    within = np.diag([each.parameters.within.item() for each in alone])
    evidence = Evidence.side_by_side([each.evidence for each in alone])
    means = effects.posterior(evidence, between).mean
    by_block = zip(problem.blocks, *(each.states for each in alone), strict=True)
    states = [State.side_by_side(block, own) for block, *own in by_block]
    score, information = np.zeros((2, *within.shape))
    for state, own in zip(states, problem.by_block(means), strict=True):
        block, observations = state.block, state.observations
        weights = block.observed / (np.diag(within)[:, None] + observations.extra)
        errors = observations.values - block.design.predict(coefficients) - block.spread(own)
        errors *= weights
        score += errors @ errors.T
        information += weights @ weights.T
    change = score / (information + 1) * ~np.eye(len(within), dtype=bool)
    within += safe_share(within, change) * change
    linked = np.nan_to_num(covariances.correlations(effects.best_between(evidence, between)))
    sds = np.sqrt(np.diag(between))
    np.fill_diagonal(linked, 1)
    start = Parameters(coefficients, linked * np.outer(sds, sds), within)
    return _Start(start, states, Curvature.side_by_side([each.curvature for each in alone]))


def _iterate(
    problem: Problem,
    start: _Start,
    ceiling: float,
    stepped: Callable[[], None],
    slack: float,
    *,
    for_errors: bool,
) -> Converged:
    parameters, states = start.parameters, start.states
    if ceiling < estimates.CEILINGS[0]:
        # Where providers differ this much, a regression that ignores them is no guide to steps.
        problem = replace(problem, regressions={})
    basis, dampings = problem.basis, (Damping(), Damping())
    scaling = _Information(problem, start.curvature)
    moves = [np.inf]
    find_skew = False
    # Where the SD and the coefficients move together, stale sites would mislead both.
    tied_updates = sum(
        any(x.efficiency < limit for x in problem.regressions.values()) for limit in _TIED
    )
    for iteration in range(1, estimates.MOST_ITERATIONS + 1):
        widest = _widest(problem, parameters)
        find_skew = find_skew or widest <= _UNDAMPED_VARIANCE or moves[-1] < _CLOSE
        share = _site_share(iteration, widest)
        for _ in range(_site_updates(share, widest) + tied_updates):
            states = [scores.settle(state, parameters, share) for state in states]
        may_end = for_errors and moves[-1] <= estimates.LONG_STEP
        passes = [
            scores.one_pass(each, parameters, basis, share, find_skew=find_skew, for_errors=may_end)
            for each in states
        ]
        states = [each.state for each in passes]
        parameters, evidence, move, gain = _step(
            problem, parameters, passes, scaling, ceiling, dampings
        )
        moves.append(move)
        stepped()
        if find_skew and estimates.has_converged(moves, slack):
            ended = parameters, states, scaling.curvature, evidence
            return Converged(*ended, ceiling, iteration, passes, gain)
    raise NotConverged


def _widest(problem: Problem, parameters: Parameters) -> float:
    """The largest provider variance of a latent outcome, as a share of its patient variance."""
    ratios = np.diag(parameters.between) / np.diag(parameters.within)
    return float(ratios[problem.whole.latent].max(initial=0))


def _site_share(iteration: int, widest: float) -> float:
    """All of a provider's sites move at once, and overshoot the more, the more providers differ."""
    if iteration <= _UNDAMPED and widest <= _UNDAMPED_VARIANCE:
        return 1.0
    return float(np.clip(1 / (widest + 0.25), 0.3, 0.8))


def _site_updates(share: float, widest: float) -> int:
    """Sites lag the more, the more providers differ, and the skew correction needs them settled."""
    return 0 if share == 1 else int(min(1 + widest, _MOST_SITE_UPDATES))


def _step(
    problem: Problem,
    old: Parameters,
    passes: Sequence[Pass],
    scaling: _Information,
    ceiling: float,
    dampings: tuple[Damping, Damping],
) -> tuple[Parameters, Evidence, float, float]:
    """The next parameters, the evidence about Σ under them, and a full step's length and gain."""
    evidence = Evidence.joined([each.evidence for each in passes])
    score = np.sum([each.coefficient_scores for each in passes], axis=0)
    score -= problem.ridge * old.coefficients
    covariance = scaling.covariance(passes, evidence, old)
    coefficient_step = Step(covariance @ score[problem.uses], covariance)
    change = np.zeros_like(old.coefficients)
    change[problem.uses] = coefficient_step.change

    evidence = replace(evidence, estimates=evidence.estimates - scaling.curvature.explained(change))
    most = np.where(problem.whole.latent, ceiling * np.sqrt(np.diag(old.within)), np.inf)
    best = effects.capped(effects.best_between(evidence, old.between), most)
    between_step = effects.between_step(evidence, old.between, best)

    slope, information = problem.within_penalty(old.within)
    slope += np.sum([each.within_scores for each in passes], axis=0)
    information += np.sum([each.within_information for each in passes], axis=0)
    elements, drift, efficiency = problem.directions(old.within)
    # The scores for Ω have no skew correction, so those that go with them must have none.
    unskewed = score - np.sum([each.skew.scores for each in passes], axis=0)
    discounted = elements * np.sqrt(efficiency)[:, None]
    slope = elements @ slope + np.tensordot(drift, unskewed)
    within_step = scoring_step(slope, discounted @ information @ discounted.T)
    share, within_share = (
        dampings[0].share(coefficient_step, between_step),
        dampings[1].share(within_step),
    )
    within_change = covariances.combine(problem.basis, within_step.change @ elements)
    within_share *= safe_share(old.within, within_share * within_change)
    new = Parameters(
        old.coefficients
        + share * change
        + within_share * np.tensordot(within_step.change, drift, 1),
        share * best + (1 - share) * old.between,
        old.within + within_share * within_change,
    )
    length = max(coefficient_step.length, between_step.length, within_step.length)
    before, after = (effects.marginal(evidence, x).log_likelihood for x in (old.between, best))
    gain = after - before + (np.vdot(score, change) + slope @ within_step.change) / 2
    return new, evidence, length, gain
