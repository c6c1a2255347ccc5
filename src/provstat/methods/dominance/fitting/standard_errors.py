"""From the converged parameters to a `Fit`: standard errors, Hausman's test and fixed effects."""

from dataclasses import replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.fitting.problem import Converged, Problem
from provstat.methods.dominance.model import effects, estimates, intercepts
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.estimates import Fit
from provstat.methods.dominance.model.fixed_effects import (
    FixedForProviders,
    hausman,
    within_estimator,
)


@estimates.breakdown_is_failure()
def with_errors(problem: Problem, converged: Converged, fixed: bool) -> Fit:
    parameters, basis = converged.parameters, problem.basis
    evidence = Evidence.joined([each.latest_evidence(parameters) for each in converged.passes])
    passes = [each.for_errors for each in converged.passes if each.for_errors]
    curvature = problem.curvature(converged.states, parameters.within, with_first_stage=True)
    total, with_first_stage = problem.coefficient_information(
        curvature, evidence, parameters.between
    )
    covariance = covariances.inverse(total)
    added = _added_covariance(problem, parameters.coefficients, covariance, with_first_stage)
    log_likelihood = sum(each.log_likelihood for each in passes) + converged.gain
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
        coefficient_covariance=covariance + added,
        between=estimates.between_with_errors(evidence, parameters.between),
        within=replace(within, errors=np.where(problem.free, within.errors, np.nan)),
        evidence=evidence,
        log_likelihood=log_likelihood - problem.log_exact_widths,
        iterations=converged.iterations,
        penalised=np.asarray(problem.ridge.any(axis=1)),
        regressions=problem.regressions,
        ceiling=converged.ceiling,
    )
    for k in np.flatnonzero(problem.whole.binary).tolist():
        counts = intercepts.Counts.of_patients(problem.whole, k, parameters.coefficients[k])
        found = intercepts.allowing_for_sd(found, k, counts)
    used = problem.used_among(len(curvature.within) // len(problem.uses))
    means, given = curvature.means[..., used], effects.marginal(evidence, parameters.between)
    plain = problem.term_sums / problem.term_sums[..., :1].clip(1)
    each = [plain[:, k, own] for k, own in enumerate(problem.uses)]
    found = replace(found, hausman=hausman(total, covariance, means, each, given))
    if fixed:
        own = curvature.within[np.ix_(used, used)]
        found = _with_fixed_effects(problem, found, total, own, means)
    seen = problem.whole.observed.sum(axis=1)
    return found.scaled(problem.scales, seen * ~problem.whole.latent)


def _with_fixed_effects(
    problem: Problem, found: Fit, total: Floats, within: Floats, means: Floats
) -> Fit:
    """From all the information, the part within providers, and the providers' means."""
    uses, given = problem.uses, effects.marginal(found.evidence, found.between.matrix)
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


def _added_covariance(
    problem: Problem, coefficients: Floats, covariance: Floats, with_first_stage: Floats
) -> Floats:
    """Murphy and Topel's addition to the covariance for a last term that was itself estimated, and
    one for coefficients that are tied to an estimated SD.

    Given the choices, the outcomes' scores have mean zero, so there is no cross term.
    """
    moves = [covariance @ np.einsum("ukm,k->um", with_first_stage, coefficients[:, -1])]
    for k, own in problem.regressions.items():
        drift = np.outer(np.arange(len(problem.uses)) == k, own.drift)[problem.uses]
        moves.append(np.sqrt(own.log_sd_variance) * drift)
    every = np.column_stack(moves)
    return np.asarray(every @ every.T)
