"""How often TREND finds one planted change, beside tests that are told how providers drift.

An oracle compares a provider's line through its log odds with the others' weighted mean. Its
threshold is simulated, so that 5% of tables with no change have anyone flagged.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks.calibration.designs import Design
from benchmarks.calibration.trend import observed, planted_change
from benchmarks.trend.synthetic import DRIFTS, log_odds
from provstat.methods.trend.change import fit_changes

MONTHS = 24
TABLES, TABLES_FOR_TREND = 2000, 200


def tables(design, drift, shape, count, seed):
    """The first provider changes, if there is a `shape`."""
    rng, planted = np.random.default_rng(seed), np.zeros((design.providers, MONTHS))
    planted[0] = planted_change(shape, MONTHS) if shape else 0
    for _ in range(count):
        yield observed(rng, design, sum(log_odds(rng, design, MONTHS, drift)) + planted, missing=0)


def statistics(panel, drift):
    """(2, providers): with each line's variance known, and known but for a common factor."""
    sd, kept = DRIFTS[drift]
    lags = np.abs(panel.times - panel.times[:, None])
    semivariances = sd**2 * (lags / 2 if kept == 1 else (1 - kept**lags) / (1 - kept**2))
    line = panel.times - panel.times.mean()
    events, rest = (panel.sizes * each + 0.5 for each in (panel.values, 1 - panel.values))
    rises = np.log(events / rest) @ line
    weights = 1 / ((1 / events + 1 / rest) @ line**2 - line @ semivariances @ line)
    gaps = rises - np.average(rises, weights=weights)
    squares = weights * gaps**2 / (1 - weights / weights.sum())
    of_others = (weights @ gaps**2 - squares) / (len(rises) - 2)
    return np.array([squares, squares / of_others])


def thresholds(design, drift):
    largest = [statistics(x, drift).max(axis=1) for x in tables(design, drift, None, TABLES, 5)]
    return np.quantile(largest, 0.95, axis=0)


def main():
    designs = Design("8 providers", 8), Design("300 providers", 300)
    for design, drift in product(designs, ("fading", "random walk")):
        normal = thresholds(design, drift)
        heavy = thresholds(replace(design, shape="heavy tails"), drift)
        for shape in ("steady", "step"):
            panels = list(tables(design, drift, shape, TABLES, 6))
            own = np.array([statistics(each, drift)[:, 0] for each in panels])
            ours = np.mean([fit_changes(x).sides[0] == 1 for x in panels[:TABLES_FOR_TREND]])
            known, unscaled = (own > normal).mean(axis=0)
            print(
                f"{design.name}, {shape} change, drift: {drift}. TREND {ours:.0%}; drift known "
                f"{known:.0%}; all but its size known {unscaled:.0%}; drift known, with 5% held "
                f"under heavy tails {(own[:, 0] > heavy[0]).mean():.0%}"
            )


if __name__ == "__main__":
    main()
