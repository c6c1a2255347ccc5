"""Indirect standardisation by distribution regression (section 2.4). Rows must be in order."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from provstat.methods.arrays import Bools, Floats, Ints, starts_of
from provstat.methods.lottery.least_squares import Regression, predictions, within_strata
from provstat.methods.lottery.sample import Sample
from provstat.methods.model_matrix import ModelMatrix

Link = Literal["linear", "probit"]

_MOST_STEPS = 40
_CERTAIN = 1e-12


@dataclass(frozen=True, slots=True)
class Standardised:
    profiles: Floats  # (providers, levels): the weight that case mix alone would put at each
    drawn: list[Floats]  # the same, for each draw of the errors in imputed covariates
    slopes: Floats  # (covariates, cuts), for the share at or below each cut
    linear_cuts: int  # cuts where a probit has no finite fit, so that the linear one stands in
    probit_intercepts: dict[int, Floats]  # by cut, for each stratum


def standardise(
    sample: Sample, strata: Ints, link: Link, errors: Iterable[ModelMatrix] = ()
) -> Standardised:
    """Fit every cut with an intercept per stratum, then predict with the strata's mean."""
    rows = np.flatnonzero(sample.weights)
    at_or_below, recording = cumulative_shares(sample)[rows], sample.row_recording[rows]
    trials = sample.row_trials[rows] * recording
    weights, strata = sample.weights[rows] / sample.weights.sum(), strata[rows]
    covariates, means = sample.covariates[rows], weights @ at_or_below

    linear = Regression.of(covariates, weights * recording, strata).slopes(at_or_below)
    linear_intercepts = means - covariates.totals(weights) @ linear
    slopes, linear_cuts, probit_intercepts, mean_intercepts = linear.copy(), 0, {}, {}
    for cut in range(len(means) if link == "probit" else 0):
        fit = probit_fit(covariates, at_or_below[:, cut], trials, strata)
        if fit is None:
            slopes[:, cut] = np.nan
            linear_cuts += 1
        else:
            intercepts, slopes[:, cut] = fit
            probit_intercepts[cut] = intercepts
            known = ~np.isnan(intercepts)
            populations = np.bincount(strata, weights)
            mean_intercepts[cut] = np.average(intercepts[known], weights=populations[known])

    def expected(*parts: ModelMatrix) -> Floats:
        predicted = linear_intercepts + sum(predictions(each, linear) for each in parts)
        for cut, intercept in mean_intercepts.items():
            predicted[:, cut] = ndtr(intercept + sum(each @ slopes[:, cut] for each in parts))
        amounts = _as_shares(predicted, weights, means) * sample.weights[rows, None]
        providers = sample.providers[rows]
        profiles = np.zeros((sample.provider_count, sample.answers.level_count))
        starts = starts_of(providers)
        profiles[providers[starts]] = np.add.reduceat(amounts, starts)
        return profiles

    drawn = [expected(covariates, each[rows]) for each in errors]
    return Standardised(expected(covariates), drawn, slopes, linear_cuts, probit_intercepts)


def cumulative_shares(sample: Sample) -> Floats:
    """(rows, cuts): the share at or below each cut."""
    rows = np.arange(len(sample.weights))
    return sample.answers.table(rows, np.ones(len(rows)), len(rows)).cumsum(axis=1)[:, :-1]


def memberships(covariates: ModelMatrix) -> ModelMatrix:
    """Categories and flags without any slight shares that gaps were given. Other terms are 0."""
    numbers, members = covariates.numbers, covariates.numbers == 1
    members &= (np.vecdot(numbers, numbers) < members.sum(axis=1) + 1)[:, None]
    return replace(covariates, numbers=1.0 * members)


def on_one_side(categories: ModelMatrix, outcomes: Floats) -> Bools:
    """(terms, cuts): whether a category's rows are all below a cut, or all above it."""
    sizes = categories.totals(np.ones(len(outcomes)))[:, None]
    below = np.array([categories.totals(each) for each in outcomes.T]).reshape(-1, len(sizes)).T
    return np.asarray(np.minimum(below, sizes - below) < _CERTAIN * sizes)


def probit_fit(
    covariates: ModelMatrix, outcome: Floats, weights: Floats, strata: Ints
) -> tuple[Floats, Floats] | None:
    """The strata's intercepts and the slopes, by Newton's method, or None if they are infinite.

    A stratum that lies wholly on one side of the cut says nothing of the slopes, and gets NaN.
    """
    totals = np.maximum(np.bincount(strata, weights), np.finfo(float).tiny)
    rates = (np.bincount(strata, weights * outcome) / totals)[strata]
    mixed = np.flatnonzero((rates > _CERTAIN) & (rates < 1 - _CERTAIN))
    if not len(mixed):
        return None
    covariates, outcome, strata = covariates[mixed], outcome[mixed], strata[mixed]
    if on_one_side(memberships(covariates), outcome[:, None]).any():
        return None
    weights, index = weights[mixed] / weights[mixed].sum(), ndtri(rates[mixed])
    for _ in range(_MOST_STEPS):
        score, curvature = probit_derivatives(index, outcome)
        working = weights * curvature
        target = (index + score / curvature)[:, None]
        slopes = Regression.of(covariates, working / working.sum(), strata).slopes(target)
        residual = within_strata(target - predictions(covariates, slopes), working, strata)
        index, previous = (target - residual)[:, 0], index
        if np.abs(index - previous).max() < 1e-7:
            intercepts = np.full(len(totals), np.nan)
            intercepts[strata] = index - covariates @ slopes[:, 0]
            return intercepts, slopes[:, 0]
    return None


def probit_derivatives(index: Floats, outcome: Floats) -> tuple[Floats, Floats]:
    log_density = -(index**2 + np.log(2 * np.pi)) / 2
    up, down = np.exp(log_density - log_ndtr(index)), np.exp(log_density - log_ndtr(-index))
    curvature = outcome * up * (up + index) + (1 - outcome) * down * (down - index)
    return outcome * up - (1 - outcome) * down, np.maximum(curvature, 1e-200)


def _as_shares(predicted: Floats, weights: Floats, means: Floats) -> Floats:
    """Clip, scale to the sample's mean, and sort, so that no level has a negative share."""
    clipped = np.clip(predicted, 0, 1)
    scaled = np.minimum(clipped * means / np.maximum(weights @ clipped, _CERTAIN), 1)
    return np.asarray(np.diff(np.sort(scaled, axis=1), prepend=0, append=1, axis=1))
