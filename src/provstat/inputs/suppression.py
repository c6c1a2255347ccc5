"""Small counts that a publisher has hidden, and what is known about them."""

import re
from collections.abc import Mapping

import numpy as np

from provstat.errors import InputError, listing
from provstat.methods.arrays import Bools, Floats
from provstat.tables import Table

_WIDEST = 200
_BELOW = re.compile(r"(?:(<=|≤)|<|fewer than|less than|under) ?(\d+)", re.IGNORECASE)
_RANGE = re.compile(r"(\d+) ?(?:-|–|to) ?(\d+)")
_SUPPRESSED = re.compile(
    r"^(\*+|[\[(]?c[\])]?)$|^[<≤]|few|less than|under|small|suppress|redact|masked|withheld",
    re.IGNORECASE,
)
_NOTES = re.compile(r"notes?$", re.IGNORECASE)
_SMALL_COUNT = re.compile(r"too (few|small)|small (count|number)|suppress", re.IGNORECASE)


def event_bounds(table: Table, events: str, declared: Mapping[str, str]) -> tuple[Floats, Floats]:
    """The least and most events of each row. Both are NaN for a gap with no known bounds."""
    counts, marks = table.counts(events), table.gaps(events)
    # Where zeros are shown, "<5" cannot be hiding one.
    floor = int((counts == 0).any())
    given = {mark.casefold(): _declared(mark, text, floor) for mark, text in declared.items()}
    unknown = np.nan, np.nan
    known = [given.get(mark.casefold()) or _bounds(mark, floor) or unknown for mark in marks.names]
    least, most = np.array([*known, unknown], dtype=float)[marks.codes].T
    return np.where(marks.gaps, counts, least), np.where(marks.gaps, counts, most)


def is_suppressed(table: Table, events: str, declared: Mapping[str, str]) -> Bools:
    """The rows whose gap hides a small count, as against having no data."""
    marks, named = table.gaps(events), set(map(str.casefold, declared))
    hides = [mark.casefold() in named or bool(_SUPPRESSED.search(mark)) for mark in marks.names]
    found = np.array([*hides, False])[marks.codes]
    # Some publishers leave the cell blank, and give the reason in a column of notes.
    for notes in map(table.written, filter(_NOTES.search, table.headers)):
        says = np.array([bool(_SMALL_COUNT.search(note)) for note in notes.names], dtype=bool)
        found |= says[notes.codes] & ~marks.gaps
    return np.asarray(found)


def refuse_unknown_marks(table: Table, events: str, declared: Mapping[str, str]) -> None:
    """Judged on the whole file, because one `by` group may well have nothing suppressed."""
    found = Table.of(table.whole).gaps(events).names
    for mark in declared:
        if mark.casefold() not in map(str.casefold, found):
            raise InputError(
                f"`suppressed` names the mark '{mark}', but the gaps in '{table.header(events)}' "
                f"are {listing(found) or 'none'}. If it is a code, also declare it in `missing`."
            )


def _declared(mark: str, text: str, floor: int) -> tuple[int, int]:
    bounds = _bounds(text.strip(), floor)
    if bounds is None:
        raise InputError(
            f"`suppressed` cannot read '{text}' for the mark '{mark}'. Give the least and the most "
            f"that it can hide, at most {_WIDEST} apart, such as 1-7."
        )
    return bounds


def _bounds(text: str, floor: int) -> tuple[int, int] | None:
    if below := _BELOW.fullmatch(text):
        most = int(below[2]) - (below[1] is None)
        least = min(floor, most)
    elif between := _RANGE.fullmatch(text):
        least, most = int(between[1]), int(between[2])
    else:
        return None
    return (least, most) if 0 <= least <= most <= least + _WIDEST else None
