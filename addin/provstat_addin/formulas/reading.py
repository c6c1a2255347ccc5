"""A formula's arguments, as data and settings. An argument is a range, an array or one value."""

from collections.abc import Iterator, Sequence
from typing import Any

from provstat import InputError
from provstat.arguments import Entry, from_entries, parameter_named
from provstat.declaration import Analysis, File
from provstat.errors import listing
from provstat.tables import Grid
from provstat.tables.values.cells import cell_text
from provstat_addin.ranges import ERRORS, described_grid, is_range, plain_rows


def read_data(data: Any) -> Grid:
    """Text is never taken for the path of a file."""
    if is_range(data):
        return described_grid(data)
    if not isinstance(data, tuple):
        given = f"'{text}'" if (text := cell_text(plain_rows(data)[0][0])) else "nothing"
        raise InputError(
            f"The first argument must be a table with its header row, like A1:F200, not {given}."
        )
    return Grid.from_rows(plain_rows(data))


def read_show(analysis: type[Analysis], show: Any) -> str:
    names = _names("show", show)
    if len(names) > 1:
        raise InputError(
            f"`show` takes one name, but was given {listing(names)}. `options` comes after it."
        )
    return names[0] if names else analysis.about.shows


def read_settings(analysis: type[Analysis], roles: Sequence[Any], options: Any) -> Analysis:
    entries: list[Entry] = [
        (role, name)
        for role, given in zip(analysis.about.formula, roles, strict=True)
        for name in _names(role, given)
    ]
    return from_entries(analysis, [*entries, *_option_entries(analysis, options)])


def _option_entries(analysis: type[Analysis], options: Any) -> Iterator[Entry]:
    for row in filter(any, _texts("options", options)):
        if len(row) != 2 or not row[0]:
            raise InputError(
                f"Each row of `options` must be a name and then a value, not {listing(row)}. Give "
                'two columns, such as {"where","Sex=Female";"seed",2}.'
            )
        name, value = row
        # A workbook must not be able to reach a file or a network share merely by being opened.
        if isinstance(parameter_named(analysis, name).kind, File):
            raise InputError(
                f"`{name}` names a file, which a formula may not use. Use the provstat tab or the "
                "command line."
            )
        if value:
            yield name, value


def _names(argument: str, given: Any) -> list[str]:
    return [text for row in _texts(argument, given) for text in row if text]


def _texts(argument: str, given: Any) -> list[list[str]]:
    rows = described_grid(given).rows() if is_range(given) else plain_rows(given)
    texts = [[cell_text(cell).strip() for cell in row] for row in rows]
    if errors := sorted({text for row in texts for text in row} & set(ERRORS.values())):
        raise InputError(f"`{argument}` holds the error {errors[0]}. Put that right first.")
    return texts
