"""The normal distribution in one and two dimensions."""

from functools import cache

import numpy as np
from scipy.special import log_ndtr, ndtr

from provstat.methods.arrays import Floats
from provstat.methods.quadrature import gauss_hermite, normalised

LOG_2PI = float(np.log(2 * np.pi))
_FAR_TAIL = -30.0
_NODES = {0.1: 4, 0.3: 6, 0.75: 12, np.inf: 20}  # for correlations below each of these
_FEW_NODES = {0.3: 7, 0.5: 11}  # likewise for SDs, on the probit scale


def density(z: Floats) -> Floats:
    return np.exp((z * z + LOG_2PI) * -0.5)


def log_of_cdf(z: Floats) -> Floats:
    """log Φ(z). SciPy's takes half as long again, and is needed only where Φ would underflow."""
    with np.errstate(divide="ignore"):
        logs = np.asarray(np.log(ndtr(z)))
    if np.min(z, initial=0) < _FAR_TAIL:
        logs[z < _FAR_TAIL] = log_ndtr(z[z < _FAR_TAIL])
    return logs


def log_cdf_and_slope(z: Floats) -> tuple[Floats, Floats]:
    """log Φ(z) and its derivative, the inverse Mills ratio."""
    log_cdf = log_of_cdf(z)
    return log_cdf, np.exp((z * z + LOG_2PI) * -0.5 - log_cdf)


def bivariate_cdf(first: Floats, second: Floats, correlation: Floats) -> Floats:
    """Φ₂, as its value under independence plus the integral of φ₂ along the correlation.

    Substituting ρ = 2x / (1 + x²) makes the integrand smooth enough for a few nodes.
    """
    strongest = np.abs(correlation).max(initial=0)
    nodes, weights = legendre(next(n for limit, n in _NODES.items() if strongest < limit))
    end = correlation / (1 + np.sqrt(1 - correlation**2))
    cross, squares = first * second, (first**2 + second**2) / 2
    integral = np.zeros_like(cross)
    for node, weight in zip(nodes, weights, strict=True):
        x = end * node
        shrink = 1 / (1 + x * x)
        rho = 2 * x * shrink
        integral += weight * shrink * np.exp((rho * cross - squares) / (1 - rho * rho))
    return np.asarray(ndtr(first) * ndtr(second) + integral * end / np.pi)


def posterior_nodes(sds: Floats, most: int) -> tuple[Floats, Floats]:
    """Nodes and weights for effects with these posterior SDs. Narrow ones are nearly normal."""
    return gauss_hermite(next((n for sd, n in _FEW_NODES.items() if sds.max() < sd), most))


def tilt(weights: Floats, log_factors: Floats) -> tuple[Floats, Floats]:
    """Quadrature weights times factors (nodes, n), rescaled to sum to 1, and the log sums."""
    log_sums, tilted = normalised(np.log(weights)[:, None] + log_factors)
    return tilted, log_sums


@cache
def legendre(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2
