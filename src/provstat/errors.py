"""The failures that a user can put right, and the phrases that their messages share."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the column, the cell or row, the value and the remedy."""

    def __init__(self, message: str, *, cell: str | None = None) -> None:
        super().__init__(message)
        self.cell = cell  # an A1 address in the data, for a door that can point at it


class CodeError(InputError):
    """Numbers that may be codes, of which the user must say what they mean."""


class FitError(InputError):
    """The model could not be fitted to these data."""


def listing(
    items: Iterable[object], most: int = 6, *, quote: bool = True, last: str = "and"
) -> str:
    """Name a few items and count the rest: "'a', 'b' and 3 more"."""
    every = list(items)
    names = [f"'{item}'" if quote else str(item) for item in every[:most]]
    if len(every) > most:
        names.append(f"{len(every) - most:,} more")
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: float, noun: str, plural: str = "") -> str:
    """A number with its noun: "1 row", "1,204 rows"."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the capitals of names and codes."""
    return text[:1].upper() + text[1:]


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else the names that there are."""
    from difflib import get_close_matches

    spellings = {each.casefold(): each for each in known}
    nearest = get_close_matches(name.casefold(), spellings, n=1)
    if nearest:
        return f"Did you mean '{spellings[nearest[0]]}'?"
    return f"Choose from {listing(spellings.values(), 12)}."
