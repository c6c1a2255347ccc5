"""The marginal likelihood of counts, summed over blocks of providers that fit the CPU's cache.

A row's predictor is its design times the coefficients, plus sd × z, where z is its provider's
standard normal effect. z is integrated out by adaptive Gauss-Hermite quadrature.
"""

from collections.abc import Callable, Iterator

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange import marginal
from provstat.methods.midrange.count_likelihood import CountLikelihood
from provstat.methods.midrange.count_nodes import ROOM_TO_MOVE, Nodes
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link
from provstat.methods.midrange.profile import Point, Surface, best_others
from provstat.methods.midrange.variation import NO_SD
from provstat.methods.model_matrix import ModelMatrix
from provstat.methods.quadrature import adaptive_gauss_hermite
from provstat.progress import OnStep, silent

_BLOCK_PROVIDERS = 2048  # each has a score for every term at every node
_NEAR_MODE = 0.04  # on the link scale; a step this short centres the nodes well enough
_AT_MODE = 2e-4
_CERTAIN = 25.0  # on the link scale
_MOST_KEPT = 32  # numbers at the nodes for each row of a full block, which bounds the memory


class MarginalLikelihood:
    """Coefficients are those of `Rows.design`. `on_step` hears of each pass over the data."""

    def __init__(self, counts: Counts, on_step: OnStep = silent) -> None:
        self._counts, self._on_step, self._passes = counts, on_step, 0
        merged, sources = counts.merged()
        self._blocks = [
            _Block(merged, providers, lambda rows: counts.design(sources[rows]))
            for providers in _alike_in_size(merged, counts.matrix.block_rows)
        ]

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

    def normal_approximation(self) -> tuple[Floats, Floats]:
        """Providers' distances from the fit `without_variation`, and their variances."""
        score, information = self._by_provider((x.score, x.information) for x in self._blocks)
        variances = 1 / np.maximum(information, 1e-9)
        return score * variances, variances

    def surface(self, coefficients: Floats, sd: float, *, error: float = 0.0) -> Surface:
        """Where an `error` in the log-likelihood is allowed, more of the last pass may serve."""
        each = error / len(self._blocks)
        return self._total(block.surface(coefficients, sd, each) for block in self._blocks)

    def posterior(self, coefficients: Floats, sd: float) -> Floats:
        """Each provider's most likely z, and the information that its rows hold there."""
        return self._by_provider(block.posterior(coefficients, sd) for block in self._blocks)

    def _by_provider(self, pairs: Iterator[tuple[Floats, Floats]]) -> Floats:
        found = np.empty((2, self._counts.providers))
        for block, pair in zip(self._blocks, pairs, strict=True):
            found[:, block.providers] = pair
        return found

    def _total(self, parts: Iterator[Surface]) -> Surface:
        self._passes += 1
        self._on_step(self._passes)
        return Surface.total(parts)


def _alike_in_size(counts: Counts, block_rows: int) -> Iterator[Ints]:
    """Those with as many rows need little padding, and those with as many events as many nodes."""
    rows, events = counts.rows_each, counts.sums(counts.events)
    if counts.link == "logit":
        events = np.minimum(events, counts.sums(counts.size) - events)
    order = np.argsort(-rows - events / (events.max() + 1))
    while len(order):
        taken = min(block_rows // rows[order[0]], _BLOCK_PROVIDERS) or 1
        yield order[:taken]
        order = order[taken:]


class _Block:
    """Arrays are (providers, rows of each), padded with rows of no size.

    The providers' effects are kept, as the start of the next search, and so are the last nodes.
    """

    def __init__(
        self, counts: Counts, providers: Ints, design: Callable[[Ints], ModelMatrix]
    ) -> None:
        sizes = counts.rows_each[providers, None]
        places = np.arange(sizes.max())
        rows, real = counts.starts[providers, None] + np.minimum(places, sizes - 1), places < sizes
        columns = (each[rows] * real for each in (counts.least, counts.most, counts.size))
        self.providers = providers
        self._likelihood = CountLikelihood.of(counts.link, *columns)
        self._design = design(rows)
        self._nodes: Nodes | None = None
        self._effects: Floats | None = None
        self.score = self.information = np.zeros(len(providers))  # as `at_zero` last found

    def at_zero(self, coefficients: Floats) -> Surface:
        design = self._design
        value, score, information = self._likelihood.at(design @ coefficients)
        hessian = np.zeros((design.width + 1, design.width + 1))
        hessian[:-1, :-1] = -design.products(information)
        self.score, self.information = score.sum(axis=1), information.sum(axis=1)
        hessian[-1, -1] = self.score @ self.score - self.information.sum()
        return Surface(float(value.sum()), np.append(design.totals(score), 0.0), hessian)

    def posterior(self, coefficients: Floats, sd: float) -> tuple[Floats, Floats]:
        effects, information, *_ = self._near_modes(coefficients, sd, _AT_MODE)
        return effects / sd, np.maximum(information, 0)  # rounding, in a suppressed count

    def surface(self, coefficients: Floats, sd: float, error: float) -> Surface:
        nodes = self._nodes
        if not (nodes and nodes.serve(coefficients, sd, error)):
            nodes = self._new_nodes(coefficients, sd)
            self._nodes = nodes if nodes.size <= _MOST_KEPT * self._design.block_rows else None
        return nodes.surface(coefficients, sd)

    def _new_nodes(self, coefficients: Floats, sd: float) -> Nodes:
        modes, information, near, height, step = self._near_modes(coefficients, sd, _NEAR_MODE)
        errors = 1 / np.sqrt(sd**-2 + information)
        nodes, log_weights = adaptive_gauss_hermite(marginal.nodes_for(errors.max() + ROOM_TO_MOVE))
        value, score, information = near.shifted(step + nodes * errors)
        value += log_weights
        derivatives = np.array([self._design.totals_along_rows(x) for x in (score, information)])
        derivatives[1] = derivatives[0] * derivatives[0, 0] - derivatives[1]
        return Nodes(
            design=self._design,
            coefficients=coefficients,
            sd=sd,
            modes=modes,
            errors=errors,
            powers=nodes.T ** np.arange(3)[:, None],
            height=height + np.log(errors).sum(),
            log_terms=value,
            derivatives=derivatives,
            information=information,
        )

    def _near_modes(
        self, coefficients: Floats, sd: float, tolerance: float
    ) -> tuple[Floats, Floats, CountLikelihood, float, Floats]:
        """The most likely effects and the information there, by Newton's method.

        Also the likelihood from where the last step began, its height there, and that step.
        """
        fixed, effects = self._design @ coefficients, self._effects
        if effects is None or sd <= NO_SD:
            effects = np.clip(self.score / (sd**-2 + self.information), -1, 1)
        for _ in range(marginal.MOST_MODE_STEPS):
            near, heights = self._likelihood.moved(fixed + effects[:, None])
            score, information = (each.sum(axis=1) for each in near.at_origin()[1:])
            precision = sd**-2 + information
            step = np.clip((score - effects / sd**2) / precision, -1, 1)
            effects = effects + step
            # What is left is the step's square, which matters more where the posterior is narrow.
            if np.max(np.abs(step) * np.maximum(1, np.abs(step) * precision**0.5)) < tolerance:
                break
        self._effects = effects
        return effects, information, near, float(heights.sum()), step
