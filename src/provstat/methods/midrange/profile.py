"""The profile likelihood of one parameter: its maximum and its 95% interval."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from provstat.errors import FitError
from provstat.methods.arrays import Floats
from provstat.methods.intervals import Z_95
from provstat.methods.newton import LONG_STEP, damped_inverse

_MOST_STEPS = 200
_STEPS_BEFORE_BISECTION = 25
NEGLIGIBLE_ERROR = 1e-5  # in log-likelihood
_JOINT_STEPS = 8
_CLOSE = 1e-4  # of the parameter's size; what is left after a step this short is its square
NO_CONVERGENCE = (
    "The model did not converge. Check for impossible values, and try fewer covariates."
)


@dataclass(frozen=True, slots=True)
class Surface:
    """A log-likelihood and its derivatives. The profiled parameter comes last."""

    value: float
    gradient: Floats
    hessian: Floats

    @staticmethod
    def total(parts: "Iterable[Surface]") -> "Surface":
        """Adds into the first part's arrays."""
        first = next(parts := iter(parts))
        value, gradient, hessian = first.value, first.gradient, first.hessian
        for part in parts:
            value += part.value
            gradient += part.gradient
            hessian += part.hessian
        return Surface(value, gradient, hessian)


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

    def moved(self, step: float) -> "Point":
        """By a step short enough for the profile to be quadratic."""
        return replace(
            self,
            at=self.at + step,
            value=self.value + step * (self.slope + step * self.curvature / 2),
            slope=self.slope + step * self.curvature,
            others=self.others + _shortened(self.drift * step),
        )


Likelihood = Callable[[Floats, float], Surface]


class Profile:
    """Each point starts from the one before, so that most cost one evaluation."""

    def __init__(self, surface: Likelihood, start: Floats | Point) -> None:
        self._surface, self._last = surface, start

    def point(self, at: float) -> Point:
        self._last = best_others(self._surface, self._predicted(at), at)
        return self._last

    def maximum(self, start: float, low: float, high: float) -> Point:
        """The nearest maximum between the bounds."""
        size = abs(start) if low >= 0 else 1.0
        if peak := self._by_newton(start, low, high, size):
            self._last = peak
            return peak

        def descent(at: float) -> tuple[float, float, float]:
            point = self.point(at)
            return -point.slope, -point.curvature, _CLOSE * size

        return self.point(_root(descent, start, low, high, size))

    def limit(self, peak: Point, bound: float, highest: float, critical: float = Z_95) -> float:
        """The end of the 95% interval between a peak and the bound, or else the bound.

        There, the root of the likelihood-ratio statistic is `critical`.
        """
        side = math.copysign(1.0, bound - peak.at)
        reach = critical / math.sqrt(max(-peak.curvature, critical**2))

        def excess(at: float) -> tuple[float, float, float]:
            point = self.point(at)
            z = math.sqrt(max(2 * (highest - point.value), 1e-12))
            slope = -point.slope / z
            bend = -(point.curvature + slope**2) / z
            # Halley's correction leaves an error of the third order, so a longer step can be last.
            correction = (z - critical) * bend / (2 * slope**2) if slope else math.inf
            tolerance = reach * (0.04 if abs(correction) < 0.003 else 1e-3)
            slope *= 1 - correction if abs(correction) < 0.5 else 1
            return side * (z - critical), side * slope, tolerance

        self._last = peak
        low, high = sorted([peak.at, bound])
        return _root(excess, min(max(peak.at + side * reach, low), high), low, high, reach)

    def _predicted(self, at: float) -> Floats:
        last = self._last
        return last.moved(at - last.at).others if isinstance(last, Point) else last

    def _by_newton(self, at: float, low: float, high: float, size: float) -> Point | None:
        """In every parameter at once. None unless each step is short and leads uphill."""
        others, before = self._predicted(at), -math.inf
        for _ in range(_JOINT_STEPS):
            here = self._surface(others, at)
            point, error = _quadratic(here, others, at)
            if here.value < before - NEGLIGIBLE_ERROR or not point.curvature < 0:
                break
            step = -point.slope / point.curvature
            if low >= 0 and abs(step) < at / 2:  # the likelihood is nearer quadratic in log SD
                step = at * math.expm1(step / (at - step))
            if abs(step) > size / 2 or not low < at + step < high:
                break
            point = point.moved(step)
            if abs(step) < _CLOSE * size and error < NEGLIGIBLE_ERROR / 10:
                return point
            others, at, before = point.others, point.at, here.value
        return None


def best_others(
    surface: Likelihood, others: Floats, at: float, tolerance: float | None = None
) -> Point:
    """Newton's method. The last step is small enough to take without evaluating it.

    Unlike `newton.maximise`, it stops on the error in the log-likelihood, because a category with
    no events has a coefficient that never settles.
    """
    here = surface(others, at)
    for _ in range(_MOST_STEPS):
        point, error = _quadratic(here, others, at)
        if error <= (tolerance or NEGLIGIBLE_ERROR):
            return point
        for share in 0.25 ** np.arange(8):
            moved = others + share * (point.others - others)
            if (there := surface(moved, at)).value > here.value:
                others, here = moved, there
                break
        else:  # the error of quadrature hides what little gain is left
            return replace(point, value=here.value, slope=here.gradient[-1], others=others)
    raise FitError(NO_CONVERGENCE)


def _quadratic(here: Surface, others: Floats, at: float) -> tuple[Point, float]:
    """The profile, were the surface quadratic, and about how far out its value could be."""
    covariance = damped_inverse(-here.hessian[:-1, :-1], here.gradient[:-1])
    step, cross = covariance @ here.gradient[:-1], here.hessian[-1, :-1]
    gains, drift = step * here.gradient[:-1] / 2, covariance @ cross
    point = Point(
        at=at,
        value=here.value + float(gains.sum()),
        slope=here.gradient[-1] + cross @ step,
        curvature=here.hessian[-1, -1] + cross @ drift,
        others=others + _shortened(step),
        covariance=covariance,
        drift=drift,
    )
    # The curvature changes in proportion to the step.
    return point, float(np.abs(gains) @ np.minimum(10 * np.abs(step), 1))


def _shortened(step: Floats) -> Floats:
    return step * (LONG_STEP / float(np.abs(step).max(initial=LONG_STEP)))


def _root(
    rising: Callable[[float], tuple[float, float, float]],
    at: float,
    low: float,
    high: float,
    reach: float,
) -> float:
    """Where a function rises through zero, or else the nearer bound.

    The function returns its value, its slope, and the longest step that can be the last.
    Newton's method, with bisection for any step that would leave the bracket, or if it is slow.
    """
    untried = {low, high}
    for steps in range(_MOST_STEPS):
        value, slope, tolerance = rising(at)
        slope = slope if steps < _STEPS_BEFORE_BISECTION else 0.0
        untried.discard(at)
        low, high = (at, high) if value < 0 else (low, at)
        if high - low < reach * 1e-7:
            return at
        # On a plateau that ends at a bound, halving would never reach it.
        blind = (high - low) * (0.5 if high - low > reach / 10 else 2)
        step = -value / slope if slope > 0 else math.copysign(blind, -value)
        if slope > 0 and abs(step) < tolerance:
            return min(max(at + step, low), high)
        at += math.copysign(min(abs(step), max(abs(at), reach)), step)
        if not low < at < high:
            bound = high if step > 0 else low
            at = bound if bound in untried else (low + high) / 2
    raise FitError(NO_CONVERGENCE)
