"""The correlation of providers' true values in two periods: a bivariate random intercept.

With z and w independent standard normals, a provider's effects are m₁ + s₁·z in the first period
and m₂ + s₂·(ρ·z + √(1 − ρ²)·w) in the second. The means, SDs and ρ are fitted together by maximum
likelihood. Case-mix coefficients and the patients' SD stay as each period's own model found them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from provstat.methods.arrays import Floats, Ints
from provstat.methods.intervals import Z_95
from provstat.methods.midrange import marginal
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.midrange.profile import Point, Profile, Surface
from provstat.methods.midrange.tails import unseen_inflation
from provstat.methods.midrange.variation import Variation
from provstat.methods.quadrature import adaptive_gauss_hermite, normalised
from provstat.progress import OnStep, silent

_BOUND = 6.0  # the search is on Fisher's scale, atanh ρ, where this is ρ = 0.99999
_BLOCK_ROWS = 256
_MOST_NODES = 25
_NUDGE = 1e-3
_NEGLIGIBLE_SHIFT = 0.05

Evidence = Callable[[Floats], tuple[Floats, Floats, Floats]]
"""Log-likelihood, score and information of providers' effects, (..., providers), in SDs."""


@dataclass(frozen=True, slots=True)
class Period:
    """A period's data, its own fit, and the providers in both periods, in one order."""

    data: Counts | Measurements
    fit: Variation
    shared: Ints

    def evidence(self, parts: list[Ints]) -> list[Evidence]:
        """For each part of the shared providers."""
        data, fit = self.data, self.fit
        chosen = [self.shared[part] for part in parts]
        if isinstance(data, Measurements):
            distance = (data.adjusted_means(fit) - fit.mean) / fit.sd
            precision = (fit.sd / data.mean_errors(fit)) ** 2
            return [_normal_evidence(distance[each], precision[each]) for each in chosen]
        rows = np.split(np.arange(len(data.provider)), data.starts[1:])
        return [
            _count_evidence(data.take(np.concatenate([rows[k] for k in each])), fit)
            for each in chosen
        ]


def true_correlation(
    first: Period, second: Period, on_step: OnStep = silent, *, restricted: bool = True
) -> tuple[float, float, float]:
    """ρ and its profile-likelihood interval. Both periods must have an SD above zero.

    Unless `restricted` is false, the interval allows for few providers, for long tails and for the
    means having been estimated. ρ allows for the last where it matters: a giant that decides the
    means draws maximum likelihood to ±1.
    """
    providers = len(first.shared)
    rows = max(len(first.data.provider), len(second.data.provider))
    parts = np.array_split(np.arange(providers), min(providers, 1 + rows // _BLOCK_ROWS))
    link_sd = max(first.fit.sd, second.fit.sd) if isinstance(first.data, Counts) else 0.0
    pairs = zip(first.evidence(parts), second.evidence(parts), parts, strict=True)
    blocks = [_Block(one, other, len(part), link_sd) for one, other, part in pairs]
    passes = 0

    def surface(others: Floats, fisher: float) -> Surface:
        nonlocal passes
        passes += 1
        on_step(passes)
        return Surface.total(block.surface(others, fisher) for block in blocks)

    def adjusted(others: Floats, fisher: float) -> Surface:
        return Surface.total([surface(others, fisher), _adjustment(noise, others, fisher)])

    reliability = np.array([each.fit.reliability[each.shared] for each in (first, second)])
    noise = 1 / reliability.clip(1e-9) - 1
    profile = Profile(adjusted if restricted else surface, np.zeros(4))
    best = profile.maximum(_start(first, second), -_BOUND, _BOUND)
    scores = np.hstack([block.scores for block in blocks])
    critical = _critical(reliability, best, scores) if restricted else Z_95
    limits = [profile.limit(best, end, best.value, critical) for end in (-_BOUND, _BOUND)]
    plain = Profile(surface, best).maximum(best.at, -_BOUND, _BOUND).at if restricted else best.at
    close = abs(np.tanh(plain) - np.tanh(best.at)) < _NEGLIGIBLE_SHIFT
    close &= limits[0] <= plain <= limits[1]
    found = np.array([plain if close else best.at, *limits])
    estimate, low, high = np.where(np.abs(found) >= _BOUND, np.sign(found), np.tanh(found))
    return float(estimate), float(low), float(high)


def _critical(reliability: Floats, best: Point, scores: Floats) -> float:
    """Student's quantile, stretched for long tails. `scores` (5, providers) are at the `best`.

    The sandwich variance has the tails that are seen. Those unseen add to ρ's variance ρ² times
    what they add to an SD's.
    """
    along_profile = np.append(best.drift, 1) @ scores
    seen = along_profile @ along_profile / -best.curvature if best.curvature < 0 else 1.0
    unseen = unseen_inflation(np.sqrt(reliability.prod(axis=0))) * np.tanh(best.at) ** 2
    return float(stdtrit(reliability.shape[1] - 2, 0.975) * np.sqrt(max(seen, 1) + unseen))


def _adjustment(noise: Floats, others: Floats, fisher: float) -> Surface:
    """Cox and Reid's: minus half the log determinant of the information about the two means.

    `noise` (2, providers) has the variances from chance. The derivatives are central differences.
    """
    steps = _NUDGE * np.eye(3)
    pairs = steps[:, None] + steps
    points = np.vstack([np.zeros(3), steps, -steps, pairs.reshape(-1, 3), -pairs.reshape(-1, 3)])
    first, second, angle = (points + np.append(others[1::2], fisher)).T[..., None]
    one, other = np.exp(2 * first) + noise[0], np.exp(2 * second) + noise[1]
    both = np.exp(first + second) * np.tanh(angle)
    weights = 1 / (one * other - both**2)
    a, b, c = ((each * weights).sum(axis=1) for each in (one, other, both))
    value, up, down, up_twice, down_twice = np.split(-np.log(a * b - c**2) / 2, [1, 4, 7, 16])
    singly = up + down - value
    gradient, hessian, moving = np.zeros(5), np.zeros((5, 5)), [1, 3, 4]
    gradient[moving] = (up - down) / (2 * _NUDGE)
    doubly = (up_twice + down_twice).reshape(3, 3)
    hessian[np.ix_(moving, moving)] = (doubly - singly - singly[:, None]) / (2 * _NUDGE**2)
    return Surface(float(value[0]), gradient, hessian)


def _start(first: Period, second: Period) -> float:
    """A shrunken effect is its reliability times the truth, plus noise."""
    one, other = (each.fit.effects[each.shared] / each.fit.sd for each in (first, second))
    shrinkage = first.fit.reliability[first.shared] @ second.fit.reliability[second.shared]
    return float(np.arctanh(np.clip(one @ other / shrinkage, -0.95, 0.95)))


def _normal_evidence(distance: Floats, precision: Floats) -> Evidence:
    def evidence(effects: Floats) -> tuple[Floats, Floats, Floats]:
        gap = distance - effects
        return -precision * gap**2 / 2, precision * gap, np.broadcast_to(precision, gap.shape)

    return evidence


def _count_evidence(counts: Counts, fit: Variation) -> Evidence:
    fixed = counts.predictor(fit.coefficients)

    def evidence(effects: Floats) -> tuple[Floats, Floats, Floats]:
        by_row = counts.likelihood(fixed + counts.repeated(fit.sd * effects))
        value, score, information = map(counts.sums, by_row)
        return value, fit.sd * score, fit.sd**2 * information

    return evidence


class _Block:
    """Some providers. `others` is m₁, log s₁, m₂ and log s₂, in units of each period's own SD."""

    def __init__(self, first: Evidence, second: Evidence, providers: int, link_sd: float) -> None:
        self._first, self._second = first, second
        self._link_sd = link_sd  # 0 for normal data, where three nodes and one step are exact
        self._modes = np.zeros((2, providers))
        self.scores = np.zeros((5, providers))  # where the surface was last found

    def surface(self, others: Floats, fisher: float) -> Surface:
        correlation, rest = np.tanh(fisher), 1 / np.cosh(fisher)
        first_sd, second_sd = np.exp(others[1::2])
        loadings = np.array([[first_sd, 0.0], [second_sd * correlation, second_sd * rest]])
        z, w, log_weights = self._grid(others[::2], loadings)
        first_effect, second_effect = first_sd * z, loadings[1, 0] * z + loadings[1, 1] * w
        first = self._first(others[0] + first_effect)
        second = self._second(others[2] + second_effect)

        def flat(values: Floats | float) -> Floats:
            return np.broadcast_to(values, w.shape).reshape(-1, w.shape[-1])

        log_terms = first[0] + second[0] - (z**2 + w**2) / 2 + log_weights
        log_sums, weights = normalised(flat(log_terms))
        # How each period's effect moves with its parameters.
        turn = second_sd * rest * (rest * z - correlation * w)
        first_moves = np.stack([flat(1.0), flat(first_effect)])
        second_moves = np.stack([flat(1.0), flat(second_effect), flat(turn)])
        scores = np.vstack([first_moves * flat(first[1]), second_moves * flat(second[1])])
        self.scores = np.einsum("pqk,qk->pk", scores, weights)
        gradient, hessian = marginal.score_moments(scores, weights)
        hessian[:2, :2] -= _products(first_moves, weights * flat(first[2]))
        hessian[2:, 2:] -= _products(second_moves, weights * flat(second[2]))
        # The effects are not linear in log s or ρ.
        hessian[[1, 3, 3, 4], [1, 3, 4, 3]] += gradient[[1, 3, 4, 4]]
        second_derivative = second_sd * rest * ((1 - 2 * rest**2) * w - 2 * rest * correlation * z)
        hessian[4, 4] += np.vdot(weights, flat(second[1] * second_derivative))
        return Surface(float(log_sums.sum()), gradient, hessian)

    def _grid(self, means: Floats, loadings: Floats) -> tuple[Floats, Floats, Floats]:
        """z (nodes, 1, providers), w and log weights (nodes, nodes, providers)."""
        determinant, zw, ww = self._find_modes(means, loadings)
        z_width, w_width = np.sqrt(ww / determinant), 1 / np.sqrt(ww)
        reach = np.maximum(loadings[0, 0] * z_width, loadings[1, 1] * w_width).max()
        # The cost is the square of the nodes, and a correlation needs fewer digits than an SD.
        count = min(marginal.nodes_for(self._link_sd * reach / 3), _MOST_NODES)
        nodes, log_weights = adaptive_gauss_hermite(count)
        along = z_width * nodes[:, None]
        w = self._modes[1] - zw / ww * along + w_width * nodes
        log_weights = log_weights[:, None] + log_weights + np.log(z_width * w_width)
        return self._modes[0] + along, w, log_weights

    def _find_modes(self, means: Floats, loadings: Floats) -> tuple[Floats, Floats, Floats]:
        """Move to the most likely z and w, and return the precision's determinant and w row."""
        (a, _), (c, d) = loadings
        for _ in range(marginal.MOST_MODE_STEPS):
            effects = means[:, None] + loadings @ self._modes
            _, first_score, first = self._first(effects[0])
            _, second_score, second = self._second(effects[1])
            pull = loadings.T @ np.stack([first_score, second_score]) - self._modes
            zz, zw, ww = 1 + a * a * first + c * c * second, c * d * second, 1 + d * d * second
            step = np.stack([ww * pull[0] - zw * pull[1], zz * pull[1] - zw * pull[0]])
            determinant = (1 + a * a * first) * ww + c * c * second
            step /= determinant
            self._modes += step / np.maximum(self._link_sd * np.abs(loadings @ step).max(axis=0), 1)
            if (step * pull).sum(axis=0).max() < marginal.MODE_TOLERANCE**2:
                break
        return determinant, zw, ww


def _products(moves: Floats, weights: Floats) -> Floats:
    moves = moves.reshape(len(moves), -1)
    return moves * weights.ravel() @ moves.T
