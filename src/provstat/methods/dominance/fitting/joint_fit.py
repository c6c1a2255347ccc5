"""Maximum likelihood for the joint model of patients' outcomes.

Each iteration makes one pass over the patients, then moves B by generalised least squares, Σ to
its maximum and Ω by Fisher scoring. The three are nearly orthogonal, so a few iterations suffice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.fitting import scores
from provstat.methods.dominance.fitting.scores import LastPass, Pass, State
from provstat.methods.dominance.model import effects, estimates, intercepts
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.estimates import Fit, NotConverged, UnivariateFit
from provstat.methods.dominance.model.patients import (
    Block,
    Parameters,
    Patients,
    in_blocks,
    seen_together,
    sparse_pairs,
)
from provstat.methods.dominance.model.regression import starting_values
from provstat.methods.dominance.model.steps import Damping, moved_within, penalty, scoring_step
from provstat.progress import OnStep, silent

_UNDAMPED = 6  # iterations in which the sites may move all the way
_MOST_SITE_UPDATES = 8
_UNIVARIATE_SLACK = 10  # the univariate fits only serve to count providers
_UNDAMPED_VARIANCE = (
    0.4  # the largest provider variance, on the probit scale, at which that is safe
)
_CLOSE = 0.3  # a step, in standard errors, after which the skew correction is always safe


@dataclass(frozen=True, slots=True)
class Problem:
    """Patients made ready to fit, with outcomes divided by `scales`. `free` (K, K) is about Ω.

    `ridge` (K, p) penalises B, and `sparse_pairs` says whether Ω needs a penalty too.
    """

    blocks: Sequence[Block]
    uses: Bools
    scales: Floats
    free: Bools
    sparse_pairs: bool
    start: Parameters
    ridge: Floats

    @property
    def basis(self) -> Floats:
        return covariances.element_basis(self.free)

    def only(self, outcome: int, start: Parameters) -> "Problem":
        one = slice(outcome, outcome + 1)
        blocks = [block.only(outcome) for block in self.blocks]
        free, ridge = self.free[one, one], self.ridge[one]
        return Problem(blocks, self.uses[one], self.scales[one], free, False, start, ridge)

    def coefficient_information(
        self, passes: Sequence[Pass | LastPass], between: Floats
    ) -> tuple[Floats, Floats]:
        """About the coefficients used, and between those and the first stage's (used, K, m)."""
        whole = np.sum([each.curvature.information(each.evidence, between) for each in passes], 0)
        outcomes, terms = self.uses.shape
        size = len(whole) // outcomes
        rows = whole.reshape(outcomes, size, outcomes, size)[:, :terms][self.uses]
        own = rows[..., :terms][:, self.uses] + np.diag(self.ridge[self.uses])
        return own, rows[..., terms:]

    def within_penalty(self, within: Floats) -> tuple[Floats, Floats]:
        """Its score and information, which are zero unless a pair of binary outcomes needs it."""
        score, information = penalty(self.basis, within)
        return score * self.sparse_pairs, information * self.sparse_pairs


@dataclass(frozen=True, slots=True)
class _Converged:
    parameters: Parameters
    states: list[State]
    evidence: Evidence
    iterations: int


def prepare(patients: Patients) -> Problem:
    outcomes, binary = patients.outcomes, patients.binary
    scales = np.where(binary, 1.0, np.nanstd(outcomes, axis=1))
    blocks = in_blocks(patients, scales)
    start, ridge = starting_values(blocks, patients.uses)
    return Problem(
        blocks,
        patients.uses,
        scales,
        free=seen_together(outcomes) & ~np.diag(binary),
        sparse_pairs=bool(sparse_pairs(outcomes, binary).any()),
        start=start,
        ridge=ridge,
    )


def fit(problem: Problem, on_step: OnStep = silent) -> Fit:
    no_effects = np.zeros((len(problem.uses), sum(len(block.sizes) for block in problem.blocks)))
    with estimates.breakdown_is_failure():
        return _with_errors(problem, _iterate(problem, no_effects, on_step))


def fit_univariate(problem: Problem, joint: Fit, outcome: int) -> UnivariateFit:
    """The univariate model of one outcome, started from the joint fit."""
    assert joint.within is not None
    one, scale = slice(outcome, outcome + 1), problem.scales[outcome]
    start = Parameters(
        joint.coefficients[one] / scale,
        joint.between.matrix[one, one] / scale**2,
        joint.within.matrix[one, one] / scale**2,
    )
    with estimates.breakdown_is_failure():
        guess = joint.posterior.mean[one] / scale
        converged = _iterate(problem.only(outcome, start), guess, silent, _UNIVARIATE_SLACK)
    return UnivariateFit(
        converged.parameters.coefficients[0] * scale,
        converged.parameters.between * scale**2,
        converged.evidence.scaled(problem.scales[one]),
    )


def _iterate(problem: Problem, guess: Floats, on_step: OnStep, slack: float = 1) -> _Converged:
    """`guess` (K, J) is a first value for the provider effects."""
    parameters = problem.start
    ends = np.cumsum([len(block.sizes) for block in problem.blocks])
    guesses = zip(problem.blocks, np.split(guess, ends[:-1], axis=1), strict=True)
    states = [State.first(block, parameters, own) for block, own in guesses]
    basis, dampings = problem.basis, (Damping(), Damping())
    moves: list[float] = []
    find_skew = False
    for iteration in range(1, estimates.MOST_ITERATIONS + 1):
        widest = np.diag(parameters.between)[problem.blocks[0].binary].max(initial=0)
        find_skew = find_skew or (
            iteration > 1 and (widest <= _UNDAMPED_VARIANCE or moves[-1] < _CLOSE)
        )
        share = _site_share(iteration, widest)
        for _ in range(_site_updates(share, widest)):
            states = [scores.settle(state, parameters, share) for state in states]
        passes = [scores.one_pass(each, parameters, basis, find_skew, share) for each in states]
        states = [each.state for each in passes]
        parameters, evidence, move = _step(problem, parameters, passes, dampings)
        moves.append(move)
        on_step(iteration)
        if find_skew and estimates.has_converged(moves, slack):
            return _Converged(parameters, states, evidence, iteration)
    raise NotConverged


def _site_share(iteration: int, widest: float) -> float:
    """All of a provider's sites move at once, and overshoot the more, the more providers differ."""
    if iteration <= _UNDAMPED and widest <= _UNDAMPED_VARIANCE:
        return 1.0
    return float(np.clip(1 / (widest + 0.25), 0.3, 0.8))


def _site_updates(share: float, widest: float) -> int:
    """Sites lag the more, the more providers differ, and the skew correction needs them settled."""
    return 0 if share == 1 else int(min(1 + widest, _MOST_SITE_UPDATES))


def _step(
    problem: Problem, old: Parameters, passes: Sequence[Pass], dampings: tuple[Damping, Damping]
) -> tuple[Parameters, Evidence, float]:
    """The next parameters, the evidence about Σ under them, and the length of a full step."""
    score = np.sum([each.coefficient_scores for each in passes], axis=0)
    score -= problem.ridge * old.coefficients
    information, _ = problem.coefficient_information(passes, old.between)
    coefficient_step = scoring_step(score[problem.uses], information)
    change = np.zeros_like(old.coefficients)
    change[problem.uses] = coefficient_step.change

    evidence = Evidence.joined([each.evidence for each in passes])
    explained = np.hstack([each.curvature.explained(change) for each in passes])
    evidence = replace(evidence, estimates=evidence.estimates - explained)
    best = effects.best_between(evidence, old.between)
    between_step = effects.between_step(evidence, old.between, best)

    slope, curvature = problem.within_penalty(old.within)
    within_step = scoring_step(
        slope + np.sum([each.within_scores for each in passes], axis=0),
        curvature + np.sum([each.within_information for each in passes], axis=0),
    )
    share, within_share = (
        dampings[0].share(coefficient_step, between_step),
        dampings[1].share(within_step),
    )
    within_change = covariances.combine(problem.basis, within_share * within_step.change)
    new = Parameters(
        old.coefficients + share * change,
        share * best + (1 - share) * old.between,
        moved_within(old.within, within_change),
    )
    return new, evidence, max(coefficient_step.length, between_step.length, within_step.length)


def _with_errors(problem: Problem, converged: _Converged) -> Fit:
    parameters, basis = converged.parameters, problem.basis
    passes = [scores.last_pass(state, parameters, basis) for state in converged.states]
    evidence = Evidence.joined([each.evidence for each in passes])
    information = np.sum([each.within_information for each in passes], axis=0)
    information += problem.within_penalty(parameters.within)[1]
    within = estimates.with_robust_errors(
        parameters.within,
        basis,
        covariances.inverse(information),
        np.hstack([each.within_scores for each in passes]),
    )
    found = Fit(
        coefficients=parameters.coefficients,
        uses=problem.uses,
        coefficient_covariance=_coefficient_covariance(problem, passes, parameters),
        between=estimates.between_with_errors(evidence, parameters.between),
        within=replace(within, errors=np.where(problem.free, within.errors, np.nan)),
        evidence=evidence,
        log_likelihood=sum(each.log_likelihood for each in passes),
        iterations=converged.iterations,
        penalised=np.asarray(problem.ridge.any(axis=1)),
    )
    for k in np.flatnonzero(problem.blocks[0].binary).tolist():
        counts = intercepts.Counts.of_patients(problem.blocks, k, parameters.coefficients[k, 1:])
        found = intercepts.allowing_for_sd(found, k, counts)
    seen = np.sum([block.observed.sum(axis=1) for block in problem.blocks], axis=0)
    return found.scaled(problem.scales, seen)


def _coefficient_covariance(
    problem: Problem, passes: Sequence[LastPass], parameters: Parameters
) -> Floats:
    """With Murphy and Topel's addition for a last term that was itself estimated.

    Given the choices, the outcomes' scores have mean zero, so there is no cross term.
    """
    information, with_first_stage = problem.coefficient_information(passes, parameters.between)
    covariance = covariances.inverse(information)
    moves = covariance @ np.einsum("ukm,k->um", with_first_stage, parameters.coefficients[:, -1])
    return np.asarray(covariance + moves @ moves.T)
