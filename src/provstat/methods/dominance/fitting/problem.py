"""Patients made ready for the joint fit, and where its iteration ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.fitting.linear_model import Curvature
from provstat.methods.dominance.fitting.scores import Pass, State
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.patients import (
    Block,
    Parameters,
    Patients,
    Pattern,
    seen_together,
    sparse_pairs,
)
from provstat.methods.dominance.model.regression import (
    IntervalRegression,
    interval_regression,
    starting_values,
)
from provstat.methods.dominance.model.steps import penalty

_NEARLY_SINGULAR = 0.2  # the least eigenvalue of the patients' correlations


@dataclass(frozen=True)
class Problem:
    """Patients made ready to fit, with outcomes divided by `scales`. `free` (K, K) is about Ω.

    `ridge` (K, p) penalises B, and `sparse_pairs` says whether Ω needs a penalty too.
    `term_sums` (J, K, p) are over each provider's patients who have each outcome.
    """

    whole: Block
    blocks: Sequence[Block]
    patterns: Sequence[Pattern]
    term_sums: Floats
    first_stage: Floats | None
    uses: Bools
    scales: Floats
    free: Bools
    sparse_pairs: bool
    start: Parameters
    ridge: Floats
    regressions: Mapping[int, IntervalRegression]  # of the counts and censored times
    log_exact_widths: float = 0

    @cached_property
    def basis(self) -> Floats:
        return covariances.element_basis(self.free)

    def only(self, outcome: int) -> "Problem":
        one, every = slice(outcome, outcome + 1), self.start
        patterns = [replace(each, seen=each.seen[one]) for each in self.patterns]
        if self.whole.latent[outcome]:
            rows, squares = np.arange(self.whole.sizes.sum()), np.zeros_like(patterns[0].squares)
            patterns = [Pattern(np.array([False]), rows, squares)]
        return Problem(
            self.whole.only(outcome),
            [block.only(outcome) for block in self.blocks],
            patterns,
            self.term_sums[:, one],
            self.first_stage,
            self.uses[one],
            self.scales[one],
            self.free[one, one],
            False,
            Parameters(every.coefficients[one], every.between[one, one], every.within[one, one]),
            self.ridge[one],
            {0: self.regressions[outcome]} if outcome in self.regressions else {},
        )

    def curvature(
        self, states: Sequence[State], within: Floats, *, with_first_stage: bool = False
    ) -> Curvature:
        """About the terms, and then if asked any directions of the first stage."""
        whole, patterns = self.whole, self.patterns
        if with_first_stage and self.first_stage is not None:
            whole = replace(whole, design=whole.design.plus(self.first_stage))
            patterns = whole.patterns()
        return Curvature.of(whole, patterns, [each.observations.extra for each in states], within)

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
        self, curvature: Curvature, evidence: Evidence, between: Floats
    ) -> tuple[Floats, Floats]:
        """About the coefficients used, and between those and the first stage's (used, K, m)."""
        whole = curvature.information(evidence, between)
        outcomes, terms = self.uses.shape
        size = len(whole) // outcomes
        used = self.used_among(size)
        rows = whole[used]
        own = rows.compress(used, axis=1)
        stacks.diagonal(own)[...] += self.ridge[self.uses]
        return own, rows.reshape(-1, outcomes, size)[..., terms:].copy()

    def used_among(self, size: int) -> Bools:
        """Which of K × `size` terms are used, where any past the last are the first stage's."""
        used = np.zeros((len(self.uses), size), dtype=bool)
        used[:, : self.uses.shape[1]] = self.uses
        return used.ravel()

    def within_penalty(self, within: Floats) -> tuple[Floats, Floats]:
        """Its score and information.

        Latent outcomes can have their maximum at a singular Ω even with no empty cell, so the
        penalty also comes in, smoothly, on the way there.
        """
        weight = float(self.sparse_pairs)
        if not weight and self.whole.latent.sum() > 1:
            least = np.linalg.eigvalsh(covariances.correlations(within))[0]
            weight = max(1 - least / _NEARLY_SINGULAR, 0)
        if not weight:
            return np.zeros(len(self.basis)), np.zeros((len(self.basis),) * 2)
        slope, information = penalty(self.basis, within)
        return weight * slope, weight * information


class Converged(NamedTuple):
    """Any `passes` came just before the last step, which added `gain` to the log-likelihood."""

    parameters: Parameters
    states: list[State]
    curvature: Curvature
    evidence: Evidence
    ceiling: float = np.inf
    iterations: int = 0
    passes: Sequence[Pass] = ()
    gain: float = 0


def prepare(patients: Patients) -> Problem:
    outcomes, binary = patients.outcomes, patients.binary
    scales = np.where(binary, 1.0, np.nanstd(outcomes, axis=1))
    regressions = {k: interval_regression(patients, k) for k in patients.intervals}
    scales[list(regressions)] = [each.sd for each in regressions.values()]
    order = np.argsort(patients.provider, kind="stable")
    whole = Block.of(patients, order, scales)
    patterns, sums = (
        whole.patterns(),
        whole.design.provider_totals(whole.observed.astype(float), whole.sizes),
    )
    start, ridge = starting_values(whole, patterns, sums, patients.uses, regressions)
    return Problem(
        whole,
        whole.split(),
        patterns,
        sums,
        None if patients.first_stage is None else patients.first_stage[:, order],
        patients.uses,
        scales,
        free=seen_together(outcomes) & ~np.diag(binary),
        sparse_pairs=bool(sparse_pairs(patients).any()),
        start=start,
        ridge=ridge,
        regressions=regressions,
        log_exact_widths=sum(each.log_exact_widths for each in patients.intervals.values()),
    )
