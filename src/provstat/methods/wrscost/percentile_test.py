"""A test of the mean percentile that holds its size.

The paper's test shuffles episodes across the whole combined set. That is wrong where the sets
differ in their ties, or in the panel's share of them. This one shuffles within each set.
"""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats, ratio
from provstat.methods.intervals import Z_95, two_sided_p
from provstat.methods.wrscost.one_fee import nearly_one_fee, shuffled_p_values
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.treatment_sets import TreatmentSets


@dataclass(frozen=True, slots=True)
class PercentileTest:
    """Arrays are (panels,) unless marked. Percentiles run from 0 to 1."""

    mean: Floats
    low: Floats
    high: Floats
    z: Floats
    p_value: Floats
    one_fee: Bools  # where the p-value is checked against shuffling, as z is far from normal
    cell_mean: Floats  # (cells,)
    cell_z: Floats  # (cells,), parts that add up to `z`


def permutation_variance(sets: TreatmentSets, panels: Panels) -> Floats:
    """The variance of each panel's sum of percentiles, when episodes are independent."""
    own, size = panels.cell_size.astype(np.int64), sets.size[panels.cell_set]
    return panels.sum_to_panels(
        own * (size - own) / size * sets.percentile_variance[panels.cell_set]
    )


def percentile_test(sets: TreatmentSets, panels: Panels, variance: Floats) -> PercentileTest:
    cell_excess = panels.sum_to_cells(sets.percentile - 0.5)
    excess, error = panels.sum_to_panels(cell_excess), np.sqrt(variance)
    z = ratio(excess, error)
    p_value, one_fee = two_sided_p(z), nearly_one_fee(sets, panels)
    if one_fee.any():
        inflation = np.sqrt(variance[one_fee] / permutation_variance(sets, panels)[one_fee])
        shuffled = shuffled_p_values(sets, panels.keep(one_fee), np.maximum(inflation, 1))
        p_value[one_fee] = np.maximum(p_value[one_fee], shuffled)
    # Stretched where need be, so that it excludes ½ only if the p-value does.
    reach = np.maximum(Z_95 * error, np.abs(excess) * (p_value >= 0.05))
    low, high = np.clip(0.5 + np.array([excess - reach, excess + reach]) / panels.size, 0, 1)
    return PercentileTest(
        mean=0.5 + excess / panels.size,
        low=low,
        high=high,
        z=z,
        p_value=p_value,
        one_fee=one_fee,
        cell_mean=0.5 + cell_excess / panels.cell_size,
        cell_z=ratio(cell_excess, error[panels.cell_panel]),
    )
