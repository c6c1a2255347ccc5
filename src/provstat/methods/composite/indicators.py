"""Indicators of non-reporting, which shift the means of the imputation model."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats

# An indicator needs about five flagged and five other providers, apart from earlier indicators.
_LEAST_INFORMATION = 2.49


@dataclass(frozen=True, slots=True)
class Indicators:
    """`design` (providers, terms) starts with the intercept; `informs` is (terms, measures)."""

    design: Floats
    informs: Bools

    def restrict(self, coefficients: Floats, precision: Floats) -> Floats:
        """Give an indicator no effect of its own on the measures that it cannot inform.

        Flagged providers still differ on such a measure, but only by what their other measures
        predict. Left free, the effect has no data to hold it and the chain drifts.
        """
        restricted = coefficients.copy()
        for term in np.flatnonzero(~self.informs.all(axis=1)):
            known, rest = self.informs[term], ~self.informs[term]
            pull = precision[np.ix_(rest, known)] @ coefficients[term, known]
            restricted[term, rest] = -np.linalg.solve(precision[np.ix_(rest, rest)], pull)
        return restricted


def usable_indicators(flags: Bools, missing: Bools) -> Indicators:
    """From flags (providers, families), those whose effects the reported values can show."""
    design = np.column_stack([np.ones(len(flags)), flags])
    design = design[:, informative(design)]
    informs = np.column_stack([informative(design[~gaps]) for gaps in missing.T])
    used = informs.any(axis=1)
    return Indicators(design[:, used], informs[used])


def informative(design: Floats) -> Bools:
    """The intercept, and each later column that varies enough apart from those kept before it."""
    products = design.T @ design
    kept = np.zeros(len(products), dtype=bool)
    for term in range(len(products)):
        kept[term] = term == 0 or products[term, term] >= _LEAST_INFORMATION
        if kept[term]:
            products = products - np.outer(products[term], products[term]) / products[term, term]
    return kept
