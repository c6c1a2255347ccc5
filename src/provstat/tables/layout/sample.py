"""A few rows from the top or bottom of a grid, with the kind of each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from provstat.methods.arrays import Bools, Floats
from provstat.tables.grid import Row
from provstat.tables.values.cells import cell_text, encode, text_array, tidy
from provstat.tables.values.numerals import Kind, Kinds, read_text

SAMPLE_ROWS = 60


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a grid. Every array is rows × columns."""

    text: NDArray[Any]
    kinds: Kinds
    values: Floats

    @classmethod
    def of(cls, rows: Sequence[Row], width: int) -> "Sample":
        codes, distinct = encode(text_array([cell_text(cell) for row in rows for cell in row]))
        codes, distinct = codes.reshape(len(rows), width), tidy(distinct)
        by_point, by_comma = read_text(distinct, "."), read_text(distinct, ",")
        kinds = np.minimum(by_point.kinds, by_comma.kinds)
        # A lone underscore is how publishers pad a cell for screen readers.
        text = np.array(["" if each == "_" else each for each in distinct.to_pylist()], object)
        return cls(text[codes], kinds[codes], by_point.values[codes])

    @cached_property
    def filled(self) -> Bools:
        return np.asarray(self.text != "")

    @cached_property
    def numbers(self) -> Bools:
        return self.kinds < Kind.GAP

    @cached_property
    def words(self) -> Bools:
        return np.asarray(self.kinds == Kind.TEXT)

    def numeric_below(self, row: int) -> Bools:
        below = slice(row + 1, None)
        return np.asarray(self.numbers[below].sum(axis=0) > self.words[below].sum(axis=0))

    def first_filled(self, row: int) -> int:
        return int(np.argmax(self.filled[row]))

    def texts(self, row: int) -> list[str]:
        return list(self.text[row, self.filled[row]])


def are_years(values: Floats) -> bool:
    return bool(np.isin(values, range(1990, 2100)).all())
