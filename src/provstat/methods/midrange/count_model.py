"""Logistic and Poisson random-intercept models, by maximum likelihood."""

from functools import partial

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.count_blocks import MarginalLikelihood
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link, to_natural
from provstat.methods.midrange.profile import NEGLIGIBLE_ERROR, Point, Profile, Surface
from provstat.methods.midrange.variation import NO_SD, Variation, likely_sds, maxima, sd_interval
from provstat.progress import OnStep, silent

LARGEST_SD = 12.0
_NEGLIGIBLE_ADJUSTMENT = 0.2  # in log-likelihood, across the interval: about 40 good providers


def fit_counts(counts: Counts, on_step: OnStep = silent, *, restricted: bool = True) -> Variation:
    """The counts must not be constant. `on_step` hears of each pass over the data.

    Unless `restricted` is false, the SD's upper limit allows for the mean having been estimated.
    """
    likelihood = MarginalLikelihood(counts, on_step)
    null = likelihood.without_variation()
    first, starts = _starts(counts, likelihood, null)
    profile = Profile(likelihood.surface, first)
    peaks = maxima(profile, null, starts, LARGEST_SD)
    best = peaks[0]
    modes, information = likelihood.posterior(best.others, best.at)
    # The limits need only the likelihood's height, where the peak needs its shape too.
    heights = Profile(partial(likelihood.surface, error=NEGLIGIBLE_ERROR), best)
    sd, low, high = sd_interval(heights, null, peaks, LARGEST_SD)
    if restricted and high < LARGEST_SD:
        high = _restricted_limit(likelihood, counts, information, null, (sd, high))
    coefficients = counts.in_given_units(best.others)
    mean, gradient = mean_at_average_case_mix(counts, coefficients)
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
        coefficient_errors=np.sqrt(counts.variances_in_given_units(best.covariance)),
    )


def _starts(
    counts: Counts, likelihood: MarginalLikelihood, null: Point
) -> tuple[Floats, list[float]]:
    """Coefficients and SDs: the normal approximation's, with the link's bend to second order."""
    bend = 1 - 2 * counts.pooled_rate if counts.link == "logit" else 1.0
    linear = likely_sds(*likelihood.normal_approximation(), null, restricted=False)
    sds = [sd * (1 + sd**2) ** (0.25 - bend**2 / 2) for sd in linear]
    intercept = null.others[0] - bend * min(sds, default=0.0) ** 2 / 2
    return np.append(intercept, null.others[1:]), sds


def _restricted_limit(
    likelihood: MarginalLikelihood,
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
    profile = Profile(surface, null)
    zero = profile.point(NO_SD)
    starts = [plain[0]]
    if not plain[0]:
        starts = likely_sds(*likelihood.normal_approximation(), zero, restricted=True)
    peaks = maxima(profile, zero, starts, LARGEST_SD)
    return max(plain[1], float(sd_interval(profile, zero, peaks, LARGEST_SD)[2]))


def mean_at_average_case_mix(counts: Counts, coefficients: Floats) -> tuple[float, Floats]:
    """The median provider's value, on the link scale, if it had everyone's patients.

    `coefficients` are in the units given. Also the gradient, by the coefficients of the design.
    """
    rates = to_natural(counts.link, counts.predictor(coefficients))
    rate = np.average(rates, weights=counts.size)
    slopes = rates * (1 - rates) / (1 - rate) if counts.link == "logit" else rates
    slopes = slopes * counts.size / (rate * counts.size.sum())
    by_term = (counts.matrix.totals(slopes) - counts.origins * slopes.sum()) / counts.matrix.ranges
    return float(to_link(counts.link, rate)), np.append(slopes.sum(), by_term)
