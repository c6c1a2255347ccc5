"""A chart as SVG, drawn by matplotlib. It needs no script: a point's name is its tooltip."""

import warnings
from io import BytesIO
from typing import Any
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from provstat.report import theme
from provstat.report.blocks import Plot
from provstat.report.labelling import (
    Layout,
    category_names,
    is_whole,
    label_step,
    lay_out,
    shortened,
    tick_quantity,
)
from provstat.results.charts import Axis, BarChart, Series, XYChart

_SVG = "http://www.w3.org/2000/svg"
_LINK = "{http://www.w3.org/1999/xlink}href"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "provstat",  # same chart, same bytes
    "text.parse_math": False,  # so that $ is a dollar
    "font.size": 9,
    "axes.labelsize": 10,
    "axes.edgecolor": theme.AXIS,
    "axes.axisbelow": True,
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    **dict.fromkeys(["axes.labelcolor", "xtick.color", "ytick.color", "text.color"], theme.GREY),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
}
_MARKERS = {"circle": "o", "triangle": "^", "square": "s", "diamond": "D", "x": "x"}
_SIDES = {  # the direction from the point, and the text's alignment
    "right": ((1, 0), "left", "center"),
    "left": ((-1, 0), "right", "center"),
    "above": ((0, 1), "center", "bottom"),
    "below": ((0, -1), "center", "top"),
}

Tips = dict[str, list[str]]  # for each group of markers, the tooltip of each


def as_svg(plot: Plot, chart: XYChart | BarChart) -> str:
    # The user's own matplotlib settings must not reach the report.
    defaults = {x: y for x, y in matplotlib.rcParamsDefault.items() if x != "backend"}
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure = Figure((theme.CHART_WIDTH / 96, theme.CHART_HEIGHT / 96))
        if isinstance(chart, XYChart):
            tips = _xy(figure, plot, lay_out(plot, chart))
        else:
            tips = {}
            _bars(figure, plot, chart)
        drawn = BytesIO()
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(drawn, format="svg", metadata=unsigned)
    return _inline(drawn.getvalue(), tips, shortened(chart.title, 250))


def _xy(figure: Figure, plot: Plot, layout: Layout) -> Tips:
    left, top, width, height = layout.area
    axes = figure.add_axes((left, 1 - top - height, width, height))
    axes.set(xscale="log" if layout.x.log else "linear", yscale="log" if layout.y.log else "linear")
    tips: Tips = {}
    keys: dict[str, Any] = {}
    for place, series in enumerate([*layout.series, *filter(None, [layout.marked])]):
        line, rows = _series(axes, series, layout)
        keys.setdefault(series.name, line)
        if series.providers is not None and series.style == "points":
            line.set_gid(f"points-{place}")
            ids = series.providers
            y, text = np.asarray(series.y, float), layout.y.quantity.text
            names = ((plot.names.get(ids[row], ids[row]), y[row]) for row in rows)
            tips[line.get_gid()] = [f"{shortened(x, 120)}: {text(at)}" for x, at in names]
    axes.set_xlim(layout.x.minimum, layout.x.maximum)
    axes.set_ylim(layout.y.minimum, layout.y.maximum)
    _number(axes.xaxis, layout.x)
    _number(axes.yaxis, layout.y)
    axes.grid(axis="y", color=theme.GRID)
    for label in layout.labels:
        direction, across, up = _SIDES[label.side]
        axes.annotate(
            label.text,
            (label.x, label.y),
            tuple(np.multiply(direction, 7 if label.marked else 4.5)),
            textcoords="offset points",
            ha=across,
            va=up,
            size=8,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.3},
            color=theme.HIGHLIGHT if label.marked else theme.LABEL,
            weight="bold" if label.marked else "normal",
        )
    _legend(figure, keys, "lower center")
    return tips


def _series(axes: Any, series: Series, layout: Layout) -> tuple[Any, list[int]]:
    """Gives what was drawn, and the rows that have a marker."""
    colour, shape = theme.TONES[series.tone]
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    if series.style != "points":
        dashes = "--" if series.style == "dashed" else "-"
        return axes.plot(x, y, dashes, color=colour, linewidth=1.2)[0], []
    rows = np.flatnonzero(_within(layout.x, x) & _within(layout.y, y))
    if series.low is not None and series.high is not None:
        # One broken line is far smaller than a line for each bar.
        ends = np.column_stack([series.low, series.high, np.full(len(x), np.nan)])
        ink, width = theme.error_bar(layout.points)
        axes.plot(np.repeat(x, 3), ends.ravel(), color=ink, linewidth=max(width, 0.5), zorder=1)
    look: dict[str, Any] = {"marker": _MARKERS[series.shape or shape], "color": colour}
    look["markersize"] = theme.marker_size(layout.points) * 0.8
    if series is layout.marked:
        look = {"marker": "o", "color": theme.HIGHLIGHT, "markersize": 10, "mec": "black"}
    return axes.plot(x[rows], y[rows], linestyle="", clip_on=False, **look)[0], rows.tolist()


def _within(axis: Axis, values: Any) -> Any:
    low = -np.inf if axis.minimum is None else axis.minimum
    high = np.inf if axis.maximum is None else axis.maximum
    return (
        np.isfinite(values) & (values >= low) & (values <= high) & ((values > 0) | (not axis.log))
    )


def _bars(figure: Figure, plot: Plot, chart: BarChart) -> None:
    figure.set_layout_engine("constrained")
    axes: Any = figure.add_subplot()
    sideways, stacked = chart.layout in ("horizontal", "stacked"), chart.layout == "stacked"
    places, keys = np.arange(len(chart.categories)), {}
    abreast = 1 if stacked else max(sum(each.style == "bars" for each in chart.series), 1)
    width = (0.96 if chart.layout == "histogram" else 0.72) / abreast
    outlines = [theme.HIGHLIGHT if x in plot.marked else "none" for x in chart.providers or [""]]
    base, slot = np.zeros(len(places)), 0
    for step, bars in enumerate(chart.series):
        values, colour = np.asarray(bars.values, float), theme.TONES[bars.tone][0]
        if bars.style == "line":
            keys[bars.name] = axes.plot(places, values, color=colour, linewidth=2)[0]
            continue
        if stacked:
            colour = theme.shade(theme.ORDERED, step / max(len(chart.series) - 1, 1))
        at, draw = places + (slot - (abreast - 1) / 2) * width, axes.barh if sideways else axes.bar
        keys[bars.name] = draw(at, values, width, base, color=colour, ec=outlines, linewidth=1.5)
        base, slot = (base + np.nan_to_num(values), 0) if stacked else (base, slot + 1)
    named, numbered = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    names = category_names(plot, chart)
    every = label_step(names) if chart.layout == "histogram" else 1
    crowded = len(names) > 26 if sideways else label_step(names) > every
    slant = {"rotation": 35, "ha": "right"} if crowded and not sideways else {}
    named.set_ticks(places[::every], names[::every], size=8 if crowded else 9, **slant)
    named.set_label_text(shortened(chart.category_title, 60))
    (axes.set_xlim if sideways else axes.set_ylim)(chart.values.minimum, chart.values.maximum)
    low, high = numbered.get_view_interval()
    _number(numbered, Axis(chart.values.title, chart.values.quantity, False, low, high))
    numbered.grid(color=theme.GRID)
    axes.yaxis.set_inverted(sideways)
    _legend(figure, keys, "outside lower center")


def _number(drawn: Any, axis: Axis) -> None:
    drawn.set_label_text(shortened(axis.title, 110 if drawn.axis_name == "x" else 62))
    drawn.set_minor_locator(NullLocator())
    if axis.names:
        drawn.set_ticks(list(axis.names), list(axis.names.values()))
        return
    whole = is_whole(axis)
    if not axis.log:
        drawn.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    text = tick_quantity(axis).text
    drawn.set_major_formatter(FuncFormatter(lambda value, _: text(value) * axis.numbered))


def _legend(figure: Any, keys: dict[str, Any], place: str) -> None:
    keys.pop("", None)
    if len(keys) > 1:
        names = [shortened(name, 45) for name in keys]
        columns = len(names) if sum(len(x) + 7 for x in names) < 125 else (len(names) + 1) // 2
        look = {"columnspacing": 0.8, "handletextpad": 0.4, "borderaxespad": 0, "fontsize": 8.5}
        figure.legend(list(keys.values()), names, loc=place, ncols=columns, **look)


def _inline(svg: bytes, tips: Tips, title: str) -> str:
    """Fit to stand in a page among other charts, with each marker's tooltip."""
    root = ElementTree.fromstring(svg)
    for element in list(root.iter()):
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
        if _LINK in element.attrib:
            element.set("href", element.attrib.pop(_LINK))
    for group in list(root.iter("g")):
        own = tips.get(group.attrib.pop("id", ""), [])
        for marker, tip in zip(list(group.iter("use")), own, strict=False):
            ElementTree.SubElement(marker, "title").text = tip
    for style in root.iter("style"):  # its rule for * would reach the whole page
        style.text = ""
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": title}
    return ElementTree.tostring(root, "unicode")
