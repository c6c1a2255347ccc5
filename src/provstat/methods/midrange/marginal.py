"""Integrating out providers' effects, in one dimension or two."""

import numpy as np

from provstat.methods.arrays import Floats

# A posterior's skew grows with its SD on the link scale: (widest SD, nodes that it needs).
_NODES = ((1e-4, 3), (0.1, 5), (0.25, 7), (0.35, 9), (0.45, 11), (0.7, 17), (1.0, 25), (1.5, 45))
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
    spread = scores - means[:, None]
    spread *= np.sqrt(weights)
    spread = spread.reshape(len(scores), -1)
    return means.sum(axis=1), spread @ spread.T
