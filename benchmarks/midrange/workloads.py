"""Synthetic providers and patients, and the calls to time on them."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.measuring import Size, Workload

PROVIDERS = {"small": 150, "paper": 7_000, "tenfold": 70_000}
PATIENTS = {"small": 2_000, "paper": 40_000, "tenfold": 400_000}
COUNTS = {"provider": "provider", "events": "events", "total": "total"}


def practices(size: Size, seed: int, periods: int = 1) -> pd.DataFrame:
    random, providers = np.random.default_rng(seed), PROVIDERS[size]
    effects = random.normal(0, 0.35, providers) + random.normal(0, 0.2, (periods, providers))
    total = random.integers(20, 500, effects.size)
    return pd.DataFrame(
        {
            "provider": [f"P{number:05}" for number in range(providers)] * periods,
            "events": random.binomial(total, expit(effects.ravel() - 1.5)),
            "total": total,
            "year": np.repeat(2023 + np.arange(periods), providers),
        }
    )


def suppressed(size: Size, seed: int) -> pd.DataFrame:
    frame = practices(size, seed)
    return frame.assign(events=frame["events"].astype(str).mask(frame["events"] < 11, "<11"))


def patients(size: Size, seed: int) -> pd.DataFrame:
    random, rows = np.random.default_rng(seed), PATIENTS[size]
    provider = random.integers(0, rows // 150, rows)
    effect, age = random.normal(size=rows // 150)[provider], random.normal(70, 10, rows).round()
    return pd.DataFrame(
        {
            "provider": [f"P{number:04}" for number in provider],
            "age": age,
            "band": random.choice(list("ABCDE"), rows),
            "died": random.binomial(1, expit(0.3 * effect + (age - 70) / 20 - 2.5)),
            "score": (60 + 1.5 * effect - age / 4 + random.normal(0, 8, rows)).round(1),
        }
    )


def case_mix(
    rows: int, covariates: int, categories: int = 1, providers: int = 1000
) -> pd.DataFrame:
    """Patients with numbers x0, x1... and a category `group`."""
    random = np.random.default_rng(1)
    provider, group = random.integers(0, providers, rows), random.integers(0, categories, rows)
    terms = random.normal(size=(covariates, rows))
    signal = random.normal(0, 0.3, providers)[provider] + random.normal(0, 0.15, covariates) @ terms
    signal += random.normal(0, 0.3, categories)[group]
    return pd.DataFrame(
        {
            "provider": [f"P{number:04}" for number in provider],
            "group": [f"G{number:03}" for number in group],
            "died": random.binomial(1, expit(signal - 2)),
            "score": 60 + 5 * signal + random.normal(0, 8, rows),
            **{f"x{number}": values for number, values in enumerate(terms)},
        }
    )


_ADJUSTED = {"provider": "provider", "covariates": ["age", "band"]}

WORKLOADS = [
    Workload("midrange", "midrange", practices, COUNTS),
    Workload("midrange, suppressed counts", "midrange", suppressed, COUNTS),
    Workload(
        "midrange, two periods",
        "midrange",
        partial(practices, periods=2),
        COUNTS | {"period": "year"},
    ),
    Workload("midrange, adjusted patients", "midrange", patients, _ADJUSTED | {"events": "died"}),
    Workload("midrange, adjusted scores", "midrange", patients, _ADJUSTED | {"score": "score"}),
]
