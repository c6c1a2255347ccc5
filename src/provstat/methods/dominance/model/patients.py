"""Patient-level data, and the parameters of the model for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.model.intervals import Intervals

_OFTEN = 0.2
_BLOCK_SIZE = 20_000  # patients whose working arrays stay in the processor's cache


@dataclass(frozen=True, slots=True)
class Patients:
    """`outcomes` (K, N) has NaN for a gap. `design` (p, N) has the intercept as its first row.

    `uses` (K, p) marks the terms of each outcome's equation. `provider` (N,) runs from 0 to J − 1.
    If the last term was itself estimated, `first_stage` (m, N) holds its change for one standard
    error in each of m independent directions of that estimate. Counts and censored times have
    `intervals` (N,), under their outcome's place, and their centres as `outcomes`.
    """

    outcomes: Floats
    binary: Bools
    design: Floats
    uses: Bools
    provider: Ints
    first_stage: Floats | None = None
    intervals: Mapping[int, Intervals] = field(default_factory=dict)

    def known(self, outcome: int) -> Intervals | None:
        """Where an outcome's latent values lie, or None if it is continuous."""
        if self.binary[outcome]:
            return Intervals.of_events(np.nan_to_num(self.outcomes[outcome]))
        return self.intervals.get(outcome)


@dataclass(frozen=True, slots=True)
class Parameters:
    """`coefficients` B (K, p), zero where not used; `between` Σ and `within` Ω, both (K, K)."""

    coefficients: Floats
    between: Floats
    within: Floats


@dataclass(frozen=True, slots=True)
class Pattern:
    """The patients who have the same continuous outcomes, `seen` (K,), and their terms' X·X′.

    That is left at zero for those who have none, where it is never needed.
    """

    seen: Bools
    rows: Ints
    squares: Floats


@dataclass(frozen=True)
class Block:
    """The patients of some providers, sorted by provider. Gaps in `outcomes` are zero.

    Given the parameters, providers are independent, so each block can be worked on alone.
    """

    outcomes: Floats
    observed: Bools
    binary: Bools
    design: Floats
    sizes: Ints  # patients per provider
    first_stage: Floats | None = None
    intervals: Mapping[int, Intervals] = field(default_factory=dict)
    shared_patterns: list[Pattern] | None = None  # from the block of all the outcomes

    @cached_property
    def latent(self) -> Bools:
        """The outcomes (K,) that are not seen as they are, and so need sites."""
        return self.binary | np.isin(np.arange(len(self.binary)), list(self.intervals))

    @cached_property
    def known(self) -> Intervals:
        """Where the latent values lie, (latent outcomes, n)."""
        known = Intervals.of_events(self.outcomes[self.latent])
        for k, own in self.intervals.items():
            row = self.latent[:k].sum()
            known.signs[row], known.cuts[row], known.widths[row] = own.signs, own.cuts, own.widths
        return known

    @cached_property
    def one_sided(self) -> Bools:
        """The observations (K, n) that are half-lines. Only their sites need corrections."""
        found = np.zeros_like(self.observed)
        found[self.latent] = self.known.open
        return found & self.observed

    @cached_property
    def patterns(self) -> list[Pattern]:
        if self.shared_patterns:
            return self.shared_patterns
        seen = self.observed & ~self.latent[:, None]
        codes, found = 2 ** np.arange(len(seen)) @ seen, []
        for code in np.flatnonzero(np.bincount(codes)):
            rows = np.flatnonzero(codes == code)
            squares = np.zeros((len(self.design),) * 2)
            if code:
                design = self.terms_of(rows)
                squares = design @ design.T
            found.append(Pattern(seen[:, rows[0]], rows, squares))
        return found

    def terms_of(self, rows: Ints) -> Floats:
        return self.design if len(rows) == self.design.shape[1] else self.design.take(rows, axis=1)

    @property
    def term_means(self) -> Floats:
        """Each provider's (J, K, p), among its patients who have each outcome."""
        sums = self.term_totals(self.observed.astype(float))
        return np.asarray(sums / sums[..., :1].clip(1))

    def term_totals(self, weights: Floats) -> Floats:
        """Each provider's sums (J, m, p) of the terms, under each row of weights (m, n)."""
        edges = pairwise([0, *np.cumsum(self.sizes).tolist()])
        return np.array([weights[:, a:b] @ self.design[:, a:b].T for a, b in edges])

    def total(self, per_patient: Floats) -> Floats:
        return np.add.reduceat(per_patient, np.cumsum(self.sizes) - self.sizes, axis=-1)

    def spread(self, per_provider: Floats) -> Floats:
        return np.repeat(per_provider, self.sizes, axis=-1)

    def only(self, outcome: int) -> "Block":
        one = slice(outcome, outcome + 1)
        patterns = [replace(each, seen=each.seen[one]) for each in self.patterns]
        return replace(
            self,
            outcomes=self.outcomes[one],
            observed=self.observed[one],
            binary=self.binary[one],
            intervals={0: self.intervals[outcome]} if outcome in self.intervals else {},
            shared_patterns=None if self.latent[outcome] else patterns,
        )


def in_blocks(patients: Patients, scales: Floats) -> list[Block]:
    """Blocks of whole providers, in order, with each outcome divided by its scale."""
    order = np.argsort(patients.provider, kind="stable")
    sizes = np.bincount(patients.provider)
    edges = np.concatenate([[0], np.cumsum(sizes)])
    firsts = np.unique(edges[:-1] // _BLOCK_SIZE, return_index=True)[1]
    blocks = []
    for first, stop in pairwise([*firsts, len(sizes)]):
        rows = order[edges[first] : edges[stop]]
        outcomes = patients.outcomes.take(rows, axis=1) / scales[:, None]
        design = patients.design.take(rows, axis=1)
        observed = ~np.isnan(outcomes)
        first_stage = None if patients.first_stage is None else patients.first_stage[:, rows]
        outcomes, own_sizes = np.nan_to_num(outcomes), sizes[first:stop]
        intervals = {k: own[rows].divided(scales[k]) for k, own in patients.intervals.items()}
        blocks.append(
            Block(outcomes, observed, patients.binary, design, own_sizes, first_stage, intervals)
        )
    return blocks


def seen_together(outcomes: Floats) -> Bools:
    """The pairs of outcomes (K, K) that some patient has both of."""
    observed = (~np.isnan(outcomes)).astype(np.float32)
    return np.asarray(observed @ observed.T > 0)


def sparse_pairs(patients: Patients) -> Bools:
    """The pairs of binary outcomes (K, K) whose two-by-two table has an empty cell.

    The likelihood of such a pair keeps rising as its correlation goes to 1 or −1. A count or a
    time that is often a half-line, by being the lowest or censored, is binary in that respect.
    """
    outcomes, binary = patients.outcomes.copy(), patients.binary.copy()
    for k, known in patients.intervals.items():
        outcomes[k] = np.where(np.isnan(outcomes[k]), np.nan, known.open)
        binary[k] = np.nanmean(outcomes[k]) > _OFTEN
    yes, no = (outcomes == 1).astype(np.float32), (outcomes == 0).astype(np.float32)
    fewest = np.minimum.reduce([yes @ yes.T, yes @ no.T, no @ yes.T, no @ no.T])
    pairs = np.outer(binary, binary) & ~np.eye(len(binary), dtype=bool)
    return np.asarray(pairs & (fewest == 0) & seen_together(outcomes))
