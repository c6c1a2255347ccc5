"""What totals are called. A name is only ever half of the evidence."""

import re
from enum import IntEnum
from string import ascii_lowercase

from provstat.tables.values.cells import matching, text_array


class Resemblance(IntEnum):
    """How much a name resembles a total."""

    NONE = 0
    PARTLY = 1  # holds such a word, as real providers' names may: "Salud Total"
    PLACE = 2  # a total in most tables, but it could be a surgeon or an id: "England", "ALL"
    PLAINLY = 3  # "Grand total", "All trusts"


_NATIONS = (
    "england|scotland|wales|(northern )?ireland|(great )?britain|united kingdom|uk|gb"
    "|united states( of america)?|usa?|canada|australia|new zealand|nation|state|country|network"
)
_UNITS = (
    "provider|hospital|practice|area|plan|trust|site|unit|ward|physician|doctor|surgeon|clinic"
    "|organi[sz]ation|region|board|ccg|icb|contract|department|patient|other"
)
_PLAINLY = re.compile(
    rf"(({_NATIONS}|grand|overall|national|statewide|peer|weighted) )*"
    r"((sub ?)?totals?|average|overall|national|statewide|nationwide|benchmark)"
    rf"( (of |for )?(all( .*)?|{_NATIONS}|mean|rate))?"
    rf"|all (\w+ )?(({_UNITS})s|facilities|authorities)|.*\bsub ?total\b.*"
)
_PLACE = re.compile(rf"(nhs |the |all )?({_NATIONS})( and wales| overall| wide)?|all|sum|mean")
_PARTLY = re.compile(r"^all |\b(totals?|average|overall|region)$|^(total|average|overall) ")
_WHOLE = re.compile(
    r"all(?! other)( .*)?|(.* )?(sub ?)?totals?( .*)?|overall|persons|both( .*)?|combined"
)
_UPPER_TIER = re.compile(r"(.+ )?regions?|country|nation(al)?|england|(sub ?)?total")
_OWN_TOTAL = re.compile(r"(?:(.+) (?:sub-?)?(?:total|average)|total(?: for| of|:| -) (.+))", re.I)
# A name that resembles a total has one of these words.
_HINTS = (
    *("total", "totals", "subtotal", "subtotals", "average", "overall", "all", "sum", "mean"),
    *("nation", "national", "nationwide", "state", "statewide", "benchmark", "region", "country"),
    *("network", "england", "scotland", "wales", "ireland", "britain", "united", "uk", "gb", "us"),
    *("usa", "canada", "australia", "zealand"),
)


def resemblances(names: list[str]) -> dict[int, Resemblance]:
    """By place in the list, for the names that resemble a total at all."""
    everything = "\n".join(names).lower()
    # These spare thousands of codes a search. A single letter is the quickest to find.
    letters = {letter for letter in ascii_lowercase if letter in everything}
    hints = [hint for hint in _HINTS if letters.issuperset(hint) and hint in everything]
    if not hints:
        return {}
    likely = matching(text_array(names), f"(^|[^a-z])({'|'.join(hints)})([^a-z]|$)")
    found = {at: _resemblance(names[at]) for at in likely.nonzero()[0].tolist()}
    return {at: resemblance for at, resemblance in found.items() if resemblance}


def is_whole(level: str) -> bool:
    """Whether a level of a breakdown stands for all the others, as "All ages" or "Persons" does."""
    return bool(_WHOLE.fullmatch(_words(level)))


def is_upper_tier(level: str) -> bool:
    return bool(_UPPER_TIER.fullmatch(_words(level)))


def owner_of_subtotal(name: str) -> str | None:
    """The "MD1" of "MD1 Total", as Excel's Subtotal command writes it."""
    found = _OWN_TOTAL.fullmatch(name)
    return (found[1] or found[2]) if found else None


def _resemblance(name: str) -> Resemblance:
    words = _words(re.sub(r"\s*[(\[].*[)\]]\W*$", "", name)) or _words(name)
    if _PLAINLY.fullmatch(words):
        return Resemblance.PLAINLY
    if _PLACE.fullmatch(words):
        return Resemblance.PLACE
    return Resemblance.PARTLY if _PARTLY.search(_words(name)) else Resemblance.NONE


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))
