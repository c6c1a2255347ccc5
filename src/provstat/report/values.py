"""Columns as plain Python values, with the labels and quantities that they are shown in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from provstat.results.comparisons import UNKNOWN
from provstat.results.exhibits import Exhibit
from provstat.results.fields import NUMBER, SMALLEST_P_VALUE, Field, Quantity

Plain = str | float | int | bool | None

_COMMON = {"provider": Field("Provider"), "label": Field("Name")}
_JUDGEMENTS = {"better", "worse", "similar"}


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    label: str
    quantity: Quantity | None  # None for text
    values: list[Plain]
    verdicts: bool = False  # coloured by its words
    shaded: bool = False  # coloured by value, from −1 to 1
    folded: bool = False  # out of view until it is asked for, and never printed
    by_row: Sequence[Quantity] = ()  # where rows are on different scales

    def take(self, rows: slice) -> "Column":
        return replace(self, values=self.values[rows], by_row=self.by_row[rows])

    def reordered(self, rows: Sequence[int]) -> "Column":
        by_row = [self.by_row[row] for row in rows] if self.by_row else ()
        return replace(self, values=[self.values[row] for row in rows], by_row=by_row)

    def texts(self) -> list[str]:
        return list(map(shown, self.values, self.by_row or repeat(self.quantity)))

    def longest(self) -> int:
        """The characters of its widest cell."""
        if self.by_row:
            return max(map(len, self.texts()))
        distinct = set(self.values) - {None}
        texts = {value for value in distinct if type(value) is str}
        numbers: Any = distinct - texts
        extremes = [shown(pick(numbers, default=0), self.quantity) for pick in (min, max)]
        return max(map(len, [*texts, *extremes]))


def columns_of(exhibit: Exhibit, rows: Any = slice(None)) -> list[Column]:
    """The exhibit's columns, or some rows of them. A gap is None."""
    columns = []
    for name, series in exhibit.flat().items():
        field = exhibit.fields.get(name) or _COMMON.get(name) or Field(str(name))
        quantity, values = settled(field.quantity, series), plain(series.iloc[rows])
        verdicts = quantity is None and name not in _COMMON and not _JUDGEMENTS.isdisjoint(values)
        shaded = name in exhibit.shaded
        columns.append(Column(str(name), field.label, quantity, values, verdicts, shaded))
    return columns


def plain(series: pd.Series) -> list[Plain]:
    values: list[Plain] = series.to_numpy(dtype=object, na_value=None).tolist()
    if series.dtype == object:
        return [each.item() if isinstance(each, np.generic) else each for each in values]
    return values


def shown(value: Plain, quantity: Quantity | None) -> str:
    if isinstance(value, str | bool):
        return str(value).upper() if isinstance(value, bool) else value
    return "" if value is None else (quantity or NUMBER).text(value)


def verdict_label(word: str) -> str:
    return "Not judged" if word == UNKNOWN else word.capitalize()


def excel_format(quantity: Quantity) -> str:
    if quantity.decimals is None:
        return "General"
    digits = ("0." + "0" * quantity.decimals).rstrip(".")
    if quantity.meaning == "p_value":
        return f'[<{SMALLEST_P_VALUE}]"<{SMALLEST_P_VALUE}";{digits}'
    return {"share": f"{digits}%", "row": digits}.get(quantity.meaning, f"#,##{digits}")


def settled(quantity: Quantity, series: pd.Series) -> Quantity | None:
    """How to show a column. None for text."""
    if series.dtype.kind not in "iuf":
        return None if quantity == NUMBER or series.dtype.kind == "b" else quantity
    return suited(quantity, series.to_numpy(dtype=float, na_value=np.nan))


def suited(quantity: Quantity, numbers: Any) -> Quantity:
    """With decimals that show about four significant figures of a typical value."""
    if quantity.decimals is not None:
        return quantity
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    if (sizes == np.round(sizes)).all() or (typical := float(np.median(sizes))) >= 10_000:
        return replace(quantity, decimals=0)
    if typical >= 0.05:
        return replace(quantity, decimals=2 if typical >= 10 else 3)
    return replace(quantity, decimals=min(2 - math.floor(math.log10(typical)), 12))
