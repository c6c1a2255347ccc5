"""Telling footnotes from data. A row in doubt is data."""

import re

import numpy as np

from provstat.tables.grid import Grid
from provstat.tables.layout.sample import SAMPLE_ROWS, Sample

_LONGEST_FOOTER = 1000
_NOTE = re.compile(
    r"(sources?|(foot)?notes?( \d+)?|n\.?b\.?|key|contact|data source) ?(:|$)|[*†‡#]+ ?[^\W\d]|©"
    r"|(copyright|generated|exported|printed|published|produced|extracted|last updated|end of)\b"
    r"|[\[(]?\d+[\]).] \D|\(?\d+ rows?\b|page \d|[`=_*-]{3,}$",
    re.IGNORECASE,
)


def end_of_data(grid: Grid, start: int, opening: Sample) -> tuple[int, list[str]]:
    """The row after the last row of data, and the first text of each row of the footer.

    A footer starts after a blank row or with the words of a note, and holds no row of data.
    """
    first_rows = start + np.flatnonzero(opening.filled[start:].any(axis=1))[:3]
    width = opening.filled[: first_rows.max(initial=start) + 1].any(axis=0).sum()
    usual_words = [max(map(_words, texts), default=1) for texts in opening.text[first_rows].T]
    stop = _last_filled(grid, start)
    for depth in (SAMPLE_ROWS, _LONGEST_FOOTER):
        first = max(stop - depth, start)
        sample = Sample.of(grid.rows(first, stop), grid.width)
        occupied = np.flatnonzero(sample.filled.any(axis=1))
        end, whole = _end_within(sample, occupied.tolist(), int(width), usual_words)
        if not whole or first == start:
            break
    return first + end, [sample.texts(row)[0] for row in occupied[occupied >= end]]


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


def _end_within(
    sample: Sample, occupied: list[int], width: int, usual_words: list[int]
) -> tuple[int, bool]:
    """Where the data end, and whether the footer might begin above these rows."""
    end = occupied[-1] + 1 if occupied else 0
    for before, row in zip(occupied[-2::-1], occupied[:0:-1], strict=True):
        texts, column = sample.texts(row), sample.first_filled(row)
        noted = _NOTE.match(texts[0]) is not None
        prose = max(map(_words, texts)) > 2 * usual_words[column]
        figures = sample.numbers[row, column + 1 :].any()
        if len(texts) == 1:
            possible = noted or (width > 1 and not sample.numbers[row, column])
        elif noted:
            possible = ":" in texts[0] or (len(texts) < width and not figures)
        else:
            numbered_note = len(texts) == 2 < width and any(sample.words[row, column + 1 :])
            possible = prose and numbered_note and column == 0 and _words(texts[1]) > 3
        if not possible:
            return end, False
        if noted or (prose and len(texts) == 1) or row > before + 1:
            end = before + 1
    return end, True


def _words(text: str) -> int:
    return max(len(text.split()), 1)
