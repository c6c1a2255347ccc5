"""The posterior of each provider's true value, with the centre and the SD integrated out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr, ndtri

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.midrange.likelihoods import Likelihoods
from provstat.methods.midrange.posterior import Posterior
from provstat.methods.midrange.real_variation import RealVariation
from provstat.methods.midrange.variation import Variation

_USUAL_LOG_SD = 0.35  # puts 95% of providers within a factor of two of the centre
_NODES = np.linspace(-5, 5, 28)[:, None]  # in posterior SDs
_MANY_PROVIDERS = 300
_GRID = ((16, 5), (6, 3))  # SDs and centres: for few providers, and for many
_CENTRE_IS_KNOWN = 100  # summed reliabilities, at which doubt about it adds 1% to a variance
_NARROWEST = 0.6  # in steps between nodes: a narrower prior would fall between them
_TINY = 1e-12


@dataclass(frozen=True, slots=True)
class TrueValues:
    """On the link scale. Providers are independent within each of the models, which have `weights`.

    `scores` (models, points, providers) are the normal scores of the chance of being below evenly
    spaced points, from `first` by `step`. They are taken as straight between and beyond these.
    """

    first: Floats
    step: Floats
    scores: Floats
    weights: Floats

    @classmethod
    def normal(cls, posterior: Posterior) -> Self:
        scores = np.tile([[0.0], [1.0]], (1, 1, len(posterior.low)))
        return cls(posterior.centres, np.maximum(posterior.errors, 1e-100), scores, np.ones(1))

    def take(self, rows: Bools) -> Self:
        first, step, scores = (x[..., rows] for x in (self.first, self.step, self.scores))
        return replace(self, first=first, step=step, scores=scores)

    def negated(self) -> Self:
        last = self.first + (self.scores.shape[1] - 1) * self.step
        return replace(self, first=-last, scores=-self.scores[:, ::-1])

    def chance_below(self, cuts: Floats | float) -> Floats:
        """One cut, or one for each provider."""
        return np.asarray(self.weights @ self.chance_within(np.arange(len(self.weights)), cuts))

    def chance_within(self, models: Ints, cuts: Floats | float) -> Floats:
        """(models, providers): of being below the cuts, were each of these models the true one."""
        places = np.clip((cuts - self.first) / self.step, -1 / _TINY, 1 / _TINY)
        points, scores, slopes = self._segments(models, places)
        return np.asarray(ndtr(scores + slopes * (places - points)))

    def draws(self, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
        """Models, in proportion to their weights, and under each a value for every provider."""
        models = np.searchsorted(np.cumsum(self.weights), (np.arange(count) + 0.5) / count)
        drawn = random.normal(size=(count, len(self.first)))
        passed = sum(each[models] < drawn for each in self.scores.swapaxes(0, 1))
        points, scores, slopes = self._segments(models, np.asarray(passed) - 1)
        return models, self.first + self.step * (points + (drawn - scores) / slopes)

    def _segments(self, models: Ints, places: Floats) -> tuple[Ints, Floats, Floats]:
        """The point before each place, the score there, and the slope to the next."""
        points = np.clip(places, 0, self.scores.shape[1] - 2).astype(np.intp)
        here, following = (
            self.scores[models[:, None], each, np.arange(len(self.first))]
            for each in (points, points + 1)
        )
        return points, here, np.maximum(following - here, _TINY**2)


def true_values(likelihoods: Likelihoods, real: RealVariation) -> TrueValues:
    """By each provider's exact likelihood, over a grid of normal models.

    Where the normal model fails, MIDRANGE's posterior allows for the outliers or the shape.
    """
    if real.mixing or len(real.extreme):
        return TrueValues.normal(real.posterior)
    fit = real.fit
    errors = np.maximum(real.posterior.errors, fit.errors)
    nodes, step = likelihoods.modes + errors * _NODES, errors * np.ptp(_NODES[:2])
    own = np.array([likelihoods.at(each)[0] for each in nodes])
    means, sds, prior = _models(fit, *likelihoods.working)
    spreads = np.maximum(sds[:, None], _NARROWEST * step)
    masses = np.empty((len(sds), *nodes.shape))
    for model, (mean, spread) in enumerate(zip(means, spreads, strict=True)):
        masses[model] = own - ((nodes - mean) / spread) ** 2 / 2
    peaks = masses.max(axis=1)
    masses -= peaks[:, None]
    np.cumsum(np.exp(masses, out=masses), axis=1, out=masses)
    heights = np.log(prior) + (peaks + np.log(masses[:, -1] / spreads)).sum(axis=1)
    weights = np.exp(heights - heights.max())
    kept = weights > 1e-4
    below = np.clip(masses[kept, :-1] / masses[kept, -1:], _TINY, 1 - _TINY)
    weights = weights[kept] / weights[kept].sum()
    return TrueValues(nodes[0] + step / 2, step, ndtri(below, out=below), weights)


def _models(fit: Variation, values: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
    """Centres and SDs, with their prior weights. The normal likelihoods given only place the grid.

    The SD's prior is half a t curve with 4 degrees of freedom. Its scale follows the typical error,
    but rare events are no reason to expect a large SD. MIDRANGE's prior favours larger SDs, which
    makes intervals safe but extreme providers too sure.
    """
    sd_count, centre_count = _GRID[len(values) > _MANY_PROVIDERS]
    typical = float(np.median(variances)) ** 0.5
    high = min(fit.sd_high, 10 * (typical + fit.sd))
    low, best, high = np.arcsinh(np.array([fit.sd_low, fit.sd, high]) / typical)
    ends = max(2 * low - best, 0), 2 * high - best
    places = np.interp(np.arange(sd_count) + 0.5, [0, sd_count], ends)
    sds = typical * np.sinh(places)
    weights = 1 / (np.append(sds, fit.sd)[:, None] ** 2 + variances)
    precision = weights.sum(axis=1)
    means = weights @ values / precision
    errors = precision[:-1, None] ** -0.5
    z, widths = hermegauss(1 if fit.reliability.sum() > _CENTRE_IS_KNOWN else centre_count)
    centres = (fit.mean + means[:-1] - means[-1])[:, None] + errors * z
    scale = min(1.5 * typical, np.inf if fit.link == "identity" else _USUAL_LOG_SD)
    of_sds = np.cosh(places) * (4 + (sds / scale) ** 2) ** -2.5
    prior = of_sds[:, None] * errors * widths * np.exp(z**2 / 2)
    return centres.ravel(), sds.repeat(len(z)), prior.ravel()
