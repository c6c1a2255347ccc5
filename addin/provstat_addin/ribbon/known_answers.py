"""An answer for each formula that owes nothing to the engine: a paper's, or one found by hand."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from provstat.declaration import Example


@dataclass(frozen=True, slots=True)
class KnownAnswer:
    source: str
    analysis: str
    example: Example
    figure: str  # its name in the summary
    value: float  # to two decimal places


def _example(columns: dict[str, Any], **settings: Any) -> Example:
    frame = pd.DataFrame(columns)
    if "Unit" not in frame:
        frame.insert(0, "Unit", [f"U{number + 1}" for number in range(len(frame))])
    return Example(frame, {"provider": "Unit", **settings}, ())


_LEVELS = ["Poor", "Fair", "Good"]
_COUNTS = {"events": "Events", "total": "Total"}
_SIGNS = pd.DataFrame(product([-1, 1], repeat=4))  # uncorrelated, with mean 0 and variance 1

KNOWN_ANSWERS = (
    KnownAnswer(
        "Allanson and Cookson, figure 1",
        "lottery",
        _example({"Poor": [0.4, 0.3], "Fair": [0.1, 0.3], "Good": [0.5, 0.4]}, levels=_LEVELS),
        "lottery",
        0.01,
    ),
    KnownAnswer(  # one wins half the time and never loses, so the indices are ±¼
        "Quality by hand",
        "compqual",
        _example({"Poor": [0, 10], "Fair": [0, 10], "Good": [40, 20]}, levels=_LEVELS),
        "compqual_sd",
        0.25,
    ),
    KnownAnswer(
        "Abel and Elliott, box 1",
        "midrange",
        _example({"Events": [0] * 300 + [1] * 400 + [2] * 300, "Total": 2}, **_COUNTS),
        "sd",
        1.11,
    ),
    KnownAnswer(  # the limits are about 53 ± 15
        "Outliers by hand",
        "funnel",
        _example({"Events": [50] * 9 + [80], "Total": 100}, **_COUNTS),
        "outside",
        1.0,
    ),
    KnownAnswer(  # the mean percentiles are 10, 30, 50, 70 and 90
        "Percentiles by hand",
        "wrscost",
        _example({"Unit": sorted("ABCDE" * 30), "Cost": range(101, 251)}, cost="Cost"),
        "upper_quartile",
        70.0,
    ),
    KnownAnswer(  # 16 standard normal pairs: −16 (log 2π + 1)
        "Likelihood by hand",
        "dominance",
        _example(
            {"First": _SIGNS[0] + 5.5, "Second": _SIGNS[1] + 5.5, "Error": 0.5},
            higher=["First", "Second"],
            standard_errors={"First": "Error", "Second": "Error"},
        ),
        "log_likelihood",
        -45.41,
    ),
    KnownAnswer(  # three measures that correlate by ½: 3 × ½ / (1 + 2 × ½)
        "Alpha by hand",
        "composite",
        _example(
            {f"M{each}": _SIGNS[0] + _SIGNS[each] + 50 for each in (1, 2, 3)},
            measures=["M1", "M2", "M3"],
            factors=1,
        ),
        "alpha_factor_1",
        0.75,
    ),
    KnownAnswer(  # one is outside 53 ± 15 on the first, and all are alike on the second
        "Verdicts by hand",
        "scorecard",
        _example(
            {"First": [50] * 9 + [80], "Second": [20, 21] * 5, "Total": 100},
            lower=["First", "Second"],
            total="Total",
        ),
        "worse",
        1.0,
    ),
    KnownAnswer(  # 1,000 and 5,000 per 100,000, in the standard's shares of 80.5% and 19.5%
        "Rate by hand",
        "standardise",
        _example(
            {"Unit": list("AABB"), "Age": ["Under 65", "65+"] * 2, "Events": [20, 50, 30, 75]}
            | {"People": [2000, 1000, 3000, 1500]},
            stratum=["Age"],
            events="Events",
            exposure="People",
            standard="esp2013",
        ),
        "rate",
        1780.0,
    ),
    KnownAnswer(  # the one on the cut is as likely to be on either side, and the rest are certain
        "Misplaced by hand",
        "tiers",
        _example(
            {"Value": [-20, -10, 0, 10, 20], "Error": 1},
            estimate="Value",
            standard_error="Error",
            cuts=[0],
        ),
        "misplaced",
        0.1,
    ),
    KnownAnswer(  # nine pairs of the ten agree
        "Tau by hand",
        "agreement",
        _example({"One": [1, 2, 3, 4, 5], "Two": [2, 1, 3, 4, 5]}, indicators=["One", "Two"]),
        "tau_a",
        0.8,
    ),
    KnownAnswer(  # a mean of 11, and 2.66 moving ranges of 2
        "XmR limit by hand",
        "trend",
        _example(
            {"Unit": "A", "Year": range(2011, 2023), "Days": [10, 12] * 6},
            period="Year",
            estimate="Days",
        ),
        "upper_limit",
        16.32,
    ),
)
