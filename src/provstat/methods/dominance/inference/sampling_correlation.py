"""Providers' results that come from the same patients, whose sampling errors are then correlated.

Publishers do not give that correlation. Taken as zero, one run of luck looks like evidence on every
outcome. It is taken to be the results' overall correlation instead, as in Riley's model for
meta-analysis, or as large a share of that as the data allow: it shows most in small providers.
"""

from contextlib import suppress

import numpy as np

from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra import stacks
from provstat.methods.dominance.model import effects
from provstat.methods.dominance.model.effects import Evidence

_SHARES = (0.25, 0.5, 0.75, 1.0)
_RULED_OUT = 1.92  # a fall in the log-likelihood, as at a 95% limit
_LEAST_EIGENVALUE = 0.1


def with_correlated_errors(
    evidence: Evidence, between: Floats, observed: Bools
) -> tuple[Evidence, Floats]:
    """The evidence and its best Σ, from those for independent errors. `observed` is (K, J)."""
    units = evidence.typical_sds(between)
    squares = np.outer(units, units)
    standard, between = evidence.scaled(1 / units), between / squares
    sds = np.sqrt(stacks.diagonal(standard.variances)) * observed
    covariances = stacks.outer(sds, sds) * _overall(standard, between, observed)[:, :, None]
    fits = [(standard, between)]
    for share in _SHARES:
        own = Evidence(standard.estimates, standard.variances + share * covariances)
        with suppress(FloatingPointError):
            fits.append((own, effects.best_between(own, fits[-1][1])))
    heights = np.array([effects.marginal(*each).log_likelihood for each in fits])
    standard, between = fits[np.flatnonzero(heights > heights.max() - _RULED_OUT)[-1]]
    return standard.scaled(units), between * squares


def _overall(evidence: Evidence, between: Floats, observed: Bools) -> Floats:
    """The correlations of the standardised results, with zeros on the diagonal."""
    variances = np.diag(between)[:, None] + stacks.diagonal(evidence.variances)
    z = observed * evidence.estimates / np.sqrt(variances)
    shared = z**2 @ observed.T  # over the providers that have both outcomes
    correlations = z @ z.T / np.sqrt(shared * shared.T).clip(1e-100)
    np.fill_diagonal(correlations, 0)
    most = 1 - _LEAST_EIGENVALUE
    return np.asarray(correlations * most / max(-np.linalg.eigvalsh(correlations)[0], most))
