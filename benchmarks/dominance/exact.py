"""The exact log-likelihood of the fit to NHS Digital's hip replacement file, by quadrature.

Usage: python -m benchmarks.dominance.exact FILE. The integral shares no code with provstat.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, logsumexp, ndtr, owens_t
from scipy.stats import multivariate_normal

import provstat

SCORES = ["Hip Replacement Post-Op Q Score", "Post-Op Q EQ5D Index"]
BINARIES = ["Post-Op Q Readmitted", "Post-Op Q Wound"]
COVARIATES = ["Hip Replacement Pre-Op Q Score", "Revision Flag"]


def bivariate_cdf(h, k, rho):
    root = np.sqrt(1 - rho**2)
    wedges = owens_t(h, (k - rho * h) / (h * root)) + owens_t(k, (h - rho * k) / (k * root))
    return np.maximum((ndtr(h) + ndtr(k) - (h * k < 0)) / 2 - wedges, 1e-300)


def log_density(outcomes, means, within):
    """Of patients who share a pattern of gaps. `means` is nodes × patients × outcomes."""
    seen = np.flatnonzero(~np.isnan(outcomes[0]))
    scores, events = seen[seen < 2], seen[seen >= 2]
    own, cross = within[np.ix_(scores, scores)], within[np.ix_(scores, events)]
    errors, precision = outcomes[:, scores] - means[:, :, scores], np.linalg.inv(own)
    total = -((errors @ precision * errors).sum(axis=2) + np.linalg.slogdet(2 * np.pi * own)[1]) / 2
    rest = within[np.ix_(events, events)] - cross.T @ precision @ cross
    signs, sds = 2 * outcomes[:, events] - 1, np.sqrt(np.diag(rest))
    z = signs * (means[:, :, events] + errors @ precision @ cross) / sds
    if len(events) < 2:
        return (total + log_ndtr(z).sum(axis=2)).sum(axis=1)
    rho = signs.prod(axis=1) * rest[0, 1] / sds.prod()
    return (total + np.log(bivariate_cdf(z[..., 0], z[..., 1], rho))).sum(axis=1)


def exact_log_likelihood(data: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> float:
    between, within = (
        tables[f"{level}_correlation"].to_numpy() * np.outer(sds, sds)
        for level in ("provider", "patient")
        for sds in [tables["outcomes"][f"{level}_sd"]]
    )
    design = np.column_stack([np.ones(len(data)), data[COVARIATES] - data[COVARIATES].mean()])
    predictors = design @ tables["coefficients"]["estimate"].to_numpy().reshape(4, 3).T
    outcomes = data[SCORES + BINARIES].to_numpy()
    patterns = np.isnan(outcomes) @ [1, 2, 4, 8]
    points, weights = np.polynomial.hermite_e.hermegauss(3)
    grid = np.array(list(product(range(3), repeat=4)))
    log_weights = (np.log(weights) + points**2 / 2)[grid].sum(axis=1)

    total = 0.0
    for provider, rows in data.groupby("Provider Code").indices.items():
        posterior = tables["posteriors"].loc[provider]
        root = np.linalg.cholesky(posterior.filter(like="covariance").to_numpy())
        effects = posterior["mean"].to_numpy() + points[grid] @ root.T
        heights = log_weights + multivariate_normal.logpdf(effects, cov=between)
        for pattern in np.unique(patterns[rows]):
            alike = rows[patterns[rows] == pattern]
            heights += log_density(outcomes[alike], predictors[alike] + effects[:, None], within)
        total += logsumexp(heights) + np.log(np.diag(root)).sum()
    return total


def main() -> None:
    data = pd.read_csv(sys.argv[1], usecols=["Provider Code", *SCORES, *BINARIES, *COVARIATES])
    data = data.dropna(subset=COVARIATES)
    data[BINARIES] = data[BINARIES].replace({2: 0, 9: np.nan})
    result = provstat.dominance(
        data, provider="Provider Code", higher=SCORES, lower=BINARIES, covariates=COVARIATES
    )
    exact = exact_log_likelihood(data.drop(index=result.excluded["row"]), result.tables)
    print(result.verdict, result.tables["outcomes"]["provider_sd"], sep="\n")
    print(f"Log-likelihood: provstat {result.summary['log_likelihood']:.3f}, exact {exact:.3f}")


if __name__ == "__main__":
    main()
