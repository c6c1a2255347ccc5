"""Values as a formula can return them: a float, text, a bool, or an int for an Excel error."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from provstat import InputError
from provstat.tables.values.cells import is_number

Cell = float | str | bool | int
Cells = list[list[Cell]]

VALUE_ERROR, NUM_ERROR, NA_ERROR = 2015, 2036, 2042

_LONGEST_TEXT = 255  # one longer text makes a whole array #VALUE!
_MOST_ROWS = 65_536  # some versions of Excel are reported to mishandle a longer array


def figure(value: float) -> Cell:
    return NA_ERROR if math.isnan(value) else _cell(value)


def table(frame: pd.DataFrame) -> Cells:
    """A header row and the rows below it. A gap is empty text, which AVERAGE and SUM pass over."""
    if len(frame) >= _MOST_ROWS:
        raise InputError(
            f"That table has {len(frame):,} rows, and a formula can give {_MOST_ROWS - 1:,}. "
            "Use the provstat tab or the command line."
        )
    rows = frame.to_numpy(object).tolist()
    return [[_cell(value) for value in row] for row in [map(str, frame.columns), *rows]]


def lines(sentences: Iterable[str]) -> Cells:
    """One column of text. A sentence that is too long for a cell runs on in the next."""
    return [[line] for each in sentences for line in textwrap.wrap(each, _LONGEST_TEXT)]


def explained_error(explanation: str) -> Cells:
    first, *rest = lines([explanation])
    return [[VALUE_ERROR, *first], *(["", *line] for line in rest)]


def _cell(value: Any) -> Cell:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if is_number(value) and not math.isnan(value):
        return float(value) if math.isfinite(value) else NUM_ERROR
    if pd.isna(value) is True:
        return ""
    text = str(value)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
