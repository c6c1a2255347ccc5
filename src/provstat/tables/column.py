"""A whole column. It is read and parsed once, however many tables are cut from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.tables.grid import DecimalMark
from provstat.tables.layout.headers import Heading
from provstat.tables.values import marks
from provstat.tables.values.cells import Cells, encode, flags, matching
from provstat.tables.values.codes import codes_apart
from provstat.tables.values.labels import (
    Labels,
    Spellings,
    as_keys,
    keys_of,
    names_of,
    spellings,
)
from provstat.tables.values.numerals import Kind, Numerals, currencies, read_numerals, read_text


@dataclass(frozen=True, eq=False)
class Place:
    """Where a column's cells came from. A DataFrame has rows, but its cells have no address."""

    row_numbers: Ints
    sheet: str | None = None
    addressed: bool = True
    hides_superscripts: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    """`missing` is None where nothing was declared, and empty where every value is real."""

    heading: Heading
    place: Place
    load: Callable[[Ints | slice], Cells]  # the cells of some rows
    decimal_mark: DecimalMark = "."
    missing: Sequence[Any] | None = None
    categorical: bool = False
    identifies: bool = False  # provider ids, in which no number is a code for a gap
    as_typed: bool = False  # case tells its labels apart

    @property
    def header(self) -> str:
        return self.heading.name

    @property
    def all_real(self) -> bool:
        return self.missing is not None and not self.missing

    @property
    def is_labelled(self) -> bool:
        return "labels" in vars(self)

    @cached_property
    def cells(self) -> Cells:
        return self.load(slice(None))

    @cached_property
    def numerals(self) -> Numerals:
        read = read_numerals(self.cells, self.decimal_mark)
        if not self.missing:
            return read
        declared = np.isin(read.values, self._codes)
        if np.isnan(self._codes).any():
            declared |= self.named(self.missing)[self.labels.codes]
        kinds = np.where(declared, Kind.GAP, read.kinds).astype(np.int8)
        flagged = None if read.flagged is None else read.flagged & ~declared
        return Numerals(np.where(declared, np.nan, read.values), kinds, flagged)

    @cached_property
    def only_numbers(self) -> bool:
        """Whether every cell is a plain number, which spares any part of the column a search."""
        return len(self.numerals.kinds) > 0 and not self.numerals.kinds.any()

    @cached_property
    def numeric(self) -> bool:
        return self.only_numbers or self.numerals.numeric()

    @cached_property
    def labels(self) -> Labels:
        """Every cell as a label, gaps and errors included."""
        return Labels(self._spellings.codes, self._names.to_pylist())

    @cached_property
    def name_numerals(self) -> Numerals:
        """Each of the labels' names, read as a number."""
        return read_text(self._names, self.decimal_mark)

    @cached_property
    def gap_names(self) -> Bools:
        """Which of the labels' names are gaps even among text."""
        marked: Bools = self.name_numerals.kinds == Kind.GAP  # among numbers, which has more marks
        if marked.any():
            marked[marked] = matching(self._names.filter(marked), marks.GAP_IN_TEXT)
        if not self.missing:
            return marked
        return marked | self.named(self.missing) | np.isin(self.name_numerals.values, self._codes)

    @cached_property
    def mangled_names(self) -> Bools:
        return matching(self._names, marks.MANGLED_ID, b"+")

    @property
    def case_sensitive(self) -> bool:
        return self._spellings.case_sensitive

    @property
    def has_variants(self) -> bool:
        """Whether any label is written in more than one way."""
        return len(self.cells.distinct.text) > len(self._names)

    @cached_property
    def currencies(self) -> Ints | None:
        """A code for each row's currency, or −1. None unless the amounts are in several."""
        if "distinct" not in vars(self.cells):
            return None  # only a column of plain numbers is read without its distinct values
        distinct = self.cells.distinct
        amounts = np.zeros(len(distinct.text), bool)
        amounts[distinct.codes] = self.numerals.kinds == Kind.NUMBER
        amounts &= ~flags(pc.utf8_is_digit(pc.replace_substring(distinct.text, ".", "")))
        # Thousands of amounts have only a few forms once their digits are gone.
        bare = pc.replace_substring_regex(distinct.text.filter(amounts), r"\d[\d.,' ]*", " ")
        form_codes, forms = encode(bare)
        signs, names = pd.factorize(np.array([each or None for each in currencies(forms)], object))
        if len(names) < 2:
            return None
        codes = np.full(len(amounts), -1)
        codes[amounts] = signs[form_codes]
        return codes[distinct.codes]

    @cached_property
    def digits_as_text(self) -> Bools:
        """The cells that hold digits as text, where most hold true numbers."""
        cells, numbers = self.cells, self.numerals.kinds == Kind.NUMBER
        if cells.text is None or cells.numbers is None:
            return np.zeros(len(numbers), bool)
        text: Bools = numbers & np.isnan(cells.numbers) & matching(cells.text, r"\d\d$")
        return text & bool(2 * text.sum() < numbers.sum())

    @cached_property
    def na_among_numbers(self) -> bool:
        text = self.cells.text
        written = text is not None and pc.any(pc.equal(pc.utf8_trim_whitespace(text), "NA")).as_py()
        return bool(written) and self.numeric

    def named(self, values: Sequence[Any]) -> Bools:
        """Which of the labels' names are among these values."""
        if self.case_sensitive:
            return flags(pc.is_in(self._names, names_of(values)))
        return flags(pc.is_in(as_keys(self._names), keys_of(values)))

    def named_by_number(self, numbers: Floats) -> Bools:
        """Which names have these values. A final zero counts, unless it pads to a fixed width."""
        decimals = pc.extract_regex(self._names, r"\d[.,](?P<digits>\d+)$").drop_null()
        equal: Bools = np.isin(self.name_numerals.values, numbers)
        if len(pc.unique(pc.utf8_length(decimals.field("digits")))) > 1:
            equal &= ~matching(self._names, "0$")
        return equal

    def codes_apart(self, *, counts: bool) -> list[float]:
        if counts not in self._apart:
            self._apart[counts] = codes_apart(self.numerals.values, counts=counts)
        return self._apart[counts]

    def cells_at(self, rows: Ints | slice) -> Cells:
        """Without the cost of loading the rest."""
        return self.cells.take(rows) if "cells" in vars(self) else self.load(rows)

    def text_at(self, rows: Ints) -> Labels:
        """Some cells as labels, without the cost of labelling a long column of numbers."""
        if not len(rows):
            return Labels(np.arange(0), [])
        codes, names, _ = spellings(self.cells_at(rows).distinct, as_typed=self.as_typed)
        return Labels(codes, names.to_pylist())

    @cached_property
    def _codes(self) -> Floats:
        """The declared codes as numbers, or NaN for those that are words."""
        return read_text(keys_of(self.missing or []), ".").values

    @cached_property
    def _spellings(self) -> Spellings:
        return spellings(self.cells.distinct, as_typed=self.as_typed)

    @property
    def _names(self) -> pa.Array:
        return self._spellings.names

    @cached_property
    def _apart(self) -> dict[bool, list[float]]:
        return {}
