"""The counts behind published rates and percentages, recovered from their intervals.

A rate's error grows with the rate, so weighting by published errors favours low values and biases
the average. The size that an interval implies does not depend on the value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from provstat.methods import count_intervals
from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95, standard_error_of_interval

Scale = Literal["natural", "log", "rate", "percentage", "skewed"]
Interval = tuple[Floats, Floats]
Shape = Literal["symmetric", "log", "poisson", "wilson", "clopper_pearson"]

_BINOMIAL: tuple[Shape, ...] = ("wilson", "clopper_pearson")
_EVIDENCE = 9  # a likelihood-ratio statistic of three standard errors
_HIGH = 2 / 3
_SAMPLE = 300  # providers enough to tell the shape of the intervals
_STEPS = 14  # each cuts the error in a size to about a third


def _rate_interval(events: Floats, size: Floats) -> Interval:
    low, high = count_intervals.byar_interval(events)
    return low / size, high / size


_METHODS: dict[Shape, Callable[[Floats, Floats], Interval]] = {
    "poisson": _rate_interval,
    "wilson": count_intervals.wilson_interval,
    "clopper_pearson": count_intervals.exact_binomial_interval,
}


@dataclass(frozen=True)
class Published:
    """(providers,), with no gaps and no error of zero. `whole` is how 100% would be written."""

    values: Floats
    errors: Floats
    interval: Interval | None
    whole: float

    def likely_scale(self, *, marked: bool, named: bool, amount: bool) -> Scale:
        """From the intervals' shape, or else from how the errors grow with the values.

        `marked` says that the values were written as percentages. Values `named` as rates or
        percentages get the benefit of the doubt, and so do those named as an `amount`, like cost.
        """
        shape = self._shape
        if shape in _BINOMIAL or (marked and shape != "poisson" and self.may_be("percentage")):
            return "percentage"
        if shape == "poisson":
            return "rate"
        if not self.may_be("rate"):
            return "natural"
        mean, rate, log = map(self._unexplained, (self.values**0, self.values, self.values**2))
        share = np.inf
        if self.may_be("percentage"):
            share = self._unexplained(self.values * (self.whole - self.values))
        count = min(rate, share)
        if shape == "log":
            return "log" if log <= count else "rate"
        n = len(self.values)
        if amount and not named:
            skewed = not _is_better(mean, log, n)
        else:
            skewed = log < count and _is_better(log, min(mean, count) if named else mean, n)
        if skewed and self.values.min() > 0:
            return "skewed"
        if _is_better(mean, count, n) if named else log < count or not _is_better(count, mean, n):
            return "natural"
        # The two differ little until values near 100%, and only a percentage is kept below it.
        high = self.values.max() > _HIGH * self.whole
        return "rate" if high and _is_better(rate, share, n) else "percentage"

    def may_be(self, scale: Literal["rate", "percentage"]) -> bool:
        most = self.whole if scale == "percentage" else np.inf
        return bool(self.values.min() >= 0 and self.values.max() <= most)

    def sizes(self, scale: Literal["rate", "percentage"]) -> Floats:
        """The exposures, or the totals. Events are these times the value, or times the share."""
        shape, binomial = self._shape, scale == "percentage"
        if self.interval and shape != "symmetric":
            if binomial:
                return self._fitted(shape if shape in _BINOMIAL else "wilson")[0]
            if shape != "log":
                return self._fitted("poisson")[0]
            return standard_error_of_interval(*np.log(self.interval)) ** -2 / self.values
        return self._wald_sizes(binomial=binomial)

    def _wald_sizes(self, *, binomial: bool) -> Floats:
        """A value of zero, which has no such error, is taken to have that of one event."""
        unit = self.whole if binomial else 1
        values, errors = self.values / unit, self.errors / unit
        sizes = np.maximum(values * (1 - values * binomial), errors) / errors**2
        return np.maximum(sizes, float(binomial))

    def _fitted(self, shape: Shape) -> tuple[Floats, Floats]:
        """The sizes at which the method gives intervals of this width, and their midpoints."""
        binomial = shape in _BINOMIAL
        unit, sizes = self.whole if binomial else 1, self._wald_sizes(binomial=binomial)
        for _ in range(_STEPS):
            low, high = _METHODS[shape](self.values / unit * sizes, sizes)
            too_wide = unit * (high - low) / (2 * Z_95 * self.errors)
            sizes = np.maximum(sizes * too_wide ** (4 / 3), float(binomial))
        return sizes, unit * (low + high) / 2

    @cached_property
    def _shape(self) -> Shape:
        """The method that best explains how far each interval leans to one side."""
        if self.interval is None or not self.may_be("rate"):
            return "symmetric"
        rows = np.argsort(self.values)[:: 1 + len(self.values) // _SAMPLE]
        some = Published(self.values[rows], self.errors[rows], None, self.whole)
        low, high = (end[rows] for end in self.interval)
        middles: dict[Shape, Floats] = {"poisson": some._fitted("poisson")[1]}
        if self.interval[0].min() > 0 and self.values.min() > 0:
            middles["log"] = np.hypot(some.values, Z_95 * some.errors)
        if self.may_be("percentage") and self.interval[1].max() <= self.whole:
            middles |= {shape: some._fitted(shape)[1] for shape in _BINOMIAL}

        def misfit(middle: Floats) -> float:
            return float(np.mean(((middle - (low + high) / 2) / some.errors) ** 2))

        best = min(middles, key=lambda shape: misfit(middles[shape]))
        leans = _is_better(misfit(middles[best]), misfit(some.values), len(rows))
        return best if leans else "symmetric"

    def _unexplained(self, variances: Floats) -> float:
        """The variance of the log sizes, if each squared error is one of these over a size."""
        known = (self.values > 0) & (self.values != self.whole)
        if known.sum() < 2:
            return np.inf
        return float(np.var(np.log(variances[known] / self.errors[known] ** 2)))


def _is_better(misfit: float, other: float, count: int) -> bool:
    """Whether one mean squared residual is clearly the smaller."""
    return bool(other > misfit * np.exp(_EVIDENCE / count) + 1e-18)
