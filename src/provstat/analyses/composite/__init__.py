"""COMPOSITE: many measures into a few scores."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from provstat.declaration import About, Analysis, Option, Role
from provstat.inputs.per_measure import PerMeasure

Weighting = Literal["provider_sd", "respondent_sd", "reliability", "equal"]


@dataclass(frozen=True, kw_only=True)
class Composite(Analysis):
    """Which measures belong together, and how does each provider score on each group?

    Gaps are filled by multiple imputation, factor analysis proposes the groups, and each score has
    its error. Scores that are imprecise or mostly imputed are marked.
    """

    about = About(
        title="Composite scores",
        citation=(
            "Zaslavsky AM and others (2002). Combining health plan performance indicators into "
            "simpler composite measures. Health Care Financing Review 23(4):101-115."
        ),
        formula=("provider", "measures", "lower"),
        shows="providers",
        tables=(
            *("providers", "scores", "consistency", "overall", "measures", "weighting"),
            *("tier_changes", "contents", "standard_errors", "loadings", "communalities"),
            *("factor_correlation", "eigenvalues", "gaps", "gap_marks", "non_reporting", "imputed"),
        ),
        icon="AutoSum",
    )

    measures: Annotated[
        list[str],
        Role(
            "The measures to combine. Higher is better, unless a measure is also in `lower`.",
            guess=r"^[A-Z]{1,3}\d{2,3}: ",
            holds="numbers",
            means="measure",
        ),
    ] = field(default_factory=list)
    lower: Annotated[
        list[str],
        Role(
            "Measures on which lower is better. They are reversed.",
            holds="numbers",
            means="measure",
        ),
    ] = field(default_factory=list)
    composites: Annotated[
        dict[str, list[str]],
        Role(
            "Your own groups, as NAME=MEASURE. Left out, the factor analysis proposes them.",
            means="measure",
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
            "With a row per provider and measure: the column of values.",
            holds="numbers",
            means="value",
        ),
    ] = None
    period: Annotated[
        str | None,
        Role(
            "With a row for each year or other period: its column, to pool them.", means="stratum"
        ),
    ] = None
    standard_errors: Annotated[
        PerMeasure,
        Role("Standard errors, as MEASURE=COLUMN, or one column for all measures.", means="error"),
    ] = field(default_factory=dict)
    totals: Annotated[
        PerMeasure,
        Role(
            "Denominators of percentages, as MEASURE=COLUMN, or one column for all measures.",
            means="count",
        ),
    ] = field(default_factory=dict)
    interval_low: Annotated[
        PerMeasure,
        Role("Lower 95% limits, as MEASURE=COLUMN, or one column for all measures.", means="limit"),
    ] = field(default_factory=dict)
    interval_high: Annotated[
        PerMeasure,
        Role("Upper 95% limits, as MEASURE=COLUMN, or one column for all measures.", means="limit"),
    ] = field(default_factory=dict)
    samples: Annotated[
        Literal["auto", "same", "separate"],
        Option("Whether the measures share their patients. Auto: where the denominators match."),
    ] = "auto"
    covariates: Annotated[
        list[str],
        Role(
            "With a row per respondent: the case mix to adjust for, such as age.", means="covariate"
        ),
    ] = field(default_factory=list)
    respondents: Annotated[
        bool, Option("Each row is one survey respondent. Giving `covariates` implies it.")
    ] = False
    min_respondents: Annotated[
        int, Option("The fewest answers for a provider's mean on an item. Fewer is a gap.", 2)
    ] = 10
    factors: Annotated[
        int | None, Option("The number of factors. Left out, parallel analysis chooses it.", 1)
    ] = None
    not_reported: Annotated[
        list[str],
        Option("Phrases that mean the provider withheld a measure, besides NR and 'Not reported'."),
    ] = field(default_factory=list)
    families: Annotated[
        dict[str, list[str]],
        Role(
            "Measures that share one non-reporting flag, as NAME=MEASURE. Default: composites.",
            means="measure",
        ),
    ] = field(default_factory=dict)
    max_missing: Annotated[
        float, Option("Leave out a measure that more than this share of providers lack.", 0, 1)
    ] = 0.35
    complete_only: Annotated[
        bool, Option("Score only the providers that have every measure, and impute nothing.")
    ] = False
    imputations: Annotated[int, Option("How many times to fill the gaps.", 2, 1000)] = 20
    weighting: Annotated[
        Weighting, Option("How to weight the measures. The default gives each the same say.")
    ] = "provider_sd"
    weights: Annotated[
        dict[str, float],
        Option("Each measure's say in its score, as MEASURE=NUMBER, in place of `weighting`."),
    ] = field(default_factory=dict)
    overall: Annotated[
        dict[str, float],
        Option("Add an overall score, with each composite's say in it, as COMPOSITE=NUMBER."),
    ] = field(default_factory=dict)
    min_measures: Annotated[
        int | None,
        Option("The fewest measures for a composite to count towards an overall score.", 1),
    ] = None
    error: Annotated[
        Literal["sampling", "measurement"],
        Option("What intervals allow for besides gaps. Measurement error needs no sample sizes."),
    ] = "sampling"
    shares: Annotated[
        list[float],
        Option("The tiers that test the weights, as shares, best first. Left out, fifths."),
    ] = field(default_factory=list)
    scale: Annotated[
        Literal["auto", "percent", "standard"],
        Option("Scores from 0 to 100, or in standard deviations. Auto gives percentages 0 to 100."),
    ] = "auto"
    precision_ratio: Annotated[
        float,
        Option("A score is precise if providers vary this many times its error variance.", 1),
    ] = 6
    hide_imprecise: Annotated[
        bool, Option("Give no score where it is too imprecise or mostly imputed.")
    ] = False
    penalty: Annotated[
        float | None,
        Option("Also score with each withheld measure lowered by this many SDs, as a check.", 0, 5),
    ] = None
