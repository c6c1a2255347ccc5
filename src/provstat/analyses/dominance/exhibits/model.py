"""The tables about the model as a whole."""

from dataclasses import replace

import numpy as np
import pandas as pd

from provstat.analyses.dominance.descriptives import moments
from provstat.analyses.dominance.fitting import STATUSES, Assessment
from provstat.analyses.dominance.reading.dataset import Dataset, Outcome
from provstat.methods.arrays import Floats
from provstat.methods.complete_cases import error_factors
from provstat.methods.dominance.fitting.choice import ChoiceFit
from provstat.methods.dominance.inference.probabilities import confidence_box
from provstat.methods.dominance.model.estimates import Covariance
from provstat.methods.intervals import normal_interval, two_sided_p
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import COUNT, NUMBER, P_VALUE, PEOPLE, SHARE, Field, Quantity, number

_THRESHOLDS = (0.5, 0.8, 0.9, 0.99)
_PRECISE = number(4)


def outcomes(found: Assessment) -> Exhibit:
    dataset, fit = found.dataset, found.fit
    patient_sds = fit.within.sds if fit.within else np.full(len(dataset.outcomes), np.nan)
    patients = [np.nan if np.isnan(own).all() else np.nansum(own) for own in dataset.counts]
    columns: Columns = {
        "better": ([each.better for each in dataset.outcomes], Field("Better")),
        "scale": ([_scale(each) for each in dataset.outcomes], Field("Model's scale")),
        "provider_sd": (fit.between.sds, Field("SD between providers", number(3))),
        "patient_sd": (patient_sds, Field("SD between patients", number(3))),
        "average": (found.reported(found.cautious.average), Field("Average provider", number(3))),
        "benchmark": (found.benchmark, Field("Benchmark", number(3))),
        "providers": ((~dataset.lacking).sum(axis=1), Field("Providers", COUNT)),
        "patients": (patients, Field("Patients", PEOPLE)),
    }
    caption = "The SDs are on the model's scale. The average and benchmark are means or rates."
    return exhibit("Outcomes", _index(dataset), columns, caption)


def levels(found: Assessment) -> dict[str, Covariance]:
    """Providers' results have no patient level."""
    both = {"provider": found.fit.between, "patient": found.fit.within}
    return {level: covariance for level, covariance in both.items() if covariance}


def square_correlations(dataset: Dataset, covariance: Covariance, level: str) -> Exhibit:
    names = dataset.names.outcomes
    columns: Columns = {
        name: (own, Field(name, number(2)))
        for name, own in zip(names, _estimated(covariance).T, strict=True)
    }
    caption = "Signs are as in the data, whichever way is better."
    return exhibit(
        f"Correlations at {level} level", _index(dataset), columns, caption, shaded=names
    )


def correlations(found: Assessment) -> Exhibit:
    names = np.array(found.dataset.names.outcomes, dtype=object)
    first, second = np.triu_indices(len(names), 1)
    parts = levels(found)
    values = [
        np.array([_estimated(each), *each.tests(len(found.dataset.providers))])[:, first, second]
        for each in parts.values()
    ]
    columns: Columns = {
        "level": (np.repeat(list(parts), len(first)), Field("Level")),
        "outcome": (np.tile(names[first], len(parts)), Field("Outcome")),
        "other": (np.tile(names[second], len(parts)), Field("With")),
        **_tested(np.hstack(values), _PRECISE),
    }
    caption = "Standard errors are robust (Huber-White), and clustered by provider."
    return exhibit("Correlations and their precision", None, columns, caption)


def coefficients(found: Assessment) -> Exhibit:
    dataset, fit = found.dataset, found.fit
    outcome, term = np.nonzero(fit.uses)
    factors = [error_factors(dataset.imputed, dataset.terms, k) for k in range(len(fit.uses))]
    errors = (fit.coefficient_errors * factors)[fit.uses]
    columns: Columns = {
        "outcome": ([dataset.names.outcomes[k] for k in outcome], Field("Outcome")),
        "term": ([dataset.terms[place] for place in term], Field("Term")),
        **_tested(_wald(fit.coefficients[fit.uses], errors), _PRECISE),
    }
    caption = (
        "On the model's scales. Terms are centred, so the intercept is for the average case mix. "
        "Each category is compared with the commonest."
    )
    return exhibit("Coefficients", None, columns, caption)


def choice(fit: ChoiceFit) -> Exhibit:
    terms = ["Distance", "Distance squared", "Distance cubed", "Nearest provider"]
    columns: Columns = {"term": (terms, Field("Term"))}
    columns |= _tested(_wald(fit.coefficients, fit.errors), NUMBER)
    caption = "A conditional logit. Distances from latitude and longitude are in kilometres."
    return exhibit("Patients' choice of provider", None, columns, caption)


def approaches(found: Assessment) -> Exhibit:
    """The paper's table 4, and the same with the cautious chances."""
    rules = {
        "univariate": lambda level: confidence_box(found.univariate_leads, level),
        "intermediate": lambda level: confidence_box(found.leads, level),
        "full": found.paper.reaching,
        "cautious": found.cautious.chances.reaching,
    }
    thresholds = pd.Index(sorted({*_THRESHOLDS, found.threshold}), name="threshold")
    columns: Columns = {}
    for name, rule in rules.items():
        counts = (np.array([rule(level) for level in thresholds]) & found.complete).sum(axis=-1)
        for status, own in zip(STATUSES[:2], counts.T, strict=True):
            columns[f"{name}_{status}"] = (own, Field(f"{name.capitalize()}: {status}", COUNT))
    caption = (
        "Univariate fits and tests each outcome alone, intermediate fits them together but tests "
        "each alone (both with Bonferroni's correction), and full does both together."
    )
    if found.criteria.bounded:
        caption += " Only full and cautious allow trade-offs."
    table = exhibit("Providers picked out by each approach", thresholds, columns, caption)
    threshold = Field("Probability threshold", SHARE)
    return replace(table, fields={**table.fields, "threshold": threshold})


def characteristics(found: Assessment, described: dict[str, Floats]) -> Exhibit:
    """The paper's table 3."""
    status = found.status
    columns: Columns = {}
    for group in STATUSES[:3]:
        key, label = group.replace("-", "_"), group.capitalize()
        counts, means, sds = zip(
            *(moments(x[status == group]) for x in described.values()), strict=True
        )
        columns[f"{key}_providers"] = (counts, Field(f"{label}: providers", COUNT))
        columns[f"{key}_mean"] = (means, Field(f"{label}: mean", number(2)))
        columns[f"{key}_sd"] = (sds, Field(f"{label}: SD", number(2)))
    caption = "Each provider counts once. A category's mean is its share. These are associations."
    index = pd.Index(list(described), name="characteristic")
    return exhibit("Characteristics of each group", index, columns, caption)


def _wald(estimates: Floats, errors: Floats) -> Floats:
    low, high = normal_interval(estimates, errors)
    return np.array([estimates, errors, low, high, two_sided_p(estimates / errors)])


def _tested(values: Floats, quantity: Quantity) -> Columns:
    estimates, errors, low, high, p_values = values
    return {
        "estimate": (estimates, Field("Estimate", quantity)),
        "se": (errors, Field("Standard error", quantity)),
        "low": (low, Field("95% low", quantity)),
        "high": (high, Field("95% high", quantity)),
        "p_value": (p_values, Field("p-value", P_VALUE)),
    }


def _estimated(covariance: Covariance) -> Floats:
    """The correlations, with NaN for a pair that no patient has both of."""
    correlations = covariance.correlations.round(12)
    return np.where((correlations == 0) & np.isnan(covariance.errors), np.nan, correlations)


def _scale(outcome: Outcome) -> str:
    if outcome.kind or outcome.log_offset is not None:
        return "logarithm"
    return "probit" if outcome.binary else "as given"


def _index(dataset: Dataset) -> pd.Index:
    return pd.Index(dataset.names.outcomes, name="outcome")
