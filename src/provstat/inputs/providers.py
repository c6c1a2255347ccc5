"""Who the providers are: their ids, their names, and how many rows each may have."""

import re
from collections.abc import Sequence

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.inputs.roles import Roles
from provstat.methods.arrays import Bools, Ints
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


def with_whole_ids(table: Table, roles: Roles, kept: Bools) -> Table:
    """0042 and 42 are one provider if their names agree, and two if they differ."""
    if roles.provider is None:
        return table
    spellings = table.written(roles.provider).names
    padded = sorted(re.findall(r"(?<=\n)0\d+(?=\n)", "\n".join(["", *spellings, ""])), key=len)
    longest = {each.lstrip("0"): each for each in padded}
    exempt = set(table.take(kept).written(roles.provider).names) if longest else set()
    pairs = {
        each: whole
        for each in (spellings if longest else [])
        if each.isdigit()
        and (whole := longest.get(each.lstrip("0"), each)) != each
        and exempt.isdisjoint([each, whole])
    }
    if not pairs:
        return table
    short, whole = next(iter(pairs.items()))
    agreement = [_names_agree(table, roles.provider, header, pairs) for header in roles.names]
    proofs = [share for share in agreement if share is not None]
    if proofs and max(proofs) == 0:
        return table
    if proofs and max(proofs) > 0.5:
        table.note(
            f"In '{roles.provider}', {counted(len(pairs), 'id')} had lost leading zeros, as the "
            f"names show: '{short}' was read as '{whole}'."
        )
        return table.respelled(roles.provider, pairs)
    raise InputError(
        f"'{roles.provider}' has {counted(len(pairs), 'id')} both with and without leading zeros, "
        f"such as '{whole}' and '{short}'. If each pair is one provider, give the column of names "
        "as `label`, or write the ids alike. If they are different providers, set `keep` to "
        f"{listing((f'{roles.provider}={each}' for each in pairs), 20)}."
    )


def _names_agree(table: Table, provider: str, header: str, pairs: dict[str, str]) -> float | None:
    """The share of the pairs with one name, or None if the column does not name providers."""
    names = provider_names(table.afresh(), provider, header)
    if 2 * len(set(names.values())) < len(names) - len(pairs):
        return None
    same = [names[a] == names[b] for a, b in pairs.items() if a in names and b in names]
    return float(np.mean(same)) if same else None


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
