"""The providers, the treatment sets that drive each one's result, and what each set costs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from provstat.analyses.wrscost.fitting import Fit
from provstat.methods.arrays import Floats, Ints
from provstat.methods.false_discovery import q_values
from provstat.methods.intervals import two_sided_p
from provstat.methods.wrscost.grouping import order_within_groups, totals
from provstat.methods.wrscost.ratings import AVERAGE, HIGH, LOW, without_rounding_error
from provstat.results.comparisons import Comparison, Cost, comparison
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import COUNT, MONEY, P_VALUE, PEOPLE, Field, Figure, number

RATING_NAMES = ("low", "average", "high")
PERCENTILE = number(1)
Z = number(2)

_OTHER_SETS = "All other treatment sets"
_DISAGREEMENTS = {
    HIGH: "The money disagrees with the rating: its total cost is below that expected",
    LOW: "The money disagrees with the rating: its total cost is above that expected",
}


@dataclass(frozen=True, slots=True)
class Supplement:
    """What an optional study adds to the findings."""

    figures: dict[str, Figure] = field(default_factory=dict)
    exhibits: dict[str, Exhibit] = field(default_factory=dict)
    method: list[str] = field(default_factory=list)


def exhibits(fit: Fit) -> dict[str, Exhibit]:
    return {"providers": _providers(fit), "drivers": _drivers(fit), "treatment_sets": _sets(fit)}


def against_peers(fit: Fit, cost: str) -> Comparison:
    test = fit.profiles.percentiles
    mean, low, high = (100 * fit.of_everyone(each) for each in (test.mean, test.low, test.high))
    oe = fit.profiles.oe
    money = np.transpose([oe.expected + oe.excess, oe.expected])
    return comparison(
        f"{cost}: mean percentile",
        PERCENTILE,
        fit.claims.providers,
        mean,
        better="lower",
        sides=fit.of_everyone(fit.rating - AVERAGE),
        benchmark=50,
        interval=(low, high),
        size=fit.loads.episodes,
        reason=[each or "" for each in _reasons(fit)],
        costs=dict(zip(fit.rated, map(Cost._make, money.tolist()), strict=True)),
    ).take(_costliest_first(fit))


def from_rows(rows: list[tuple[Any, ...]], fields: dict[str, Field]) -> Columns:
    return dict(
        zip(fields, zip(zip(*rows, strict=True), fields.values(), strict=True), strict=True)
    )


def _costliest_first(fit: Fit) -> Ints:
    """Those that are not rated come last."""
    mean = fit.of_everyone(fit.profiles.percentiles.mean)
    return np.argsort(-without_rounding_error(100 * mean), kind="stable")


def _providers(fit: Fit) -> Exhibit:
    ranks, test, oe = fit.profiles.rank_sums, fit.profiles.percentiles, fit.profiles.oe
    each, per_episode = fit.of_everyone, oe.excess / fit.loads.panels.size
    columns: Columns = {
        "episodes": (fit.loads.episodes, Field("Episodes", PEOPLE)),
        "rank_sum": (each(ranks.observed), Field("Rank sum", COUNT)),
        "expected_rank_sum": (each(ranks.expected), Field("Expected rank sum", COUNT)),
        "z_paper": (each(ranks.z), Field("z, as published", Z)),
        "z": (each(test.z), Field("z", Z)),
        "p_value": (each(test.p_value), Field("p-value", P_VALUE)),
        "rating": (_named(each(fit.rating)), Field("Cost rating")),
        "oe_ratio": (each(oe.ratio), Field("O:E ratio", number(3))),
        "mean_percentile": (each(100 * test.mean), Field("Mean cost percentile", PERCENTILE)),
        "mean_percentile_low": (each(100 * test.low), Field("95% interval, from", PERCENTILE)),
        "mean_percentile_high": (each(100 * test.high), Field("95% interval, to", PERCENTILE)),
        "q_value": (each(q_values(test.p_value)), Field("False-discovery q-value", P_VALUE)),
        "cost": (each(oe.expected + oe.excess), Field("Cost", MONEY)),
        "expected_cost": (each(oe.expected), Field("Expected cost", MONEY)),
        "cost_difference": (each(oe.excess), Field("Cost above expected", MONEY)),
        "cost_difference_per_episode": (
            each(per_episode),
            Field("Cost above expected, per episode", MONEY),
        ),
        "rank_sum_ratio": (each(ranks.ratio), Field("Rank sum ratio", number(3))),
        "p_paper": (each(two_sided_p(ranks.z)), Field("p-value, as published", P_VALUE)),
        "oe_se": (each(oe.standard_error), Field("O:E standard error", number(3))),
        "oe_t": (each(oe.t), Field("O:E t", Z)),
        "oe_p_value": (each(oe.p_value), Field("O:E p-value", P_VALUE)),
        "oe_rating": (_named(each(fit.oe_rating)), Field("O:E rating")),
        "reason": (pd.array(_reasons(fit), dtype="str"), Field("Reason or caution")),
        "reliability": (each(fit.reliability), Field("Reliability", number(2))),
        "interaction_p_value": (
            each(fit.interaction),
            Field("p-value, same standing in every set", P_VALUE),
        ),
    }
    caption = (
        "A mean cost percentile of 50 is typical of comparable episodes. A positive z is costlier."
    )
    index = pd.Index(fit.claims.providers, name="provider")
    return exhibit("Providers", index, columns, caption, order=_costliest_first(fit))


def _named(ratings: Floats) -> pd.api.extensions.ExtensionArray:
    names = pd.array([*RATING_NAMES, "not rated"], dtype="str")
    return names.take(np.nan_to_num(ratings, nan=len(RATING_NAMES)).astype(int))


def _reasons(fit: Fit) -> list[str | None]:
    loads, needed = fit.loads, fit.settings.min_episodes
    reasons: list[str | None] = [None] * len(loads.rated)
    for code in np.flatnonzero(~loads.rated):
        reasons[code] = _why_not_rated(loads.episodes[code], loads.with_peers[code], needed)
    disagreeing = np.flatnonzero(loads.rated)[fit.money_disagrees]
    for code, rating in zip(disagreeing, fit.rating[fit.money_disagrees], strict=True):
        reasons[code] = _DISAGREEMENTS[rating]
    return reasons


def _why_not_rated(episodes: int, with_peers: int, needed: int) -> str:
    """The count is not repeated here, because a small one may have to be hidden."""
    if not episodes:
        return "All its episodes were left out, or it had none in this period"
    if not with_peers:
        return "No peers: no other provider has episodes in its treatment sets"
    too_few = f"Too few episodes: fewer than {needed:,}"
    return too_few if episodes < needed else f"{too_few} are in treatment sets that have peers"


def _drivers(fit: Fit) -> Exhibit:
    panels, sets, test = fit.loads.panels, fit.loads.sets, fit.profiles.percentiles
    row, cell = _driver_rows(fit)
    size, excess = totals(row, panels.cell_size), totals(row, fit.profiles.oe.cell_excess)
    expected = totals(row, panels.cell_size * sets.mean_cost[panels.cell_set]) / size
    percentile = 100 * totals(row, panels.cell_size * test.cell_mean) / size
    everyone = totals(row, sets.size[panels.cell_set])
    names = pd.Index([*fit.claims.treatment_sets, _OTHER_SETS])
    codes = np.where(np.bincount(row) > 1, -1, sets.code[panels.cell_set[cell]])
    columns: Columns = {
        "treatment_set": (names[codes], Field("Treatment set")),
        "episodes": (size.astype(np.int64), Field("Episodes", PEOPLE)),
        "set_episodes": (everyone.astype(np.int64), Field("Episodes of all providers", PEOPLE)),
        "mean_percentile": (percentile, Field("Mean cost percentile", PERCENTILE)),
        "z_contribution": (totals(row, test.cell_z), Field("Part of z", Z)),
        "mean_cost": (expected + excess / size, Field("Mean cost", MONEY)),
        "set_mean_cost": (expected, Field("Mean cost of all providers", MONEY)),
        "cost_difference": (excess, Field("Cost above expected", MONEY)),
    }
    caption = (
        f"For each rated provider, the {fit.settings.drivers:,} treatment sets that do most to "
        "push its z away from zero, then the rest together. Its rows add up to its episodes, its z "
        "and its cost above expected."
    )
    index = pd.Index(fit.rated, name="provider")[panels.cell_panel[cell]]
    return exhibit("What drives each result", index, columns, caption)


def _driver_rows(fit: Fit) -> tuple[Ints, Ints]:
    """Each cell's row, and each row's first cell. A provider's lesser cells share its last row."""
    panel, test = fit.loads.panels.cell_panel, fit.profiles.percentiles
    order = order_within_groups(panel, -test.cell_z * np.where(test.z < 0, -1, 1)[panel])
    first_cell = np.searchsorted(panel, np.arange(len(fit.loads.panels)))
    opens_row = np.arange(len(panel)) - first_cell[panel] <= fit.settings.drivers
    row = np.empty_like(order)
    row[order] = np.cumsum(opens_row) - 1
    return row, order[opens_row]


def _sets(fit: Fit) -> Exhibit:
    sets = fit.loads.sets
    columns: Columns = {
        "episodes": (sets.size, Field("Episodes", PEOPLE)),
        "mean_cost": (sets.mean_cost, Field("Mean cost", MONEY)),
        "median_cost": (sets.median_cost, Field("Median cost", MONEY)),
    }
    index = pd.Index(fit.claims.treatment_sets, name="treatment_set")[sets.code]
    caption = "A set's mean is the expected cost of each of its episodes."
    return exhibit(
        "Treatment sets", index, columns, caption, order=np.argsort(-sets.size, kind="stable")
    )
