"""Providers placed in a funnel. The tables and the charts both read their flags from here."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from provstat.analyses.funnel import Funnel as Settings
from provstat.errors import InputError
from provstat.inputs.indicator.indicator import Indicator
from provstat.methods import count_intervals
from provstat.methods.arrays import Floats
from provstat.methods.funnel.limits import TAIL_95, TAIL_998, Funnel, Overdispersion, sides
from provstat.methods.intervals import normal_interval
from provstat.methods.midrange.count_model import expected_events
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_natural
from provstat.methods.midrange.normal_model import Measurements, fit_measurements


@dataclass(frozen=True, slots=True)
class Band:
    """Two limits. `sides` is −1, 0 or 1, or NaN where a suppressed count spans a limit."""

    low: Floats
    high: Floats
    sides: Floats


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Arrays are (providers,), in natural units. A value is known to lie within its `bounds`."""

    indicator: Indicator
    funnel: Funnel
    values: Floats
    bounds: tuple[Floats, Floats]
    interval: tuple[Floats, Floats]
    size: Floats
    size_per_patient: float = 1.0
    winsorise: float

    @cached_property
    def overdispersion(self) -> Overdispersion:
        return self.funnel.overdispersion(self.values, self.size, self.winsorise)

    def limits(self, size: Floats, tail: float) -> dict[bool, tuple[Floats, Floats]]:
        """By whether they are widened for overdispersion."""
        exact = self.funnel.limits(size, tail)
        wide = self.funnel.widened(exact, size, tail, self.overdispersion.variance)
        return {False: exact, True: wide}

    @cached_property
    def bands(self) -> dict[tuple[float, bool], Band]:
        """By tail, and by whether they are widened for overdispersion."""
        bands = {}
        for tail in (TAIL_95, TAIL_998):
            for widened, limits in self.limits(self.size, tail).items():
                least, most = (sides(bound, limits) for bound in self.bounds)
                bands[tail, widened] = Band(*limits, np.where(least == most, least, np.nan))
        return bands


def compare(settings: Settings, indicator: Indicator) -> Comparison:
    data = indicator.data
    if isinstance(data, Measurements):
        return _compare_measurements(settings, indicator, data)
    if indicator.terms and not data.is_constant:
        indicator, data = _standardised(indicator, data)
    least, most, size = map(data.sums, (data.least, data.most, data.size))
    pooled = data.pooled_rate
    if (most > least).any():
        pooled = float(expected_events(data).sum() / size.sum())
    target = _target(settings, indicator, pooled)
    return Comparison(
        indicator=indicator,
        funnel=Funnel("proportion" if data.link == "logit" else "rate", target),
        values=indicator.observed,
        bounds=(least / size, most / size),
        interval=_count_interval(data.link, settings.intervals, least, size),
        size=size,
        winsorise=settings.winsorise,
    )


def _standardised(indicator: Indicator, data: Counts) -> tuple[Indicator, Counts]:
    """Each provider's events, against those that its case mix leads one to expect."""
    ratios = replace(data.pooled(), link="log", size=np.maximum(expected_events(data), 1e-9))
    units = replace(indicator.units, kind="ratio", percent=False, typical=1.0)
    return replace(indicator, data=ratios, units=units), ratios


def _count_interval(link: str, method: str, events: Floats, size: Floats) -> tuple[Floats, Floats]:
    if link == "logit" and method == "exact":
        return count_intervals.exact_binomial_interval(events, size)
    if link == "logit":
        return count_intervals.wilson_interval(events, size)
    if method == "exact":
        low, high = count_intervals.exact_poisson_interval(events)
    else:
        low, high = count_intervals.byar_interval(events)
    return low / size, high / size


def _compare_measurements(
    settings: Settings, indicator: Indicator, data: Measurements
) -> Comparison:
    if settings.intervals == "exact":
        raise InputError("`intervals` is for counts of events. Leave it out.")
    if data.is_constant:
        raise InputError(f"{indicator.sameness()}, so a funnel has no width. Check `score`.")
    fit = fit_measurements(data)
    means, errors = data.adjusted_means(fit), data.mean_errors(fit)
    average = float(to_natural(data.link, np.average(means, weights=errors**-2)))
    values, (low, high) = to_natural(data.link, means), normal_interval(means, errors)
    target = _target(settings, indicator, average)
    return Comparison(
        indicator=indicator,
        funnel=Funnel("lognormal" if data.link == "log" else "normal", target),
        values=values,
        bounds=(values, values),
        interval=(to_natural(data.link, low), to_natural(data.link, high)),
        size=errors**-2,
        size_per_patient=fit.patient_sd**-2 if data.errors is None else 1.0,
        winsorise=settings.winsorise,
    )


def _target(settings: Settings, indicator: Indicator, average: float) -> float:
    if settings.target is None:
        return average
    target, link = settings.target / indicator.units.per, indicator.data.link
    if link != "identity" and not 0 < target < (1 if link == "logit" else np.inf):
        raise InputError(
            f"`target` cannot be {settings.target:g}. Give it in the units shown, in which the "
            f"average is {average * indicator.units.per:.4g}."
        )
    return target
