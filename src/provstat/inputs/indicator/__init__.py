"""What several analyses share: one indicator, given as counts, scores or estimates."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from provstat.declaration import Analysis, Option, Role
from provstat.results.fields import Better

FORMULA_ROLES = ("provider", "events", "total", "exposure")


@dataclass(frozen=True, kw_only=True)
class IndicatorAnalysis(Analysis):
    provider: Annotated[str, Analysis.parameters()["provider"].kind] = field()
    events: Annotated[
        str | None,
        Role(
            "The count of events or, with a row per patient, whether the event happened.",
            guess=r"^(count|events|deaths|numerator|observed|(number of )?readmissions)$",
            holds="numbers",
            means="count",
        ),
    ] = None
    total: Annotated[
        str | None,
        Role(
            "For a proportion: the number of patients who could have had the event.",
            guess=r"^(total|denominator|patients|operations|(number of )?discharges)$",
            holds="numbers",
            means="count",
        ),
    ] = None
    exposure: Annotated[
        str | None,
        Role(
            "For a rate: the population or time at risk, such as bed days.",
            guess=r"^(exposure|population|(person|patient|bed).?(years|days))$",
            holds="numbers",
            means="count",
        ),
    ] = None
    expected: Annotated[
        str | None,
        Role(
            "The events, or the patient's score, expected from the case mix.",
            guess=r"^expected( (count|events|deaths))?$",
            holds="numbers",
            means="count",
        ),
    ] = None
    expected_rate: Annotated[
        str | None,
        Role(
            "The rate expected from the case mix. With `total`, it gives the expected count.",
            means="value",
        ),
    ] = None
    score: Annotated[
        str | None,
        Role("A score, with a row per patient.", guess=r"^score$", holds="numbers", means="value"),
    ] = None
    estimate: Annotated[
        str | None,
        Role(
            "A published value for each provider, given with its standard error, its 95% interval "
            "or, for a standardised rate, its events.",
            means="value",
        ),
    ] = None
    standard_error: Annotated[str | None, Role("The estimate's standard error.", means="error")] = (
        None
    )
    interval_low: Annotated[
        str | None, Role("The lower end of the estimate's 95% interval.", means="limit")
    ] = None
    interval_high: Annotated[
        str | None, Role("The upper end of the estimate's 95% interval.", means="limit")
    ] = None
    covariates: Annotated[list[str], Role("Case-mix columns to adjust for.", means="covariate")] = (
        field(default_factory=list)
    )
    better: Annotated[
        Better | None, Option("Which values are better. Without it, nothing is called better.")
    ] = None
    per: Annotated[
        float | None,
        Option("Show counts as a rate per this many, such as 100000. It changes no finding.", 1e-9),
    ] = None
    event: Annotated[
        str | None, Option("With a row per patient, the code in `events` that means it happened.")
    ] = None
    suppressed: Annotated[
        dict[str, str],
        Option("What a mark in `events` hides, as MARK=LOW-HIGH, such as *=1-7. <5 needs no help."),
    ] = field(default_factory=dict)
    pool: Annotated[
        bool, Option("Count all of a provider's rows together, such as several years.")
    ] = False
    scale: Annotated[
        Literal["natural", "log", "rate", "percentage", "skewed"] | None,
        Option(
            "What the estimates are. A ratio is a rate, and a mean cost is skewed. If left out, "
            "their errors show it."
        ),
    ] = None

    @property
    def adds_rows(self) -> bool:
        return self.pool or bool(self.covariates)

    @property
    def key_columns(self) -> list[str]:
        """Those whose every combination is read as a provider of its own."""
        return [self.provider]
