"""An indicator with its fitted model."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provstat import progress
from provstat.errors import FitError
from provstat.inputs.indicator.indicator import Indicator
from provstat.methods.arrays import Floats
from provstat.methods.funnel.exact import Chance
from provstat.methods.intervals import normal_interval
from provstat.methods.midrange import spread
from provstat.methods.midrange.count_model import LARGEST_SD, fit_counts
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link, to_natural
from provstat.methods.midrange.normal_model import Measurements, fit_measurements
from provstat.methods.midrange.variation import Variation


@dataclass(frozen=True)
class Model:
    indicator: Indicator
    fit: Variation

    @classmethod
    def of(cls, indicator: Indicator) -> "Model":
        data = indicator.data
        if data.is_constant:
            level = float(data.least.any()) if isinstance(data, Counts) else data.values[0]
            return cls(indicator, Variation.none(data.link, level, data.providers))
        if isinstance(data, Measurements):
            return cls(indicator, fit_measurements(data))
        _refuse_all_or_nothing(indicator, data.is_all_or_nothing)
        fit = fit_counts(data, progress.stage("Fitting the model"))
        _refuse_all_or_nothing(indicator, fit.sd >= LARGEST_SD)
        return cls(indicator, fit)

    @property
    def is_constant(self) -> bool:
        return self.indicator.data.is_constant

    def shown(self, on_link: Floats | float) -> Floats:
        return to_natural(self.fit.link, on_link) * self.indicator.units.per

    def true_centiles(self, centiles: list[float], sd: float) -> Floats:
        return spread.true_centiles(self.fit.link, self.fit.mean, sd, centiles)

    @cached_property
    def adjusted(self) -> Floats:
        """Each provider's observed value, moved to the average case mix."""
        if not self.indicator.terms or self.is_constant:
            return self.indicator.observed
        link = self.fit.link
        return to_natural(link, to_link(link, self.indicator.observed) - self._case_mix)

    @property
    def share_real(self) -> float:
        data = self.indicator.data
        if self.is_constant:
            return 0.0
        if isinstance(data, Counts):
            own = spread.empirical_link(data.link, data.sums(data.events), data.sums(data.size))
        else:
            own = to_link(data.link, self.indicator.observed)
        return spread.share_real(self.fit.sd, own - self._case_mix)

    @property
    def intraclass_correlation(self) -> float:
        data, fit = self.indicator.data, self.fit
        if not fit.sd:
            return 0.0
        if isinstance(data, Counts):
            noise = spread.count_noise(fit.link, self.typical_count, fit.sd)
        else:
            noise = fit.patient_sd**2 if data.errors is None else float(np.median(data.errors)) ** 2
        return fit.sd**2 / (fit.sd**2 + noise)

    @property
    def typical_count(self) -> float:
        """The events of a provider of median size at the median rate."""
        return self._typical_size * float(to_natural(self.fit.link, self.fit.mean))

    def chance_range(self, centiles: list[float]) -> Floats:
        """What providers of median size would show, if their true values were all the same."""
        data, fit = self.indicator.data, self.fit
        if self.is_constant:
            return self.true_centiles(centiles, 0.0)
        if isinstance(data, Measurements):
            return self.true_centiles(centiles, float(np.median(data.mean_errors(fit))))
        size = np.array([self._typical_size])
        chance = Chance(float(to_natural(fit.link, fit.mean)), size, fit.link == "logit")
        return np.hstack([chance.quantile(each / 100) / size for each in centiles])

    @cached_property
    def shrunken(self) -> tuple[Floats, Floats, Floats]:
        """Each provider's estimate and its 95% interval, as shown."""
        estimates = self.fit.mean + self.fit.effects
        low, high = normal_interval(estimates, self.fit.shrunken_errors)
        return self.shown(estimates), self.shown(low), self.shown(high)

    @property
    def _typical_size(self) -> float:
        data = self.indicator.data
        if isinstance(data, Measurements):
            return math.nan
        return float(np.quantile(data.sums(data.size), 0.5, method="lower"))

    @cached_property
    def _case_mix(self) -> Floats | float:
        """How far each provider's patients alone would move it from the mean, on the link scale."""
        data, fit = self.indicator.data, self.fit
        if not self.indicator.terms:
            return 0.0
        if isinstance(data, Measurements):
            return to_link(data.link, self.indicator.observed) - data.adjusted_means(fit)
        rates = to_natural(data.link, fit.coefficients[0] + data.covariates @ fit.coefficients[1:])
        expected = data.sums(rates * data.size) / data.sums(data.size)
        highest = 1 - 1e-12 if data.link == "logit" else np.inf
        return to_link(data.link, np.clip(expected, 1e-300, highest)) - fit.mean


def _refuse_all_or_nothing(indicator: Indicator, condition: bool) -> None:
    if condition:
        raise FitError(
            f"'{indicator.units.header}' is all or nothing for nearly every provider, so real "
            "differences cannot be told from chance. Check that `provider` names the providers, "
            "not the patients, and that providers have several patients each."
        )
