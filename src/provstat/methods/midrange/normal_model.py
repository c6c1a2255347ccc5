"""Linear random-intercept models, for patients' scores or for estimates with known errors.

Estimates and their interval are by restricted maximum likelihood (REML), and the test by maximum
likelihood. Both need only each provider's means and the pooled products within providers.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.profile import Point, Profile, Surface
from provstat.methods.midrange.rows import Rows
from provstat.methods.midrange.variation import NO_SD, Variation, likely_sds, maxima, sd_interval

_LARGEST_SD = 1e5  # in units of the values' own spread
_NUDGE = 1e-5


@dataclass(frozen=True)
class Measurements(Rows):
    """`values` (rows,) are on the link scale. With `errors`, each provider has one row.

    `design_effects` (providers,) multiply the variances of the providers' means.
    """

    link: Literal["identity", "log"]
    values: Floats
    errors: Floats | None = None
    design_effects: Floats | None = None

    @property
    def effective_sizes(self) -> Floats:
        return self.sizes if self.design_effects is None else self.sizes / self.design_effects

    @property
    def sizes(self) -> Floats:
        return self.sums(np.ones(len(self.values)))

    @property
    def is_constant(self) -> bool:
        return self.errors is None and not np.ptp(self.values)

    @property
    def is_identified(self) -> bool:
        return super().is_identified and (self.errors is not None or self.varies_within())

    def take(self, rows: Ints) -> "Measurements":
        """Some whole providers."""
        errors = None if self.errors is None else self.errors[rows]
        covariates, effects = self.covariates[rows], self.design_effects
        if effects is not None:
            effects = effects[self.provider[rows][np.diff(self.provider[rows], prepend=-1) != 0]]
        return Measurements(
            self._renumbered(rows), covariates, self.link, self.values[rows], errors, effects
        )

    def adjusted_means(self, fit: Variation) -> Floats:
        """Each provider's mean, moved to the average case mix."""
        case_mix = (self.covariates - self.covariates.mean(axis=0)) @ fit.coefficients[1:]
        return self.sums(self.values - case_mix) / self.sizes

    def mean_errors(self, fit: Variation) -> Floats:
        return (
            fit.patient_sd / np.sqrt(self.effective_sizes) if self.errors is None else self.errors
        )

    def varies_within(self) -> bool:
        """Whether providers and covariates leave any of the values' variance unexplained."""
        return _Likelihood(self).unexplained_within() > 1e-12


def fit_measurements(data: Measurements) -> Variation:
    """Scores must vary within providers."""
    model = _Likelihood(data)
    profile, null, peaks = model.maximised(restricted=True)
    _, plain_null, (plain_best, *_) = model.maximised(restricted=False)
    best = peaks[0]
    sd, low, high = sd_interval(profile, null, peaks, _LARGEST_SD)
    variances = model.variances(best.others)
    coefficients, covariance, deviations = model.regression(best.others, sd)
    reliability = sd**2 / (sd**2 + variances)

    unit = model.unit
    coefficients = coefficients * unit
    coefficients[0] += data.values.mean()
    given, errors = data.in_given_units(coefficients, covariance * unit**2)
    return Variation(
        link=data.link,
        mean=coefficients[0],
        mean_error=unit * np.sqrt(covariance[0, 0]),
        sd=unit * sd,
        sd_low=unit * low,
        sd_high=unit * high,
        likelihood_ratio=2 * (plain_best.value - plain_null.value),
        effects=unit * reliability * deviations,
        errors=unit * np.sqrt(reliability * variances),
        reliability=reliability,
        coefficients=given,
        coefficient_errors=errors,
        patient_sd=unit * np.exp(best.others[0] / 2) if data.errors is None else np.nan,
    )


class _Likelihood:
    """Of values scaled to a spread of about 1.

    `noise` holds the log of the patients' variance, or nothing where the errors are known.
    """

    def __init__(self, data: Measurements) -> None:
        known = data.errors
        self.unit = float(data.values.std() + (0 if known is None else np.median(known))) or 1.0
        columns = np.vstack([data.design, (data.values - data.values.mean()) / self.unit])
        self._means = data.sums(columns) / data.sizes
        centred = columns - data.repeated(self._means)
        self._within = centred @ centred.T
        self._rows = len(data.values)
        self._freedom = self._rows - data.providers
        self._variances = 1 / data.effective_sizes if known is None else (known / self.unit) ** 2

    def unexplained_within(self) -> float:
        products, cross = self._within[:-1, :-1], self._within[:-1, -1]
        return float(self._within[-1, -1] - cross @ np.linalg.pinv(products) @ cross) / self._rows

    def variances(self, noise: Floats) -> Floats:
        """Of each provider's mean, from chance alone."""
        return np.asarray(self._variances * np.exp(noise.sum()))

    def maximised(self, *, restricted: bool) -> tuple[Profile, Point, list[Point]]:
        """The profile of the SD, its point at zero and its maxima."""
        profile = Profile(partial(self._surface, restricted), np.zeros(int(self._freedom > 0)))
        null = profile.point(NO_SD)
        deviations = self.regression(null.others, 0.0)[2]
        starts = likely_sds(deviations, self.variances(null.others), null, restricted=restricted)
        return profile, null, maxima(profile, null, starts, _LARGEST_SD)

    def regression(self, noise: Floats, sd: float) -> tuple[Floats, Floats, Floats]:
        """Generalised least squares: coefficients, their covariance and providers' residuals."""
        weights = 1 / (sd**2 + self.variances(noise))
        products = self._within * np.exp(-noise.sum()) + self._means * weights @ self._means.T
        covariance = np.linalg.inv(products[:-1, :-1])
        coefficients = covariance @ products[:-1, -1]
        return coefficients, covariance, self._means[-1] - coefficients @ self._means[:-1]

    def _surface(self, restricted: bool, noise: Floats, sd: float) -> Surface:
        """The Hessian only steers the search, so differences of the exact gradient will do."""
        at = np.append(noise, sd)
        value, gradient = self._with_gradient(restricted, at)
        nudges = _NUDGE * np.append(np.ones(len(noise)), sd)
        moved = np.array([self._with_gradient(restricted, at + by)[1] for by in np.diag(nudges)])
        hessian = (moved - gradient) / nudges[:, None]
        hessian[-1, :-1] = hessian[:-1, -1]
        return Surface(value, gradient, hessian)

    def _with_gradient(self, restricted: bool, at: Floats) -> tuple[float, Floats]:
        noise, sd = at[:-1], at[-1]
        coefficients, covariance, deviations = self.regression(noise, sd)
        variances = self.variances(noise)
        weights = 1 / (sd**2 + variances)
        within = self._within * np.exp(-noise.sum())
        contrast = np.append(-coefficients, 1.0)
        squares, within_squares = deviations**2, contrast @ within @ contrast
        deviance = weights @ squares + within_squares - np.log(weights).sum()
        deviance += self._freedom * noise.sum()
        if restricted:
            deviance -= np.linalg.slogdet(covariance)[1]
            design = self._means[:-1]
            squares += np.einsum("pk,pk->k", covariance @ design, design)
            within_squares += np.vdot(covariance, within[:-1, :-1])
        pulls = weights * (weights * squares - 1) / 2
        noise_slope = pulls @ variances + (within_squares - self._freedom) / 2
        return -deviance / 2, np.array([noise_slope] * len(noise) + [2 * sd * pulls.sum()])
