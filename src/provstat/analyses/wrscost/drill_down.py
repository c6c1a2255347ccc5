"""The treatment sets: those that drive each provider's result, and what each one costs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from provstat.analyses.wrscost.providers import PERCENTILE, Z
from provstat.analyses.wrscost.reading import Claims
from provstat.methods.arrays import Ints
from provstat.methods.wrscost.grouping import order_within_groups
from provstat.methods.wrscost.profiles import Caseloads, Profiles
from provstat.results.exhibits import Exhibit
from provstat.results.fields import MONEY, PEOPLE, Field

_FIELDS = {
    "treatment_set": Field("Treatment set"),
    "episodes": Field("Episodes", PEOPLE),
    "set_episodes": Field("Episodes of all providers", PEOPLE),
    "mean_percentile": Field("Mean cost percentile", PERCENTILE),
    "z_contribution": Field("Part of z", Z),
    "mean_cost": Field("Mean cost", MONEY),
    "median_cost": Field("Median cost", MONEY),
    "set_mean_cost": Field("Mean cost of all providers", MONEY, revealing=True),
    "cost_difference": Field("Cost above expected", MONEY, revealing=True),
}


def driver_exhibit(claims: Claims, loads: Caseloads, found: Profiles, most: int) -> Exhibit:
    panels, sets = loads.panels, loads.sets
    cells = _strongest_cells(loads, found, most)
    in_set, size = panels.cell_set[cells], panels.cell_size[cells]
    excess = found.oe.cell_excess[cells]
    providers = np.flatnonzero(loads.rated)[panels.cell_panel[cells]]
    columns = {
        "treatment_set": pd.Index(claims.treatment_sets)[sets.code[in_set]],
        "episodes": size,
        "set_episodes": sets.size[in_set],
        "mean_percentile": 100 * found.percentiles.cell_mean[cells],
        "z_contribution": found.percentiles.cell_z[cells],
        "mean_cost": sets.mean_cost[in_set] + excess / size,
        "set_mean_cost": sets.mean_cost[in_set],
        "cost_difference": excess,
    }
    return _exhibit(
        "What drives each result",
        pd.DataFrame(columns, index=pd.Index(claims.providers, name="provider")[providers]),
        f"For each rated provider, up to {most:,} treatment sets, starting with the one that does "
        "most to push its z away from zero. Over all its sets, the parts add up to z.",
    )


def set_exhibit(claims: Claims, loads: Caseloads) -> Exhibit:
    sets = loads.sets
    frame = pd.DataFrame(
        {"episodes": sets.size, "mean_cost": sets.mean_cost, "median_cost": sets.median_cost},
        index=pd.Index(claims.treatment_sets, name="treatment_set")[sets.code],
    )
    exhibit = _exhibit(
        "Treatment sets",
        frame.sort_values("episodes", ascending=False, kind="stable"),
        "A set's mean is the expected cost of each of its episodes.",
    )
    # With a provider's expected cost, the sets' means give its number of episodes in each.
    mean = replace(_FIELDS["mean_cost"], revealing=True)
    return replace(exhibit, fields={**exhibit.fields, "mean_cost": mean})


def _strongest_cells(loads: Caseloads, found: Profiles, most: int) -> Ints:
    panel = loads.panels.cell_panel
    push = found.percentiles.cell_z * np.where(found.percentiles.z < 0, -1, 1)[panel]
    first_cell = np.searchsorted(panel, np.arange(len(loads.panels)))
    return order_within_groups(panel, -push)[np.arange(len(panel)) - first_cell[panel] < most]


def _exhibit(title: str, frame: pd.DataFrame, caption: str) -> Exhibit:
    shown = [*frame.index.names, *frame.columns]
    return Exhibit(
        title, frame, {name: _FIELDS[name] for name in shown if name in _FIELDS}, caption
    )
