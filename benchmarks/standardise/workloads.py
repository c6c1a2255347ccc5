"""The risk model on synthetic patients, and direct rates of synthetic areas."""

import numpy as np
import pandas as pd

from benchmarks.measuring import Size, Workload
from benchmarks.midrange.workloads import patients

_AREAS = {"small": 30, "paper": 300, "tenfold": 3_000}
_AGES = [f"{age}-{age + 4}" for age in range(0, 90, 5)] + ["90+"]


def areas(size: Size, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    area, band = np.divmod(np.arange(_AREAS[size] * len(_AGES)), len(_AGES))
    people = random.integers(2_000, 20_000, len(area))
    rate = np.exp(0.42 * band - 9.5 + random.normal(0, 0.15, _AREAS[size])[area])
    return pd.DataFrame(
        {
            "area": [f"A{number:04}" for number in area],
            "age": np.array(_AGES)[band],
            "deaths": random.poisson(people * rate),
            "people": people,
        }
    )


_RISK = {"provider": "provider", "events": "died", "covariates": ["age", "band"]}
_DIRECT = {"provider": "area", "stratum": ["age"], "events": "deaths", "exposure": "people"}

WORKLOADS = [
    Workload("standardise", "standardise", patients, _RISK),
    Workload("standardise, direct rates", "standardise", areas, _DIRECT | {"standard": "esp2013"}),
]
