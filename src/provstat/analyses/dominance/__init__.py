"""DOMINANCE: who is better, or worse, on every outcome at once."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Literal

from provstat.declaration import About, Analysis, File, Option, Role
from provstat.inputs.per_measure import PerMeasure

if TYPE_CHECKING:
    from provstat.tables import Table


@dataclass(frozen=True, kw_only=True)
class Dominance(Analysis):
    """Which providers are better, or worse, on every outcome at once?

    One model covers all the outcomes, adjusts for case mix and allows for chance. No outcome is
    weighted against another. Give a row per patient, or providers' results with `standard_errors`,
    intervals or `totals`.
    """

    about = About(
        title="Dominance: better or worse on every outcome",
        citation=(
            "Gutacker N, Street A (2018). Multidimensional performance assessment of public "
            "sector organisations using dominance criteria. Health Economics."
        ),
        formula=("provider", "higher", "lower", "covariates"),
        shows="providers",
        tables=(
            *(
                "providers",
                "profiles",
                "estimates",
                "pairs",
                "sensitivity",
                "outcomes",
                "characteristics",
            ),
            *("provider_correlation", "patient_correlation", "correlations", "approaches"),
            *("descriptives", "coefficients", "choice", "posteriors"),
        ),
        icon="ChartTypeXYScatterInsertGallery",
    )

    higher: Annotated[list[str], Role("Outcomes on which higher is better.", means="measure")] = (
        field(default_factory=list)
    )
    lower: Annotated[list[str], Role("Outcomes on which lower is better.", means="measure")] = (
        field(default_factory=list)
    )
    covariates: Annotated[
        list[str] | dict[str, list[str]],
        Role(
            "The case mix to adjust every outcome for. OUTCOME=COLUMN adjusts one outcome only.",
            guess=r"^(patient )?(age|age band|age group|sex|gender)$",
            means="covariate",
        ),
    ] = field(default_factory=list)
    event: Annotated[
        dict[str, str], Option("The code of a yes/no outcome's event, as OUTCOME=CODE.")
    ] = field(default_factory=dict)
    threshold: Annotated[
        float, Option("The probability needed to be called dominant or dominated.", 0.5, 0.9999)
    ] = 0.9
    rate_by: Annotated[
        Literal["cautious", "paper"],
        Option("The chances behind the status. The paper's are too bold with few providers."),
    ] = "cautious"
    effects: Annotated[
        Literal["random", "fixed"],
        Option(
            "Fixed effects adjust by differences within providers only, and shrink no estimate."
        ),
    ] = "random"
    min_patients: Annotated[int, Option("Leave out providers with fewer patients.", 1)] = 30
    period: Annotated[
        str | None,
        Role("Apply `min_patients` to each of these periods, such as years.", holds="ids"),
    ] = None

    log: Annotated[list[str], Role("Skewed outcomes, such as cost, to model as logarithms.")] = (
        field(default_factory=list)
    )
    counts: Annotated[
        list[str], Role("Outcomes that are counts, such as days in hospital or visits.")
    ] = field(default_factory=list)
    censored: Annotated[
        dict[str, str],
        Role("Times, as OUTCOME=COLUMN. The column is yes where follow-up ended before the event."),
    ] = field(default_factory=dict)
    top_code: Annotated[
        dict[str, float], Option("Cap an outcome at a percentile, as OUTCOME=99.", 50, 100)
    ] = field(default_factory=dict)
    squares: Annotated[list[str], Role("Covariates that also enter squared, such as age.")] = field(
        default_factory=list
    )
    provider_means: Annotated[
        list[str], Role("Covariates whose mean at each provider also enters (Mundlak terms).")
    ] = field(default_factory=list)
    lowess: Annotated[
        list[str], Role("Covariates whose form to check, by a chart of smoothed residuals.")
    ] = field(default_factory=list)
    missing_shift: Annotated[
        float | None,
        Option("Check the status if missing outcomes were so many SDs worse, or better.", 0, 3),
    ] = None

    percentile: Annotated[
        float, Option("The benchmark provider: 50 is the average, 90 the best tenth.", 1, 99)
    ] = 50
    benchmark: Annotated[
        dict[str, float],
        Option("A target mean or rate in place of the percentile, as OUTCOME=VALUE. 5% is 0.05."),
    ] = field(default_factory=dict)
    worth: Annotated[
        dict[str, list[float]],
        Option(
            "Bounds on trade-offs: what a gain of one unit, or percentage point, is worth, as "
            "OUTCOME=VALUE. Give an outcome twice for a range.",
            minimum=0,
        ),
    ] = field(default_factory=dict)
    compare: Annotated[
        list[str], Option("Providers to compare in pairs. One alone is compared with all others.")
    ] = field(default_factory=list)
    characteristics: Annotated[
        list[str], Role("Columns that describe the dominant and dominated, such as ownership.")
    ] = field(default_factory=list)
    provider_type: Annotated[
        str | None, Role("Each provider's type, to mark in the charts.", holds="ids")
    ] = None

    standard_errors: Annotated[
        PerMeasure,
        Role(
            "With providers' estimates: standard errors, as OUTCOME=COLUMN or one for all.",
            means="error",
        ),
    ] = field(default_factory=dict)
    interval_low: Annotated[
        PerMeasure,
        Role("In place of standard errors: the lower 95% limits, given alike.", means="limit"),
    ] = field(default_factory=dict)
    interval_high: Annotated[
        PerMeasure, Role("With `interval_low`: the upper 95% limits.", means="limit")
    ] = field(default_factory=dict)
    totals: Annotated[
        PerMeasure,
        Role(
            "With providers' events: denominators, as OUTCOME=COLUMN or one for all.", means="count"
        ),
    ] = field(default_factory=dict)
    measure: Annotated[
        str | None,
        Role(
            "With a row per provider and measure: the column that names the measure.",
            means="stratum",
        ),
    ] = None
    value: Annotated[
        str | None,
        Role(
            "With `measure`: the column of values. `higher` and `lower` then name measures.",
            holds="numbers",
            means="value",
        ),
    ] = None

    patient_location: Annotated[
        list[str], Role("To adjust for choice of provider: where patients live, latitude first.")
    ] = field(default_factory=list)
    provider_location: Annotated[
        list[str], Role("To adjust for choice of provider: where providers are, latitude first.")
    ] = field(default_factory=list)
    coordinates: Annotated[
        Literal["degrees", "grid"],
        Option("Locations are latitude and longitude, or eastings and northings."),
    ] = "degrees"
    distances: Annotated[
        object,
        File("In place of locations: rows of origin, provider and distance, or a column each."),
    ] = None
    origin: Annotated[
        str | None, Role("With `distances`: the area in which each patient lives.", holds="ids")
    ] = None

    @property
    def has_estimates(self) -> bool:
        return bool(self.standard_errors or self.interval_low or self.interval_high)

    def count_columns(self, table: "Table", declared: list[str]) -> list[str]:
        from provstat.analyses.dominance.reading.results import event_columns

        return [*declared, *event_columns(self, table)]

    def refuse_codes(self, table: "Table") -> None:
        from provstat.analyses.dominance.reading.outcomes import refuse_coded_outcomes

        refuse_coded_outcomes(self, table)
