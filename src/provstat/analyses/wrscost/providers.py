"""The table of providers."""

import numpy as np
import pandas as pd

from provstat.analyses.wrscost import Wrscost
from provstat.methods.arrays import Ints
from provstat.methods.false_discovery import q_values
from provstat.methods.intervals import two_sided_p
from provstat.methods.wrscost.profiles import Caseloads, Profiles
from provstat.methods.wrscost.ratings import by_shares, by_significance, without_rounding_error
from provstat.results.comparisons import Comparison, comparison
from provstat.results.exhibits import Exhibit
from provstat.results.fields import COUNT, MONEY, P_VALUE, PEOPLE, Field, number

RATING_NAMES = ("low", "average", "high")
NOT_RATED = "not rated"
PERCENTILE = number(1)
Z = number(2)

_FIELDS = {
    "episodes": Field("Episodes", PEOPLE),
    "rank_sum": Field("Rank sum", COUNT),
    "expected_rank_sum": Field("Expected rank sum", COUNT),
    "z_paper": Field("z, as published", Z),
    "z": Field("z", Z),
    "p_value": Field("p-value", P_VALUE),
    "rating": Field("Cost rating"),
    "oe_ratio": Field("O:E ratio", number(3)),
    "mean_percentile": Field("Mean cost percentile", PERCENTILE),
    "mean_percentile_low": Field("95% interval, from", PERCENTILE),
    "mean_percentile_high": Field("95% interval, to", PERCENTILE),
    "q_value": Field("False-discovery q-value", P_VALUE),
    "cost": Field("Cost", MONEY),
    "expected_cost": Field("Expected cost", MONEY),
    "cost_difference": Field("Cost above expected", MONEY),
    "cost_difference_per_episode": Field("Cost above expected, per episode", MONEY),
    "rank_sum_ratio": Field("Rank sum ratio", number(3)),
    "p_paper": Field("p-value, as published", P_VALUE),
    "oe_se": Field("O:E standard error", number(3)),
    "oe_t": Field("O:E t", Z),
    "oe_p_value": Field("O:E p-value", P_VALUE),
    "oe_rating": Field("O:E rating"),
    "reason": Field("Why not rated"),
}


def provider_exhibit(
    settings: Wrscost, names: list[str], loads: Caseloads, found: Profiles
) -> Exhibit:
    """Costliest first, and those that are not rated last."""
    frame = _rated(settings, loads, found).reindex(range(len(names)))
    frame["episodes"] = loads.episodes
    frame[["rating", "oe_rating"]] = frame[["rating", "oe_rating"]].fillna(NOT_RATED)
    frame["reason"] = [
        None if rated else _reason(episodes, with_peers, settings.min_episodes)
        for rated, episodes, with_peers in zip(
            loads.rated, loads.episodes, loads.with_peers, strict=True
        )
    ]
    frame.index = pd.Index(names, name="provider")
    order = np.argsort(-without_rounding_error(frame["mean_percentile"].to_numpy()), kind="stable")
    return Exhibit(
        "Providers",
        frame.iloc[order][list(_FIELDS)],
        _FIELDS,
        "A mean cost percentile of 50 is typical of comparable episodes. A positive z is costlier.",
    )


def against_peers(cost: str, providers: pd.DataFrame) -> Comparison:
    values, low, high = (providers[f"mean_percentile{x}"].to_numpy() for x in ("", "_low", "_high"))
    sides = providers["rating"].map(dict(zip(RATING_NAMES, (-1, 0, 1), strict=True)))
    return comparison(
        f"{cost}: mean percentile",
        PERCENTILE,
        providers.index.tolist(),
        values,
        better="lower",
        sides=sides.to_numpy(float),
        benchmark=50,
        interval=(low, high),
        size=providers["episodes"].to_numpy(),
        reason=providers["reason"].fillna("").to_numpy(),
    )


def _rated(settings: Wrscost, loads: Caseloads, found: Profiles) -> pd.DataFrame:
    ranks, percentiles, oe = found.rank_sums, found.percentiles, found.oe
    statistic = found.statistic(settings.rate_by)
    p_values = {"z": percentiles.p_value, "z_paper": two_sided_p(ranks.z)}
    if settings.ratings == "shares":
        rating, oe_rating = by_shares(statistic), by_shares(oe.t)
    else:
        rating = by_significance(statistic, p_values[settings.rate_by], settings.significance)
        oe_rating = by_significance(oe.t, oe.p_value, settings.significance)
    columns = {
        "rank_sum": ranks.observed,
        "expected_rank_sum": ranks.expected,
        "z_paper": ranks.z,
        "z": percentiles.z,
        "p_value": percentiles.p_value,
        "rating": _named(rating),
        "oe_ratio": oe.ratio,
        "mean_percentile": 100 * percentiles.mean,
        "mean_percentile_low": 100 * percentiles.low,
        "mean_percentile_high": 100 * percentiles.high,
        "q_value": q_values(percentiles.p_value),
        "cost": oe.expected + oe.excess,
        "expected_cost": oe.expected,
        "cost_difference": oe.excess,
        "cost_difference_per_episode": oe.excess / loads.panels.size,
        "rank_sum_ratio": ranks.ratio,
        "p_paper": p_values["z_paper"],
        "oe_se": oe.standard_error,
        "oe_t": oe.t,
        "oe_p_value": oe.p_value,
        "oe_rating": _named(oe_rating),
    }
    return pd.DataFrame(columns, index=np.flatnonzero(loads.rated))


def _named(ratings: Ints) -> pd.api.extensions.ExtensionArray:
    return pd.array(RATING_NAMES, dtype="str").take(ratings)


def _reason(episodes: int, with_peers: int, needed: int) -> str:
    """The count is not repeated here, because a small one may have to be hidden."""
    if not episodes:
        return "All its episodes were left out, or it had none in this period"
    if not with_peers:
        return "No peers: no other provider has episodes in its treatment sets"
    too_few = f"Too few episodes: fewer than {needed:,}"
    return too_few if episodes < needed else f"{too_few} are in treatment sets that have peers"
