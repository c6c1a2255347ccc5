"""Columns from other sheets and files, matched to the table's rows by id."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Ints
from provstat.tables.column import Column, Place
from provstat.tables.layout.headers import name_key
from provstat.tables.table import Source, Table
from provstat.tables.values import marks
from provstat.tables.values.cells import Cells
from provstat.tables.values.labels import Labels, as_keys, names_of, share_a_key


def joined(main: Source, others: dict[str, Source], keys: Sequence[str]) -> Source:
    """Every row of `main` stays, and has gaps where another source lacks its id.

    The id column of each source is the first of `keys` that it has.
    """
    key = _key(main, keys, "The table")
    ids = _ids(main, key, as_typed=key.as_typed)
    uses = Counter(
        name
        for source in (main, *others.values())
        for name in {name for column in source.columns for name in column.heading.keys}
    )
    columns, notes = list(main.columns), []
    for origin, other in others.items():
        their_key = _key(other, [*keys, key.header], f"'{origin}'")
        theirs = _ids(other, their_key, as_typed=key.as_typed)
        partners = _partners(ids, theirs)
        notes += _report(origin, ids, theirs, partners)
        owners = np.append(partners, -1)[ids.codes]
        columns += [
            _moved(column, origin, theirs, owners, clashes=uses[name_key(column.header)] > 1)
            for column in other.columns
            if column is not their_key
        ]
    return replace(
        main,
        columns=columns,
        description="; ".join(each.description for each in (main, *others.values())),
        files=tuple(dict.fromkeys(x for each in (main, *others.values()) for x in each.files)),
        notes=(*main.notes, f"Joined {listing(others, 30)} by '{key.header}'.", *notes),
    )


def has_key(source: Source, keys: Sequence[str]) -> bool:
    return any(name_key(key) in column.heading.keys for key in keys for column in source.columns)


def _key(source: Source, keys: Sequence[str], whose: str) -> Column:
    failures = []
    for name in sorted(keys, key=lambda name: not has_key(source, [name])):
        try:
            return source.column(name)
        except InputError as failure:
            failures.append(f" {failure}")
    raise InputError(
        f"{whose} needs a column of ids to be joined by. Name it in `join_on`."
        + "".join(failures[:1])
    )


def _ids(source: Source, key: Column, *, as_typed: bool) -> Labels:
    return Table.of(source.changed(key, identifies=True, as_typed=as_typed)).ids(key.header)


def _partners(ours: Labels, theirs: Labels) -> Ints:
    """For each of our ids, the code of the same id among theirs, or −1."""
    names = names_of(ours.names), names_of(theirs.names)
    found = pc.index_in(*(names if any(map(share_a_key, names)) else map(as_keys, names)))
    partners = np.array(found.fill_null(-1), dtype=np.intp)
    # Excel strips the zeros from 010001. Such ids match where there is only one candidate.
    ours_bare, theirs_bare = _without_zeros(ours.names), _without_zeros(theirs.names)
    for bare in ours_bare.keys() & theirs_bare.keys():
        partners[ours_bare[bare]] = theirs_bare[bare]
    return partners


def _without_zeros(names: Sequence[str]) -> dict[str, int]:
    bare = [name.lstrip("0") if name.isdigit() else None for name in names]
    uses = Counter(bare)
    return {name: code for code, name in enumerate(bare) if name and uses[name] == 1}


def _report(origin: str, ours: Labels, theirs: Labels, partners: Ints) -> list[str]:
    if (partners < 0).all():
        raise InputError(
            f"No id in '{origin}' ({listing(theirs.names, 3) or 'none'}) matches one in the table "
            f"({listing(ours.names, 3) or 'none'}). Name the columns of ids in `join_on`."
        )
    used = np.isin(range(len(theirs.names)), partners)
    our_names, their_names = np.array(ours.names, object), np.array(theirs.names, object)
    matched = our_names[partners >= 0], their_names[partners[partners >= 0]]
    findings: dict[str, Collection[str]] = {
        "lacks {} of the table's, whose joined cells are gaps": our_names[partners < 0],
        "has {} that the table lacks": their_names[~used],
        "has {} on more than one row": their_names[used & (theirs.sizes() > 1)],
        "matches {} only if leading zeros are ignored": [
            own for own, other in zip(*matched, strict=True) if own.isdigit() and own != other
        ],
    }
    notes = [
        f"'{origin}' {text.format(counted(len(names), 'id'))}: {listing(sorted(names), 10)}."
        for text, names in findings.items()
        if len(names)
    ]
    if theirs.gaps.any():
        notes.append(f"'{origin}' has {counted(theirs.gaps.sum(), 'row')} with no id.")
    return notes


def _moved(column: Column, origin: str, ids: Labels, owners: Ints, *, clashes: bool) -> Column:
    """`owners` has, for each row of the table, a code among the other source's ids, or −1."""
    heading = column.heading
    names = (heading.name, *heading.aliases)
    first = np.flatnonzero(~ids.gaps)[np.unique(ids.codes[~ids.gaps], return_index=True)[1]]
    row_numbers = np.append(column.place.row_numbers[first], 0)[owners]
    return Column(
        replace(
            heading,
            name=f"{origin}: {heading.name}" if clashes else heading.name,
            aliases=(*names, *(f"{origin}{sign} {name}" for name in names for sign in (":", ""))),
            origin=origin,
        ),
        Place(row_numbers, origin, column.place.addressed),
        partial(_matched_cells, column, ids, first, owners),
        column.decimal_mark,
    )


def _matched_cells(
    column: Column, ids: Labels, first: Ints, owners: Ints, rows: Ints | slice
) -> Cells:
    distinct, labels = column.cells.distinct, column.labels.codes
    blank, conflict = len(distinct.text), len(distinct.text) + 1
    codes = np.append(distinct.codes[first], blank)
    codes[ids.codes[~ids.gaps & (labels != labels[first][ids.codes])]] = conflict
    text = pa.concat_arrays([distinct.text, pa.array(["", marks.CONFLICT])])
    return Cells(np.append(distinct.typed, [np.nan, np.nan]), text).take(codes[owners[rows]])
