"""The one way in, for files, DataFrames and ranges."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from provstat.errors import InputError
from provstat.tables.column import Column
from provstat.tables.files.opening import Opened, open_data
from provstat.tables.files.workbook import Workbook
from provstat.tables.grid import Grid
from provstat.tables.joining import has_key, joined
from provstat.tables.layout.sources import from_grid
from provstat.tables.table import Source, Table
from provstat.tables.values.labels import differ_only_in_case

_EVERY_SHEET = "*"


def read_table(
    data: Any,
    *,
    sheet: str | None = None,
    header_rows: int | None = None,
    missing: Mapping[str, Sequence[Any]] | None = None,
    categorical: Sequence[str] = (),
    provider: str | None = None,
    keep: Mapping[str, Sequence[Any]] | None = None,
    join: Sequence[Any] = (),
    join_on: Sequence[str] = (),
) -> Table:
    """Read a DataFrame, a `Grid`, or the path of a text file, a workbook or a Parquet file.

    The keywords are those of `Analysis`. No number in the `provider` column is taken for a code
    that means a gap. Case counts in a column if two of its values to `keep` differ only in that.
    """
    opened = open_data(data)
    source = opened.source(sheet, header_rows)
    for name, values in (keep or {}).items():
        if differ_only_in_case(values):
            source = source.changed(source.column(name), as_typed=True)
    if join:
        keys = [*join_on, *filter(None, [provider])]
        source = joined(source, _others(opened, source, join, keys), keys)
    elif join_on:
        raise InputError("`join_on` needs `join`: name the sheets or files to join.")
    changes: dict[Column, dict[str, Any]] = {column: {} for column in source.columns}
    for name, codes in (missing or {}).items():
        changes[source.column(name)].setdefault("missing", []).extend(codes)
    for name in categorical:
        changes[source.column(name)]["categorical"] = True
    if provider is not None:
        changes[source.column(provider)]["identifies"] = True
    columns = [replace(each, **change) if change else each for each, change in changes.items()]
    return Table.of(replace(source, columns=columns))


def read_tables(
    data: Any, *, sheet: str | None = None, header_rows: int | None = None
) -> tuple[Table, list[str]]:
    """For a first look: the first table that there is, and the names of any other sheets."""
    opened = open_data(data)
    book = opened.content
    if not isinstance(book, Workbook):
        return Table.of(opened.source(sheet, header_rows)), []
    source = opened.source(sheet or next(iter(book.data_sheets()), None), header_rows)
    return Table.of(source), [name for name in book if name != source.sheet]


def _others(
    opened: Opened, main: Source, join: Sequence[Any], keys: Sequence[str]
) -> dict[str, Source]:
    """The sources to join, each under a short name."""
    others: dict[str, Source] = {}
    for place, entry in enumerate(join, start=1):
        book, sheet = _locate(opened, entry)
        if sheet == _EVERY_SHEET:
            sources = _sheets_with_ids(book, keys, main.sheet if book is opened else None)
        else:
            sources = [book.source(sheet)]
        for source in sources:
            stem = book.path.stem if book.path and sheet is None else source.sheet
            name = stem or f"table {place}"
            others[f"{name} {place}" if name in others else name] = source
    return others


def _locate(opened: Opened, entry: Any) -> tuple[Opened, str | None]:
    """An entry is a sheet beside the data, a file, FILE#SHEET or a DataFrame."""
    if not isinstance(entry, str | PathLike):
        return open_data(entry), None
    text = fspath(entry)
    content = opened.content
    if text == _EVERY_SHEET or (isinstance(content, Workbook) and text in content):
        return opened, text
    folders = [Path(), *([opened.path.parent] if opened.path else [])]
    file, _, sheet = text.rpartition("#")
    for name, part in ((text, None), (file, sheet)):
        for path in (folder / Path(name).expanduser() for folder in folders):
            with suppress(OSError):
                if path.is_file():
                    return open_data(path), part
    if isinstance(content, Workbook):
        return opened, text
    raise InputError(f"`join` names '{text}', but there is no such file. Give its full path.")


def _sheets_with_ids(opened: Opened, keys: Sequence[str], skipped: str | None) -> list[Source]:
    book = opened.content
    if isinstance(book, Workbook):
        readers = [partial(opened.source, x) for x in book.visible_sheets() if x != skipped]
    elif isinstance(book, Grid) and book.other_sheets:
        readers = [partial(from_grid, grid, None) for grid in book.other_sheets()]
    else:
        raise InputError("In `join`, * stands for the sheets of a workbook. Name each file.")
    sources = []
    for read in readers:
        with suppress(InputError):  # a cover or a chart's data need not be a table
            if has_key(source := read(), keys):
                sources.append(source)
    if not sources:
        raise InputError(
            "No other sheet has the ids for `join` to match. "
            "Give their column's whole header in `join_on`."
        )
    return sources
