"""Standard errors for the distribution regression, by leaving out each provider in turn."""

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.lottery.sample import Sample, starts_of
from provstat.methods.lottery.standardisation import (
    Link,
    Standardised,
    cumulative_shares,
    probit_derivatives,
    within_strata,
)

_RIDGE = 1e-11


def slope_errors(sample: Sample, strata: Ints, link: Link, fit: Standardised) -> Floats:
    """(covariates, cuts). Cluster-robust (CR3, or HC3 with a row each), since providers differ by
    more than binomial noise. NaN where a slope has no fit, or rests on one provider.
    """
    outcomes, covariates = cumulative_shares(sample), sample.covariates
    if link == "linear":
        weights = sample.weights
        residuals = within_strata(outcomes - covariates @ fit.slopes, weights, strata)
        return _jackknife(covariates, residuals, weights, sample.providers, strata)
    errors = np.full(fit.slopes.shape, np.nan)
    for cut, intercepts in fit.probit_intercepts.items():
        index = intercepts[strata] + covariates @ fit.slopes[:, cut]
        rows = ~np.isnan(index)
        score, curvature = probit_derivatives(index[rows], outcomes[rows, cut])
        errors[:, [cut]] = _jackknife(
            covariates[rows],
            (score / curvature)[:, None],
            sample.row_trials[rows] * curvature,
            sample.providers[rows],
            strata[rows],
        )
    return errors


def _jackknife(
    covariates: Floats, residuals: Floats, weights: Floats, providers: Ints, strata: Ints
) -> Floats:
    """The root sum of squares of the slopes' moves: exact for least squares, and else one step."""
    swept = within_strata(covariates, weights, strata)
    sizes = np.sqrt(weights @ swept**2)
    sizes[sizes == 0] = 1
    # A column of ones comes last, as a provider's absence also moves its stratum's intercept.
    design = np.column_stack([swept / sizes, np.ones(len(swept))])
    both, starts = np.hstack([design, residuals]), starts_of(providers)
    sums = np.stack([np.add.reduceat(both * x[:, None], starts) for x in design.T * weights], 1)
    terms = covariates.shape[1]
    own, totals = sums[:, :terms], sums[:, terms]
    whole = np.bincount(strata, weights)[strata[starts]]
    rest = whole - totals[:, terms]
    shift = totals[:, :terms] / np.where(rest > 1e-12 * whole, rest, np.inf)[:, None]
    lost = own + shift[:, :, None] * totals[:, None, :]
    information = own[..., :terms].sum(axis=0) + _RIDGE * np.eye(terms)
    inverse = np.linalg.inv(information - lost[..., :terms])
    errors = np.sqrt(((inverse @ lost[..., terms + 1 :]) ** 2).sum(axis=0)) / sizes[:, None]
    errors[np.abs(inverse.diagonal(0, 1, 2)).max(axis=0) > 1e-3 / _RIDGE] = np.nan
    return np.asarray(errors)
