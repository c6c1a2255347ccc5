"""Gauss-Hermite quadrature over the standard normal."""

from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from provstat.methods.arrays import Floats


@cache
def gauss_hermite(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights, (count,), that average a function over the standard normal."""
    nodes, weights = hermegauss(count)
    return nodes, weights / weights.sum()


@cache
def adaptive_gauss_hermite(count: int) -> tuple[Floats, Floats]:
    """Nodes and log weights, (count, 1), for integrating a function shaped like a normal curve."""
    nodes, weights = gauss_hermite(count)
    return nodes[:, None], (np.log(weights) + nodes**2 / 2)[:, None]


def normalised(log_terms: Floats) -> tuple[Floats, Floats]:
    """From (nodes, ...): the log of each sum over the nodes, and each node's share of it."""
    top = log_terms.max(axis=0)
    terms = log_terms - top
    total = np.exp(terms, out=terms).sum(axis=0)
    terms *= 1 / total
    return top + np.log(total), terms
