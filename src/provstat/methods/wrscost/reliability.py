"""How much of the difference between a provider and its peers is expected to be real."""

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.funnel.overdispersion import winsorised
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.treatment_sets import TreatmentSets

_FEWEST_PROVIDERS = 3


def reliability(sets: TreatmentSets, panels: Panels, variance: Floats) -> Floats:
    """The variance between providers, over that plus each one's own error variance.

    `variance` is that of each sum of percentiles if providers were alike. It holds their
    differences as well as chance, so only the share that lies within providers is error.
    """
    found, varies = np.full(len(panels), np.nan), variance > 0
    if varies.sum() < _FEWEST_PROVIDERS or panels.size.max() < 2:
        return found
    excess = panels.sum_to_panels(panels.sum_to_cells(sets.percentile - 0.5))
    squares = panels.sum_to_panels(panels.sum_to_cells((sets.percentile - 0.5) ** 2))
    within = (squares - excess**2 / panels.size).sum() / (panels.size - 1).sum()
    within_share = np.clip(within / (squares.sum() / panels.size.sum()), 1e-6, 1)
    # A provider is part of its own benchmark. Over this count, its excess is against the others.
    size = sets.size[panels.cell_set]
    contrasted = panels.sum_to_panels(panels.cell_size * (1 - panels.cell_size / size))[varies]
    error = within_share * variance[varies] / contrasted**2
    between = winsorised(excess[varies] / contrasted, error, share=0).variance
    found[varies] = between / (between + error)
    return found
