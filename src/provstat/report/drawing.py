"""Native Excel charts, each drawn from cells on its own sheet."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_range_abs

from provstat.report.axes import axis_options, legend_options, literal
from provstat.report.book import GREY, INK, Book, Sheet, write_cell
from provstat.results.charts import Axis, BarChart, Bars, Chart, Picture, Series, XYChart

WIDTH, HEIGHT = 760, 420  # pixels

# The Okabe-Ito colours, which survive colour blindness.
_TONES = {
    "main": ("#2F5C8F", "circle"),
    "muted": ("#9AA5B1", "circle"),
    "good": ("#0072B2", "triangle"),
    "bad": ("#D55E00", "square"),
    "accent": ("#E69F00", "diamond"),
    "reference": ("#404040", "x"),
}
_SCALE = ["B35806", "FDB863", "D9D9D9", "92C5DE", "2166AC"]  # worst to best
_CHOSEN = "#CC3399"


class Easel:
    """Draws charts on a sheet, and keeps their numbers in its columns from `first_column` on."""

    def __init__(self, book: Book, sheet: Sheet, first_column: int, highlight: str | None) -> None:
        self._book, self._sheet, self._column = book, sheet, first_column
        self._highlight = highlight

    def draw(self, chart: Chart, row: int) -> None:
        place = {"description": chart.title, "object_position": 2, "y_offset": 6}
        if isinstance(chart, Picture):
            self._picture(chart, row, place)
            return
        write_cell(self._sheet, 0, self._column, chart.title, self._book.format(font_color=GREY))
        drawn = self._xy(chart) if isinstance(chart, XYChart) else self._bars(chart)
        font = {"size": 12, "color": INK}
        drawn.set_title({"name": literal(chart.title), "name_font": font, "overlay": False})
        drawn.set_chartarea({"border": {"color": "#D9D9D9"}})
        drawn.set_size({"width": WIDTH, "height": HEIGHT})
        drawn.show_hidden_data()
        self._sheet.insert_chart(row, 0, drawn, place)
        self._column += 1

    def _picture(self, picture: Picture, row: int, place: dict[str, Any]) -> None:
        from xlsxwriter.image import Image

        image = Image(BytesIO(picture.png))
        scale = min(WIDTH * image.x_dpi / image.width, HEIGHT * image.y_dpi / image.height) / 96
        self._sheet.insert_image(row, 0, image, place | {"x_scale": scale, "y_scale": scale})

    def _cells(self, header: str, values: Sequence[Any]) -> str:
        """Write a column of chart data, and return its address."""
        sheet, column, grey = self._sheet, self._column, self._book.format(font_color=GREY)
        write_cell(sheet, 1, column, header, grey)
        for row, value in enumerate(values, start=2):
            write_cell(sheet, row, column, value, grey)
        self._column += 1
        return f"={quote_sheetname(sheet.name)}!{xl_range_abs(2, column, len(values) + 1, column)}"

    def _numbers(self, header: str, values: Any) -> str:
        numbers = np.asarray(values, dtype=float)
        return self._cells(header, np.where(np.isfinite(numbers), numbers, np.nan).tolist())

    def _xy(self, chart: XYChart) -> Any:
        drawn = self._book.workbook.add_chart({"type": "scatter", "subtype": "straight"})
        series = [each for each in chart.series if np.size(each.x)]
        points = sum(np.size(each.x) for each in series if each.style == "points")
        for each in series or [Series("No values", [np.nan], [np.nan])]:
            drawn.add_series(self._series(each, chart, points))
        chosen = self._chosen(series)
        if chosen:
            marker = {"type": "diamond", "size": 15, "fill": {"color": _CHOSEN}}
            marker["border"] = {"color": "#000000"}
            drawn.add_series(self._series(chosen, chart, 1) | {"marker": marker})
        xs = [each.x for each in series]
        ys = [end for each in series for end in (each.y, each.low, each.high) if end is not None]
        drawn.set_x_axis(axis_options(chart.x, xs) | {"major_gridlines": {"visible": False}})
        drawn.set_y_axis(axis_options(chart.y, ys))
        drawn.set_legend(legend_options([each.name for each in [*series, *filter(None, [chosen])]]))
        return drawn

    def _chosen(self, series: Sequence[Series]) -> Series | None:
        points = [
            (np.asarray(each.x)[place], np.asarray(each.y)[place])
            for each in series
            if self._highlight and each.providers is not None and each.style == "points"
            for place, provider in enumerate(each.providers)
            if provider == self._highlight
        ]
        if not points:
            return None
        name = str(self._highlight)
        labelled = any(each.labels is not None and name in each.labels for each in series)
        x, y = zip(*points, strict=True)
        return Series(name, x, y, labels=None if labelled else [name] * len(points))

    def _series(self, series: Series, chart: XYChart, points: int) -> dict[str, Any]:
        colour, shape = _TONES[series.tone]
        options: dict[str, Any] = {
            "name": literal(series.name),
            "categories": self._numbers(chart.x.title, series.x),
            "values": self._numbers(series.name, series.y),
        }
        if series.style == "points":
            size = 8 if points <= 30 else 6 if points <= 150 else 4 if points <= 1000 else 2
            paint = {"fill": {"color": colour}, "border": {"color": colour}}
            options |= {"line": {"none": True}, "marker": {"type": shape, "size": size, **paint}}
        else:
            dash = "dash" if series.style == "dashed" else "solid"
            line = {"color": colour, "width": 1.5, "dash_type": dash}
            options |= {"line": line, "marker": {"type": "none"}}
        if series.low is not None and series.high is not None:
            options["y_error_bars"] = self._error_bars(series, points)
        if series.labels is not None:
            custom = [{"value": literal(x)} if x else {"delete": True} for x in series.labels]
            side = "below" if series.labels_below else "above"
            position = side if series.low is None else "right"  # clear of the bar
            labels = {"value": True, "position": position, "custom": custom, "font": {"size": 8}}
            options["data_labels"] = labels
        return options

    def _error_bars(self, series: Series, points: int) -> dict[str, Any]:
        y, low, high = (np.asarray(x, dtype=float) for x in (series.y, series.low, series.high))
        # XlsxWriter caches other ranges by itself, but not these.
        up, down = (np.nan_to_num(x, posinf=0, neginf=0) for x in (high - y, y - low))
        crowded = points > 150
        return {
            "type": "custom",
            "plus_values": self._numbers("Bar up", up),
            "minus_values": self._numbers("Bar down", down),
            "plus_data": up.tolist(),
            "minus_data": down.tolist(),
            "end_style": 0,
            "line": {"color": "#CBD3DC" if crowded else "#8794A3", "width": 0.25 if crowded else 1},
        }

    def _bars(self, chart: BarChart) -> Any:
        sideways = chart.layout in ("horizontal", "stacked")
        kind = {"type": "bar" if sideways else "column"}
        kind |= {"subtype": "stacked"} if chart.layout == "stacked" else {}
        drawn = self._book.workbook.add_chart(kind)
        lines = self._book.workbook.add_chart({"type": "line"}) if _has_line(chart) else None
        categories = self._cells(chart.category_title, list(chart.categories))
        for place, bars in enumerate(chart.series):
            series = {"name": literal(bars.name), "categories": categories}
            series["values"] = self._numbers(bars.name, bars.values)
            if lines and bars.style == "line":
                lines.add_series(series | {"line": {"color": _TONES[bars.tone][0], "width": 2}})
            else:
                drawn.add_series(series | self._paint(chart, bars, place))
        if lines:
            drawn.combine(lines)
        category_axis = axis_options(Axis(chart.category_title), [])
        category_axis |= {"major_gridlines": {"visible": False}, "text_axis": True}
        value_axis = axis_options(chart.values, [])
        if sideways:  # first category at the top, values still at the foot
            category_axis |= {"reverse": True, "crossing": "max", "interval_unit": 1}
            value_axis["label_position"] = "next_to"
        axes = [category_axis, value_axis]
        drawn.set_x_axis(axes[sideways])
        drawn.set_y_axis(axes[not sideways])
        drawn.set_legend(legend_options([bars.name for bars in chart.series]))
        return drawn

    def _paint(self, chart: BarChart, bars: Bars, place: int) -> dict[str, Any]:
        stacked = chart.layout == "stacked"
        colour = _shade(place / max(len(chart.series) - 1, 1)) if stacked else _TONES[bars.tone][0]
        paint: dict[str, Any] = {
            "fill": {"color": colour},
            "gap": 4 if chart.layout == "histogram" else 40,
        }
        if chart.providers is not None and self._highlight in chart.providers:
            outlined = {"fill": {"color": colour}, "border": {"color": _CHOSEN, "width": 2}}
            paint["points"] = [outlined if x == self._highlight else None for x in chart.providers]
        return paint


def _has_line(chart: BarChart) -> bool:
    return any(bars.style == "line" for bars in chart.series)


def _shade(position: float) -> str:
    stops, channels = np.linspace(0, 1, len(_SCALE)), zip(*map(bytes.fromhex, _SCALE), strict=True)
    return "#" + bytes(round(np.interp(position, stops, each)) for each in channels).hex().upper()
