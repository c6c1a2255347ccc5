"""What an analysis found, and the run that it was part of. Imports nothing heavy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from provstat.errors import counted, listing
from provstat.results.fields import ROW, Field, Figure
from provstat.results.notes import Note

if TYPE_CHECKING:
    import pandas as pd

    from provstat.results.charts import Chart
    from provstat.results.comparisons import Comparison
    from provstat.results.exhibits import Exhibit


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    """What an analysis returns."""

    verdict: str
    figures: Mapping[str, Figure]
    exhibits: Mapping[str, Exhibit]
    measures: Sequence[Comparison]  # one for each measure on which providers are judged
    overall: Sequence[Comparison] = ()  # a judgement across the measures, which leads the report
    rows_used: int  # counted from what was analysed, so that a row lost on the way shows
    charts: Sequence[Chart] = ()
    method: Sequence[str] = ()  # sentences for the report's method block
    decision: Sequence[str] = ()  # columns of `providers` to print before the verdicts
    printed: Sequence[str] = ()  # columns of `providers` to print beside the verdicts
    front: Sequence[str] = ()  # the names of small tables that belong on page one
    named: Sequence[Named] = ()  # who stands out, where that is not told by the verdicts
    groups: Sequence[Group] = ()  # with `by`; the pipeline adds these

    @property
    def leading(self) -> Sequence[Comparison]:
        """The comparisons that say who stands out."""
        return self.overall or self.measures


@dataclass(frozen=True, slots=True)
class Named:
    """Providers of the first leading comparison, furthest first. `verdict` gives their colour."""

    phrase: str  # such as "in 'Tier 1'"
    verdict: str
    providers: Sequence[str]


@dataclass(frozen=True, slots=True)
class Group:
    """The rows that share their `by` values, and what was found in them or why nothing was."""

    values: Mapping[str, str]  # by header
    name: str  # with codes in words, where the table has them
    findings: Findings | None
    failure: str = ""


@dataclass(frozen=True, slots=True)
class RowAccount:
    """Every row of the source is one of the other four."""

    source: int
    header: int
    used: int
    filtered_out: int
    left_out: int  # each listed with a reason: titles, footnotes, totals and unusable rows

    def __str__(self) -> str:
        parts = [
            (self.header, "in the header"),
            (self.used, "used"),
            (self.filtered_out, "filtered out"),
            (self.left_out, "left out and listed with a reason"),
        ]
        shown = [f"{rows:,} {what}" for rows, what in parts if rows]
        return f"{counted(self.source, 'row')}: {listing(shown, quote=False)}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Findings):
    """The findings, with what was read and all that is needed to repeat them."""

    title: str  # the user's, or else the analysis's
    analysis: str  # the analysis's title
    answer: str  # the verdict, without the names of those who stand out
    scope: str = ""  # which rows were kept, in words
    unit: str = ""
    excluded: pd.DataFrame
    remarks: Sequence[Note]
    rows: RowAccount | None  # None where counts are hidden
    provenance: Sequence[tuple[str, str]]
    highlight: Sequence[str] = ()  # ids
    more_tables: Sequence[str] = ()  # for the report, beyond the main ones; or "all"
    inputs: Sequence[str] = ()  # the files read, which no report may replace

    @property
    def notes(self) -> list[str]:
        return [note.text for note in self.remarks]

    def every_exhibit(self) -> dict[str, Exhibit]:
        """The analysis's tables, the comparisons, and the rows left out if there are any."""
        from provstat.results.comparisons import comparisons_exhibit
        from provstat.results.exhibits import Exhibit

        every = {**self.exhibits, "comparisons": comparisons_exhibit(self.measures)}
        if len(self.excluded):
            fields = {"row": Field("Row", ROW), "reason": Field("Reason")}
            every["excluded"] = Exhibit("Rows left out", self.excluded, fields)
        return every
