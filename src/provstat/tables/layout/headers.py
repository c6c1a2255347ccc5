"""What each column is called, and which column a name stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from unicodedata import normalize

from provstat.errors import InputError, listing, suggestion

_TYPOGRAPHY = str.maketrans("–—−‘’“”", "---''\"\"")  # noqa: RUF001


@dataclass(frozen=True)
class Heading:
    """`name` is unique in its table. `aliases` are its header cells, alone and in pairs."""

    name: str
    letter: str
    aliases: tuple[str, ...] = ()
    origin: str | None = None  # the sheet or file that it was joined from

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


def name_columns(rows: Sequence[Sequence[str]], letters: Sequence[str]) -> list[Heading]:
    """Headings from the tidied text of the header's rows, top row first."""
    main = max(range(len(rows)), key=lambda at: (len(set(rows[at]) - {""}), at))
    spread = _spread(rows, main)
    own = [cells[main] or next(filter(None, cells[::-1]), "") for cells in zip(*rows, strict=True)]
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
        headings.append(Heading(name, letter, (*cells, *pairs, " ".join(cells))))
    return headings


def find_column(headings: Sequence[Heading], name: str) -> int:
    """The position of the one column that has this header, alias, start or letter."""
    key = name_key(name)
    start = re.compile(re.escape(key) + (r"(?!\d)" if key[-1:].isdigit() else ""))  # Q1 is not Q10
    tests: tuple[Callable[[Heading], bool], ...] = (
        lambda heading: name_key(heading.name) == key,
        lambda heading: name_key(f"col:{heading.reference}") == key,
        lambda heading: key in heading.keys,
        lambda heading: _unpunctuated(key) in map(_unpunctuated, heading.keys),
        lambda heading: any(map(start.match, heading.keys)),
    )
    for test in tests if key else ():
        found = [at for at, heading in enumerate(headings) if test(heading)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(_ambiguity(name, [headings[at] for at in found]))
    advice = suggestion(name, [heading.name for heading in headings])
    raise InputError(f"There is no column '{name}'. {advice}")


def _unpunctuated(key: str) -> str:
    """`pre_op`, `Pre.Op` and `pre-op` are one name, but 1.5 is not 15."""
    return re.sub(r"(?<=[^\W\d])[-_.]+|[-_.]+(?=[^\W\d])", "", key)


def _ambiguity(name: str, headings: Sequence[Heading]) -> str:
    choices = listing(heading.name for heading in headings)
    letters = listing((f"col:{each.reference}" for each in headings), quote=False, last="or")
    return f"'{name}' fits more than one column: {choices}. Give its full name, or {letters}."


def _spread(rows: Sequence[Sequence[str]], main: int) -> list[list[str]]:
    """A cell above the main row also covers the blanks to its right, as if it were merged."""
    spread = [list(row) for row in rows]
    for level in range(main):
        for at in range(1, len(rows[level])):
            if not any(row[at] for row in rows[: level + 1]) and rows[main][at]:
                spread[level][at] = spread[level][at - 1] if rows[main][at - 1] else ""
    return spread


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
