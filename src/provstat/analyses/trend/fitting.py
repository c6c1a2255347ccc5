"""The fitted pieces of one run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provstat.analyses.trend import Trend
from provstat.analyses.trend.reading import History
from provstat.methods.arrays import Floats, Ints
from provstat.methods.trend.change import Changes, Levels, fit_changes, fit_levels
from provstat.methods.trend.cusum import Cusum, cusum
from provstat.methods.trend.variation import Variation, real_variation
from provstat.methods.trend.xmr import XmR, xmr
from provstat.results.fields import Better


@dataclass(frozen=True)
class TrendFit:
    """`charted` has an XmR chart for each highlighted provider, or the only one, by its row."""

    history: History
    better: Better | None
    false_alarms: float
    changes: Changes
    levels: Levels
    alarms: Cusum
    variation: Variation
    charted: dict[int, XmR]

    @classmethod
    def of(cls, settings: Trend, history: History) -> "TrendFit":
        panel, providers, shown = history.panel, history.providers, history.shown
        changes = fit_changes(panel)
        wanted = providers if len(providers) == 1 else settings.highlight
        rows = [providers.index(each) for each in wanted if each in providers]
        return cls(
            history,
            settings.better,
            settings.false_alarms,
            changes,
            fit_levels(panel, changes.drift),
            cusum(changes, panel.times, settings.false_alarms),
            real_variation(panel),
            {row: xmr(shown[row], panel.times) for row in rows if np.isfinite(shown[row]).any()},
        )

    @property
    def is_alone(self) -> bool:
        return len(self.history.providers) == 1

    @property
    def bad_side(self) -> int:
        """The side to name first: the worse, or else the higher."""
        return -1 if self.better == "higher" else 1

    @property
    def margin(self) -> float:
        """Half the 95% interval of a change, at the typical patient's provider."""
        changes = self.changes
        sizes = self.history.panel.sizes.sum(axis=1) * np.isfinite(changes.estimate)
        return float(np.nansum((changes.high - changes.low) / 2 * sizes) / (sizes.sum() or np.nan))

    @cached_property
    def own_change(self) -> Floats:
        """The rise of a straight line through each provider's own values, in the units shown."""
        panel = self.history.panel
        rise = (panel.line(panel.sizes) * panel.values).sum(axis=1) * self.history.units.per
        return np.where(panel.present.sum(axis=1) > 1, rise, np.nan)

    @cached_property
    def persistent(self) -> Ints:
        """The rows of those that stayed high or low: the bad side first, and the furthest first."""
        sides, rows = self.levels.sides, np.flatnonzero(self.levels.sides)
        distance = np.abs(self.levels.distance[rows]).round(12)
        return rows[np.lexsort((-distance, sides[rows] != self.bad_side))]
