"""A funnel's limits, with and without an allowance for overdispersion."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtr, stdtrit

from provstat.methods.arrays import Floats, Ints
from provstat.methods.funnel import overdispersion
from provstat.methods.funnel.exact import Chance
from provstat.methods.funnel.overdispersion import Overdispersion

Limits = tuple[Floats, Floats]
Kind = Literal["proportion", "rate", "normal", "lognormal"]

# For each provider but one. With 1, Student's t counts the doubt about τ twice over, because the
# provider that is judged also helps to set τ. The calibration benchmark supports 2.
_FREEDOM = 2
_SURE = 1 - 1e-9


@dataclass(frozen=True, slots=True)
class Spread:
    """The variance of true values round the target, and the degrees of freedom behind it.

    Normal log rates or log odds are skewed on the z-scores' scale, by that scale's `curvature`.
    The providers' own centre lies `offset` above the target.
    """

    variance: float
    freedom: float = np.inf
    curvature: float = 0.0
    offset: float = 0.0


@dataclass(frozen=True, slots=True)
class Funnel:
    """Values and the target are in natural units.

    A provider's `size` is its total, its exposure, or for normal values the precision 1 / error².
    `trials` (providers,) make a ratio's events binomial. `freedom` is that of an estimated error.
    A mean of skewed scores has the skewness `skew` / √size.
    """

    kind: Kind
    target: float
    trials: Floats | None = None
    freedom: float = np.inf
    skew: float = 0.0

    @property
    def is_of_counts(self) -> bool:
        return self.kind in ("proportion", "rate")

    def limits(self, size: Floats, tail: float) -> Limits:
        if not self.is_of_counts:
            reach = -stdtrit(self.freedom, tail) * np.sqrt(self.variances(size))
            return self._round_target(size, *long_side(reach, self._stretch(size, tail)))
        fewest, most = self._chance(size).limits(tail)
        return fewest / size, most / size

    def widened(self, limits: Limits, size: Floats, tail: float, spread: Spread) -> Limits:
        """The limits with a variance between providers added. They never get narrower."""
        if spread.variance == 0:
            return limits
        variances = self.variances(size) + spread.variance
        reach = -stdtrit(spread.freedom, tail) * np.sqrt(variances)
        # Cornish and Fisher's terms for the skewness of true rates, from their mean, and of chance.
        of_truth = max(ndtri(tail) ** 2 / 2 - 1, 0) * spread.curvature * spread.variance**2
        of_chance = self._stretch(size, tail) * self.variances(size)
        below, above = long_side(reach, (of_truth + of_chance) / variances)
        offset = spread.offset
        low, high = self._round_target(size, below - min(offset, 0), above + max(offset, 0))
        # Counts bunch on the short side, so it has half an event's correction for continuity.
        if spread.curvature > 0:
            low = np.maximum(low - 0.5 / size, 0)
        elif spread.curvature < 0 and self.kind == "proportion":
            high = np.minimum(high + 0.5 / size, 1)
        return np.minimum(low, limits[0]), np.maximum(high, limits[1])

    def z_scores(self, values: Floats, size: Floats) -> Floats:
        """On the scale where chance has the same variance at any value."""
        return self._distances(values, size) / np.sqrt(self.variances(size))

    def p_values(self, values: Floats, size: Floats) -> Floats:
        if not self.is_of_counts:
            z = self.z_scores(values, size)
            # The limits' stretch undone: |z| = t + a(t² − 1), on the long side and beyond 1.
            a = np.maximum(np.sign(z) * self.skew, 0) / np.sqrt(size) / 6 * (np.abs(z) > 1)
            t = 2 * (np.abs(z) + a) / (1 + np.sqrt(1 + 4 * a * (np.abs(z) + a)))
            return np.asarray(2 * stdtr(self.freedom, -t))
        return self._chance(size).p_values(np.round(values * size, 6))

    def overdispersion(self, values: Floats, size: Floats, winsorise: float) -> Overdispersion:
        """About the providers' own centre, whatever the target.

        With only an event or two each, transformed z-scores vary too much even by chance.
        Pearson's do not, so they too must show an excess.
        """
        own = replace(self, target=float(np.average(values, weights=size)))
        stabilised = own._stabilised(own.target) + own._distances(values, size)
        found = overdispersion.winsorised(stabilised, own.variances(size), winsorise)
        if found.variance and self.is_of_counts:
            pearson = own._chance(size).residuals(values * size)
            phi = overdispersion.mean_square(pearson, winsorise)
            return found if phi > 1 - 1 / len(size) else Overdispersion(phi, 0.0)
        return found

    def spread(
        self, found: Overdispersion, values: Floats, size: Floats, *, is_average: bool
    ) -> Spread:
        """A giant can pull the average away from the others, which is no fault of theirs."""
        curvature = 0.0
        if found.variance and self.is_of_counts:
            mean = float(np.average(values, weights=size))
            share = mean * (self.kind == "proportion")
            curvature = (1 - 2 * share) / np.sqrt(mean * (1 - share))
            if self.trials is not None:  # a ratio of common events has a ceiling
                risk = min(mean * size.sum() / self.trials.sum(), _SURE)
                curvature *= (1 - (2 if self._is_near_ceiling(size) else 3) * risk) / (1 - risk)
        offset = is_average * float(found.centre - self._stabilised(self.target))
        return Spread(found.variance, _FREEDOM * (len(size) - 1), curvature, offset)

    def variances(self, size: Floats) -> Floats:
        """By chance, on the scale of the z-scores."""
        return (0.25 if self.is_of_counts else 1.0) * (1 - self._risks(size)) / size

    def _stretch(self, size: Floats, tail: float) -> Floats:
        """Cornish and Fisher's term for a mean of skewed scores."""
        return np.asarray(self.skew / size * max(stdtrit(self.freedom, tail) ** 2 - 1, 0) / 6)

    def _distances(self, values: Floats, size: Floats) -> Floats:
        """From the target, on the scale of the z-scores."""
        if self._is_near_ceiling(size):
            risks, centre, slope = self._as_proportions(size)
            return (_angle(np.minimum(values / self.target * risks, 1)) - centre) / slope
        return self._stabilised(values) - self._stabilised(self.target)

    def _round_target(self, size: Floats, below: Floats, above: Floats) -> Limits:
        low, high = self._restored(self._stabilised(self.target) + np.array([-below, above]))
        if self._is_near_ceiling(size):  # not above, where events can outnumber the `trials`
            risks, centre, slope = self._as_proportions(size)
            low = _proportion(centre - slope * below) * self.target / risks
        return low, high

    def _is_near_ceiling(self, size: Floats) -> bool:
        """Whether most patients have a ratio's event, so that its square root is too skewed."""
        return self.trials is not None and 2 * self.target * size.sum() > self.trials.sum()

    def _as_proportions(self, size: Floats) -> tuple[Floats, Floats, Floats]:
        """Each provider's risk at the target, its angle, and that angle's slope by √ratio."""
        risks = np.asarray(self._risks(size))
        return risks, _angle(risks), np.sqrt(risks / (1 - risks) / self.target)

    def _chance(self, size: Floats) -> Chance:
        if self.trials is None:
            return Chance(self.target, size, binomial=self.kind == "proportion")
        return Chance(self._risks(size), self.trials, binomial=True)

    def _risks(self, size: Floats) -> Floats | float:
        return 0.0 if self.trials is None else np.minimum(self.target * size / self.trials, _SURE)

    def _stabilised(self, values: Floats | float) -> Floats:
        values = np.asarray(values)
        if self.kind == "proportion":
            return _angle(values)
        if self.kind == "rate":
            return np.sqrt(values)
        return np.log(values) if self.kind == "lognormal" else values

    def _restored(self, values: Floats) -> Floats:
        if self.kind == "proportion":
            return _proportion(values)
        if self.kind == "rate":
            return np.maximum(values, 0) ** 2
        return np.exp(np.minimum(values, 700)) if self.kind == "lognormal" else values


@dataclass(frozen=True, slots=True)
class ShmiFunnel(Funnel):
    """The limits that the NHS publishes with its summary hospital-level mortality indicator."""

    def limits(self, size: Floats, tail: float) -> Limits:
        return gammaincinv(size, tail) / size, gammaincinv(size + 1, 1 - tail) / size

    def widened(self, limits: Limits, size: Floats, tail: float, spread: Spread) -> Limits:
        reach = -ndtri(tail) * np.sqrt(1 / size + spread.variance)
        return np.exp(-reach), np.exp(reach)

    def z_scores(self, values: Floats, size: Floats) -> Floats:
        return np.sqrt(size) * np.log(values)

    def overdispersion(self, values: Floats, size: Floats, winsorise: float) -> Overdispersion:
        return overdispersion.trimmed(np.log(values), 1 / size)


def long_side(reach: Floats, stretch: Floats) -> Limits:
    """How far to go below and above. Skewness lengthens one side, and never shortens the other."""
    return reach - np.minimum(stretch, 0), reach + np.maximum(stretch, 0)


def tail_of(level: float) -> float:
    """The chance of lying beyond one of a pair of limits, for a level such as 95."""
    return round((100 - level) / 200, 12)


def sides(values: Floats, limits: Limits) -> Ints:
    """−1 below the limits, 1 above them and 0 between."""
    return (values > limits[1]).astype(np.intp) - (values < limits[0])


def _angle(proportions: Floats) -> Floats:
    return np.arcsin(np.sqrt(proportions))


def _proportion(angles: Floats) -> Floats:
    return np.asarray(np.sin(np.clip(angles, 0, np.pi / 2)) ** 2)
