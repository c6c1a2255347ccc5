"""The columns that a call names, grouped by what their declarations say they mean."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from provstat.declaration import Analysis, Means, Role
from provstat.errors import InputError, suggestion
from provstat.methods.arrays import Bools
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class Roles:
    """Headers. `names` may hold a provider's name, and `strata` tell its rows apart."""

    provider: str | None
    names: list[str]
    counts: list[str]
    values: list[str]
    errors: list[str]
    limits: list[str]
    strata: list[str]

    @classmethod
    def of(cls, settings: Analysis, table: Table) -> "Roles":
        provider = settings.provider and table.header(settings.provider)
        label = [table.header(settings.label)] if settings.label else []
        named = [header for header in table.headers if "name" in header.casefold()]
        counts = [
            header
            for header in settings.count_columns(table, headers(settings, table, "count"))
            if table.holds_numbers(header) and not table.holds_percentages(header)
        ]
        values = headers(settings, table, "value", "measure", "count")
        return cls(
            provider=provider,
            names=[each for each in dict.fromkeys([*label, *named]) if each != provider],
            counts=counts,
            values=[each for each in values if each not in counts],
            errors=headers(settings, table, "error"),
            limits=headers(settings, table, "limit"),
            strata=headers(settings, table, "stratum"),
        )


def given(settings: Analysis, name: str) -> list[str]:
    """What one role was given, without the keys of a mapping."""
    value = getattr(settings, name)
    entries = value.values() if isinstance(value, dict) else [value]
    return [x for each in entries for x in (each if isinstance(each, list) else [each]) if x]


def names_columns(settings: Analysis, role: Role) -> bool:
    """In a long table, a role for measures names rows."""
    return role.means != "measure" or not getattr(settings, "measure", None)


def headers(settings: Analysis, table: Table, *meanings: Means) -> list[str]:
    """The columns of the roles with these meanings. A wrong name is left for its reader."""
    found = []
    for name, parameter in settings.parameters().items():
        role = parameter.kind
        if isinstance(role, Role) and role.means in meanings and names_columns(settings, role):
            for each in given(settings, name):
                with suppress(InputError):
                    found.append(table.header(each))
    return list(dict.fromkeys(found))


def rows_named(table: Table, setting: str, name: str, values: list[str]) -> Bools:
    """The rows that hold any of the values. A mistyped one would change the answer unseen."""
    matches = np.zeros(len(table), dtype=bool)
    for value in values or [""]:
        rows = table.matches(name, [value])
        if not rows.any():
            raise InputError(
                f"`{setting}` names '{value}', but no row of '{table.header(name)}' holds it. "
                + suggestion(value, table.written(name).names)
            )
        matches |= rows
    return matches
