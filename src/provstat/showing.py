"""The part of a result that a formula's `show`, or `--show`, names."""

from dataclasses import replace

import pandas as pd

from provstat.arguments import spelled
from provstat.declaration import Analysis
from provstat.errors import InputError, listing
from provstat.results.exhibits import Exhibit, exhibit
from provstat.results.fields import Field, Figure
from provstat.results.findings import Run

Shown = Figure | Exhibit | str | list[str]

_COMMON_TABLES = ("summary", "comparisons", "excluded", "by", "providers_left_out")


def shown(result: Run, name: str) -> Shown:
    """A figure, a table, the verdict or the notes. With `by`, a figure has a row for each group."""
    key = spelled(name)
    if key == "verdict":
        return result.verdict
    if key == "notes":
        return result.notes or ["There is nothing to note."]
    ready: dict[str, Shown] = {**_by_group(result), **result.figures, **result.exhibits}
    choices = {spelled(each): part for each, part in ready.items()}
    if key in choices:
        return choices[key]
    choices |= {"excluded": Exhibit("Rows left out", result.excluded), **result.every_exhibit()}
    choices.setdefault("summary", _summary(result))
    if key in choices:
        return choices[key]
    known = listing([*choices, "verdict", "notes"], 50)
    raise InputError(f"There is no '{name}' to show with these settings. Choose from {known}.")


def table_names(analysis: type[Analysis]) -> tuple[str, ...]:
    """Every table that the analysis can give, known without running it."""
    return (*analysis.about.tables, *_COMMON_TABLES)


def has_room(analysis: type[Analysis], name: str) -> bool:
    """Whether the name stands for more than one number, so that an error has room to explain."""
    return spelled(name) in ("verdict", "notes", *table_names(analysis))


def is_notes(name: str) -> bool:
    return spelled(name) == "notes"


def _summary(result: Run) -> Exhibit:
    figures = result.figures
    columns = {
        "figure": (list(figures), Field("Figure")),
        "value": (pd.array([each.value for each in figures.values()], float), Field("Value")),
        "description": ([each.label for each in figures.values()], Field("Description")),
    }
    return exhibit("Summary", None, columns)


def _by_group(result: Run) -> dict[str, Exhibit]:
    every = result.exhibits.get("by")
    if every is None:
        return {}
    groups = [name for name in every.frame if name not in every.fields]
    each = {name: replace(every, frame=every.frame[[*groups, name]]) for name in every.fields}
    return {"summary": every, **each}
