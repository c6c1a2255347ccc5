"""The default call, on five years of synthetic months."""

import numpy as np
import pandas as pd

from benchmarks.calibration.designs import Design
from benchmarks.measuring import Size, Workload
from benchmarks.trend.synthetic import ROLES, histories

_PROVIDERS = {"small": 50, "paper": 700, "tenfold": 7_000}


def five_years(size: Size, seed: int) -> pd.DataFrame:
    return histories(np.random.default_rng(seed), Design(size, _PROVIDERS[size]), 60)


WORKLOADS = [Workload("trend", "trend", five_years, ROLES)]
