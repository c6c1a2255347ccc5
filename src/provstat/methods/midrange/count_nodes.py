"""Some providers' likelihoods at the nodes of adaptive Gauss-Hermite quadrature.

A provider's likelihood as a function of its own value does not depend on the intercept or the SD.
So the nodes serve parameters near those that they were made for, with only their weights changed.
"""

import math
from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange import marginal
from provstat.methods.midrange.profile import Surface
from provstat.methods.model_matrix import ModelMatrix
from provstat.methods.quadrature import normalised

# Off-centre or stretched, a posterior needs more nodes, as it would if its SD were larger.
ROOM_TO_MOVE = 0.1  # added to that SD in choosing the number of nodes
_SKEW_PER_SHIFT = 0.6  # a shift δ tilts it by δx and an SD s by sx³/6; the outer nodes have x² = 10
_FARTHEST_MOVE = 0.25


@dataclass(frozen=True, slots=True)
class Nodes:
    """Made for these `coefficients` and this `sd`. `design` has (providers, rows of each)."""

    design: ModelMatrix
    coefficients: Floats
    sd: float
    modes: Floats  # (providers,): the most likely effects
    errors: Floats  # and their posterior SDs
    effects: Floats  # (nodes, providers)
    height: float  # the part of the log-likelihood that every node shares
    log_terms: Floats  # (nodes, providers): the rest, with the quadrature's weights
    scores: Floats  # (terms, nodes, providers)
    information: Floats  # (nodes, providers, rows of each)

    @property
    def size(self) -> int:
        return self.scores.size + self.information.size

    def serve(self, coefficients: Floats, sd: float, error: float) -> bool:
        """Whether the posteriors moved little, and the slopes' change costs at most `error`."""
        sharper, pull = sd**-2 - self.sd**-2, (coefficients[0] - self.coefficients[0]) / sd**2
        shifts = self.errors * np.abs(pull - sharper * self.modes)
        moves = _SKEW_PER_SHIFT * shifts + abs(sharper) * self.errors**2
        room = ROOM_TO_MOVE if error else ROOM_TO_MOVE / 3
        if moves @ moves > len(moves) * room**2 or moves.max() > _FARTHEST_MOVE:
            return False
        changes = np.abs(self.design @ self._slope_changes(coefficients))
        cubic = np.vdot(self.information[len(self.effects) // 2] * changes, changes**2) / 6
        return bool(cubic <= error and changes.max() < _FARTHEST_MOVE)

    def surface(self, coefficients: Floats, sd: float) -> Surface:
        """Exact in the intercept and the SD, and quadratic in the slopes."""
        design, information = self.design, self.information
        z = (self.effects + (self.coefficients[0] - coefficients[0])) * (1 / sd)
        log_sums, weights = normalised(self.log_terms - 0.5 * z * z)
        value = self.height + log_sums.sum() - len(log_sums) * math.log(sd)

        scores, by_z = np.concatenate([self.scores, self.scores[:1] * z]), weights * z
        gradient, hessian = marginal.score_moments(scores, weights)
        hessian[:-1, :-1] -= design.products(np.einsum("qk,qkr->kr", weights, information))
        cross = design.totals(np.einsum("qk,qkr->kr", by_z, information))
        hessian[-1, :-1] -= cross
        hessian[:-1, -1] -= cross
        hessian[-1, -1] -= np.einsum("qk,qkr->", by_z * z, information)

        changes = self._slope_changes(coefficients)
        bend = hessian[:, :-1] @ changes
        return Surface(
            float(value + changes @ (gradient + bend / 2)[:-1]), gradient + bend, hessian
        )

    def _slope_changes(self, coefficients: Floats) -> Floats:
        changes = coefficients - self.coefficients
        changes[0] = 0
        return changes
