"""The likelihood of a linear random-intercept model, restricted or not."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np
import scipy  # which loads linalg on first use, so that counts need not wait for it

from provstat.errors import FitError
from provstat.methods.arrays import Floats
from provstat.methods.midrange.profile import NO_CONVERGENCE, Point, Profile, Surface, best_others
from provstat.methods.midrange.variation import NO_SD, likely_sds, maxima

LARGEST_SD = 1e5  # in units of the values' own spread
_POOLED_SAY = 10  # in degrees of freedom
_RATIO_ERROR = 4e-6  # relative, and at the very worst
_NEAR_RATIO = 1e-3  # relative; continuing so far moves the SD by under 4e-7 of itself
_ROUNDING_DISTANCE = 1e-3  # nearer than this, a cubic term would be rounding error


class NormalLikelihood:
    """Of values scaled to a spread of about 1.

    `means` (terms + 1, providers) and the products `within` providers are of the design's terms and
    then the values. `variances` are those of the providers' means, over the patients' variance.
    `noise` holds the log of the patients' variance, or nothing where the errors are known.
    """

    def __init__(self, means: Floats, within: Floats, variances: Floats, rows: int) -> None:
        self._means, self._within, self._variances = means, within, variances
        self._rows, self._freedom = rows, rows - len(variances)
        # With hundreds of terms each ratio is costly, so what has been found is kept.
        self._least_squares = lru_cache(maxsize=1)(self._solved)
        self._known_squares: dict[float, Floats] = {}
        self._known_restrictions: dict[float, Floats] = {}
        self._last_exact = np.inf, 0.0, 1.0, 0.0  # of `_restriction`: the ratio, and its result

    def unexplained_within(self) -> float:
        products, cross = self._within[:-1, :-1], self._within[:-1, -1]
        # Terms that are fixed for each provider explain nothing here, and would be singular.
        ridge = np.diag(1e-14 * products.diagonal() + 1e-15 * self._rows)
        contrast = np.append(-np.linalg.solve(products + ridge, cross), 1.0)
        return float(contrast @ self._within @ contrast) / self._rows

    def variances(self, noise: Floats) -> Floats:
        """Of each provider's mean, from chance alone."""
        return np.asarray(self._variances * np.exp(noise.sum()))

    def maximised(self, *, restricted: bool) -> tuple[Profile, Point, list[Point]]:
        """The profile of the SD, its point at zero and its maxima."""
        _, deviations, _, squares = self._at_zero
        freedom = self._rows - restricted * (len(self._means) - 1)
        # The patients' variance is the pooled one at an SD of zero, and near the within at a peak.
        pooled, between = squares / freedom, float(deviations**2 @ (1 / self._variances))
        within = (squares - between + _POOLED_SAY * pooled) / (
            max(freedom - len(deviations), 0) + _POOLED_SAY
        )
        at_zero, at_peak = (np.log([x] * int(self._freedom > 0)) for x in (pooled, within))
        surface = partial(self._surface, restricted)
        null, profile = best_others(surface, at_zero, NO_SD), Profile(surface, at_peak)
        starts = likely_sds(deviations, self.variances(at_peak), null, restricted=restricted)
        return profile, null, maxima(profile, null, starts, LARGEST_SD)

    def regression(self, noise: Floats, sd: float) -> tuple[Floats, Floats, Floats]:
        """Generalised least squares: coefficients, their covariance and providers' residuals."""
        scale = np.exp(noise.sum())
        coefficients, deviations, root, _ = self._least_squares(sd**2 / scale)
        inverse = scipy.linalg.lapack.dtrtri(root, lower=True)[0]
        return coefficients, scale * (inverse.T @ inverse), deviations

    @cached_property
    def _at_zero(self) -> tuple[Floats, Floats, Floats, float]:
        return self._least_squares(0.0)

    def _solved(self, ratio: float) -> tuple[Floats, Floats, Floats, float]:
        """Coefficients, providers' residuals, the information's Cholesky root, the sum of squares.

        `ratio` is the providers' variance over the patients', and all is in units of the latter.
        """
        weights = 1 / (ratio + self._variances)
        weighted = self._means * np.sqrt(weights)
        products = self._within + weighted @ weighted.T
        root, failed = scipy.linalg.lapack.dpotrf(products[:-1, :-1], lower=True)
        if failed:
            raise FitError(NO_CONVERGENCE)
        coefficients = scipy.linalg.lapack.dpotrs(root, products[:-1, -1], lower=True)[0]
        contrast = np.append(-coefficients, 1.0)
        deviations = contrast @ self._means
        squares = weights @ deviations**2 + contrast @ self._within @ contrast
        return coefficients, deviations, root, float(squares)

    def _squares(self, ratio: float) -> Floats:
        """The sum of squares, and two derivatives by the ratio."""
        _, deviations, root, total = self._least_squares(ratio)
        weights = 1 / (ratio + self._variances)
        pulls = weights * deviations
        moves = scipy.linalg.lapack.dtrtrs(root, self._means[:-1] @ (weights * pulls), lower=True)[
            0
        ]
        return np.array([total, -pulls @ pulls, 2 * (weights @ pulls**2 - moves @ moves)])

    def _restriction(self, ratio: float) -> Floats:
        """REML's term, the information's log determinant, and two derivatives by the ratio.

        With many terms the derivatives are most of the work. So they come from the cubic that
        continues the last exact ones to this value, if its error cannot move the SD.
        """
        root = self._least_squares(ratio)[2]
        weights, value = 1 / (ratio + self._variances), 2 * np.log(root.diagonal()).sum()
        known_ratio, known, first, second = self._last_exact
        step = ratio - known_ratio
        distance = abs(step) / (min(ratio, known_ratio) + self._variances.min())
        error = abs(first) * distance**3 / (weights @ weights)
        if distance > _ROUNDING_DISTANCE and error < _RATIO_ERROR * ratio:
            cubic = (value - known - step * (first + step * second / 2)) / step**2
            return np.array([value, first + step * (second + 3 * cubic), second + 6 * cubic])
        inverse = scipy.linalg.lapack.dtrtri(root, lower=True)[0]
        weighted = (self._means[:-1] * weights).T
        whitened = scipy.linalg.blas.dtrmm(
            1, inverse, weighted, side=1, lower=1, trans_a=1, overwrite_b=1
        )
        leverages = np.einsum("kp,kp->k", whitened, whitened)
        if not ratio:  # where the second derivative has no part in that by the SD
            return np.array([value, -leverages.sum(), 0.0])
        among = whitened.T @ whitened
        first, second = -leverages.sum(), 2 * weights @ leverages - np.vdot(among, among)
        self._last_exact = ratio, value, first, second
        return np.array([value, first, second])

    def _surface(self, restricted: bool, noise: Floats, sd: float) -> Surface:
        """The deviance is freedom × noise + determinant(ratio) + squares(ratio) / exp(noise)."""
        precision = float(np.exp(-noise.sum()))
        ratio = sd**2 * precision * (sd > NO_SD)
        weights = 1 / (ratio + self._variances)
        # Each holds a value, and its first and second derivatives by the ratio.
        squares = precision * _continued(self._squares, self._known_squares, ratio)
        determinant = np.array([-np.log(weights).sum(), weights.sum(), -weights @ weights])
        if restricted:
            determinant += _continued(self._restriction, self._known_restrictions, ratio)
        freedom = self._rows - restricted * (len(self._means) - 1)
        value, first, second = determinant + squares
        by_sd = 2 * sd * precision
        cross = -by_sd * (first + ratio * second + squares[1])
        by_noise = squares[0] + ratio * (2 * squares[1] + first + ratio * second)
        gradient = np.array([freedom - squares[0] - ratio * first, by_sd * first])
        hessian = np.array([[by_noise, cross], [cross, by_sd**2 * second + 2 * precision * first]])
        free = slice(1 - len(noise), None)
        deviance = float(value + freedom * noise.sum())
        return Surface(-deviance / 2, -gradient[free] / 2, -hessian[free, free] / 2)


def _continued(
    function: Callable[[float], Floats], known: dict[float, Floats], ratio: float
) -> Floats:
    """A value and two derivatives, from those at a `known` ratio if one is very near.

    They follow a + b / (c + ratio), as the sum of squares does when providers are of one size.
    """
    for near, (value, first, second) in known.items():
        if abs(step := ratio - near) <= _NEAR_RATIO * near:
            decay = 1 / (1 - step * second / (2 * first)) if first else 1.0
            return np.array([value + step * first * decay, first * decay**2, second * decay**3])
    return known.setdefault(ratio, function(ratio))
