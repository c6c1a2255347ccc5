"""Expected events by indirect standardisation, and how much they vary by chance."""

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.count_blocks import MarginalLikelihood
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_natural
from provstat.methods.midrange.rows import Rows

_REACH = 4  # standard deviations


def expected_rates(counts: Counts) -> Floats:
    """Each row's rate if providers did not differ, by logistic or Poisson regression."""
    if counts.is_constant:
        return np.full(len(counts.size), float(counts.least.any()))
    fit = MarginalLikelihood(counts).without_variation(tolerance=1e-10)
    return to_natural(counts.link, counts.predictor(counts.in_given_units(fit.others)))


def equivalent_trials(rows: Rows, patients: Floats, risks: Floats) -> Floats:
    """For each provider, the trials of a binomial with its mean Σp and its variance Σp(1 − p).

    A small provider with unequal risks could have more events than that, so it gets more trials.
    """
    expected, squares = rows.sums(patients * risks), rows.sums(patients * risks**2)
    matched = expected**2 / np.maximum(squares, 1e-300)
    most = expected + _REACH * np.sqrt(np.maximum(expected - squares, 0))
    return np.asarray(np.minimum(np.ceil(np.maximum(matched, most)), rows.sums(patients)))
