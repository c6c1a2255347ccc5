"""The notes, gaps and exclusions that a family of tables has met."""

from dataclasses import dataclass, field

import numpy as np

from provstat.errors import counted, listing
from provstat.methods.arrays import Ints
from provstat.results.notes import Note
from provstat.tables.column import Column
from provstat.tables.values.labels import Labels


@dataclass(eq=False)
class Ledger:
    """Rows are positions in the whole table."""

    remarks: dict[str, Note] = field(default_factory=dict)
    gaps: dict[Column, list[Ints]] = field(default_factory=dict)
    exclusions: list[tuple[Ints, str]] = field(default_factory=list)
    filtered_out: int = 0

    def note(self, note: Note) -> None:
        self.remarks[note.text] = note

    def saw_gaps(self, column: Column, rows: Ints) -> None:
        self.gaps.setdefault(column, []).append(rows)

    def notes(self) -> list[Note]:
        gaps = [
            _gap_note(column, np.unique(np.concatenate(rows))) for column, rows in self.gaps.items()
        ]
        return [*self.remarks.values(), *(Note(text, "gaps") for text in gaps)]

    def excluded(self) -> tuple[Ints, Labels]:
        """The rows left out, in order, and the first reason given for each."""
        reasons = list(dict.fromkeys(reason for _, reason in self.exclusions))
        size = max((rows.max() + 1 for rows, _ in self.exclusions), default=0)
        codes = np.full(size, -1)
        for rows, reason in reversed(self.exclusions):
            codes[rows] = reasons.index(reason)
        rows = np.flatnonzero(codes >= 0)
        return rows, Labels(codes[rows], reasons)


def gap_marks(column: Column, rows: Ints) -> Labels:
    marks = column.text_at(rows)
    return Labels(marks.codes, [name or "blank" for name in marks.names])


def by_kind(marks: Labels) -> dict[str, int]:
    """The number of gaps with each mark, commonest first."""
    sizes = zip(marks.names, marks.sizes().tolist(), strict=True)
    return dict(sorted(sizes, key=lambda pair: (-pair[1], pair[0])))


def _gap_note(column: Column, rows: Ints) -> str:
    kinds = [
        f"{size:,} blank" if mark == "blank" else f"{size:,} marked '{mark}'"
        for mark, size in by_kind(gap_marks(column, rows)).items()
    ]
    return f"'{column.header}' has {counted(len(rows), 'gap')}: {listing(kinds, 12, quote=False)}."
