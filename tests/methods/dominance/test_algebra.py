"""The small matrix steps, against dense algebra and finite differences."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.fitting import linear_model
from provstat.methods.dominance.fitting.linear_model import Curvature, Observations
from provstat.methods.dominance.model import effects, steps
from provstat.methods.dominance.model.effects import Evidence
from provstat.methods.dominance.model.estimates import has_converged
from provstat.methods.dominance.model.patients import Block, Parameters
from provstat.methods.dominance.model.regressors import Regressors


def test_sweeping_inverts_the_observed_part(covariance):
    matrix, extra = covariance(3), np.array([[0.0, 0.0], [2.0, 2.0], [1.0, 1.0]])
    observed = np.array([[True, True], [True, False], [True, True]])
    inverses, pivots = stacks.invert_observed(matrix, extra, observed)
    for row, seen in enumerate(observed.T):
        part = (matrix + np.diag(extra[:, row]))[np.ix_(seen, seen)]
        expected = np.zeros((3, 3))
        expected[np.ix_(seen, seen)] = np.linalg.inv(part)
        assert inverses[:, :, row] == pytest.approx(expected)
        assert pivots[seen, row].prod() == pytest.approx(np.linalg.det(part))


def test_score_and_information_are_those_of_a_normal_sample(covariance, random, slope):
    matrix, basis, y = covariance(3), covariances.full_basis(3), random.normal(size=3)
    weights, point = np.linalg.inv(matrix), matrix[np.tril_indices(3)]
    excess = np.outer(weights @ y, weights @ y) - weights

    def log_density(point):
        return multivariate_normal.logpdf(y, cov=covariances.combine(basis, point))

    def expected_score(point):
        other = np.linalg.inv(covariances.combine(basis, point))
        return covariances.score(basis, other @ matrix @ other - other)

    assert covariances.score(basis, excess) == pytest.approx(slope(log_density, point), rel=1e-5)
    information = covariances.information(basis, weights[:, :, None])
    assert information == pytest.approx(-slope(expected_score, point), rel=1e-5)


def test_correlation_errors_follow_the_delta_method(covariance, random):
    matrix, noise = covariance(3), random.normal(size=(3, 3, 20))
    influences = 1e-6 * (noise + stacks.transposed(noise))
    before = covariances.correlations(matrix)
    moves = np.array([covariances.correlations(matrix + each) - before for each in influences.T])
    expected = np.sqrt((moves**2).sum(axis=0) * 20 / 19)
    found = covariances.correlation_errors(matrix, influences)
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-12)


@pytest.fixture
def evidence(covariance, random):
    variances = np.stack([covariance(3) for _ in range(25)], axis=-1)
    return Evidence(random.normal(size=(3, 25)) * [[2], [1.5], [0.3]], variances)


def test_posterior_combines_precisions(evidence, covariance):
    between = covariance(3)
    found = effects.posterior(evidence, between)
    own = np.linalg.inv(evidence.variances[:, :, 4])
    expected = np.linalg.inv(np.linalg.inv(between) + own)
    assert found.covariance[:, :, 4] == pytest.approx(expected)
    assert found.mean[:, 4] == pytest.approx(expected @ own @ evidence.estimates[:, 4])


def test_best_between_finds_a_maximum_on_the_boundary(evidence):
    # The third outcome is made to vary far less than its sampling error implies.
    variances = stacks.diagonal_matrices(stacks.diagonal(evidence.variances))
    evidence = Evidence(evidence.estimates, variances)

    def deviance(point):
        root = point.reshape(3, 3)
        totals = (root @ root.T + each for each in evidence.variances.T)
        pairs = zip(evidence.estimates.T, totals, strict=True)
        return sum(y @ np.linalg.solve(v, y) + np.linalg.slogdet(v)[1] for y, v in pairs)

    root = minimize(deviance, np.eye(3).ravel()).x.reshape(3, 3)
    for start in (np.eye(3), np.zeros((3, 3)), np.ones((3, 3))):
        found = effects.best_between(evidence, start)
        assert found == pytest.approx(root @ root.T, abs=1e-4)
        assert np.linalg.matrix_rank(found, tol=1e-9) == 2


def test_between_is_exactly_zero_when_providers_agree(evidence):
    alike = Evidence(evidence.estimates / 100, evidence.variances)
    assert not effects.best_between(alike, np.eye(3)).any()


@pytest.mark.parametrize("latent", [(False, False), (False, True), (True, True)])
def test_the_mixed_model_matches_one_dense_normal(latent, covariance, random):
    sizes, observed = np.array([4, 1, 3]), random.random((2, 8)) < 0.8
    observed[0, 4], observed[1, 4] = True, False
    values = random.normal(size=(2, 8)) * observed
    extra = random.random((2, 8)) * np.array(latent)[:, None]
    design = np.array([np.ones(8), random.normal(size=8)])
    block = Block(values, observed, np.array(latent), Regressors.of(design), sizes)
    parameters = Parameters(random.normal(size=(2, 2)), covariance(2), covariance(2))
    observations = Observations(values, extra, 0 * extra)
    solution = linear_model.solve(block, observations, parameters)

    together = block_diag(*(np.ones((size, size)) for size in sizes))
    dense = np.kron(parameters.between, together) + np.kron(parameters.within, np.eye(8))
    seen = observed.ravel()
    dense = (dense + np.diag(extra.ravel()))[np.ix_(seen, seen)]
    residuals = (values - parameters.coefficients @ design)[observed]
    precision, terms = np.linalg.inv(dense), np.kron(np.eye(2), design.T)[seen]

    assert solution.scores[observed] == pytest.approx(precision @ residuals)
    assert stacks.diagonal(solution.information)[observed] == pytest.approx(np.diag(precision))
    assert linear_model.log_likelihood(
        block, observations, solution, parameters.between
    ) == pytest.approx(multivariate_normal.logpdf(residuals, cov=dense))
    curvature = Curvature.of(block, block.patterns(), [extra], parameters.within)
    evidence = effects.Evidence.from_precision(solution.precision, solution.weighted_sum)
    information = curvature.information(evidence, parameters.between)
    assert information == pytest.approx(terms.T @ precision @ terms)
    assert curvature.precision == pytest.approx(solution.precision.sum(axis=-1))
    # A change in the intercepts comes straight off every estimate that exists.
    explained = curvature.explained(np.array([[2.0, 0], [3.0, 0]]))
    assert explained == pytest.approx(np.array([[2, 2, 2], [3, 0, 3]]))


def test_the_damping_halves_on_a_zigzag_and_recovers():
    damping = steps.Damping()
    shares = [damping.share(steps.Step(np.array([x]), np.eye(1))) for x in (1, 0.5, -0.5, 0.5, 0.1)]
    assert shares == pytest.approx([1, 1, 0.5, 0.25, 0.3])


def test_a_wild_step_leaves_the_patient_covariance_positive_definite():
    change = np.array([[0, 5.0], [5.0, 0]])
    moved = np.eye(2) + change * steps.safe_share(np.eye(2), change)
    assert moved == pytest.approx(np.array([[1, 0.5], [0.5, 1]]))


def test_the_penalty_is_half_the_log_determinant_of_the_correlations(covariance, slope):
    matrix, basis = covariance(3), covariances.full_basis(3)

    def value(point):
        return np.linalg.slogdet(covariances.correlations(covariances.combine(basis, point)))[1] / 2

    expected = slope(value, matrix[np.tril_indices(3)])
    assert steps.penalty(basis, matrix)[0] == pytest.approx(expected, rel=1e-5)


def test_a_slow_creep_is_not_convergence():
    assert has_converged([1, 0.1, 0.01])
    assert not has_converged([0.012, 0.011, 0.01])
