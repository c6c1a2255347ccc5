"""Synthetic hip replacements with a known truth, shaped like the paper's.

The correlations, event rates and shares missing are the paper's (tables 1 and 2). It does not
print the variances, slopes or hospital sizes, so those are assumed.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

OUTCOMES = ["Log stay", "Oxford score", "Long wait", "Readmitted"]
DIRECTIONS = np.array([-1, 1, -1, -1])
PAPER_PATIENTS, PAPER_PROVIDERS, PAPER_COVARIATES = 95_955, 252, 40

PROVIDER_CORRELATION = np.array(
    [
        [1, -0.34, 0.26, 0.03],
        [-0.34, 1, -0.31, -0.49],
        [0.26, -0.31, 1, 0.16],
        [0.03, -0.49, 0.16, 1],
    ]
)
PATIENT_CORRELATION = np.array(
    [[1, -0.13, 0.02, 0.02], [-0.13, 1, -0.02, -0.07], [0.02, -0.02, 1, 0], [0.02, -0.07, 0, 1]]
)
_PROVIDER_SDS = np.array([0.16, 1.0, 0.55, 0.12])
_PATIENT_SDS = np.array([0.42, 8.2, 1, 1])
_MEANS = np.array([1.5, 38.5, ndtri(0.175) * 1.15, ndtri(0.052)])
_MISSING = np.array([0.001, 0.152, 0.04, 0])


@dataclass(frozen=True)
class Hips:
    """`effects` is providers × outcomes, and `slopes` is outcomes × covariates."""

    data: pd.DataFrame
    effects: pd.DataFrame
    slopes: np.ndarray


def settings(covariates: int) -> dict:
    return {
        "provider": "Hospital",
        "higher": ["Oxford score"],
        "lower": ["Log stay", "Long wait", "Readmitted"],
        "covariates": covariate_names(covariates),
    }


def covariate_names(count: int) -> list[str]:
    return [f"x{number:02}" for number in range(1, count + 1)]


def hips(patients: int, providers: int, covariates: int, seed: int) -> Hips:
    random = np.random.default_rng(seed)
    shares = random.gamma(1.1, size=providers)
    sizes = 30 + random.multinomial(patients - 30 * providers, shares / shares.sum())
    provider = np.repeat(np.arange(providers), sizes)

    # A quarter of the covariates are measurements and the rest conditions, all linked to frailty.
    frailty = random.normal(0, 0.25, providers)[provider] + random.normal(size=patients)
    x = 0.3 * frailty + 0.95 * random.normal(size=(covariates, patients))
    measured = covariates // 4 + 1
    rarest = np.clip(400 / patients, 0.01, 0.4)  # so that every condition has some readmissions
    x[measured:] = x[measured:] > -ndtri(np.geomspace(0.4, rarest, covariates - measured))[:, None]
    x = x.round(2)
    pattern = np.cos(np.add.outer(np.arange(4), 2.4 * np.arange(covariates)))
    slopes = 0.1 * _PATIENT_SDS[:, None] * pattern

    effects = _normal(random, PROVIDER_CORRELATION, _PROVIDER_SDS, providers)
    case_mix = (slopes @ (x - x.mean(axis=1, keepdims=True))).T
    y = _MEANS + effects[provider] + case_mix
    y += _normal(random, PATIENT_CORRELATION, _PATIENT_SDS, patients)
    y[:, 2:] = y[:, 2:] > 0
    y[random.random(y.shape) < np.outer(1 + np.tanh(x[0]) / 2, _MISSING)] = np.nan

    names = np.array([f"H{number:04}" for number in range(providers)])
    columns = {"Hospital": names[provider], **dict(zip(OUTCOMES, y.T.round(3), strict=True))}
    columns |= dict(zip(covariate_names(covariates), x, strict=True))
    return Hips(
        pd.DataFrame(columns),
        pd.DataFrame(effects, names, OUTCOMES),
        slopes,
    )


def with_locations(data: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Patients live round their hospital, in small areas of about three patients."""
    random = np.random.default_rng(seed)
    provider, names = pd.factorize(data["Hospital"])
    sites = random.uniform([50.5, -4], [55, 1], (len(names), 2))[provider].round(3)
    homes = sites + random.laplace(0, 0.12, sites.shape)
    homes = (np.round(homes / 0.025) * 0.025).round(3)
    columns = ["Home latitude", "Home longitude", "Site latitude", "Site longitude"]
    return data.assign(**dict(zip(columns, np.hstack([homes, sites]).T, strict=True)))


def by_provider(data: pd.DataFrame) -> pd.DataFrame:
    """What a publisher would release: means with standard errors, and events with totals."""
    groups = data.groupby("Hospital")
    means, events = groups[OUTCOMES[:2]], groups[OUTCOMES[2:]]
    parts = [means.mean(), means.sem().add_prefix("SE "), events.sum()]
    return pd.concat([*parts, events.count().add_prefix("Total ")], axis=1).reset_index()


def _normal(random, correlation, sds, count):
    return random.normal(size=(count, len(sds))) @ np.linalg.cholesky(correlation).T * sds
