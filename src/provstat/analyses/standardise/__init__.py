"""STANDARDISE: providers' rates with age and other case mix allowed for."""

from dataclasses import dataclass, field
from typing import Annotated

from provstat.declaration import About, Analysis, Option, Role
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.results.fields import Better

_SHARED = {name: each.kind for name, each in IndicatorAnalysis.parameters().items()}


@dataclass(frozen=True, kw_only=True)
class Standardise(Analysis):
    """How do providers' rates compare once age and case mix are allowed for?

    Gives directly or indirectly standardised rates from counts by age band, or expected events
    from a risk model of patients, and says who differs by more than chance.
    """

    about = About(
        title="Standardised rates",
        citation=(
            "Dobson AJ, Kuulasmaa K, Eberle E, Scherer J (1991). Confidence intervals for weighted "
            "sums of Poisson parameters. Statistics in Medicine 10(3):457-462."
        ),
        formula=("provider", "stratum", "events", "exposure"),
        shows="providers",
        safe_figures=("rate", "crude_rate", "c_statistic"),
        tables=("providers", "coefficients", "strata", "calibration"),
        icon="PercentStyle",
    )

    provider: Annotated[str, _SHARED["provider"]] = field()
    # Not `means="stratum"`, which is for rows that are never added together.
    stratum: Annotated[
        list[str],
        Role("The columns to standardise for, such as age band and sex.", guess=r"^age|^sex$"),
    ] = field(default_factory=list)
    events: Annotated[str, _SHARED["events"]] = field()
    exposure: Annotated[str | None, _SHARED["exposure"]] = None
    total: Annotated[str | None, _SHARED["total"]] = None
    standard: Annotated[
        str | None,
        Option(
            "For direct standardisation: esp2013, who, us2000, or a column of standard "
            "populations. If left out, it is indirect."
        ),
    ] = None
    expected_rate: Annotated[
        str | None,
        Role(
            "External rates to compare with, for each row's stratum, in the units of `per`.",
            means="value",
        ),
    ] = None
    covariates: Annotated[
        list[str], Role("Case-mix columns for a risk model.", means="covariate")
    ] = field(default_factory=list)
    per: Annotated[
        float | None,
        Option("Show rates per this many. If left out, 100000 of exposure, or a percentage.", 1e-9),
    ] = None
    better: Annotated[Better | None, _SHARED["better"]] = None
    event: Annotated[str | None, _SHARED["event"]] = None
    pool: Annotated[
        bool, Option("Add up a provider's rows in the same stratum, such as several years.")
    ] = False
