"""Step two of the paper: the Wilcoxon rank-sum test in each panel's combined cost set.

The combined set is every episode of every treatment set that the panel works in. It is never built
or sorted: an episode's rank in it is a count of those sets' episodes at lower percentiles.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats, ratio
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.pooled import Pooled, Tally, pool
from provstat.methods.wrscost.ties import cubed_ties
from provstat.methods.wrscost.treatment_sets import TreatmentSets
from provstat.progress import OnStep, silent


@dataclass(frozen=True, slots=True)
class RankSums:
    """Arrays are (panels,). `z` is corrected for ties, and not for continuity."""

    observed: Floats
    expected: Floats
    z: Floats

    @property
    def ratio(self) -> Floats:
        return self.observed / self.expected


def rank_sums(sets: TreatmentSets, panels: Panels, on_step: OnStep = silent) -> RankSums:
    pooled = pool(sets)
    observed = np.empty(len(panels))
    for panel, ranks in enumerate(_ranks(pooled, panels, len(sets.size))):
        observed[panel] = ranks.sum()
        on_step(panel + 1)
    combined = panels.sum_to_panels(sets.size[panels.cell_set])
    expected = panels.size * (combined + 1) / 2

    untied = combined**3 - cubed_ties(pooled, panels, len(sets.size))
    pairs = panels.size * (combined - panels.size)
    variance = ratio(pairs * np.maximum(untied, 0), 12 * combined * (combined - 1))
    return RankSums(observed, expected, ratio(observed - expected, np.sqrt(variance)))


def episode_ranks(sets: TreatmentSets, panels: Panels) -> Floats:
    """The mid-rank of each of `panels.episodes`, in its panel's combined set."""
    return np.concatenate([np.empty(0), *_ranks(pool(sets), panels, len(sets.size))])


def _ranks(pooled: Pooled, panels: Panels, sets: int) -> Iterator[Floats]:
    tally = Tally(pooled, sets)
    bounds = np.append(0, np.cumsum(panels.size))
    for panel in range(len(panels)):
        ties = pooled.tie_of_episode[panels.episodes[bounds[panel] : bounds[panel + 1]]]
        starts, ends = pooled.tie_start[ties], pooled.tie_start[ties + 1]
        works_in = panels.works_in(panel, 1, sets)[0]
        below = tally.before(starts, works_in)
        through = below + ends - starts
        # A tie that spans treatment sets may include some that the panel does not work in.
        shared = pooled.tie_parts[ties] > 1
        through[shared] = tally.before(ends[shared], works_in)
        yield (below + 1 + through) / 2
