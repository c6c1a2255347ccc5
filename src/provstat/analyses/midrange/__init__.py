"""MIDRANGE: how much of the variation between providers is real."""

from dataclasses import dataclass, field
from typing import Annotated

from provstat.declaration import About, Option, Role
from provstat.inputs.indicator import FORMULA_ROLES, IndicatorAnalysis


@dataclass(frozen=True, kw_only=True)
class Midrange(IndicatorAnalysis):
    """How much do providers really differ, once chance is removed?

    Fits a random-intercept model to counts, patients' scores or published estimates. Gives the
    range that holds 95% of providers' true values, and a shrunken estimate for each provider.
    """

    about = About(
        title="Real variation between providers",
        citation=(
            "Abel G, Elliott MN (2019). Identifying and quantifying variation between healthcare "
            "organisations and geographical regions: using mixed-effects models. "
            "BMJ Quality & Safety."
        ),
        formula=FORMULA_ROLES,
        shows="providers",
        safe_figures=(
            *("median", "low", "low_low", "low_high", "high", "high_low", "high_high"),
            *(
                "ratio",
                "ratio_low",
                "ratio_high",
                "share_real",
                "p_value",
                "sd",
                "sd_low",
                "sd_high",
            ),
        ),
        tables=("providers", "centiles", "chance", "coefficients", "periods"),
        icon="ChartTypeColumnInsertGallery",
    )

    period: Annotated[
        str | None,
        Role(
            "A column with two periods, to see how far providers' true values persist.",
            means="stratum",
        ),
    ] = None
    current: Annotated[
        str | None, Option("Which of the two periods to report on. The later one if left out.")
    ] = None
    centiles: Annotated[
        list[float],
        Option("Centiles to report. The outermost two bound the range: 2.5 and 97.5 if left out."),
    ] = field(default_factory=list)
