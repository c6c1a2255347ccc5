"""Integrating out providers' effects, in one dimension or two."""

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.midrange.rows import Rows

# A posterior's skew grows with its SD on the link scale: (widest SD, nodes that it needs).
_NODES = ((1e-4, 3), (0.1, 5), (0.25, 7), (0.45, 11), (0.7, 17), (1.0, 25), (1.5, 45))
_MOST_NODES = 121

MOST_MODE_STEPS = 100
MODE_TOLERANCE = 0.01  # in posterior SDs; what is left after a step this short is its square


def nodes_for(posterior_sd: float) -> int:
    return next((nodes for widest, nodes in _NODES if posterior_sd <= widest), _MOST_NODES)


def score_moments(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The gradient, and the scores' covariance in Louis's formula for the Hessian.

    `scores` is (parameters, nodes, providers), and `weights` the posterior, (nodes, providers).
    """
    means = np.einsum("pqk,qk->pk", scores, weights)
    spread = ((scores - means[:, None]) * np.sqrt(weights)).reshape(len(scores), -1)
    return means.sum(axis=1), spread @ spread.T


def blocks(rows: Rows, size: int) -> list[Ints]:
    """Runs of whole providers, of about `size` rows, which keep the work in the CPU's cache."""
    firsts = rows.starts[np.flatnonzero(np.diff(rows.starts // size)) + 1]
    return np.split(np.arange(len(rows.provider)), firsts)
