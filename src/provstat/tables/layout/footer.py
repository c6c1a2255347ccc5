"""Telling footnotes from data. Wording alone never makes a footnote of a row that holds values."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from provstat.methods.arrays import Bools, Ints
from provstat.tables.grid import Grid
from provstat.tables.layout.sample import SAMPLE_ROWS, Sample, are_years

_LONGEST_FOOTER = 1000
_LABEL = r"((data )?sources?|(foot)?notes?( \d+)?|n\.?b\.?) ?:|©|copyright\b"
_NOTE_LABEL = re.compile(_LABEL, re.IGNORECASE)
_NOTE_WORDING = re.compile(
    rf"{_LABEL}|(sources?|(foot)?notes?( \d+)?|key|contact) ?(:|$)|[*†‡#]+ ?[^\W\d]"
    r"|(generated|exported|printed|published|produced|extracted|last updated|end of)\b"
    r"|[\[(]?\d+[\]).] \D|\(?\d+ rows?\b|page \d|[`=_*-]{3,}$",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class _UsualRow:
    """What the first rows of data look like. Each array has an entry for each column."""

    text: NDArray[Any]  # the first row's cells
    width: int
    filled: Bools
    numeric: Bools
    words: list[int]
    labelled: bool  # the data themselves start like notes, as in "Source: GP referral"

    @classmethod
    def of(cls, opening: Sample, start: int) -> "_UsualRow":
        rows = start + np.flatnonzero(opening.filled[start:].any(axis=1))[:3]
        return cls(
            opening.text[rows[:1]],
            int(opening.filled[: rows.max(initial=start) + 1].any(axis=0).sum()),
            2 * opening.filled[rows].sum(axis=0) > len(rows),
            opening.numbers[rows].sum(axis=0) > opening.words[rows].sum(axis=0),
            [max(map(_words, texts), default=1) for texts in opening.text[rows].T],
            any(_NOTE_LABEL.match(opening.texts(row)[0]) for row in rows[:1]),
        )

    def matching(self, sample: Sample) -> Bools:
        """The rows that fill the usual columns, with no words where numbers belong."""
        fits = sample.filled & ~(sample.words & self.numeric)
        return np.asarray(fits[:, self.filled].all(axis=1) & (sample.filled.sum(axis=1) > 1))


def end_of_data(grid: Grid, start: int, opening: Sample) -> tuple[int, Ints]:
    """The row after the last row of data, and the rows below it that hold footnotes.

    A footer starts after a blank row or with the words of a note, and holds no row of data.
    """
    usual = _UsualRow.of(opening, start)
    stop = _last_filled(grid, start)
    for depth in (SAMPLE_ROWS, _LONGEST_FOOTER):
        first = max(stop - depth, start)
        sample = Sample.of(grid.rows(first, stop), grid.width)
        occupied = np.flatnonzero(sample.filled.any(axis=1))
        end, may_start_above = _end_within(sample, occupied.tolist(), usual)
        if not may_start_above or first == start:
            break
    return first + end, first + occupied[occupied >= end]


def _last_filled(grid: Grid, start: int) -> int:
    stop, step = grid.height, 1
    while stop > start:
        first = max(stop - step, start)
        rows = grid.rows(first, stop)
        for at in reversed(range(len(rows))):
            if any(cell is not None and str(cell).strip() for cell in rows[at]):
                return first + at + 1
        stop, step = first, min(step * 8, 20_000)
    return start


def _end_within(sample: Sample, occupied: list[int], usual: _UsualRow) -> tuple[int, bool]:
    """Where the data end, and whether the footer might begin above these rows."""
    end = occupied[-1] + 1 if occupied else 0
    complete = usual.matching(sample)
    for before, row in zip(occupied[-2::-1], occupied[:0:-1], strict=True):
        data = np.vstack([usual.text, sample.text[:row][complete[:row]]])
        repeats_data = (data == sample.text[row])[:, sample.words[row]].any()
        if repeats_data or not _could_be_note(sample, row, usual, complete=complete[row]):
            return end, False
        if row > before + 1 or _reads_as_note(sample, row, usual):
            end = before + 1
    return end, True


def _could_be_note(sample: Sample, row: int, usual: _UsualRow, *, complete: bool) -> bool:
    texts, column = sample.texts(row), sample.first_filled(row)
    if _NOTE_LABEL.match(texts[0]) and not usual.labelled:
        # An unquoted comma splits "Source: NHS Digital, 2019" into a label and a year.
        set_apart = not complete and not sample.filled[row - 1].any()
        return set_apart or are_years(sample.values[row, sample.numbers[row]])
    if complete or usual.width == 1 or sample.numbers[row, column + 1 :].any():
        return False
    if len(texts) == 1:
        return not sample.numbers[row, column]
    explains_a_mark = len(texts) == 2 and column == 0 and _words(sample.text[row, 1]) > 3
    split_sentence = _words(texts[0]) > 2 and (sample.words[row] & usual.numeric).any()
    return bool(explains_a_mark or split_sentence or _NOTE_WORDING.match(texts[0]))


def _reads_as_note(sample: Sample, row: int, usual: _UsualRow) -> bool:
    """Whether a row can start a footer with no blank row above it."""
    texts = sample.texts(row)
    worded = _NOTE_WORDING.match(texts[0]) is not None
    if len(texts) > 1 and not _NOTE_LABEL.match(texts[0]):
        return worded and bool((sample.words[row] & usual.numeric).any())
    return worded or _words(texts[0]) > 2 * usual.words[sample.first_filled(row)]


def _words(text: str) -> int:
    return max(len(text.split()), 1)
