"""The table of providers by measures that every later step works on."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from provstat.inputs.percentages import Unit
from provstat.methods.arrays import Bools, Floats
from provstat.methods.composite.sampling import Sampling


@dataclass(frozen=True)
class Measures:
    """`values`, `marks` and `withheld` are (providers, measures); the rest is per measure.

    Percentages are in points. `marks` holds each gap's phrase, and `withheld` the gaps that mean
    "not reported". `signs` is −1 where lower is better.
    """

    providers: list[str]
    names: list[str]
    values: Floats
    marks: NDArray[np.object_]
    withheld: Bools
    units: list[Unit]
    signs: Floats
    sampling: Sampling
    same_sample: Bools  # (measures, measures): published values that share their patients
    respondent_sd: Floats | None = None
    shrunken: frozenset[str] = frozenset()  # measures that vary less than their errors allow

    @cached_property
    def missing(self) -> Bools:
        return np.isnan(self.values)

    @cached_property
    def has_data(self) -> Bools:
        return np.asarray(~self.missing.all(axis=1))

    @cached_property
    def non_reporters(self) -> Bools:
        return np.asarray(self.withheld.any(axis=1))

    @cached_property
    def centre(self) -> Floats:
        return np.asarray(np.nanmean(self.values, axis=0))

    @cached_property
    def spread(self) -> Floats:
        return np.asarray(np.nanstd(self.values, axis=0, ddof=1))

    def named(self, mask: Bools) -> list[str]:
        return [name for name, chosen in zip(self.names, mask, strict=True) if chosen]

    def among(self, names: list[str]) -> Bools:
        return np.array([name in names for name in self.names])

    @cached_property
    def mark_counts(self) -> dict[tuple[str, bool], int]:
        """The gaps by their mark and whether it means withheld, commonest first."""
        marks, withheld = self.marks[self.missing], self.withheld[self.missing]
        counts = Counter(zip(marks.tolist(), withheld.tolist(), strict=True))
        return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0])))

    def rows_in(self, wider: "Measures") -> Bools:
        """Which of a wider table's providers are here."""
        here = set(self.providers)
        return np.array([name in here for name in wider.providers])

    def standardised(self, wider: "Measures") -> Floats:
        """A wider table's values as z-scores, higher being better. NaN for measures not here."""
        used = wider.among(self.names)
        standard = np.full(wider.values.shape, np.nan)
        standard[:, used] = (wider.values[:, used] - self.centre) / self.spread * self.signs
        return standard

    def take(self, providers: Bools, measures: Bools) -> "Measures":
        rows, columns = np.flatnonzero(providers), np.flatnonzero(measures)
        cells = np.ix_(rows, columns)
        return replace(
            self,
            providers=[self.providers[row] for row in rows],
            names=self.named(measures),
            values=self.values[cells],
            marks=self.marks[cells],
            withheld=self.withheld[cells],
            units=[self.units[column] for column in columns],
            signs=self.signs[columns],
            sampling=self.sampling.take(rows, columns),
            same_sample=self.same_sample[np.ix_(columns, columns)],
            respondent_sd=None if self.respondent_sd is None else self.respondent_sd[columns],
        )
