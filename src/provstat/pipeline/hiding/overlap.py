"""`by` groups that contain one another: all operations less the planned ones may be a few."""

import numpy as np
import pandas as pd

from provstat.errors import InputError
from provstat.inputs.providers import provider_ids
from provstat.inputs.roles import headers
from provstat.methods.arrays import Bools
from provstat.methods.disclosure import is_small
from provstat.pipeline.hiding.protection import Protection
from provstat.tables import Table


def exposed_rows(table: Table, found: Protection, threshold: int) -> Bools:
    """The rows of a group that fall a few short of those of a group that could contain it."""
    settings, first = found.settings, np.unique(found.units, return_index=True)[1]
    by = list(dict.fromkeys(map(table.header, settings.by)))
    strata = [x for x in headers(settings, table, "stratum") if x not in by]
    who = table.ids(settings.provider, *strata) if settings.provider else provider_ids(table, None)
    sizes = pd.Series(found.real[:, 0]).groupby([x.text[first] for x in [*map(table.ids, by), who]])
    for level, header in enumerate(by):
        wide = sizes.sum().unstack(level)
        wide = wide.dropna(subset=[name := wide.sum().idxmax()])
        is_total = np.isclose(2 * wide[name], wide.sum(axis=1), rtol=0.01)
        if (is_total & (wide.count(axis=1) > 2)).mean() > 0.5:
            raise InputError(
                f"In '{header}', '{name}' is the total of the other groups, so it would give away "
                f'their hidden counts. Leave it out with `exclude`, as "{header}={name}".'
            )
    keys = [table.ids(*by).codes, who.codes]
    counts = pd.DataFrame(found.real).groupby([x[first] for x in keys]).sum(min_count=1)
    shown, exposed = counts.mask(is_small(counts, threshold)), pd.Series(False, counts.index)
    for _, outer in shown.groupby(level=0):
        gap = outer.droplevel(0).reindex(shown.index, level=1) - shown
        inside = ~(gap < 0).any(axis=1).groupby(level=0).transform("any")
        exposed |= inside & is_small(gap.where(gap % 1 == 0).to_numpy(), threshold).any(axis=1)
    return np.asarray(exposed.reindex(pd.MultiIndex.from_arrays(keys), fill_value=False), bool)
