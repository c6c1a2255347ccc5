"""Sorting and numbering by group, for millions of rows."""

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints


def narrowed(codes: Ints) -> Ints:
    """Codes from 0, in as few bytes as will hold them."""
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))


def order_by_group(groups: Ints) -> Ints:
    """A stable order. NumPy sorts in linear time once the codes fit in 16 bits."""
    return np.argsort(narrowed(groups), kind="stable")


def order_within_groups(groups: Ints, values: Floats) -> Ints:
    """By group and then by value. Sorting a group at a time keeps the work in the cache."""
    order, sizes = order_by_group(groups), np.bincount(groups)
    grouped, ends = values[order], np.cumsum(sizes)
    for start, end in zip((ends - sizes)[sizes > 1], ends[sizes > 1], strict=True):
        order[start:end] = order[start:end][grouped[start:end].argsort()]
    return order


def opens_run(*columns: Ints | Floats) -> Bools:
    """Marks each row that differs from the one before it, in any of the columns."""
    opens = np.zeros(len(columns[0]), dtype=bool)
    opens[:1] = True
    for column in columns:
        opens[1:] |= column[1:] != column[:-1]
    return opens


def runs(*columns: Ints | Floats) -> tuple[Ints, Ints]:
    """The start and the length of each run of equal rows."""
    starts = np.flatnonzero(opens_run(*columns))
    return starts, np.diff(starts, append=len(columns[0]))


def combinations(first: Ints, second: Ints) -> Ints:
    """Number the pairs of codes that occur, from 0 and in sorted order."""
    pairs = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    return np.unique(pairs, return_inverse=True)[1]


def largest(groups: Ints, values: Ints, count: int) -> Ints:
    """Each group's largest code. It is −1 only where all are gaps."""
    found = np.full(count, -1)
    np.maximum.at(found, groups, values)
    return found


def totals(groups: Ints, values: Floats | Ints | Bools, count: int = 0) -> Floats:
    return np.bincount(groups, values, count).astype(float, copy=False)
