"""From the table to the findings."""

import numpy as np
from scipy.special import chdtrc

from provstat.analyses.dominance import Dominance, model_tables, provider_tables, wording
from provstat.analyses.dominance.assessment import (
    DOMINANT,
    DOMINATED,
    INCOMPLETE,
    NON_COMPARABLE,
    Assessment,
    assess,
)
from provstat.analyses.dominance.charts import charts
from provstat.analyses.dominance.criteria import read_criteria
from provstat.analyses.dominance.fitting import fit_study
from provstat.analyses.dominance.patient_input import read_patients
from provstat.analyses.dominance.provider_input import read_results
from provstat.analyses.dominance.study import Study, refuse_unjudgeable
from provstat.errors import InputError
from provstat.methods.arrays import Floats
from provstat.results.exhibits import Exhibit
from provstat.results.fields import COUNT, P_VALUE, PEOPLE, Figure, number
from provstat.results.findings import Findings
from provstat.tables import Table


def analyse(settings: Dominance, table: Table) -> Findings:
    # Every setting is checked before the fit, which is the slow part.
    study = _read(settings, table)
    refuse_unjudgeable(study)
    criteria = read_criteria(settings, study)
    compared = provider_tables.compared(settings, study)
    described = model_tables.describe_providers(study, settings.characteristics)

    found = assess(settings, study, criteria, fit_study(study))
    for caution in wording.cautions(found):
        table.note(caution)
    mine = [
        x for each in settings.highlight for x in provider_tables.place_of(settings, study, each)
    ]
    return Findings(
        verdict=wording.verdict(found),
        figures=_figures(found),
        exhibits=_exhibits(found, compared, described),
        measures=provider_tables.on_each_outcome(found),
        overall=[provider_tables.on_every_outcome(found)],
        rows_used=len(study.table),
        charts=charts(found, list(dict.fromkeys(mine + compared)), wording.adjustment(study)),
        method=list(wording.method(found)),
    )


def _read(settings: Dominance, table: Table) -> Study:
    if settings.provider is None:
        raise InputError("dominance needs `provider`: the column that identifies the provider.")
    if not settings.higher and not settings.lower:
        raise InputError(
            "dominance needs outcomes. Name those where more is better in `higher`, and those "
            "where less is better in `lower`."
        )
    by_provider = settings.standard_errors or settings.totals or settings.measure or settings.value
    return (read_results if by_provider else read_patients)(settings, table, settings.provider)


def _figures(found: Assessment) -> dict[str, Figure]:
    study, fit = found.study, found.fit
    figures = {
        "dominant": Figure(found.count(DOMINANT), "Dominant providers", COUNT, headline=True),
        "dominated": Figure(found.count(DOMINATED), "Dominated providers", COUNT, headline=True),
        "non_comparable": Figure(found.count(NON_COMPARABLE), "Neither", COUNT, headline=True),
        "dominant_cautious": Figure(
            found.count_confirmed(DOMINANT), "Still dominant by the cautious chances", COUNT
        ),
        "dominated_cautious": Figure(
            found.count_confirmed(DOMINATED), "Still dominated by the cautious chances", COUNT
        ),
        "incomplete": Figure(found.count(INCOMPLETE), "Providers that lack an outcome", COUNT),
        "provider_count": Figure(len(study.providers), "Providers", COUNT),
    }
    if study.patients is not None:
        figures["patients"] = Figure(len(study.table), "Patients", PEOPLE)
    figures["log_likelihood"] = Figure(fit.log_likelihood, "Log-likelihood", number(2))
    if study.choice:
        residuals = np.zeros_like(fit.uses)
        residuals[:, -1] = True
        statistic, degrees = fit.wald(residuals), len(residuals)
        label = f"Joint test of the choice residuals: chi-squared on {degrees} degrees of freedom"
        figures["selection_chi_squared"] = Figure(statistic, label, number(2))
        figures["selection_p_value"] = Figure(chdtrc(degrees, statistic), "Its p-value", P_VALUE)
    return figures


def _exhibits(
    found: Assessment, compared: list[int], described: dict[str, Floats]
) -> dict[str, Exhibit]:
    study, fit = found.study, found.fit
    exhibits = {
        "providers": provider_tables.providers(found),
        "profiles": provider_tables.profiles(found),
        "estimates": provider_tables.estimates(found),
    }
    if compared:
        exhibits["pairs"] = provider_tables.pairs(found, compared)
    if described:
        exhibits["characteristics"] = model_tables.characteristics(found, described)
    exhibits["approaches"] = model_tables.approaches(found)
    exhibits["outcomes"] = model_tables.outcomes(found)
    for level, covariance in (("provider", fit.between), ("patient", fit.within)):
        if covariance:
            square = model_tables.square_correlations(study, covariance, level)
            exhibits[f"{level}_correlation"] = square
    if len(study.outcomes) > 1:
        exhibits["correlations"] = model_tables.correlations(found)
    exhibits["coefficients"] = model_tables.coefficients(found)
    if study.choice:
        exhibits["choice"] = model_tables.choice(study.choice)
    exhibits["posteriors"] = provider_tables.posteriors(found)
    return exhibits
