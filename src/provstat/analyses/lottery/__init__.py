"""LOTTERY and COMPQUAL, declared."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from provstat.declaration import About, Analysis, Example, File, KnownAnswer, Option, Role
from provstat.results.fields import Better

if TYPE_CHECKING:
    from provstat.tables import Table


@dataclass(frozen=True, kw_only=True)
class Lottery(Analysis):
    """How much does it matter which provider a patient goes to?

    Take a patient from each of two providers. The lottery index is the average gap between the
    chance that the first does better and the chance that the second does: 0 where providers are
    alike, 1 where they do not overlap. It uses only the order of the ratings or scores.
    """

    about: ClassVar[About] = About(
        title="Lottery index",
        citation="Allanson P, Cookson R (2022). Comparing healthcare quality: a common framework "
        "for both ordinal and cardinal data with an application to primary care variation in "
        "England. Health Economics.",
        formula=("provider", "levels", "score", "weight", "group"),
        or_by_position=("levels", "score"),
        shows="lottery",
        safe_figures=(
            *("lottery", "lottery_within_groups", "lottery_between_groups", "lottery_by_chance"),
            *("lottery_without_noise", "compqual_sd"),
        ),
        tables=(
            *("providers", "groups", "indicators", "scorings", "indices", "unmatched_areas"),
            *("agreement", "change", "pairwise", "coefficients"),
        ),
        icon="ChartTypeBarInsertGallery",
    )

    levels: Annotated[
        list[str],
        Role(
            "One column per category, holding counts or shares. With no levels and no score, "
            "every other column.",
            guess=r"^\W*((very|fairly|strongly|extremely) )?(good|poor|(dis)?agree|(dis)?satisfied"
            r"|(un)?likely|neither.*|excellent|fair|outstanding|inadequate|requires improvement"
            r"|always|usually|sometimes|never)\W*$",
            holds="numbers",
            means="count",
        ),
    ] = field(default_factory=list)
    score: Annotated[
        list[str],
        Role(
            "A column of numbers or text ratings, with a row per patient or practice. Several, or "
            "one beside levels, are compared on the rows that have them all.",
            guess=r"satisfaction|latest.rating$|^(overall )?(rating|score)$",
            means="value",
        ),
    ] = field(default_factory=list)
    weight: Annotated[
        str | None,
        Role(
            "With levels, each provider's population. With a score, each row's weight.",
            guess=r"^weight$|list.size|^(number of )?registered.patients",
            holds="numbers",
            means="count",
        ),
    ] = None
    group: Annotated[
        str | None,
        Role(
            "The area or system of each provider, to compare within and between groups.",
            guess=r"^(region|state|group)$",
            holds="ids",
        ),
    ] = None
    responses: Annotated[
        str | None,
        Role(
            "How many people answered: beside shares, or beside each score that they gave.",
            guess=r"^(total |number of )?(responses|respondents)$",
            holds="numbers",
            means="count",
        ),
    ] = None
    covariates: Annotated[
        list[str],
        Role("Case mix to standardise for, such as age bands or deprivation.", means="covariate"),
    ] = field(default_factory=list)
    group_weight: Annotated[
        str | None,
        Role("Each group's whole population, to make up for providers that are not in the table."),
    ] = None
    stratum: Annotated[
        list[str], Role("Bands of patients, such as age and sex, to standardise for directly.")
    ] = field(default_factory=list)
    period: Annotated[
        str | None, Role("Two periods, to test the change in the index.", means="stratum")
    ] = None
    better: Annotated[
        Better | None,
        Option("higher if larger values or later columns are better; lower if they are worse."),
    ] = None
    higher: Annotated[list[str], Option("Of several scores, those where higher is better.")] = (
        field(default_factory=list)
    )
    lower: Annotated[list[str], Option("Of several scores, those where lower is better.")] = field(
        default_factory=list
    )
    order: Annotated[list[str], Option("The ratings or level columns, worst first.")] = field(
        default_factory=list
    )
    bootstrap: Annotated[
        int, Option("Replicates for standard errors and rank intervals, such as 200.", 0, 100_000)
    ] = 0
    chance_test: Annotated[
        int, Option("Simulations for a test against chance, such as 999. 0 for none.", 0, 100_000)
    ] = 0
    good_from: Annotated[
        str | None, Option("The worst level that counts as good, to show what that cut loses.")
    ] = None
    collapse: Annotated[
        list[float],
        Option("Also collapse the scale into categories with these shares, worst first.", 0),
    ] = field(default_factory=list)
    scorings: Annotated[
        int, Option("Other points to try for a ranking by mean score, such as 1000.", 0, 100_000)
    ] = 0
    points: Annotated[
        list[float], Option("Each rating's points in that mean, worst first. Else 1, 2, 3...")
    ] = field(default_factory=list)
    model: Annotated[
        Literal["linear", "probit", "both"], Option("The regression used to standardise.")
    ] = "linear"
    step: Annotated[
        float | None,
        Option("Round a numeric score to this step to standardise it. Chosen if left out.", 1e-12),
    ] = None
    values: Annotated[
        Literal["counts", "shares"] | None,
        Option("What the levels hold. Rows that sum to 1 or 100 are taken for shares."),
    ] = None
    pool: Annotated[bool, Option("Add together the rows of levels that share a provider.")] = False
    reweight_groups: Annotated[
        bool, Option("Keep the weight of providers that have no result in their group's weight.")
    ] = False
    pairs: Annotated[
        list[str],
        Option("Providers to compare in pairs. All of them, where there are 20 or fewer."),
    ] = field(default_factory=list)
    map: Annotated[
        object, File("A GeoJSON file of the groups' or providers' areas, to draw maps.")
    ] = None

    def completed(self, table: "Table") -> Self:
        from provstat.analyses.lottery.reading.survey import implied_roles

        return replace(self, **implied_roles(table, self))

    def count_columns(self, table: "Table", declared: list[str]) -> list[str]:
        from provstat.inputs.levels import LevelColumns, hold_shares

        if self.levels and hold_shares(table, LevelColumns.of(table, self.levels), self.values):
            return [each for each in declared if each not in map(table.header, self.levels)]
        return declared


@dataclass(frozen=True, kw_only=True)
class Compqual(Lottery):
    """Which providers do better or worse, without averaging the ratings?

    A provider's comparative quality index is the chance that one of its patients does better than
    a patient from anywhere, less the chance that they do worse. It runs from −1 to 1, and its
    weighted mean is 0.
    """

    about: ClassVar[About] = replace(
        Lottery.about, title="Comparative quality", shows="providers", icon="SortDescendingExcel"
    )

    @classmethod
    def example(cls) -> Example:
        from provstat.analyses.lottery.example import ratings_example

        return ratings_example()

    @classmethod
    def known_answer(cls) -> KnownAnswer:
        from provstat.analyses.lottery.example import known_quality

        return known_quality()
