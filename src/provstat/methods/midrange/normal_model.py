"""Linear random-intercept models, for patients' scores or for estimates with known errors.

Estimates and their interval are by restricted maximum likelihood (REML), and the test by maximum
likelihood. Both need only each provider's means and the pooled products within providers.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
import scipy  # which loads linalg on first use, so that counts need not wait for it

from provstat.errors import FitError
from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.profile import NO_CONVERGENCE, Point, Profile, Surface, best_others
from provstat.methods.midrange.rows import Rows
from provstat.methods.midrange.variation import NO_SD, Variation, likely_sds, maxima, sd_interval

_LARGEST_SD = 1e5  # in units of the values' own spread
_POOLED_SAY = 10  # in degrees of freedom
_RATIO_ERROR = 4e-6  # relative, and at the very worst
_ROUNDING_DISTANCE = 1e-3  # nearer than this, a cubic term would be rounding error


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
        return self.rows_each.astype(float)

    @property
    def is_constant(self) -> bool:
        return self.errors is None and not np.ptp(self.values)

    @property
    def is_identified(self) -> bool:
        return super().is_identified and (self.errors is not None or self.varies_within())

    def take(self, rows: Ints) -> "Measurements":
        """Some whole providers."""
        errors = None if self.errors is None else self.errors[rows]
        covariates, effects = self.matrix[rows], self.design_effects
        if effects is not None:
            effects = effects[self.provider[rows][np.diff(self.provider[rows], prepend=-1) != 0]]
        return Measurements(
            self._renumbered(rows), covariates, self.link, self.values[rows], errors, effects
        )

    def adjusted_means(self, fit: Variation) -> Floats:
        """Each provider's mean, moved to the average case mix."""
        slopes = fit.coefficients[1:]
        case_mix = slopes @ (self._by_provider[0][:-1] - self.matrix.means[:, None])
        return np.asarray(self._by_provider[0][-1] - case_mix)

    def mean_errors(self, fit: Variation) -> Floats:
        return (
            fit.patient_sd / np.sqrt(self.effective_sizes) if self.errors is None else self.errors
        )

    def varies_within(self) -> bool:
        """Whether providers and covariates leave any of the values' variance unexplained."""
        return self.likelihood.unexplained_within() > 1e-12

    @cached_property
    def likelihood(self) -> "_Likelihood":
        return _Likelihood(self, *self._by_provider)

    @cached_property
    def _by_provider(self) -> tuple[Floats, Floats]:
        """Providers' means, and the products within providers, of the terms and then the values."""
        means, within = self.matrix.within_groups(self.starts)
        own = self.sums(self.values) / self.sizes
        left = self.values - self.repeated(own)
        cross = self.matrix.totals(left) - means @ self.sums(left)
        products = np.block([[within, cross[:, None]], [cross, left @ left]])
        return np.vstack([means, own]), products


def fit_measurements(data: Measurements, *, tested: bool = True) -> Variation:
    """Scores must vary within providers. Unless `tested`, the SD's interval and test are NaN."""
    model = data.likelihood
    profile, null, peaks = model.maximised(restricted=True)
    best = peaks[0]
    sd, low, high, likelihood_ratio = 0.0 if best is null else best.at, np.nan, np.nan, np.nan
    if tested:
        _, low, high = sd_interval(profile, null, peaks, _LARGEST_SD)
        _, plain_null, (plain_best, *_) = model.maximised(restricted=False)
        likelihood_ratio = 2 * (plain_best.value - plain_null.value)
    variances = model.variances(best.others)
    coefficients, covariance, deviations = model.regression(best.others, sd)
    reliability = sd**2 / (sd**2 + variances)

    unit = model.unit
    coefficients = coefficients * unit
    coefficients[0] += data.values.mean()
    average = np.append(1, (data.matrix.means - data.origins) / data.matrix.ranges)
    return Variation(
        link=data.link,
        mean=average @ coefficients,
        mean_error=unit * np.sqrt(average @ covariance @ average),
        sd=unit * sd,
        sd_low=unit * low,
        sd_high=unit * high,
        likelihood_ratio=likelihood_ratio,
        effects=unit * reliability * deviations,
        errors=unit * np.sqrt(reliability * variances),
        reliability=reliability,
        coefficients=data.in_given_units(coefficients),
        coefficient_errors=unit * np.sqrt(data.variances_in_given_units(covariance)),
        patient_sd=unit * np.exp(best.others[0] / 2) if data.errors is None else np.nan,
    )


class _Likelihood:
    """Of values scaled to a spread of about 1.

    `noise` holds the log of the patients' variance, or nothing where the errors are known.
    """

    def __init__(self, data: Measurements, means: Floats, within: Floats) -> None:
        known = data.errors
        self.unit = float(data.values.std() + (0 if known is None else np.median(known))) or 1.0
        origins = np.append(data.origins, data.values.mean())[:, None]
        units = np.append(data.matrix.ranges, self.unit)[:, None]
        self._means = np.vstack([np.ones(data.providers), (means - origins) / units])
        self._within = np.pad(within / (units * units.T), (1, 0))
        self._rows = len(data.values)
        self._freedom = self._rows - data.providers
        self._variances = 1 / data.effective_sizes if known is None else (known / self.unit) ** 2
        self._last_exact = np.inf, 0.0, 1.0, 0.0  # `_restriction`: the ratio, and its result

    def unexplained_within(self) -> float:
        products, cross = self._within[:-1, :-1], self._within[:-1, -1]
        # Terms that are fixed for each provider explain nothing here, and would be singular.
        ridge = np.diag(1e-14 * products.diagonal() + 1e-15 * self._rows)
        contrast = np.append(-np.linalg.solve(products + ridge, cross), 1.0)
        return float(contrast @ self._within @ contrast) / self._rows

    def variances(self, noise: Floats) -> Floats:
        """Of each provider's mean, from chance alone."""
        return np.asarray(self._variances * np.exp(noise.sum()))

    def maximised(self, *, restricted: bool) -> tuple[Profile, Point, list[Point]]:
        """The profile of the SD, its point at zero and its maxima."""
        _, deviations, _, squares = self._at_zero
        freedom = self._rows - restricted * (len(self._means) - 1)
        # The patients' variance is the pooled one at an SD of zero, and near the within at a peak.
        pooled, between = squares / freedom, deviations**2 @ (1 / self._variances)
        within = (squares - between + _POOLED_SAY * pooled) / (
            max(freedom - len(deviations), 0) + _POOLED_SAY
        )
        at_zero, at_peak = (np.log([x] * int(self._freedom > 0)) for x in (pooled, within))
        surface = partial(self._surface, restricted)
        null, profile = best_others(surface, at_zero, NO_SD), Profile(surface, at_peak)
        starts = likely_sds(deviations, self.variances(at_peak), null, restricted=restricted)
        return profile, null, maxima(profile, null, starts, _LARGEST_SD)

    def regression(self, noise: Floats, sd: float) -> tuple[Floats, Floats, Floats]:
        """Generalised least squares: coefficients, their covariance and providers' residuals."""
        scale = np.exp(noise.sum())
        coefficients, deviations, root, _ = self._least_squares(sd**2 / scale)
        inverse = scipy.linalg.lapack.dtrtri(root, lower=True)[0]
        return coefficients, scale * (inverse.T @ inverse), deviations

    @cached_property
    def _at_zero(self) -> tuple[Floats, Floats, Floats, float]:
        return self._least_squares(0.0)

    def _least_squares(self, ratio: float) -> tuple[Floats, Floats, Floats, float]:
        """Coefficients, providers' residuals, the information's Cholesky root, the sum of squares.

        `ratio` is the providers' variance over the patients', and all is in units of the latter.
        """
        weights = 1 / (ratio + self._variances)
        weighted = self._means * np.sqrt(weights)
        products = self._within + weighted @ weighted.T
        root, failed = scipy.linalg.lapack.dpotrf(products[:-1, :-1], lower=True)
        if failed:
            raise FitError(NO_CONVERGENCE)
        coefficients = scipy.linalg.lapack.dpotrs(root, products[:-1, -1], lower=True)[0]
        contrast = np.append(-coefficients, 1.0)
        deviations = contrast @ self._means
        squares = weights @ deviations**2 + contrast @ self._within @ contrast
        return coefficients, deviations, root, float(squares)

    def _restriction(self, ratio: float, root: Floats) -> Floats:
        """REML's term, the information's log determinant, and two derivatives by the ratio.

        With many terms the derivatives are most of the work. So they come from the cubic that
        continues the last exact ones to this value, if its error cannot move the SD.
        """
        weights, value = 1 / (ratio + self._variances), 2 * np.log(root.diagonal()).sum()
        known_ratio, known, first, second = self._last_exact
        step = ratio - known_ratio
        distance = abs(step) / (min(ratio, known_ratio) + self._variances.min())
        if abs(first) * distance**3 < _RATIO_ERROR * ratio * (weights @ weights):
            if distance < _ROUNDING_DISTANCE:
                return np.array([value, first + step * second, second])
            cubic = (value - known - step * (first + step * second / 2)) / step**2
            return np.array([value, first + step * (second + 3 * cubic), second + 6 * cubic])
        inverse = scipy.linalg.lapack.dtrtri(root, lower=True)[0]
        weighted = (self._means[:-1] * weights).T
        whitened = scipy.linalg.blas.dtrmm(
            1, inverse, weighted, side=1, lower=1, trans_a=1, overwrite_b=1
        )
        leverages, among = np.einsum("kp,kp->k", whitened, whitened), whitened.T @ whitened
        first, second = -leverages.sum(), 2 * weights @ leverages - np.vdot(among, among)
        self._last_exact = ratio, value, first, second
        return np.array([value, first, second])

    def _surface(self, restricted: bool, noise: Floats, sd: float) -> Surface:
        """The deviance is freedom × noise + determinant(ratio) + squares(ratio) / exp(noise)."""
        precision = float(np.exp(-noise.sum()))
        ratio = sd**2 * precision
        _, deviations, root, total = self._least_squares(ratio) if sd > NO_SD else self._at_zero
        weights, design = 1 / (ratio + self._variances), self._means[:-1]
        # Each holds a value, and its first and second derivatives by the ratio.
        pulls = weights * deviations
        moves = scipy.linalg.lapack.dtrtrs(root, design @ (weights * pulls), lower=True)[0]
        squares = precision * np.array(
            [total, -pulls @ pulls, 2 * (weights @ pulls**2 - moves @ moves)]
        )
        determinant = np.array([-np.log(weights).sum(), weights.sum(), -weights @ weights])
        if restricted:
            determinant += self._restriction(ratio, root)
        freedom = self._rows - restricted * len(design)
        value, first, second = determinant + squares
        by_sd = 2 * sd * precision
        cross = -by_sd * (first + ratio * second + squares[1])
        by_noise = squares[0] + ratio * (2 * squares[1] + first + ratio * second)
        gradient = np.array([freedom - squares[0] - ratio * first, by_sd * first])
        hessian = np.array([[by_noise, cross], [cross, by_sd**2 * second + 2 * precision * first]])
        free = slice(1 - len(noise), None)
        deviance = float(value + freedom * noise.sum())
        return Surface(-deviance / 2, -gradient[free] / 2, -hessian[free, free] / 2)
