"""The marginal likelihood of counts, summed over blocks of providers that fit the CPU's cache.

A row's predictor is its design times the coefficients, plus sd × z, where z is its provider's
standard normal effect. z is integrated out by adaptive Gauss-Hermite quadrature.
"""

from collections.abc import Iterator

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange import marginal
from provstat.methods.midrange.count_likelihood import CountLikelihood
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link
from provstat.methods.midrange.profile import Point, Surface, best_others
from provstat.methods.midrange.variation import NO_SD
from provstat.methods.quadrature import adaptive_gauss_hermite, normalised
from provstat.progress import OnStep, silent

_BLOCK_SCORES = 2**19  # providers × terms
_NEAR_MODE = 0.1  # in posterior SDs; a step this short centres the nodes well enough
_CERTAIN = 25.0  # on the link scale


class MarginalLikelihood:
    """Coefficients are those of `Rows.design`. `on_step` hears of each pass over the data."""

    def __init__(self, counts: Counts, on_step: OnStep = silent) -> None:
        self._counts, self._on_step, self._passes = counts, on_step, 0
        self._blocks = [_Block(counts, providers) for providers in _alike_in_size(counts)]

    def without_variation(self, *, tolerance: float | None = None) -> Point:
        """Logistic or Poisson regression."""
        counts = self._counts
        start = np.zeros(1 + counts.matrix.width)
        start[0] = to_link(counts.link, counts.pooled_rate)
        if (coded := counts.matrix.coded).any():
            # A category with no events, or nothing else, would take a pass for each unit.
            never = counts.matrix.totals(counts.most) == 0
            always = (counts.link == "logit") & (
                counts.matrix.totals(counts.size - counts.least) == 0
            )
            start[1:] = _CERTAIN * coded * (1.0 * always - never)

        def surface(coefficients: Floats, _: float) -> Surface:
            return self._total(block.at_zero(coefficients) for block in self._blocks)

        return best_others(surface, start, NO_SD, tolerance)

    def surface(self, coefficients: Floats, sd: float) -> Surface:
        return self._total(block.surface(coefficients, sd) for block in self._blocks)

    def posterior(self, coefficients: Floats, sd: float) -> Floats:
        """Each provider's most likely z, and the information that its rows hold there."""
        found = np.empty((2, self._counts.providers))
        for block in self._blocks:
            found[:, block.providers] = block.modes(coefficients, sd, marginal.MODE_TOLERANCE)[:2]
        return found

    def _total(self, parts: Iterator[Surface]) -> Surface:
        self._passes += 1
        self._on_step(self._passes)
        return Surface.total(parts)


def _alike_in_size(counts: Counts) -> Iterator[Ints]:
    """Those with as many rows need little padding, and those as large need as many nodes."""
    rows, matrix = counts.rows_each, counts.matrix
    order = np.lexsort((-counts.sums(counts.size), -rows))
    while len(order):
        taken = min(matrix.block_rows // rows[order[0]], _BLOCK_SCORES // (1 + matrix.width)) or 1
        yield order[:taken]
        order = order[taken:]


class _Block:
    """Arrays are (providers, rows of each), padded with rows of no size.

    The providers' effects are kept, as the start of the next search.
    """

    def __init__(self, counts: Counts, providers: Ints) -> None:
        sizes = counts.rows_each[providers, None]
        places = np.arange(sizes.max())
        rows, real = counts.starts[providers, None] + np.minimum(places, sizes - 1), places < sizes
        columns = (each[rows] * real for each in (counts.least, counts.most, counts.size))
        self.providers = providers
        self._likelihood = CountLikelihood.of(counts.link, *columns)
        self._design = counts.design(rows)
        self._effects = np.zeros(len(providers))

    def at_zero(self, coefficients: Floats) -> Surface:
        design = self._design
        value, score, information = self._likelihood.at(design @ coefficients)
        hessian = np.zeros((design.width + 1, design.width + 1))
        hessian[:-1, :-1] = -design.products(information)
        hessian[-1, -1] = np.sum(score.sum(axis=1) ** 2) - information.sum()
        return Surface(float(value.sum()), np.append(design.totals(score), 0.0), hessian)

    def modes(
        self, coefficients: Floats, sd: float, tolerance: float
    ) -> tuple[Floats, Floats, Floats]:
        """The most likely z, the information there, and the rows' predictors at a z of zero."""
        fixed = self._design @ coefficients
        modes = self._effects / sd if sd > NO_SD else np.zeros(len(fixed))
        for _ in range(marginal.MOST_MODE_STEPS):
            _, score, information = self._likelihood.at(fixed + sd * modes[:, None])
            information = information.sum(axis=1)
            precision = 1 + sd**2 * information
            step = (sd * score.sum(axis=1) - modes) / precision
            modes = modes + np.clip(step, -1 / sd, 1 / sd)
            if (step**2 * precision).max() < tolerance**2:
                break
        self._effects = sd * modes
        return modes, information, fixed

    def surface(self, coefficients: Floats, sd: float) -> Surface:
        design = self._design
        modes, information, fixed = self.modes(coefficients, sd, _NEAR_MODE)
        widths = 1 / np.sqrt(1 + sd**2 * information)
        nodes, log_weights = adaptive_gauss_hermite(marginal.nodes_for(sd * widths.max()))
        z = modes + widths * nodes
        near, height = self._likelihood.moved(fixed + sd * modes[:, None])
        value, score, information = near.shifted((sd * widths * nodes)[..., None])
        log_sums, weights = normalised(value.sum(axis=2) - z**2 / 2 + log_weights)

        scores = design.totals_along_rows(score)
        gradient, hessian = marginal.score_moments(np.vstack([scores, scores[:1] * z]), weights)
        cross = design.totals(np.einsum("qk,qkr->kr", weights * z, information))
        hessian[:-1, :-1] -= design.products(np.einsum("qk,qkr->kr", weights, information))
        hessian[-1, :-1] -= cross
        hessian[:-1, -1] -= cross
        hessian[-1, -1] -= np.vdot(weights * z**2, information.sum(axis=2))
        return Surface(height + float((log_sums + np.log(widths)).sum()), gradient, hessian)
