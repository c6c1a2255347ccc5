"""The axes, legend and lettering of a chart, as XlsxWriter's options."""

from collections.abc import Sequence
from typing import Any

from provstat.report.labelling import is_whole, one_line, tick_quantity
from provstat.report.theme import AXIS, GREY, GRID
from provstat.report.values import excel_format
from provstat.results.charts import Axis

FONT = {"size": 9, "color": GREY}
_BLANK = '" ";" "'


def axis_options(axis: Axis) -> dict[str, Any]:
    short = axis.maximum is not None and axis.maximum - (axis.minimum or 0) <= 10
    # A space, unlike nothing at all, keeps the axis's title clear of any names.
    numbers = excel_format(tick_quantity(axis)) if axis.numbered and not axis.names else _BLANK
    return {
        "name": literal(axis.title),
        "name_font": {"size": 10, "bold": False, "color": GREY},
        "num_font": FONT,
        "num_format": numbers,
        "label_position": "low",
        "major_tick_mark": "none",
        "line": {"color": AXIS},
        "major_gridlines": {"visible": True, "line": {"color": GRID}},
        "log_base": 10 if axis.log else None,
        "major_unit": 1 if short and is_whole(axis) else None,
        "min": axis.minimum,
        "max": axis.maximum,
        "crossing": "min" if axis.log or axis.names else None,
    }


def legend_options(names: Sequence[str]) -> dict[str, Any]:
    """Each name once, and no legend where there is only one."""
    repeats = [place for place, name in enumerate(names) if not name or name in names[:place]]
    if len(names) - len(repeats) < 2:
        return {"none": True}
    return {"position": "bottom", "font": FONT, "delete_series": repeats}


def literal(text: str) -> str:
    """XlsxWriter takes text like `Data!A1` for a link; an unseen joiner keeps it text."""
    return one_line(text)[:250].replace("!", "!\u2060")
