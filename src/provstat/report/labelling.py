"""Where a chart's axes end and its labels go, worked out once for every renderer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from provstat.report.blocks import Plot
from provstat.report.theme import CHART_HEIGHT, CHART_WIDTH, PLOT_AREA
from provstat.results.charts import Axis, BarChart, Series, XYChart
from provstat.results.fields import Quantity

Side = Literal["right", "left", "above", "below"]

_NAME_ALL = 15  # where there are no more providers than this
_MOST_NAMED = 10
_LONGEST, LONGEST_CATEGORY = 24, 40  # characters
_CALENDAR_STEPS = (1, 2, 3, 4, 6, 12)  # so that the same months or quarters are named each year
# In pixels, and generous, because each program draws 8-point text in its own way.
_CHARACTER, _LINE, _GAP = 5.6, 14, 6
_KEY, _LEGEND_LINE = 62, 18  # what a legend's entry takes besides its text, and a row's height
_WIDTH = CHART_WIDTH * PLOT_AREA[2]
_BARS_APART = 60  # the most error bars among which a name over one is plainly its own


@dataclass(frozen=True, slots=True)
class Label:
    x: float
    y: float
    text: str
    side: Side = "right"
    marked: bool = False
    bar: tuple[float, float] | None = None  # the ends of its point's error bar


@dataclass(frozen=True)
class Layout:
    """The axes have both their ends wherever the values differ."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    marked: Series | None
    labels: Sequence[Label]

    @property
    def points(self) -> int:
        return sum(np.size(each.x) for each in self.series if each.style == "points")

    @cached_property
    def area(self) -> tuple[float, float, float, float]:
        """As `PLOT_AREA`, but shorter where the legend needs more than one row."""
        names = {each.name for each in [*self.series, *filter(None, [self.marked])]}
        widths = [_CHARACTER * len(name) + _KEY for name in names]
        across = len(names) if sum(widths) <= _WIDTH else CHART_WIDTH // max(widths)
        rows = max(math.ceil(len(names) / max(across, 1)), 1 + (sum(widths) > _WIDTH))
        left, top, width, height = PLOT_AREA
        return left, top, width, height - (min(rows, 6) - 1) * _LEGEND_LINE / CHART_HEIGHT

    @property
    def height(self) -> float:
        return CHART_HEIGHT * self.area[3]

    def box(self, label: Label) -> tuple[float, float, float, float]:
        """Its left, bottom, right and top, in pixels of the plot area."""
        x, y = _along(self.x, label.x) * _WIDTH, _along(self.y, label.y) * self.height
        width, gap = _CHARACTER * len(label.text), _GAP + 3 * label.marked
        left = {"right": x + gap, "left": x - gap - width}.get(label.side, x - width / 2)
        bottom = {"above": y + gap, "below": y - gap - _LINE}.get(label.side, y - _LINE / 2)
        return left, bottom, left + width, bottom + _LINE


def lay_out(plot: Plot, chart: XYChart) -> Layout:
    series = [each for each in chart.series if np.size(each.x)]
    ys = [end for each in series for end in (each.y, each.low, each.high) if end is not None]
    x, y = _with_ends(chart.x, [each.x for each in series]), _with_ends(chart.y, ys)
    if x.names:  # which a workbook draws at the foot, so that must be known even for equal values
        x, y = _with_names_spaced(x), _with_ends(y, [*ys, [0, 1]])
    places = _places(series)
    marked = [each for each in plot.marked if each in places]
    name = plot.names.get(marked[0], marked[0]) if len(marked) == 1 else "Highlighted"
    spots = [_label(*places[each]) for each in marked]
    across, up = np.array([(each.x, each.y) for each in spots]).reshape(-1, 2).T
    points = Series(name, across, up, providers=marked) if marked else None
    layout = Layout(x, y, series, points, [])
    return replace(layout, labels=_placed(layout, list(_wanted(plot, series, places))))


def category_names(plot: Plot, chart: BarChart) -> list[str]:
    whose = chart.categories if chart.providers is None else chart.providers
    names = {} if chart.providers is None else plot.names
    pairs = zip(chart.categories, whose, strict=True)
    return [
        shortened(names.get(x, text) if x == text else text, LONGEST_CATEGORY) for text, x in pairs
    ]


def label_step(names: Sequence[str]) -> int:
    """Every so many of these fit side by side along an axis."""
    needed = len(names) * (max(map(len, names), default=0) + 3) * _CHARACTER
    return max(int(np.ceil(needed / _WIDTH)), 1)


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def shortened(text: str, most: int = _LONGEST) -> str:
    text = one_line(text)
    if len(text) <= most:
        return text
    # Whole words, since "Ward 1…" could be taken for Ward 1.
    start = text[:most].rpartition(" ")[0]
    return f"{start if 2 * len(start) > most else text[: most - 1]}…"


def is_whole(axis: Axis) -> bool:
    """Nobody is ranked 1.5, and there is no year 2019.5."""
    return axis.quantity.meaning in ("count", "people", "rank", "row") and not axis.log


def tick_quantity(axis: Axis) -> Quantity:
    """With no more decimals than round steps along the axis need."""
    quantity = axis.quantity
    if axis.minimum is None or axis.maximum is None or axis.minimum >= axis.maximum:
        return quantity
    if is_whole(axis):
        return quantity
    step = axis.minimum if axis.log else (axis.maximum - axis.minimum) / 10
    step *= 100 if quantity.meaning == "share" else 1
    return replace(quantity, decimals=max(0, -int(np.floor(np.log10(step) + 1e-9))))


def _places(series: Sequence[Series]) -> dict[str, tuple[Series, int]]:
    """Each provider's point, as its series and its row there: its last, where it has several."""
    places: dict[str, tuple[Series, int]] = {}
    for each in series:
        if each.providers is not None and each.style == "points":
            x, y = np.asarray(each.x, float), np.asarray(each.y, float)
            for row in np.flatnonzero(np.isfinite(x) & np.isfinite(y)).tolist():
                places[each.providers[row]] = each, row
    return places


def _label(series: Series, row: int, text: str = "", *, marked: bool = False) -> Label:
    x, y, low, high = (
        np.nan if each is None else np.asarray(each, float)[row]
        for each in (series.x, series.y, series.low, series.high)
    )
    return Label(x, y, text, marked=marked, bar=(low, high) if np.isfinite(high - low) else None)


def _wanted(
    plot: Plot, series: Sequence[Series], places: dict[str, tuple[Series, int]]
) -> Iterator[Label]:
    """Most important first."""
    for each in series:
        if each.labels is not None and each.providers is None:
            points = zip(np.asarray(each.x), np.asarray(each.y), each.labels, strict=True)
            yield from (Label(x, y, shortened(text)) for x, y, text in points if text)
    asked = [
        provider
        for each in series
        if each.labels is not None and each.providers is not None
        for provider, text in zip(each.providers, each.labels, strict=True)
        if text
    ]
    standing_out = [each for each in plot.labelled if each in places][:_MOST_NAMED]
    few = list(places) if len(places) <= _NAME_ALL else []
    for provider in dict.fromkeys([*plot.marked, *standing_out, *asked, *few]):
        if provider in places:
            text = shortened(plot.names.get(provider, provider))
            yield _label(*places[provider], text, marked=provider in plot.marked)


def _placed(layout: Layout, wanted: Sequence[Label]) -> list[Label]:
    """Each takes the free side that covers fewest points, or is left out if none is free."""
    dots = [each for each in layout.series if each.style == "points"]
    x = _WIDTH * _along(layout.x, np.concatenate([[], *(np.ravel(each.x) for each in dots)]))
    y = layout.height * _along(layout.y, np.concatenate([[], *(np.ravel(each.y) for each in dots)]))
    line_x, line_y = _traced(layout)
    placed: list[Label] = []
    taken = np.empty((0, 4))
    for label in wanted:
        costs = {}
        for choice in _choices(layout, label, x):
            left, bottom, right, top = layout.box(choice)
            inside = (
                left >= 0 and right <= _WIDTH + 8 and bottom >= -2 and top <= layout.height + 10
            )
            apart = (taken[:, :2] >= [right + 4, top]) | (taken[:, 2:] <= [left - 4, bottom])
            if inside and apart.any(axis=1).all():
                covered = (x > left - 3) & (x < right + 3) & (y > bottom - 2) & (y < top + 2)
                crossed = (line_x > left) & (line_x < right) & (line_y > bottom) & (line_y < top)
                # The first and last of a ranking are worth naming across their neighbours' bars.
                outermost = choice.y != label.y and choice.side in ("left", "right")
                costs[choice] = covered.sum() + (0.5 if outermost else 1.5) * crossed.any()
        best = min(costs, key=costs.__getitem__, default=None)
        # Among many points, a label that touches another could be taken for that one's.
        if best and (label.marked or costs[best] < (3 if len(x) <= _NAME_ALL else 1)):
            placed.append(best)
            taken = np.vstack([taken, layout.box(placed[-1])])
    return placed


def _choices(layout: Layout, label: Label, others: Any) -> Iterator[Label]:
    """Beside its point, or else at an end of its error bar. `others` is every point's x."""
    yield from (replace(label, side=side) for side in get_args(Side))
    if label.bar is None:
        return
    (low, high), x = label.bar, _WIDTH * _along(layout.x, label.x)
    if len(others) <= _BARS_APART:
        yield replace(label, y=high, side="above")
        yield replace(label, y=low, side="below")
    if not (others > x).any():
        yield replace(label, y=high, side="left")
    if not (others < x).any():
        yield replace(label, y=low, side="right")


def _traced(layout: Layout) -> tuple[Any, Any]:
    """Points along every line and error bar, in pixels."""
    steps = np.linspace(0, 1, 40)[:, None]

    def traced(axis: Axis, lines: list[Any]) -> Any:
        ends = [_along(axis, np.asarray(each, float)) for each in lines]
        return np.concatenate([[], *((x[:-1] + steps * np.diff(x)).ravel() for x in ends)])

    lines = [each for each in layout.series if each.style != "points"]
    with np.errstate(invalid="ignore"):
        x, y = traced(layout.x, [x.x for x in lines]), traced(layout.y, [x.y for x in lines])
        for each in (x for x in layout.series if x.low is not None and x.high is not None):
            low, high = (_along(layout.y, np.asarray(end, float)) for end in (each.low, each.high))
            x = np.append(x, np.tile(_along(layout.x, np.asarray(each.x, float)), len(steps)))
            y = np.append(y, low + steps * (high - low))
    return _WIDTH * x, layout.height * y


def _along(axis: Axis, values: Any) -> Any:
    """As a share of the axis's length."""
    if axis.minimum is None or axis.maximum is None or axis.minimum >= axis.maximum:
        return np.full(np.shape(values), 0.5)[()]
    scale: Any = np.log if axis.log else np.asarray
    with np.errstate(all="ignore"):
        return (scale(values) - scale(axis.minimum)) / (scale(axis.maximum) - scale(axis.minimum))


def _with_names_spaced(axis: Axis) -> Axis:
    """With the names that fit side by side, and room for half of one at each end."""
    names = {at: shortened(name, LONGEST_CATEGORY) for at, name in axis.names.items()}
    first, last = min(names), max(names)
    share = (max(map(len, names.values())) + 3) * _CHARACTER / _WIDTH
    needed = share * (last - first) / (1 - share)
    step = next((x for x in _CALENDAR_STEPS if x >= needed), 12 * math.ceil(needed / 12))
    shown = [first]
    for at in sorted(names):
        if at - shown[-1] >= max(step - 0.5, needed):
            shown.append(at)
    ends = first - needed / 2, last + needed / 2
    return replace(axis, minimum=ends[0], maximum=ends[1], names={at: names[at] for at in shown})


def _with_ends(axis: Axis, values: Sequence[Any]) -> Axis:
    """Left alone, an axis starts at zero however far away that is, and may cut off error bars."""
    numbers = np.concatenate([np.empty(0), *map(np.ravel, values)]).astype(float)
    numbers = numbers[np.isfinite(numbers) & ((numbers > 0) | (not axis.log))]
    if not len(numbers) or np.ptp(numbers) <= 1e-9 * np.abs(numbers).max():
        return axis
    low, high = numbers.min(), numbers.max()
    if axis.log:
        start, end = 10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high))
    else:
        power = 10 ** np.floor(np.log10((high - low) / 7))
        step = next(power * x for x in (1, 2, 5, 10, 20) if power * x >= (high - low) / 7)
        start, end = np.floor(low / step + 1e-9) * step, np.ceil(high / step - 1e-9) * step
    return replace(
        axis,
        minimum=float(f"{start:.12g}") if axis.minimum is None else axis.minimum,
        maximum=float(f"{end:.12g}") if axis.maximum is None else axis.maximum,
    )
