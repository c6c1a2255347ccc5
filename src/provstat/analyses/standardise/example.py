"""The worked example."""

import numpy as np
import pandas as pd

from provstat.declaration import Example, KnownAnswer

_BANDS = ["Under 15", "15-44", "45-64", "65-74", "75-84", "85+"]
_SHARES = np.array([0.17, 0.38, 0.26, 0.10, 0.06, 0.03])
_DEATH_RATES = np.array([0.0003, 0.0008, 0.005, 0.016, 0.045, 0.15])
_AREAS = 20


def example() -> Example:
    rng = np.random.default_rng(1)
    ageing, risk = np.linspace(-0.2, 0.2, _AREAS), np.ones(_AREAS)
    risk[[2, 17]] = 1.25, 0.85
    shares = _SHARES * np.exp(np.outer(ageing, np.arange(len(_BANDS))))
    sizes = rng.integers(40_000, 250_000, _AREAS)
    people = np.round(shares * (sizes / shares.sum(axis=1))[:, None]).astype(int)
    data = {
        "Area": np.repeat([f"Area {number + 1:02}" for number in range(_AREAS)], len(_BANDS)),
        "Age": _BANDS * _AREAS,
        "Deaths": rng.poisson(people * _DEATH_RATES * risk[:, None]).ravel(),
        "Population": people.ravel(),
    }
    roles = {"provider": "Area", "stratum": ["Age"], "events": "Deaths", "exposure": "Population"}
    return Example(
        pd.DataFrame(data),
        {**roles, "standard": "esp2013", "better": "lower"},
        (
            "These synthetic data give the deaths and population of 20 areas, by age band.",
            "Areas with higher numbers are older, so their crude death rates are higher.",
            "The standardised rate is what an area's rate would be if it had the ages of the "
            "European Standard Population.",
            "Area 03 is young, and its crude rate is below average. Age for age, it is the worst.",
            "Area 18 has one of the highest crude rates, and the best standardised one.",
        ),
    )


def known_answer() -> KnownAnswer:
    """1,000 and 5,000 per 100,000, in the standard's shares of 80.5% and 19.5%."""
    columns = {
        "Unit": list("AABB"),
        "Age": ["Under 65", "65+"] * 2,
        "Events": [20, 50, 30, 75],
        "People": [2000, 1000, 3000, 1500],
    }
    settings = {"stratum": ["Age"], "events": "Events", "exposure": "People", "standard": "esp2013"}
    return KnownAnswer("Rate by hand", columns, settings, "rate", 1780.0)
