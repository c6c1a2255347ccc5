"""Ids that are written in more than one way, and may be one provider or several."""

import re

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.inputs.providers import first_rows, provider_names
from provstat.inputs.roles import Roles
from provstat.methods.arrays import Bools
from provstat.tables import Labels, Table
from provstat.tables.values.cells import matching, text_array
from provstat.tables.values.labels import is_generated

_CODE = r"^[\w+/=-]*\d[\w+/=-]*$"


def with_whole_ids(table: Table, roles: Roles, kept: Bools) -> Table:
    """0042 and 42 are one provider if their names agree, and two if they differ."""
    if roles.provider is None:
        return table
    spellings = table.written(roles.provider).names
    padded = sorted(re.findall(r"\n(0\d+)(?=\n)", "\n".join(["", *spellings, ""])), key=len)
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
    agreement = _agreement(table, roles.provider, roles.names, pairs)
    if agreement == 0:
        return table
    if agreement is not None and agreement > 0.5:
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


def check_case(table: Table, roles: Roles) -> None:
    """Ids that differ only in case are one provider. Say so, and ask where there is doubt."""
    if roles.provider is None:
        return
    header, column = roles.provider, table.whole.column(roles.provider)
    if column.case_sensitive:
        table.note(f"Ids in '{header}' that differ only in case were kept apart.")
    if not column.has_variants:
        return
    as_typed = table.as_typed(header)
    ids, typed = table.written(header), as_typed.written(header)
    owners = [ids.names[code] for code in ids.codes[first_rows(typed)]]
    pairs = {
        each: owner
        for each, owner in zip(typed.names, owners, strict=True)
        if each.rstrip(".") != owner.rstrip(".")
    }
    if not pairs:
        return
    is_code = dict(zip(typed.names, matching(text_array(typed.names), _CODE), strict=True))
    codes = {each: owner for each, owner in pairs.items() if is_code[each]}
    agreement = _agreement(as_typed, header, roles.names, codes) if codes else None
    if agreement is None:
        doubtful = _doubtful(ids, typed, pairs, codes)
    else:
        doubtful = [] if agreement > 0.5 else list(codes)
    example = (doubtful or list(codes or pairs))[0]
    both = sorted([example, pairs[example]])
    if doubtful:
        raise InputError(
            f"'{header}' has ids that differ only in case, such as {listing(both)}, and may be one "
            "provider or several. If they are one, write them alike. If case tells providers "
            f"apart, set `keep` to {listing(f'{header}={each}' for each in both)}."
        )
    # Words in two cases are one name. Two codes are one only by the rule, unless names agree.
    report = table.caution if codes and agreement is None else table.note
    report(
        f"In '{header}', {counted(len(set(pairs.values())), 'id')} written in more than one case, "
        f"such as {listing(both)}, counted as one provider each.",
        "reading",
    )


def _doubtful(
    ids: Labels, typed: Labels, pairs: dict[str, str], codes: dict[str, str]
) -> list[str]:
    """A slip of typing is rare, and a habit runs through the column. These are neither.

    Each spelling has many rows while other codes have one spelling, or the codes are generated.
    """
    if is_generated(text_array(typed.names)).mean() > 0.5:
        return list(pairs)
    if 4 * len(set(codes.values())) > 3 * matching(text_array(ids.names), _CODE).sum():
        return []
    rows = dict(zip(typed.names, typed.sizes().tolist(), strict=True))
    all_rows = dict(zip(ids.names, ids.sizes().tolist(), strict=True))
    return [each for each, owner in codes.items() if rows[each] >= max(5, all_rows[owner] / 3)]


def _agreement(
    table: Table, provider: str, headers: list[str], pairs: dict[str, str]
) -> float | None:
    """The share of the pairs that have one name, or None if no column names the providers."""
    shares = []
    for header in headers:
        names = provider_names(table.afresh(), provider, header)
        # A region's name is shared by many providers, and a patient's changes from row to row.
        shared = 2 * len(set(names.values())) < len(names) - len(pairs)
        changing = len(table.afresh().ids(provider, header).names) > 1.5 * len(names)
        same = [names[a] == names[b] for a, b in pairs.items() if a in names and b in names]
        if same and not shared and not changing:
            shares.append(float(np.mean(same)))
    return max(shares, default=None)
