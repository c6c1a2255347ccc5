"""The worked example."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from provstat.declaration import Example, KnownAnswer

_HOSPITALS = 24
_INDICATORS = {  # section, usual share, SD between hospitals on the logit scale, usual patients
    "Died within 30 days": ("Outcomes", 0.04, 0.08, 2400),
    "Readmitted within 30 days": ("Outcomes", 0.12, 0.10, 2200),
    "Wound infection": ("Outcomes", 0.05, 0.20, 1300),
    "Seen within four hours": ("Access", 0.78, 0.25, 1800),
    "Operation cancelled": ("Access", 0.03, 0.25, 1900),
    "Would recommend": ("Experience", 0.86, 0.15, 700),
}
_HIGHER = ["Seen within four hours", "Would recommend"]
_OUTLIERS = {"Died within 30 days": (6, 0.8), "Wound infection": (6, 1.1), _HIGHER[0]: (15, 1.3)}


def example() -> Example:
    rng = np.random.default_rng(1)
    sizes, parts = rng.uniform(0.5, 1.6, _HOSPITALS), []
    for name, (section, usual, sd, patients) in _INDICATORS.items():
        effects = rng.normal(0, sd, _HOSPITALS)
        if name in _OUTLIERS:
            effects[_OUTLIERS[name][0]] = _OUTLIERS[name][1]
        totals = rng.poisson(sizes * patients)
        columns = {
            "Hospital": [f"Hospital {number + 1:02}" for number in range(_HOSPITALS)],
            "Indicator": name,
            "Section": section,
            "Events": rng.binomial(totals, expit(logit(usual) + effects)),
            "Patients": totals,
        }
        parts.append(pd.DataFrame(columns))
    return Example(
        pd.concat(parts, ignore_index=True),
        {
            "provider": "Hospital",
            "measure": ["Indicator"],
            "events": "Events",
            "total": "Patients",
            "higher": _HIGHER,
            "better": "lower",
            "sections": ["Section"],
        },
        (
            "These synthetic data give six indicators for 24 hospitals, with a row for each pair.",
            "Higher is better on two indicators, and lower on the rest.",
            "The first page names the outliers, and shows where hospitals really differ most.",
            "The grid has every hospital's verdict on every indicator.",
            "On the provider page, choose a hospital from the list to see where it stands.",
        ),
    )


def known_answer() -> KnownAnswer:
    """One is outside 53 ± 15 on the first, and all are alike on the second."""
    columns = {"First": [50] * 9 + [80], "Second": [20, 21] * 5, "Total": 100}
    settings = {"lower": ["First", "Second"], "total": "Total"}
    return KnownAnswer("Verdicts by hand", columns, settings, "worse", 1.0)
