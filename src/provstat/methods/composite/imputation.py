"""Proper multiple imputation by monotone data augmentation, which draws parameters too."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.composite.normal_model import Mode
from provstat.progress import OnStep, silent

_MEMORY = 0.05  # the most that the slowest parameter may keep from one imputation to the next
_SPACING = (3, 60)
_BURN_IN = 2  # in spacings, from the mode


@dataclass(frozen=True, slots=True)
class Imputations:
    """`values` (providers, measures) has NaN gaps; `draws` (imputations, gaps) fills them."""

    values: Floats
    draws: Floats

    def tables(self) -> Iterator[Floats]:
        gaps = np.flatnonzero(np.isnan(self.values))
        for draw in self.draws:
            table = self.values.copy()
            table.put(gaps, draw)
            yield table

    def sums(self, weights: Floats) -> Floats:
        """Each provider's weighted sum in each completed table, (imputations, providers)."""
        provider, measure = np.nonzero(np.isnan(self.values))
        used = np.flatnonzero(weights[measure])
        owners, terms = provider[used], self.draws.take(used, axis=1) * weights[measure[used]]
        filled = [np.bincount(owners, each, len(self.values)) for each in terms]
        return np.asarray(np.nan_to_num(self.values) @ weights + filled)

    def mean_table(self) -> Floats:
        return next(Imputations(self.values, self.draws.mean(axis=0, keepdims=True)).tables())

    def correlation(self) -> Floats:
        """The correlation matrix, averaged over the completed tables."""
        return np.asarray(np.mean([np.corrcoef(table.T) for table in self.tables()], axis=0))

    def reordered(self, measures: Ints) -> "Imputations":
        missing = np.isnan(self.values)
        places = (np.cumsum(missing) - 1).reshape(missing.shape)[:, measures]
        gaps = places[missing[:, measures]]
        return Imputations(self.values[:, measures], self.draws.take(gaps, axis=1))

    def within(self, low: Floats, high: Floats) -> "Imputations":
        """With each measure's draws kept inside its possible range."""
        measure = np.nonzero(np.isnan(self.values))[1]
        return Imputations(self.values, np.clip(self.draws, low[measure], high[measure]))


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
    """One chain from the mode, keeping a table every `spacing` sweeps."""
    model, root = mode.model, mode.root
    measure = np.nonzero(np.isnan(values))[1]
    if not len(measure):
        return Imputations(values, np.empty((1, 0)))
    table, draws = model.reported.copy(), np.empty((count, len(measure)))
    for done in range(count):
        for _ in range(spacing * (1 if done else _BURN_IN)):
            model.draw_inner_gaps(table, root, random)
            root = model.drawn_root(table, random)
        model.draw_end_gaps(table, root, random)
        draws[done] = table.take(model.gaps)
        on_step(done + 1)
    return Imputations(values, model.centre[measure] + model.spread[measure] * draws)
