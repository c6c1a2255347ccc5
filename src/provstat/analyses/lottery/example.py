"""Synthetic patient surveys."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from provstat.declaration import Example, KnownAnswer
from provstat.methods.arrays import Floats

LEVELS = ["Very poor", "Fairly poor", "Neither good nor poor", "Fairly good", "Very good"]
NATIONAL_PROFILE = np.array([0.021, 0.044, 0.106, 0.378, 0.451])  # from the paper


def shifted_profiles(quality: Floats) -> Floats:
    """The national profile, moved along a latent normal scale by each provider's quality."""
    at_or_below = ndtr(ndtri(NATIONAL_PROFILE.cumsum()[:-1]) - quality[:, None])
    return np.asarray(np.diff(at_or_below, prepend=0, append=1))


def example() -> Example:
    rng = np.random.default_rng(2022)
    regions = np.repeat(np.arange(5), 12)
    deprivation = np.round(rng.gamma(5, 4.5, len(regions)), 1)
    quality = rng.normal(0, 0.12, 5)[regions] + rng.normal(0, 0.2, len(regions))
    quality -= 0.012 * (deprivation - deprivation.mean())
    counts = rng.multinomial(rng.integers(40, 260, len(regions)), shifted_profiles(quality))
    data = pd.DataFrame(
        {
            "Practice": [f"P{number:03}" for number in range(1, len(regions) + 1)],
            "Region": np.array(["North", "East", "South", "West", "Central"])[regions],
            "List size": rng.integers(3_000, 16_000, len(regions)),
            "Deprivation": deprivation,
            **dict(zip(LEVELS, counts.T, strict=True)),
        }
    )
    settings = {"provider": "Practice", "levels": LEVELS, "weight": "List size", "group": "Region"}
    walkthrough = (
        "Each row is a practice, with the number of patients who gave each rating.",
        "The list size weighs each practice by the patients that it serves.",
        "The lottery index says how much it matters which practice a patient goes to.",
        "Read it beside the index by chance, which identical practices would show.",
        "To see how much deprivation explains, give that column the role covariates.",
    )
    return Example(data, settings, walkthrough)


def ratings_example() -> Example:
    rng = np.random.default_rng(2023)
    sizes = np.concatenate([[5, 8], rng.integers(20, 140, 28)])
    counts = rng.multinomial(sizes, shifted_profiles(rng.normal(0, 0.35, len(sizes))))
    wards = np.repeat([f"Ward {number}" for number in range(1, len(sizes) + 1)], sizes)
    ratings = np.repeat(np.tile(LEVELS, len(sizes)), counts.ravel())
    data = pd.DataFrame({"Ward": wards, "Rating": ratings}).iloc[rng.permutation(len(wards))]
    walkthrough = (
        "Each row is one patient's rating of their ward, as text.",
        "The scale from very poor to very good is recognised, so no order need be given.",
        "A ward's index is the chance that its patient rates higher than one from anywhere, "
        "less the chance that they rate lower.",
        "Wards 1 and 2 have a handful of ratings, and their intervals show how little that says.",
    )
    return Example(
        data.reset_index(drop=True), {"provider": "Ward", "score": "Rating"}, walkthrough
    )


def known_answer() -> KnownAnswer:
    columns = {"Poor": [0.4, 0.3], "Fair": [0.1, 0.3], "Good": [0.5, 0.4]}
    settings = {"levels": ["Poor", "Fair", "Good"]}
    return KnownAnswer("Allanson and Cookson, figure 1", columns, settings, "lottery", 0.01)


def known_quality() -> KnownAnswer:
    """One wins half the time and never loses, so the indices are ±¼."""
    columns = {"Poor": [0, 10], "Fair": [0, 10], "Good": [40, 20]}
    settings = {"levels": ["Poor", "Fair", "Good"]}
    return KnownAnswer("Quality by hand", columns, settings, "compqual_sd", 0.25)
