"""What each provider's own data say about its true value, with the case-mix model held fixed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.midrange.variation import Variation

_MOST_STEPS = 40
_NEGLIGIBLE_GAIN = 1e-4  # in log-likelihood
_FEWEST_EVENTS = 1e-6  # stands for none, whose most likely value is infinite
_LEAST_INFORMATION = 1e-12
_NEARLY_NORMAL = 100  # information, which is about the number of events


@dataclass(frozen=True)
class Likelihoods:
    """Values are on the link scale, at the average case mix. Every array is (providers,).

    `at` gives the log-likelihood, score and information of some values. `modes` are the most
    likely values under the fitted model. `counts` are the data, if they are counts.
    """

    at: Callable[[Floats], tuple[Floats, Floats, Floats]]
    modes: Floats
    counts: Counts | None = None

    @classmethod
    def of(cls, data: Counts | Measurements, fit: Variation) -> "Likelihoods":
        modes = fit.mean + fit.effects
        if isinstance(data, Measurements):
            means, precision = data.adjusted_means(fit), data.mean_errors(fit) ** -2

            def normal(values: Floats) -> tuple[Floats, Floats, Floats]:
                gaps = means - values
                return -precision * gaps**2 / 2, precision * gaps, precision

            return cls(normal, modes)
        offset = data.predictor(fit.coefficients) - fit.mean

        def counted(values: Floats) -> tuple[Floats, Floats, Floats]:
            rows = data.likelihood(offset + data.repeated(values))
            value, score, information = map(data.sums, rows)
            return value, score, np.maximum(information, _LEAST_INFORMATION)

        return cls(counted, modes, data)

    @property
    def of_counts(self) -> bool:
        return self.counts is not None

    @cached_property
    def working(self) -> tuple[Floats, Floats]:
        """Values and variances of the normal likelihoods that have the same shape at the modes."""
        _, score, information = self._at_modes
        return self.modes + score / information, 1 / information

    @cached_property
    def by_deviance(self) -> tuple[Floats, Floats]:
        """Likewise, but with the same slope and deviance, which keeps small counts' tails right."""
        value, score, information = self._at_modes
        deviance = 2 * (self._maximum[1] - value)
        far = deviance > 0.1
        variances = np.where(far, deviance / np.where(far, score, 1) ** 2, 1 / information)
        return self.modes + score * variances, variances

    @cached_property
    def own(self) -> tuple[Floats, Floats]:
        """Unshrunken values and errors. No events count as half of one, so that all are finite."""
        values, _, information = self._maximum
        edge = self.of_counts & (information < 0.01)
        if edge.any():
            values, _, information = self._solve(0.5 * edge * np.sign(self.modes - values))
        return values, information**-0.5

    def signed_roots(self, values: Floats) -> Floats:
        """(values, providers): the root of the deviance, which is negative below the maximum."""
        best, top, information = self._maximum
        roots = (values[:, None] - best) * np.sqrt(information)
        skewed = self.of_counts & (information < _NEARLY_NORMAL)
        if skewed.any():
            heights = np.array([self.at(np.full(len(best), value))[0] for value in values])
            exact = np.copysign(np.sqrt(2 * np.maximum(top - heights, 0)), roots)
            roots = np.where(skewed, exact, roots)
        return np.asarray(roots)

    @cached_property
    def _at_modes(self) -> tuple[Floats, Floats, Floats]:
        return self.at(self.modes)

    @cached_property
    def _maximum(self) -> tuple[Floats, Floats, Floats]:
        return self._solve(0.0)

    def _solve(self, added_events: Floats | float) -> tuple[Floats, Floats, Floats]:
        """Newton's method: the values, and the log-likelihood and information there."""
        values = self.modes + self._first_step(added_events)
        for _ in range(_MOST_STEPS):
            value, score, information = self.at(values)
            step = np.clip((score + added_events) / information, -1, 1)
            if (step * (score + added_events)).max() < _NEGLIGIBLE_GAIN:
                break
            values = values + step
        return values, value, information

    def _first_step(self, added_events: Floats | float) -> Floats:
        """Exact for normal values, and for a count whose patients are all at the same risk."""
        (_, score, information), counts = self._at_modes, self.counts
        if counts is None:
            return score / information
        least, most, size = map(counts.sums, (counts.least, counts.most, counts.size))
        highest = size - _FEWEST_EVENTS if counts.link == "logit" else np.inf
        events = np.clip([least + added_events, least - score], _FEWEST_EVENTS, highest)
        observed, fitted = to_link(counts.link, events / size)
        return np.where(most > least, 0.0, observed - fitted)
