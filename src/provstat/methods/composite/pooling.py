"""One value for each provider from its values in several periods."""

import numpy as np

from provstat.methods.arrays import Floats, Ints


def pool_periods(
    values: Floats, variances: Floats, weights: Floats, owners: Ints, periods: Ints
) -> tuple[Floats, Floats]:
    """Weighted means and their variances (providers,), from rows with no gaps.

    Each period's common level is taken out first, or a provider that lacks a poor year would gain.
    Levels come from changes within providers, so they do not depend on who reported.
    """
    shares = weights / np.bincount(owners, weights)[owners]
    design = np.eye(periods.max() + 1)[periods]
    means = np.column_stack([np.bincount(owners, shares * column) for column in design.T])
    within = design - means[owners]
    pull = within.T * weights
    # Only differences between levels are known, and none if no provider has two periods.
    ridge = 1e-10 * weights.sum() * np.eye(len(pull))
    levels = np.linalg.solve(pull @ within + ridge, pull @ values)[periods]
    levelled = values - levels + np.average(levels, weights=weights)
    pooled, spread = (np.bincount(owners, x) for x in (shares * levelled, shares**2 * variances))
    return pooled.astype(float), spread.astype(float)
