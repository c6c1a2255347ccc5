"""Settings, as the text of a setup sheet's cells."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from provstat.arguments import as_text, to_entries
from provstat.declaration import EVERY, Analysis, Parameter, Role
from provstat.errors import InputError
from provstat.setting_labels import setting_label
from provstat.setup_sheet import lists
from provstat.setup_sheet.layout import FILTERS, FOR, ORDER, ROLE, SECOND_ROLE
from provstat.tables import Table

Cells = dict[str, str]  # one row of the table of columns, by heading


@dataclass(frozen=True)
class Filling:
    """A column of the data takes more than one row where its roles do not fit in one."""

    settings: dict[str, str] = field(default_factory=dict)
    columns: dict[str, list[Cells]] = field(default_factory=dict)


def from_guesses(roles: Mapping[str, str]) -> Filling:
    return Filling(
        columns={header: [{ROLE: setting_label(role)}] for header, role in roles.items()}
    )


def from_settings(settings: Analysis, table: Table) -> Filling:
    """Whatever does not belong to a column of this table is written as a setting."""
    filling = Filling()
    roles: dict[str, list[Cells]] = {header: [] for header in table.headers}
    filters: dict[str, Cells] = {header: {} for header in table.headers}
    given = {name for name, _ in to_entries(settings)} - {"sheet"}
    for name, parameter in settings.parameters().items():
        if name not in given:
            continue
        pairs = list(_pairs(getattr(settings, name)))
        if isinstance(parameter.kind, Role) and _are_columns(table, [x for _, x in pairs]):
            for header, cells in _role_cells(parameter, pairs, table):
                roles[header].append(cells)
        elif name in FILTERS and _are_columns(table, [key for key, _ in pairs]):
            for header in {table.header(key) for key, _ in pairs}:
                values = [(None, value) for key, value in pairs if table.header(key) == header]
                filters[header][FILTERS[name]] = lists.joined(values)
        else:
            filling.settings[name] = (
                shown(pairs[0][1]) if parameter.shape == "one" else lists.joined(pairs)
            )
    for header in table.headers:
        first, *others = _packed(roles[header]) or [{}]
        filling.columns[header] = [first | filters[header], *others]
    return filling


def shown(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else as_text(value)


def _pairs(value: Any, key: str = EVERY) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for each, items in value.items():
            yield from _pairs(items, each)
    else:
        yield from ((key, item) for item in ((value or [""]) if type(value) is list else [value]))


def _are_columns(table: Table, names: list[str]) -> bool:
    try:
        return all(map(table.header, names))
    except InputError:
        return False


def _role_cells(
    role: Parameter, named: list[tuple[str, str]], table: Table
) -> Iterator[tuple[str, Cells]]:
    pairs = [(key, table.header(name)) for key, name in named]
    downwards = sorted(pairs, key=lambda pair: table.headers.index(pair[1]))
    keys = list(dict.fromkeys(key for key, _ in downwards))
    as_read = sorted(downwards, key=lambda pair: keys.index(pair[0]))
    if as_read != pairs or len(set(pairs)) < len(pairs):
        for place, (key, header) in enumerate(pairs, 1):
            yield header, {ROLE: setting_label(role.name), ORDER: str(place)} | _for([key])
    else:
        for header, own in groupby(downwards, key=lambda pair: pair[1]):
            yield header, {ROLE: setting_label(role.name)} | _for([key for key, _ in own])


def _for(keys: list[str]) -> Cells:
    return {} if keys == [EVERY] else {FOR: lists.joined((None, key) for key in keys)}


def _packed(roles: list[Cells]) -> list[Cells]:
    """Two roles to a row, where the second needs no order or key."""
    rows = [cells for cells in roles if len(cells) > 1]
    for cells in (cells for cells in roles if len(cells) == 1):
        row = next((row for row in rows if SECOND_ROLE not in row), None)
        if row is None:
            rows.append(dict(cells))
        else:
            row[SECOND_ROLE] = cells[ROLE]
    return rows
