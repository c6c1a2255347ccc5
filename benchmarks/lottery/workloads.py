"""The calls that `benchmarks.doors` times."""

import numpy as np
import pandas as pd

from benchmarks.lottery.surveys import SETTINGS, STUDY, survey
from benchmarks.measuring import Workload

SIZES = {"small": (200, 8), "paper": (6926, 195), "tenfold": (69_260, 1950)}


def practices(size, seed):
    return survey(*SIZES[size], seed)


def scores(size, seed):
    """A cardinal score for each practice, to compare areas."""
    frame = practices(size, seed)
    noise = np.random.default_rng(seed).gamma(1.5, 2, len(frame))
    return pd.DataFrame(frame[["area", "size", "x1"]]).assign(
        score=(100 - noise - frame["x1"]).round(3)
    )


CARDINAL = {"provider": "area", "score": "score", "weight": "size", "better": "higher"}
WORKLOADS = [
    Workload("lottery", "lottery", practices, SETTINGS),
    Workload("compqual", "compqual", practices, SETTINGS),
    Workload("lottery, cardinal score", "lottery", scores, CARDINAL),
    Workload("lottery, both regressions", "lottery", practices, STUDY | {"model": "both"}),
    Workload("lottery, 50 bootstraps", "lottery", practices, STUDY | {"bootstrap": 50}),
    Workload("lottery, 99 chance draws", "lottery", practices, SETTINGS | {"chance_test": 99}),
    Workload(
        "agreement", "agreement", practices, {"provider": "practice", "indicators": ["x1", "x2"]}
    ),
]
