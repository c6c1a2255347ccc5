"""From the converged parameters to a `Fit`: standard errors, Hausman's test and fixed effects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.fitting import scores
from provstat.methods.dominance.fitting.problem import Converged, Problem
from provstat.methods.dominance.fitting.scores import LastPass
from provstat.methods.dominance.model import effects, estimates, intercepts
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.estimates import Fit
from provstat.methods.dominance.model.fixed_effects import (
    FixedForProviders,
    hausman,
    within_estimator,
)
from provstat.methods.dominance.model.patients import (
    Parameters,
)


@estimates.breakdown_is_failure()
def with_errors(problem: Problem, converged: Converged, fixed: bool) -> Fit:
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
        log_likelihood=sum(each.log_likelihood for each in passes) - problem.log_exact_widths,
        iterations=converged.iterations,
        penalised=np.asarray(problem.ridge.any(axis=1)),
        regressions=problem.regressions,
        ceiling=converged.ceiling,
    )
    for k in np.flatnonzero(problem.blocks[0].binary).tolist():
        counts = intercepts.Counts.of_patients(problem.blocks, k, parameters.coefficients[k, 1:])
        found = intercepts.allowing_for_sd(found, k, counts)
    found = _with_hausman(problem, passes, found, fixed)
    seen = np.sum([block.observed.sum(axis=1) for block in problem.blocks], axis=0)
    return found.scaled(problem.scales, seen * ~problem.blocks[0].latent)


def _with_hausman(problem: Problem, passes: Sequence[LastPass], found: Fit, fixed: bool) -> Fit:
    uses, between = problem.uses, found.between.matrix
    total, with_first_stage = problem.coefficient_information(passes, between)
    used = np.pad(uses, [(0, 0), (0, with_first_stage.shape[-1])]).ravel()
    within = np.sum([each.curvature.within for each in passes], axis=0)[np.ix_(used, used)]
    means = np.concatenate([each.curvature.means[..., used] for each in passes])
    given, (outcome, _) = effects.marginal(found.evidence, between), np.nonzero(uses)
    plain = np.concatenate([block.term_means[:, uses] for block in problem.blocks])
    plain = plain[:, None] * (outcome == np.arange(len(uses))[:, None])
    found = replace(found, hausman=hausman(total, means, plain, given))
    if not fixed:
        return found
    between_score = np.einsum("jku,kj->u", means, given.weighted_residuals)
    own = within_estimator(total, within + np.diag(problem.ridge[uses]), between_score)
    absorbed, coefficients = np.zeros_like(uses), found.coefficients.copy()
    absorbed[uses] = own.absorbed
    absorbed[:, 0] = False
    if absorbed.any():
        raise FixedForProviders(np.asarray(absorbed.any(axis=0)))
    coefficients[uses] += own.change
    covariance = found.coefficient_covariance + own.added_covariance
    evidence = replace(found.evidence, estimates=found.evidence.estimates - (means @ own.change).T)
    found = replace(found, coefficients=coefficients, coefficient_covariance=covariance)
    return found.with_evidence(evidence)


def _coefficient_covariance(
    problem: Problem, passes: Sequence[LastPass], parameters: Parameters
) -> Floats:
    """With Murphy and Topel's addition for a last term that was itself estimated, and one
    for coefficients that are tied to an estimated SD.

    Given the choices, the outcomes' scores have mean zero, so there is no cross term.
    """
    information, with_first_stage = problem.coefficient_information(passes, parameters.between)
    covariance = covariances.inverse(information)
    moves = covariance @ np.einsum("ukm,k->um", with_first_stage, parameters.coefficients[:, -1])
    for k, own in problem.regressions.items():
        drift = np.outer(np.arange(len(problem.uses)) == k, own.drift)[problem.uses]
        covariance += own.log_sd_variance * np.outer(drift, drift)
    return np.asarray(covariance + moves @ moves.T)
