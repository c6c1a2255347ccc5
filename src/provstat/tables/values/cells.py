"""One column's cells, whatever they came from, and the distinct values among them."""

import datetime
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import cycle
from numbers import Real
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.tables.grid import Formats

_UNTIDY = r"^ | $|  |[^ -~]|_x000D_"
_IN_UNTIDY = bytes([*range(33), *b"_", *range(127, 256)])
_SPACES = r"[\s\p{Z}]+"
_INVISIBLE = r"[\x{200b}-\x{200f}\x{202a}-\x{202e}\x{2060}\x{feff}\x{ad}\x00\x1a]|_x000D_"


@dataclass(frozen=True, eq=False)
class Distinct:
    """`codes` (rows) point into `text` and `typed` (distinct cells), in order of appearance.

    The text is tidied, and is "" for a blank. `typed` is NaN unless the cell held a true number.
    """

    codes: Ints
    text: pa.Array
    typed: Floats
    tidied: bool = False  # which may have made two texts alike


@dataclass(frozen=True, eq=False)
class Cells:
    """Numbers, text or both, with one entry per row. `numbers` is NaN where a cell holds none."""

    numbers: Any = None
    text: Any = None

    @classmethod
    def of(cls, values: Any, formats: Formats = None) -> "Cells":
        """From a list of cells, a Series or an Arrow array of text."""
        if isinstance(values, pa.Array | pa.ChunkedArray):
            return cls(text=values)
        if isinstance(values, pd.Series):
            return _from_series(values)
        kinds = set(map(type, values))
        if str in kinds and kinds <= {str, NoneType}:
            return cls(np.full(len(values), np.nan), text_array([cell or "" for cell in values]))
        each = [formats] if formats is None or isinstance(formats, str) else formats
        if not any(map(shapes_text, set(each))):
            if kinds <= {float, NoneType}:
                return cls(numbers=np.array(values, dtype=float))
            if kinds == {int} and max(map(abs, values)) < 2**63:
                return cls(numbers=np.array(values))
        numbers = np.array([float(cell) if is_number(cell) else np.nan for cell in values])
        return cls(numbers, text_array(list(map(cell_text, values, cycle(each)))))

    def take(self, rows: slice | Ints) -> "Cells":
        text = self.text
        if text is not None:
            text = text[rows] if isinstance(rows, slice) else text.take(rows)
        return Cells(None if self.numbers is None else self.numbers[rows], text)

    def blank_or(self, text: str) -> Bools:
        """The cells that are blank or hold just this text."""
        if self.text is None:
            return np.asarray(np.isnan(self.numbers))
        trimmed = pc.utf8_trim_whitespace(self.text)
        return flags(pc.or_(pc.equal(trimmed, ""), pc.equal(trimmed, text)).fill_null(True))

    @cached_property
    def distinct(self) -> Distinct:
        if self.text is None:
            codes, values = pd.factorize(self.numbers, use_na_sentinel=False)
            whole = values.dtype.kind in "iu"
            text = pa.array(values if whole else list(map(cell_text, values.tolist())))
            return Distinct(codes, text.cast(pa.string()), values.astype(float))
        codes, text = encode(self.text.fill_null(""))
        typed = np.full(len(text), np.nan)
        if self.numbers is not None:
            typed[codes] = self.numbers
        neat = tidy(text)
        return Distinct(codes, neat, typed, tidied=neat is not text)


def encode(text: Any) -> tuple[Ints, pa.Array]:
    """Each entry's code, and the distinct entries in order of appearance."""
    encoded = pc.dictionary_encode(text)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.indices.to_numpy().astype(np.intp), encoded.dictionary.cast(pa.string())


def text_array(texts: list[str]) -> pa.Array:
    return pa.array([text.encode(errors="replace") for text in texts], pa.string())


def flags(booleans: Any) -> Bools:
    return np.array(booleans, dtype=bool)


def matching(text: pa.Array, pattern: str, needs: bytes = b"") -> Bools:
    """Every match holds one of the characters in `needs`, which are much quicker to look for."""
    # Compiling a long pattern costs more than a search of thousands of cells.
    if not len(text) or (needs and not _may_hold(text, needs)):
        return np.zeros(len(text), bool)
    return flags(pc.match_substring_regex(text, pattern, ignore_case=True))


def tidy(text: pa.Array) -> pa.Array:
    """Text without stray, doubled, non-breaking or invisible spaces."""
    if not matching(text, _UNTIDY, _IN_UNTIDY).any():
        return text
    visible = pc.replace_substring_regex(text, _INVISIBLE, "")
    return pc.utf8_trim(pc.replace_substring_regex(visible, _SPACES, " "), " ")


def is_number(cell: object) -> bool:
    return type(cell) is float or (isinstance(cell, Real | Decimal) and not isinstance(cell, bool))


def cell_text(cell: Any, number_format: str | None = None) -> str:
    """A cell as a person would type it, with any leading zeros or % sign that its format shows."""
    if isinstance(cell, str):
        return cell
    if is_number(cell):
        return _number_text(cell, shapes_text(number_format))
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


@lru_cache(maxsize=1024)
def shapes_text(number_format: str | None) -> str:
    """What a number format adds to a cell's meaning: "%", a run of zeros, or nothing."""
    first = re.sub(r'"[^"]*"|\\.|\[[^]]*]|_.', "", number_format or "").partition(";")[0]
    if "%" in first:
        return "%"
    return first if re.fullmatch("00+", first) else ""


def _may_hold(text: pa.Array, characters: bytes) -> bool:
    everything = bytes(text.buffers()[2] or b"")
    return len(everything.translate(None, characters)) < len(everything)


def _number_text(number: Any, shape: str) -> str:
    if not math.isfinite(number):
        return "" if math.isnan(number) else str(number)
    if shape == "%":
        return f"{number * 100:.15g}%"
    if number == int(number) and (abs(number) < 1e18 or isinstance(number, int)):
        return str(int(number)).zfill(len(shape))
    return str(number)


def _from_series(series: pd.Series) -> Cells:
    if series.dtype.kind in "iuf":
        if series.dtype.kind == "f" or (not isinstance(series.dtype, np.dtype) and series.hasnans):
            return Cells(numbers=series.to_numpy(dtype=float, na_value=np.nan))
        return Cells(numbers=series.to_numpy())
    if isinstance(series.dtype, pd.StringDtype):
        return Cells(text=pa.array(series))
    if series.dtype == object and pd.api.types.infer_dtype(series) != "string":
        return Cells.of(series.tolist())
    codes, values = pd.factorize(series)
    return Cells.of([*values, None]).take(np.where(codes < 0, len(values), codes))
