"""The axes, legend and lettering of a chart, as XlsxWriter's options."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from provstat.report.book import GREY
from provstat.report.values import excel_format
from provstat.results.charts import Axis

_FONT = {"size": 9, "color": GREY}


def axis_options(axis: Axis, values: Sequence[Any]) -> dict[str, Any]:
    low, high = _round_ends(values, axis.log)
    return {
        "name": literal(axis.title),
        "name_font": {"size": 10, "bold": False, "color": GREY},
        "num_font": _FONT,
        "num_format": excel_format(axis.quantity) if axis.numbered else ";;;",
        "label_position": "low",
        "major_tick_mark": "none",
        "line": {"color": "#BFBFBF"},
        "major_gridlines": {"visible": True, "line": {"color": "#EEEEEE"}},
        "log_base": 10 if axis.log else None,
        "min": low if axis.minimum is None else axis.minimum,
        "max": high if axis.maximum is None else axis.maximum,
        "crossing": "min" if axis.log else None,
    }


def legend_options(names: Sequence[str]) -> dict[str, Any]:
    """Each name once, and no legend where there is only one."""
    repeats = [place for place, name in enumerate(names) if not name or name in names[:place]]
    if len(names) - len(repeats) < 2:
        return {"none": True}
    return {"position": "bottom", "font": _FONT, "delete_series": repeats}


def literal(text: str) -> str:
    """XlsxWriter takes text like `Data!A1` for a link; an unseen joiner keeps it text."""
    return "".join(filter(str.isprintable, " ".join(text.split())))[:250].replace("!", "!\u2060")


def _round_ends(values: Sequence[Any], log: bool) -> tuple[float | None, float | None]:
    """Left alone, an axis starts at zero however far away that is, and may cut off error bars."""
    numbers = np.concatenate([np.empty(0), *map(np.ravel, values)]).astype(float)
    numbers = numbers[np.isfinite(numbers) & ((numbers > 0) | (not log))]
    if not len(numbers) or np.ptp(numbers) <= 1e-9 * np.abs(numbers).max():
        return None, None
    low, high = numbers.min(), numbers.max()
    if log:
        return float(10 ** np.floor(np.log10(low))), float(10 ** np.ceil(np.log10(high)))
    power = 10 ** np.floor(np.log10((high - low) / 7))
    step = next(power * x for x in (1, 2, 5, 10, 20) if power * x >= (high - low) / 7)
    start, end = np.floor(low / step + 1e-9) * step, np.ceil(high / step - 1e-9) * step
    return float(f"{start:.12g}"), float(f"{end:.12g}")
