"""Some providers' likelihoods at the nodes of adaptive Gauss-Hermite quadrature.

A provider's likelihood as a function of its own value does not depend on the intercept or the SD.
So the nodes serve parameters near those that they were made for, with only their weights changed.
"""

import math
from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.profile import Surface
from provstat.methods.model_matrix import ModelMatrix
from provstat.methods.quadrature import normalised

# Off-centre or stretched, a posterior needs more nodes, as it would if its SD were larger.
ROOM_TO_MOVE = 0.1  # added to that SD in choosing the number of nodes
_SKEW_PER_SHIFT = 0.6  # a shift δ tilts it by δx and an SD s by sx³/6; the outer nodes have x² = 10
_FARTHEST_MOVE = 0.25
_LARGEST_CHANGE = 0.25  # in a predictor; beyond it, the cubic term would not bound the error


@dataclass(frozen=True, slots=True)
class Nodes:
    """Made for these `coefficients` and this `sd`. `design` has (providers, rows of each).

    `derivatives` are those of the likelihood, divided by it: the first by each term, and the second
    by each term and the intercept.
    """

    design: ModelMatrix
    coefficients: Floats
    sd: float
    modes: Floats  # (providers,): the most likely effects
    errors: Floats  # and their posterior SDs
    powers: Floats  # (3, nodes): 1, x and x², where a node's effect is mode + error × x
    height: float  # the part of the log-likelihood that every node shares
    log_terms: Floats  # (nodes, providers): the rest, with the quadrature's weights
    derivatives: Floats  # (2, terms, nodes, providers)
    information: Floats  # (nodes, providers, rows of each)

    @property
    def size(self) -> int:
        return self.derivatives.size + self.information.size

    def serve(self, coefficients: Floats, sd: float, error: float) -> bool:
        """Whether the posteriors moved little, and the slopes' change costs at most `error`."""
        sharper, pull = sd**-2 - self.sd**-2, (coefficients[0] - self.coefficients[0]) / sd**2
        shifts = self.errors * np.abs(pull - sharper * self.modes)
        moves = _SKEW_PER_SHIFT * shifts + abs(sharper) * self.errors**2
        room = ROOM_TO_MOVE if error else ROOM_TO_MOVE / 3  # the peak keeps most of it to spare
        if moves @ moves > len(moves) * room**2 or moves.max() > _FARTHEST_MOVE:
            return False
        if not error:
            return not self._slope_changes(coefficients).any()
        changes = np.abs(self.design @ self._slope_changes(coefficients))
        cubic = np.vdot(self.information[len(self.log_terms) // 2] * changes, changes**2) / 6
        return bool(cubic <= error and changes.max() < _LARGEST_CHANGE)

    def surface(self, coefficients: Floats, sd: float) -> Surface:
        """Exact in the intercept and the SD, and quadratic in the slopes."""
        # z = centre + width × x, so that sums over z come from those over powers of x.
        centres = (self.modes + (self.coefficients[0] - coefficients[0])) / sd
        widths = self.errors / sd
        log_terms = self.powers[1:].T @ (widths * np.array([-centres, -widths / 2]))
        log_terms += self.log_terms
        log_sums, weights = normalised(log_terms)
        value = self.height + log_sums.sum() - centres @ centres / 2 - len(widths) * math.log(sd)

        # Louis's formula. z times a derivative by the intercept gives that by the SD.
        plain, by_x, by_square = np.moveaxis(self.powers @ (self.derivatives * weights), 2, 0)
        by_z = centres * plain + widths * by_x
        scores = np.concatenate([plain[0], by_z[0, :1]])
        second = self._among_slopes(weights)
        second[0, :-1] = second[:-1, 0] = plain[1].sum(axis=1)
        second[-1, :-1] = second[:-1, -1] = by_z[1].sum(axis=1)
        by_xz = centres * by_x[1, 0] + widths * by_square[1, 0]
        second[-1, -1] = centres @ by_z[1, 0] + widths @ by_xz
        gradient, hessian = scores.sum(axis=1), second - scores @ scores.T

        changes = self._slope_changes(coefficients)
        bend = hessian[:, :-1] @ changes
        value += changes @ (gradient + bend / 2)[:-1]
        return Surface(float(value), gradient + bend, hessian)

    def _among_slopes(self, weights: Floats) -> Floats:
        """The likelihood's mean second derivatives, in a border for the intercept and the SD."""
        second = np.zeros((self.design.width + 1, self.design.width + 1))
        if slopes := self.design.width - 1:
            rooted = (self.derivatives[0, 1:] * np.sqrt(weights)).reshape(slopes, -1)
            information = self.design.products(np.einsum("qk,qkr->kr", weights, self.information))
            second[1:-1, 1:-1] = rooted @ rooted.T - information[1:, 1:]
        return second

    def _slope_changes(self, coefficients: Floats) -> Floats:
        changes = coefficients - self.coefficients
        changes[0] = 0
        return changes
