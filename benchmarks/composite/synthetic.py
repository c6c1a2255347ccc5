"""Synthetic providers with a known truth."""

import numpy as np
import pandas as pd

FACTORS = 4


def measure_names(count: int) -> list[str]:
    return [f"m{each:02}" for each in range(count)]


def true_groups(count: int) -> dict[str, list[str]]:
    return {f"group_{each}": measure_names(count)[each::FACTORS] for each in range(FACTORS)}


def true_rates(providers: int, measures: int, random: np.random.Generator) -> pd.DataFrame:
    """Percentages near 60, SD 8. They correlate 0.56 within a group and 0.15 between groups."""
    quality = 0.86 * random.normal(size=(providers, FACTORS))
    quality += 0.51 * random.normal(size=(providers, 1))
    shared = quality[:, np.arange(measures) % FACTORS]
    rates = 60 + 8 * (0.75 * shared + 0.66 * random.normal(size=shared.shape))
    index = pd.Index([f"P{each:06}" for each in range(providers)], name="provider")
    return pd.DataFrame(rates.clip(1, 99), index, measure_names(measures))


def with_gaps(providers: int, measures: int, seed: int) -> pd.DataFrame:
    """A tenth of the values are missing, completely at random."""
    random = np.random.default_rng(seed)
    rates = true_rates(providers, measures, random).round(2)
    return rates.mask(random.random(rates.shape) < 0.1).reset_index()


def with_blocks(providers: int, measures: int, seed: int) -> pd.DataFrame:
    """Each group but the first is lacked whole by 20%, 40% and 60% of providers, independently."""
    random = np.random.default_rng(seed)
    rates = true_rates(providers, measures, random).round(2)
    lacks = random.random((providers, FACTORS)) < 0.2 * np.arange(FACTORS)
    return rates.mask(lacks[:, np.arange(measures) % FACTORS]).reset_index()
