"""Expected events, standardised rates, and the funnel that judges them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from provstat.analyses.funnel.fitting import Centre, FunnelFit, fit_funnel
from provstat.analyses.standardise import Standardise
from provstat.analyses.standardise.reading import Events
from provstat.analyses.standardise.regression import Regression, fit_regression
from provstat.inputs.estimates import Estimates
from provstat.inputs.indicator.indicator import Indicator, Units
from provstat.methods.arrays import Bools, Floats, expanded, ratio
from provstat.methods.funnel.expected import equivalent_trials
from provstat.methods.midrange.counts import Counts
from provstat.methods.standardise.direct import FEWEST_EVENTS, direct_rates, event_weights
from provstat.results.comparisons import Comparison, comparison
from provstat.results.fields import Better


@dataclass(frozen=True, kw_only=True)
class Measure:
    """Arrays are (providers,), in the units shown, and NaN with a `reason` where not known.

    `funnel` holds the providers that have a value, if any has. `selected` ones have a value only
    because it is high, so they are not ranked.
    """

    units: Units
    values: Floats
    low: Floats
    high: Floats
    benchmark: float
    reason: list[str]
    funnel: FunnelFit | None
    selected: Bools | np.bool_ = np.False_

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    def judgement(self) -> tuple[Floats, NDArray[np.object_]]:
        """Each provider's side of the funnel, and its reason or else the funnel's."""
        sides, reason = np.full(len(self.values), np.nan), np.array(self.reason, object)
        if self.funnel:
            found, own = self.funnel.comparison(None), reason[self.known]
            sides[self.known] = found.sides
            reason[self.known] = np.where(own == "", found.reason, own)
        return sides, reason


@dataclass(frozen=True)
class Fit:
    """`risks` (rows,) are the rates expected, for one person or unit of time."""

    data: Events
    risks: Floats
    regression: Regression | None

    @cached_property
    def observed(self) -> Floats:
        return self.data.counts.sums(self.data.counts.least)

    @cached_property
    def sizes(self) -> Floats:
        return self.data.counts.sums(self.data.counts.size)

    @cached_property
    def expected(self) -> Floats:
        return self.data.counts.sums(self.risks * self.data.counts.size)

    @property
    def is_share(self) -> bool:
        return self.data.counts.link == "logit"

    @cached_property
    def ratio(self) -> Measure:
        counts, known = self.data.counts, self.expected > 0
        units = Units(self.data.units.header, "ratio", 1.0, percent=False, typical=1.0)
        trials = (
            equivalent_trials(counts, counts.size, self.risks)[known] if self.is_share else None
        )
        ratios = _one_row_each(replace(counts, link="log"), self.observed, self.expected, known)
        effects = self.regression.design_effects[known] if self.regression else None
        indicator = self._indicator(known, ratios, units)
        funnel = self._funnel(replace(indicator, trials=trials, design_effects=effects), 1.0)
        ends = (funnel.values, *funnel.interval) if funnel else np.empty((3, 0))
        values, low, high = (expanded(each, known) for each in ends)
        return Measure(
            units=units,
            values=values,
            low=low,
            high=high,
            benchmark=1.0,
            reason=np.where(known, "", "No events are expected of its case mix").tolist(),
            funnel=funnel,
        )

    @cached_property
    def rate(self) -> Measure:
        """Direct if there is a standard. Otherwise the ratio times the average expected rate."""
        if self.data.standard:
            return self._direct(self.data.standard.weights)
        ratios, units = self.ratio, self.data.units
        average, most = self.expected.sum() / self.sizes.sum(), 1 if self.is_share else np.inf
        values, low, high = (
            np.minimum(each * average, most) * units.per
            for each in (ratios.values, ratios.low, ratios.high)
        )
        benchmark = average * units.per
        return replace(ratios, units=units, values=values, low=low, high=high, benchmark=benchmark)

    @property
    def judged(self) -> Measure:
        return self.rate if self.data.standard else self.ratio

    @property
    def is_alone(self) -> bool:
        """Whether the only provider would be compared with itself."""
        return len(self.sizes) == 1 and self.data.external is None

    def comparison(self, better: Better | None) -> Comparison:
        """A provider with no direct rate is judged by its ratio, or low ones would be missed."""
        measure = self.judged
        sides, reason = measure.judgement()
        if self.is_alone:
            sides[:] = np.nan
            reason[measure.known] = "There is no other provider to compare it with"
        elif self.data.standard and not measure.known.all():
            by_ratio = ~measure.known & self.ratio.known
            sides[by_ratio] = self.ratio.judgement()[0][by_ratio]
            reason[by_ratio] += ", so it is judged by observed against expected events"
        found = comparison(
            measure.units.title,
            measure.units.quantity,
            self.data.providers,
            np.where(measure.selected, np.nan, measure.values),
            better=better,
            sides=sides,
            benchmark=measure.benchmark,
            interval=(measure.low, measure.high),
            size=self.sizes,
            reason=reason,
        )
        return replace(found, estimate=measure.values)

    def _direct(self, weights: Floats) -> Measure:
        counts, strata, per = self.data.counts, self.data.strata, self.data.units.per
        events, sizes, expected = (
            strata.sums(counts.provider, each)
            for each in (counts.least, counts.size, self.risks * counts.size)
        )
        rates = direct_rates(events, expected, sizes, weights)
        known, high = ~np.isnan(rates.rate), np.minimum(rates.high, 1 if self.is_share else np.inf)
        reference = ratio(expected.sum(axis=0), sizes.sum(axis=0))
        target = float(weights @ reference)
        # The funnel takes the plain count that would vary as much if providers did not differ.
        variance = event_weights(sizes, weights) ** 2 * sizes @ self._variance(reference)
        size = ratio(np.full(len(known), self._variance(np.array(target))), variance)
        header = f"{self.data.units.header} (standardised)"
        units = replace(self.data.units, header=header, typical=target)
        values, errors, low, high = (x * per for x in (rates.rate, rates.error, rates.low, high))
        implied = _one_row_each(counts, rates.rate * size, size, known)
        shown = Estimates(values[known], errors[known], (low[known], high[known]))
        indicator = replace(self._indicator(known, implied, units), published=shown)
        empty = (sizes == 0) & (weights > 0)
        reason = [
            f"It has nobody in {strata.names[row.argmax()]}" if row.any() else "" for row in empty
        ]
        cases = {
            f"Fewer than {FEWEST_EVENTS} events": ~known & ~empty.any(axis=1),
            "So few events are expected that its rate may be high by chance": rates.selected,
        }
        return Measure(
            units=units,
            values=values,
            low=low,
            high=high,
            benchmark=target * per,
            reason=np.select(list(cases.values()), list(cases), np.array(reason)).tolist(),
            funnel=self._funnel(indicator, target * per),
            selected=rates.selected,
        )

    def _variance(self, rates: Floats) -> Floats:
        return rates * (1 - rates) if self.is_share else rates

    def _indicator(self, known: Bools, counts: Counts, units: Units) -> Indicator:
        providers = np.array(self.data.providers, object)[known].tolist()
        return Indicator(providers=providers, data=counts, terms=[], units=units, rows=known.sum())

    def _funnel(self, indicator: Indicator, target: float) -> FunnelFit | None:
        if not indicator.providers:
            return None
        centre: Centre = "average" if self.data.external is None else "expected value"
        return replace(fit_funnel(indicator, target=target), centre=centre)


def fit_rates(settings: Standardise, data: Events) -> Fit:
    if settings.covariates:
        regression = fit_regression(settings, data)
        return Fit(data, regression.risks, regression)
    if data.external is not None:
        return Fit(data, data.external, None)
    codes, counts = data.strata.codes, data.counts
    events, sizes = (np.bincount(codes, x).astype(float) for x in (counts.least, counts.size))
    rates = ratio(events, sizes)
    return Fit(data, rates[codes], None)


def _one_row_each(like: Counts, events: Floats, sizes: Floats, known: Bools) -> Counts:
    events, sizes = events[known], sizes[known]
    return Counts(
        np.arange(len(sizes)), np.empty((len(sizes), 0)), like.link, events, events, sizes
    )
