"""Three synthetic indicators of the same areas."""

import numpy as np
import pandas as pd

from provstat.declaration import Example, KnownAnswer


def example() -> Example:
    rng = np.random.default_rng(2024)
    survey, clinical, complaints = rng.normal(size=60) + rng.normal(size=(3, 60))
    data = pd.DataFrame(
        {
            "Area": [f"A{number:02}" for number in range(1, 61)],
            "Survey score": np.round(82 + 3 * survey, 1),
            "Clinical score": np.round(94 + 1.5 * clinical, 1),
            "Complaints per 10,000": np.round(9 * np.exp(-0.2 * complaints), 1),
        }
    )
    indicators = ["Survey score", "Clinical score"]
    settings = {"provider": "Area", "indicators": indicators, "lower": ["Complaints per 10,000"]}
    walkthrough = (
        "Each row is an area, with three indicators of its quality.",
        "Fewer complaints are better, so that column has the role lower.",
        "Tau-a would be 1 if two indicators ranked the areas alike, and 0 if they were unrelated.",
        "The quintiles table shows how many areas each pair puts in different fifths.",
    )
    return Example(data, settings, walkthrough)


def known_answer() -> KnownAnswer:
    """Nine pairs of the ten agree."""
    columns = {"One": [1, 2, 3, 4, 5], "Two": [2, 1, 3, 4, 5]}
    settings = {"indicators": ["One", "Two"]}
    return KnownAnswer("Tau by hand", columns, settings, "tau_a", 0.8)
