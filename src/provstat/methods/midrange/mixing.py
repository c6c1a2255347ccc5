"""The distribution of providers' true values, estimated without assuming its shape.

It is a histogram on the link scale. A limited number of EM steps move it from a smooth start
towards the nonparametric maximum likelihood estimate (Shen and Louis's smoothing by roughening).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Bools, Floats
from provstat.methods.midrange.likelihoods import Likelihoods
from provstat.methods.midrange.variation import Variation

_EDGES = 32  # of each of two kinds
_MOST_STEPS = 100
_WIDEST_ERROR = 10
_START_WEIGHT = 20  # in providers: the start's say in each posterior, which offsets overfitting


@dataclass(frozen=True, slots=True)
class Mixing:
    """`shares` (bins,) lie between `edges` (bins + 1,)."""

    edges: Floats
    shares: Floats

    def quantiles(self, levels: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(levels, float), self._cumulative, self.edges))

    def share_below(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.edges, self._cumulative))

    def median_gap(self) -> float:
        """Between two providers picked at random."""
        values = self.quantiles((np.arange(200) + 0.5) / 200)
        return float(np.median(np.abs(values[:, None] - values)))

    @property
    def _cumulative(self) -> Floats:
        return np.append(0.0, np.cumsum(self.shares))


class MixingFit:
    """`gain` is the log-likelihood over that of the normal `fit`. Only `used` providers count."""

    def __init__(
        self, likelihoods: Likelihoods, fit: Variation, used: Bools, bounds: tuple[float, float]
    ) -> None:
        # A count that is suppressed over its whole range says nothing of where providers lie.
        silent = likelihoods.of_counts & (likelihoods.own[1] > _WIDEST_ERROR)
        own, errors = (each[used & ~silent] for each in likelihoods.own)
        scale = max(fit.sd, min(fit.sd_high / 2, float(np.median(errors))))
        edges = _edges(own, errors, fit.mean, scale, bounds)
        self._roots = likelihoods.signed_roots(edges)
        self._heights = _mean_densities(self._roots)

        z = (edges - fit.mean) / scale
        start = 0.9 * np.diff(ndtr(z)) + 0.1 * np.diff(np.arctan(z)) / np.pi
        start = shares = start / start.sum()
        providers = used.sum()
        for _ in range(min(round(2 * math.sqrt(providers)), _MOST_STEPS)):
            shares = shares * (self._heights @ (used / (shares @ self._heights))) / providers
        self.mixing = Mixing(edges, shares)
        self._prior = providers * shares + _START_WEIGHT * start

        normal = np.diff(ndtr((edges[1:-1] - fit.mean) / (fit.sd or 1e-9)), prepend=0, append=1)
        self.gain = float(used @ np.log(shares @ self._heights / (normal @ self._heights)))

    def posterior_quantiles(self, levels: list[float]) -> Floats:
        """(levels, providers)."""
        masses = self._prior[:, None] * self._heights
        masses /= masses.sum(axis=0)
        cumulative, providers = np.cumsum(masses, axis=0), np.arange(masses.shape[1])
        edges, found = self.mixing.edges, []
        for level in levels:
            bins = (cumulative < level).sum(axis=0)
            part = 1 - (cumulative[bins, providers] - level) / masses[bins, providers]
            # A large provider's likelihood is far narrower than a bin.
            left, right = self._roots[bins, providers], self._roots[bins + 1, providers]
            with np.errstate(invalid="ignore", divide="ignore"):
                root = ndtri((1 - part) * ndtr(left) + part * ndtr(right))
                within = (root - left) / (right - left)
            part = np.where((within >= 0) & (within <= 1), within, part)
            found.append(edges[bins] + part * np.diff(edges)[bins])
        return np.array(found)


def _edges(
    own: Floats, errors: Floats, mean: float, scale: float, bounds: tuple[float, float]
) -> Floats:
    """Evenly spaced about the mean, and wherever providers lie, more closely in the tails."""
    levels = (1 - np.cos(np.linspace(0, np.pi, _EDGES))) / 2
    # A lone provider needs a bin of its own on each side, or the wider bin would push it away.
    outer = np.take(np.argsort(own), [0, 1, 2, -3, -2, -1], mode="wrap")
    flanks = own[outer] + np.array([[-3], [3]]) * errors[outer]
    even = mean + scale * np.linspace(-4, 4, _EDGES)
    edges = np.hstack([even, np.quantile(own, levels), flanks.ravel()])
    edges = np.unique(np.clip(edges, *bounds))
    return edges[np.diff(edges, prepend=-np.inf) > 1e-6 * scale]


def _mean_densities(roots: Floats) -> Floats:
    """(bins, providers): each likelihood's mean over a bin, where its root is taken as straight."""
    tails = np.copysign(ndtr(-np.abs(roots)), -roots)
    areas = np.diff(tails, axis=0) + np.diff(np.signbit(-roots).astype(float), axis=0)
    widths = np.diff(roots, axis=0)
    flat = widths < 1e-6
    means = areas / np.where(flat, 1.0, widths)
    means[flat] = np.exp(-(roots[1:][flat] ** 2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray(np.maximum(means, 1e-200))
