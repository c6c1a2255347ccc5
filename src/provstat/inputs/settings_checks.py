"""Refusals of settings that several analyses share."""

from collections.abc import Iterable, Sequence

import numpy as np

from provstat.arguments import to_entries
from provstat.declaration import Analysis
from provstat.errors import InputError
from provstat.methods.arrays import Floats
from provstat.tables import Table

_ROUNDING = 0.0101  # three thirds may be written as 33


def refuse_unused(settings: Analysis, names: Iterable[str], reason: str) -> None:
    """Refuse settings that were given but cannot apply."""
    given = dict(to_entries(settings))
    for name in names:
        if name in given:
            raise InputError(f"`{name}` does not apply {reason}. Leave it out.")


def refuse_double_roles(settings: Analysis, table: Table, roles: Iterable[str]) -> None:
    """Refuse a column that has two of these roles."""
    wanted = set(roles)
    first: dict[str, str] = {}
    for role, name in to_entries(settings):
        if role in wanted and first.setdefault(header := table.header(name), role) != role:
            raise InputError(
                f"Column '{header}' is given as both `{first[header]}` and `{role}`. "
                "Give it one role."
            )


def tier_shares(given: Sequence[float]) -> Floats:
    """Scaled to add up to 1."""
    shares = np.array(given, float)
    remedy = "Give two or more, best tier first, that add up to 1 or to 100, such as 25, 50 and 25."
    if len(shares) < 2 or shares.min() <= 0:
        raise InputError(f"`shares` are too few or too small: each tier needs some. {remedy}")
    if all(abs(shares.sum() / whole - 1) > _ROUNDING for whole in (1, 100)):
        raise InputError(f"`shares` add up to {shares.sum():g}. {remedy}")
    return np.asarray(shares / shares.sum())
