"""Direct standardisation: weights that give every provider the whole population's case mix."""

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Floats, Ints
from provstat.tables import Table

_LEAST_COVERED = 0.9


def with_enough_strata(table: Table, settings: Lottery, provider: str, weights: Floats) -> Table:
    """Without the providers that have nobody to stand for much of the population."""
    providers, strata = table.ids(provider).codes, table.ids(*settings.stratum).codes
    if settings.levels and len(set(zip(providers, weights, strict=True))) == providers.max() + 1:
        raise InputError(
            "`stratum` needs a row of levels for each provider and stratum, and the number of "
            "people in each. Give counts, or give each row's own population as `weight`."
        )
    covered = _covered(providers, strata, np.bincount(strata, weights) / weights.sum())
    enough = covered >= _LEAST_COVERED - 1e-12
    if enough.sum() < 2:
        raise InputError(
            f"Fewer than two providers have patients in enough of the {strata.max() + 1:,} strata "
            f"of {listing(map(table.header, settings.stratum))}. Use broader bands in `stratum`, "
            "or standardise indirectly with `covariates`."
        )
    if partial := int((enough & (covered < 1 - 1e-9)).sum()):
        table.caution(
            f"Standardised over the strata that they have: {counted(partial, 'provider')} with no "
            f"patients in strata that hold up to {1 - covered[enough].min():.1%} of everyone."
        )
    reason = (
        f"Its provider has no patients in strata that hold over {1 - _LEAST_COVERED:.0%} of all"
    )
    return table.drop(~enough[providers], reason)


def standard_weights(weights: Floats, providers: Ints, strata: Ints) -> Floats:
    """Each provider keeps its whole weight, shared among its strata as the population is."""
    cells = np.unique(providers * (strata.max() + 1) + strata, return_inverse=True)[1]
    shares = weights / np.bincount(cells, weights)[cells] * np.bincount(strata, weights)[strata]
    scale = np.bincount(providers, weights) / np.bincount(providers, shares)
    return np.asarray(shares * scale[providers])


def _covered(providers: Ints, strata: Ints, standard: Floats) -> Floats:
    owners, kinds = np.divmod(np.unique(providers * len(standard) + strata), len(standard))
    return np.asarray(np.bincount(owners, standard[kinds]), float)
