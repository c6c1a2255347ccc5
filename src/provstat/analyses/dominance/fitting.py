"""The fits, and every provider against the benchmark."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtrit

from provstat import progress
from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.criteria import Criteria
from provstat.analyses.dominance.reading.dataset import Dataset
from provstat.errors import FitError, InputError, listing
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.fitting import joint_fit, summary_fit
from provstat.methods.dominance.fitting.problem import prepare
from provstat.methods.dominance.inference import probabilities, uncertainty
from provstat.methods.dominance.inference.cautious import (
    Cautious,
    Draws,
    against_benchmark,
    against_others,
)
from provstat.methods.dominance.inference.limits import Observed, within_likelihood
from provstat.methods.dominance.inference.probabilities import Chances
from provstat.methods.dominance.inference.sampling_correlation import with_correlated_errors
from provstat.methods.dominance.inference.shared_luck import widened
from provstat.methods.dominance.inference.standards import (
    IdentityLink,
    IntervalLink,
    LogLink,
    ProbitLink,
    Standardised,
)
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence, Posterior
from provstat.methods.dominance.model.estimates import Fit, NotConverged, UnivariateFit
from provstat.methods.dominance.model.fixed_effects import FixedForProviders
from provstat.methods.dominance.model.patients import Patients
from provstat.methods.dominance.model.regression import Separation
from provstat.methods.ranks import league_ranks

DOMINANT, DOMINATED, NON_COMPARABLE, INCOMPLETE = STATUSES = (
    "dominant",
    "dominated",
    "non-comparable",
    "incomplete",
)


@dataclass(frozen=True)
class Assessment:
    """`paper` and `leads` (K, J), in posterior SDs over the benchmark, take the model as known.

    `univariate_leads` are the same from the model of each outcome alone.
    """

    dataset: Dataset
    criteria: Criteria
    threshold: float
    by_paper: bool
    fit: Fit
    posterior: Posterior
    scales: list[Standardised]
    rays: Floats
    leads: Floats
    univariate_leads: Floats
    paper: Chances
    draws: Draws
    cautious: Cautious

    @property
    def chances(self) -> Chances:
        """Those that decide the status."""
        return self.paper if self.by_paper else self.cautious.chances

    @property
    def p_better(self) -> Floats:
        """The chance (K, J) of beating the benchmark on each outcome."""
        if self.by_paper:
            return np.asarray(ndtr(self.leads))
        above = self.cautious.above
        return np.where(self.dataset.directions[:, None] > 0, above, 1 - above)

    def against(self, providers: Ints, others: Ints) -> Chances:
        if not self.by_paper:
            return against_others(self.draws, providers, others, self.rays)
        lead = probabilities.over_others(self.posterior, providers, others)
        return probabilities.chances(lead, self.rays)

    @property
    def complete(self) -> Bools:
        """Nobody is called better or worse on an outcome for which they have no data."""
        return np.asarray(~self.dataset.lacking.any(axis=0))

    @property
    def status(self) -> np.ndarray:
        return self.status_by(self.chances)

    def status_by(self, chances: Chances) -> np.ndarray:
        reached = [~self.complete, *chances.reaching(self.threshold)]
        return np.select(reached, [INCOMPLETE, DOMINANT, DOMINATED], NON_COMPARABLE)

    def count(self, status: str) -> int:
        return int(np.count_nonzero(self.status == status))

    def count_cautious(self, status: str) -> int:
        return int(np.count_nonzero(self.status_by(self.cautious.chances) == status))

    @property
    def net_chances(self) -> Floats:
        """Of being dominant, less dominated. Later digits would order the certain by noise."""
        return np.asarray((self.chances.dominant - self.chances.dominated).round(6))

    @property
    def ranks(self) -> Floats:
        """By net chance and, where that ties, by the mean lead. NaN if an outcome is lacking."""
        merit = 1e6 * self.net_chances + np.arctan(self.standardised_leads.mean(axis=0)) / np.pi
        ranks = np.full(len(merit), np.nan)
        ranks[self.complete] = league_ranks(merit[self.complete])
        return ranks

    @property
    def best_first(self) -> Ints:
        """Providers that lack an outcome come last."""
        return np.lexsort((-self.net_chances, self.ranks))

    def reported(self, effects: Floats) -> Floats:
        """Effects (K, ...) as rates and ordinary means, for the case mix of all the patients."""
        return np.array([scale.level(own) for scale, own in zip(self.scales, effects, strict=True)])

    @property
    def _means(self) -> Floats:
        """A fixed effect cannot be inferred from the provider's other outcomes."""
        means = self.cautious.means
        return means if self.draws.shrunken else self.where_observed(means)

    @property
    def estimates(self) -> Floats:
        return self.reported(self._means)

    @cached_property
    def margins(self) -> Floats:
        """From the effects to their 95% limits, (2, K, J): below, and then above."""
        variances = self.cautious.sds**2 + [[scale.variance] for scale in self.scales]
        margins = np.array([stdtrit(self.cautious.degrees, 0.975) * np.sqrt(variances)] * 2)
        for k, observed in _latent_outcomes(self.dataset, self.fit):
            margins[:, k] = within_likelihood(observed, self.cautious.means[k], margins[0, k])
        return margins

    @property
    def interval(self) -> tuple[Floats, Floats]:
        (below, above), means = self.margins, self._means
        return self.reported(means - below), self.reported(means + above)

    @property
    def benchmark(self) -> Floats:
        """A mean or rate (K,). A target stays exactly as it was given."""
        targets = self.criteria.targets
        return np.where(np.isnan(targets), self.reported(self.cautious.benchmark), targets)

    @property
    def standardised_leads(self) -> Floats:
        """Over the benchmark (K, J), in SDs between providers. Positive is better."""
        cautious = self.cautious
        units = self.dataset.directions / cautious.provider_sds
        return self.where_observed((cautious.means - cautious.benchmark[:, None]) * units[:, None])

    @property
    def held_back_by(self) -> np.ndarray:
        """The outcome on which each provider is least likely to beat the benchmark."""
        weakest = np.lexsort((self.leads, self.p_better.round(6)), axis=0)[0]
        return np.asarray(np.array(self.dataset.names.outcomes, dtype=object)[weakest])

    def where_observed(self, values: Floats) -> Floats:
        return np.where(self.dataset.lacking, np.nan, values)


def assess(settings: Dominance, dataset: Dataset, criteria: Criteria) -> Assessment:
    fixed = settings.effects == "fixed"
    fit, univariate = _fits_or_refusal(dataset, fixed)
    if dataset.imputed:
        slopes = fit.coefficients[:, 1 + dataset.imputed.terms]
        fit = fit.with_added_variances(dataset.imputed.added_covariance(slopes).T)
    posterior = fit.evidence.unshrunken if fixed else fit.posterior
    scales = _scales(dataset, fit, fit.coefficients, fit.posterior)
    standard = criteria.benchmark(scales)
    benchmark = standard.effects(fit.between.sds)
    rays = criteria.rays(scales, benchmark)
    lead = probabilities.over_benchmark(posterior, benchmark)
    on_step = progress.stage("Allowing for uncertainty in the model", uncertainty.ROUNDS)
    evidence, between = _about_means(fit.evidence, scales), fit.between.matrix
    if not isinstance(dataset.data, Patients):
        evidence, between = with_correlated_errors(evidence, between, ~dataset.lacking)
    draws = replace(Draws.of(evidence, between, settings.seed, on_step), shrunken=not fixed)
    return Assessment(
        dataset=dataset,
        criteria=criteria,
        threshold=settings.threshold,
        by_paper=settings.rate_by == "paper",
        fit=fit,
        posterior=posterior,
        scales=scales,
        rays=rays,
        leads=probabilities.standard_leads(lead, dataset.directions),
        univariate_leads=_univariate_leads(dataset, criteria, fit, univariate, fixed),
        paper=probabilities.chances(lead, rays),
        draws=draws,
        cautious=widened(against_benchmark(draws, standard, rays), draws, between, settings.seed),
    )


def _fits_or_refusal(dataset: Dataset, fixed: bool) -> tuple[Fit, list[UnivariateFit]]:
    try:
        return _fits(dataset, fixed)
    except Separation as found:
        terms = listing(dataset.terms[term] for term in found.terms)
        raise FitError(
            f"Separation: for some patients, '{dataset.outcomes[found.outcome].name}' is predicted "
            f"perfectly by {terms}, so no slope can be estimated. Adjust only the other outcomes "
            "for that covariate, with `covariates` as OUTCOME=COLUMN."
        ) from None
    except FixedForProviders as found:
        terms = listing(np.array(dataset.terms, dtype=object)[found.terms])
        raise InputError(
            f"With fixed effects, {terms} cannot be told from the providers' own effects. Leave "
            "out what does not vary within providers, or leave out `effects`."
        ) from None
    except NotConverged:
        raise FitError(
            f"The model of {listing(dataset.names.outcomes)} did not converge, so there is no "
            "result. The usual causes are a wild value, and two outcomes that are almost the same. "
            "Check the values, or leave an outcome out."
        ) from None


def _fits(dataset: Dataset, fixed: bool) -> tuple[Fit, list[UnivariateFit]]:
    """The joint model, and that of each outcome alone."""
    data, on_step = dataset.data, progress.stage("Fitting the joint model")
    if isinstance(data, Patients):
        return joint_fit.fit(prepare(data), on_step, fixed=fixed)
    joint, count = summary_fit.fit(data, on_step), len(dataset.outcomes)
    alone = [summary_fit.fit(data.only(k)) for k in range(count)] if count > 1 else [joint]
    return joint, [each.as_univariate for each in alone]


def _scales(
    dataset: Dataset, fit: Fit, coefficients: Floats, posterior: Posterior
) -> list[Standardised]:
    data = dataset.data
    scales: list[Standardised] = []
    for k, outcome in enumerate(dataset.outcomes):
        if isinstance(data, Patients):
            predictors = data.design.predict(coefficients[k])
        else:
            predictors = coefficients[k] @ data.design[k][:, ~dataset.lacking[k]]
        if outcome.binary:
            scales.append(ProbitLink.of(predictors))
        elif isinstance(data, Patients) and k in data.intervals:
            assert dataset.recorded is not None
            assert fit.within is not None
            scales.append(
                IntervalLink.of(
                    data.intervals[k],
                    dataset.recorded[k],
                    outcome.least,
                    predictors,
                    data.provider,
                    (posterior.mean[k], posterior.covariance[k, k]),
                    fit.within.sds[k],
                    fit.regressions[k],
                )
            )
        elif isinstance(data, Patients) and outcome.log_offset is not None:
            # Less half the variance, since the residuals are about to be exponentiated.
            own = posterior.mean[k] - posterior.covariance[k, k] / 2
            residuals = data.outcomes[k] - predictors - own[data.provider]
            scales.append(LogLink.of(predictors, residuals, data.provider, outcome.log_offset))
        elif outcome.log_offset is not None:  # providers' means, which need no smearing
            none = np.zeros(len(dataset.providers))
            scales.append(LogLink(float(np.exp(predictors).mean()), 0.0, 0.0, none, none))
        else:
            scales.append(IdentityLink(float(predictors.mean())))
    return scales


def _latent_outcomes(dataset: Dataset, fit: Fit) -> Iterator[tuple[int, Observed]]:
    data = dataset.data
    for k, coefficients in enumerate(fit.coefficients):
        if not isinstance(data, Patients):
            if data.binary[k]:
                predictors = coefficients @ data.design[k]
                yield k, Observed.of_counts(data.values[k], data.sizes[k], predictors)
        elif known := data.known(k):
            assert fit.within is not None
            predictors, seen = data.design.predict(coefficients), 1.0 * ~np.isnan(data.outcomes[k])
            yield k, Observed(known, predictors, seen, data.provider, fit.within.sds[k])


def _about_means(evidence: Evidence, scales: list[Standardised]) -> Evidence:
    """The evidence about a logged outcome's ordinary mean, in place of its geometric mean."""
    shifts, variances = np.zeros((2, *evidence.estimates.shape))
    for k, scale in enumerate(scales):
        if isinstance(scale, LogLink | IntervalLink):
            shifts[k], variances[k] = scale.shifts, scale.shift_variances
    return Evidence(
        evidence.estimates + shifts, evidence.variances + stacks.diagonal_matrices(variances)
    )


def _univariate_leads(
    dataset: Dataset, criteria: Criteria, joint: Fit, fits: list[UnivariateFit], fixed: bool
) -> Floats:
    evidence = Evidence.side_by_side([fit.evidence for fit in fits])
    variances = [fit.between.item() for fit in fits]
    posterior = effects.posterior(evidence, np.diag(variances))
    standard = criteria.by_percentile
    if np.isfinite(criteria.targets).any():
        coefficients = np.array([fit.coefficients for fit in fits])
        standard = criteria.benchmark(_scales(dataset, joint, coefficients, posterior))
    benchmark = standard.effects(np.sqrt(variances))
    lead = probabilities.over_benchmark(evidence.unshrunken if fixed else posterior, benchmark)
    return probabilities.standard_leads(lead, dataset.directions)
