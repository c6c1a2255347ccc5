"""One indicator for each provider and period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints, ratio
from provstat.methods.midrange.links import Link


@dataclass(frozen=True, kw_only=True)
class Panel:
    """Arrays are (providers, periods), in natural units. A gap has a size of 0 and a value of 0.

    `noise` is a value's sampling variance or, if `counted`, its ratio to the binomial or Poisson
    one. A suppressed value lies within `slack` of its own. `times` (periods,) count usual steps.
    """

    link: Link
    counted: bool
    times: Floats
    values: Floats
    sizes: Floats
    noise: Floats
    slack: Floats

    @cached_property
    def present(self) -> Bools:
        return self.sizes > 0

    @cached_property
    def average(self) -> Floats:
        """(periods,), over everyone's patients."""
        return mean(self.values, self.sizes, axis=0)

    @cached_property
    def at_limit(self) -> Bools:
        """(providers,): no events at all, or nothing but events, so that no change can show."""
        none = ~self.values.any(axis=1)
        full = ((self.values == 1) | ~self.present).all(axis=1) & (self.link == "logit")
        return np.asarray((none | full) & self.counted)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """Each provider's first period, and its last."""
        return self.present.argmax(1), len(self.times) - 1 - self.present[:, ::-1].argmax(1)

    @property
    def lengths(self) -> Floats:
        return self.times[self.ends[1]] - self.times[self.ends[0]]

    def gradient(self, values: Floats) -> Floats:
        """How far these values move for one unit on the link scale."""
        if self.link == "identity":
            return np.ones_like(values)
        return values * (1 - values) if self.link == "logit" else values

    def variances(self, truth: Floats) -> Floats:
        """The values' sampling variances, were these the true values."""
        return ratio(self.noise * self.gradient(truth), self.sizes) if self.counted else self.noise

    def line(self, weights: Floats) -> Floats:
        """Contrasts that give the rise of each provider's straight line, first period to last."""
        centred = self.times - mean(self.times, weights)[:, None]
        scale = ratio(self.lengths, (weights * centred**2).sum(axis=1))
        return np.asarray(weights * centred * scale[:, None])


def mean(values: Floats, weights: Floats, axis: int = 1) -> Floats:
    total = np.einsum(f"ij,ij->{'ji'[axis]}", np.broadcast_to(values, weights.shape), weights)
    return ratio(total, weights.sum(axis=axis))
