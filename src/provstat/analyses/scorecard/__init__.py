"""SCORECARD: every provider on every indicator, and a page for each provider."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from provstat.declaration import About, Option, Role
from provstat.inputs.per_measure import PerMeasure
from provstat.inputs.results import ResultsAnalysis
from provstat.report.packs import PackedAnalysis
from provstat.results.findings import Run

if TYPE_CHECKING:
    from provstat.report.blocks import Document
    from provstat.tables import Table

_EACH = "as INDICATOR=VALUE, or the column that holds it."
_WIDE = "In a wide table:"


@dataclass(frozen=True, kw_only=True)
class Scorecard(ResultsAnalysis, PackedAnalysis):
    """Which providers stand out on which indicators, and where does each one stand?

    Compares every provider with a benchmark on every indicator, from a long table, a wide one or
    other analyses' results. Gives a grid, the outliers, and a page for each provider.
    """

    about = About(
        title="Scorecard",
        citation=(
            "Spiegelhalter DJ (2005). Funnel plots for comparing institutional performance. "
            "Statistics in Medicine 24(8):1185-1202."
        ),
        formula=("provider", "measure", "events", "total"),
        shows="grid",
        tables=("providers", "grid", "measures", "outliers"),
        icon="TableInsert",
        safe_figures=("measure_count",),
    )
    pack_tables = ("measures", "outliers")

    measure: Annotated[
        list[str],
        Role(
            "In a long table, the columns that together say which indicator a row is about.",
            guess=r"^(indicator|measure)( ?(id|name))?$",
            holds="ids",
            means="stratum",
        ),
    ] = field(default_factory=list)
    measure_label: Annotated[
        str | None,
        Role("The column of indicators' names, to show in place of their codes.", holds="ids"),
    ] = None
    higher: Annotated[
        list[str],
        Role("Indicators on which higher is better. In a wide table, columns.", means="measure"),
    ] = field(default_factory=list)
    lower: Annotated[list[str], Role("Indicators on which lower is better.", means="measure")] = (
        field(default_factory=list)
    )
    neither: Annotated[
        list[str], Role("Indicators on which neither direction is better.", means="measure")
    ] = field(default_factory=list)
    totals: Annotated[
        PerMeasure, Role(f"{_WIDE} each count's total, as INDICATOR=COLUMN.", means="count")
    ] = field(default_factory=dict)
    exposures: Annotated[
        PerMeasure, Role(f"{_WIDE} each count's exposure, as INDICATOR=COLUMN.", means="count")
    ] = field(default_factory=dict)
    expected_counts: Annotated[
        PerMeasure, Role(f"{_WIDE} each expected count, as INDICATOR=COLUMN.", means="count")
    ] = field(default_factory=dict)
    standard_errors: Annotated[
        PerMeasure, Role(f"{_WIDE} each standard error, as INDICATOR=COLUMN.", means="error")
    ] = field(default_factory=dict)
    intervals_low: Annotated[
        PerMeasure, Role(f"{_WIDE} each lower 95% limit, as INDICATOR=COLUMN.", means="limit")
    ] = field(default_factory=dict)
    intervals_high: Annotated[
        PerMeasure, Role(f"{_WIDE} each upper 95% limit, as INDICATOR=COLUMN.", means="limit")
    ] = field(default_factory=dict)
    benchmark: Annotated[
        str | None,
        Option("The id of the row to compare with, such as England's. Else the average."),
    ] = None
    directions: Annotated[PerMeasure, Option(f"Which is better, higher or lower, {_EACH}")] = field(
        default_factory=dict
    )
    targets: Annotated[PerMeasure, Option(f"A target, in the units shown, {_EACH}")] = field(
        default_factory=dict
    )
    multipliers: Annotated[PerMeasure, Option(f"What a rate is shown per, {_EACH}")] = field(
        default_factory=dict
    )
    units: Annotated[PerMeasure, Option(f"The unit to print, {_EACH}")] = field(
        default_factory=dict
    )
    titles: Annotated[PerMeasure, Option(f"A whole name to show instead, {_EACH}")] = field(
        default_factory=dict
    )
    sections: Annotated[PerMeasure, Option(f"The heading to come under, {_EACH}")] = field(
        default_factory=dict
    )

    @property
    def is_wide(self) -> bool:
        listed = self.higher or self.lower or self.neither
        return bool(listed) and not (self.measure or self.events or self.score or self.estimate)

    @property
    def names_indicator(self) -> bool:
        return super().names_indicator or self.is_wide

    def count_columns(self, table: "Table", declared: list[str]) -> list[str]:
        from provstat.analyses.scorecard.reading.wide import wide_roles

        roles = wide_roles(self, table).values() if self.is_wide else []
        return list(dict.fromkeys([*(x["events"] for x in roles if "events" in x), *declared]))

    def pack(self, run: Run, provider: str) -> "Document":
        from provstat.report.scorecard.pages import pack

        return pack(run, provider)
