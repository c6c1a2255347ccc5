"""How well predicted risks fit: discrimination and calibration."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats, starts_of

_GROUPS = 10


@dataclass(frozen=True, slots=True)
class Performance:
    """The arrays are by tenth of risk, or fewer groups where risks are tied.

    `c_statistic` is the chance that a patient with the event had a higher risk than one without.
    It means nothing where `sizes` are time at risk.
    """

    c_statistic: float
    sizes: Floats
    observed: Floats
    expected: Floats


def performance(risks: Floats, events: Floats, sizes: Floats) -> Performance:
    order = np.argsort(risks)
    risks = risks[order]
    # Equal risks may differ in their last digits.
    starts = np.flatnonzero(np.diff(risks, prepend=-1) > 1e-12 * risks)
    risks = risks[starts]
    events, sizes = (np.add.reduceat(each[order], starts) for each in (events, sizes))
    spared = sizes - events
    concordant = events @ (np.cumsum(spared) - spared / 2)
    pairs = events.sum() * spared.sum()
    tenth = ((np.cumsum(sizes) - sizes / 2) * (_GROUPS / sizes.sum())).astype(np.intp)
    firsts = starts_of(tenth)
    groups = (np.add.reduceat(each, firsts) for each in (sizes, events, risks * sizes))
    return Performance(float(concordant / pairs) if pairs else np.nan, *groups)
