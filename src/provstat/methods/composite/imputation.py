"""Multiple imputation, with parameters drawn by monotone data augmentation.

Given the parameters, the gaps are normal, so their means and covariances are used in place of one
random filling. A score takes the means under the fitted model, and the draws give only its error.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.composite.gaps import Covariances, batch_gaps, expect_gaps
from provstat.methods.composite.normal_model import Mode
from provstat.progress import OnStep, silent

_MEMORY = 0.05  # the most that the slowest parameter may keep from one imputation to the next
_SPACING = (3, 60)
_BURN_IN = 2  # in spacings, from the mode


@dataclass(frozen=True, slots=True)
class Imputations:
    """`values` (providers, measures) has NaN gaps, and `fitted` (gaps,) fills them.

    `means` (imputations, gaps) fills them under each draw of the parameters. `covariances` are of
    the gaps about those means, averaged over the imputations.
    """

    values: Floats
    fitted: Floats
    means: Floats
    covariances: Covariances

    def shifts(self, weights: Floats) -> Floats:
        """(imputations, providers): how far each draw moves a weighted sum from the fitted one."""
        provider, measure = np.nonzero(np.isnan(self.values))
        used = np.flatnonzero(weights[measure])
        terms = (self.means.take(used, axis=1) - self.fitted[used]) * weights[measure[used]]
        owners = provider[used]
        return np.array([np.bincount(owners, each, len(self.values)) for each in terms], float)

    def variances(self, weights: Floats) -> Floats:
        """Of each provider's weighted sum, within an imputation."""
        return self.covariances.of_sum(weights, len(self.values))

    def fitted_table(self) -> Floats:
        table = self.values.copy()
        table[np.isnan(table)] = self.fitted
        return table

    def within(self, low: Floats, high: Floats) -> "Imputations":
        """With each measure's means kept inside its possible range."""
        measure = np.nonzero(np.isnan(self.values))[1]
        ends = low[measure], high[measure]
        return replace(self, fitted=self.fitted.clip(*ends), means=self.means.clip(*ends))


def sweeps_needed(mode: Mode) -> float:
    """How far apart imputations must be taken for the chain to forget the last one."""
    return math.log(_MEMORY) / math.log(min(max(mode.rate, 1e-9), 0.999))


def default_spacing(mode: Mode) -> int:
    return int(np.clip(math.ceil(sweeps_needed(mode)), *_SPACING))


def impute(
    values: Floats,
    mode: Mode,
    count: int,
    spacing: int,
    random: np.random.Generator,
    on_step: OnStep = silent,
) -> Imputations:
    missing, model = np.isnan(values), mode.model
    gaps = np.flatnonzero(missing)
    if not len(gaps):
        return Imputations(values, np.empty(0), np.empty((1, 0)), Covariances([], []))
    batches = batch_gaps(missing, np.zeros(len(values), dtype=np.intp))
    blocks = [np.zeros(batch.blocks.shape) for batch in batches]
    filled, means = np.empty(values.shape), np.empty((count, len(gaps)))
    centre = model.centre[gaps % values.shape[1]]

    def expect(root: Floats) -> tuple[Floats, Covariances]:
        slopes = root[:, model.terms + model.measures] / model.spread
        found = expect_gaps(filled, model.whole @ (-root.T @ slopes), slopes.T @ slopes, batches)
        return filled.take(gaps) + centre, found

    for done, root in enumerate(_chain(mode, count, spacing, random)):
        means[done], found = expect(root)
        for total, block in zip(blocks, found.blocks, strict=True):
            total += block / count
        on_step(done + 1)
    return Imputations(values, expect(mode.root)[0], means, Covariances(batches, blocks))


def _chain(mode: Mode, count: int, spacing: int, random: np.random.Generator) -> Iterator[Floats]:
    """Parameters, every `spacing` sweeps of one chain from the mode."""
    model, root, table = mode.model, mode.root, mode.model.reported.copy()
    for done in range(count):
        for _ in range(spacing * (1 if done else _BURN_IN)):
            model.draw_inner_gaps(table, root, random)
            root = model.drawn_root(table, random)
        yield root
