"""A provider's own total among its rows, such as "All sites", or Persons beside Male and Female."""

import numpy as np
import pandas as pd

from provstat.errors import InputError
from provstat.inputs.roles import Roles
from provstat.inputs.sums import same_sums
from provstat.inputs.total_names import is_whole
from provstat.inputs.totals import TOTAL
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.tables import Labels, Table

_MOST_LEVELS = 500
_MOST_ROWS_EACH = 200  # beyond this, rows are patients or episodes


def without_own_totals(table: Table, roles: Roles, kept: Bools) -> Table:
    """As for other totals, the name and the sums must agree, and a sum alone is asked about."""
    if not (roles.provider and roles.counts):
        return table
    providers = len(table.written(roles.provider).names)
    if not 3 <= len(table) / max(providers, 1) + 1 <= _MOST_ROWS_EACH:
        return table
    if not any((table.peek(header) > 1).any() for header in roles.counts):
        return table
    # Rows that are analysed apart, by period or by group, are never added together.
    cells = np.array([table.written(each).codes for each in [roles.provider, *roles.strata]])
    owners = np.unique(cells, axis=1, return_inverse=True)[1].ravel()
    if np.bincount(owners).max() < 3:
        return table
    counts = np.nan_to_num([table.peek(header) for header in roles.counts])
    analysed = {roles.provider, *roles.strata, *roles.counts, *roles.values}
    for header in (each for each in table.headers if each not in analysed):
        levels = table.written(header)
        whole = _whole_level(levels, owners, counts)
        if whole is None or kept[rows := levels.codes == whole].all():
            continue
        name = levels.names[whole]
        if not is_whole(name):
            raise InputError(
                f"For most providers, the rows where '{header}' is '{name}' add up to their other "
                f'rows, and would count them twice. If they are totals, set `exclude` to "{header}='
                f'{name}". If they are not, set `keep` to the same.'
            )
        table.note(
            f"Where '{header}' is '{name}', a row totals others, and is left out.", "left_out"
        )
        return without_own_totals(table.drop(rows, TOTAL), roles, kept[~rows])
    _refuse_unmarked(table, owners, counts, kept)
    return table


def _whole_level(levels: Labels, owners: Ints, counts: Floats) -> int | None:
    """The level that holds half of everything, for most of the providers that have it."""
    if not 2 <= len(levels.names) <= _MOST_LEVELS:
        return None
    largest = int(np.argmax(np.bincount(levels.codes, counts.sum(axis=0))))
    rows = levels.codes == largest
    own, others = (
        np.array([np.bincount(owners, each * mask) for each in counts], float)
        for mask in (rows, ~rows)
    )
    named = is_whole(levels.names[largest])
    # Two rows that are alike are a repeat, unless the name says otherwise.
    both = own.any(axis=0) & (np.bincount(owners, ~rows) >= (1 if named else 2))
    halves = same_sums(own, others, 0.05 if named else 0.01).all(axis=0) & both
    return largest if 2 * halves.sum() > max(both.sum(), 0 if named else 4) else None


def _refuse_unmarked(table: Table, owners: Ints, counts: Floats, kept: Bools) -> None:
    groups = pd.DataFrame(counts.T).groupby(owners)
    largest, several = groups.max().to_numpy(), np.bincount(owners) >= 3
    doubled = several & same_sums(largest, groups.sum().to_numpy() - largest).all(axis=1)
    doubled &= largest.any(axis=1) & (np.bincount(owners, kept) == 0)
    if 2 * doubled.sum() > max(several.sum(), 4):
        rows = ", ".join(map(str, table.row_numbers[owners == np.argmax(doubled)][:12]))
        raise InputError(
            f"For most providers one row is the total of the others, as in rows {rows}, and would "
            "count them twice. Remove the totals or, if the rows are real, name the providers in "
            "`keep`."
        )
