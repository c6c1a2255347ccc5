"""Results, saved reports and result sheets as one table, and that table as comparisons."""

import json
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from provstat.errors import InputError
from provstat.inputs.results import ResultsAnalysis
from provstat.results.comparisons import (
    COST_FIELDS,
    IMPUTATION_ERROR,
    SHRUNKEN,
    Comparison,
    Cost,
    comparison,
    comparisons_exhibit,
    side_words,
)
from provstat.results.fields import NUMBER, SHARE, Better, Quantity
from provstat.results.findings import Run
from provstat.tables import Table, read_table
from provstat.tables.files.opening import open_data
from provstat.tables.files.workbook import Workbook

_MORE_NUMBERS = {**COST_FIELDS, "imputation_error": IMPUTATION_ERROR}
_OPTIONAL = {name: each.label for name, each in {"shrunken": SHRUNKEN, **_MORE_NUMBERS}.items()}
_LABELS = {x: y.label for x, y in comparisons_exhibit([]).fields.items() if x not in _OPTIONAL}
_NUMBERS = ("estimate", "low", "high", "benchmark", "size", "rank")
_QUANTITY = ("meaning", "decimals")  # columns that only a stack of results has
_HOW_TO_SAVE = (
    "Run that analysis again with `tables` set to comparisons, which adds the sheet, or use what "
    "--json prints."
)


def results_table(settings: ResultsAnalysis, data: Any) -> Table | None:
    """Results, reports or their JSON as one table. None for data to be read as any other table."""
    entries = [*(data if isinstance(data, list | tuple) else [data]), *settings.results]
    alone = len(entries) == 1 and entries[0] is data and not isinstance(data, Run)
    if alone and (settings.names_indicator or settings.sheet or not _is_report(data)):
        return None
    if settings.names_indicator or settings.join or not entries:
        raise InputError(
            "Give one or more results as the data, and no indicator's columns or `join`: "
            "results already say what their columns are."
        )
    named = [
        each
        for place, entry in enumerate(entries)
        for each in _frames(entry, None if place else settings.sheet)
    ]
    stack = _stacked(named)
    numbers = [name for name in (*_NUMBERS, *_MORE_NUMBERS) if name in stack]
    table = read_table(stack, provider="provider", missing=dict.fromkeys(numbers, ()))
    files = tuple(str(Path(x).expanduser()) for x in entries if isinstance(x, str | PathLike))
    description = f"The results of {'; '.join(name for name, _ in named)}"
    return Table.of(replace(table.whole, description=description, files=files))


def holds_results(table: Table) -> bool:
    """Whether it has the columns of `Result.comparisons`, under their names or their labels."""
    return _headers(table).keys() >= _LABELS.keys()


def read_results(table: Table) -> list[Comparison]:
    """One for each measure, in order of appearance, from every row of the table.

    `by` groups of different providers make one measure, each with its own benchmark and ranks.
    Groups that share providers, such as years, are each a measure.
    """
    frame = _frame(table)
    groups = [x for x in frame if x not in (*_LABELS, *_OPTIONAL, *_QUANTITY)]
    shared = frame.duplicated(["provider", "measure"]).groupby(frame["measure"]).transform("any")
    for header in groups:
        frame.loc[shared & (frame[header] != ""), "measure"] += ", " + frame[header]
    table.refuse(
        "provider",
        frame.duplicated(["provider", "measure"]),
        "has providers with the same measure on more than one row",
        "Give each measure a name of its own, or keep one row each with `where`.",
    )
    parts = frame.groupby("measure", sort=False)
    return [_comparison(table.take(rows.index), str(name), rows) for name, rows in parts]


def _headers(table: Table) -> dict[str, str]:
    present = {header.casefold(): header for header in table.headers}
    labels = _LABELS | _OPTIONAL
    found = {x: present.get(x) or present.get(label.casefold()) for x, label in labels.items()}
    return {name: header for name, header in found.items() if header}


def _is_report(data: Any) -> bool:
    return isinstance(data, str | PathLike) and Path(data).suffix.lower() in (".xlsx", ".json")


def _frames(entry: Any, sheet: str | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each set of comparisons that the entry holds, with what to call it."""
    if isinstance(entry, Run):
        frame = comparisons_exhibit(entry.measures).frame
        quantities = [x.quantity for x in entry.measures for _ in x.providers]
        yield (
            entry.title,
            frame.assign(**{x: [getattr(y, x) for y in quantities] for x in _QUANTITY}),
        )
    elif _is_report(entry) and Path(entry).suffix.lower() == ".json":
        yield Path(entry).stem, _frame(_checked(_json_frame(Path(entry).expanduser())))
    else:
        opened = open_data(entry)
        book, stem = opened.content, opened.path.stem if opened.path else ""
        if not isinstance(book, Workbook):
            table = _checked(book)
            yield stem or table.source, _frame(table)
            return
        for name in [sheet] if sheet else _comparison_sheets(book):
            prefix = name.removesuffix("Comparisons").strip()
            yield prefix or stem, _frame(_checked(book.find(name)))


def _comparison_sheets(book: Workbook) -> list[str]:
    """A report that has several setups' results gives each sheet a prefix."""
    if names := [name for name in book if name.endswith("Comparisons")]:
        return names
    if any(name.endswith("Summary") for name in book):
        raise InputError(f"{book.path.name} has no Comparisons sheet. {_HOW_TO_SAVE}")
    return book.data_sheets()


def _json_frame(path: Path) -> pd.DataFrame:
    try:
        return pd.DataFrame(json.loads(path.read_bytes())["tables"]["comparisons"])
    except OSError as error:
        raise InputError(f"'{path}' could not be read ({error.strerror}).") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path.name} is not what an analysis prints with --json.") from error


def _checked(data: Any) -> Table:
    _refuse_others(read_table(data))
    return read_table(data, provider="provider")


def _refuse_others(table: Table) -> None:
    if not holds_results(table):
        raise InputError(
            "The data are not the Comparisons table of another analysis, so name the indicator's "
            "columns, such as `events` with `total`, or `estimate` with its interval. "
            f"If they are another sheet of a report: {_HOW_TO_SAVE}"
        )


def _frame(table: Table) -> pd.DataFrame:
    """Under the columns' own names, with "" for a blank. `by` columns follow the name."""
    _refuse_others(table)
    own, every = _headers(table), table.headers
    for name in ("provider", "measure"):
        table.refuse(own[name], table.matches(own[name], [""]), "has a blank", "Fill it in.")
    groups = every[every.index(own["name"]) + 1 : every.index(own["measure"])]
    own |= {header: header for header in every if header in (*groups, *_QUANTITY)}
    columns: dict[str, Any] = {name: table.written(header).text for name, header in own.items()}
    for name in (x for x in (*_NUMBERS, *_MORE_NUMBERS) if x in own):
        columns[name] = table.peek(own[name])
        unread = np.isnan(columns[name]) & ~table.matches(own[name], ["", "infinity", "-infinity"])
        table.take(unread).afresh().numbers(own[name])  # refuses a typo, but not a gap's mark
    if "meaning" not in columns:
        quantity = SHARE if table.holds_percentages(own["estimate"]) else NUMBER
        columns |= {name: getattr(quantity, name) for name in _QUANTITY}
    return pd.DataFrame(columns)


def _stacked(named: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """A measure that several results have is told apart by each one's name, or else its place."""
    names = [name for name, _ in named]
    owners = pd.concat([frame["measure"].drop_duplicates() for _, frame in named]).value_counts()
    frames = []
    for place, (name, frame) in enumerate(named, start=1):
        whose = f" ({name})" if names.count(name) == 1 else f" ({name} {place})"
        measure = frame["measure"].mask(frame["measure"].map(owners) > 1, frame["measure"] + whose)
        # An id that stands in for a name must not win over another result's real name.
        called = frame["name"].mask(frame["name"] == frame["provider"], "")
        frames.append(frame.assign(measure=measure, name=called))
    stack = pd.concat(frames, ignore_index=True)
    last = [x for x in (*_OPTIONAL, *_QUANTITY) if x in stack]
    groups = [x for x in stack if x not in (*_LABELS, *last)]
    return stack[[*list(_LABELS)[:2], *groups, *list(_LABELS)[2:], *last]]


def _comparison(table: Table, measure: str, rows: pd.DataFrame) -> Comparison:
    own, directions, first = _headers(table), rows["better"].str.lower(), rows.iloc[0]
    direction = directions.iloc[0]
    table.refuse(
        own["better"],
        (directions != direction) | ~directions.isin(["higher", "lower", ""]),
        f"does not give '{measure}' one direction",
        "Write higher, lower or nothing, alike on all its rows.",
    )
    better = cast("Better | None", direction or None)
    below, above = side_words(better)
    sides, words = {below: -1, "similar": 0, above: 1}, rows["verdict"].str.lower()
    remedy = f"Write {below}, similar, {above} or unknown."
    table.refuse(own["verdict"], ~words.isin([*sides, "unknown"]), "has other words", remedy)
    decimals = None if first["decimals"] in ("", None) else int(first["decimals"])
    estimate, low, high, benchmark, size, rank = (rows[x].to_numpy(float) for x in _NUMBERS)
    unexplained = (words == "unknown") & (rows["reason"] == "")
    costs = rows.set_index("provider").reindex(columns=list(COST_FIELDS)).dropna()
    return comparison(
        measure,
        Quantity(first["meaning"], decimals),
        rows["provider"].tolist(),
        estimate,
        better=better,
        sides=words.map(sides).to_numpy(float),
        benchmark=benchmark,
        interval=(low, high),
        size=size,
        rank=rank,
        reason=rows["reason"].mask(unexplained, "It was not judged"),
        shrunken=str(first.get("shrunken")).lower() in ("yes", "true"),
        costs={str(provider): Cost(*own) for provider, *own in costs.itertuples()},
        imputation_error=rows["imputation_error"].to_numpy() if "imputation_error" in own else None,
    )
