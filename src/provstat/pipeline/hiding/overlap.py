"""`by` groups that add up to another: Persons less Male would give a hidden count of Female."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from provstat.errors import InputError
from provstat.pipeline.hiding.counts import counts_in
from provstat.results.exhibits import Exhibit


def refuse_total_groups(groups: Sequence[tuple[dict[str, str], Exhibit]]) -> None:
    """Each group is its `by` values, by header, and its table of providers."""
    for header in groups[0][0]:
        families: dict[tuple[str, ...], dict[str, pd.Series]] = {}
        for values, providers in groups:
            others = tuple(value for name, value in values.items() if name != header)
            sizes = counts_in(providers).max(axis=1)[~providers.frame["hidden"]]
            families.setdefault(others, {})[values[header]] = sizes
        for family in families.values():
            sizes = pd.DataFrame(family).dropna()
            if len(family) < 3 or sizes.empty:
                continue
            largest = sizes.sum().idxmax()
            if np.isclose(2 * sizes[largest], sizes.sum(axis=1), rtol=0.005).mean() > 0.5:
                raise InputError(
                    f"In '{header}', '{largest}' is the total of the other groups, so it would "
                    "give away what `hide_below` hides in them. Leave it out with `exclude`, as "
                    f'"{header}={largest}".'
                )
