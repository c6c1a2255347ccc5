"""The paper's null simulation, on the user's episodes."""

from dataclasses import astuple, replace
from itertools import product

import numpy as np

from provstat import progress
from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.exhibits import Supplement, from_rows
from provstat.analyses.wrscost.reading.claims import Claims
from provstat.errors import InputError, counted
from provstat.methods.wrscost.episodes import Outliers, select
from provstat.methods.wrscost.normality import normality
from provstat.methods.wrscost.null_simulation import NullSample, null_samples, random_panels
from provstat.methods.wrscost.treatment_sets import treatment_sets
from provstat.results.exhibits import exhibit
from provstat.results.fields import COUNT, P_VALUE, SHARE, Field, number

_NORMALITY_LEVEL = 0.05
_FIELDS = {
    "outliers": Field("Outliers"),
    "panel_size": Field("Episodes in a panel", COUNT),
    "statistic": Field("Statistic"),
    "mean": Field("Mean", number(3)),
    "sd": Field("SD", number(3)),
    "false_positive_rate": Field("Rated low or high", SHARE),
    "shapiro_wilk": Field("Shapiro-Wilk p", P_VALUE),
    "kolmogorov_smirnov": Field("Kolmogorov-Smirnov p", P_VALUE),
    "cramer_von_mises": Field("Cramér-von Mises p", P_VALUE),
    "anderson_darling": Field("Anderson-Darling p", P_VALUE),
    "normal": Field("Passes all four"),
}


def null_simulation(settings: Wrscost, claims: Claims) -> Supplement:
    sizes = sorted(set(settings.panel_sizes))
    handling: list[Outliers] = list(dict.fromkeys(["none", "cap", settings.outliers]))
    pools = {
        outliers: treatment_sets(
            select(claims.current.episodes, replace(claims.rules, outliers=outliers))[0]
        )
        for outliers in handling
    }
    if sizes[-1] >= len(claims.compared.cost):
        raise InputError(
            f"`panel_sizes` has {sizes[-1]:,}, but the comparison has only "
            f"{counted(len(claims.compared.cost), 'episode')}. Give smaller sizes."
        )
    on_step = progress.stage("Random panels", len(pools) * len(sizes))
    rows = []
    for done, ((outliers, sets), size) in enumerate(product(pools.items(), sizes), start=1):
        panels = random_panels(sets, size, settings.panels, settings.seed)
        for name, sample in null_samples(sets, panels).items():
            rows.append((outliers, size, name, *_behaviour(sample, settings.significance)))
        on_step(done)
    panels_exhibit = exhibit(
        "Random panels",
        None,
        from_rows(rows, _FIELDS),
        f"These panels differ only by chance, so a sound test rates about "
        f"{settings.significance * 100:g}% of them low or high. Even a normal statistic fails one "
        "of the four tests now and then.",
    )
    method = (
        f"The null simulation drew {settings.panels:,} random panels of each size, with the other "
        "episodes as peers. A statistic passes if all four tests of normality give p ≥ 0.05."
    )
    return Supplement(exhibits={"null_simulation": panels_exhibit}, method=[method])


def _behaviour(sample: NullSample, significance: float) -> tuple[float | str, ...]:
    tests = astuple(normality(sample.values))
    rate = np.nan if sample.p_values is None else (sample.p_values < significance).mean()
    passes = "yes" if min(tests) >= _NORMALITY_LEVEL else "no"
    return sample.values.mean(), sample.values.std(ddof=1), rate, *tests, passes
