"""The same indices as an analyst would write them with NumPy, pandas and statsmodels."""

import numpy as np
import pandas as pd

from benchmarks.lottery.surveys import COVARIATES, LEVELS


def dense_index(amounts, weights):
    shares, weights = amounts / amounts.sum(axis=1, keepdims=True), weights / weights.sum()
    differences = shares @ (2 * shares.cumsum(axis=1) - shares - 1).T
    return weights @ np.abs(differences) @ weights / (1 - weights @ weights)


def dense_formula(frame):
    counts = frame[LEVELS].to_numpy(float)
    return dense_index(counts, counts.sum(axis=1))


def within_and_between(shares, frame):
    amounts = shares.mul(frame["size"], axis=0)
    areas = amounts.groupby(frame["area"])
    totals = areas.sum()
    each = areas.apply(lambda x: dense_index(x.to_numpy(), x.to_numpy().sum(axis=1)))
    weights = totals.sum(axis=1)
    return np.average(each, weights=weights), dense_index(totals.to_numpy(), weights.to_numpy())


def study(frame):
    """Raw and standardised, within and between."""
    import statsmodels.api as sm

    shares = frame[LEVELS].div(frame[LEVELS].sum(axis=1), axis=0)
    dummies, weights = pd.get_dummies(frame["area"], dtype=float), frame["size"]
    design = pd.concat([frame[COVARIATES], dummies], axis=1)
    predicted = {}
    for level, share in shares.cumsum(axis=1).iloc[:, :-1].items():
        fit = sm.WLS(share, design, weights).fit()
        intercept = np.average(dummies @ fit.params[dummies.columns], weights=weights)
        expected = (frame[COVARIATES] @ fit.params[COVARIATES] + intercept).clip(0, 1)
        predicted[level] = (expected * (weights @ share) / (weights @ expected)).clip(0, 1)
    standardised = np.diff(np.sort(pd.DataFrame(predicted), axis=1), prepend=0, append=1)
    return [
        *within_and_between(shares, frame),
        *within_and_between(pd.DataFrame(standardised), frame),
    ]


def replicate(frame):
    return study(frame.groupby("area").sample(frac=1, replace=True, random_state=1).reset_index())
