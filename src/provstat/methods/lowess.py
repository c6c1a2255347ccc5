"""Cleveland's locally weighted straight lines, with no robustness steps."""

import numpy as np

from provstat.methods.arrays import Floats


def lowess(x: Floats, y: Floats, at: Floats, span: float = 0.5) -> tuple[Floats, Floats]:
    """The smooth at each point, and its standard error if y has a variance of 1."""
    values, place, counts = np.unique(x, return_inverse=True, return_counts=True)
    sums, found = np.bincount(place, y), []
    for point in at:
        offsets = values - point
        distances = np.abs(offsets)
        nearest = int(span * len(x)) - 1
        reach = max(np.partition(distances[place], nearest)[nearest], 1e-300)
        weights = (1 - (distances.clip(0, reach) / reach) ** 3) ** 3
        if not weights.any():  # every one of the nearest values is equally far away
            weights = 1.0 * (distances <= reach)
        weights /= weights @ counts
        centre = (weights * counts) @ offsets
        spread = (weights * counts) @ (offsets - centre) ** 2
        if spread > 1e-12 * reach**2:
            weights *= 1 - centre * (offsets - centre) / spread
        found.append((weights @ sums, np.sqrt(weights**2 @ counts)))
    smooth, errors = np.transpose(found)
    return smooth, errors
