"""The same model for a table of providers' results, whose sampling errors are independent.

An estimate with its standard error is already normal evidence. Events out of a total are binomial
with a probit link, and each count is replaced by a normal site, as a patient's outcome would be.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtri

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.algebra.normals import LOG_2PI, density, log_cdf_and_slope, tilt
from provstat.methods.dominance.model import effects, estimates, intercepts
from provstat.methods.dominance.model.effects import UNOBSERVED, Evidence
from provstat.methods.dominance.model.estimates import Fit, NotConverged
from provstat.methods.dominance.model.regression import probit
from provstat.methods.dominance.model.regressors import Regressors
from provstat.methods.dominance.model.steps import Step
from provstat.methods.quadrature import gauss_hermite
from provstat.progress import OnStep, silent

_NODES = 25
_UNDAMPED = 12  # iterations, after which the sites are more likely oscillating than converging


class Summaries(NamedTuple):
    """`values` (K, J) are estimates or events, with NaN for a gap.

    `sizes` (K, J) holds the standard error of an estimate, and the total of a `binary` outcome.
    `design` (K, p, J) has the intercept as its first term, and `uses` (K, p) is as for patients.
    """

    values: Floats
    sizes: Floats
    binary: Bools
    design: Floats
    uses: Bools

    def only(self, outcome: int) -> "Summaries":
        one = slice(outcome, outcome + 1)
        return Summaries(
            self.values[one], self.sizes[one], self.binary[one], self.design[one], self.uses[one]
        )


class Sites(NamedTuple):
    """Normal observations of intercept + covariates + θ: `values` and `variances` of one shape."""

    values: Floats
    variances: Floats

    def halfway_to(self, other: "Sites") -> "Sites":
        own, its = 1 / self.variances, 1 / other.variances
        return Sites((own * self.values + its * other.values) / (own + its), 2 / (own + its))


def fit(summaries: Summaries, on_step: OnStep = silent) -> Fit:
    attempt = partial(_fit, summaries, on_step)
    return estimates.under_a_ceiling(attempt, bool(summaries.binary.any()))


def _fit(summaries: Summaries, on_step: OnStep, ceiling: float) -> Fit:
    observed = ~np.isnan(summaries.values)
    counted = observed & summaries.binary[:, None]
    events, totals = summaries.values[counted], summaries.sizes[counted]
    ridge = _ridge(summaries, counted)
    spreads = np.sqrt(np.nanvar(summaries.values, axis=1) + np.nanmean(summaries.sizes**2, axis=1))
    scales = np.where(summaries.binary, 1.0, spreads)
    values = np.where(observed, summaries.values / scales[:, None], 0.0)
    variances = np.where(observed, (summaries.sizes / scales[:, None]) ** 2, UNOBSERVED)
    sites = _first_sites(events, totals)

    coefficients, between = np.zeros(summaries.uses.shape), 0.1 * np.eye(len(values))
    moves, most = [], np.where(summaries.binary, ceiling, np.inf)
    for iteration in range(1, estimates.MOST_ITERATIONS + 1):
        values[counted], variances[counted] = sites.values, sites.variances
        latest, covariance = _least_squares(summaries, Sites(values, variances), between, ridge)
        predicted = np.einsum("kp,kpj->kj", latest, summaries.design)
        evidence = Evidence((values - predicted) * observed, stacks.diagonal_matrices(variances))
        previous, between = between, effects.capped(effects.best_between(evidence, between), most)
        posterior = effects.posterior(evidence, between)
        centres, sds = (predicted + posterior.mean)[counted], posterior.sds[counted]
        sites, log_ratios = binomial_sites(events, totals, sites, centres, sds)
        move = max(
            Step((latest - coefficients)[summaries.uses], covariance).length,
            effects.between_step(evidence, previous, between).length,
            (np.abs(sites.values - values[counted]) / np.sqrt(sites.variances)).max(initial=0),
        )
        coefficients = latest
        if iteration > _UNDAMPED:
            sites = sites.halfway_to(Sites(values[counted], variances[counted]))
        on_step(iteration)
        moves.append(move)
        if estimates.has_converged(moves):
            break
    else:
        raise NotConverged

    constant = ((~observed).sum() * np.log(UNOBSERVED) - observed.sum() * LOG_2PI) / 2
    total = effects.marginal(evidence, between).log_likelihood + constant + log_ratios.sum()
    spread = estimates.between_with_errors(evidence, between)
    penalised = np.asarray(ridge.any(axis=1))
    found = Fit(
        coefficients,
        summaries.uses,
        covariance,
        spread,
        None,
        evidence,
        total,
        iteration,
        penalised,
        ceiling=ceiling,
    )
    for k in np.flatnonzero(summaries.binary).tolist():
        events, totals = np.where(observed[k], [summaries.values[k], summaries.sizes[k]], 0)
        risks = coefficients[k, 1:] @ summaries.design[k, 1:]
        counts = intercepts.Counts(events[None], totals[None], risks[None])
        found = intercepts.allowing_for_sd(found, k, counts)
    return found.scaled(scales, observed.sum(axis=1))


def binomial_sites(
    events: Floats, totals: Floats, sites: Sites, centres: Floats, sds: Floats
) -> tuple[Sites, Floats]:
    """Better sites, given the posterior under the present ones, and each one's log-likelihood gap.

    Exchanging a site for its binomial tilts the posterior. Under that tilt, the line that best
    fits the binomial's score is the score of the normal observation with the same moments.
    """
    nodes, weights = gauss_hermite(_NODES)
    x = centres + np.outer(nodes, np.maximum(sds, 1e-5))
    log_rate, rising = log_cdf_and_slope(x)
    log_rest, falling = log_cdf_and_slope(-x)
    others = totals - events
    ways = gammaln(totals + 1) - gammaln(events + 1) - gammaln(others + 1)
    log_site = -((x - sites.values) ** 2 / sites.variances + np.log(sites.variances) + LOG_2PI) / 2
    tilted, log_ratios = tilt(weights, ways + events * log_rate + others * log_rest - log_site)

    score = events * rising - others * falling
    mean = (tilted * x).sum(axis=0)
    slope = (tilted * (x - mean) * score).sum(axis=0) / (tilted * (x - mean) ** 2).sum(axis=0)
    variances = 1 / np.maximum(-slope, 1e-8)
    return Sites(mean + variances * (tilted * score).sum(axis=0), variances), log_ratios


def _first_sites(events: Floats, totals: Floats) -> Sites:
    rates = (events + 0.5) / (totals + 1)
    probits = ndtri(rates)
    return Sites(probits, rates * (1 - rates) / (totals * density(probits) ** 2))


def _least_squares(
    summaries: Summaries, sites: Sites, between: Floats, ridge: Floats
) -> tuple[Floats, Floats]:
    """Generalised least squares: the coefficients (K, p), and the covariance of those used."""
    evidence = Evidence(sites.values, stacks.diagonal_matrices(sites.variances))
    given = effects.marginal(evidence, between)
    outcome = np.nonzero(summaries.uses)[0]
    seen = ~np.isnan(summaries.values)
    terms = (summaries.design * seen[:, None])[summaries.uses]
    information = np.vstack(
        [terms[outcome == k] @ (terms * row[outcome]).T for k, row in enumerate(given.weights)]
    )
    covariance = covariances.inverse(information + np.diag(ridge[summaries.uses]))
    coefficients = np.zeros(summaries.uses.shape)
    coefficients[summaries.uses] = covariance @ np.vecdot(terms, given.weighted_residuals[outcome])
    return coefficients, covariance


def _ridge(summaries: Summaries, counted: Bools) -> Floats:
    ridge = np.zeros(summaries.uses.shape)
    for k in np.flatnonzero(summaries.binary):
        seen = counted[k]
        design, events = summaries.design[k][:, seen], summaries.values[k, seen]
        twice, signs = Regressors.of(np.tile(design, 2)), np.repeat([1.0, -1.0], len(events))
        counts = np.append(events, summaries.sizes[k, seen] - events)
        ridge[k] = probit(twice, signs, counts, summaries.uses[k], int(k), np.zeros(len(design)))[1]
    return ridge
