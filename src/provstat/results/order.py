"""An order of providers that does not depend on the order of the rows."""

from collections.abc import Sequence

import numpy as np

from provstat.methods.arrays import Floats, Ints

_BITS = 30  # about nine digits: sums taken in another order differ only beyond them


def lowest_first(values: Floats, providers: Sequence[str], *then: Floats) -> Ints:
    """Positions by value, `then` by other keys, and last by id, without the NaNs."""
    fraction, power = np.frexp(values)
    rounded = np.ldexp(np.round(fraction * 2**_BITS), power - _BITS)
    known = np.flatnonzero(~np.isnan(values))
    order = known[np.argsort(rounded[known])]
    rising, tied = rounded[order], np.zeros(len(order), bool)
    tied[1:] = rising[1:] == rising[:-1]
    tied[:-1] |= tied[1:]
    by_id = np.array(sorted(np.sort(order[tied]).tolist(), key=providers.__getitem__), np.intp)
    order[tied] = by_id[np.lexsort([key[by_id] for key in (*then[::-1], rounded)])]
    return order
