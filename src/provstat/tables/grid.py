"""Raw cells that know where they lie, so that a message can give a real address."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from provstat.methods.arrays import Ints

Row = Sequence[Any]
Formats = str | Sequence[str | None] | None
DecimalMark = Literal[".", ",", "unknown"]


@dataclass(frozen=True, eq=False)
class Grid:
    """A rectangle of cells, read only as they are needed.

    A cell is None, text, a number, a bool or a date. An Excel error is its text, such as "#N/A".
    Positions given to the functions count from 0 within the rectangle; `top` and `left` are the
    sheet's row and column of its first cell, from 1.

    `read_rows(start, stop)` gives whole rows, and `read_column(index)` all `height` cells of one
    column. `read_format(index)` gives the column's number format, or one for each of its cells.
    `other_sheets()` gives the rest of the workbook's data, which `*` stands for in `join`.
    """

    height: int
    width: int
    read_rows: Callable[[int, int], Sequence[Row]]
    read_column: Callable[[int], Row]
    read_format: Callable[[int], Formats] | None = None
    sheet: str | None = None
    top: int = 1
    left: int = 1
    other_sheets: "Callable[[], Iterable[Grid]] | None" = None
    decimal_mark: DecimalMark = "."  # of numbers held as text, where the cells do not settle it
    row_sizes: Ints | None = None  # the cells in each row, in a text file whose rows differ
    stray_cells: Sequence[tuple[int, int]] = ()  # unread, far below or to the right of the rest
    hides_superscripts: bool = False  # its file's text comes without its formatting
    sources: dict[int | None, Any] = field(default_factory=dict, init=False)  # by `header_rows`

    @classmethod
    def from_rows(
        cls, rows: Sequence[Row], *, sheet: str | None = None, top: int = 1, left: int = 1
    ) -> "Grid":
        width = max(map(len, rows), default=0)
        full = [row if len(row) == width else [*row, *[None] * (width - len(row))] for row in rows]
        return cls(
            len(full),
            width,
            lambda start, stop: full[start:stop],
            lambda index: [row[index] for row in full],
            sheet=sheet,
            top=top,
            left=left,
        )

    def rows(self, start: int = 0, stop: int | None = None) -> Sequence[Row]:
        stop = self.height if stop is None else min(stop, self.height)
        return self.read_rows(start, stop) if start < stop else []

    def letter(self, column: int) -> str:
        return column_letter(self.left + column)

    def address(self, row: int, column: int) -> str:
        return f"{self.letter(column)}{self.top + row}"

    def part(self, top: int, left: int, bottom: int, right: int) -> "Grid":
        """The cells between these sheet rows and columns, inclusive."""
        top, left = max(top, self.top), max(left, self.left)
        down = slice(top - self.top, max(min(bottom - self.top + 1, self.height), top - self.top))
        across = slice(left - self.left, min(right - self.left + 1, self.width))

        def read_format(index: int) -> Formats:
            formats = self.read_format(across.start + index) if self.read_format else None
            return formats if formats is None or isinstance(formats, str) else formats[down]

        return replace(
            self,
            height=down.stop - down.start,
            width=max(across.stop - across.start, 0),
            read_rows=lambda start, stop: [
                row[across] for row in self.read_rows(down.start + start, down.start + stop)
            ],
            read_column=lambda index: self.read_column(across.start + index)[down],
            read_format=read_format,
            top=top,
            left=left,
            stray_cells=(),
        )


def fills_merged_rows(cell: object, *, leads: bool) -> bool:
    """An id that is merged down over several rows belongs to each of them.

    A number is an id only where it leads its row. Elsewhere it may be a count that the rows share.
    """
    return isinstance(cell, str) or (leads and cell is not None)


def column_letter(number: int) -> str:
    """1 is A and 27 is AA."""
    rest, last = divmod(number - 1, 26)
    return (column_letter(rest) if rest else "") + chr(ord("A") + last)


def column_number(letters: str) -> int:
    return sum(26**place * (ord(each) - 64) for place, each in enumerate(letters.upper()[::-1]))


def on_sheet(sheet: str | None, address: str) -> str:
    """An address as Excel writes it: 'Sheet 1'!A1."""
    if sheet is None:
        return address
    plain = re.fullmatch(r"[^\W\d]\w*", sheet)
    return f"{sheet}!{address}" if plain else "'{}'!{}".format(sheet.replace("'", "''"), address)
