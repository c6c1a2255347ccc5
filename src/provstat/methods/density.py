"""A smooth picture of a distribution."""

import numpy as np

from provstat.methods.arrays import Floats

_POINTS = 60


def sorted_quantiles(values: Floats, levels: Floats) -> Floats:
    """As `np.quantile` gives them, but from values that are in order already."""
    return np.asarray(np.interp(levels * (len(values) - 1), np.arange(len(values)), values))


def quartiles(values: Floats) -> Floats:
    """Of sorted values."""
    return sorted_quantiles(values, np.array([0.25, 0.5, 0.75]))


def density(values: Floats) -> tuple[Floats, Floats]:
    """Points across sorted values, and a Gaussian kernel density at each, by Silverman's rule."""
    points = np.linspace(values[0], values[-1], _POINTS)
    spread = min(values.std(), np.ptp(quartiles(values)) / 1.34)
    bandwidth = max(0.9 * spread * len(values) ** -0.2, (points[1] - points[0]) / 2, 1e-9)
    # Fine bins stand in for the values, so that the cost does not grow with their number.
    edges = np.linspace(points[0] - 1e-9, points[-1] + 1e-9, 201)
    counts = np.diff(np.searchsorted(values, edges))
    distances = (points[:, None] - (edges[1:] + edges[:-1]) / 2) / bandwidth
    return points, np.exp(-(distances**2) / 2) @ counts / (
        len(values) * bandwidth * np.sqrt(2 * np.pi)
    )
