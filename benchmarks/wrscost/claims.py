"""Synthetic claims: skewed costs, sets of very unequal size, and fees that many episodes share."""

import numpy as np
import pandas as pd

COLUMNS = {"provider": "physician", "cost": "cost", "treatment_set": ["etg", "severity"]}
ROLES = COLUMNS | {"independent_episodes": True}  # as in the paper, and in the SciPy loop


def synthetic_claims(
    episodes: int, physicians: int, sets: int, seed: int, physician_sd: float = 0.15
) -> pd.DataFrame:
    """A row per episode, with a year from 1 to 3. `physician_sd` is on the log scale."""
    rng = np.random.default_rng(seed)
    physician = rng.choice(physicians, episodes, p=_shares(rng.lognormal(0, 0.6, physicians)))
    treatment_set = rng.choice(sets, episodes, p=_shares(1 / (np.arange(sets) + 3)))
    typical = rng.lognormal(6, 1, sets)[treatment_set]
    style = rng.normal(0, physician_sd, physicians)[physician]
    spread = rng.uniform(0.6, 1.3, sets)[treatment_set]
    multiple = np.exp(style + spread * rng.normal(size=episodes))
    # One episode in a hundred is a catastrophe, whoever the physician is.
    multiple *= np.where(rng.random(episodes) < 0.01, rng.lognormal(2.3, 0.7, episodes), 1)
    # In a third of the sets, the cheaper episodes are a single visit at a fixed fee.
    multiple = np.where(treatment_set % 3 == 0, np.maximum(multiple, 0.6), multiple)
    return pd.DataFrame(
        {
            "physician": np.array([f"P{each:05}" for each in range(physicians)])[physician],
            "etg": 100_000 + treatment_set // 3 * 100,
            "severity": 1 + treatment_set % 3,
            "cost": np.round(typical * multiple, 2),
            "patient": physician * 1000 + rng.integers(episodes // physicians // 2, size=episodes),
            "year": rng.integers(1, 4, episodes),
        }
    )


def overlapping_periods(claims: pd.DataFrame) -> pd.DataFrame:
    """Two periods of two years that share a year, as in the paper."""
    first, second = claims[claims["year"] < 3], claims[claims["year"] > 1]
    return pd.concat([first.assign(period=1), second.assign(period=2)], ignore_index=True)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()
