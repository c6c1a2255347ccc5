"""TIERS: tiers or stars, with the chance that each is right."""

from dataclasses import dataclass, field
from typing import Annotated

from provstat.declaration import About, Option
from provstat.inputs.indicator import FORMULA_ROLES
from provstat.inputs.results import ResultsAnalysis

MOST_TIERS = 20


@dataclass(frozen=True, kw_only=True)
class Tiers(ResultsAnalysis):
    """Which tier does each provider belong in, and how often will that be wrong?

    Places providers by an indicator or another analysis's result, or by cost behind a quality gate.
    Gives each one's chance of truly being in each tier, and the share expected to be misplaced.
    """

    about = About(
        title="Tiers",
        citation=(
            "Adams JL, Mehrotra A, Thomas JW, McGlynn EA (2010). Physician cost profiling: "
            "reliability and risk of misclassification. New England Journal of Medicine "
            "362(11):1014-1021."
        ),
        formula=FORMULA_ROLES,
        shows="providers",
        tables=("providers", "tiers"),
        safe_figures=("misplaced", "misplaced_far"),
        icon="SortDialog",
    )

    cuts: Annotated[
        list[float], Option("The values that part the tiers, from the lowest up. 12% is 0.12.")
    ] = field(default_factory=list)
    shares: Annotated[
        list[float],
        Option("The share of providers in each tier, best first. If left out, 25, 50 and 25."),
    ] = field(default_factory=list)
    stars: Annotated[
        int | None,
        Option("Find this many tiers by k-means, as CMS does for hospital stars.", 2, MOST_TIERS),
    ] = None
    names: Annotated[list[str], Option("The tiers' names, best first.")] = field(
        default_factory=list
    )
    measure: Annotated[
        str | None, Option("Of several results, the measure to tier. Else the cost, or overall.")
    ] = None
    quality: Annotated[
        str | None, Option("Of several results, the measure on which providers must pass a gate.")
    ] = None
    gate: Annotated[
        float | None, Option("The worst quality that passes. If left out, its benchmark.")
    ] = None
    min_reliability: Annotated[
        float, Option("Give no tier where less of a provider's figure than this is real.", 0, 1)
    ] = 0.4
    shrunken: Annotated[
        bool, Option("The published estimates were shrunk already, as CMS's rates are.")
    ] = False
