"""Multiple imputation, with parameters drawn by monotone data augmentation.

Given a draw of the parameters, the gaps are normal, so their means and covariances are used in
place of one random filling. Otherwise the seed would decide whose score is precise enough to rank.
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
    """`values` (providers, measures) has NaN gaps, and `means` (imputations, gaps) fills them.

    `covariances` are of the gaps about those means, averaged over the imputations.
    """

    values: Floats
    means: Floats
    covariances: Covariances

    def sums(self, weights: Floats) -> Floats:
        """Each provider's weighted sum in each completed table, (imputations, providers)."""
        provider, measure = np.nonzero(np.isnan(self.values))
        used = np.flatnonzero(weights[measure])
        owners, terms = provider[used], self.means.take(used, axis=1) * weights[measure[used]]
        filled = [np.bincount(owners, each, len(self.values)) for each in terms]
        return np.asarray(np.nan_to_num(self.values) @ weights + filled)

    def variances(self, weights: Floats) -> Floats:
        """Of each provider's weighted sum, within an imputation."""
        return self.covariances.of_sum(weights, len(self.values))

    def mean_table(self) -> Floats:
        table = self.values.copy()
        table[np.isnan(table)] = self.means.mean(axis=0)
        return table

    def within(self, low: Floats, high: Floats) -> "Imputations":
        """With each measure's means kept inside its possible range."""
        measure = np.nonzero(np.isnan(self.values))[1]
        return replace(self, means=np.clip(self.means, low[measure], high[measure]))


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
        return Imputations(values, np.empty((1, 0)), Covariances([], []))
    batches = batch_gaps(missing, np.zeros(len(values), dtype=np.intp))
    blocks = [np.zeros(batch.blocks.shape) for batch in batches]
    filled, means = np.empty(values.shape), np.empty((count, len(gaps)))
    for done, root in enumerate(_chain(mode, count, spacing, random)):
        slopes = root[:, model.terms + model.measures] / model.spread
        found = expect_gaps(filled, model.whole @ (-root.T @ slopes), slopes.T @ slopes, batches)
        means[done] = filled.take(gaps)
        for total, block in zip(blocks, found.blocks, strict=True):
            total += block / count
        on_step(done + 1)
    means += model.centre[gaps % values.shape[1]]
    return Imputations(values, means, Covariances(batches, blocks))


def _chain(mode: Mode, count: int, spacing: int, random: np.random.Generator) -> Iterator[Floats]:
    """Parameters, every `spacing` sweeps of one chain from the mode."""
    model, root, table = mode.model, mode.root, mode.model.reported.copy()
    for done in range(count):
        for _ in range(spacing * (1 if done else _BURN_IN)):
            model.draw_inner_gaps(table, root, random)
            root = model.drawn_root(table, random)
        yield root
