"""Synthetic hip replacements."""

import numpy as np
import pandas as pd

from provstat.declaration import Example, KnownAnswer

_HOSPITALS = 36


def example() -> Example:
    random = np.random.default_rng(4)
    sizes = random.integers(35, 89, _HOSPITALS)
    hospital = np.repeat(np.arange(_HOSPITALS), sizes)
    count = len(hospital)
    # Good hospitals tend to be good all round, and so do patients' recoveries.
    quality = 0.7 * random.normal(size=_HOSPITALS) + 0.7 * random.normal(size=(3, _HOSPITALS))
    recovery = 0.45 * random.normal(size=count) + 0.9 * random.normal(size=(3, count))
    care = quality[:, hospital]
    age = (random.normal(68, 9, count) + random.normal(0, 2, _HOSPITALS)[hospital]).round()
    before = random.normal(18, 7, count).clip(0, 44).round()
    after = 31 + 0.3 * before - 0.08 * (age - 68) + 2 * care[0] + 5.5 * recovery[0]
    stay = np.exp(1.4 + 0.012 * (age - 68) - 0.16 * care[1] - 0.4 * recovery[1])
    readmitted = -1.2 + 0.012 * (age - 68) - 0.35 * care[2] - recovery[2] > 0
    specialist = quality.mean(axis=0) + random.normal(0, 0.6, _HOSPITALS) > 0.6
    data = pd.DataFrame(
        {
            "Hospital": [f"H{number + 1:02}" for number in hospital],
            "Oxford score": np.where(random.random(count) < 0.1, np.nan, after.clip(0, 48).round()),
            "Length of stay": stay.round().clip(1).astype(int),
            "Readmitted": np.where(readmitted, "Yes", "No"),
            "Pre-op score": before.astype(int),
            "Age": age.astype(int),
            "Sex": random.choice(["Female", "Male"], count, p=[0.59, 0.41]),
            "Hospital type": np.where(specialist[hospital], "Specialist", "General"),
        }
    )
    settings = {
        "provider": "Hospital",
        "higher": ["Oxford score"],
        "lower": ["Length of stay", "Readmitted"],
        "covariates": ["Pre-op score", "Age", "Sex"],
        "log": ["Length of stay"],
        "characteristics": ["Hospital type"],
    }
    walkthrough = (
        f"These synthetic data have a row for each of {count:,} hip replacements at "
        f"{_HOSPITALS} hospitals, and some patients did not return their Oxford score.",
        "A higher score is better, while a shorter stay and fewer readmissions are better.",
        "All three are adjusted for pre-op score, age and sex, and length of stay is modelled as "
        "a logarithm because it is skewed.",
        "A hospital is dominant if it is at least 90% likely to beat the average hospital on all "
        "three at once, and dominated if it is as likely to fall short on all three.",
        "For each of the others, the Profiles table shows which outcome holds it back.",
    )
    return Example(data, settings, walkthrough)


def known_answer() -> KnownAnswer:
    """16 standard normal pairs: −16 (log 2π + 1)."""
    columns = {"First": [4.5] * 8 + [6.5] * 8, "Second": ([4.5] * 4 + [6.5] * 4) * 2, "Error": 0.5}
    settings = {
        "higher": ["First", "Second"],
        "standard_errors": {"First": "Error", "Second": "Error"},
    }
    return KnownAnswer("Likelihood by hand", columns, settings, "log_likelihood", -45.41)
