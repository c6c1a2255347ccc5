"""Ids, ratings and other categories, as codes."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from provstat.methods.arrays import Bools, Ints
from provstat.tables.values.cells import (
    Distinct,
    cell_text,
    encode,
    flags,
    matching,
    text_array,
    tidy,
)
from provstat.tables.values.marks import KEPT_AS_TEXT

_WHOLE = r"^(-?\d+)(\.0+|,00?)$"
# Anything but an unbroken code, or one in capitals, lower case or CapitalisedWords.
_ORDINARY_CASE = r"[^\w+/=-]|^[^a-z]*$|^[^A-Z]*$|^[A-Z]*([A-Z][a-z]+[_/-]?[a-z]*)+\d*$"


@dataclass(frozen=True, eq=False)
class Labels:
    """`codes` (rows) point into `names`, which are in order of first appearance. −1 is a gap."""

    codes: Ints
    names: list[str]

    @property
    def gaps(self) -> Bools:
        return self.codes < 0

    @property
    def text(self) -> NDArray[Any]:
        """Each row's name, or "" for a gap."""
        return np.array([*self.names, ""], dtype=object)[self.codes]

    def take(self, rows: Ints | Bools) -> "Labels":
        return renumbered(self.codes[rows], self.names)

    def in_order(self) -> "Labels":
        """Renumbered by name, so that the order of the rows changes nothing. 9 comes before 10."""
        names = self.names
        by_length = all(map(str.isdigit, names)) and len(set(map(len, names))) > 1
        if not by_length and all(map(operator.le, names, names[1:])):
            return self
        order = sorted(range(len(names)), key=names.__getitem__)
        if by_length:
            order.sort(key=lambda code: len(names[code]))
        places = np.full(len(order) + 1, -1)
        places[np.fromiter(order, np.intp, len(order))] = np.arange(len(order))
        return Labels(places[self.codes], [names[code] for code in order])

    def sizes(self) -> Ints:
        """The number of rows with each name."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]


class Spellings(NamedTuple):
    """Each row's code, each code's name, and whether case tells the names apart."""

    codes: Ints
    names: pa.Array
    case_sensitive: bool


def renumbered(codes: Ints, names: Sequence[str]) -> Labels:
    """Labels with only the names that are in use."""
    fresh, used = _factorized(codes)
    return Labels(fresh, [names[code] for code in used.tolist()])


def combined(parts: Sequence[Labels]) -> Labels:
    """The combinations that occur. A gap in any part is a gap."""
    whole = parts[0]
    for part in parts[1:]:
        size = len(part.names)
        pairs = whole.codes * size
        pairs += part.codes
        pairs[whole.gaps | part.gaps] = -1
        codes, used = _factorized(pairs)
        starts = np.array([f"{name} | " for name in whole.names], object)
        names = starts[used // size] + np.array(part.names, object)[used % size]
        whole = Labels(codes, names.tolist())
    return whole


def spellings(distinct: Distinct, *, as_typed: bool = False) -> Spellings:
    """The labels, with case, a final full stop and 101/101.0 aside.

    Case counts if `as_typed`, or among generated ids that it alone tells apart: Gv7qJ and Gv7qj.
    """
    text = _unadorned(distinct.text)
    keys = as_keys(text)
    # Distinct codes that are all in one case have distinct keys.
    one_case = keys.equals(distinct.text) or pc.ascii_upper(keys).equals(distinct.text)
    if one_case and not distinct.tidied:
        return Spellings(distinct.codes, text, as_typed)
    merged, keys = encode(keys)
    if len(keys) == len(text):
        return Spellings(distinct.codes, text, as_typed)
    same, spelled = encode(text)
    generated = is_generated(spelled)
    if as_typed or (generated.mean() > 0.5 and share_a_key(spelled.filter(generated))):
        return Spellings(same[distinct.codes], spelled, True)
    # The commonest spelling names them all, so that the order of the rows does not matter.
    uses = np.bincount(same[distinct.codes])[same]
    order = np.lexsort((np.asarray(pc.rank(spelled))[same], -uses, merged))
    names = text.take(order[np.unique(merged[order], return_index=True)[1]])
    return Spellings(merged[distinct.codes], names, False)


def share_a_key(names: pa.Array) -> bool:
    """Whether any of these distinct names differ only in case, or the like."""
    return len(pc.unique(as_keys(names))) < len(names)


def differ_only_in_case(values: Sequence[Any]) -> bool:
    """Whether two of the values that a user gave do."""
    return len(values) > 1 and share_a_key(pc.unique(names_of(values)))


def keys_of(values: Sequence[Any]) -> pa.Array:
    """Values that a user gave, in the form that `spellings` compares."""
    return as_keys(names_of(values))


def names_of(values: Sequence[Any]) -> pa.Array:
    return _unadorned(tidy(text_array([cell_text(value) for value in values])))


def as_keys(names: pa.Array) -> pa.Array:
    if pc.all(pc.string_is_ascii(names)).as_py():
        keys = pc.ascii_lower(names)
    else:  # an accent can be written in two ways, and a letter can be full-width
        keys = pc.utf8_lower(pc.utf8_normalize(names, "NFKD"))
    if pc.any(pc.ends_with(keys, ".")).as_py():
        keys = pc.replace_substring_regex(keys, r"([\pL\pM])\.$", r"\1")
    return keys


def is_generated(names: pa.Array) -> Bools:
    return ~flags(pc.match_substring_regex(names, _ORDINARY_CASE))


def _unadorned(text: pa.Array) -> pa.Array:
    if matching(text, f"{KEPT_AS_TEXT}|{_WHOLE}", b"=.,").any():
        for pattern in (KEPT_AS_TEXT, _WHOLE):
            text = pc.replace_substring_regex(text, pattern, r"\1")
    return text


def _factorized(codes: Ints) -> tuple[Ints, Ints]:
    present = codes >= 0
    if present.all():
        fresh, used = pd.factorize(codes)
    else:
        fresh = np.full(len(codes), -1)
        fresh[present], used = pd.factorize(codes[present])
    return fresh, used
