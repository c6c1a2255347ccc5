"""Names for the kinds of array, and a division that allows for gaps."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where the divisor is, so that gaps add nothing to a sum."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))
