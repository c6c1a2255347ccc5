"""Naming providers: their labels, those to highlight, and those lost to exclusions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from provstat.declaration import Analysis
from provstat.errors import InputError, counted, listing, suggestion
from provstat.inputs.providers import provider_names
from provstat.results.comparisons import Comparison
from provstat.results.exhibits import Exhibit, exhibit
from provstat.results.fields import Field
from provstat.results.findings import Findings
from provstat.tables import Table

_MOST_NAMED = 12


def with_provider_names(table: Table, settings: Analysis) -> Table:
    """For each run, since `by` groups may use one id for different providers."""
    if settings.label is None:
        return table
    return replace(table, names=provider_names(table, _provider(settings, "label"), settings.label))


def with_names(findings: Findings, table: Table, settings: Analysis) -> Findings:
    """Each table and comparison of providers gains their names."""
    if settings.label is None:
        return findings
    names = table.names

    def named(parts: Sequence[Comparison]) -> list[Comparison]:
        return [replace(x, names=[names.get(each, each) for each in x.providers]) for x in parts]

    return replace(
        findings,
        exhibits={name: _labelled(each, names) for name, each in findings.exhibits.items()},
        measures=named(findings.measures),
        overall=named(findings.overall),
    )


def highlighted(table: Table, settings: Analysis) -> list[str]:
    """The ids to highlight, as the table spells them."""
    if not settings.highlight:
        return []
    provider = _provider(settings, "highlight")
    columns = [provider, *filter(None, [settings.label])]
    return list(dict.fromkeys(_id_of(table, columns, each) for each in settings.highlight))


def _id_of(table: Table, columns: list[str], wanted: str) -> str:
    """`columns` are those of the ids and of any names. An id is tried first."""
    ids = table.ids(columns[0])
    for column in columns:
        owners = ids.take(table.matches(column, [wanted]) & ~ids.gaps).names
        if len(owners) > 1 and wanted not in owners:
            raise InputError(
                f"`highlight` names '{wanted}', which could be {listing(owners, last='or')}. "
                "Give the id of each that you mean."
            )
        if owners:
            return wanted if wanted in owners else str(owners[0])
    known = [name for column in columns for name in table.ids(column).names]
    raise InputError(
        f"`highlight` names '{wanted}', which is not in "
        f"{listing(map(table.header, columns), last='or')}. {suggestion(wanted, known)}"
    )


def name_lost_providers(table: Table, provider: str) -> dict[str, Exhibit]:
    """In a note, and in a table too where a note cannot hold them all."""
    had, dropped = _rows_each(table, provider), _rows_each(table.dropped, provider)
    # Those that were left out before this run, as totals, were never providers.
    lost = [name for name, rows in dropped.items() if rows >= had[name] > 0]
    if lost:
        names = listing(lost, _MOST_NAMED)
        table.note(f"{counted(len(lost), 'provider')} had no usable row: {names}.", "left_out")
    if len(lost) <= _MOST_NAMED:
        return {}
    dropped_ids = table.dropped.ids(provider).text
    reasons = table.excluded["reason"].groupby(dropped_ids, observed=True).first()
    index = pd.Index(sorted(lost), name="provider")
    columns = {"reason": (reasons.loc[index].array, Field("Reason"))}
    return {"providers_left_out": exhibit("Providers left out", index, columns)}


def _rows_each(table: Table, provider: str) -> Counter[str]:
    ids = table.ids(provider)
    rows = np.bincount(ids.codes[~ids.gaps], minlength=len(ids.names))
    return Counter(dict(zip(ids.names, rows.tolist(), strict=True)))


def _provider(settings: Analysis, setting: str) -> str:
    if settings.provider is None:
        raise InputError(f"`{setting}` needs `provider`: name the column of provider ids.")
    return settings.provider


def _labelled(exhibit: Exhibit, names: Mapping[str, str]) -> Exhibit:
    if "provider" not in exhibit.frame.index.names:
        return exhibit
    frame = exhibit.frame.copy()
    frame.insert(0, "label", [names.get(each) for each in frame.index.get_level_values("provider")])
    return replace(exhibit, frame=frame)
