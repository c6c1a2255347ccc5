"""Linear random-intercept models, for patients' scores or for estimates with known errors.

Estimates and their interval are by restricted maximum likelihood (REML), and the test by maximum
likelihood. Both need only each provider's means and the pooled products within providers.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.normal_likelihood import LARGEST_SD, NormalLikelihood
from provstat.methods.midrange.rows import Rows
from provstat.methods.midrange.variation import Variation, sd_interval


@dataclass(frozen=True)
class Measurements(Rows):
    """`values` (rows,) are on the link scale. With `errors`, each provider has one row.

    `design_effects` (providers,) multiply the variances of the providers' means. Where `errors`
    are cautious, `least_errors` are the smallest that they could be, and set the SD's upper limit.
    """

    link: Literal["identity", "log"]
    values: Floats
    errors: Floats | None = None
    design_effects: Floats | None = None
    least_errors: Floats | None = None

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
        errors, least = (None if x is None else x[rows] for x in (self.errors, self.least_errors))
        covariates, values, effects = self.matrix[rows], self.values[rows], self.design_effects
        if effects is not None:
            effects = effects[self.provider[rows][np.diff(self.provider[rows], prepend=-1) != 0]]
        return Measurements(
            self._renumbered(rows), covariates, self.link, values, errors, effects, least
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
    def unit(self) -> float:
        """About the values' spread. The likelihood measures them in it."""
        errors = 0 if self.errors is None else np.median(self.errors)
        return float(self.values.std() + errors) or 1.0

    @cached_property
    def likelihood(self) -> NormalLikelihood:
        (means, within), known = self._by_provider, self.errors
        origins = np.append(self.origins, self.values.mean())[:, None]
        units = np.append(self.matrix.ranges, self.unit)[:, None]
        return NormalLikelihood(
            means=np.vstack([np.ones(self.providers), (means - origins) / units]),
            within=np.pad(within / (units * units.T), (1, 0)),
            variances=1 / self.effective_sizes if known is None else (known / self.unit) ** 2,
            rows=len(self.values),
        )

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
        _, low, high = sd_interval(profile, null, peaks, LARGEST_SD)
        _, plain_null, (plain_best, *_) = model.maximised(restricted=False)
        likelihood_ratio = 2 * (plain_best.value - plain_null.value)
        if data.least_errors is not None:
            bold = replace(data, errors=data.least_errors, least_errors=None)
            high = max(high, fit_measurements(bold).sd_high / data.unit)
    variances = model.variances(best.others)
    coefficients, covariance, deviations = model.regression(best.others, sd)
    reliability = sd**2 / (sd**2 + variances)

    unit = data.unit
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
