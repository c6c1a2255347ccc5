"""Every provider's statistics, and its rating by each method."""

from dataclasses import dataclass

import numpy as np

from provstat import progress
from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.reading.claims import Claims
from provstat.methods.arrays import Bools, Floats, Ints, expanded
from provstat.methods.intervals import two_sided_p
from provstat.methods.wrscost.interaction import interaction_p_values
from provstat.methods.wrscost.profiles import Caseloads, Profiles, caseloads, profiles
from provstat.methods.wrscost.ratings import AVERAGE, by_shares, by_significance
from provstat.methods.wrscost.reliability import reliability


@dataclass(frozen=True, slots=True)
class Fit:
    """Arrays have an entry for each rated provider."""

    settings: Wrscost
    claims: Claims
    loads: Caseloads
    profiles: Profiles
    rating: Ints
    oe_rating: Ints
    reliability: Floats
    interaction: Floats  # p-values

    @property
    def rated(self) -> list[str]:
        return [self.claims.providers[code] for code in np.flatnonzero(self.loads.rated)]

    @property
    def money_disagrees(self) -> Bools:
        """Rated high with a total below that expected, or low with one above."""
        return np.asarray((self.rating - AVERAGE) * self.profiles.oe.excess.round(2) < 0)

    def of_everyone(self, values: Floats | Ints) -> Floats:
        """With NaN for each provider that is not rated."""
        return expanded(values, self.loads.rated)

    @property
    def interaction_tests(self) -> Floats:
        """The p-values of the providers that could be tested."""
        return np.asarray(self.interaction[~np.isnan(self.interaction)])

    @property
    def differing_by_set(self) -> int:
        return int((self.interaction < self.settings.significance).sum())


def fitted(settings: Wrscost, claims: Claims) -> Fit:
    loads = caseloads(claims.compared, settings.min_episodes)
    found = profiles(claims.compared, loads, progress.stage("Rank sums", len(loads.panels)))
    return Fit(
        settings,
        claims,
        loads,
        found,
        *_ratings(settings, found),
        reliability(loads.sets, loads.panels, found.variance),
        interaction_p_values(claims.compared, loads.sets, loads.panels, found.patients),
    )


def _ratings(settings: Wrscost, found: Profiles) -> tuple[Ints, Ints]:
    statistic, oe = found.statistic(settings.rate_by), found.oe
    if settings.ratings == "shares":
        return by_shares(statistic), by_shares(oe.t)
    p_value = found.percentiles.p_value if settings.rate_by == "z" else two_sided_p(statistic)
    rating = by_significance(statistic, p_value, settings.significance)
    oe_rating = by_significance(oe.t, oe.p_value, settings.significance)
    return rating, oe_rating
