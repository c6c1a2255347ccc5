"""Native Excel charts, each drawn from cells on its own sheet."""

from collections.abc import Sequence
from io import BytesIO
from itertools import repeat
from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_range_abs

from provstat.report.axes import FONT, axis_options, legend_options, literal
from provstat.report.blocks import Plot
from provstat.report.book import Book, Sheet, write_cell, write_column
from provstat.report.labelling import Label, Layout, category_names, label_step, lay_out
from provstat.report.theme import (
    CHART_HEIGHT,
    CHART_WIDTH,
    GREY,
    HIGHLIGHT,
    LABEL,
    ORDERED,
    TONES,
    error_bar,
    marker_size,
    shade,
)
from provstat.results.charts import Axis, BarChart, Bars, Picture, Series, XYChart

Font = dict[str, Any]


class ChartWriter:
    """Draws charts on a sheet, and keeps their numbers in its columns from `first_column` on."""

    def __init__(self, book: Book, sheet: Sheet, first_column: int) -> None:
        self._book, self._sheet, self._column = book, sheet, first_column

    def draw(self, plot: Plot, row: int) -> None:
        chart = plot.chart
        place = {"description": chart.title, "object_position": 2, "y_offset": 6}
        if isinstance(chart, Picture):
            self._picture(chart, row, place)
            return
        write_cell(self._sheet, 0, self._column, chart.title, self._book.format(font_color=GREY))
        drawn = self._xy(plot, chart) if isinstance(chart, XYChart) else self._bars(plot, chart)
        drawn.set_title({"none": True})  # it is in the cell above, where a long one can wrap
        drawn.set_chartarea({"border": {"none": True}})
        drawn.set_size({"width": CHART_WIDTH, "height": CHART_HEIGHT})
        drawn.show_hidden_data()
        self._sheet.insert_chart(row, 0, drawn, place)
        self._column += 1

    def _picture(self, picture: Picture, row: int, place: dict[str, Any]) -> None:
        from xlsxwriter.image import Image

        image = Image(BytesIO(picture.png))
        across, down = image.x_dpi / image.width, image.y_dpi / image.height
        scale = min(CHART_WIDTH * across, CHART_HEIGHT * down) / 96
        self._sheet.insert_image(row, 0, image, place | {"x_scale": scale, "y_scale": scale})

    def _cells(self, header: str, values: Sequence[Any]) -> str:
        """Write a column of chart data, and return its address."""
        sheet, column, grey = self._sheet, self._column, self._book.format(font_color=GREY)
        write_cell(sheet, 1, column, header, grey)
        write_column(sheet, 2, column, values, repeat(grey))
        self._column += 1
        return f"={quote_sheetname(sheet.name)}!{xl_range_abs(2, column, len(values) + 1, column)}"

    def _numbers(self, header: str, values: Any) -> str:
        numbers = np.asarray(values, dtype=float)
        return self._cells(header, np.where(np.isfinite(numbers), numbers, np.nan).tolist())

    def _xy(self, plot: Plot, chart: XYChart) -> Any:
        drawn = self._book.workbook.add_scatter()
        layout = lay_out(plot, chart)
        series = [*layout.series] or [Series("No values", [np.nan], [np.nan])]
        for each in series:
            drawn.add_series(self._series(each, chart, layout.points))
        names = [each.name for each in series]
        if layout.marked:
            ring = {"type": "circle", "size": 12, "fill": {"color": HIGHLIGHT}}
            ring["border"] = {"color": "#000000"}
            drawn.add_series(self._series(layout.marked, chart, 1) | {"marker": ring})
            names.append(layout.marked.name)
        labelled = _label_groups(layout)
        for labels, font in labelled:
            drawn.add_series(self._labels(labels, font, chart))
        drawn.set_x_axis(axis_options(layout.x) | {"major_gridlines": {"visible": False}})
        drawn.set_y_axis(axis_options(layout.y))
        drawn.set_legend(legend_options(names + [""] * len(labelled)))
        area = dict(zip(("x", "y", "width", "height"), layout.area, strict=True))
        drawn.set_plotarea({"layout": area})
        return drawn

    def _labels(self, labels: Sequence[Label], font: Font, chart: XYChart) -> dict[str, Any]:
        """Unseen points that carry labels, which all lie to one side."""
        first = labels[0]
        points = Series("Labels", [each.x for each in labels], [each.y for each in labels])
        unseen = {"fill": {"none": True}, "border": {"none": True}}
        paper = {"color": "#FFFFFF", "transparency": 20} if first.marked else {"none": True}
        custom = [{"value": literal(each.text), "font": font, "fill": paper} for each in labels]
        return self._series(points, chart, 1) | {
            "marker": {"type": "circle", "size": 10 if first.marked else 4, **unseen},
            "data_labels": {"value": True, "position": first.side, "custom": custom, "font": font},
        }

    def _series(self, series: Series, chart: XYChart, points: int) -> dict[str, Any]:
        colour, shape = TONES[series.tone]
        shape = series.shape or shape
        options: dict[str, Any] = {
            "name": literal(series.name),
            "categories": self._numbers(chart.x.title, series.x),
            "values": self._numbers(series.name, series.y),
        }
        if series.style == "points":
            size = marker_size(points)
            paint = {"fill": {"color": colour}, "border": {"color": colour}}
            options |= {"line": {"none": True}, "marker": {"type": shape, "size": size, **paint}}
        else:
            dash = "dash" if series.style == "dashed" else "solid"
            line = {"color": colour, "width": 1.5, "dash_type": dash}
            options |= {"line": line, "marker": {"type": "none"}}
        if series.low is not None and series.high is not None:
            options["y_error_bars"] = self._error_bars(series, points)
        return options

    def _error_bars(self, series: Series, points: int) -> dict[str, Any]:
        y, low, high = (np.asarray(x, dtype=float) for x in (series.y, series.low, series.high))
        # XlsxWriter caches other ranges by itself, but not these.
        up, down = (np.nan_to_num(x, posinf=0, neginf=0) for x in (high - y, y - low))
        colour, width = error_bar(points)
        return {
            "type": "custom",
            "plus_values": self._numbers("Bar up", up),
            "minus_values": self._numbers("Bar down", down),
            "plus_data": up.tolist(),
            "minus_data": down.tolist(),
            "end_style": 0,
            "line": {"color": colour, "width": width},
        }

    def _bars(self, plot: Plot, chart: BarChart) -> Any:
        sideways = chart.layout in ("horizontal", "stacked")
        kind = {"type": "bar" if sideways else "column"}
        kind |= {"subtype": "stacked"} if chart.layout == "stacked" else {}
        drawn = self._book.workbook.add_chart(kind)
        lines = self._book.workbook.add_chart({"type": "line"}) if _has_line(chart) else None
        categories = self._cells(chart.category_title, category_names(plot, chart))
        for place, bars in enumerate(chart.series):
            series = {"name": literal(bars.name), "categories": categories}
            series["values"] = self._numbers(bars.name, bars.values)
            if lines and bars.style == "line":
                lines.add_series(series | {"line": {"color": TONES[bars.tone][0], "width": 2}})
            else:
                drawn.add_series(series | _paint(plot, chart, bars, place))
        if lines:
            drawn.combine(lines)
        category_axis = axis_options(Axis(chart.category_title))
        category_axis |= {"major_gridlines": {"visible": False}, "text_axis": True}
        if chart.layout == "histogram":
            category_axis["interval_unit"] = label_step(chart.categories)
        value_axis = axis_options(chart.values)
        if sideways:  # first category at the top, values still at the foot
            category_axis |= {"reverse": True, "crossing": "max", "interval_unit": 1}
            value_axis["label_position"] = "next_to"
        axes = [category_axis, value_axis]
        drawn.set_x_axis(axes[sideways])
        drawn.set_y_axis(axes[not sideways])
        drawn.set_legend(legend_options([bars.name for bars in chart.series]))
        return drawn


def _label_groups(layout: Layout) -> list[tuple[list[Label], Font]]:
    """Those that look alike. A scatter chart's axis shows only numbers, so its names are labels."""
    alike: dict[tuple[str, bool], list[Label]] = {}
    for label in layout.labels:
        alike.setdefault((label.side, label.marked), []).append(label)
    groups = [
        (labels, {"size": 8, "bold": marked, "color": HIGHLIGHT if marked else LABEL})
        for (_, marked), labels in alike.items()
    ]
    names = [Label(x, layout.y.minimum or 0, name, "below") for x, name in layout.x.names.items()]
    return [*groups, (names, FONT)] if names else groups


def _paint(plot: Plot, chart: BarChart, bars: Bars, place: int) -> dict[str, Any]:
    step = place / max(len(chart.series) - 1, 1)
    fill = {"color": shade(ORDERED, step) if chart.layout == "stacked" else TONES[bars.tone][0]}
    paint: dict[str, Any] = {"fill": fill, "gap": 4 if chart.layout == "histogram" else 40}
    if chart.providers is not None and set(plot.marked) & set(chart.providers):
        outlined = {"fill": fill, "border": {"color": HIGHLIGHT, "width": 2}}
        paint["points"] = [outlined if x in plot.marked else None for x in chart.providers]
    return paint


def _has_line(chart: BarChart) -> bool:
    return any(bars.style == "line" for bars in chart.series)
