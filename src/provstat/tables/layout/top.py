"""Telling titles and headers from data.

A doubtful row is kept as data. If it was a header, its text is then refused, so nothing is lost.
"""

import re

import numpy as np

from provstat.errors import InputError
from provstat.tables.layout.sample import Sample, are_years
from provstat.tables.values.numerals import Kind

_DEEPEST_HEADER = 8
_NAMES_A_COLUMN = re.compile(
    r"(provider|hospital|practice|facility|physician|plan|contract|area|trust|site|unit|clinic"
    r"|org\w*|region|id|code|name|[ _.])+",
    re.IGNORECASE,
)


def first_data_row(sample: Sample, top: int) -> int:
    """The header starts, at the latest, on the first row that is mostly filled."""
    sizes = sample.filled.sum(axis=1)
    occupied = np.flatnonzero(sizes)
    last = int(np.argmax(2 * sizes > sizes.max()))
    for row in occupied[occupied > last].tolist():
        if _is_header(sample, last, row):
            last = row
        elif not _is_preamble(sample, last, row):
            break
    if not _holds_data(sample, last):
        return last + 1
    # The header may be the row above, with most of its cells blank.
    above = occupied[occupied < last]
    if len(above) and sample.filled[above[-1], sample.first_filled(last) + 1 :].any():
        return int(above[-1]) + 1
    raise InputError(
        f"Row {top + last} looks like data, so the table has no header. Add a header row, or "
        f"include it in the range. If that row is the header, set `header_rows` to {last + 1}."
    )


def header_span(sample: Sample, start: int) -> slice:
    """The rows just above the data, up to a blank row or a title."""
    occupied = np.flatnonzero(sample.filled[:start].any(axis=1))
    if not len(occupied):
        raise InputError("The rows above the data are blank. Check `header_rows`.")
    first = last = int(occupied[-1])
    inside = sample.filled[last:].any(axis=0)
    edge = int(np.argmax(inside))
    for row in range(last - 1, max(last - _DEEPEST_HEADER, -1), -1):
        spacer = (sample.kinds[row] == Kind.GAP).all() and row and len(sample.texts(row - 1)) > 1
        completes = sample.filled[row, edge] and not sample.filled[first : last + 1, edge].any()
        if not (sample.filled[row, edge + 1 :].any() or completes or spacer):
            break
        if _is_caption(sample, row) or (sample.filled[row] & ~inside)[-1]:
            break
        first = row
    return slice(first, last + 1)


def _is_header(sample: Sample, last: int, row: int) -> bool:
    """Whether a row continues or replaces the header that so far ends on the row `last`."""
    key = int(np.argmax(sample.filled[row + 1 :].sum(axis=0)))
    if _shaped_like_ids(sample, row, key) or _holds_data(sample, row):
        return False
    numeric = sample.numeric_below(row) & sample.filled[row]
    words = sample.text[row, numeric & sample.words[row]]
    unkeyed = not sample.filled[row, key]
    named = _NAMES_A_COLUMN.fullmatch(sample.text[row, key]) is not None
    names_more = (sample.filled[row] & ~sample.filled[: last + 1].any(axis=0)).any()
    if len(words) <= sample.numbers[row].sum() or 2 * len(words) < numeric.sum():
        # With no words over numbers to go by, the row above must be plainly no header.
        apart = row > last + 1 or named or (unkeyed and numeric.any())
        return bool(_is_caption(sample, last) or (names_more and apart))
    overflows = (sample.filled[last] & ~sample.filled[row:].any(axis=0)).any() and row > last + 1
    repeats = len(set(sample.texts(last))) < len(sample.texts(last))
    incomplete = (names_more or overflows or repeats) and len(set(words)) > 1
    return bool(unkeyed or named or incomplete or _is_caption(sample, last))


def _is_preamble(sample: Sample, last: int, row: int) -> bool:
    """Whether both rows are pairs such as "Year, 2024", above a table that is wider."""
    widths = sample.filled.sum(axis=1)
    narrow = max(widths[last], widths[row]) <= 2 < np.median(widths[row:][widths[row:] > 0])
    return bool(narrow and not _shaped_like_ids(sample, row, sample.first_filled(row)))


def _is_caption(sample: Sample, row: int) -> bool:
    texts = sample.texts(row)
    return bool(texts) and texts[0].endswith(":") and not texts[-1].endswith(":")


def _shaped_like_ids(sample: Sample, row: int, column: int) -> bool:
    """Whether a cell is a code, such as A01, of the same shape as one below it."""
    texts = sample.text[row:, column]
    shapes = (re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", text)) for text in texts)
    own = next(shapes)
    return "9" in own and own in shapes


def _holds_data(sample: Sample, row: int) -> bool:
    """Whether a row has numbers where the rows below do, other than labels like 1 2 3 or years."""
    numeric = sample.numeric_below(row)
    labels = sample.values[row, sample.numbers[row] & numeric]
    if not len(labels):
        return False
    key = sample.first_filled(row)
    if not numeric[key] and _shaped_like_ids(sample, row, key):
        return True
    return not (
        set(np.diff(labels)) in ({1}, {-1})
        or are_years(labels)
        or (sample.words[row] & numeric).sum() > len(labels)
        or _NAMES_A_COLUMN.fullmatch(sample.text[row, key])
    )
