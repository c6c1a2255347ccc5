"""Whole fits, against brute force and R."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import log_ndtr, logsumexp
from statsmodels.tools.numdiff import approx_hess

from provstat.methods.dominance.fitting import choice, joint_fit, summary_fit
from provstat.methods.dominance.fitting.problem import prepare
from provstat.methods.dominance.inference import probabilities
from provstat.methods.dominance.model import effects, estimates, patients, regression
from provstat.methods.dominance.model.patients import Patients
from provstat.methods.dominance.model.regressors import Regressors

PAIRS = np.triu_indices(3, 1)


def fit(data):
    return joint_fit.fit(prepare(data))[0]


def of_events(events, terms, provider):
    uses = np.ones((1, len(terms)), dtype=bool)
    return Patients(events[None], np.array([True]), Regressors.of(terms), uses, provider)


def test_parameters_match_brute_force(small_fit, brute_force):
    within, between = small_fit.within, small_fit.between
    found = [
        *small_fit.coefficients[small_fit.uses],
        *(within.sds[0], *within.correlations[PAIRS]),
        *(*between.sds, *between.correlations[PAIRS]),
    ]
    expected, errors = (list(brute_force[key].values()) for key in ("estimate", "se_hessian"))
    assert (np.abs(np.subtract(found, expected)) / errors).max() < 0.05
    assert small_fit.log_likelihood == pytest.approx(brute_force["loglik"], abs=0.05)


def test_standard_errors_match_brute_force(small_fit, brute_force):
    hessian, robust = (list(brute_force[key].values()) for key in ("se_hessian", "se_sandwich"))
    errors = small_fit.coefficient_errors[small_fit.uses]
    assert errors == pytest.approx(hessian[:8], rel=0.01)
    assert small_fit.within.errors[PAIRS] == pytest.approx(robust[9:12], rel=0.1)
    assert small_fit.between.errors[PAIRS] == pytest.approx(robust[15:], rel=0.1)


def test_posteriors_and_probabilities_match_brute_force(small_fit, brute_force):
    def expected(key):
        return np.array([provider[key] for provider in brute_force["providers"]])

    posterior, sds = small_fit.posterior, np.sqrt(np.einsum("jkk->kj", expected("cov")))
    assert (np.abs(posterior.mean - expected("mean").T) / sds).max() < 0.02
    assert posterior.sds == pytest.approx(sds, rel=0.015)
    chances = probabilities.chances(posterior, np.eye(3))
    assert chances.dominant == pytest.approx(expected("p_gaussian_all_above_0"), abs=0.005)
    assert chances.dominated == pytest.approx(expected("p_gaussian_all_below_0"), abs=0.005)


def test_blocks_and_row_order_change_nothing(small, small_fit, random, monkeypatch):
    monkeypatch.setattr(patients, "_BLOCK_SIZE", 300)
    rows = random.permutation(len(small.provider))
    parts = small.outcomes[:, rows], small.binary, small.design[rows], small.uses
    problem = prepare(Patients(*parts, small.provider[rows]))
    assert len(problem.blocks) > 4
    found = joint_fit.fit(problem)[0]
    assert found.posterior.mean == pytest.approx(small_fit.posterior.mean, abs=1e-3)
    assert found.log_likelihood == pytest.approx(small_fit.log_likelihood, abs=1e-3)


@pytest.fixture(scope="module")
def two_continuous(table):
    data = table("two-continuous")
    return Patients(
        data[["a", "b"]].to_numpy().T,
        np.zeros(2, dtype=bool),
        Regressors.of(np.array([np.ones(len(data)), data["x"] - data["x"].mean()])),
        np.array([[True, True], [True, False]]),
        data["provider"].to_numpy() - 1,
    )


def test_continuous_outcomes_match_nlme(two_continuous, in_r):
    found, expected = fit(two_continuous), in_r["nlme"]
    assert found.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-4)
    assert found.coefficients[found.uses] == pytest.approx(expected["coefficients"], rel=1e-4)
    assert found.coefficient_errors[found.uses] == pytest.approx(expected["errors"], rel=1e-3)
    assert found.between.matrix.ravel() == pytest.approx(expected["between"], rel=2e-3)
    assert found.within.sds == pytest.approx(expected["patient_sds"], rel=1e-3)
    correlation = found.within.correlations[0, 1]
    assert correlation == pytest.approx(expected["patient_correlation"], abs=1e-3)
    miss = (found.posterior.mean - np.transpose(expected["effects"])) / found.posterior.sds
    assert np.abs(miss).max() < 0.005


def test_an_outcome_alone_matches_lmer(two_continuous, in_r):
    (_, (found, _)), expected = joint_fit.fit(prepare(two_continuous)), in_r["lmer"]
    assert found.coefficients == pytest.approx(expected["coefficients"], rel=1e-4)
    assert np.sqrt(found.between.item()) == pytest.approx(expected["provider_sd"], rel=1e-3)
    posterior = effects.posterior(found.evidence, found.between)
    assert posterior.mean[0] == pytest.approx(expected["effects"], abs=1e-3)


def test_a_rare_event_matches_quadrature_where_laplace_fails(table, in_r):
    data, one, expected = table("rare-event"), np.array([True]), in_r["quadrature"]
    events, provider = data["event"].to_numpy(float), data["provider"].to_numpy() - 1
    by_patient = fit(of_events(events, np.ones((1, 4500)), provider))
    counts = np.bincount(provider, events)[None], np.full((1, 150), 30.0)
    by_provider = summary_fit.fit(
        summary_fit.Summaries(*counts, one, np.ones((1, 1, 150)), one[None])
    )
    assert in_r["laplace"]["provider_sd"] > 2 * expected["provider_sd"]
    for found in (by_patient, by_provider):
        assert found.between.sds[0] == pytest.approx(expected["provider_sd"], rel=0.01)
        assert found.coefficients.item() == pytest.approx(expected["intercept"], rel=0.005)
        error = found.coefficient_errors.item()
        assert error == pytest.approx(expected["intercept_error"], rel=0.01)
    assert by_patient.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.05)
    orderings = sum(
        np.log(np.arange(30, 30 - k, -1) / np.arange(1, k + 1)).sum() for k in counts[0][0]
    )
    assert by_provider.log_likelihood - orderings == pytest.approx(
        expected["log_likelihood"], abs=0.05
    )


def test_a_rare_intercepts_error_with_a_strong_covariate_matches_a_grid(random):
    provider, x = np.repeat(np.arange(120), 30), random.normal(size=3600)
    design, grid = np.array([np.ones(3600), x - x.mean()]), np.linspace(-5, 5, 61)[:, None]
    risks = [-2.8, 0.9] @ design + random.normal(0, 0.6, 120)[provider]
    events = 1.0 * (risks + random.normal(size=3600) > 0)

    def log_likelihood(point):
        heights = log_ndtr((2 * events - 1) * (point[:2] @ design + point[2] * grid))
        return logsumexp(heights.reshape(61, 120, 30).sum(axis=-1) - grid**2 / 2, axis=0).sum()

    found = fit(of_events(events, design, provider))
    information = -approx_hess(np.append(found.coefficients, found.between.sds), log_likelihood)
    error = np.sqrt(np.linalg.inv(information)[0, 0])
    assert np.sqrt(np.linalg.inv(information[:2, :2])[0, 0]) < 0.9 * error  # with the SD known
    assert found.coefficient_errors[0, 0] == pytest.approx(error, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_providers_that_differ_hugely_match_a_grid(seed):
    random = np.random.default_rng(seed)
    provider = np.repeat(np.arange(30), 100)
    events = 1.0 * (random.normal(-1, 3, 30)[provider] + random.normal(size=3000) > 0)
    counts, grid = np.bincount(provider, events), np.linspace(-6, 6, 1001)[:, None]

    def deviance(point):
        z = point[0] + point[1] * grid
        heights = counts * log_ndtr(z) + (100 - counts) * log_ndtr(-z) - grid**2 / 2
        return -logsumexp(heights, axis=0).sum()

    found = fit(of_events(events, np.ones((1, 3000)), provider))
    intercept, sd = minimize(deviance, [-1, 3]).x
    assert found.between.sds[0] == pytest.approx(sd, rel=0.03)
    assert found.coefficients.item() == pytest.approx(intercept, abs=0.05)


def test_estimates_with_errors_match_metafor(table, in_r):
    data, expected = table("results"), in_r["metafor"]
    design = np.array([[np.ones(40), data["size"] - data["size"].mean()]] * 2)
    values, errors = data[["a", "b"]].to_numpy().T, data[["se_a", "se_b"]].to_numpy().T
    uses = np.array([[True, True], [True, False]])
    found = summary_fit.fit(summary_fit.Summaries(values, errors, np.zeros(2, bool), design, uses))
    assert found.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-4)
    assert found.coefficients[uses] == pytest.approx(expected["coefficients"], rel=1e-3)
    assert found.coefficient_errors[uses] == pytest.approx(expected["errors"], rel=1e-3)
    assert found.between.sds == pytest.approx(expected["provider_sds"], rel=1e-3)
    assert found.between.correlations[0, 1] == pytest.approx(expected["correlation"], abs=1e-3)


def test_the_choice_model_matches_clogit(table, in_r, monkeypatch):
    monkeypatch.setattr(choice, "_PILOT", 150)
    data, expected = table("choices"), in_r["clogit"]
    homes, origin = np.unique(data[["home.1", "home.2"]], axis=0, return_inverse=True)
    sites = data.groupby("provider")[["site.1", "site.2"]].first().to_numpy()
    distances = choice.plane_distances(homes, sites)
    found = choice.fit(choice.Choices(distances, origin.ravel(), data["provider"].to_numpy() - 1))
    assert found.coefficients == pytest.approx(expected["coefficients"], rel=1e-4)
    assert found.errors == pytest.approx(expected["errors"], rel=1e-4)
    assert found.residuals[:20] == pytest.approx(expected["residuals"], abs=1e-5)


def test_great_circles():
    distances = choice.globe_distances(np.array([[0.0, 0]]), np.array([[90.0, 0], [0, 1], [0, 0]]))
    assert distances[0] == pytest.approx([10_007.56, 111.195, 0], rel=1e-5)


def test_starting_values_are_a_mixed_model_and_a_probit(small):
    problem, seen = prepare(small), ~np.isnan(small.outcomes[0])
    start, ridge, terms = problem.start, problem.ridge, small.design.matrix.numbers
    scores = small.outcomes[0, seen] / problem.scales[0]
    linear = sm.MixedLM(scores, terms.T[seen], small.provider[seen]).fit(reml=False)
    probit = sm.Probit(small.outcomes[2], terms.T, missing="drop").fit(disp=False)
    assert not ridge.any()
    assert start.coefficients[0] == pytest.approx(linear.fe_params, abs=1e-4)
    assert start.between[0, 0] == pytest.approx(linear.cov_re.item(), rel=0.001)
    assert start.coefficients[2] == pytest.approx(probit.params, abs=1e-3)


def test_separation_by_two_terms_together_is_found(small, random):
    terms = np.vstack([small.design.matrix.numbers[:2], random.normal(size=2000)])
    small = replace(small, design=Regressors.of(terms))
    outcomes = small.outcomes.copy()
    outcomes[2] = terms[1] + 2 * terms[2] > 0.5
    with pytest.raises(regression.Separation) as found:
        fit(replace(small, outcomes=outcomes))
    assert found.value.outcome == 2
    assert 1 in found.value.terms


def test_a_category_with_nothing_but_a_rare_event_is_penalised(random):
    provider, few = np.repeat(np.arange(20), 500), 1.0 * (np.arange(10_000) % 1000 == 0)
    events = np.maximum(random.random(10_000) < 0.004, few)
    found = fit(of_events(events, np.array([np.ones(10_000), few - few.mean()]), provider))
    assert found.penalised.all()
    assert 3 < found.coefficients[0, 1] < 6


def test_a_category_with_no_events_matches_the_penalised_likelihood_on_a_grid(random):
    provider, rare = np.repeat(np.arange(40), 50), 1.0 * (random.random(2000) < 0.05)
    latent = random.normal(-1, 0.4, 40)[provider] + random.normal(size=2000)
    events, grid = (latent > 0) * (1 - rare), np.linspace(-5, 5, 61)[:, None]
    design = np.array([np.ones(2000), rare - rare.mean()])

    def deviance(point):
        heights = log_ndtr((2 * events - 1) * (point[:2] @ design + point[2] * grid))
        each = logsumexp(heights.reshape(61, 40, 50).sum(axis=-1) - grid**2 / 2, axis=0)
        return (point[1] / 2.5) ** 2 / 2 - each.sum()

    found = fit(of_events(events, design, provider))
    assert found.penalised.all()
    expected = minimize(deviance, [-1, -2, 0.4]).x
    assert [*found.coefficients[0], *found.between.sds] == pytest.approx(expected, rel=0.01)


def test_the_choice_residuals_sensitivities_follow_the_delta_method(random, slope):
    distances = random.uniform(1, 20, (400, 6))
    went = (random.gumbel(size=distances.shape) - 0.2 * distances).argmax(axis=1)
    nearest = distances == distances.min(axis=1, keepdims=True)
    terms = np.stack([distances, distances**2, distances**3, nearest], axis=-1) / [10, 100, 1000, 1]

    def log_chances(point):
        return (terms @ point)[np.arange(400), went] - logsumexp(terms @ point, axis=1)

    found = choice.fit(choice.Choices(distances, np.arange(400), went))
    point = found.coefficients * [10, 100, 1000, 1]
    covariance = np.linalg.inv(-approx_hess(point, lambda x: log_chances(x).sum()))
    slopes = slope(lambda x: 1 - np.exp(log_chances(x)), point)
    expected = slopes.T @ covariance @ slopes
    assert found.sensitivities.T @ found.sensitivities == pytest.approx(expected, abs=1e-6)


def test_an_estimated_term_adds_what_refitting_with_it_moved_shows(small, random):
    terms = small.design.matrix.numbers
    # A large coefficient makes the first stage's part stand out from the noise of refitting.
    small = replace(small, outcomes=small.outcomes + np.outer([40, 0, 0], terms[2]))
    directions = 0.002 * np.array([terms[2], terms[1] + random.normal(size=2000)])

    def refit(change):
        design = Regressors.of(terms + np.outer([0, 0, 1], change))
        return fit(replace(small, design=design)).coefficients[small.uses]

    moves = np.array([(refit(each) - refit(-each)) / 2 for each in directions])
    found = fit(replace(small, first_stage=directions)).coefficient_covariance
    added = np.sqrt(np.diag(found - fit(small).coefficient_covariance).clip(0))
    assert added == pytest.approx(np.linalg.norm(moves, axis=0), rel=0.02, abs=0.001)
    assert added.max() > 0.05


def test_a_pair_with_no_joint_events_has_a_stable_estimate(small, monkeypatch):
    outcomes = small.outcomes.copy()
    outcomes[2, outcomes[1] == 1] = 0
    assert np.argwhere(patients.sparse_pairs(replace(small, outcomes=outcomes))).tolist() == [
        [1, 2],
        [2, 1],
    ]
    usual = fit(replace(small, outcomes=outcomes)).within.correlations[1, 2]
    monkeypatch.setattr(estimates, "_TOLERANCE", 1e-4)
    longer = fit(replace(small, outcomes=outcomes)).within.correlations[1, 2]
    assert -0.9 < usual < -0.3
    assert usual == pytest.approx(longer, abs=0.005)


def test_events_whose_likelihood_rises_to_a_singular_matrix_still_converge(small):
    """The third's latent value is the others' difference, which leaves no pair an empty cell."""
    outcomes, random = small.outcomes.copy(), np.random.default_rng(1)
    first, second = random.normal(size=(2, outcomes.shape[1]))
    outcomes[:] = [first > 0.5, second > 0, first - second > 0.2]
    events = replace(small, outcomes=outcomes, binary=np.ones(3, dtype=bool))
    assert not patients.sparse_pairs(events).any()
    found = fit(events).within.correlations
    assert found[np.triu_indices(3, 1)] == pytest.approx([0, 0.5**0.5, -(0.5**0.5)], abs=0.08)


def test_the_wald_test_of_one_coefficient_is_its_z_squared(small_fit):
    tested = np.zeros((3, 3), dtype=bool)
    tested[2, 1] = True
    z = small_fit.coefficients[2, 1] / small_fit.coefficient_errors[2, 1]
    assert small_fit.wald(tested) == pytest.approx(z**2)
