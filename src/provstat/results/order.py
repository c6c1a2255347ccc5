"""An order of providers that does not depend on the order of the rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from provstat.methods.arrays import Floats, Ints

_BITS = 30  # about nine digits: sums taken in another order differ only beyond them


def lowest_first(values: Floats, providers: Sequence[str]) -> Ints:
    """Positions by value, then by id, with NaNs last."""
    fraction, power = np.frexp(values)
    rounded = np.ldexp(np.round(fraction * 2**_BITS), power - _BITS)
    table = pa.table({"value": rounded, "id": pa.array(providers, pa.string())})
    order = pc.sort_indices(table, [("value", "ascending"), ("id", "ascending")])
    return np.asarray(order).astype(np.intp)
