"""What the rows without gaps in their covariates say about the slopes.

Gaps are filled without a row's own outcome, which is fair to providers but leaves the slopes a
little biased, and more so where the gaps go with the outcome. Complete rows give unbiased slopes:
as they are under a logit link, and otherwise weighted by the inverse of their chance of a record.
"""

from collections.abc import Sequence

import numpy as np

from provstat.methods.arrays import Floats, Ints
from provstat.methods.intervals import Z_95
from provstat.methods.lottery.least_squares import Regression, within_strata
from provstat.methods.midrange.counts import Counts
from provstat.methods.regression_calibration import Imputed
from provstat.methods.standardise.risk_model import fit_risk_model, informative

_BANDS, _RAKES = 10, 5
_LEAST_CHANCE = 0.05
_TOKEN = 1e-6  # gives an intercept to a provider whose every row has a gap


def recording_weights(imputed: Imputed, outcome: Floats) -> Floats:
    """(rows,), and all 1 unless gaps go with the outcome.

    The chance of a gap is one factor for the provider times one for the outcome's tenth, by raking.
    """
    weights, rows = np.ones(len(outcome)), ~np.isnan(outcome)
    if imputed.selected is None:
        return weights
    lacking, values = imputed.selected[rows], outcome[rows]
    tenths = np.searchsorted(np.sort(values), values) * _BANDS // len(values)
    if len(levels := np.unique(values)) <= _BANDS:
        tenths = np.searchsorted(levels, values)
    chances = np.ones(len(values))
    for codes in (imputed.provider[rows], tenths) * _RAKES:
        chances *= (np.bincount(codes, lacking) / np.bincount(codes, chances).clip(1e-9))[codes]
    weights[rows] = np.where(lacking, _TOKEN, 1 / (1 - chances).clip(_LEAST_CHANCE))
    return weights


def error_factors(imputed: Imputed | None, terms: Sequence[str], outcome: int = 0) -> Floats:
    """On these terms' standard errors, so that each interval reaches round the complete rows' too.

    The gap between the two slopes holds both the bias and the noise that filled values hide.
    """
    if imputed is None:
        return np.ones(len(terms))
    values = imputed.outcomes[outcome]
    rows = _by_provider(imputed.provider, values)
    complete = rows[~imputed.gaps[rows].any(axis=1)]
    weights = None if np.isin(values[rows], (0, 1)).all() else recording_weights(imputed, values)
    slopes, errors = _within_providers(imputed, values, rows, None if weights is None else 1.0)
    moved = _within_providers(imputed, values, complete, weights)[0]
    factors = dict(zip(imputed.names, 1 + np.abs(moved - slopes) / (Z_95 * errors), strict=True))
    return np.nan_to_num([factors.get(term, 1.0) for term in terms], nan=1.0)


def _by_provider(provider: Ints, outcome: Floats) -> Ints:
    """The rows that have the outcome."""
    order = np.argsort(provider, kind="stable")
    return order[~np.isnan(outcome[order])]


def _within_providers(
    imputed: Imputed, outcome: Floats, rows: Ints, weights: Floats | float | None
) -> Floats:
    """Slopes and their errors (2, terms), or NaN: logistic, or linear if there are `weights`."""
    found = np.full((2, imputed.filled.width), np.nan)
    provider, values = np.unique(imputed.provider[rows], return_inverse=True)[1], outcome[rows]
    if not len(rows) or not (varies := imputed.filled[rows].varies_within(provider)).any():
        return found
    matrix = imputed.filled[rows].only(varies)
    if weights is None:
        counts = Counts(provider, matrix, "logit", values, values, np.ones(len(rows)))
        if informative(counts).any():
            model = fit_risk_model(counts)
            found[:, varies] = np.where(model.unbounded, np.nan, [model.coefficients, model.errors])
        return found
    weights = np.broadcast_to(weights, len(outcome))[rows]
    regression = Regression.of(matrix, weights, provider)
    slopes = regression.slopes(values[:, None])[:, 0]
    spread = within_strata((values - matrix @ slopes)[:, None], weights, provider).std()
    errors = spread * regression.scales * np.linalg.pinv(regression.information).diagonal() ** 0.5
    found[:, varies] = np.where(errors > 0, [slopes, errors], np.nan)
    return found
