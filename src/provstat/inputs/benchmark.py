"""The rows that the user has named as the benchmark, such as England's."""

import numpy as np

from provstat.declaration import Analysis
from provstat.errors import InputError
from provstat.inputs.providers import cells_of, first_rows
from provstat.inputs.roles import rows_named
from provstat.methods.arrays import Bools
from provstat.tables import Table


def without_benchmark(table: Table, settings: Analysis) -> Table:
    """The benchmark is no provider. `benchmark_rows` finds it again."""
    name = getattr(settings, "benchmark", None)
    if not name or not isinstance(name, str):  # DOMINANCE's is a target for each outcome
        return table
    if settings.hide_below:
        raise InputError(
            "`hide_below` cannot go with `benchmark`, as a total less the other rows gives hidden "
            "counts back. Leave it out to compare with the providers' average, or give `targets`."
        )
    table.note(f"The rows of '{name}' are the benchmark, and it is not counted as a provider.")
    return table.only(~_named(Table.of(table.whole), settings, name)[table.rows])


def benchmark_rows(table: Table, settings: Analysis, name: str) -> Table:
    """Those that go with this table's rows.

    A filter or a group that picks providers, such as their type or region, does not apply to the
    benchmark. One that picks among each provider's rows, such as the year, does.
    """
    whole = Table.of(table.whole)
    rows = _named(whole, settings, name)
    groups = {header: table.written(header).names[:1] for header in settings.by}
    for filters, wanted in ((settings.where, True), (settings.exclude, False), (groups, True)):
        for header, values in filters.items():
            if not _describes_providers(whole, str(settings.provider), header, rows):
                rows = rows & (whole.matches(header, values) == wanted)
    return whole.take(rows)


def _named(table: Table, settings: Analysis, name: str) -> Bools:
    """By id, or else by name."""
    provider, label = str(settings.provider), settings.label
    if not label or table.matches(provider, [name]).any() or not table.matches(label, [name]).any():
        return rows_named(table, "benchmark", provider, [name])
    ids = table.take(table.matches(label, [name])).written(provider).names
    if len(ids) > 1:
        raise InputError(f"`benchmark` names '{name}', which several ids have. Give one id.")
    return table.matches(provider, ids)


def _describes_providers(table: Table, provider: str, header: str, benchmark: Bools) -> bool:
    """Whether the benchmark has just one value in the column, as most providers have."""
    owners, pairs = table.written(provider), cells_of(table, [provider, header])
    mixed = np.unique(owners.codes[pairs != pairs[first_rows(owners)][owners.codes]])
    return len(set(pairs[benchmark])) <= 1 and 2 * len(mixed) < len(owners.names)
