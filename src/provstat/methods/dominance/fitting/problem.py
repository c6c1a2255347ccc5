"""Patients made ready for the joint fit, and where its iteration ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.fitting.scores import LastPass, Pass, State
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.patients import (
    Block,
    Parameters,
    Patients,
    in_blocks,
    seen_together,
    sparse_pairs,
)
from provstat.methods.dominance.model.regression import (
    IntervalRegression,
    interval_regression,
    starting_values,
)
from provstat.methods.dominance.model.steps import penalty


@dataclass(frozen=True, slots=True)
class Problem:
    """Patients made ready to fit, with outcomes divided by `scales`. `free` (K, K) is about Ω.

    `ridge` (K, p) penalises B, and `sparse_pairs` says whether Ω needs a penalty too.
    """

    blocks: Sequence[Block]
    uses: Bools
    scales: Floats
    free: Bools
    sparse_pairs: bool
    start: Parameters
    ridge: Floats
    regressions: Mapping[int, IntervalRegression]  # of the counts and censored times
    log_exact_widths: float = 0

    @property
    def basis(self) -> Floats:
        return covariances.element_basis(self.free)

    def only(self, outcome: int) -> "Problem":
        one, whole = slice(outcome, outcome + 1), self.start
        start = Parameters(whole.coefficients[one], whole.between[one, one], whole.within[one, one])
        blocks = [block.only(outcome) for block in self.blocks]
        free, ridge = self.free[one, one], self.ridge[one]
        own = {0: self.regressions[outcome]} if outcome in self.regressions else {}
        return Problem(blocks, self.uses[one], self.scales[one], free, False, start, ridge, own)

    def by_block(self, per_provider: Floats) -> list[Floats]:
        ends = np.cumsum([len(block.sizes) for block in self.blocks])
        return np.split(per_provider, ends[:-1], axis=-1)

    def directions(self, within: Floats) -> tuple[Floats, Floats, Floats]:
        """The m directions in which Ω steps: its elements (m, m), B (m, K, p), and efficiency (m,).

        The variance of a count or a time moves with its correlations held, and with B following.
        """
        basis = self.basis
        elements, efficiency = np.eye(len(basis)), np.ones(len(basis))
        drift = np.zeros((len(basis), *self.uses.shape))
        for k, own in self.regressions.items():
            place, row = basis[:, k, k].argmax(), np.arange(len(within)) == k
            elements[place] = (within * (1.0 * row + row[:, None]))[np.tril(self.free)]
            drift[place, k], efficiency[place] = own.drift, own.efficiency
        return elements, drift, efficiency

    def coefficient_information(
        self, passes: Sequence[Pass | LastPass], between: Floats
    ) -> tuple[Floats, Floats]:
        """About the coefficients used, and between those and the first stage's (used, K, m)."""
        whole = np.sum([each.curvature.information(each.evidence, between) for each in passes], 0)
        outcomes, terms = self.uses.shape
        size = len(whole) // outcomes
        rows = whole.reshape(outcomes, size, outcomes, size)[:, :terms][self.uses]
        own = rows[..., :terms][:, self.uses] + np.diag(self.ridge[self.uses])
        return own, rows[..., terms:]

    def within_penalty(self, within: Floats) -> tuple[Floats, Floats]:
        """Its score and information, which are zero unless a pair of binary outcomes needs it."""
        score, information = penalty(self.basis, within)
        return score * self.sparse_pairs, information * self.sparse_pairs


@dataclass(frozen=True, slots=True)
class Converged:
    parameters: Parameters
    states: list[State]
    evidence: Evidence
    iterations: int
    ceiling: float


def prepare(patients: Patients) -> Problem:
    outcomes, binary = patients.outcomes, patients.binary
    scales = np.where(binary, 1.0, np.nanstd(outcomes, axis=1))
    regressions = {k: interval_regression(patients, k) for k in patients.intervals}
    scales[list(regressions)] = [each.sd for each in regressions.values()]
    blocks = in_blocks(patients, scales)
    start, ridge = starting_values(blocks, patients.uses, regressions)
    return Problem(
        blocks,
        patients.uses,
        scales,
        free=seen_together(outcomes) & ~np.diag(binary),
        sparse_pairs=bool(sparse_pairs(patients).any()),
        start=start,
        ridge=ridge,
        regressions=regressions,
        log_exact_widths=sum(each.log_exact_widths for each in patients.intervals.values()),
    )
