"""Age bands as people write them."""

import calendar
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from provstat.errors import listing
from provstat.methods.arrays import Ints
from provstat.tables import Table

_OLDEST = 125
_MOST_DATES = 6
_FILLER = re.compile(r"(?<![a-z])(age[ds]?|old|of|years?|yrs?|y)(?![a-z])|['_]")
_RANGE = re.compile(r"(\d+) ?(?:[-–—−]|to|through| ) ?(<|under )? ?(\d+)")
_INTERVAL = re.compile(r"([\[(])(\d+), ?(\d+|inf)([\])])")
_BELOW = re.compile(r"(?:<|under|below|less than|younger than) ?(\d+)")
_UP_TO = re.compile(r"(?:<=|≤) ?(\d+)|(\d+) ?(?:and|or|&) (?:under|younger|less|below)")
_FROM = re.compile(r"(?:>=|≥) ?(\d+)|(\d+) ?(?:\+|plus|(?:and|or|&) (?:over|older|above|more|up))")
_OVER = re.compile(r"(?:>|over|above|older than) ?(\d+)")
_MONTHS = [name.lower() for name in calendar.month_abbr[1:]]
_MONTH = "|".join(_MONTHS)
_DATE = re.compile(
    rf"\d+[-/.]\d+[-/.]\d+( 00:00(:00)?)?|(\d+[- ])?({_MONTH})[a-z]*([- ]\d+)?|[34]\d{{4}}", re.I
)
_AGE_HEADER = re.compile(r"(?<![A-Za-z])(?i:age)(?!n)|(?<=[a-z])Age(?!n)")


class Band(NamedTuple):
    """From the birthday `start` until the birthday `end`, which may be infinite."""

    start: float
    end: float

    def __str__(self) -> str:
        if math.isinf(self.end):
            return f"{self.start:g} and over"
        last = self.end - 1
        return f"{self.start:g}" + f" to {last:g}" * (last > self.start)


def age_column(table: Table, headers: Iterable[str]) -> str | None:
    """The first that is called an age, or else that holds bands."""
    found = {header: _bands(table.written(header).names).values() for header in headers}
    named = [header for header, bands in found.items() if bands and _AGE_HEADER.search(header)]
    banded = [x for x, bands in found.items() if any(y.end - y.start > 1 for y in bands)]
    return next(iter(named + banded), None)


def holds_ages(table: Table, header: str) -> bool:
    """Whether every value is a band, a gap or a band that has become a date."""
    names = table.take(table.gaps(header).gaps).written(header).names
    return all(map(_DATE.fullmatch, set(names) - set(_bands(names))))


def read_age_bands(table: Table, header: str) -> tuple[list[Band], Ints]:
    """The bands, youngest first, and each row's place among them, which is −1 for a gap.

    Among single years `<1` would be a suppressed number, so the cells are read as written.
    """
    labels = table.written(header)
    bands = _bands(labels.names)
    bands |= _from_dates(table, header, bands.values())
    ordered = sorted(set(bands.values()))
    places = [ordered.index(bands[name]) if name in bands else -1 for name in labels.names]
    codes = np.array(places, dtype=np.intp)[labels.codes]
    table.refuse(
        header,
        (codes < 0) & table.gaps(header).gaps,
        "has values that are not ages",
        "Write bands such as 0-4, Under 1 or 85+. Declare an unknown age in `missing`.",
    )
    for place, (band, following) in enumerate(pairwise(ordered)):
        if following.start < band.end:
            remedy = "Each age must be in one band only. Correct them, or `exclude` the wider one."
            _refuse_pair(table, header, codes, place, "has age bands that overlap", remedy)
    return ordered, codes


def refuse_missing_bands(table: Table, header: str, bands: list[Band], codes: Ints) -> None:
    for place, (band, following) in enumerate(pairwise(bands)):
        if band.end < following.start:
            problem = f"has no band for age {Band(band.end, following.start)}, between these"
            remedy = "Add its rows, even if they have no events. Write a band in full, such as 5-9."
            _refuse_pair(table, header, codes, place, problem, remedy)


def _refuse_pair(
    table: Table, header: str, codes: Ints, place: int, problem: str, remedy: str
) -> None:
    """Name the first row of this band, and of the next."""
    rows = [np.argmax(codes == each) for each in (place, place + 1)]
    table.refuse(header, np.isin(np.arange(len(codes)), rows), problem, remedy)


def _bands(names: Iterable[str]) -> dict[str, Band]:
    """Of the names that can be read."""
    texts = {name: " ".join(_FILLER.sub(" ", name.lower()).split()) for name in names}
    bands = {name: band for name, text in texts.items() if (band := _band(text))}
    ends = {band.end for band in bands.values()}
    for name, text in texts.items():
        if over := _OVER.fullmatch(text):  # after 80-84, "over 85" includes 85
            age = int(over[1])
            bands[name] = Band(age + (age + 1 in ends), math.inf)
    return {name: x for name, x in bands.items() if x.start < x.end and 0 <= x.start <= _OLDEST}


def _band(text: str) -> Band | None:
    if found := _RANGE.fullmatch(text):
        return Band(int(found[1]), int(found[3]) + (not found[2]))
    if found := _INTERVAL.fullmatch(text):
        return Band(int(found[2]) + (found[1] == "("), float(found[3]) + (found[4] == "]"))
    if found := _BELOW.fullmatch(text):
        return Band(0, int(found[1]))
    if found := _UP_TO.fullmatch(text):
        return Band(0, int(found[1] or found[2]) + 1)
    if found := _FROM.fullmatch(text):
        return Band(int(found[1] or found[2]), math.inf)
    with suppress(ValueError, OverflowError):
        return Band(age := math.floor(float(text)), age + 1)
    return None


def _from_dates(table: Table, header: str, others: Iterable[Band]) -> dict[str, Band]:
    """Excel makes a date of 5-9. It is read back only if just one reading fits the other bands."""
    dates = [name for name in table.written(header).names if _DATE.fullmatch(name)]
    if not dates:
        return {}
    readings = product(*map(_readings, dates)) if len(dates) <= _MOST_DATES else []
    fitting = [
        reading
        for reading in readings
        if all(x.end == y.start for x, y in pairwise(sorted({*others, *reading})))
    ]
    if len(fitting) != 1:
        table.refuse(
            header,
            table.matches(header, dates),
            "has age bands that Excel has turned into dates",
            "Format the column as text and type them again, or write them as 5 to 9.",
        )
    found = dict(zip(dates, fitting[0], strict=True))
    read = listing((f"'{date}' as {band}" for date, band in found.items()), quote=False)
    table.note(f"Excel had turned age bands in '{header}' into dates. They were read back: {read}.")
    return found


def _readings(date: str) -> list[Band]:
    """Any two of its day, month and year."""
    parts = re.findall(rf"{_MONTH}|\d+", date.lower())[:3]
    numbers = {int(each) % 100 if each.isdigit() else _MONTHS.index(each) + 1 for each in parts}
    return [Band(first, last + 1) for first, last in combinations(sorted(numbers), 2)]
