"""The summary."""

import numpy as np
from scipy.special import chdtrc

from provstat.analyses.dominance.fitting import (
    DOMINANT,
    DOMINATED,
    INCOMPLETE,
    NON_COMPARABLE,
    Assessment,
)
from provstat.results.fields import COUNT, P_VALUE, PEOPLE, Figure, number


def figures(found: Assessment) -> dict[str, Figure]:
    dataset, fit = found.dataset, found.fit
    summary = {
        "dominant": Figure(
            found.count(DOMINANT), "Better on every outcome (dominant)", COUNT, headline=True
        ),
        "dominated": Figure(
            found.count(DOMINATED), "Worse on every outcome (dominated)", COUNT, headline=True
        ),
        "non_comparable": Figure(
            found.count(NON_COMPARABLE), "Mixed, or too close to call", COUNT, headline=True
        ),
        "dominant_cautious": Figure(
            found.count_cautious(DOMINANT), "Dominant by the cautious chances", COUNT
        ),
        "dominated_cautious": Figure(
            found.count_cautious(DOMINATED), "Dominated by the cautious chances", COUNT
        ),
        "incomplete": Figure(found.count(INCOMPLETE), "Providers that lack an outcome", COUNT),
        "provider_count": Figure(len(dataset.providers), "Providers", COUNT),
    }
    if dataset.patients is not None:
        summary["patients"] = Figure(len(dataset.table), "Patients", PEOPLE)
    summary["log_likelihood"] = Figure(fit.log_likelihood, "Log-likelihood", number(2))
    statistic, degrees = fit.hausman
    if degrees:
        label = f"Hausman test of random effects: chi-squared on {degrees} degrees of freedom"
        summary["hausman_chi_squared"] = Figure(statistic, label, number(2))
        summary["hausman_p_value"] = Figure(chdtrc(degrees, statistic), "Hausman p-value", P_VALUE)
    if dataset.choice:
        residuals = np.zeros_like(fit.uses)
        residuals[:, -1] = True
        statistic, degrees = fit.wald(residuals), len(residuals)
        label = f"Joint test of the choice residuals: chi-squared on {degrees} degrees of freedom"
        summary["selection_chi_squared"] = Figure(statistic, label, number(2))
        summary["selection_p_value"] = Figure(chdtrc(degrees, statistic), "Its p-value", P_VALUE)
    return summary
