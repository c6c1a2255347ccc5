"""The parametric ratio of observed to expected cost, and its t-test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from provstat.methods.arrays import Floats, ratio
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.treatment_sets import TreatmentSets


@dataclass(frozen=True, slots=True)
class OERatio:
    """Arrays are (panels,) unless marked. An episode's expected cost is the mean of its set."""

    expected: Floats
    excess: Floats
    ratio: Floats  # NaN where nothing is expected
    standard_error: Floats
    t: Floats
    p_value: Floats
    cell_excess: Floats  # (cells,)


def oe_ratio(sets: TreatmentSets, panels: Panels) -> OERatio:
    cell_excess = panels.sum_to_cells(sets.excess_cost)
    excess = panels.sum_to_panels(cell_excess)
    expected = panels.sum_to_panels(panels.cell_size * sets.mean_cost[panels.cell_set])
    error = np.sqrt(panels.sum_to_panels(panels.cell_size * sets.cost_variance[panels.cell_set]))
    t = ratio(excess, error)
    return OERatio(
        expected=expected,
        excess=excess,
        ratio=1 + ratio(excess, expected, otherwise=np.nan),
        standard_error=ratio(error, expected, otherwise=np.nan),
        t=t,
        p_value=2 * stdtr(np.maximum(panels.size - 1, 1), -np.abs(t)),
        cell_excess=cell_excess,
    )
