"""FUNNEL: which providers lie further from the average than chance allows."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from provstat.declaration import About, Option
from provstat.inputs.indicator import FORMULA_ROLES, IndicatorAnalysis


@dataclass(frozen=True, kw_only=True)
class Funnel(IndicatorAnalysis):
    """Which providers lie further from the average than chance allows?

    Draws funnel plots with exact 95% and 99.8% limits, with and without an allowance for
    overdispersion, and lists the providers outside them.
    """

    about = About(
        title="Funnel plot",
        citation=(
            "Spiegelhalter DJ (2005). Funnel plots for comparing institutional performance. "
            "Statistics in Medicine 24(8):1185-1202."
        ),
        formula=FORMULA_ROLES,
        shows="providers",
        safe_figures=("target", "phi", "tau"),
        tables=("providers", "outliers", "limits"),
        icon="Filter",
    )

    target: Annotated[
        float | None,
        Option(
            "The centre of the funnel, in the units shown (0.05 for 5%). If left out, the data's "
            "own national row, or else the average."
        ),
    ] = None
    intervals: Annotated[
        Literal["usual", "exact"],
        Option(
            "Intervals for counts. The usual are Wilson's for proportions and Byar's for rates."
        ),
    ] = "usual"
    winsorise: Annotated[
        float,
        Option("The share of providers at each end winsorised to measure overdispersion.", 0, 0.25),
    ] = 0.1
    limits: Annotated[
        list[float], Option("The levels of the limits: 95 and 99.8 if left out.", 50, 99.9999)
    ] = field(default_factory=list)
    method: Annotated[
        Literal["usual", "shmi"],
        Option("shmi gives the limits and bands of the NHS's hospital mortality indicator."),
    ] = "usual"
