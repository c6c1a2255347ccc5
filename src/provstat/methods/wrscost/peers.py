"""Where a treatment set's figures would tell a provider what one of the others costs."""

import numpy as np

from provstat.methods.arrays import Bools, Ints
from provstat.methods.wrscost.grouping import combinations
from provstat.methods.wrscost.treatment_sets import TreatmentSets

FEWEST_PEERS = 3
LARGEST_SHARE = 0.75  # of the episodes that are not the provider's own


def few_peers(sets: TreatmentSets, provider: Ints) -> Bools:
    """For each episode: its set has too few other providers, or one has too much of the rest."""
    cell = combinations(sets.of_episode, provider)
    size = np.bincount(cell)
    cell_set = np.empty(len(size), np.intp)
    cell_set[cell] = sets.of_episode
    providers = np.bincount(cell_set)
    rising, last = size[np.lexsort([size, cell_set])], np.cumsum(providers) - 1
    largest, second = rising[last][cell_set], rising[last - 1][cell_set]
    largest_other = np.where(size == largest, second, largest)
    dominated = largest_other > LARGEST_SHARE * (sets.size[cell_set] - size)
    return np.asarray((dominated | (providers[cell_set] <= FEWEST_PEERS))[cell])
