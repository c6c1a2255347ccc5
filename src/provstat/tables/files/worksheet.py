"""What a worksheet's XML says beyond its cells' values: formats, formulas, extent, hidden rows.

Parsing every cell in Python takes twice as long as calamine takes to read the values, and openpyxl
eight times as long. So the cells are parsed only when the sheet may hold something that matters.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from xml.parsers import expat

import numpy as np

from provstat.methods.arrays import Bools, Ints
from provstat.tables import limits
from provstat.tables.grid import column_number

Position = tuple[int, int]
"""A row and a column, from 0."""

_HEAD_BYTES = 4096
_LEAST_BYTES_PER_CELL = 10
_STRAY_CELLS, _STRAY_ROW_GAP, _STRAY_COLUMN_GAP = 10, 1000, 100

_column_number = cache(column_number)


@dataclass(frozen=True, eq=False)
class Worksheet:
    xml: bytes
    styles: dict[str, str]  # only those whose number format changes what a cell means
    calculated: bool  # a program that only writes formulas gives each of them the value 0

    def for_calamine(self) -> bytes:
        """The XML without a malformed dimension, which calamine refuses, or any stray cell."""
        start, size = self._dimension
        starts = [start] if start and not size else []
        xml = self.xml
        for start in sorted([*starts, *self._strays.values()], reverse=True):
            xml = xml[:start] + xml[_end_of_element(xml, start) :]
        return xml

    def stray_cells(self) -> list[Position]:
        return list(self._strays)

    def unsaved_formulas(self) -> list[Position]:
        if b"f>" not in self.xml or (self.calculated and self._every_formula_has_a_value()):
            return []
        unsaved = ("",) if self.calculated else ("", "0")
        return [
            at
            for at, value in self._contents.formulas.items()
            if value.strip() in unsaved and at not in self._strays
        ]

    def hidden_rows(self) -> list[int]:
        return self._appearance.hidden_rows if b"hidden" in self.xml else []

    def formats(self, column: int, height: int) -> list[str | None] | None:
        if not self.styles:
            return None
        return list(map(self._appearance.formats[column].get, range(height)))

    def _every_formula_has_a_value(self) -> bool:
        """True only for XML as spreadsheets write it. Any other is parsed."""
        count = self.xml.count
        formulas, followed = count(b"<f>") + count(b"<f "), count(b"</f><v>") + count(b"/><v>")
        return 0 < formulas == followed and b"<v></v>" not in self.xml

    @cached_property
    def _contents(self) -> "_Contents":
        return _Reader(self.styles, values=True).read(self.xml)

    @cached_property
    def _appearance(self) -> "_Contents":
        """Formats and hidden rows take half the time without the values."""
        return vars(self).get("_contents") or _Reader(self.styles, values=False).read(self.xml)

    @cached_property
    def _dimension(self) -> tuple[int, int]:
        """Where the element starts, and the number of cells from A1 to its end. 0 if unknown."""
        parser = expat.ParserCreate()
        found = []

        def start(tag: str, attributes: dict[str, str]) -> None:
            if tag.endswith("dimension"):
                found.append((parser.CurrentByteIndex, attributes.get("ref", "")))

        parser.StartElementHandler = start
        parser.Parse(self.xml[:_HEAD_BYTES], False)
        offset, reference = found[0] if found else (0, "")
        try:
            first, last = map(_position, reference.split(":"))
        except ValueError:
            return offset, 0
        return offset, (last[0] + 1) * (last[1] + 1) if min(*first, *last) >= 0 else 0

    @cached_property
    def _strays(self) -> dict[Position, int]:
        """A few cells far from the rest, and where each starts in the XML.

        Calamine holds every cell of the rectangle that takes them in, which can fill the memory.
        """
        if 0 < self._dimension[1] * _LEAST_BYTES_PER_CELL <= len(self.xml):
            return {}
        rows, columns, starts = np.array(self._contents.filled, dtype=np.int64).reshape(-1, 3).T
        if not len(rows):
            return {}
        stray = _beyond_a_gap(rows, _STRAY_ROW_GAP) | _beyond_a_gap(columns, _STRAY_COLUMN_GAP)
        height, width = (int(each[~stray].max(initial=0)) + 1 for each in (rows, columns))
        limits.refuse_sheet(height, width, filled=len(rows))
        positions = zip(rows[stray].tolist(), columns[stray].tolist(), strict=True)
        return dict(zip(positions, starts[stray].tolist(), strict=True))


@dataclass(eq=False)
class _Contents:
    filled: list[int] = field(default_factory=list)  # row, column and byte offset, cell by cell
    formats: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    formulas: dict[Position, str] = field(default_factory=dict)  # the saved value of each
    hidden_rows: list[int] = field(default_factory=list)


class _Reader:
    """One pass over the XML. A row or a cell with no address follows the one before it."""

    def __init__(self, styles: dict[str, str], *, values: bool) -> None:
        self.styles, self.values = styles, values
        self.contents = _Contents()
        self.parser = expat.ParserCreate()
        self.row, self.offset = -1, 0
        self.address, self.steps = "", 0  # the row's last address, and the cells since
        self.cell: dict[str, str] = {}

    def read(self, xml: bytes) -> _Contents:
        self.parser.StartElementHandler = self._start_root
        self.parser.Parse(xml, True)
        return self.contents

    def _start_root(self, root: str, _: dict[str, str]) -> None:
        prefix = root.removesuffix("worksheet")
        cell_tag, row_tag, styles, values = f"{prefix}c", f"{prefix}row", self.styles, self.values

        def start(tag: str, attributes: dict[str, str]) -> None:
            if tag == cell_tag:
                if "r" in attributes:
                    self.address, self.steps = attributes["r"], 0
                else:
                    self.steps += 1
                if attributes.get("s", "0") in styles:
                    self.contents.formats[self._column()][self.row] = styles[
                        attributes.get("s", "0")
                    ]
                if values:
                    self.cell, self.offset = attributes, self.parser.CurrentByteIndex
                    self.parser.CharacterDataHandler = None
            elif tag == row_tag:
                self._start_row(attributes)
            elif values:
                self._start_value(tag.removeprefix(prefix))

        self.parser.StartElementHandler = start

    def _start_row(self, attributes: dict[str, str]) -> None:
        self.row = int(attributes.get("r", self.row + 2)) - 1
        self.address, self.steps = "", 0
        if attributes.get("hidden") in ("1", "true"):
            self.contents.hidden_rows.append(self.row)

    def _start_value(self, tag: str) -> None:
        at, formulas = (self.row, self._column()), self.contents.formulas
        self.parser.CharacterDataHandler = None
        if self.offset and tag in ("v", "is", "f"):
            self.contents.filled += *at, self.offset
            self.offset = 0
            if tag == "f" and self.cell.get("t") != "str":
                formulas[at] = ""
        elif tag in ("v", "t") and at in formulas:
            self.parser.CharacterDataHandler = lambda text: formulas.update(
                {at: formulas[at] + text}
            )

    def _column(self) -> int:
        return _column_number(self.address.rstrip("0123456789")) + self.steps - 1


def _position(address: str) -> Position:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, column_number(letters) - 1


def _beyond_a_gap(indices: Ints, gap: int) -> Bools:
    """The last few cells, if a wide run of empty rows or columns parts them from the others."""
    last = np.sort(indices)[-min(_STRAY_CELLS, len(indices) // 2) - 1 :]
    return np.asarray(indices > last[:-1][np.diff(last) > gap].min(initial=last[-1]))


def _end_of_element(xml: bytes, start: int) -> int:
    """The parser stops with an error at whatever follows a whole element."""
    parser = expat.ParserCreate()
    try:
        parser.Parse(memoryview(xml)[start:], True)
    except expat.ExpatError as error:
        if parser.ErrorByteIndex <= 0:
            raise ValueError("an element is not closed") from error
    return xml.rindex(b"<", start, start + parser.ErrorByteIndex + 1)
