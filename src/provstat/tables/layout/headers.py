"""What each column is called, and which column a name stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from unicodedata import normalize

from provstat.errors import InputError, listing, suggestion

_TYPOGRAPHY = str.maketrans("–—−‘’“”", "---''\"\"")  # noqa: RUF001
_GENERIC = re.compile(r"numerator|count|number|events|value|rate|score|per ?cent(age)?|%", re.I)


@dataclass(frozen=True)
class Heading:
    """`name` is unique in its table. `aliases` are its header cells, alone and in pairs."""

    name: str
    letter: str
    aliases: tuple[str, ...] = ()
    origin: str | None = None  # the sheet or file that it was joined from
    banners: tuple[str, ...] = ()  # the header's cells above the name, top first

    @property
    def title(self) -> str:
        """What a report calls it. "Numerator" says nothing without the code or words above it."""
        if not (self.banners and _GENERIC.fullmatch(self.name)):
            return self.name
        codes = (each for each in self.banners if re.search(r"[A-Z]\d", each))
        return f"{next(codes, self.banners[-1])} {self.name}"

    @property
    def reference(self) -> str:
        """What follows `col:`, such as AJ, or HYP!AJ for a joined column."""
        return f"{self.origin}!{self.letter}" if self.origin else self.letter

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(name_key, (self.name, *self.aliases)))


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    return "".join(normalize("NFKD", name.translate(_TYPOGRAPHY)).casefold().split())


def words_of(header: str) -> str:
    """`Facility.Id`, `CONTRACT_ID` and `AreaCode` as separate words, in lower case."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", header).lower().strip()


def name_columns(rows: Sequence[Sequence[str]], letters: Sequence[str]) -> list[Heading]:
    """Headings from the tidied text of the header's rows, top row first."""
    spread = _spread(rows)
    single = _without_banners(spread)
    main = max(range(len(rows)), key=lambda at: (len(set(single[at]) - {""}), at))
    own = [each[main] or next(filter(None, each[::-1]), "") for each in zip(*single, strict=True)]
    names = _told_apart(own, spread)
    uses = Counter(map(name_key, names))
    headings = []
    for at, (name, letter) in enumerate(zip(names, letters, strict=True)):
        cells = [row[at] for row in spread if row[at]]
        pairs = [f"{upper} {lower}" for to, lower in enumerate(cells) for upper in cells[:to]]
        if not name:
            name = f"col:{letter}"
        elif uses[name_key(name)] > 1:
            name = f"{name} (col:{letter})"
        banners = tuple(cells[: cells.index(name)]) if name in cells else ()
        headings.append(Heading(name, letter, (*cells, *pairs, " ".join(cells)), banners=banners))
    return headings


def find_column(headings: Sequence[Heading], name: str) -> int:
    """The position of the one column that has this header, alias, start or letter."""
    key = name_key(name)
    tests: tuple[Callable[[Heading], bool], ...] = (
        lambda heading: name_key(heading.name) == key,
        lambda heading: name_key(f"col:{heading.reference}") == key,
        lambda heading: key in heading.keys,
        lambda heading: _unpunctuated(key) in map(_unpunctuated, heading.keys),
    )
    for test in tests if key else ():
        found = [at for at, heading in enumerate(headings) if test(heading)]
        if found:
            return _only(found, headings, name)
    # "Cost" starts "Cost centre", but may as well mean "Total cost". Q1 is no part of Q10.
    before, after = (r"(?<!\d)" * key[:1].isdigit()), (r"(?!\d)" * key[-1:].isdigit())
    part = re.compile(before + re.escape(key) + after)
    found = [at for at, each in enumerate(headings) if key and any(map(part.search, each.keys))]
    if len(found) > 1 or (found and any(map(part.match, headings[found[0]].keys))):
        return _only(found, headings, name)
    advice = suggestion(name, [heading.name for heading in headings])
    raise InputError(f"There is no column '{name}'. {advice}")


def _unpunctuated(key: str) -> str:
    """`pre_op`, `Pre.Op` and `pre-op` are one name, but 1.5 is not 15."""
    return re.sub(r"(?<=[^\W\d])[-_.]+|[-_.]+(?=[^\W\d])", "", key)


def _only(found: Sequence[int], headings: Sequence[Heading], name: str) -> int:
    if len(found) == 1:
        return found[0]
    choices = listing(headings[at].name for at in found)
    letters = listing((f"col:{headings[at].reference}" for at in found), quote=False, last="or")
    raise InputError(
        f"'{name}' fits more than one column: {choices}. Give its full name, or {letters}."
    )


def _spread(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """A banner also covers the blanks to its right that have cells below, as if it were merged."""
    spread = [list(row) for row in rows]
    for level in range(len(rows) - 1):
        above = [any(cells) for cells in zip(*rows[: level + 1], strict=True)]
        below = [any(cells) for cells in zip(*rows[level + 1 :], strict=True)]
        for at in range(1, len(below)):
            if not above[at] and below[at] and below[at - 1]:
                spread[level][at] = spread[level][at - 1]
    return spread


def _without_banners(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """A cell that its neighbour shares is a banner, if the column has a cell lower down."""
    single = [list(row) for row in rows]
    for level, row in enumerate(rows):
        for at, cell in enumerate(row):
            shared = row[max(at - 1, 0) : at + 2].count(cell) > 1
            if shared and any(lower[at] for lower in rows[level + 1 :]):
                single[level][at] = ""
    return single


def _told_apart(own: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Put before each repeated name the cell, from another row, that best tells them apart."""
    names = list(own)
    repeats = defaultdict(list)
    for at, name in enumerate(own):
        repeats[name_key(name)].append(at)
    for key, columns in repeats.items():
        if key and len(columns) > 1:
            best = max(rows, key=lambda row: len({name_key(row[at]) for at in columns}))
            if len({name_key(best[at]) for at in columns}) > 1:
                for at in columns:
                    names[at] = own[at] if best[at] == own[at] else f"{best[at]} {own[at]}".strip()
    return names
