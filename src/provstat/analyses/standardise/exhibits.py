"""The tables of providers, and of the strata or risk model behind them."""

import numpy as np
import pandas as pd

from provstat.analyses.standardise.fitting import Fit
from provstat.analyses.standardise.regression import Regression
from provstat.methods.arrays import ratio
from provstat.methods.intervals import normal_interval, two_sided_p
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import NUMBER, P_VALUE, PEOPLE, SHARE, Field, number

_OBSERVED, _EXPECTED = Field("Events", PEOPLE), Field("Expected events", number(1))


def tables(fit: Fit) -> dict[str, Exhibit]:
    if fit.regression is None:
        return {"providers": _providers(fit), "strata": _strata(fit)}
    return {
        "providers": _providers(fit),
        "coefficients": _coefficients(fit, fit.regression),
        "calibration": _calibration(fit, fit.regression),
    }


def _size(fit: Fit) -> tuple[str, Field]:
    if fit.is_share:
        return "total", Field("Patients", PEOPLE)
    return "exposure", Field("Population or time at risk", NUMBER)


def _rate(fit: Fit, label: str) -> Field:
    units = fit.data.units
    return Field(label + f" per {units.per:,.12g}" * (units.per != 1), units.quantity)


def _providers(fit: Fit) -> Exhibit:
    rate, ratios, (size, size_field) = fit.rate, fit.ratio, _size(fit)
    crude = ratio(fit.observed, fit.sizes, np.nan) * rate.units.per
    kind = "Directly" if fit.data.standard else "Indirectly"
    columns: Columns = {
        "rate": (rate.values, _rate(fit, f"{kind} standardised rate")),
        "low": (rate.low, Field("Rate's 95% interval from", fit.data.units.quantity)),
        "high": (rate.high, Field("Rate's 95% interval to", fit.data.units.quantity)),
        "observed": (fit.observed, _OBSERVED),
        "expected": (fit.expected, _EXPECTED),
        "ratio": (ratios.values, Field("Observed / expected", number(2))),
        "ratio_low": (ratios.low, Field("Ratio's 95% interval from", number(2))),
        "ratio_high": (ratios.high, Field("Ratio's 95% interval to", number(2))),
        "crude_rate": (crude, _rate(fit, "Crude rate")),
        size: (fit.sizes, size_field),
    }
    caption = (
        "A verdict needs a difference beyond the 99.8% limits of chance, so a provider can be "
        "similar although its 95% interval misses the benchmark."
    )
    return exhibit("Providers", pd.Index(fit.data.providers, name="provider"), columns, caption)


def _strata(fit: Fit) -> Exhibit:
    data, (size, size_field) = fit.data, _size(fit)
    events, sizes, expected = (
        np.bincount(data.strata.codes, each)
        for each in (data.counts.least, data.counts.size, fit.risks * data.counts.size)
    )
    rates = ratio(events.astype(float), sizes, np.nan) * data.units.per
    columns: Columns = {
        "observed": (events, _OBSERVED),
        size: (sizes, size_field),
        "rate": (rates, _rate(fit, "Rate")),
    }
    if data.external is not None:
        columns["expected"] = expected, _EXPECTED
    if data.standard:
        columns["weight"] = data.standard.weights, Field("Share of the standard", SHARE)
    index = pd.Index(data.strata.names, name="stratum")
    return exhibit("Strata", index, columns, "All providers together.")


def _coefficients(fit: Fit, regression: Regression) -> Exhibit:
    model = regression.model
    values, errors = np.append(model.intercept, model.coefficients), np.append(np.nan, model.errors)
    with np.errstate(over="ignore"):
        low, high = map(np.exp, normal_interval(values, errors))
        ratios = np.append(np.nan, np.exp(model.coefficients))
    columns: Columns = {
        "against": (["", *regression.references], Field("Compared with")),
        "ratio": (ratios, Field("Odds ratio" if fit.is_share else "Rate ratio", number(3))),
        "low": (low, Field("95% interval from", number(3))),
        "high": (high, Field("95% interval to", number(3))),
        "coefficient": (values, Field("Coefficient", number(4))),
        "standard_error": (errors, Field("Standard error", number(4))),
        "p_value": (two_sided_p(values / errors), Field("P-value", P_VALUE)),
    }
    index = pd.Index(["Intercept", *regression.terms], name="term")
    return exhibit("Risk model", index, columns, "Each effect is measured within providers.")


def _calibration(fit: Fit, regression: Regression) -> Exhibit:
    groups, (size, size_field) = regression.performance, _size(fit)
    columns: Columns = {
        size: (groups.sizes, size_field),
        "observed": (groups.observed, _OBSERVED),
        "expected": (groups.expected, _EXPECTED),
    }
    index = pd.RangeIndex(1, len(groups.sizes) + 1, name="risk_group")
    return exhibit(
        "Calibration", index, columns, "Tenths of risk, lowest first. Ties stay together."
    )
