"""The sampling error of the measures, and of their weighted sums."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints

_MATCHING = 0.9  # of providers


@dataclass(frozen=True, slots=True)
class Sampling:
    """`variances` (providers, measures) is 0 at a gap, and NaN for a value with no known error.

    Where measures share respondents, `covariances` (providers, measures, measures) has a zero
    diagonal, and `freedom` (providers,) is the degrees of freedom of the estimates. Without the
    respondents' own rows, one `correlation` (measures, measures), also with a zero diagonal, stands
    in for every provider's.
    """

    variances: Floats
    covariances: Floats | None = None
    freedom: Floats | None = None
    correlation: Floats | None = None

    def of_sum(self, weights: Floats) -> Floats:
        """Each provider's variance: the paper's Σ W²·V, plus the covariances."""
        used = weights != 0
        variance = self.variances[:, used] @ weights[used] ** 2
        if self.covariances is not None:
            variance = variance + self.covariances @ weights @ weights
        if self.correlation is not None and self.correlation.any():
            errors = _errors_through_gaps(self.variances, self.correlation != 0)[:, used]
            errors = errors * weights[used]
            variance = variance + (errors @ self.correlation[used][:, used] * errors).sum(axis=1)
        return np.asarray(np.maximum(variance, 0))

    def take(self, providers: Ints, measures: Ints) -> "Sampling":
        cube = np.ix_(providers, measures, measures)
        return Sampling(
            self.variances[np.ix_(providers, measures)],
            None if self.covariances is None else self.covariances[cube],
            None if self.freedom is None else self.freedom[providers],
        )


def _errors_through_gaps(variances: Floats, shared: Bools) -> Floats:
    """Standard errors, with a gap's scaled from the provider's others in the same sample.

    An imputed value follows those others, so it shares their error as a reported one would.
    """
    errors, known = np.sqrt(variances), (variances > 0).astype(float)
    typical = np.nansum(errors, axis=0) / np.maximum(known.sum(axis=0), 1)
    sizes = np.nan_to_num(errors) @ shared / np.maximum((known * typical) @ shared, 1e-300)
    return np.where(errors == 0, sizes * typical, errors)


def same_samples(totals: Floats) -> Bools:
    """Pairs of measures whose denominators (providers, measures) match, and are not all one size.

    Separate samples match only by design, as when every provider must draw 411 records.
    """
    same = np.zeros((totals.shape[1],) * 2, dtype=bool)
    for each in np.flatnonzero(~np.isnan(totals).all(axis=0)):
        own = totals[:, [each]]
        equal, both = totals == own, ~np.isnan(totals + own)
        varies = (equal & (own != np.nanmedian(own))).any(axis=0)
        same[each] = varies & (equal.sum(axis=0) >= _MATCHING * both.sum(axis=0))
    return same & same.T


def percentage_variance(percentages: Floats, totals: Floats) -> Floats:
    """The binomial variance. None or all is moved in by half a case, as neither is certain."""
    edge = np.minimum(50 / totals, 50)
    rate = np.where((percentages <= 0) | (percentages >= 100), edge, percentages)
    return np.asarray(rate * (100 - rate) / totals)
