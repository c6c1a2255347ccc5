"""Every statistic of every provider that can be rated."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.wrscost.episodes import Episodes
from provstat.methods.wrscost.grouping import order_by_group
from provstat.methods.wrscost.oe_ratio import OERatio, oe_ratio
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.patients import (
    PatientCorrelation,
    clustered_variance,
    patient_correlation,
)
from provstat.methods.wrscost.percentile_test import (
    PercentileTest,
    percentile_test,
    permutation_variance,
)
from provstat.methods.wrscost.rank_sums import RankSums, rank_sums
from provstat.methods.wrscost.treatment_sets import TreatmentSets, treatment_sets
from provstat.progress import OnStep, silent

Statistic = Literal["z", "z_paper"]


@dataclass(frozen=True, slots=True)
class Caseloads:
    """Who can be rated. Providers that cannot still count as peers."""

    sets: TreatmentSets
    episodes: Ints  # (providers,)
    with_peers: Ints  # (providers,), episodes in sets where another provider works too
    rated: Bools  # (providers,)
    panels: Panels  # of the rated providers


@dataclass(frozen=True, slots=True)
class Profiles:
    """The tests have one entry for each rated provider."""

    rank_sums: RankSums
    percentiles: PercentileTest
    oe: OERatio
    patients: PatientCorrelation | None
    variance: Floats  # of the sum of percentiles, if providers were alike

    def statistic(self, name: Statistic) -> Floats:
        return self.percentiles.z if name == "z" else self.rank_sums.z


def caseloads(episodes: Episodes, min_episodes: int) -> Caseloads:
    sets = treatment_sets(episodes)
    size = np.bincount(episodes.provider, minlength=episodes.providers)
    everyone = Panels.of(order_by_group(episodes.provider), size, sets)
    has_peers = everyone.cell_size < sets.size[everyone.cell_set]
    with_peers = everyone.sum_to_panels(everyone.cell_size * has_peers).astype(np.intp)
    rated = with_peers >= min_episodes
    return Caseloads(sets, size, with_peers, rated, everyone.keep(rated))


def profiles(episodes: Episodes, loads: Caseloads, on_step: OnStep = silent) -> Profiles:
    sets, panels = loads.sets, loads.panels
    if episodes.patient is None:
        patients, variance = None, permutation_variance(sets, panels)
    else:
        patients = patient_correlation(sets, episodes.provider, episodes.patient)
        variance = clustered_variance(sets, panels, episodes.patient, patients)
    return Profiles(
        rank_sums=rank_sums(sets, panels, on_step),
        percentiles=percentile_test(sets, panels, variance),
        oe=oe_ratio(sets, panels),
        patients=patients,
        variance=variance,
    )
