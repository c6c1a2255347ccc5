"""A provider's own total among its rows, such as "All sites", or Persons beside Male and Female."""

import numpy as np
import pandas as pd

from provstat.errors import InputError
from provstat.inputs.providers import cells_of
from provstat.inputs.roles import Roles
from provstat.inputs.sums import same_sums
from provstat.inputs.total_names import is_whole
from provstat.inputs.totals import TOTAL
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.tables import Table

_SAMPLE = 2_000  # rows, of whole providers: enough to show a pattern that most of them share
_MOST_ROWS_EACH = 500  # beyond this, rows are patients or episodes


def without_own_totals(table: Table, roles: Roles, kept: Bools) -> Table:
    """As for other totals, the name and the sums must agree, and one sign alone is asked about."""
    if not (roles.provider and roles.counts):
        return table
    # Rows that are analysed apart, by period or by group, are never added together.
    owners = cells_of(table, [roles.provider, *roles.strata])
    sizes = np.bincount(owners)
    if len(sizes) == len(table):
        return table
    several = (sizes > 1) & (sizes <= _MOST_ROWS_EACH)
    sampled = np.flatnonzero((several & (np.cumsum(sizes * several) <= _SAMPLE))[owners])
    sample, owners = table.take(sampled), pd.factorize(owners[sampled])[0]
    counts = np.nan_to_num([sample.peek(header) for header in roles.counts])
    if not (counts > 1).any():
        return table
    analysed = {roles.provider, *roles.strata, *roles.counts, *roles.values}
    for header in (each for each in table.headers if each not in analysed):
        levels = table.whole.column(header).text_at(np.asarray(sample.rows))
        level = int(np.argmax(np.bincount(levels.codes, counts.sum(axis=0))))
        name, rows = levels.names[level], levels.codes == level
        proved = not kept[sampled][rows].all() and _is_total(name, rows, owners, counts)
        if proved is None:
            raise InputError(
                f"The rows where '{header}' is '{name}' may be totals of each provider's other "
                f'rows, and would count them twice. If so, set `exclude` to "{header}={name}". '
                "If not, set `keep` to the same."
            )
        if proved:
            table.note(f"The rows where '{header}' is '{name}' are totals.", "left_out")
            totals = table.matches(header, [name])
            return without_own_totals(table.drop(totals, TOTAL), roles, kept[~totals])
    _refuse_unmarked(sample, owners, counts, kept[sampled])
    return table


def _is_total(name: str, rows: Bools, owners: Ints, counts: Floats) -> bool | None:
    """Judged on most of the providers that have both kinds of row. None on one sign alone."""
    own, others = (
        np.array([np.bincount(owners, each * mask) for each in counts], float)
        for mask in (rows, ~rows)
    )
    named = is_whole(name)
    # Two rows that are alike are a repeat, unless the name says otherwise.
    both = own.any(axis=0) & (np.bincount(owners, ~rows) >= (1 if named else 2))

    def mostly(fits: Bools, fewest: int = 0) -> bool:
        return bool(2 * (fits.all(axis=0) & both).sum() > max(both.sum(), fewest))

    # Subtotals and their grand total may share a name, and then hold everything twice or more.
    multiples = np.clip(np.round(own.sum() / max(others.sum(), 1)), 1, 3)
    if not named:
        return None if mostly(same_sums(own, multiples * others), fewest=4) else False
    if mostly(same_sums(own, multiples * others)):
        return True
    return None if mostly(own >= 0.9 * others) else False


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
