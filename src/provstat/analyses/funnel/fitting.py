"""Providers placed in a funnel. The tables and the charts both read their flags from here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from provstat.errors import InputError, listing
from provstat.inputs.indicator.indicator import Indicator
from provstat.methods import count_intervals
from provstat.methods.arrays import Floats
from provstat.methods.funnel.expected import equivalent_trials, expected_rates
from provstat.methods.funnel.limits import (
    Funnel,
    Kind,
    Limits,
    ShmiFunnel,
    sides,
    tail_of,
)
from provstat.methods.funnel.overdispersion import Overdispersion
from provstat.methods.funnel.scores import own_reach, skewness
from provstat.methods.funnel.suppressed import imputed_counts
from provstat.methods.intervals import normal_interval
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_natural
from provstat.methods.midrange.normal_model import Measurements, fit_measurements
from provstat.results.comparisons import Comparison, comparison
from provstat.results.fields import Better

LEVELS = (95.0, 99.8)

Centre = Literal["average", "overall figure", "target", "expected value"]

_SAME_CENTRE = 1e-6


class Level(NamedTuple):
    """Names a pair of limits, such as the 99.8% ones widened for overdispersion."""

    percent: float
    widened: bool


@dataclass(frozen=True, slots=True)
class Band:
    """Two limits. `sides` is −1, 0 or 1, or NaN where a suppressed count spans a limit."""

    low: Floats
    high: Floats
    sides: Floats


@dataclass(frozen=True, kw_only=True)
class FunnelFit:
    """Arrays are (providers,), before `units.per`. A value is known to lie within its `bounds`."""

    indicator: Indicator
    funnel: Funnel
    values: Floats
    bounds: Limits
    interval: Limits
    size: Floats
    centre: Centre = "average"
    levels: Sequence[float] = LEVELS
    winsorise: float = 0.1

    @property
    def benchmark(self) -> float:
        """The centre, in the units shown."""
        return self.funnel.target * self.indicator.units.per

    @property
    def is_shmi(self) -> bool:
        return isinstance(self.funnel, ShmiFunnel)

    @property
    def deciding(self) -> Level:
        """The limits that verdicts follow. The NHS bands its SHMI by the inner widened ones."""
        return Level(min(self.levels), True) if self.is_shmi else Level(max(self.levels), False)

    @property
    def widened_sides(self) -> Floats:
        """Who is unusual even among providers that really differ: as for `Band.sides`."""
        return self.bands[Level(max(self.levels), True)].sides

    @cached_property
    def overdispersion(self) -> Overdispersion:
        data = self.indicator.data
        found = self.funnel.overdispersion(self.imputed, self.size, self.winsorise)
        if isinstance(data, Counts) or data.least_errors is None:
            return found
        # Cautious errors would hide real variation, and so narrow the widened limits.
        bold = self.funnel.overdispersion(self.imputed, data.least_errors**-2, self.winsorise)
        return replace(bold, phi=found.phi)

    @cached_property
    def bands(self) -> dict[Level, Band]:
        """The outermost first."""
        bands = {}
        for percent in sorted(self.levels, reverse=True):
            plain = self.funnel.limits(self.size, tail_of(percent))
            for widened, limits in [(False, plain), (True, self._widen(plain, self.size, percent))]:
                least, most = (sides(bound, limits) for bound in self.bounds)
                known = np.where(least == most, least, np.nan)
                bands[Level(percent, widened)] = Band(*limits, known)
        return bands

    def limits(self, size: Floats, level: Level) -> Limits:
        """For providers of any size. Not for a funnel with `trials`, which needs more than that."""
        plain = self.funnel.limits(size, tail_of(level.percent))
        return self._widen(plain, size, level.percent) if level.widened else plain

    def outside(self, level: Level) -> tuple[int, int]:
        """How many providers are below the limits, and how many above."""
        found = self.bands[level].sides
        return int((found == -1).sum()), int((found == 1).sum())

    def comparison(self, better: Better | None) -> Comparison:
        units, hidden = self.indicator.units, self.indicator.hidden
        low, high = (end * units.per + hidden for end in self.interval)
        return comparison(
            units.title,
            units.quantity,
            self.indicator.providers,
            self.values * units.per + hidden,
            better=better,
            sides=self.bands[self.deciding].sides,
            benchmark=self.benchmark,
            interval=(low, high),
            size=self.indicator.sizes,
            reason=self._reasons(),
        )

    @cached_property
    def imputed(self) -> Floats:
        """The values, with stand-ins for any that are suppressed."""
        data = self.indicator.data
        if self.is_shmi or isinstance(data, Measurements) or (data.least == data.most).all():
            return self.values
        least, most = (np.round(end * self.size, 6) for end in self.bounds)
        return imputed_counts(least, most, self.size, data.link) / self.size

    def _reasons(self) -> object:
        flagged, (low, high) = np.abs(self.bands[self.deciding].sides) == 1, self.interval
        cases = {
            "Its count is suppressed": np.isnan(self.indicator.hidden),
            f"Its own interval includes the {self.centre}": (
                flagged & (low < self.funnel.target) & (self.funnel.target < high)
            ),
            "Within the usual differences between providers": (
                flagged & (self.widened_sides == 0) & (not self.is_shmi)
            ),
        }
        return np.select(list(cases.values()), list(cases), "")

    def _widen(self, plain: Limits, size: Floats, percent: float) -> Limits:
        theirs = self.centre == "average"
        spread = self.funnel.spread(self.overdispersion, self.imputed, self.size, is_average=theirs)
        return self.funnel.widened(plain, size, tail_of(percent), spread)


def fit_funnel(
    indicator: Indicator,
    *,
    target: float | None = None,
    levels: Sequence[float] = LEVELS,
    winsorise: float = 0.1,
    exact_intervals: bool = False,
    shmi: bool = False,
) -> FunnelFit:
    """One indicator's funnel, with no tables or charts. `target` is in the units shown.

    Without a target, the centre is the file's own overall row, or else the providers' average.
    """
    data = indicator.data
    if isinstance(data, Measurements):
        fit = _of_measurements(indicator, data)
    else:
        fit = _of_counts(indicator, data, exact=exact_intervals)
    fit = replace(fit, interval=_published_interval(fit), levels=levels, winsorise=winsorise)
    if shmi:
        _check_shmi(fit)
        return replace(fit, funnel=ShmiFunnel("rate", 1.0), centre="expected value")
    if target is not None:
        return _centred(fit, _checked_target(fit, target), "target")
    overall = indicator.overall
    if overall is None or np.isclose(overall, fit.funnel.target, rtol=_SAME_CENTRE, atol=0):
        return fit
    return _centred(fit, overall, "overall figure")


def _centred(fit: FunnelFit, target: float, centre: Centre) -> FunnelFit:
    return replace(fit, funnel=replace(fit.funnel, target=target), centre=centre)


def _of_counts(indicator: Indicator, data: Counts, *, exact: bool) -> FunnelFit:
    values = indicator.observed
    if indicator.terms and not data.is_constant:
        indicator, data = _standardised(indicator, data)
        values = data.events / data.size
    least, most, size = map(data.sums, (data.least, data.most, data.size))
    pooled, trials = data.pooled_rate, indicator.trials
    if (most > least).any():
        pooled = float(np.average(expected_rates(data), weights=data.size))
    if (effects := indicator.design_effects) is not None:
        least, most, size = least / effects, most / effects, size / effects
        trials = None if trials is None else trials / effects
    if data.link == "logit":
        low, high = _binomial_interval(least, size, exact=exact)
    elif trials is not None:
        enough = np.maximum(trials, least)
        low, high = (x * enough / size for x in _binomial_interval(least, enough, exact=exact))
    else:
        method = count_intervals.exact_poisson_interval if exact else count_intervals.byar_interval
        low, high = (end / size for end in method(least))
    if (small := (data.most > data.least) & (data.least <= 1)).any():
        # One that expects a suppressed count is shown only because its count is high.
        fewest = data.most[small].max() + 1
        selected = (least >= fewest) & (pooled * size < fewest)
        truncated = count_intervals.truncated_lower_limit(least[selected], fewest)
        low[selected] = np.minimum(low[selected], truncated / size[selected])
    return FunnelFit(
        indicator=indicator,
        funnel=Funnel("proportion" if data.link == "logit" else "rate", pooled, trials),
        values=values,
        bounds=(least / size, most / size),
        interval=(low, high),
        size=size,
    )


def _binomial_interval(events: Floats, total: Floats, *, exact: bool) -> Limits:
    method = count_intervals.exact_binomial_interval if exact else count_intervals.wilson_interval
    return method(events, total)


def _standardised(indicator: Indicator, data: Counts) -> tuple[Indicator, Counts]:
    """Each provider's events, against those that its case mix leads one to expect."""
    rates = expected_rates(data)
    expected = np.maximum(data.sums(rates * data.size), 1e-9)
    trials = equivalent_trials(data, data.size, rates) if data.link == "logit" else indicator.trials
    units = replace(indicator.units, kind="ratio", percent=False, typical=1.0)
    if indicator.published:  # kept in its own units, as the ratio times the average
        expected, units = expected / data.pooled_rate, indicator.units
    ratios = replace(data.pooled(), link="log", size=expected)
    return replace(indicator, data=ratios, units=units, trials=trials), ratios


def _of_measurements(indicator: Indicator, data: Measurements) -> FunnelFit:
    if data.is_constant:
        raise InputError(f"{indicator.sameness()}, so a funnel has no width. Check `score`.")
    fit = fit_measurements(data, tested=False)
    means, errors = data.adjusted_means(fit), data.mean_errors(fit)
    if data.errors is None:
        scores = data.values - data.covariates @ fit.coefficients[1:]
        residuals = scores - data.repeated(data.sums(scores) / data.sizes)
        of_patients = skewness(data, residuals)
        below, above = own_reach(data, scores, residuals, of_patients)
        low, high = means - below, means + above
        freedom, skew = float(len(scores) - data.providers), of_patients / fit.patient_sd
    else:
        (low, high), freedom, skew = normal_interval(means, errors), np.inf, 0.0
    values = to_natural(data.link, means)
    average = float(to_natural(data.link, np.average(means, weights=errors**-2)))
    if indicator.scale == "skewed":  # the mean of means, where ratios have a geometric mean
        average = float(np.average(values, weights=errors**-2))
    kind: Kind = "lognormal" if data.link == "log" else "normal"
    return FunnelFit(
        indicator=indicator,
        funnel=Funnel(kind, average, freedom=freedom, skew=skew),
        values=values,
        bounds=(values, values),
        interval=(to_natural(data.link, low), to_natural(data.link, high)),
        size=errors**-2,
    )


def _published_interval(fit: FunnelFit) -> Limits:
    """A published interval is shown as it was, unless covariates have moved its value."""
    published = fit.indicator.published
    if not published or not published.interval or fit.indicator.terms:
        return fit.interval
    low, high = (end / fit.indicator.units.per for end in published.interval)
    return low, high


def _checked_target(fit: FunnelFit, target: float) -> float:
    per, link = fit.indicator.units.per, fit.indicator.data.link
    if link != "identity" and not 0 < target / per < (1 if link == "logit" else np.inf):
        raise InputError(
            f"`target` cannot be {target:g}. Give it in the units shown, in which the average is "
            f"{fit.benchmark:.4g}."
        )
    return target / per


def _check_shmi(fit: FunnelFit) -> None:
    if fit.indicator.units.kind != "ratio":
        raise InputError("method=shmi compares deaths with those expected. Give `expected`.")
    if (none := fit.values == 0).any():
        raise InputError(
            "method=shmi takes the log of each ratio, which needs some events, and there are none "
            f"for {listing(np.array(fit.indicator.providers)[none])}. Leave `method` out."
        )
