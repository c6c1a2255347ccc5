"""Names for the kinds of array, and the few operations that every method needs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def ratio(top: Floats, bottom: Floats | Ints, otherwise: float = 0) -> Floats:
    """`top / bottom` where `bottom` is positive. By default, a gap then adds nothing to a sum."""
    fallback = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=float)
    return np.asarray(np.divide(top, bottom, out=fallback, where=bottom > 0))


def expanded(values: Floats | Ints, known: Bools) -> Floats:
    """`values` at the places that are `known`, and NaN at the rest."""
    every = np.full(len(known), np.nan)
    every[known] = values
    return every


def starts_of(codes: Ints) -> Ints:
    """Where each run of equal codes begins."""
    return np.flatnonzero(np.diff(codes, prepend=-1))
