"""The XmR chart of one series, with the rules of NHS England's Making Data Count."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from provstat.methods.arrays import Bools, Floats

RUN = 7

_LIMITS = 2.66
_LARGEST_RANGE = 3.267


@dataclass(frozen=True)
class XmR:
    """Each of `rules` (periods,) is 1 for a high or rising point, −1 for its opposite, or 0."""

    values: Floats
    ranges: Floats
    mean: float
    mean_range: float
    rules: dict[str, Floats]

    @property
    def limits(self) -> tuple[float, float]:
        return self.mean - _LIMITS * self.mean_range, self.mean + _LIMITS * self.mean_range

    @property
    def range_limit(self) -> float:
        return _LARGEST_RANGE * self.mean_range

    @property
    def latest(self) -> int:
        """The last period with a value."""
        return int(np.flatnonzero(~np.isnan(self.values))[-1])

    @property
    def sides(self) -> Floats:
        """By the first rule that a point breaks."""
        return np.select([each != 0 for each in self.rules.values()], list(self.rules.values()))


def gaps_before(times: Floats) -> Bools:
    """The periods that follow a missing one."""
    return np.diff(times, prepend=times[0]) > 1.5


def xmr(values: Floats, times: Floats) -> XmR:
    """NaN is a gap, which no moving range or run crosses. At least one value must be known."""
    breaks = np.flatnonzero(gaps_before(times))
    own, values = (
        np.insert(np.ones(len(values), bool), breaks, False),
        np.insert(values, breaks, np.nan),
    )
    steps = np.diff(values, prepend=np.nan)
    ranges = np.abs(steps)
    mean_range = np.nan if np.isnan(ranges).all() else float(np.nanmean(ranges))
    centre = float(np.nanmean(values))
    gaps = values - centre
    gaps[np.abs(gaps) <= 1e-12 * abs(centre)] = 0
    rules = {name: np.zeros(len(values)) for name in ("outside", "trend", "near", "shift")}
    for side in (1, -1):
        beyond, moved = side * gaps > 0, side * steps > 0
        outside = side * gaps > _LIMITS * mean_range
        near = side * gaps > 2 / 3 * _LIMITS * mean_range
        rules["outside"][outside] = side
        rules["trend"][_covered(_counts(moved[1:], RUN - 1) == RUN - 1, RUN, len(values))] = side
        two_of_three = (_counts(near, 3) >= 2) & (_counts(beyond, 3) == 3)
        rules["near"][_covered(two_of_three, 3, len(values)) & near] = side
        rules["shift"][_covered(_counts(beyond, RUN) == RUN, RUN, len(values))] = side
    return XmR(values[own], ranges[own], centre, mean_range, {x: y[own] for x, y in rules.items()})


def _counts(marks: Bools, width: int) -> Floats:
    """In each window."""
    if len(marks) < width:
        return np.zeros(0)
    return np.asarray(sliding_window_view(marks, width).sum(axis=1), float)


def _covered(windows: Bools, width: int, length: int) -> Bools:
    """The points that lie in any of the marked windows."""
    if not windows.any():
        return np.zeros(length, dtype=bool)
    return np.convolve(windows, np.ones(width)) > 0
