"""The 95% limits of a provider with no events.

Limits come from a symmetric approximation to each posterior. When providers differ widely, this
one's has a long lower tail but ends sharply above. So its upper limit stops where its own
likelihood has fallen to 2.5% of the value at the estimate, which is never short of the exact
(Clopper-Pearson) limit. The same goes for nothing but events, lowest counts or censored times.
"""

from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.algebra.normals import log_cdf_and_slope
from provstat.methods.dominance.model.intervals import Intervals

_DROP = np.log(0.025)
_MOST_STEPS = 50


class Observed(NamedTuple):
    """Rows (n,) of one latent outcome, each standing for `weights` patients."""

    known: Intervals
    predictors: Floats
    weights: Floats
    provider: Ints
    sd: float

    @classmethod
    def of_counts(cls, events: Floats, totals: Floats, predictors: Floats) -> "Observed":
        """From providers' results (J,), with NaN for a gap."""
        known = Intervals.of_events(np.repeat([1.0, 0.0], len(events)))
        weights = np.nan_to_num(np.append(events, totals - events))
        return cls(known, np.tile(predictors, 2), weights, np.tile(np.arange(len(events)), 2), 1)


def within_likelihood(observed: Observed, means: Floats, margins: Floats) -> Floats:
    """The margins (2, J) below and above the effects' `means` (J,)."""
    known, count = observed.known, len(means)
    totals = np.bincount(observed.provider, observed.weights, count)
    net = np.bincount(observed.provider, observed.weights * known.signs * known.open, count)
    sides = np.sign(net) * np.isclose(np.abs(net), totals, rtol=1e-12)
    rows = np.flatnonzero(sides[observed.provider])
    provider, weights = observed.provider[rows], observed.weights[rows]
    z = sides[provider] * (observed.predictors[rows] + means[provider] - known.cuts[rows])

    def log_likelihood_and_slope(margins: Floats) -> list[Floats]:
        each = log_cdf_and_slope((z - margins[provider]) / observed.sd)
        return [np.bincount(provider, weights * own, count).astype(float) for own in each]

    lowest, shorter = log_likelihood_and_slope(np.zeros(count))[0] + _DROP, margins.copy()
    for _ in range(_MOST_STEPS):  # Newton's method, which is monotone on a concave function
        values, slopes = log_likelihood_and_slope(shorter)
        if not (beyond := values < lowest - 1e-6).any():
            break
        shorter[beyond] -= observed.sd * (lowest - values)[beyond] / slopes[beyond]
    return np.where([sides > 0, sides < 0], shorter, margins)
