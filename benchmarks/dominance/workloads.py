"""The calls to time: the default, the choice model, and providers' results."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.dominance import hips
from benchmarks.measuring import Size, Workload, seconds_in_r

_SIZES = {
    "small": (2_000, 25),
    "paper": (hips.PAPER_PATIENTS, hips.PAPER_PROVIDERS),
    "tenfold": (10 * hips.PAPER_PATIENTS, hips.PAPER_PROVIDERS),
}
_PROVIDERS = {"small": 40, "paper": hips.PAPER_PROVIDERS, "tenfold": 10 * hips.PAPER_PROVIDERS}
SETTINGS = hips.settings(hips.PAPER_COVARIATES)
COUNT_AND_TIME = SETTINGS | {
    "higher": [],
    "lower": ["Stay", "Wait", *hips.OUTCOMES[2:]],
    "counts": ["Stay"],
    "censored": {"Wait": "Censored"},
}
DIAGNOSES = hips.settings(2) | {"covariates": [*hips.covariate_names(2), "Diagnosis"]}
_COMPLICATIONS = ["Post-Op Q Readmitted", "Post-Op Q Wound"]
REAL_FILES = {
    "sparcs-musculoskeletal-2020.csv": {
        "provider": "Permanent.Facility.Id",
        "lower": ["los", "Total.Costs", "death"],
        "counts": "los",
        "log": "Total.Costs",
        "covariates": "APR.DRG.Code",
    },
    "nhs-proms-hip-1819.csv": {
        "provider": "Provider Code",
        "higher": ["Hip Replacement Post-Op Q Score", "Post-Op Q EQ5D Index"],
        "lower": _COMPLICATIONS,
        "event": dict.fromkeys(_COMPLICATIONS, 1),
        "missing": {name: [9] for name in _COMPLICATIONS},
        "covariates": ["Hip Replacement Pre-Op Q Score", "Revision Flag", "Age Band", "Gender"],
    },
}


def patients(size: Size, seed: int) -> pd.DataFrame:
    return hips.hips(*_SIZES[size], hips.PAPER_COVARIATES, seed).data


def with_count_and_time(size: Size, seed: int) -> pd.DataFrame:
    """Stay in whole days, and a wait of which a third are censored, in place of the score."""
    data = patients(size, seed)
    wait = np.exp(data["Oxford score"] / 10)
    end = np.random.default_rng(seed).uniform(0, 180, len(data))
    stay = np.exp(data["Log stay"]).round()
    return data.assign(Stay=stay, Wait=wait.clip(upper=end), Censored=wait > end)


def with_diagnoses(categories: int, rows: int = 500_000) -> pd.DataFrame:
    """In no order, with a diagnosis that moves both scores. Some are far commoner than others."""
    data, random = hips.hips(rows, hips.PAPER_PROVIDERS, 2, seed=1).data, np.random.default_rng(1)
    shares = 1 / np.arange(1, categories + 1)
    diagnosis = random.choice(categories, rows, p=shares / shares.sum())
    data[hips.OUTCOMES[:2]] += random.normal(0, [0.2, 3], (categories, 2))[diagnosis]
    names = np.array([f"D{number:03}" for number in range(categories)])
    return data.assign(Diagnosis=names[diagnosis]).sample(frac=1, random_state=1, ignore_index=True)


def results(size: Size, seed: int) -> pd.DataFrame:
    providers = _PROVIDERS[size]
    return hips.by_provider(hips.hips(380 * providers, providers, 2, seed).data)


def four_lme4_fits(frame: pd.DataFrame) -> float:
    return seconds_in_r(Path(__file__).with_name("four_fits.R"), frame)


WORKLOADS = [
    Workload("dominance", "dominance", patients, SETTINGS),
    Workload(
        "dominance, with a count and a censored time",
        "dominance",
        with_count_and_time,
        COUNT_AND_TIME,
    ),
    Workload(
        "dominance, with choice of provider",
        "dominance",
        lambda size, seed: hips.with_locations(patients(size, seed), seed),
        SETTINGS
        | {
            "patient_location": ["Home latitude", "Home longitude"],
            "provider_location": ["Site latitude", "Site longitude"],
        },
    ),
    Workload(
        "dominance, from providers' results",
        "dominance",
        results,
        hips.settings(0)
        | {
            "standard_errors": {name: f"SE {name}" for name in hips.OUTCOMES[:2]},
            "totals": {name: f"Total {name}" for name in hips.OUTCOMES[2:]},
        },
    ),
]
