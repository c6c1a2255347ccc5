from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import ndtr

from provstat.analyses.lottery.example import shifted_profiles
from provstat.methods.lottery import coefficients
from provstat.methods.lottery.coefficients import slope_errors
from provstat.methods.lottery.estimates import (
    FULL,
    Plan,
    bootstrap,
    estimate,
    with_permuted_covariates,
)
from provstat.methods.lottery.sample import Answers, Sample
from provstat.methods.lottery.standardisation import probit_fit, standardise
from provstat.methods.model_matrix import ModelMatrix


def sample_of(amounts, covariates, groups, weights=None):
    count = len(amounts)
    weights = np.ones(count) if weights is None else weights
    answers = Answers.of_table(amounts)
    return Sample(answers, weights, np.arange(count), groups, ModelMatrix.of(covariates))


def plan_of(sample, *links):
    levels = np.arange(sample.answers.level_count)
    return Plan({FULL: levels}, levels, links, sample.groups[sample.providers])


@pytest.mark.parametrize("link", ["linear", "probit"])
def test_profiles_agree_with_statsmodels_on_explicit_dummies(link):
    rng = np.random.default_rng(1)
    groups, covariates = np.sort(rng.integers(8, size=200)), rng.normal(size=(200, 3)) * [1, 50, 1]
    quality = covariates @ [0.3, -0.004, 0] + rng.normal(0, 0.2, 8)[groups]
    counts = rng.multinomial(100, shifted_profiles(quality)).astype(float)
    weights = rng.uniform(1, 9, 200)
    trials = rng.integers(20, 300, 200).astype(float)
    sample = replace(sample_of(counts, covariates, groups, weights), trials=trials)
    found = standardise(sample, groups, link)
    errors = slope_errors(sample, groups, link, found)

    dummies = np.eye(8)[groups]
    design = np.hstack([covariates, dummies])
    averaged = np.hstack([covariates, np.tile(np.average(dummies, 0, weights), (200, 1))])
    predicted = []
    for cut, share in enumerate(counts.cumsum(axis=1).T[:-1] / 100):
        if link == "linear":
            fit = sm.WLS(share, design, weights).fit()
            robust = fit.HC3_se
        else:
            family = sm.families.Binomial(sm.families.links.Probit())
            fit = sm.GLM(share, design, family, var_weights=trials).fit(tol=1e-13)
            scores, curvature = (
                fit.model.score_obs(fit.params),
                fit.model.hessian_factor(fit.params),
            )
            bread = np.linalg.inv(-fit.model.hessian(fit.params))
            leverage = curvature * np.vecdot(design @ bread, design)
            robust = np.linalg.norm(scores @ bread / (1 - leverage[:, None]), axis=0)
        assert errors[:, cut] == pytest.approx(robust[:3], rel=1e-6)
        assert found.slopes[:, cut] == pytest.approx(fit.params[:3], rel=1e-6)
        clipped = fit.predict(averaged).clip(0, 1)
        predicted.append((clipped * (weights @ share) / (weights @ clipped)).clip(0, 1))
    expected = np.diff(np.sort(predicted, axis=0).T, prepend=0, append=1) * weights[:, None]
    assert found.profiles == pytest.approx(expected, abs=1e-6)
    assert found.profiles.min() >= 0


@pytest.mark.parametrize(("link", "tolerance"), [("linear", 1e-6), ("probit", 0.03)])
@pytest.mark.parametrize("per_stratum", [1, 10])
def test_errors_of_patient_rows_match_refits_without_each_provider(link, tolerance, per_stratum):
    rng = np.random.default_rng(6)
    providers = np.repeat(np.arange(30), 40)
    strata, covariates = providers // per_stratum, rng.normal(size=(1200, 2))
    low = rng.random(1200) < ndtr(0.4 * covariates[:, 0] + rng.normal(0, 0.3, 30)[providers])
    answers = Answers.of_levels(1 - low, 2)
    sample = Sample(
        answers, np.ones(1200), providers, np.zeros(30, int), ModelMatrix.of(covariates)
    )

    def slopes(rows):
        dummies = strata[rows, None] == np.unique(strata[rows])
        model = sm.OLS if link == "linear" else sm.Probit
        return model(1.0 * low[rows], np.hstack([covariates[rows], dummies])).fit(disp=0).params[:2]

    moves = [slopes(providers != each) for each in range(30)] - slopes(providers >= 0)
    errors = slope_errors(sample, strata, link, standardise(sample, strata, link))
    assert errors[:, 0] == pytest.approx(np.linalg.norm(moves, axis=0), rel=tolerance)


@pytest.mark.parametrize("per_stratum", [1, 10, 30])
def test_categories_held_as_codes_match_refits_on_dummies(per_stratum, monkeypatch):
    monkeypatch.setattr(coefficients, "_CELLS_AT_ONCE", 1000)
    rng, providers = np.random.default_rng(8), np.repeat(np.arange(30), 40)
    strata, weights, age = providers // per_stratum, *rng.uniform(1, 9, (2, 1200))
    codes = rng.integers(2, 14, 1200)  # 13 is the reference
    codes[:5] = 1  # which only the first provider has
    matrix = ModelMatrix(age[None], np.array([0]), codes[None], 13)
    low = rng.random(1200) < ndtr(age / 9 - codes / 13)
    sample = Sample(Answers.of_levels(1 - low, 2), weights, providers, np.zeros(30, int), matrix)
    design = np.hstack([age[:, None], np.eye(14)[codes, 1:13], np.eye(30)[strata]])

    def slopes(rows):
        roots = np.sqrt(weights * rows)
        return np.linalg.lstsq(design * roots[:, None], low * roots)[0][:13]

    fit = standardise(sample, strata, "linear")
    assert fit.slopes[:, 0] == pytest.approx(slopes(True), rel=1e-8)
    errors = np.linalg.norm([slopes(providers != x) for x in range(30)] - slopes(True), axis=0)
    errors[1] = np.nan
    assert slope_errors(sample, strata, "linear", fit)[:, 0] == pytest.approx(errors, nan_ok=True)


def test_a_slope_that_rests_on_one_provider_has_no_error():
    rng, strata = np.random.default_rng(7), np.zeros(20, int)
    covariates = np.column_stack([rng.normal(size=20), np.arange(20) == 3])
    sample = sample_of(rng.integers(5, 50, (20, 2)), covariates, strata)
    errors = slope_errors(sample, strata, "linear", standardise(sample, strata, "linear"))
    assert np.isnan(errors[:, 0]).tolist() == [False, True]


def test_a_group_on_one_side_of_the_cut_does_not_derail_the_probit():
    covariates, strata = np.random.default_rng(2).normal(size=(90, 1)), np.repeat([0, 1, 2], 30)
    outcome = np.where(strata == 2, 0, ndtr(0.7 * covariates[:, 0] + strata))
    intercepts, slopes = probit_fit(ModelMatrix.of(covariates), outcome, np.ones(90), strata)
    assert [*intercepts, *slopes] == pytest.approx([0, 1, np.nan, 0.7], abs=1e-7, nan_ok=True)


def test_a_covariate_that_separates_the_cut_has_no_probit():
    covariates = np.linspace(-1, 1, 40)[:, None]
    outcome = (covariates[:, 0] > 0).astype(float)
    assert probit_fit(ModelMatrix.of(covariates), outcome, np.ones(40), np.zeros(40, int)) is None


@pytest.mark.parametrize("link", ["linear", "probit"])
@pytest.mark.parametrize(("from_case_mix", "least", "most"), [(True, 0.95, 1.03), (False, 0, 0.06)])
def test_only_variation_from_case_mix_is_explained(link, from_case_mix, least, most):
    rng = np.random.default_rng(3)
    covariates = rng.normal(size=(3000, 2))
    quality = covariates @ [0.15, -0.1] if from_case_mix else rng.normal(0, 0.2, 3000)
    sample = sample_of(shifted_profiles(quality), covariates, np.repeat(np.arange(30), 100))
    found = estimate(sample, plan_of(sample, link)).indices
    share = found[FULL, "standardised", link].overall / found[FULL, "raw", None].overall
    assert least <= share <= most


def test_permuted_covariates_explain_what_theory_says():
    rng = np.random.default_rng(4)
    profiles = shifted_profiles(rng.normal(0, 0.2, 106))
    sample = sample_of(profiles, rng.normal(size=(106, 15)), np.zeros(106, int))
    plan = plan_of(sample, "linear")
    raw = estimate(sample, plan).indices[FULL, "raw", None].overall
    assert with_permuted_covariates(sample, plan, 1).overall / raw == pytest.approx(
        (15 / 105) ** 0.5, 0.1
    )


def test_bootstrap_errors_match_the_spread_over_fresh_samples():
    rng = np.random.default_rng(5)
    groups, effects = np.repeat(np.arange(6), 40), np.linspace(-0.3, 0.3, 6)

    def fresh():
        covariates = rng.normal(size=(240, 1))
        quality = effects[groups] + 0.15 * covariates[:, 0] + rng.normal(0, 0.2, 240)
        return sample_of(shifted_profiles(quality), covariates, groups)

    plan = plan_of(fresh(), "linear")
    repeats = [estimate(fresh(), plan).indices for _ in range(200)]
    errors = [bootstrap(fresh(), plan, 40, seed) for seed in range(6)]
    for key in repeats[0]:
        for name in ("overall", "within"):
            truth = np.std([getattr(each[key], name) for each in repeats])
            found = np.mean([getattr(each[key], name) for each in errors])
            assert found == pytest.approx(truth, rel=0.2), (key, name)
