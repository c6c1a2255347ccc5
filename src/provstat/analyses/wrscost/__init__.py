"""WRSCOST: cost profiles by the Wilcoxon rank-sum test."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from provstat.declaration import About, Option, Role
from provstat.report.packs import PackedAnalysis

if TYPE_CHECKING:
    from provstat.report.blocks import Document
    from provstat.results.findings import Run
    from provstat.tables import Table


@dataclass(frozen=True, kw_only=True)
class Wrscost(PackedAnalysis):
    """Which providers cost more, or less, than their peers for the same kind of care?

    Each episode's cost becomes a percentile among comparable episodes, so a few very costly cases
    cannot swing a provider's rating. The usual observed-to-expected ratio is given beside it.
    """

    about: ClassVar[About] = About(
        title="Cost profiles",
        citation=(
            "Metfessel BA, Greene RA (2012). A nonparametric statistical method that improves "
            "physician cost of care analysis. Health Services Research."
        ),
        formula=("provider", "cost", "treatment_set"),
        shows="providers",
        safe_figures=("lower_quartile", "upper_quartile"),
        tables=(
            *("providers", "drivers", "stability_periods", "null_simulation", "stability_outliers"),
            *(
                "treatment_sets",
                "period_ratings",
                "method_ratings",
                "episodes",
                "episodes_left_out",
            ),
        ),
        icon="AccountingFormat",
    )
    episode_tables: ClassVar[tuple[str, ...]] = ("episodes", "episodes_left_out")
    pack_tables: ClassVar[tuple[str, ...]] = ("providers", *episode_tables)

    provider: Annotated[
        str,
        Role(
            "The column that identifies the physician, or other provider.",
            guess=r"physician|provider|doctor|clinician|\bnpi\b|facility|hospital.?(id|code)",
            holds="ids",
        ),
    ] = field()  # required: a bare annotation would inherit the default
    cost: Annotated[
        str,
        Role(
            "The cost of each episode, or of each claim line.",
            guess=r"cost|allowed|paid|spend",
            holds="numbers",
            means="count",
        ),
    ]
    treatment_set: Annotated[
        list[str],
        Role(
            "The columns that make episodes comparable, such as condition and severity.",
            guess=r"^(?!.*(desc|name|weight)).*(etg|drg|hrg|treatment.?set)|^condition$|severity",
        ),
    ] = field(default_factory=list)
    patient: Annotated[
        str | None,
        Role(
            "The patient's id, to allow for several episodes of one patient. Found if left out.",
            guess=r"^(patient|member).?(id|number|no)?$",
        ),
    ] = None
    episode: Annotated[
        list[str],
        Role("The episode's id, if rows are claim lines. Each episode then goes to one provider."),
    ] = field(default_factory=list)
    period: Annotated[
        str | None,
        Role(
            "A column of two periods. The later is rated, and its stability over time is shown.",
            means="stratum",
        ),
    ] = None

    min_episodes: Annotated[
        int, Option("The fewest episodes that a provider needs to be rated.", minimum=1)
    ] = 30
    min_set_size: Annotated[
        int, Option("The fewest episodes that a treatment set needs to be used.", minimum=1)
    ] = 50
    ratings: Annotated[
        Literal["significance", "shares"],
        Option("Rate by significance, or call a quarter of providers low and a quarter high."),
    ] = "significance"
    significance: Annotated[
        float, Option("The p-value below which a provider is rated low or high.", 0.000001, 0.5)
    ] = 0.05
    rate_by: Annotated[
        Literal["z", "z_paper"],
        Option("The test behind the ratings. z_paper is the published one, which ties can upset."),
    ] = "z"
    outliers: Annotated[
        Literal["none", "cap", "trim"],
        Option("Cap or leave out the costliest episodes of each treatment set."),
    ] = "none"
    outlier_percentile: Annotated[
        float, Option("The percentile at which to cap or trim, such as 95.", 50, 100)
    ] = 95
    low_cost_percentile: Annotated[
        float,
        Option("Leave out episodes below this percentile of their set. The paper uses 2.5.", 0, 50),
    ] = 0
    min_share: Annotated[
        float,
        Option("With claim lines, the least share of an episode's cost that attributes it.", 0, 1),
    ] = 0.3
    current_period: Annotated[
        str | None, Option("The period to rate, where its name does not show that it is the later.")
    ] = None
    drivers: Annotated[
        int, Option("How many treatment sets to list behind each provider's result.", minimum=1)
    ] = 5
    stability: Annotated[
        bool, Option("Show how each method's results move when outliers are capped or trimmed.")
    ] = False
    panel_sizes: Annotated[
        list[int],
        Option("Try each test on random panels of this many episodes, such as 10, 100.", minimum=2),
    ] = field(default_factory=list)
    panels: Annotated[int, Option("How many random panels of each size.", 20, 5000)] = 300
    independent_episodes: Annotated[
        bool, Option("Take every episode for a different patient's, whatever the columns suggest.")
    ] = False
    blank_costs: Annotated[
        Literal["zero", "unknown"] | None,
        Option("What a claim line's blank cost means. Zero if no episode has two costed lines."),
    ] = None
    cost_of: Annotated[
        Literal["line", "episode"] | None,
        Option("Whether a row's cost is one claim line's or a whole episode's. Asked if in doubt."),
    ] = None

    def completed(self, table: "Table") -> Self:
        from provstat.analyses.wrscost.reading.patients import patient_column
        from provstat.analyses.wrscost.reading.row_kinds import check_rows

        check_rows(self, table)
        return replace(self, patient=self.patient or patient_column(self, table))

    def deciding_rows(self, table: "Table") -> "Table":
        from provstat.analyses.wrscost.reading.claim_lines import leading_lines

        return table.take(leading_lines(self, table)) if self.episode else table

    def pack(self, run: "Run", provider: str) -> "Document":
        from provstat.analyses.wrscost.appeal import pack

        return pack(self, run, provider)
