"""From the user's table to checked measures and weights."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.composite import Composite
from provstat.analyses.composite.reading.layout import Layout, lay_out, refuse_unlisted
from provstat.analyses.composite.reading.measures import Measures
from provstat.analyses.composite.reading.selection import select, with_data
from provstat.analyses.composite.reading.values import read_measures
from provstat.errors import InputError, listing
from provstat.inputs.settings_checks import tier_shares
from provstat.methods.arrays import Floats
from provstat.tables import Table

_FIFTHS = [0.2] * 5


@dataclass(frozen=True, slots=True)
class Input:
    """Three ever narrower tables: every provider, those with any data, and what can be analysed."""

    layout: Layout
    every: Measures
    with_data: Measures
    measures: Measures
    weights: Floats  # the user's own for each measure, or NaN
    shares: Floats  # of providers in each tier, best first


def read(settings: Composite, table: Table) -> Input:
    layout = lay_out(settings, table)
    every = read_measures(layout)
    some, measures = with_data(every), select(layout, every)
    for setting in ("penalty", "families"):
        if getattr(settings, setting) and not measures.withheld.any():
            layout.refuse_unless_grouped(
                f"`{setting}` applies to measures that were withheld, and no gap in the scores is "
                "marked as not reported. Give the file's phrase for that in `not_reported`."
            )
    if settings.min_measures and not settings.overall:
        raise InputError("`min_measures` is a rule for the overall score: give `overall` too.")
    shares = tier_shares(settings.shares or _FIFTHS)
    return Input(layout, every, some, measures, _weights(layout, some, measures), shares)


def _weights(layout: Layout, some: Measures, measures: Measures) -> Floats:
    given = {layout.name(name): weight for name, weight in layout.settings.weights.items()}
    refuse_unlisted("weights", list(given), some.names)
    wrong = [name for name, weight in given.items() if weight <= 0]
    if wrong:
        raise InputError(
            f"The weight of {listing(wrong)} must be above 0. To reverse a measure, put it in "
            "`lower`; to ignore it, leave it out."
        )
    return np.array([given.get(name, np.nan) for name in measures.names], dtype=float)
