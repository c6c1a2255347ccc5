"""Tables of results, built column by column so that values stand beside their meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from provstat.methods.arrays import Ints
from provstat.results.fields import Field

Columns = dict[str, tuple[Any, Field]]
"""Each column's values and field, under its public name."""


@dataclass(frozen=True, slots=True)
class Exhibit:
    """Made by `exhibit`. A named index is written as the first columns."""

    title: str
    frame: pd.DataFrame
    fields: Mapping[str, Field] = field(default_factory=dict)
    caption: str = ""
    shaded: Sequence[str] = ()  # columns coloured by value, from −1 to 1

    def flat(self) -> pd.DataFrame:
        """The table as every door writes it."""
        named = any(name is not None for name in self.frame.index.names)
        return self.frame.reset_index(drop=not named, allow_duplicates=True)


def exhibit(
    title: str,
    index: pd.Index | None,
    columns: Columns,
    caption: str = "",
    *,
    shaded: Sequence[str] = (),
    order: Ints | None = None,
) -> Exhibit:
    """A table about providers has an index named "provider". `order` picks and sorts the rows."""
    cells = {name: values for name, (values, _) in columns.items()}
    if order is not None:
        cells = {name: _taken(values, index, order) for name, values in cells.items()}
        index = None if index is None else index.take(order)
    frame = pd.DataFrame(cells, index=index, copy=order is None)
    keys = filter(None, frame.index.names)
    fields = {name: Field(name.replace("_", " ").capitalize()) for name in keys}
    fields |= {name: field for name, (_, field) in columns.items()}
    return Exhibit(title, frame, fields, caption, shaded)


def provider_index(ids: Sequence[str]) -> pd.Index:
    # By way of Arrow, which spares pandas a look at the type of every id.
    return pd.Index(pa.array(ids, pa.large_string()), dtype="str", name="provider")


def stacked(title: str, parts: list[tuple[pd.Index, Columns]], caption: str = "") -> Exhibit:
    """Parts that have the same columns, one under another."""
    index = parts[0][0].append([each for each, _ in parts[1:]])
    columns: Columns = {
        name: (_joined([each[name][0] for _, each in parts]), field)
        for name, (_, field) in parts[0][1].items()
    }
    return exhibit(title, index, columns, caption)


def group_column(header: str, taken: Sequence[Any]) -> str:
    """The name of a `by` column, in a table that has these columns already."""
    return f"{header} (by)" if header in taken else header


def _taken(values: Any, index: pd.Index | None, order: Ints) -> Any:
    numbers = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    return (values if numbers else pd.Series(values, index).array).take(order)


def _joined(parts: list[Any]) -> Any:
    if all(isinstance(each, np.ndarray) and each.dtype == parts[0].dtype for each in parts):
        return np.concatenate(parts)
    return pd.concat([pd.Series(each) for each in parts]).array
