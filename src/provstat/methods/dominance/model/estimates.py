"""What a fit returns, from patients or from providers' results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import covariances
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence, Posterior
from provstat.methods.dominance.model.regression import IntervalRegression

T = TypeVar("T")

CEILINGS = (4.0, 2.0, 1.0)  # on a latent outcome's provider SD, in patient SDs
_TOLERANCE = 0.005  # in standard errors
LONG_STEP = 1  # one longer than this says nothing about the rate of convergence
MOST_ITERATIONS = 200


class NotConverged(Exception):
    """The iteration ran out, or broke down."""


@contextmanager
def breakdown_is_failure() -> Iterator[None]:
    try:
        with np.errstate(divide="raise", over="raise", invalid="raise"):
            yield
    except (FloatingPointError, np.linalg.LinAlgError) as error:
        raise NotConverged from error


def under_a_ceiling(attempt: Callable[[float], T], latent: bool, highest: float = np.inf) -> T:
    """The fit under the highest ceiling on the provider SDs at which it converges.

    When most providers have no events, the likelihood is almost flat along a ridge on which the SD
    grows and the intercept falls. Any point far along it describes the providers alike.
    """
    *first, last = [each for each in CEILINGS if each <= highest] if latent else [np.inf]
    for ceiling in first:
        with suppress(NotConverged), breakdown_is_failure():
            return attempt(ceiling)
    with breakdown_is_failure():
        return attempt(last)


@dataclass(frozen=True, slots=True)
class Covariance:
    """A covariance `matrix` and the robust standard `errors` of its correlations, both (K, K)."""

    matrix: Floats
    errors: Floats

    @property
    def sds(self) -> Floats:
        return np.sqrt(np.diag(self.matrix))

    @property
    def correlations(self) -> Floats:
        return covariances.correlations(self.matrix)

    def tests(self, providers: int) -> tuple[Floats, Floats, Floats, Floats]:
        """The correlations' errors, 95% limits and p-values, by Student's t on Fisher's scale."""
        usable = (np.abs(self.correlations) < 1 - 1e-6) & (self.errors > 0)
        inside, errors = np.where(usable, [self.correlations, self.errors], np.nan)
        z, z_errors = np.arctanh(inside), errors / (1 - inside**2)
        margin = stdtrit(providers - 1, 0.975) * z_errors
        p_values = 2 * stdtr(providers - 1, -np.abs(z) / z_errors)
        return errors, np.tanh(z - margin), np.tanh(z + margin), p_values

    @property
    def nearly_singular(self) -> bool:
        """Some combination of the outcomes has under a twentieth of one outcome's variance."""
        return bool(np.linalg.eigvalsh(np.nan_to_num(self.correlations))[0] < 0.05)


@dataclass(frozen=True, slots=True)
class Fit:
    """`coefficients` is (K, p). `coefficient_covariance` covers those that `uses` marks, by row.

    `penalised` (K,) marks the outcomes whose categories needed a ridge penalty.
    """

    coefficients: Floats
    uses: Bools
    coefficient_covariance: Floats
    between: Covariance
    within: Covariance | None
    evidence: Evidence
    log_likelihood: float
    iterations: int
    penalised: Bools
    regressions: Mapping[int, IntervalRegression] = field(default_factory=dict)
    ceiling: float = np.inf
    hausman: tuple[float, int] = (0.0, 0)  # chi-squared, and its degrees of freedom

    @property
    def posterior(self) -> Posterior:
        return effects.posterior(self.evidence, self.between.matrix)

    @property
    def as_univariate(self) -> "UnivariateFit":
        return UnivariateFit(self.coefficients[0], self.between.matrix, self.evidence)

    @property
    def at_ceiling(self) -> Bools:
        """The outcomes (K,) whose provider SD is at the ceiling, which binds only latent ones."""
        ratios = self.between.sds / (self.within.sds if self.within else 1)
        return np.asarray(np.isclose(ratios, self.ceiling, rtol=0.01))

    @property
    def coefficient_errors(self) -> Floats:
        errors = np.full(self.uses.shape, np.nan)
        errors[self.uses] = np.sqrt(np.diag(self.coefficient_covariance))
        return errors

    def wald(self, tested: Bools) -> float:
        """The chi-squared statistic for the coefficients (K, p) that are marked all being zero."""
        among = tested[self.uses]
        values = self.coefficients[tested]
        covariance = self.coefficient_covariance[np.ix_(among, among)]
        return float(values @ covariances.inverse(covariance) @ values)

    def with_added_variances(self, added: Floats) -> "Fit":
        """With more noise (K, K, J) in the providers' estimates, and Σ estimated again."""
        return self.with_evidence(
            Evidence(self.evidence.estimates, self.evidence.variances + added)
        )

    @breakdown_is_failure()
    def with_evidence(self, evidence: Evidence) -> "Fit":
        """Σ is estimated again, but no SD passes a ceiling that it was held to."""
        # In units of the patient SDs, as the search expects.
        units = self.within.sds if self.within else np.ones(len(self.uses))
        squares, standard = np.outer(units, units), evidence.scaled(1 / units)
        best = effects.best_between(standard, self.between.matrix / squares)
        best = effects.capped(best, np.where(self.at_ceiling, self.ceiling, np.inf))
        between = Covariance(best * squares, between_with_errors(standard, best).errors)
        return replace(self, evidence=evidence, between=between)

    def scaled(self, scales: Floats, observations: Floats) -> "Fit":
        """The fit to outcomes multiplied by `scales`, each seen this many times."""
        squares = np.outer(scales, scales)
        per_term = np.repeat(scales, self.uses.sum(axis=1))
        return replace(
            self,
            coefficients=self.coefficients * scales[:, None],
            coefficient_covariance=self.coefficient_covariance * np.outer(per_term, per_term),
            between=Covariance(self.between.matrix * squares, self.between.errors),
            within=self.within and Covariance(self.within.matrix * squares, self.within.errors),
            evidence=self.evidence.scaled(scales),
            log_likelihood=self.log_likelihood - float(observations @ np.log(scales)),
        )


class UnivariateFit(NamedTuple):
    """The univariate model of one outcome: `coefficients` (p,), and `between` (1, 1)."""

    coefficients: Floats
    between: Floats
    evidence: Evidence


def has_converged(moves: Sequence[float], slack: float = 1) -> bool:
    """Whether the steps to come, shrinking as the last did, would add up to next to nothing.

    `moves` has each iteration's largest step, in standard errors. `slack` widens the tolerance.
    """
    if len(moves) < 2 or moves[-2] > LONG_STEP:
        return False
    rate = min(max(moves[-1] / max(moves[-2], 1e-12), 0.15), 0.9)
    return moves[-1] * rate / (1 - rate) < slack * _TOLERANCE


def with_robust_errors(matrix: Floats, basis: Floats, bread: Floats, scores: Floats) -> Covariance:
    """Huber-White errors, from each provider's scores (m, J) and the inverse information."""
    influences = covariances.combine(basis, bread @ scores)
    return Covariance(matrix, covariances.correlation_errors(matrix, influences))


def between_with_errors(evidence: Evidence, between: Floats) -> Covariance:
    basis = covariances.full_basis(len(between))
    scores = covariances.score(basis, effects.marginal(evidence, between).excess)
    return with_robust_errors(between, basis, effects.between_covariance(evidence, between), scores)
