"""The calls of COMPOSITE that are timed through every door."""

import numpy as np
import pandas as pd

from benchmarks.composite.synthetic import measure_names, true_rates, with_gaps
from benchmarks.measuring import Size, Workload

PROVIDERS = {"small": 60, "paper": 367, "tenfold": 3670}
RESPONDENTS = {"small": 30, "paper": 150, "tenfold": 150}
MEASURES = measure_names(23)
SETTINGS = {"provider": "provider", "measures": MEASURES}


def wide(size: Size, seed: int) -> pd.DataFrame:
    return with_gaps(PROVIDERS[size], len(MEASURES), seed)


def long(size: Size, seed: int) -> pd.DataFrame:
    return wide(size, seed).melt("provider", var_name="measure").assign(total=400)


def withheld(size: Size, seed: int) -> pd.DataFrame:
    data = wide(size, seed)
    return data.astype(object).mask(data.isna() & (data.index % 4 == 0)[:, None], "NR")


def survey(size: Size, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    rates = true_rates(PROVIDERS[size], len(MEASURES), random)
    chances = rates.iloc[np.arange(len(rates)).repeat(RESPONDENTS[size])]
    answers = (100 * random.random(chances.shape) < chances).astype(float)
    answers = answers.mask(random.random(answers.shape) < 0.2).reset_index()
    return answers.assign(age=random.integers(65, 95, len(answers)))


WORKLOADS = [
    Workload("composite", "composite", wide, SETTINGS),
    Workload("composite, 200 imputations", "composite", wide, SETTINGS | {"imputations": 200}),
    Workload("composite, non-reporters", "composite", withheld, SETTINGS | {"penalty": 0.5}),
    Workload(
        "composite, long input",
        "composite",
        long,
        {"provider": "provider", "measure": "measure", "value": "value", "totals": "total"},
    ),
    Workload("composite, respondents", "composite", survey, SETTINGS | {"covariates": ["age"]}),
]
