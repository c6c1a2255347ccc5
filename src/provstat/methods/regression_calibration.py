"""Gaps in patients' covariates, filled with their conditional means (regression calibration).

The covariates with gaps are jointly normal, given the complete ones and a random intercept for
each provider. A category's indicators get its predicted shares. A provider's own results never
alter its case mix: outcomes enter only through `shifted`, which is the same for every provider.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints, starts_of
from provstat.methods.model_matrix import ModelMatrix

_SPARE_ROWS = 10  # beyond the number of predictors, or else none is used
_CLEAR = 3  # standard errors
_CLEARLY_BETTER = 4  # twice the log likelihood ratio
_MATERIAL = 0.25  # of the SD of what the covariate explains


@dataclass(frozen=True, slots=True)
class Imputed:
    """`filled` is (rows, terms). `terms` (q,) are those that had gaps.

    `gaps` and `variances` (rows, q) are the filled values'. `errors` (providers, q, q) is the
    covariance of the error in each provider's means, and `typical` (q, q) that of the average
    patient's values.
    """

    filled: ModelMatrix
    terms: Ints
    gaps: Bools
    variances: Floats
    errors: Floats
    typical: Floats
    provider: Ints
    sizes: Floats
    patterns: list[tuple[Ints, Floats]]  # rows with the same gaps, and a root of their covariance
    selected: Bools | None = None  # the rows whose gaps go with the outcomes
    names: Sequence[str] = ()  # of all the terms
    outcomes: Floats = field(default_factory=lambda: np.empty((0, 0)))  # (K, rows)

    def drawn_errors(self, normals: Floats) -> ModelMatrix:
        """How far the true values might be from `filled`, given standard normals (rows, q)."""
        errors = np.zeros(normals.shape)
        for rows, root in self.patterns:
            errors[rows] = normals[rows] @ root
        return replace(ModelMatrix.of(errors), places=self.terms, width=self.filled.width)

    def added_covariance(self, slopes: Floats) -> Floats:
        """What the gaps add to providers' mean outcomes (providers, K, K), given slopes (K, q).

        A fit's residual variance already holds the typical patient's share, so that is left out.
        """
        added = slopes @ (self.errors - self.typical / self.sizes[:, None, None]) @ slopes.T
        return _positive(added)

    def design_effects(self, outcome: Floats) -> Floats:
        """The factor (providers,) on each one's sampling variance, by a linear regression."""
        slopes, residuals = _within_fit(self.filled, outcome[None], np.zeros(len(outcome), np.intp))
        added = self.added_covariance(slopes[:, self.terms])[:, 0, 0]
        return np.asarray(1 + self.sizes * added / (residuals.var() or 1.0))

    def is_informative(self, terms: Bools) -> bool:
        """Whether the rows that lack a covariate differ in any outcome, clearly and
        materially, from what their provider and filled case mix predict.
        """
        gaps = self._lacking(terms)
        for outcome in self.outcomes:
            rows = np.flatnonzero(~np.isnan(outcome))
            matrix, targets = self.filled[rows], np.array([gaps[rows], outcome[rows]])
            slopes, (lack, left) = _within_fit(matrix, targets, self.provider[rows])
            excess, information = abs(lack @ left), lack @ lack
            error = np.sqrt(max(information * left.var(), lack**2 @ left**2))
            explained = np.std(matrix @ (slopes[1] * terms))
            if information > 0.1 and excess > max(
                _CLEAR * error, _MATERIAL * explained * information
            ):
                return True
        return False

    def follows_the_mix(self, terms: Bools) -> bool:
        """Whether, in the rows that lack a covariate, the outcomes clearly follow its
        filled values. They would not if a gap stood for one value, such as "none".
        """
        gaps = self._lacking(terms)
        lumped = self.filled.with_numbers(terms, self.filled.only(terms).dense().T * ~gaps)
        gain = 0.0
        for outcome in self.outcomes:
            rows = np.flatnonzero(~np.isnan(outcome))
            lacking, values = gaps[rows], outcome[rows]
            if lacking.all() or not lacking.any():
                continue
            # Where events are rarer, risk rises less steeply, in proportion to their variance.
            stretch = max(values[~lacking].var() / (values[lacking].var() or np.inf), 1)
            targets, squares = np.array([lacking, np.where(lacking, stretch, 1) * values]), []
            for matrix in (lumped, self.filled):
                lack, left = _within_fit(matrix[rows], targets, self.provider[rows])[1]
                squares.append(left @ left - (lack @ left) ** 2 / max(lack @ lack, 1e-9))
            gain += len(rows) * (squares[0] - squares[1]) / max(stretch * squares[1], 1e-300)
        return gain > _CLEARLY_BETTER

    def shifted(self, terms: Bools) -> "Imputed":
        """For gaps that go with the outcomes. Where the dead are recorded less, a gap
        hides a sicker patient than most, by as much as the dead are sicker among the recorded.
        """
        gaps, outcomes, provider = self._lacking(terms), self.outcomes, self.provider
        values = self.filled.only(terms).dense().T
        others, rows = self.filled.only(~terms), np.flatnonzero(~np.isnan(outcomes).any(axis=0))
        known = rows[~gaps[rows]]
        if len(known) < others.width + _SPARE_ROWS or len(known) == len(rows):
            return self
        targets = np.vstack([gaps, outcomes])[:, rows]
        lack, *left = _within_fit(others[rows], targets, provider[rows])[1]
        excess = np.array(left) @ lack / max(lack @ lack, 1e-9)
        if len(outcomes) == 1 and np.isin(outcomes[0, rows], (0, 1)).all():
            # The risk at a mean is less than the mean risk. To second order, this makes that up.
            excess += 0.5 - outcomes[0, rows].mean()
        targets = np.vstack([outcomes, values])[:, known]
        both = _within_fit(others[known], targets, provider[known])[1]
        slopes = np.linalg.lstsq(both[: len(outcomes)].T, both[len(outcomes) :].T)[0]
        filled = self.filled.with_numbers(terms, values + np.outer(excess @ slopes, gaps))
        selected = gaps if self.selected is None else gaps | self.selected
        return replace(self, filled=filled, selected=selected)

    def clear_of_separation(self) -> "Imputed":
        """With no share in a category that has no events, or nothing else, where shares are slight.

        Such a category has no finite effect. A few slight shares would set one, by their noise.
        """
        terms = np.isin(np.arange(self.filled.width), self.terms)
        values = self.filled.only(terms).dense().T
        for own, gaps in zip(values, self.gaps.T, strict=True):
            low, high = own[~gaps].min(), own[~gaps].max()
            usual, rare = (low, high) if 2 * own[~gaps].mean() <= low + high else (high, low)
            if low < high and ((own == low) | (own == high) | gaps).all():
                shares = (own - usual) / (rare - usual)
                if _is_better_cleared(shares, gaps, self.outcomes):
                    own[gaps] = usual
        return replace(self, filled=self.filled.with_numbers(terms, values))

    def _lacking(self, terms: Bools) -> Bools:
        """The rows that lack the covariate whose terms these are."""
        return self.gaps[:, terms[self.terms].argmax()]


def impute(covariates: Floats | ModelMatrix, provider: Ints) -> Imputed:
    """`covariates` (rows, terms) has NaN for a gap, and some values in every column."""
    matrix = ModelMatrix.of(covariates)
    incomplete = np.isnan(matrix.extremes[0])
    values, sizes = matrix.numbers[incomplete[matrix.places]].T, np.bincount(provider).astype(float)
    gaps = np.isnan(values)
    means, intercepts, doubts, unseen = _predicted(values, matrix.only(~incomplete), provider)
    residuals = np.nan_to_num(values - means)
    sds = np.sqrt((residuals**2).sum(axis=0) / (~gaps).sum(axis=0))
    units, known = np.where(sds > 0, sds, 1), 1.0 * ~gaps
    residuals /= units
    correlation = _positive(residuals.T @ residuals / (known.T @ known).clip(1))

    variances, errors = np.zeros(values.shape), np.zeros((len(sizes), len(sds), len(sds)))
    patterns = []
    for rows in _alike(gaps):
        weights, left = _conditional(correlation, gaps[rows[0]])
        means[rows] += residuals[rows] @ weights * sds
        variances[rows] = np.diag(left) * sds**2
        patterns.append((rows, _root(left) * sds))
        errors += np.multiply.outer(np.bincount(provider[rows], None, len(sizes)), left)
    errors *= np.outer(sds, sds)
    typical = errors.sum(axis=0) / len(values)
    # An error in a provider's intercept is shared by all of its gaps. Part is the noise of its
    # known values, and part its unseen difference from other providers.
    missing = np.column_stack([np.bincount(provider, own) for own in gaps.T])
    spreads = np.linalg.norm(intercepts, axis=0).clip(1e-150)
    between = (intercepts / spreads).T @ (intercepts / spreads)
    for part, linked in ((doubts - unseen, correlation), (unseen, between)):
        shared = missing * np.sqrt(part)
        errors += shared[:, :, None] * shared[:, None] * np.where(np.eye(len(sds)), 1, linked)

    means = means.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))
    filled = matrix.with_numbers(incomplete, np.where(gaps, means, values).T)
    variances += gaps * doubts[provider]
    errors /= sizes[:, None, None] ** 2
    terms = np.flatnonzero(incomplete)
    return Imputed(filled, terms, gaps, variances, errors, typical, provider, sizes, patterns)


def shrunken_means(values: Floats, provider: Ints, counts: Floats) -> tuple[Floats, Floats]:
    """Providers' means about the grand mean, and their variances, by one-way random effects."""
    total, groups = counts.sum(), np.count_nonzero(counts)
    means = np.bincount(provider, values - values.mean(), len(counts)) / counts.clip(1)
    explained = counts @ means**2
    within = max(total * values.var() - explained, 0) / max(total - groups, 1)
    between = max(explained - (groups - 1) * within, 0) / max(total - counts @ counts / total, 1)
    reliability = counts * between / (counts * between + within).clip(1e-300)
    return reliability * means, (1 - reliability) * between


def _is_better_cleared(shares: Floats, gaps: Bools, outcomes: Floats) -> bool:
    """Whether a category's own rows are all at one end of some outcome, and in every outcome its
    shares of the gaps are worth less than a standard error.
    """
    separated, slight = False, True
    for outcome in outcomes:
        off_each_end = outcome > np.nanmin(outcome), outcome < np.nanmax(outcome)
        separated |= not all(shares[rows & ~gaps].any() for rows in off_each_end)
        slight &= any(np.sum(shares[rows & gaps] ** 2) < 1 for rows in off_each_end)
    return separated and slight


def _alike(gaps: Bools) -> list[Ints]:
    """The numbers of the rows that have a gap, in sets that have the same gaps."""
    rows = np.flatnonzero(gaps.any(axis=1))
    patterns = np.packbits(gaps[rows], axis=1)
    order = np.lexsort(patterns.T)
    return np.split(rows[order], 1 + np.flatnonzero(np.diff(patterns[order], axis=0).any(axis=1)))


def _predicted(
    values: Floats, predictors: ModelMatrix, provider: Ints
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each row's means, given its predictors and provider. Then, as (providers, q), the providers'
    intercepts, their variances, and the part of those that is due to shrinkage.
    """
    means, providers = np.empty(values.shape, order="F"), provider.max() + 1
    intercepts, doubts, unseen = np.zeros((3, providers, values.shape[1]))
    together: dict[bytes, list[int]] = {}  # columns with the same gaps share one regression
    for column, own in enumerate(values.T):
        together.setdefault(np.isnan(own).tobytes(), []).append(column)
    for columns in together.values():
        known = np.flatnonzero(~np.isnan(values[:, columns[0]]))
        owners, seen = provider[known], values.T[columns][:, known]
        # One more, with no rows, has the variance between providers.
        counts = np.bincount(owners, None, providers + 1).astype(float)
        spare = len(known) - np.count_nonzero(counts)
        slopes = np.zeros((len(columns), predictors.width))
        if spare > predictors.width + _SPARE_ROWS:
            slopes = _within_fit(predictors[known], seen, owners)[0]
        for column, own, slope in zip(columns, seen, slopes, strict=True):
            one_each = np.full(providers, np.nan)
            one_each[owners] = own
            if spare and (one_each[owners] == own).all():
                # The provider's own figure, which must stay exactly the same for all its patients.
                levels = np.where(counts[:-1] > 0, one_each, np.nanmean(one_each))
                means[:, column], intercepts[:, column] = levels[provider], levels - levels.mean()
                doubts[:, column] = unseen[:, column] = np.isnan(one_each) * np.nanvar(one_each)
                continue
            fitted = predictors @ slope
            left = own - fitted[known]
            shrunken, variances = shrunken_means(left, owners, counts)
            means[:, column] = fitted + left.mean() + shrunken[provider]
            intercepts[:, column] = shrunken[:-1]
            doubts[:, column] = variances[:-1] + left.var() / len(left)
            unseen[:, column] = variances[:-1] * (variances[:-1] / (variances[-1] or 1))
    return means, intercepts, doubts, unseen


def _within_fit(matrix: ModelMatrix, targets: Floats, provider: Ints) -> tuple[Floats, Floats]:
    """Least squares with an intercept for each provider: slopes (n, terms) for targets (n, rows),
    and the residuals in order of provider.
    """
    order = np.argsort(provider, kind="stable")
    matrix, provider = matrix[order], provider[order]
    starts = starts_of(provider)
    sizes = np.diff(starts, append=len(provider))

    def centred(values: Floats) -> Floats:
        return np.asarray(values - (np.add.reduceat(values, starts) / sizes).repeat(sizes))

    products = matrix.within_groups(starts)[1]
    scales = np.sqrt(np.where(matrix.varies_within(provider), np.diag(products), np.inf))
    inverse = np.linalg.pinv(products / np.outer(scales, scales), rtol=1e-10, hermitian=True)
    targets = np.array([centred(each[order]) for each in targets])
    slopes = np.array([matrix.totals(each) for each in targets]) / scales @ inverse / scales
    return slopes, targets - np.array([centred(matrix @ each) for each in slopes])


def _conditional(covariance: Floats, gaps: Bools) -> tuple[Floats, Floats]:
    """The regression of all the columns on the known ones, and the covariance that it leaves."""
    known = covariance * np.outer(~gaps, ~gaps)
    weights = np.linalg.pinv(known, rtol=1e-3, hermitian=True) @ covariance
    return weights, (covariance - covariance @ weights) * np.outer(gaps, gaps)


def _positive(matrices: Floats) -> Floats:
    """Without any negative eigenvalues."""
    root = _root(matrices)
    return root @ root


def _root(matrices: Floats) -> Floats:
    """The symmetric square root, with negative eigenvalues taken as 0."""
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray(vectors * np.sqrt(values.clip(0))[..., None, :] @ vectors.swapaxes(-1, -2))
