import numpy as np
import pytest

from provstat.methods import count_intervals
from provstat.methods.funnel.limits import Funnel
from provstat.methods.midrange.count_model import fit_counts
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.normal_model import Measurements, fit_measurements
from provstat.methods.midrange.periods import Period, true_correlation

COUNT_CASES = [
    "proportions",
    "rates",
    "rare_events_huge_exposures",
    "rare_proportions",
    "zero_variance_proportions",
    "zero_variance_rates",
    "large_variance_proportions",
    "large_variance_rates",
    "very_large_proportions",
    "very_large_rates",
    "five_providers",
    "patients_with_covariates",
    "strata_with_covariates",
    "providers_with_covariates",
]
SCORE_CASES = ["scores", "scores_with_covariates", "zero_variance_scores", "large_variance_scores"]


def close(expected):
    return pytest.approx(expected, abs=1e-4)


def columns(data):
    return {name: np.array(values, dtype=float) for name, values in data.items()}


def fitted(link, data):
    provider = data["provider"].astype(int) - 1
    terms = [values for name, values in data.items() if name.startswith("x")]
    covariates = np.reshape(terms, (-1, len(provider))).T
    if link == "identity":
        rows = Measurements(provider, covariates, link, data["score"], data.get("error"))
        return rows, fit_measurements(rows)
    rows = Counts(provider, covariates, link, data["events"], data["events"], data["size"])
    return rows, fit_counts(rows, restricted=False)


@pytest.mark.parametrize("name", [*COUNT_CASES, *SCORE_CASES, "estimates"])
def test_fit_matches_r(reference, name):
    case = reference["models"][name]
    _, fit = fitted(case["link"], columns(case["data"]))
    assert fit.sd == close(case["sd"])
    assert fit.coefficients == close(case["coefficients"])
    assert [fit.sd_low, fit.sd_high] == close(case["interval"])
    assert fit.effects == close(case["effects"])
    # The saved figures have ten digits, and the largest statistics run to millions.
    assert fit.likelihood_ratio == pytest.approx(case["likelihood_ratio"], abs=1e-4, rel=1e-9)
    for extra in {"errors", "patient_sd", "coefficient_errors"} & set(case):
        assert getattr(fit, extra) == close(case[extra])


def both_periods(reference, link):
    data = columns(reference["periods"]["data"])
    halves = [{name: each[data["period"] == k] for name, each in data.items()} for k in (1, 2)]
    return [Period(*fitted(link, half), np.arange(50)) for half in halves]


def test_true_correlation_of_counts_matches_lme4(reference):
    estimate, _, _ = true_correlation(*both_periods(reference, "logit"))
    assert estimate == close(reference["periods"]["counts"])


def test_true_correlation_of_estimates_and_its_interval_match_metafor(reference):
    found = true_correlation(*both_periods(reference, "identity"), restricted=False)
    assert found == close(reference["periods"]["estimates"])


def test_phi_without_winsorising_gives_dersimonian_and_lairds_variance(reference):
    case = reference["models"]["estimates"]
    data = columns(case["data"])
    precision = data["error"] ** -2
    funnel = Funnel("normal", np.average(data["score"], weights=precision))
    found = funnel.overdispersion(data["score"], precision, winsorise=0)
    excess = len(precision) * (found.phi - 1) + 1
    weight = precision.sum() - precision @ precision / precision.sum()
    assert excess / weight == pytest.approx(case["moment_variance"])


def test_count_intervals_match_r(reference):
    case = reference["intervals"]
    events, total = np.array(case["events"], dtype=float), np.full(7, 50.0)
    for name, found in {
        "wilson": count_intervals.wilson_interval(events, total),
        "binomial": count_intervals.exact_binomial_interval(events, total),
        "poisson": count_intervals.exact_poisson_interval(events),
    }.items():
        np.testing.assert_allclose(found, case[name], atol=1e-7)
    byar, exact = np.array(count_intervals.byar_interval(events)), np.array(case["poisson"])
    np.testing.assert_allclose(byar[:, :4], exact[:, :4], atol=1e-7)
    np.testing.assert_allclose(byar[:, 4:], exact[:, 4:], rtol=2e-3)
