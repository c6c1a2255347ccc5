"""Periods as people write them, and their order in time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from statistics import median_low
from typing import Any

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Floats
from provstat.tables import Labels, Table

Span = tuple[date, date]
"""The first day of a period, and the day after its last."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_YEAR, _ANY_YEAR = r"(?P<year>(19|20)\d\d)", r"(?P<year>(19|20)?\d\d)"
_FISCAL = rf"(fy|cy)? ?{_ANY_YEAR}( (?P<end>\d\d|\d{{4}}))?"
_PART = r"(?P<unit>q|qtr|quarter|h|half) ?(?P<part>[1-4])"
_TIME = r"([ t]\d\d? \d\d( \d\d)?.*)?"
_DAY, _NUMBERED = r"(?P<day>\d\d?)(st|nd|rd|th)?", r"(?P<month>\d\d?)"
_DAY_FIRST = rf"{_DAY} {_NUMBERED} {_ANY_YEAR}{_TIME}"
_MONTH_FIRST = rf"{_NUMBERED} {_DAY} {_ANY_YEAR}{_TIME}"
_NEXT_YEAR = rf"(fy)? ?{_ANY_YEAR} (?P<next>\d\d|\d{{4}})"
# The first that fits every label is taken, so 2011/12 is a month only beside the likes of 2012/01.
_FORMS = (
    rf"((fy|cy|year) ?)?{_YEAR}|(fy|cy) ?(?P<short>\d\d)",
    _NEXT_YEAR,
    rf"{_YEAR} ?m?{_NUMBERED}( ?{_DAY}{_TIME})?",
    rf"({_DAY} )?{_MONTH} ?{_ANY_YEAR}",
    rf"{_MONTH} {_DAY} {_YEAR}",
    rf"{_YEAR} {_MONTH}",
    rf"{_NUMBERED} {_YEAR}",
    rf"{_PART} ?{_FISCAL}",
    rf"{_FISCAL} ?{_PART}",
    rf"(?P<part>[1-4])(?P<unit>[qh]) ?{_FISCAL}",
    rf"{_YEAR} (to )?(?P<last>\d\d|\d{{4}})",
    _DAY_FIRST,
    _MONTH_FIRST,
)
_RANGE = re.compile(r" (?:-|–|to) |(?<=\d/\d\d)[-–](?=\d+/\d)|(?<=\d)[-–](?=[A-Za-z]{3})")
_YEAR_TO = re.compile(r"(?:rolling )?(?:(?:year|12 months) (?:to|end(?:ing|ed)?)|ye) (.+)", re.I)
_EARLY = re.compile(r"\b(before|pre|prior|previous|last|baseline|earlier|old)\b")
_LATE = re.compile(r"\b(after|post|current|this|latest|follow ?up|later|new)\b")


@dataclass(frozen=True, slots=True)
class Timeline:
    """Periods in order. `times` count usual steps from the first, so a missing period shows.

    `years`, such as 2024.25, are None where the labels are not dates.
    """

    names: list[str]
    times: Floats
    years: Floats | None


def spans(names: Sequence[str]) -> list[Span] | None:
    """The days that each label covers, or None if they cannot all be read, or read only one way.

    A financial year is counted from the January of its first year, which keeps order and overlap.
    """
    closing = [match[1] for name in names if (match := _YEAR_TO.fullmatch(name))]
    if closing and len(closing) == len(names) and (last := spans(closing)):
        return [(_year_before(end), end) for _, end in last]
    ends = [_RANGE.split(name, maxsplit=1) for name in names]
    if all(len(each) == 2 for each in ends) and (both := spans([x for e in ends for x in e])):
        return [(first[0], last[1]) for first, last in zip(both[::2], both[1::2], strict=True)]
    words = [" ".join(re.findall(r"[a-z0-9]+", name.lower())) for name in names]
    for form in _FORMS:
        if found := _spans_by(form, words):
            other = form == _DAY_FIRST and _spans_by(_MONTH_FIRST, words)
            return None if other and _order(other) != _order(found) else _likelier(found, other)
    return None


def time_order(names: Sequence[str]) -> list[int] | None:
    """The labels' places, earliest first, or None if the labels do not show it."""
    if found := spans(names):
        return _order(found)
    words = [name.lower() for name in names]
    readers: list[Callable[[str], object]] = [
        lambda word: _MONTHS.index(word[:3]) if re.fullmatch(_MONTH, word) else None,
        lambda word: 0 if _EARLY.search(word) else 1 if _LATE.search(word) else None,
        lambda word: re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", word) or None,
    ]
    for read in readers:
        keys = list(map(read, words))
        if None not in keys and len(set(map(str, keys))) == len(keys):
            return _order(keys)
    return _by_one_number(words)


def in_natural_order(labels: Labels) -> Labels:
    """Renumbered by time if they are periods, and else by name, with 9 before 10."""

    def key(name: str) -> list[tuple[str, int]]:
        return [(text, int(n or -1)) for text, n in re.findall(r"(\D*)(\d{0,18})", name.casefold())]

    order = time_order(labels.names) or _order(list(map(key, labels.names)))
    return _renumbered(labels, order)


def read_periods(table: Table, column: str) -> Labels:
    """Numbered from the earliest."""
    labels = table.ids(column)
    order = time_order(labels.names)
    # Months with no year may be a financial year's, so the rows must be in the calendar's order.
    yearless = all(re.fullmatch(_MONTH, name.lower()) for name in labels.names)
    if order is None or (yearless and order not in (sorted(order), sorted(order)[::-1])):
        raise InputError(
            f"The order in time of {listing(labels.names)} in '{table.header(column)}' is not "
            "clear. Write them with the year first, such as 2024-03 or 2024 Q1."
        )
    return _renumbered(labels, order)


def without_overlap(table: Table, column: str) -> Table:
    """Of rolling periods, keep the latest and each earlier one that ends before the last kept."""
    periods, header = read_periods(table, column), table.header(column)
    found = spans(periods.names)
    if found is None:
        years = [re.findall(rf"(?<!\d){_YEAR}(?!\d)", name) for name in periods.names]
        if any(a and b and b[0] < a[-1] for a, b in pairwise(years)):
            raise InputError(
                f"The periods in '{header}' seem to overlap: {listing(periods.names, 3)}. Write "
                "each as a range, such as 2019-2021, or keep separate ones with `where`."
            )
        return table
    kept = [len(found) - 1]
    for at in reversed(range(len(found) - 1)):
        kept += [at] * (found[at][1] <= found[kept[-1]][0])
    if len(kept) == len(found):
        return table
    lengths = [(end - start).days for start, end in found]
    if len(kept) < 2 or max(lengths) > 1.2 * min(lengths) or len(set(found)) < len(found):
        raise InputError(
            f"The periods in '{header}' overlap, so they share patients: "
            f"{listing(periods.names)}. Keep two or more that do not, with `where` or `exclude`."
        )
    used = listing([periods.names[at] for at in reversed(kept)], quote=False)
    table.caution(f"The periods overlap, so only separate ones were used: {used}.", "left_out")
    return table.drop(~np.isin(periods.codes, kept), "Its period overlaps a later one")


def timeline(names: list[str]) -> Timeline:
    """Of two or more periods in order, which do not overlap."""
    years = None
    if found := spans(names):
        starts = [start for start, _ in found]
        places = np.array([start.toordinal() for start in starts], float)
        years = 1 + (places - 1) / 365.2425
        if np.diff(places).min() >= 28 and len({(x.year, x.month) for x in starts}) == len(starts):
            months = np.array([12 * start.year + start.month - 1 for start in starts], float)
            years = months / 12
            places = months
    else:
        places = _places(names)
    step = median_low(np.diff(places))
    return Timeline(names, (places - places[0]) / step, years)


def _places(names: list[str]) -> Floats:
    """By month names or by a number that rises through the labels, and else evenly."""
    words = [name.lower() for name in names]
    if all(re.fullmatch(_MONTH, word) for word in words):
        return np.array([_MONTHS.index(word[:3]) for word in words], float)
    for numbers in zip(*(re.findall(r"\d+", word) for word in words), strict=False):
        if (np.diff(places := np.array(numbers, float)) > 0).all():
            return places
    return np.arange(len(names), dtype=float)


def current_of_two(
    table: Table, column: str, names: Sequence[str], setting: str, chosen: str | None
) -> int:
    """Which of the two `names` to report on: the one `chosen` with that setting, or the later."""
    header = table.header(column)
    if len(names) != 2:
        remedy = "Choose two with `where`" if len(names) > 2 else "Leave out `period`"
        raise InputError(
            f"`period` needs two periods, but '{header}' has {counted(len(names), 'period')}: "
            f"{listing(names) or 'it is empty'}. {remedy}, or use `by` for each on its own."
        )
    if chosen is not None:
        found = table.take(table.matches(column, [chosen])).ids(column).names
        if not found:
            raise InputError(
                f"`{setting}` is '{chosen}', but the periods in '{header}' are {listing(names)}. "
                "Give one of those."
            )
        return list(names).index(found[0])
    if order := time_order(names):
        return order[-1]
    raise InputError(
        f"It is not clear which of {listing(names)} in '{header}' is the later period. "
        f"Set `{setting}` to the one to report on."
    )


def _spans_by(form: str, words: Sequence[str]) -> list[Span] | None:
    matches = [re.fullmatch(form, each) for each in words]
    try:
        found = [_span(each.groupdict()) for each in matches if each]
    except ValueError:  # no such date
        return None
    return found if len(found) == len(words) else None


def _span(parts: dict[str, str | None]) -> Span:
    year = _full_year(parts.get("year") or parts["short"] or "")
    if later := parts.get("next") or parts.get("last"):
        years = (int(later) - year) % 100
        if years == 0 or (parts.get("next") and years != 1):
            raise ValueError
        return _months(year, 1, 12 if parts.get("next") else 12 * (years + 1))
    if unit := parts.get("unit"):
        length = 3 if unit.startswith("q") else 6
        return _months(year, (int(parts["part"] or 1) - 1) * length + 1, length)
    month = parts.get("month")
    if month is None:
        return _months(year, 1, 12)
    number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
    if day := parts.get("day"):
        start = date(year, number, int(day))
        return start, start + timedelta(days=1)
    return _months(year, number, 1)


def _months(year: int, month: int, length: int) -> Span:
    years, last = divmod(month - 1 + length, 12)
    return date(year, month, 1), date(year + years, last + 1, 1)


def _year_before(day: date) -> date:
    return date(day.year - 1, day.month, 1) + timedelta(day.day - 1)


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if year >= 100 else year + (2000 if year < 70 else 1900)


def _likelier(day_first: list[Span], month_first: list[Span] | bool | None) -> list[Span]:
    """01/04/2024 and 01/07/2024 are first days of months, rather than days of one January."""
    if isinstance(month_first, list) and all(start.day == 1 for start, _ in month_first):
        return month_first
    return day_first


def _by_one_number(words: Sequence[str]) -> list[int] | None:
    """Labels that differ in one number alone, such as "Wave 1" and "Wave 2"."""
    if len({tuple(re.split(r"\d+", word)) for word in words}) != 1:
        return None
    numbers = [list(map(int, re.findall(r"\d+", word))) for word in words]
    varying = sum(len(set(each)) > 1 for each in zip(*numbers, strict=True))
    return _order(numbers) if varying == 1 or len(words) == 1 else None


def _order(keys: Sequence[Any]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def _renumbered(labels: Labels, order: list[int]) -> Labels:
    codes = np.append(np.argsort(order), -1)[labels.codes]
    return Labels(codes.astype(np.intp), [labels.names[code] for code in order])
