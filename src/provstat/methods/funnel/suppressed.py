"""Stand-ins for suppressed counts, for measuring overdispersion.

The middles of their ranges would be too alike among equal providers, and too high for small ones.
"""

from typing import Literal

import numpy as np
from scipy.special import gammaln, logsumexp, ndtri

from provstat.methods.arrays import Floats
from provstat.methods.midrange.count_model import fit_counts
from provstat.methods.midrange.counts import Counts

_EFFECTS = ndtri((np.arange(24) + 0.5) / 24)  # equally likely, in SDs
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly from 0 to 1


def imputed_counts(
    least: Floats, most: Floats, size: Floats, link: Literal["logit", "log"]
) -> Floats:
    """Hidden counts are spread over their ranges as a random-intercept model expects.

    Arrays are (providers,). The result does not depend on their order.
    """
    counts = Counts(np.arange(len(size)), np.empty((len(size), 0)), link, least, most, size)
    if counts.is_constant or counts.is_all_or_nothing:
        return counts.events
    fit, hidden = fit_counts(counts, restricted=False), np.flatnonzero(most > least)
    hidden = hidden[np.lexsort([least[hidden], most[hidden], size[hidden]])]
    sizes, tops = size[hidden], most[hidden]
    events = np.minimum(least[hidden] + np.arange((most - least).max() + 1)[:, None], tops)
    true = (fit.mean + fit.sd * _EFFECTS)[:, None, None]
    if link == "logit":
        logs = events * true - sizes * np.logaddexp(0, true) - gammaln(sizes - events + 1)
    else:
        logs = events * (true + np.log(sizes)) - sizes * np.exp(true)
    logs = logsumexp(logs, axis=0) - gammaln(events + 1)
    logs[1:][np.diff(events, axis=0) == 0] = -np.inf  # beyond a narrower range
    chances = np.exp(logs - logs.max(axis=0)).cumsum(axis=0)
    levels = (0.5 + _GOLDEN * np.arange(len(hidden))) % 1
    filled = least.copy()
    filled[hidden] += (chances < levels * chances[-1]).sum(axis=0)
    return filled
