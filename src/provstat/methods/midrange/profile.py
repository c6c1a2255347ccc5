"""The profile likelihood of one parameter: its maximum and its 95% interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from provstat.errors import FitError
from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95
from provstat.methods.newton import uphill_inverse

_MOST_STEPS = 200
_STEPS_BEFORE_BISECTION = 25
_LONGEST_STEP = 2.0
_NEGLIGIBLE_GAIN = 1e-5
_NO_CONVERGENCE = (
    "The model did not converge. Check for impossible values, and try fewer covariates."
)


@dataclass(frozen=True, slots=True)
class Surface:
    """A log-likelihood and its derivatives. The profiled parameter comes last."""

    value: float
    gradient: Floats
    hessian: Floats

    @staticmethod
    def total(parts: "list[Surface]") -> "Surface":
        return Surface(
            sum(part.value for part in parts),
            np.sum([part.gradient for part in parts], axis=0),
            np.sum([part.hessian for part in parts], axis=0),
        )


@dataclass(frozen=True, slots=True)
class Point:
    """The profile at one value, with the `others` parameters at their best."""

    at: float
    value: float
    slope: float
    curvature: float
    others: Floats
    covariance: Floats  # of the others
    drift: Floats  # how the others move with the profiled parameter


class Profile:
    """Each point starts from the one before, so that most cost one evaluation."""

    def __init__(self, surface: Callable[[Floats, float], Surface], start: Floats) -> None:
        self._surface = surface
        self._start = start
        self._last: Point | None = None

    def point(self, at: float) -> Point:
        start = self._start
        if self._last is not None:
            start = self._last.others + _shortened(self._last.drift * (at - self._last.at))
        self._last = self._maximise_others(start, at)
        return self._last

    def maximum(self, start: float, low: float, high: float) -> Point:
        """The nearest maximum between the bounds."""

        def descent(at: float) -> tuple[float, float]:
            point = self.point(at)
            return -point.slope, -point.curvature

        size = abs(start) if low >= 0 else 1.0
        return self.point(_root(descent, start, low, high, size, tolerance=1e-4 * size))

    def limit(self, peak: Point, bound: float, highest: float) -> float:
        """The end of the 95% interval between a peak and the bound, or else the bound."""
        side = math.copysign(1.0, bound - peak.at)

        def excess(at: float) -> tuple[float, float]:
            point = self.point(at)
            z = math.sqrt(max(2 * (highest - point.value), 1e-12))
            return side * (z - Z_95), -side * point.slope / z

        self._last = peak
        reach = Z_95 / math.sqrt(max(-peak.curvature, Z_95**2))
        low, high = sorted([peak.at, bound])
        start = min(max(peak.at + side * reach, low), high)
        return _root(excess, start, low, high, reach, tolerance=1e-3 * reach)

    def _maximise_others(self, others: Floats, at: float) -> Point:
        """Newton's method. The last step is small enough to take without evaluating it.

        Unlike `newton.maximise`, it stops on the gain, because a category with no events has a
        coefficient that never settles.
        """
        here = self._surface(others, at)
        for _ in range(_MOST_STEPS):
            covariance = uphill_inverse(-here.hessian[:-1, :-1])
            step = covariance @ here.gradient[:-1]
            gain = step @ here.gradient[:-1] / 2
            better = self._uphill(others, step, at, here) if gain > _NEGLIGIBLE_GAIN else None
            if better is None:
                step = step if gain <= _NEGLIGIBLE_GAIN else 0 * step
                cross = here.hessian[-1, :-1]
                return Point(
                    at=at,
                    value=here.value + float(step @ here.gradient[:-1]) / 2,
                    slope=here.gradient[-1] + cross @ step,
                    curvature=here.hessian[-1, -1] + cross @ covariance @ cross,
                    others=others + _shortened(step),
                    covariance=covariance,
                    drift=covariance @ cross,
                )
            others, here = better
        raise FitError(_NO_CONVERGENCE)

    def _uphill(
        self, others: Floats, step: Floats, at: float, here: Surface
    ) -> tuple[Floats, Surface] | None:
        """None where the error of quadrature hides what little gain is left."""
        for share in 0.25 ** np.arange(8):
            moved = others + share * _shortened(step)
            there = self._surface(moved, at)
            if there.value > here.value:
                return moved, there
        return None


def _shortened(step: Floats) -> Floats:
    return step * (_LONGEST_STEP / float(np.abs(step).max(initial=_LONGEST_STEP)))


def _root(
    rising: Callable[[float], tuple[float, float]],
    at: float,
    low: float,
    high: float,
    reach: float,
    tolerance: float,
) -> float:
    """Where a function that returns (value, slope) rises through zero, or else the nearer bound.

    Newton's method, with bisection for any step that would leave the bracket, or if it is slow.
    """
    untried = {low, high}
    for steps in range(_MOST_STEPS):
        value, slope = rising(at)
        slope = slope if steps < _STEPS_BEFORE_BISECTION else 0.0
        untried.discard(at)
        low, high = (at, high) if value < 0 else (low, at)
        if high - low < tolerance * 1e-3:
            return at
        step = -value / slope if slope > 0 else math.copysign((high - low) / 2, -value)
        if slope > 0 and abs(step) < tolerance:
            return min(max(at + step, low), high)
        at += math.copysign(min(abs(step), max(abs(at), reach)), step)
        if not low < at < high:
            bound = high if step > 0 else low
            at = bound if bound in untried else (low + high) / 2
    raise FitError(_NO_CONVERGENCE)
