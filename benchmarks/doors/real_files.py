"""A call of each analysis on a publisher's file."""

from pathlib import Path
from typing import Any

from tests.conftest import REAL_DATA

_PROMS = REAL_DATA / "nhs-proms-hip-1819.csv"
_STAYS = REAL_DATA / "sparcs-musculoskeletal-2020.csv"
_STARS = REAL_DATA / "cms-hospital-star-inputs-2017.csv"
_READMISSIONS = REAL_DATA / "cms-readmissions-hrrp.csv"

_HEART_FAILURE = {
    "provider": "Facility ID",
    "events": "Number of Readmissions",
    "total": "Number of Discharges",
    "where": {"Measure Name": "READM-30-HF-HRRP"},
    "better": "lower",
}
_HOSPITAL = {"provider": "Permanent.Facility.Id"}
_RATING = "Percent of patients who gave their hospital a rating of "
_DOMAINS = {
    "Mortality": [f"mort_30_{x}" for x in ("ami", "cabg", "copd", "hf", "pn", "stk")],
    "Safety": [*(f"hai_{x}" for x in range(1, 7)), "comp_hip_knee", "psi_90_safety"],
    "Readmission": [f"readm_30_{x}" for x in ("cabg", "copd", "hip_knee", "pn", "stk")],
    "Experience": [f"h_comp_{x}_linear" for x in range(1, 8)],
}

REAL_CALLS: dict[str, tuple[Path, dict[str, Any]]] = {
    "lottery": (
        REAL_DATA / "cms-hcahps-hospital.csv",
        {"provider": "Provider Number", "group": "State", "better": "higher"}
        | {"levels": [_RATING + digit for digit in "679"]},
    ),
    "compqual": (
        _PROMS,
        {"provider": "Provider Code", "score": "Post-Op Q Satisfaction", "better": "lower"}
        | {"missing": {"Post-Op Q Satisfaction": [9]}},
    ),
    "midrange": (
        _PROMS,
        {"provider": "Provider Code", "score": "Hip Replacement Post-Op Q Score"}
        | {"covariates": ["Hip Replacement Pre-Op Q Score"]},
    ),
    "funnel": (_READMISSIONS, _HEART_FAILURE),
    "wrscost": (
        _STAYS,
        _HOSPITAL | {"cost": "Total.Costs", "treatment_set": ["APR.DRG.Code", "illseveritydesc"]},
    ),
    "dominance": (
        _STAYS,
        _HOSPITAL
        | dict.fromkeys(["lower", "log"], ("Total.Costs", "los"))
        | {"covariates": ["APR.DRG.Code", "illseveritydesc"]},
    ),
    "agreement": (_STARS, {"provider": "ccnid", "indicators": _DOMAINS["Experience"]}),
    "composite": (
        _STARS,
        {"provider": "ccnid", "composites": _DOMAINS}
        | {"lower": _DOMAINS["Mortality"] + _DOMAINS["Safety"] + _DOMAINS["Readmission"]},
    ),
    "scorecard": (
        REAL_DATA / "fingertips-health-profiles-2017.csv",
        {
            "provider": "AreaCode",
            "label": "AreaName",
            "measure": ["IndicatorID", "Sex", "Age", "Timeperiod"],
            "measure_label": "IndicatorName",
            "estimate": "Value",
            "interval_low": "LowerCIlimit",
            "interval_high": "UpperCIlimit",
            "benchmark": "E92000001",
            "where": {"AreaType": ["County & UA"]},
            "better": "lower",
            "higher": ["20201", "90275", "90366", "90834", "92199"],
            "neither": ["92860", "92862"],
        },
    ),
    "trend": (
        REAL_DATA / "ni-emergency-waits.csv",
        {"provider": "Dept", "period": "Month", "events": "Under 4 Hours", "total": "Total"}
        | {"better": "higher"},
    ),
    "standardise": (
        _STAYS,
        _HOSPITAL | {"events": "death", "stratum": ["age"], "covariates": ["Gender", "deathrisk"]},
    ),
    "tiers": (_READMISSIONS, _HEART_FAILURE | {"stars": 5}),
}
