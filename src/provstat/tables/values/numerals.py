"""Numbers as people write them: 78%, $1,234.50, (12.00), 1.234,5."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from provstat.methods.arrays import Bools, Floats
from provstat.tables.grid import DecimalMark
from provstat.tables.values import marks
from provstat.tables.values.cells import Cells, Distinct, flags, matching


class Kind:
    """Plain integers, since NumPy is thirty times slower to compare bytes with an IntEnum."""

    NUMBER = 0
    PERCENT = 1
    AMBIGUOUS = 2  # 1.234, where nothing says which mark is the decimal one
    GAP = 3
    TEXT = 4
    ERROR = 5


Kinds = NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Numerals:
    """For each cell, its `Kind` and its value, which is NaN unless it is a number."""

    values: Floats
    kinds: Kinds
    flagged: Bools | None = None  # the numbers that had a footnote mark, if any had

    def numeric(self) -> bool:
        """Whether these are numbers, perhaps with typos among them."""
        numbers = np.count_nonzero(self.kinds < Kind.GAP)
        return bool(numbers > np.count_nonzero(self.kinds == Kind.TEXT))


# Letters straight before whole digits are more likely a code, such as CHF1, than a currency.
_CURRENCY = (
    r"(?:(?:[A-Z]{1,3})?\$|[£¥฿\u20a0-\u20c0]|USD|GBP|EUR"
    r"|(?:AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|HKD|HUF|ILS|INR|ISK|JPY|KRW|MXN|MYR|NOK|NZD|PLN|RON|SAR"
    r"|SEK|SGD|TRY|ZAR|RM)(?!\d+$)|zł|Kč|Ft|lei|(?:[Kk]r|S?Fr|Rs)\.?+)"
)
_ANY_CURRENCY = re.compile(_CURRENCY)
_SAME_CURRENCY = {"US$": "$", "USD": "$", "GBP": "£", "EUR": "€", "FR": "CHF", "SFR": "CHF"}
_FOOTNOTE_MARK = (
    r"(\d(?: ?%)?)"
    r"(?: ?(?:\[[^\]%]{1,12}\]|\((?:[a-eprux1-9]|notes? ?\d+)\)|[*†‡§]+|[⁰¹²³⁴-⁹]+)"
    r"| [beu]| ?[pr])+$"
)
_FORMATTED = re.compile(
    rf"'?(?:{_CURRENCY} ?)?(?P<open>\( ?)?(?P<sign>[-+] ?)?(?:{_CURRENCY} ?)?(?P<inner>-)?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?:[eE](?P<power>[-+]?[0-9]{1,3}))?"
    rf"(?: ?(?P<percent>%)| ?{_CURRENCY})?(?P<after>-)?(?P<close> ?\))?"
)
_GRAMMARS = {
    mark: re.compile(
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,))"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+"
    )
    for mark, group in (".,", ",.")
}
# A quick test that spares ids and words the slow one above.
_MAY_BE_FORMATTED = (
    r"^[^a-z]*\d|^[^a-z]*(usd|gbp|eur|kr|rs|s?fr|[a-z]{1,3}([^a-z\d]|\d+[.,' ]))[^a-z]*\d"
)
_PLAIN = r"^-?(\d+\.?\d*|\.\d+)$"
_GROUPED_BY_POINT = r"^-?[1-9]\d{0,2}\.\d{3}$"
_THOUSANDS = r"^[^\d.]*[1-9]\d{0,2}\.\d{3}[^\d.%]*$"
_LETTERED_CODE = r"^[a-z]{1,2}\d\w*$"  # most ids, like A81001, which need no further search
_NO_CENTS = re.compile(r"(?<=\d)[.,:]--?(?!\d)")  # 120,- is a whole amount, not a negative one
_SIGNS = str.maketrans("−–’", "--'")


def read_numerals(cells: Cells, decimal_mark: DecimalMark) -> Numerals:
    values = cells.numbers if cells.text is None else _all_plain(cells, decimal_mark)
    if values is None:
        return _read_distinct(cells, decimal_mark)
    values = values.astype(float, copy=False)
    kinds = np.zeros(len(values), np.int8)
    if not np.isfinite(values).all():
        kinds[np.isnan(values)] = Kind.GAP
        kinds[np.isinf(values)] = Kind.TEXT
        values = np.where(kinds == Kind.NUMBER, values, np.nan)
    return Numerals(values, kinds)


def read_text(text: pa.Array, decimal_mark: DecimalMark, typed: Floats | None = None) -> Numerals:
    """Read tidied text, in which one mark is the decimal mark throughout."""
    values = np.full(len(text), np.nan) if typed is None else typed.copy()
    if matching(text, _LETTERED_CODE).all():
        return Numerals(values, np.full(len(text), Kind.TEXT, np.int8))
    written = np.isnan(values)
    by_point, by_comma = _both_readings(text, written)
    mark = _settle(by_point, by_comma, decimal_mark)
    values[written] = (by_comma if mark == "," else by_point)[written]
    read = np.isfinite(values)
    kinds = np.where(read, flags(pc.ends_with(text, "%")), Kind.TEXT).astype(np.int8)
    if mark == "unknown":
        kinds[read & written & (by_point != by_comma)] = Kind.AMBIGUOUS
    rest = text.filter(~read)
    kinds[~read] = np.select(
        [matching(rest, marks.ERROR), matching(rest, marks.GAP_IN_NUMBERS)],
        [Kind.ERROR, Kind.GAP],
        Kind.TEXT,
    )
    return Numerals(np.where(kinds <= Kind.PERCENT, values, np.nan), kinds)


def currencies(text: pa.Array) -> list[str]:
    """The currency of each amount, or "". One currency's sign and code count as the same."""
    found = [_ANY_CURRENCY.search(each) for each in text.to_pylist()]
    signs = [each[0].rstrip(".").upper() if each else "" for each in found]
    return [_SAME_CURRENCY.get(sign, sign) for sign in signs]


def decimal_mark_of(text: pa.Array, usual: DecimalMark) -> DecimalMark:
    """The decimal mark that a sample of a file's cells shows."""
    marked = text.filter(matching(text, "[.,]"))
    by_point, by_comma = _both_readings(marked, np.ones(len(marked), bool))
    # However many cells are like 1.584, they do not outvote 0,5 and 0,7.
    commas = np.sum(np.isnan(by_point) & ~np.isnan(by_comma))
    points = np.sum(np.isnan(by_comma) & ~np.isnan(by_point))
    if commas > 1 and not points and matching(marked, _THOUSANDS).any():
        return ","
    return _settle(by_point, by_comma, usual)


def _read_distinct(cells: Cells, decimal_mark: DecimalMark) -> Numerals:
    distinct = cells.distinct
    if decimal_mark == "." and _may_be_thousands(distinct, in_sheet=cells.numbers is not None):
        decimal_mark = "unknown"
    read = read_text(distinct.text, decimal_mark, distinct.typed)
    flagged = read.kinds == Kind.TEXT
    # With no plain number beside it, 3* may be a grade. Beside £1.20, 19 p is pence.
    if flagged.any() and not (read.kinds < Kind.GAP).any():
        flagged &= flags(pc.ends_with(distinct.text, "]"))
    if flagged.any():
        flagged &= flags(pc.match_substring_regex(distinct.text, _FOOTNOTE_MARK))
        if flagged.any() and matching(distinct.text, "£").any():
            flagged &= ~matching(distinct.text, "p$")
        if flagged.any():
            bare = pc.replace_substring_regex(distinct.text, _FOOTNOTE_MARK, r"\1")
            text = pc.if_else(flagged, bare, distinct.text)
            read = read_text(text, decimal_mark, distinct.typed)
            flagged &= read.kinds < Kind.GAP
            rows = distinct.codes
            return Numerals(read.values[rows], read.kinds[rows], flagged[rows])
    return Numerals(read.values[distinct.codes], read.kinds[distinct.codes])


def _all_plain(cells: Cells, decimal_mark: DecimalMark) -> Floats | None:
    """The usual column of a big file, which needs no search for its distinct values."""
    if decimal_mark != "." or cells.numbers is not None:
        return None
    try:
        cells.text[:100].cast(pa.float64())  # a failing cast is slow on a long column
        values = np.asarray(cells.text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if np.fmax.reduce(values, initial=0) < 1000:
        pointed = cells.text.filter(pc.match_substring(cells.text, "."))
        if len(pointed) and matching(pointed[:100], _GROUPED_BY_POINT).all():
            return None  # the points may mark thousands
    return values


def _may_be_thousands(cells: Distinct, *, in_sheet: bool) -> bool:
    """Whether every point is followed by three digits, with some sign that they are thousands."""
    pointed = cells.text.filter(pc.match_substring(cells.text, "."))
    if not len(pointed) or not matching(pointed[:100], _THOUSANDS).all():
        return False
    grouped = matching(cells.text, _THOUSANDS) & np.isnan(cells.typed)
    if grouped.sum() < len(pointed):
        return False
    whole = cells.text.filter(matching(cells.text, r"^[^\d.]*[1-9]\d{0,2}[^\d.]*$"))
    beside_hundreds = (matching(whole, r"\d{3}") & ~matching(whole, "100")).any()
    # Whatever wrote 2.010 as a decimal would have written 79 as 79.000.
    padded = len(whole) and matching(pointed, r"0\D*$").any()
    # In a sheet, 1.234 is left as text most often because it came from another country.
    return bool(beside_hundreds or padded or (in_sheet and len(pointed) >= 3))


def _both_readings(text: pa.Array, wanted: Bools) -> tuple[Floats, Floats]:
    """The values if the decimal mark is a point, and if it is a comma. NaN where it cannot be."""
    by_point, by_comma = np.full((2, len(text)), np.nan)
    plain = wanted & matching(text, _PLAIN) & ~matching(text, _GROUPED_BY_POINT, b".")
    by_point[plain] = text.filter(plain).cast(pa.float64())
    whole = plain & ~flags(pc.match_substring(text, "."))
    by_comma[whole] = by_point[whole]
    formatted = wanted & ~plain
    formatted[formatted] = matching(text.filter(formatted), _MAY_BE_FORMATTED)
    if formatted.any():
        readings = [_read_one(each) for each in text.filter(formatted).to_pylist()]
        by_point[formatted], by_comma[formatted] = np.transpose(readings)
    return by_point, by_comma


def _read_one(text: str) -> list[float]:
    text = re.sub(marks.KEPT_AS_TEXT, r"\1", text).translate(_SIGNS)
    parts = _FORMATTED.fullmatch(_NO_CENTS.sub("", text))
    if not parts or bool(parts["open"]) != bool(parts["close"]):
        return [np.nan, np.nan]
    signs = [sign[0] for sign in parts.group("open", "sign", "inner", "after") if sign]
    if len(signs) > 1:
        return [np.nan, np.nan]
    sign = "" if signs in ([], ["+"]) else "-"
    power = int(parts["power"] or 0) - 2 * bool(parts["percent"])
    digits = parts["digits"]
    return [
        float(f"{sign}{re.sub(f'[^0-9{mark}]', '', digits).replace(',', '.')}e{power}")
        if grammar.fullmatch(digits) and digits.count(mark) < 2
        else np.nan
        for mark, grammar in _GRAMMARS.items()
    ]


def _settle(by_point: Floats, by_comma: Floats, usual: DecimalMark) -> DecimalMark:
    point, comma = ~np.isnan(by_point), ~np.isnan(by_comma)
    votes = {".": np.sum(point & ~comma), ",": np.sum(comma & ~point)}
    if usual in votes:
        # One slip, such as 12,34, must not turn every 1,234 into a decimal.
        votes[usual] += np.sum(point & comma & (by_point != by_comma))
    if votes["."] == votes[","]:
        return usual
    return "." if votes["."] > votes[","] else ","
