"""Who the providers are: their ids, their names, and how many rows each may have."""

from collections.abc import Sequence

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Ints
from provstat.tables import Labels, Table
from provstat.tables.values.labels import combined


def provider_ids(table: Table, provider: str | None) -> Labels:
    """With no column of ids, each row is a provider."""
    if provider:
        return table.ids(provider)
    return Labels(np.arange(len(table)), [f"Row {number}" for number in table.row_numbers])


def cells_of(table: Table, headers: Sequence[str]) -> Ints:
    """A code for each combination of these columns' values, with a blank as a value."""
    parts = [table.written(header) for header in headers]
    return combined(parts).codes if parts else np.zeros(len(table), dtype=np.intp)


def first_rows(ids: Labels) -> Ints:
    """The first row of each name."""
    first = np.empty(len(ids.names) + 1, dtype=np.intp)
    first[ids.codes[::-1]] = np.arange(len(ids.codes))[::-1]
    return first[:-1]


def provider_names(table: Table, provider: str, label: str) -> dict[str, str]:
    """By id, from the first row that gives one."""
    ids, labels = table.ids(provider), table.ids(label)
    named = ~ids.gaps & ~labels.gaps
    owners, codes = ids.take(named), labels.codes[named]
    pairs = zip(owners.names, codes[first_rows(owners)].tolist(), strict=True)
    return {owner: labels.names[code] for owner, code in pairs}


def refuse_repeats(table: Table, provider: str | Sequence[str], remedy: str = "") -> None:
    """Refuse a table with several rows for a provider. `remedy` is another way out, if any.

    With a column of periods after the provider's, each provider may have a row in each period.
    """
    keys = [provider] if isinstance(provider, str) else provider
    ids = table.ids(*keys)
    sizes = ids.sizes()
    if sizes.max(initial=0) < 2:
        return
    repeats = table.take(np.append(sizes > 1, False)[ids.codes])
    owners = repeats.ids(*keys)
    differing = {}
    for header in table.headers:
        labels = repeats.written(header)
        pairs = len(np.unique(owners.codes * len(labels.names) + labels.codes))
        if pairs > len(owners.names):
            differing[header] = (-pairs, len(labels.names), labels.names)
    rows = listing(repeats.row_numbers[owners.codes == 0], 4, quote=False)
    repeated = counted(len(owners.names), "provider" if len(keys) == 1 else "pair")
    problem = (
        f"{listing(map(table.header, keys), last='with')} has {repeated} on more than one "
        f"row, such as '{owners.names[0]}' on rows {rows}."
    )
    if not differing:
        raise InputError(f"{problem} The rows are identical: remove the copies. {remedy}".strip())
    few = [header for header, (_, size, _) in differing.items() if size <= sizes.max()]
    best = sorted(few or differing, key=lambda header: differing[header][:2])
    raise InputError(
        f"{problem} The rows differ in {listing(best, 4)}. Keep one row each with `where`, such as "
        f'"{best[0]}={differing[best[0]][2][0]}", or analyse each with `by`. {remedy}'.strip()
    )
