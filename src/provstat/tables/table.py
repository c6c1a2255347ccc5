"""Some rows of the user's table, and what an analysis can ask of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.results.notes import Kind, Note
from provstat.tables.column import Column
from provstat.tables.layout.headers import Heading, find_column
from provstat.tables.ledger import Ledger, gap_marks
from provstat.tables.values.cells import Cells, cell_text, text_array
from provstat.tables.values.labels import Labels, combined
from provstat.tables.view import View

_NO_ROWS = pd.DataFrame({"row": np.arange(0), "reason": pd.array([], dtype="str")})


@dataclass(frozen=True, eq=False)
class Source:
    """All that was read. `description` names the file, sheet and range, but no folder.

    Down to its last row that holds anything, the sheet, range or file has
    `header_rows + len(skipped) + len(row_numbers)` rows.
    """

    columns: Sequence[Column]
    row_numbers: Ints
    description: str
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    header_row: int | None = None  # the sheet's row on which the header ends
    header_rows: int = 0  # how many rows the header itself takes; a DataFrame's takes none
    skipped: tuple[tuple[int, str], ...] = ()  # each other row's number, and what kind of row it is
    found: dict[str, Column] = field(default_factory=dict, init=False)

    def column(self, name: str) -> Column:
        if name not in self.found:
            headings = [column.heading for column in self.columns]
            self.found[name] = self.columns[find_column(headings, cell_text(name))]
        return self.found[name]

    def changed(self, column: Column, **changes: Any) -> "Source":
        columns = [replace(each, **changes) if each is column else each for each in self.columns]
        return replace(self, columns=columns)

    @property
    def sheet(self) -> str | None:
        return self.columns[0].place.sheet

    @cached_property
    def uses_na(self) -> bool:
        return any(column.na_among_numbers for column in self.columns)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Immutable. Arrays have one entry per row, and tables cut from one another share a ledger."""

    whole: Source
    rows: Ints | slice
    ledger: Ledger
    categories: frozenset[str] = frozenset()  # headers whose numbers were found to be codes
    total_rows: Ints = field(default_factory=lambda: np.arange(0))
    names: Mapping[str, str] = field(default_factory=dict)  # providers', by id; from the pipeline

    @classmethod
    def of(cls, source: Source) -> "Table":
        return cls(source, slice(None), Ledger({text: Note(text) for text in source.notes}))

    def __len__(self) -> int:
        return len(self.whole.row_numbers if isinstance(self.rows, slice) else self.rows)

    @property
    def source(self) -> str:
        return self.whole.description

    @property
    def files(self) -> tuple[str, ...]:
        return self.whole.files

    @property
    def header_row(self) -> int | None:
        return self.whole.header_row

    @property
    def row_numbers(self) -> Ints:
        """The rows as the user numbers them: a sheet's row numbers, or a DataFrame's index."""
        return self.whole.row_numbers[self.rows]

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.whole.columns]

    def header(self, name: str) -> str:
        return self.whole.column(name).header

    def title(self, name: str) -> str:
        """The header, with as much of any banner as a reader needs."""
        return self.whole.column(name).heading.title

    def letter(self, name: str) -> str:
        return self.whole.column(name).heading.reference

    def view(self, name: str) -> View:
        return View(self.whole.column(name), self.rows, self.ledger, lambda: self.whole.uses_na)

    def ids(self, *names: str) -> Labels:
        """Several columns give their combinations."""
        return combined([self.view(name).ids() for name in names])

    def written(self, name: str) -> Labels:
        """The cells just as they are, gaps and errors included, with nothing refused or noted."""
        labels = self.whole.column(name).labels
        return labels if isinstance(self.rows, slice) else labels.take(self.rows)

    def numbers(self, name: str) -> Floats:
        """NaN for a gap. Refuses typos, error cells and undeclared codes."""
        return self.view(name).numbers()

    def peek(self, name: str) -> Floats:
        """The numbers, and NaN for anything else, with nothing refused or noted."""
        return self.whole.column(name).numerals.values[self.rows]

    def counts(self, name: str) -> Floats:
        return self.view(name).counts()

    def binary(self, name: str, event: Any = None) -> Floats:
        """1, 0 or NaN, from 0/1, TRUE/FALSE, yes/no or the code of the event."""
        return self.view(name).binary(event)

    def gaps(self, name: str) -> Labels:
        """Each gap's mark, such as `*`, `<5` or `blank`. The code is −1 where there is a value."""
        return self.view(name).marks()

    def matches(self, name: str, values: Sequence[Any]) -> Bools:
        """The rows that hold any of the values. "" stands for a blank, as does an empty list."""
        return self.view(name).matches(values)

    def holds_numbers(self, name: str) -> bool:
        """True in spite of a few typos, so that `numbers` gets to name them."""
        return self.view(name).holds_numbers()

    def holds_words(self, name: str) -> bool:
        """Whether any cell is text that is neither a number nor a gap."""
        return self.view(name).holds_words()

    def holds_binary(self, name: str) -> bool:
        return self.view(name).holds_binary()

    def holds_percentages(self, name: str) -> bool:
        return self.view(name).holds_percentages()

    def is_categorical(self, name: str) -> bool:
        """Whether the column holds text, or numbers that are codes."""
        column = self.whole.column(name)
        return (
            column.categorical or column.header in self.categories or not self.holds_numbers(name)
        )

    def as_categories(self, headers: Sequence[str]) -> "Table":
        return replace(self, categories=self.categories | set(headers))

    def respelled(self, name: str, spellings: Mapping[str, str]) -> "Table":
        """With some of a column's labels replaced by others."""
        old = self.whole.column(name)
        names = text_array([spellings.get(each, each) for each in old.labels.names])
        whole = self.whole.changed(old, load=Cells(text=names.take(old.labels.codes)).take)
        return replace(self, whole=whole)

    def as_typed(self, name: str) -> "Table":
        """With case telling a column's labels apart."""
        old = self.whole.column(name)
        return replace(self, whole=self.whole.changed(old, load=old.cells.take, as_typed=True))

    def rebuilt(
        self, kept: Bools | bool, values: Mapping[str, Any], donors: Mapping[str, Ints] = {}
    ) -> "Table":
        """A source of its own, from which no other row and no replaced cell can be reached.

        By header, `values` gives each row a new cell, and `donors` the row whose cell it takes.
        """
        mask = np.broadcast_to(kept, len(self))
        place = replace(self.whole.columns[0].place, row_numbers=self.row_numbers[mask])
        columns = {}
        for old in self.whole.columns:
            rows = self.positions[donors.get(old.header, slice(None))][mask]
            columns[old.header] = replace(old, place=place, load=partial(_cells_at, old, rows))
        for header, cells in values.items():
            added = Column(Heading(header, ""), place, Cells.of(cells[mask].tolist()).take)
            columns[header] = replace(columns.get(header, added), load=added.load, decimal_mark=".")
        source = Source(list(columns.values()), place.row_numbers, self.source)
        return replace(Table.of(source), categories=self.categories, names=self.names)

    def refuse(self, name: str, mask: ArrayLike, problem: str, remedy: str) -> None:
        """Raise an InputError if the mask marks any row.

        With the problem "has a negative count", the message is
        "Column 'Deaths' has a negative count: '-3' in cell C7. <remedy>".
        """
        self.view(name).refuse(np.asarray(mask, dtype=bool), problem, remedy)

    def take(self, rows: ArrayLike) -> "Table":
        """Some rows, by position or by mask, with nothing recorded."""
        picked = np.asarray(rows)
        if picked.dtype == bool and len(picked) == len(self) and picked.all():
            return self
        return self.at(self.positions[picked if picked.size else slice(0)])

    def at(self, positions: Ints) -> "Table":
        """The rows at these places in the source."""
        return replace(self, rows=positions)

    def only(self, mask: Bools) -> "Table":
        """The rows that were asked for. The others are counted as filtered out."""
        self.ledger.filtered_out += len(self) - int(mask.sum())
        return self.take(mask)

    def with_totals(self, mask: Bools) -> "Table":
        return replace(self, total_rows=self.positions[mask])

    @property
    def totals(self) -> "Table":
        """The rows that were left out as the total of all providers, such as a nation's."""
        return replace(self, rows=self.total_rows, ledger=Ledger())

    def drop(self, mask: ArrayLike, reason: str) -> "Table":
        """The table without these rows, which are recorded as excluded."""
        unwanted = np.asarray(mask, dtype=bool)
        if not unwanted.any():
            return self
        self.ledger.exclusions.append((self.positions[unwanted], reason))
        return self.take(~unwanted)

    def drop_gaps(self, *names: str) -> "Table":
        masks = [self.view(name).noted_gaps() for name in names]
        for name, mask in zip(names, masks, strict=True):
            if not mask.any():
                continue
            rows = self.positions[mask]
            marks = gap_marks(self.whole.column(name), rows)
            for code, mark in enumerate(marks.names):
                reason = f"No value in '{self.header(name)}' ({mark})"
                self.ledger.exclusions.append((rows[marks.codes == code], reason))
        unwanted = np.any(masks, axis=0)
        return self.take(~unwanted) if unwanted.any() else self

    def afresh(self) -> "Table":
        """The same rows with an empty ledger."""
        return replace(self, ledger=Ledger())

    def note(self, text: str, kind: Kind = "reading") -> None:
        """A detail, for the back of the report."""
        self.ledger.note(Note(text, kind))

    def caution(self, text: str, kind: Kind = "model") -> None:
        """What could change a decision, for the first page."""
        self.ledger.note(Note(text, kind, "caution"))

    @property
    def remarks(self) -> list[Note]:
        return self.ledger.notes()

    @property
    def notes(self) -> list[str]:
        return [note.text for note in self.remarks]

    @property
    def filtered_out(self) -> int:
        return self.ledger.filtered_out

    @property
    def excluded(self) -> pd.DataFrame:
        if not self.ledger.exclusions:
            return _NO_ROWS.copy()
        rows, reasons = self.ledger.excluded()
        reason = pd.array(reasons.names, dtype="str").take(reasons.codes)
        return pd.DataFrame({"row": self.whole.row_numbers[rows], "reason": reason})

    @property
    def dropped(self) -> "Table":
        """The rows of `excluded`, in the same order, with a ledger of their own."""
        return Table(self.whole, self.ledger.excluded()[0], Ledger())

    @cached_property
    def positions(self) -> Ints:
        """The rows' places in the source, from 0."""
        return np.arange(len(self)) if isinstance(self.rows, slice) else self.rows


def _cells_at(column: Column, rows: Ints, wanted: Ints | slice) -> Cells:
    return column.cells.take(rows[wanted])
