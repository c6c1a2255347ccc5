"""Ranks and fifths, and their agreement for each pair of indicators."""

from dataclasses import dataclass
from itertools import combinations

from provstat.analyses.agreement.reading import Indicator
from provstat.methods.arrays import Ints
from provstat.methods.cross_tables import bands_by_share, cross_table
from provstat.methods.kendall import Tau, tau_a
from provstat.methods.ranks import league_ranks


@dataclass(frozen=True, slots=True)
class Pair:
    first: str
    second: str
    tau: Tau
    fifths: Ints  # (5, 5), counts of providers


@dataclass(frozen=True, slots=True)
class Fit:
    """Ranks count from 1 and fifths from 0, at the top. Both are by header."""

    ranks: dict[str, Ints]
    fifths: dict[str, Ints]
    pairs: list[Pair]


def fitted(indicators: list[Indicator]) -> Fit:
    levels = {each.header: each.levels for each in indicators}
    fifths = {name: 4 - bands_by_share(x, [0.2, 0.4, 0.6, 0.8]) for name, x in levels.items()}
    pairs = [
        Pair(a, b, tau_a(levels[a], levels[b]), cross_table(fifths[a], fifths[b], 5))
        for a, b in combinations(levels, 2)
    ]
    return Fit({name: league_ranks(each) for name, each in levels.items()}, fifths, pairs)
