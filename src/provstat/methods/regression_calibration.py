"""Gaps in patients' covariates, filled with their conditional means (regression calibration).

The covariates with gaps are jointly normal, given the complete ones and a random intercept for
each provider. The outcome is not used, so a provider's results never alter its case mix.
"""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints

_SPARE_ROWS = 10  # beyond the number of predictors, or else none is used


@dataclass(frozen=True, slots=True)
class Imputed:
    """`filled` is (rows, terms). `terms` (q,) are those that had gaps.

    `variances` (rows, q) are the filled values'. `errors` (providers, q, q) is the covariance of
    the error in each provider's means, and `typical` (q, q) that of the average patient's values.
    """

    filled: Floats
    terms: Ints
    variances: Floats
    errors: Floats
    typical: Floats
    sizes: Floats

    def added_covariance(self, slopes: Floats) -> Floats:
        """What the gaps add to providers' mean outcomes (providers, K, K), given slopes (K, q).

        A fit's residual variance already holds the typical patient's share, so that is left out.
        """
        added = slopes @ (self.errors - self.typical / self.sizes[:, None, None]) @ slopes.T
        return _positive(added)

    def design_effects(self, outcome: Floats) -> Floats:
        """The factor (providers,) on each one's sampling variance, by a linear regression."""
        terms, outcome = self.filled - self.filled.mean(axis=0), outcome - outcome.mean()
        slopes = _slopes(terms, outcome)
        noise = np.var(outcome - terms @ slopes) or 1.0
        added = self.added_covariance(slopes[None, self.terms])[:, 0, 0]
        return np.asarray(1 + self.sizes * added / noise)


def impute(matrix: Floats, provider: Ints) -> Imputed:
    """`matrix` (rows, terms) has NaN for a gap, and some values in every column."""
    incomplete = np.isnan(matrix).any(axis=0)
    values, sizes = matrix[:, incomplete], np.bincount(provider).astype(float)
    gaps, predictors = np.isnan(values), matrix[:, ~incomplete]
    parts = [_predicted(own, predictors, provider) for own in values.T]
    means, doubts = (np.column_stack(each) for each in zip(*parts, strict=True))
    residuals = np.nan_to_num(values - means)
    sds = np.sqrt((residuals**2).sum(axis=0) / (~gaps).sum(axis=0))
    units, known = np.where(sds > 0, sds, 1), 1.0 * ~gaps
    residuals /= units
    correlation = _positive(residuals.T @ residuals / (known.T @ known).clip(1))

    variances, errors = np.zeros(values.shape), np.zeros((len(sizes), len(sds), len(sds)))
    patterns, pattern = np.unique(np.packbits(gaps, axis=1), axis=0, return_inverse=True)
    for place in np.flatnonzero(patterns.any(axis=1)):
        rows = np.flatnonzero(pattern.ravel() == place)
        weights, left = _conditional(correlation, gaps[rows[0]])
        means[rows] += residuals[rows] @ weights * sds
        variances[rows] = np.diag(left) * sds**2
        errors += np.multiply.outer(np.bincount(provider[rows], None, len(sizes)), left)
    errors *= np.outer(sds, sds)
    typical = errors.sum(axis=0) / len(values)
    # An error in a provider's intercept is shared by all of its gaps.
    shared = np.column_stack([np.bincount(provider, own) for own in gaps.T]) * np.sqrt(doubts)
    linked = correlation.copy()
    np.fill_diagonal(linked, 1)
    errors += shared[:, :, None] * shared[:, None] * linked

    filled = matrix.copy()
    means = means.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))
    filled[:, incomplete] = np.where(gaps, means, values)
    variances += gaps * doubts[provider]
    errors /= sizes[:, None, None] ** 2
    return Imputed(filled, np.flatnonzero(incomplete), variances, errors, typical, sizes)


def shrunken_means(values: Floats, provider: Ints, counts: Floats) -> tuple[Floats, Floats]:
    """Providers' means about the grand mean, and their variances, by one-way random effects."""
    total, groups = counts.sum(), np.count_nonzero(counts)
    means = np.bincount(provider, values - values.mean(), len(counts)) / counts.clip(1)
    explained = counts @ means**2
    within = max(total * values.var() - explained, 0) / max(total - groups, 1)
    between = max(explained - (groups - 1) * within, 0) / max(total - counts @ counts / total, 1)
    reliability = counts * between / (counts * between + within).clip(1e-300)
    return reliability * means, (1 - reliability) * between


def _predicted(values: Floats, predictors: Floats, provider: Ints) -> tuple[Floats, Floats]:
    """Each row's mean, given its predictors and provider, and the variance of each intercept."""
    known = ~np.isnan(values)
    counts, owners = np.bincount(provider, known).astype(float), provider[known]
    one_each = np.full(len(counts), np.nan)
    one_each[owners] = values[known]
    if len(owners) > np.count_nonzero(counts) and (one_each[owners] == values[known]).all():
        # The provider's own figure, which must stay exactly the same for all its patients.
        levels = np.where(counts > 0, one_each, np.nanmean(one_each))
        return levels[provider], (counts == 0) * np.nanvar(one_each)
    fitted = np.zeros(len(values))
    if len(owners) - np.count_nonzero(counts) > predictors.shape[1] + _SPARE_ROWS:
        both = np.vstack([predictors[known].T, values[known]])
        for own in both:
            size = np.abs(own).max()
            own -= np.bincount(owners, own)[owners] / counts[owners]
            own *= np.abs(own).max() > 1e-10 * size
        fitted = predictors @ _slopes(both[:-1].T, both[-1])
    left = (values - fitted)[known]
    intercepts, doubts = shrunken_means(left, owners, counts)
    return fitted + left.mean() + intercepts[provider], doubts + left.var() / len(left)


def _slopes(centred: Floats, values: Floats) -> Floats:
    products = centred.T @ centred
    scales = np.sqrt(np.diag(products)).clip(1e-150)
    inverse = np.linalg.pinv(products / np.outer(scales, scales), rtol=1e-10, hermitian=True)
    return np.asarray(inverse @ (values @ centred / scales) / scales)


def _conditional(covariance: Floats, gaps: Bools) -> tuple[Floats, Floats]:
    """The regression of all the columns on the known ones, and the covariance that it leaves."""
    known = covariance * np.outer(~gaps, ~gaps)
    weights = np.linalg.pinv(known, rtol=1e-3, hermitian=True) @ covariance
    return weights, (covariance - covariance @ weights) * np.outer(gaps, gaps)


def _positive(matrices: Floats) -> Floats:
    """Without any negative eigenvalues."""
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray(vectors * values.clip(0)[..., None, :] @ vectors.swapaxes(-1, -2))
