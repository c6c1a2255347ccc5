"""The real variation in one indicator, and each provider's posterior: `real_variation`.

The normal model is checked on every run. A few outliers are set aside and the rest refitted, and
a distribution that is still not normal is estimated without assuming its shape.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from provstat.errors import FitError
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.intervals import Z_95, normal_interval
from provstat.methods.midrange import fit_checks, tails
from provstat.methods.midrange.centile_intervals import free_limits, normal_limits, tail_limits
from provstat.methods.midrange.coefficients import coefficient_limits
from provstat.methods.midrange.count_model import LARGEST_SD, fit_counts, mean_at_average_case_mix
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.likelihoods import Likelihoods
from provstat.methods.midrange.links import to_natural
from provstat.methods.midrange.mixing import Mixing, MixingFit
from provstat.methods.midrange.normal_model import Measurements, fit_measurements
from provstat.methods.midrange.posterior import Posterior, over_plausible_sds
from provstat.methods.midrange.variation import Variation
from provstat.progress import OnStep, silent

_ENDS = np.array([0.025, 0.975])
_NOBODY = np.empty(0, np.intp)
_SWAYING_SHARE = 0.01  # fewer outliers than this cannot decide where a 95% range ends
_MATERIAL_SHIFT = 0.1  # of the range's width, at either end
_LEAST_GAIN = 4.0  # in log-likelihood; small counts fail a test of normality by being whole
_FAR_RESIDUAL = 3.0


class UnboundedSd(FitError):
    """Nearly every provider's proportion is 0 or 1."""


@dataclass(frozen=True, kw_only=True)
class RealVariation:
    """All on the link scale; `links.to_natural` gives natural units.

    `reference` is the normal model of every provider. `fit` leaves out those `set_aside`, who
    keep their own values, and is otherwise the same. `mixing` replaces its normal curve where
    that does not describe the rest. `extreme` are the providers that the normal model cannot
    explain, furthest first. No true value lies outside `bounds`. `coefficient_limits` are the
    reference's, where it has covariates.
    """

    reference: Variation
    fit: Variation
    posterior: Posterior
    median_error: float
    mixing: Mixing | None = None
    set_aside: Ints
    extreme: Ints
    bounds: tuple[float, float] = (-math.inf, math.inf)
    coefficient_limits: Floats | None = None
    shape: tails.Shape = tails.NORMAL

    @property
    def median(self) -> float:
        return float(self.centiles([50])[0])

    @property
    def differ(self) -> bool:
        """Whether the providers, but for any set aside, differ by more than chance.

        Shrunken input has no p-value, and its publisher's intervals are taken on trust.
        """
        return not self.fit.p_value >= 0.05 or (len(self.extreme) > len(self.set_aside))

    @property
    def share_real(self) -> float:
        """Of the observed variance, weighted as in the estimate of the SD.

        A provider's say is its reliability, so a tiny one has none, and a giant counts once.
        """
        reliability = np.delete(self.fit.reliability, self.set_aside)
        return float(reliability @ reliability / reliability.sum()) if self.fit.sd else 0.0

    def centiles(self, centiles: ArrayLike) -> Floats:
        """Of providers' true values, from 0 to 100."""
        if self.mixing:
            return self.mixing.quantiles(np.asarray(centiles) / 100)
        return self.normal_centiles(centiles, self.fit.sd)

    def normal_centiles(self, centiles: ArrayLike, sd: float) -> Floats:
        z = ndtri(np.asarray(centiles) / 100)
        return np.asarray(np.clip(self.fit.mean + z * np.where(z == 0, 0.0, sd), *self.bounds))

    def centile_interval(self, centile: float) -> Floats:
        """It spans every account of the shape that the data leave open."""
        if math.isnan(self.median_error):
            return np.full(2, np.nan)
        level, fit, error = centile / 100, self.fit, self.median_error
        limits = [tail_limits(level, fit, self.reference, self.set_aside)]
        if not self.mixing:
            limits.append(normal_limits(level, fit, error, self.shape))
        if self.shape.free:
            limits.append(free_limits(level, fit, error, self.shape.free))
        ends = np.array([np.hstack(limits).min(), np.hstack(limits).max()])
        return np.where(np.isfinite(ends), np.clip(ends, *self.bounds), np.nan)

    def share_below(self, values: Floats) -> Floats:
        """Of providers' true values. They must vary."""
        if self.mixing:
            return self.mixing.share_below(values)
        return np.asarray(ndtr((values - self.fit.mean) / self.fit.sd))

    def sides(self) -> Floats:
        """−1 for a provider clearly below the median provider, 1 for one clearly above, or 0.

        A large provider's value is certain, but the median is not. Unless providers differ, only
        one that was set aside can stand out.
        """
        posterior = self.posterior
        if not (self.differ or len(self.set_aside)):
            return np.zeros(len(posterior.estimates))
        distance = posterior.estimates - self.median
        reach = np.where(distance > 0, posterior.low, posterior.high) - posterior.estimates
        clear = np.abs(distance) > np.hypot(reach, Z_95 * self.fit.reliability * self.median_error)
        clear &= self.differ
        clear[self.set_aside] = ((posterior.low > self.median) | (posterior.high < self.median))[
            self.set_aside
        ]
        return np.asarray(np.sign(distance) * clear + 0.0)


def real_variation(
    data: Counts | Measurements, on_step: OnStep = silent, *, shrunken: bool = False
) -> RealVariation:
    """`shrunken` data are posteriors already. `on_step` hears of each pass over the data."""
    if data.is_constant:
        return _constant(data)
    reference = _fit(data, on_step)
    likelihoods, bounds = Likelihoods.of(data, reference), _bounds(data)
    if shrunken:
        real = _already_shrunken(reference, *likelihoods.own, bounds)
    else:
        real = _checked(data, reference, likelihoods, bounds, on_step)
    if not data.matrix.width:
        return real
    limits = coefficient_limits(data, reference, *likelihoods.working)
    return replace(real, coefficient_limits=limits)


def _checked(
    data: Counts | Measurements,
    reference: Variation,
    likelihoods: Likelihoods,
    bounds: tuple[float, float],
    on_step: OnStep,
) -> RealVariation:
    residuals = _residuals(likelihoods, reference)
    extreme = fit_checks.outliers(*likelihoods.by_deviance, residuals)
    widened = tails.widened(reference, likelihoods.working[1], residuals)
    fit, set_aside = reference, _NOBODY
    if len(extreme) > _SWAYING_SHARE * data.providers and (
        refit := _fit_without(data, extreme, reference, on_step)
    ):
        fit, set_aside, likelihoods = refit, extreme, Likelihoods.of(data, refit)
        residuals = _residuals(likelihoods, fit)
    used = np.ones(data.providers, bool)
    used[set_aside] = False

    limits = np.tile(likelihoods.modes, (3, 1))
    values, variances = (each[used] for each in likelihoods.working)
    limits[1, used], limits[2, used], median_error = over_plausible_sds(fit, values, variances)
    has_outliers = len(extreme) > len(set_aside)
    in_doubt = has_outliers or _is_misshapen(fit, residuals[used])
    free, fails = _checked_range(likelihoods, fit, used, bounds, in_doubt=in_doubt)
    if free and (fails or has_outliers):
        limits = free.posterior_quantiles([0.5, *_ENDS])
    if fails and fit.p_value < 0.05:
        far = np.argsort(-np.abs(residuals))[: (np.abs(residuals) > _FAR_RESIDUAL).sum()]
        extreme = np.append(extreme, far[~np.isin(far, extreme)])
    if len(set_aside):
        own, errors = (each[set_aside] for each in likelihoods.own)
        limits[:, set_aside] = own, *normal_interval(own, errors)
    estimates, low, high = np.clip(limits, *bounds)
    return RealVariation(
        reference=widened,
        fit=tails.widened(fit, variances, residuals[used]) if len(set_aside) else widened,
        posterior=Posterior(estimates, np.minimum(low, estimates), np.maximum(high, estimates)),
        median_error=median_error,
        mixing=free.mixing if free and fails else None,
        set_aside=set_aside,
        extreme=extreme,
        bounds=bounds,
        shape=tails.shape(fit.reliability, residuals, free.mixing if free else None),
    )


def _is_misshapen(fit: Variation, residuals: Floats) -> bool:
    return fit.p_value < 0.05 and fit_checks.normality_p_value(residuals) < fit_checks.LEVEL


def _checked_range(
    likelihoods: Likelihoods,
    fit: Variation,
    used: Bools,
    bounds: tuple[float, float],
    *,
    in_doubt: bool,
) -> tuple[MixingFit | None, bool]:
    """A fit of any shape, if the normal one is in doubt, and whether the normal range fails."""
    ends, observed = fit.mean + ndtri(_ENDS) * fit.sd, likelihoods.own[0][used]
    impossible = ends[0] < bounds[0] or ends[1] > bounds[1]
    too_wide = fit_checks.is_wider_than_observed(
        to_natural(fit.link, ends), to_natural(fit.link, observed)
    )
    if not (impossible or too_wide or in_doubt):
        return None, False
    free = MixingFit(likelihoods, fit, used, bounds)
    shifted = np.abs(free.mixing.quantiles(_ENDS) - ends).max() > _MATERIAL_SHIFT * np.ptp(ends)
    return free, bool(impossible or (free.gain > _LEAST_GAIN and (shifted or too_wide)))


def _constant(data: Counts | Measurements) -> RealVariation:
    level = float(data.least.any()) if isinstance(data, Counts) else data.values[0]
    fit, unknown = Variation.none(data.link, level, data.providers), np.full(data.providers, np.nan)
    return RealVariation(
        reference=fit,
        fit=fit,
        posterior=Posterior(fit.mean + fit.effects, unknown, unknown),
        median_error=math.nan,
        set_aside=_NOBODY,
        extreme=_NOBODY,
    )


def shrunken_reliability(values: Floats, errors: Floats) -> tuple[float, Floats]:
    """With the true variance: that of posterior means + the mean of posterior variances."""
    variance = float(values.var(ddof=1) + np.mean(errors**2))
    return variance, np.maximum(1 - errors**2 / variance, 1e-9)


def _already_shrunken(
    fit: Variation, values: Floats, errors: Floats, bounds: tuple[float, float]
) -> RealVariation:
    mean, (variance, reliability) = float(values.mean()), shrunken_reliability(values, errors)
    implied = replace(
        fit,
        mean=mean,
        sd=math.sqrt(variance),
        sd_low=math.nan,
        sd_high=math.nan,
        likelihood_ratio=math.nan,
        effects=values - mean,
        errors=errors,
        reliability=reliability,
    )
    return RealVariation(
        reference=implied,
        fit=implied,
        posterior=Posterior(values, *np.clip(normal_interval(values, errors), *bounds)),
        median_error=math.sqrt(variance / len(values)),
        set_aside=_NOBODY,
        extreme=_NOBODY,
        bounds=bounds,
    )


def _fit(data: Counts | Measurements, on_step: OnStep) -> Variation:
    if isinstance(data, Measurements):
        return fit_measurements(data)
    if not data.is_all_or_nothing and (fit := fit_counts(data, on_step)).sd < LARGEST_SD:
        return fit
    raise UnboundedSd("The SD between providers has no bound.")


def _fit_without(
    data: Counts | Measurements, outliers: Ints, reference: Variation, on_step: OnStep
) -> Variation | None:
    """At everyone's case mix, with the outliers unshrunken. None if the rest cannot be fitted."""
    rest = data.take(np.flatnonzero(~np.isin(data.provider, outliers)))
    if rest.is_constant or not rest.is_identified:
        return None
    try:
        fit = _fit(rest, on_step)
    except FitError:
        return None
    if isinstance(data, Counts):
        mean = mean_at_average_case_mix(data, fit.coefficients)[0]
    else:
        mean = fit.coefficients[0] + data.matrix.means @ fit.coefficients[1:]
    used = np.delete(np.arange(data.providers), outliers)
    effects, errors = reference.mean + reference.effects - mean, reference.errors.copy()
    reliability = np.ones(data.providers)
    effects[used], errors[used], reliability[used] = fit.effects, fit.errors, fit.reliability
    return replace(fit, mean=mean, effects=effects, errors=errors, reliability=reliability)


def _residuals(likelihoods: Likelihoods, fit: Variation) -> Floats:
    """Standard normal, where the model holds."""
    values, variances = likelihoods.by_deviance
    return np.asarray((values - fit.mean) / np.sqrt(fit.sd**2 + variances))


def _bounds(data: Counts | Measurements) -> tuple[float, float]:
    """A mean score lies among the patients' scores. Estimates keep a scale of 0 to 1 or 100."""
    if isinstance(data, Counts) or data.link == "log":
        return -math.inf, math.inf
    least, most = float(data.values.min()), float(data.values.max())
    if data.errors is None:
        return least, most
    if least < 0:
        return -math.inf, math.inf
    return 0.0, next(top for top in (1.0, 100.0, math.inf) if most <= top)
