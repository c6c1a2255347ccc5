"""AGREEMENT, declared."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from provstat.analyses.lottery import Lottery
from provstat.declaration import About, Analysis, Role


@dataclass(frozen=True, kw_only=True)
class Agreement(Analysis):
    """Do two indicators, or two rankings, put providers in the same order?

    Kendall's tau-a is the chance that they agree on which of two providers is higher, less the
    chance that they disagree. A cross-table of fifths shows who moves, and how far.
    """

    about: ClassVar[About] = About(
        title="Agreement between indicators",
        citation=Lottery.about.citation,
        formula=("provider", "indicators", "lower"),
        shows="pairs",
        tables=("pairs", "providers", "quintiles"),
        icon="ChartTypeLineInsertGallery",
    )

    indicators: Annotated[
        list[str],
        Role(
            "Two or more columns of scores, ranks or ratings, with a row per provider.",
            means="value",
        ),
    ] = field(default_factory=list)
    lower: Annotated[
        list[str],
        Role("Indicators that run the other way, such as ranks, and are reversed.", means="value"),
    ] = field(default_factory=list)
