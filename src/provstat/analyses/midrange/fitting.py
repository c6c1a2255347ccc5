"""An indicator with its real variation."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from provstat import progress
from provstat.errors import FitError
from provstat.inputs.indicator.indicator import Indicator
from provstat.methods.arrays import Floats
from provstat.methods.density import sorted_quantiles
from provstat.methods.funnel.exact import Chance
from provstat.methods.midrange import spread
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link, to_natural
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.midrange.real_variation import RealVariation, UnboundedSd, real_variation
from provstat.methods.midrange.variation import Variation

_COMMON_RISK = 0.05


@dataclass(frozen=True)
class Model:
    """`Model.of(indicator)` is the whole fit, with no tables or charts."""

    indicator: Indicator
    data: Counts | Measurements  # as fitted
    real: RealVariation

    @classmethod
    def of(cls, indicator: Indicator) -> "Model":
        data, on_step = indicator.data, progress.stage("Fitting the model")
        if isinstance(data, Counts):
            data = data.with_dispersion(_dispersion(indicator))
        try:
            real = real_variation(data, on_step, shrunken=indicator.shrunken)
        except UnboundedSd:
            raise FitError(
                f"'{indicator.units.header}' is all or nothing for nearly every provider, so real "
                "differences cannot be told from chance. Check that `provider` names the "
                "providers, not the patients, and that providers have several patients each."
            ) from None
        return cls(indicator, data, real)

    @property
    def fit(self) -> Variation:
        return self.real.fit

    @property
    def is_constant(self) -> bool:
        return self.indicator.data.is_constant

    def natural(self, on_link: ArrayLike) -> Floats:
        return to_natural(self.fit.link, on_link)

    def shown(self, on_link: ArrayLike) -> Floats:
        return self.natural(on_link) * self.indicator.units.per

    @cached_property
    def shrunken(self) -> tuple[Floats, Floats, Floats]:
        """Each provider's estimate and its 95% interval, as shown."""
        indicator, posterior = self.indicator, self.real.posterior
        published = indicator.published
        if indicator.shrunken and published and published.interval and not indicator.terms:
            return published.values, *published.interval
        estimates, low, high = self.shown([posterior.estimates, posterior.low, posterior.high])
        return estimates, low, high

    @cached_property
    def adjusted(self) -> Floats:
        """Each provider's observed value, moved to the average case mix."""
        data, fit, observed = self.indicator.data, self.fit, self.indicator.observed
        if not self.indicator.terms or self.is_constant:
            return observed
        if isinstance(data, Measurements):
            return self.natural(data.adjusted_means(fit))
        rates = self.natural(data.predictor(fit.coefficients))
        expected = data.sums(rates * data.size) / data.sums(data.size)
        highest = 1 - 1e-12 if data.link == "logit" else np.inf
        case_mix = to_link(data.link, np.clip(expected, 1e-300, highest)) - fit.mean
        return self.natural(to_link(data.link, observed) - case_mix)

    @cached_property
    def observed_in_order(self) -> Floats:
        """The adjusted values of the providers that the true centiles describe."""
        return np.sort(np.delete(self.adjusted, self.real.set_aside))

    def observed_centiles(self, centiles: list[float]) -> Floats:
        return sorted_quantiles(self.observed_in_order, np.array(centiles) / 100)

    @property
    def intraclass_correlation(self) -> float:
        data, fit = self.indicator.data, self.real.reference
        if not fit.sd:
            return 0.0
        if isinstance(data, Counts):
            count = self._typical_size * float(self.natural(fit.mean))
            noise = spread.count_noise(fit.link, count, fit.sd)
        else:
            noise = fit.patient_sd**2 if data.errors is None else float(np.median(data.errors)) ** 2
        return fit.sd**2 / (fit.sd**2 + noise)

    @property
    def typical_count(self) -> float:
        """The events of a provider of median size at the median rate."""
        return self._typical_size * self.median

    @cached_property
    def median(self) -> float:
        return float(self.natural(self.real.median))

    def chance_range(self, centiles: list[float]) -> Floats:
        """What providers of median size would show, if their true values were all the same."""
        data = self.indicator.data
        if self.is_constant:
            return np.full(len(centiles), self.median)
        if isinstance(data, Counts):
            return self.chance_rates(np.array([self._typical_size]), centiles)[:, 0]
        error = float(np.median(data.mean_errors(self.fit)))
        return self.natural(self.real.normal_centiles(centiles, error))

    def chance_rates(self, sizes: Floats, centiles: list[float]) -> Floats:
        """(centiles, sizes): the rates that chance gives to providers with the median true rate."""
        sizes = sizes / self._typical_dispersion
        chance = Chance(self.median, sizes, self.fit.link == "logit")
        counts = np.array([chance.quantile(each / 100) for each in centiles])
        # An implied size need not be whole.
        return np.asarray(np.minimum(counts / sizes, 1 if chance.binomial else np.inf))

    @cached_property
    def _typical_dispersion(self) -> float:
        return float(np.median(_dispersion(self.indicator)))

    @cached_property
    def _typical_size(self) -> float:
        data = self.indicator.data
        if isinstance(data, Measurements):
            return math.nan
        return float(np.quantile(data.sums(data.size), 0.5, method="lower"))


def _dispersion(indicator: Indicator) -> Floats:
    """Each provider's variance over the model's: Poisson overstates chance for common events."""
    expected, trials = indicator.sizes, indicator.trials
    effects = indicator.design_effects
    effects = np.ones(len(indicator.providers)) if effects is None else effects
    if expected is None or trials is None or expected.sum() < _COMMON_RISK * trials.sum():
        return effects
    # A suppressed count's range must stay in whole events.
    return effects * np.where(
        np.isnan(indicator.hidden), 1.0, np.maximum(1 - expected / trials, 0.01)
    )
