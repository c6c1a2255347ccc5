"""The tables about the model as a whole."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from provstat.analyses.dominance.assessment import STATUSES, Assessment
from provstat.analyses.dominance.study import Outcome, Study, provider_means
from provstat.methods.arrays import Floats
from provstat.methods.dominance.choice import ChoiceFit
from provstat.methods.dominance.estimates import Covariance
from provstat.methods.dominance.probabilities import confidence_box
from provstat.methods.intervals import normal_interval, two_sided_p
from provstat.results.exhibits import Exhibit
from provstat.results.fields import COUNT, NUMBER, P_VALUE, PEOPLE, SHARE, Field, number
from provstat.tables import limits

_THRESHOLDS = (0.5, 0.8, 0.9, 0.99)
_PRECISE = number(4)
_TESTED = {
    "estimate": Field("Estimate", _PRECISE),
    "se": Field("Standard error", _PRECISE),
    "low": Field("95% low", _PRECISE),
    "high": Field("95% high", _PRECISE),
    "p_value": Field("p-value", P_VALUE),
}


def outcomes(found: Assessment) -> Exhibit:
    study, fit = found.study, found.fit
    count = len(study.outcomes)
    columns = {
        "better": ["higher" if each.higher_is_better else "lower" for each in study.outcomes],
        "scale": [_scale(each) for each in study.outcomes],
        "provider_sd": fit.between.sds,
        "patient_sd": fit.within.sds if fit.within else np.full(count, np.nan),
        "average": found.reported(np.zeros(count)),
        "benchmark": found.reported(found.benchmark),
        "providers": (~np.isnan(study.observed)).sum(axis=1),
        "patients": [pd.Series(own).sum(min_count=1) for own in study.counts],
    }
    fields = {
        "outcome": Field("Outcome"),
        "better": Field("Better"),
        "scale": Field("Model's scale"),
        "provider_sd": Field("SD between providers", number(3)),
        "patient_sd": Field("SD between patients", number(3)),
        "average": Field("Average provider", number(3)),
        "benchmark": Field("Benchmark", number(3)),
        "providers": Field("Providers", COUNT),
        "patients": Field("Patients", PEOPLE),
    }
    caption = "The SDs are on the model's scale. The average and benchmark are means or rates."
    return Exhibit("Outcomes", pd.DataFrame(columns, index=_index(study)), fields, caption)


def square_correlations(study: Study, covariance: Covariance, level: str) -> Exhibit:
    names = study.names.outcomes
    frame = pd.DataFrame(_estimated(covariance), index=_index(study), columns=names)
    fields = {"outcome": Field("Outcome")} | {name: Field(name, number(2)) for name in names}
    caption = "Signs are as in the data, whichever way is better."
    return Exhibit(f"Correlations at {level} level", frame, fields, caption, shaded=names)


def correlations(found: Assessment) -> Exhibit:
    names = np.array(found.study.names.outcomes, dtype=object)
    first, second = np.triu_indices(len(names), 1)
    frames = []
    for level, covariance in (("provider", found.fit.between), ("patient", found.fit.within)):
        if covariance:
            tests = covariance.tests(len(found.study.providers))
            own = dict(zip(_TESTED, (_estimated(covariance), *tests), strict=True))
            columns = {"level": level, "outcome": names[first], "other": names[second]}
            frames.append(
                pd.DataFrame(columns | {name: each[first, second] for name, each in own.items()})
            )
    fields = {"level": Field("Level"), "outcome": Field("Outcome"), "other": Field("With")}
    caption = "Standard errors are robust (Huber-White), and clustered by provider."
    frame = pd.concat(frames, ignore_index=True)
    return Exhibit("Correlations and their precision", frame, fields | _TESTED, caption)


def coefficients(found: Assessment) -> Exhibit:
    study, fit = found.study, found.fit
    outcome, term = np.nonzero(fit.uses)
    columns = {
        "outcome": [study.names.outcomes[k] for k in outcome],
        "term": [study.terms[place] for place in term],
        **_tested(fit.coefficients[fit.uses], fit.coefficient_errors[fit.uses]),
    }
    fields = {"outcome": Field("Outcome"), "term": Field("Term")} | _TESTED
    caption = (
        "On the model's scales. Terms are centred, so the intercept is for the average case mix. "
        "Each category is compared with the commonest."
    )
    return Exhibit("Coefficients", pd.DataFrame(columns), fields, caption)


def choice(fit: ChoiceFit) -> Exhibit:
    terms = ["Distance", "Distance squared", "Distance cubed", "Nearest provider"]
    frame = pd.DataFrame({"term": terms, **_tested(fit.coefficients, fit.errors)})
    fields = {name: Field(field.label, NUMBER) for name, field in _TESTED.items()}
    fields |= {"term": Field("Term"), "p_value": _TESTED["p_value"]}
    caption = "A conditional logit. Distances from latitude and longitude are in kilometres."
    return Exhibit("Patients' choice of provider", frame, fields, caption)


def approaches(found: Assessment) -> Exhibit:
    """The paper's table 4, and the same with the cautious chances."""
    rules = {
        "univariate": lambda level: confidence_box(found.separate_leads, level),
        "intermediate": lambda level: confidence_box(found.leads, level),
        "full": found.chances.reaching,
        "cautious": found.cautious.chances.reaching,
    }
    levels = sorted({*_THRESHOLDS, found.threshold})
    columns, fields = {}, {"threshold": Field("Probability threshold", SHARE)}
    for name, rule in rules.items():
        counts = (np.array([rule(level) for level in levels]) & found.complete).sum(axis=-1)
        for status, own in zip(STATUSES[:2], counts.T, strict=True):
            columns[f"{name}_{status}"] = own
            fields[f"{name}_{status}"] = Field(f"{name.capitalize()}: {status}", COUNT)
    caption = (
        "Univariate fits and tests each outcome alone, intermediate fits them together but tests "
        "each alone (both with Bonferroni's correction), and full does both together."
    )
    if found.criteria.bounded:
        caption += " Only full and cautious allow the trade-offs in `worth`."
    frame = pd.DataFrame(columns, index=pd.Index(levels, name="threshold"))
    return Exhibit("Providers picked out by each approach", frame, fields, caption)


def describe_providers(study: Study, headers: Sequence[str]) -> dict[str, Floats]:
    """Each provider's mean of a numeric column, or its share in each category of another."""
    table = study.table
    values = {} if study.patients is None else {"Patients": study.patients}
    for header in map(table.header, headers):
        if table.is_categorical(header):
            ids = table.ids(header)
            remedy = "Group them, or leave the column out of `characteristics`."
            limits.refuse_over(limits.CATEGORIES, len(ids.names), f"values in '{header}'", remedy)
            for name in sorted(ids.names):
                shares = np.where(ids.gaps, np.nan, ids.codes == ids.names.index(name))
                values[f"{header}: {name}"] = provider_means(shares, study.provider)[1]
        else:
            values[header] = provider_means(table.numbers(header), study.provider)[1]
    return values


def characteristics(found: Assessment, described: dict[str, Floats]) -> Exhibit:
    """The paper's table 3."""
    providers, status = pd.DataFrame(described), found.status
    columns, fields = {}, {"characteristic": Field("Characteristic")}
    for group in STATUSES[:3]:
        own, key = providers[status == group], group.replace("-", "_")
        for name, label, values, format in (
            ("providers", "providers", own.count(), COUNT),
            ("mean", "mean", own.mean(), number(2)),
            ("sd", "SD", own.std(), number(2)),
        ):
            columns[f"{key}_{name}"] = values
            fields[f"{key}_{name}"] = Field(
                f"{group.capitalize()}: {label}", format, revealing=name != "providers"
            )
    caption = "Each provider counts once. A category's mean is its share. These are associations."
    frame = pd.DataFrame(columns).rename_axis("characteristic")
    return Exhibit("Characteristics of each group", frame, fields, caption)


def _tested(estimates: Floats, errors: Floats) -> dict[str, Floats]:
    low, high = normal_interval(estimates, errors)
    p_values = two_sided_p(estimates / errors)
    return {"estimate": estimates, "se": errors, "low": low, "high": high, "p_value": p_values}


def _estimated(covariance: Covariance) -> Floats:
    """The correlations, with NaN for a pair that no patient has both of."""
    correlations = covariance.correlations.round(12)
    return np.where((correlations == 0) & np.isnan(covariance.errors), np.nan, correlations)


def _scale(outcome: Outcome) -> str:
    return "probit" if outcome.binary else "as given" if outcome.log_offset is None else "logarithm"


def _index(study: Study) -> pd.Index:
    return pd.Index(study.names.outcomes, name="outcome")
