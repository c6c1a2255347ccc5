"""Refusals of settings that several analyses share."""

from collections.abc import Iterable

from provstat.arguments import to_entries
from provstat.declaration import Analysis
from provstat.errors import InputError
from provstat.tables import Table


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
