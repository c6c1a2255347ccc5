"""Patient-level data, and the parameters of the model for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.model.intervals import Intervals
from provstat.methods.dominance.model.regressors import Regressors

_OFTEN = 0.2
_BLOCK_SIZE = 35_000  # patients at a time, which bounds the working arrays


@dataclass(frozen=True, slots=True)
class Patients:
    """`outcomes` (K, N) has NaN for a gap. `design` has the p terms of every equation.

    `uses` (K, p) marks the terms of each outcome's equation. `provider` (N,) runs from 0 to J − 1.
    If the last term was itself estimated, `first_stage` (m, N) holds its change for one standard
    error in each of m independent directions of that estimate. Counts and censored times have
    `intervals` (N,), under their outcome's place, and their centres as `outcomes`.
    """

    outcomes: Floats
    binary: Bools
    design: Regressors
    uses: Bools
    provider: Ints
    first_stage: Floats | None = None
    intervals: Mapping[int, Intervals] = field(default_factory=dict)

    def known(self, outcome: int) -> Intervals | None:
        """Where an outcome's latent values lie, or None if it is continuous."""
        if self.binary[outcome]:
            return Intervals.of_events(np.nan_to_num(self.outcomes[outcome]))
        return self.intervals.get(outcome)


class Parameters(NamedTuple):
    """`coefficients` B (K, p), zero where not used; `between` Σ and `within` Ω, both (K, K)."""

    coefficients: Floats
    between: Floats
    within: Floats


@dataclass(frozen=True, slots=True)
class Pattern:
    """The patients who have the same continuous outcomes, `seen` (K,), and their terms' X·X′."""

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
    design: Regressors
    sizes: Ints  # patients per provider
    intervals: Mapping[int, Intervals] = field(default_factory=dict)

    @classmethod
    def of(cls, patients: Patients, order: Ints, scales: Floats) -> "Block":
        """All of them in this order, with each outcome divided by its scale."""
        outcomes = patients.outcomes.take(order, axis=1) / scales[:, None]
        gaps, sizes = np.isnan(outcomes), np.bincount(patients.provider)
        outcomes[gaps] = 0
        intervals = {k: own[order].divided(scales[k]) for k, own in patients.intervals.items()}
        return cls(outcomes, ~gaps, patients.binary, patients.design[order], sizes, intervals)

    @cached_property
    def latent(self) -> Bools:
        """The outcomes (K,) that are not seen as they are, and so need sites."""
        return np.array([own or k in self.intervals for k, own in enumerate(self.binary)])

    @cached_property
    def latent_rows(self) -> Ints | slice:
        """The same, as an index that copies nothing if they are neighbours."""
        rows = np.flatnonzero(self.latent)
        return slice(rows[0], rows[-1] + 1) if len(rows) and np.ptp(rows) < len(rows) else rows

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
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def patterns(self) -> list[Pattern]:
        seen = self.observed & ~self.latent[:, None]
        codes, found = 2 ** np.arange(len(seen)) @ seen, []
        for code in np.flatnonzero(np.bincount(codes)):
            rows = np.flatnonzero(codes == code)
            found.append(Pattern(seen[:, rows[0]], rows, self.design.squares(rows=rows)))
        return found

    def total(self, per_patient: Floats) -> Floats:
        return np.add.reduceat(per_patient, self.starts, axis=-1)

    def spread(self, per_provider: Floats) -> Floats:
        return per_provider.repeat(self.sizes, axis=-1)

    def only(self, outcome: int) -> "Block":
        one = slice(outcome, outcome + 1)
        return replace(
            self,
            outcomes=self.outcomes[one],
            observed=self.observed[one],
            binary=self.binary[one],
            intervals={0: self.intervals[outcome]} if outcome in self.intervals else {},
        )

    @cached_property
    def parts(self) -> list[tuple[slice, Ints]]:
        """The rows and sizes of some whole providers at a time, in parts of much the same size."""
        edges = np.append(self.starts, count := self.sizes.sum())
        firsts = np.unique(self.starts * (count // _BLOCK_SIZE + 1) // count, return_index=True)[1]
        spans = pairwise([*firsts, len(self.sizes)])
        return [(slice(edges[first], edges[stop]), self.sizes[first:stop]) for first, stop in spans]

    def split(self) -> list["Block"]:
        blocks = []
        for rows, sizes in self.parts:
            outcomes, observed = self.outcomes[:, rows].copy(), self.observed[:, rows].copy()
            known = {k: own[rows] for k, own in self.intervals.items()}
            blocks.append(Block(outcomes, observed, self.binary, self.design[rows], sizes, known))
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
