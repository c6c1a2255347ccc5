"""Synthetic episodes of 30 internists, over two years."""

import numpy as np
import pandas as pd

from provstat.declaration import Example, KnownAnswer

_TYPICAL_COST = {
    "Pharyngitis": 110,
    "Hypertension": 420,
    "Low back pain": 650,
    "Diabetes": 1400,
    "Pneumonia": 2600,
}
_PHYSICIANS, _EPISODES = 30, 2500


def example() -> Example:
    rng = np.random.default_rng(2012)
    caseload = np.append(rng.uniform(0.9, 1.2, _PHYSICIANS - 1), 0.2)  # the last is a newcomer
    physician = rng.choice(_PHYSICIANS, _EPISODES, p=caseload / caseload.sum())
    condition = rng.integers(len(_TYPICAL_COST), size=_EPISODES)
    severity = rng.choice([1, 2], _EPISODES, p=[0.65, 0.35])
    style = rng.normal(0, 0.2, _PHYSICIANS)[physician]
    admission = np.where(rng.random(_EPISODES) < 0.012, rng.uniform(8, 30, _EPISODES), 1)
    typical = np.array(list(_TYPICAL_COST.values()))[condition] * severity
    data = pd.DataFrame(
        {
            "Physician": [f"MD{101 + each}" for each in physician],
            "Patient": [
                f"P{each:04}" for each in physician * 60 + rng.integers(60, size=_EPISODES)
            ],
            "Year": rng.choice([2023, 2024], _EPISODES),
            "Condition": np.array(list(_TYPICAL_COST))[condition],
            "Severity": severity,
            "Cost": np.round(typical * admission * rng.lognormal(style, 0.6), 2),
        }
    )
    return Example(
        data,
        {"provider": "Physician", "cost": "Cost", "treatment_set": ["Condition", "Severity"]},
        (
            "Each row is a synthetic episode of care, with its physician and its cost.",
            "Episodes with the same condition and severity form a treatment set, and each cost "
            "becomes a percentile within its set.",
            "A physician whose mean percentile is clearly above 50 is rated high cost, and one "
            "with fewer than 30 episodes is not rated.",
            "Some patients have several episodes, which the test allows for from their ids.",
            "About one episode in eighty is a very costly admission, which swings the "
            "observed-to-expected ratio but hardly moves the percentile.",
            "The drivers table shows which conditions lie behind each physician's result.",
            "Give Year the role of period to see which method rates physicians more consistently.",
        ),
    )


def known_answer() -> KnownAnswer:
    """The mean percentiles are 10, 30, 50, 70 and 90."""
    columns = {"Unit": sorted("ABCDE" * 30), "Cost": range(101, 251)}
    settings = {"cost": "Cost"}
    return KnownAnswer("Percentiles by hand", columns, settings, "upper_quartile", 70.0)
