"""The worked example."""

import numpy as np
import pandas as pd
from scipy.special import expit

from provstat.declaration import Example, KnownAnswer

_HOSPITALS, _MONTHS = 24, 36


def example() -> Example:
    rng = np.random.default_rng(1)
    months = np.arange(_MONTHS)
    levels = rng.normal(0, 0.08, (_HOSPITALS, 1))
    log_odds = levels + 1.4 - 0.012 * months - 0.15 * np.cos(months * np.pi / 6)
    drift = rng.normal(0, 0.07, _HOSPITALS)
    for month in months:
        drift = 0.7 * drift + rng.normal(0, 0.05, _HOSPITALS)
        log_odds[:, month] += drift
    log_odds[2] += 0.8 * (months / _MONTHS - 0.5)
    log_odds[6] -= 0.6 * (months >= 24)
    log_odds[11] -= 0.7
    patients = rng.poisson(rng.uniform(400, 2500, (_HOSPITALS, 1)), log_odds.shape)
    data = {
        "Hospital": np.repeat([f"Hospital {x + 1:02}" for x in range(_HOSPITALS)], _MONTHS),
        "Month": [f"{2022 + x // 12}-{x % 12 + 1:02}" for x in months] * _HOSPITALS,
        "Seen in time": rng.binomial(patients, expit(log_odds)).ravel(),
        "Attendances": patients.ravel(),
    }
    roles = {"provider": "Hospital", "period": "Month", "events": "Seen in time"}
    return Example(
        pd.DataFrame(data),
        roles | {"total": "Attendances", "better": "higher", "highlight": "Hospital 07"},
        (
            "These synthetic data give the patients seen in time at 24 hospitals over 36 months.",
            "All of them dip each winter and slip over the years. That is the common course.",
            "Hospital 03 was made to improve against it, and Hospital 07 to drop in January 2024.",
            "Hospital 12 was made to stay low throughout, which no test of change would show.",
            "Hospital 07 is highlighted, so it also has an XmR chart and a CUSUM chart.",
        ),
    )


def known_answer() -> KnownAnswer:
    """A mean of 11, and 2.66 moving ranges of 2."""
    columns = {"Unit": "A", "Year": range(2011, 2023), "Days": [10, 12] * 6}
    settings = {"period": "Year", "estimate": "Days"}
    return KnownAnswer("XmR limit by hand", columns, settings, "upper_limit", 16.32)
