"""The interval of Kendall's tau-a, between two noisy indicators of the same providers."""

import numpy as np

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS
from provstat.methods.kendall import tau_a

LIKENESS = {"unrelated": 0, "related": 0.7, "nearly the same": 0.98}


def indicators(design, rng, likeness, trials):
    """(2, trials, providers): observed rates, which tie where events are rare."""
    first, own = np.array([[design.effects(rng) for _ in range(trials)] for _ in range(2)])
    effects = np.array([first, likeness * first + np.sqrt(1 - likeness**2) * own])
    sizes = np.array([design.sizes(rng) for _ in range(trials)])
    odds = design.rate / (1 - design.rate) * np.exp(effects)
    return rng.binomial(sizes, odds / (1 + odds)) / sizes


def interval_check(design, name, trials):
    """Tau-a is unbiased, so the truth is its mean over the data sets."""
    first, second = indicators(design, np.random.default_rng(1), LIKENESS[name], trials)
    found = list(map(tau_a, first, second))
    truth = np.mean([each.value for each in found])
    covered = np.mean([each.low <= truth <= each.high for each in found])
    return Check(f"Tau-a, {name}", design.name, "interval", 0.95, covered, trials)


def checks(effort):
    for design in DESIGNS:
        for name in LIKENESS:
            yield interval_check(design, name, round(effort * 2000))
