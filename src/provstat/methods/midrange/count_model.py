"""Logistic and Poisson random-intercept models, by maximum likelihood.

A row's predictor is its design times the coefficients, plus sd × z, where z is its provider's
standard normal effect. z is integrated out by adaptive Gauss-Hermite quadrature.
"""

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange import marginal
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link, to_natural
from provstat.methods.midrange.profile import Point, Profile, Surface
from provstat.methods.midrange.variation import NO_SD, Variation, likely_sds, maxima, sd_interval
from provstat.methods.quadrature import adaptive_gauss_hermite, normalised
from provstat.progress import OnStep, silent

LARGEST_SD = 12.0
_BLOCK_ROWS = 2048
_NEGLIGIBLE_ADJUSTMENT = 0.2  # in log-likelihood, across the interval: about 40 good providers


def fit_counts(counts: Counts, on_step: OnStep = silent, *, restricted: bool = True) -> Variation:
    """The counts must not be constant. `on_step` hears of each pass over the data.

    Unless `restricted` is false, the SD's upper limit allows for the mean having been estimated.
    """
    likelihood = _Likelihood(counts, on_step)
    profile, null = _without_variation(likelihood, counts)
    peaks = maxima(profile, null, _starts(counts, null, restricted=False), LARGEST_SD)
    best = peaks[0]
    modes, information = likelihood.posterior(best.others, best.at)
    sd, low, high = sd_interval(profile, null, peaks, LARGEST_SD)
    if restricted and high < LARGEST_SD:
        high = _restricted_limit(likelihood, counts, information, null, (sd, high))
    mean, gradient = _mean_at_average_case_mix(counts, best.others @ counts.design)
    coefficients, errors = counts.in_given_units(best.others, best.covariance)
    precision = 1 + sd**2 * information
    return Variation(
        link=counts.link,
        mean=mean,
        mean_error=float(np.sqrt(gradient @ best.covariance @ gradient)),
        sd=sd,
        sd_low=low,
        sd_high=high,
        likelihood_ratio=2 * (best.value - null.value),
        effects=sd * modes,
        errors=sd / np.sqrt(precision),
        reliability=1 - 1 / precision,
        coefficients=coefficients,
        coefficient_errors=errors,
    )


def _without_variation(likelihood: "_Likelihood", counts: Counts) -> tuple[Profile, Point]:
    start = np.zeros(len(counts.design))
    start[0] = to_link(counts.link, counts.pooled_rate)
    profile = Profile(likelihood.surface, start)
    return profile, profile.point(NO_SD)


def _starts(counts: Counts, null: Point, *, restricted: bool) -> list[float]:
    _, score, information = counts.likelihood(null.others @ counts.design)
    variances = 1 / np.maximum(counts.sums(information), 1e-9)
    return likely_sds(counts.sums(score) * variances, variances, null, restricted=restricted)


def _restricted_limit(
    likelihood: "_Likelihood",
    counts: Counts,
    information: Floats,
    null: Point,
    plain: tuple[float, float],
) -> float:
    """The SD's upper limit with Cox and Reid's adjustment, which is REML's counterpart for counts.

    Maximum likelihood favours a small SD where a few providers decide the mean. `plain` is its
    estimate and upper limit.
    """
    design, variances = counts.provider_design, 1 / np.maximum(information, 1e-9)

    def adjustment(sd: float) -> tuple[float, float]:
        weights = 1 / (sd**2 + variances)
        products = design * weights @ design.T
        trace = np.trace(np.linalg.solve(products, design * weights**2 @ design.T))
        return -np.linalg.slogdet(products)[1] / 2, trace

    def surface(coefficients: Floats, sd: float) -> Surface:
        unadjusted, (value, trace) = likelihood.surface(coefficients, sd), adjustment(sd)
        gradient, hessian = unadjusted.gradient, unadjusted.hessian
        gradient[-1] += sd * trace
        hessian[-1, -1] += (1.001 * adjustment(1.001 * sd)[1] - trace) / 0.001
        return Surface(unadjusted.value + value, gradient, hessian)

    if adjustment(plain[1])[0] - adjustment(plain[0])[0] < _NEGLIGIBLE_ADJUSTMENT:
        return plain[1]
    profile = Profile(surface, null.others)
    zero = profile.point(NO_SD)
    starts = [plain[0]] if plain[0] else _starts(counts, zero, restricted=True)
    peaks = maxima(profile, zero, starts, LARGEST_SD)
    return max(plain[1], float(sd_interval(profile, zero, peaks, LARGEST_SD)[2]))


def median_value(counts: Counts, coefficients: Floats) -> float:
    """On the link scale, at the average case mix, from coefficients in the units given."""
    predictor = coefficients[0] + counts.covariates @ coefficients[1:]
    return _mean_at_average_case_mix(counts, predictor)[0]


def _mean_at_average_case_mix(counts: Counts, predictor: Floats) -> tuple[float, Floats]:
    """The median provider's value if it had everyone's patients, and the gradient of that."""
    rates = to_natural(counts.link, predictor)
    rate = np.average(rates, weights=counts.size)
    slopes = rates * (1 - rates) / (1 - rate) if counts.link == "logit" else rates
    gradient = counts.design @ (slopes * counts.size) / (rate * counts.size.sum())
    return float(to_link(counts.link, rate)), gradient


class _Likelihood:
    def __init__(self, counts: Counts, on_step: OnStep) -> None:
        self._blocks = [
            _Block(counts.take(rows), np.take(counts.design, rows, axis=1))
            for rows in marginal.blocks(counts, _BLOCK_ROWS)
        ]
        self._on_step = on_step
        self._passes = 0

    def posterior(self, coefficients: Floats, sd: float) -> Floats:
        return np.hstack([block.posterior(coefficients, sd) for block in self._blocks])

    def surface(self, coefficients: Floats, sd: float) -> Surface:
        parts = [block.surface(coefficients, sd) for block in self._blocks]
        self._passes += 1
        self._on_step(self._passes)
        return Surface.total(parts)


class _Block:
    """Some providers. Their effects are kept, as the start of the next search."""

    def __init__(self, counts: Counts, design: Floats) -> None:
        self._counts = counts
        self._design = design
        self._effects = np.zeros(counts.providers)

    def posterior(self, coefficients: Floats, sd: float) -> tuple[Floats, Floats]:
        """Each provider's most likely z, and the information that its rows hold there."""
        counts, fixed = self._counts, coefficients @ self._design
        modes = self._effects / sd if sd > NO_SD else np.zeros(counts.providers)
        for _ in range(marginal.MOST_MODE_STEPS):
            _, score, information = counts.likelihood(fixed + counts.repeated(sd * modes))
            information = counts.sums(information)
            precision = 1 + sd**2 * information
            step = (sd * counts.sums(score) - modes) / precision
            modes = modes + np.clip(step, -1 / sd, 1 / sd)
            if (step**2 * precision).max() < marginal.MODE_TOLERANCE**2:
                break
        self._effects = sd * modes
        return modes, information

    def surface(self, coefficients: Floats, sd: float) -> Surface:
        counts, design = self._counts, self._design
        modes, information = self.posterior(coefficients, sd)
        widths = 1 / np.sqrt(1 + sd**2 * information)
        nodes, log_weights = adaptive_gauss_hermite(marginal.nodes_for(sd * widths.max()))
        z = modes + widths * nodes
        row_z = counts.repeated(z)
        value, score, information = counts.likelihood(coefficients @ design + sd * row_z)
        log_sums, weights = normalised(counts.sums(value) - z**2 / 2 + log_weights)

        scores = [counts.sums(score * term) for term in design]
        gradient, hessian = marginal.score_moments(np.stack([*scores, scores[0] * z]), weights)
        weighted = information * counts.repeated(weights)
        cross = design @ np.einsum("qn,qn->n", weighted, row_z)
        hessian[:-1, :-1] -= design * weighted.sum(axis=0) @ design.T
        hessian[-1, :-1] -= cross
        hessian[:-1, -1] -= cross
        hessian[-1, -1] -= np.vdot(weighted * row_z, row_z)
        return Surface(float((log_sums + np.log(widths)).sum()), gradient, hessian)
