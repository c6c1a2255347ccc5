"""A row for each episode, compared or left out. These tables are long, so are made on request."""

import numpy as np
import pandas as pd

from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.exhibits import PERCENTILE
from provstat.analyses.wrscost.fitting import Fit
from provstat.arguments import spelled
from provstat.methods.arrays import Ints
from provstat.methods.wrscost.grouping import largest, order_by_group
from provstat.methods.wrscost.peers import few_peers
from provstat.methods.wrscost.rank_sums import episode_ranks
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import MONEY, PEOPLE, ROW, Field, number
from provstat.tables import Table


def episode_exhibits(fit: Fit, table: Table) -> dict[str, Exhibit]:
    asked = {spelled(name) for name in fit.settings.tables}
    if fit.settings.packs is None and not asked & {*Wrscost.episode_tables, "all"}:
        return {}
    return {"episodes": _compared(fit, table), "episodes_left_out": _left_out(fit, table)}


def _compared(fit: Fit, table: Table) -> Exhibit:
    settings, claims, sets = fit.settings, fit.claims, fit.loads.sets
    episodes, size = claims.compared, sets.size[sets.of_episode]
    rank = np.full(len(size), np.nan)
    rank[fit.loads.panels.episodes] = episode_ranks(sets, fit.loads.panels)

    def of_lines(codes: Ints) -> Ints:
        """The largest on each episode's lines, some of which may have a gap."""
        return largest(claims.episode_of_row, codes, len(table) + 1)[episodes.source]

    first_row = table.row_numbers[::-1][of_lines(np.arange(len(table))[::-1])]
    columns: Columns = {"row": (first_row, Field("First row" if settings.episode else "Row", ROW))}
    for name, headers in _identifiers(settings).items():
        ids = table.ids(*headers)
        columns[name] = _named(ids.names, of_lines(ids.codes)), Field(name.capitalize())
    names = _named(claims.treatment_sets, episodes.treatment_set)
    columns |= {
        "treatment_set": (names, Field("Treatment set")),
        "cost": (episodes.cost, Field("Cost" + ", capped" * (settings.outliers == "cap"), MONEY)),
        "expected_cost": (sets.mean_cost[sets.of_episode], Field("Expected cost", MONEY)),
        "set_rank": (
            np.round(sets.percentile * size + 0.5, 1),
            Field("Rank in its set", number(1)),
        ),
        "set_episodes": (size, Field("Episodes in its set", PEOPLE)),
        "percentile": (100 * sets.percentile, Field("Cost percentile", PERCENTILE)),
        "rank": (rank, Field("Rank in the provider's combined set", number(1))),
        "few_peers": (few_peers(sets, episodes.provider), Field("Few peers in its set")),
    }
    caption = (
        "Rank 1 is the cheapest, and ties share a rank. A provider's percentiles average to its "
        "mean percentile, and its ranks in the combined set add up to its rank sum."
    )
    index = pd.Index(_named(claims.providers, episodes.provider), name="provider")
    return exhibit("Episodes", index, columns, caption, order=order_by_group(episodes.provider))


def _left_out(fit: Fit, table: Table) -> Exhibit:
    """The rows of the period that is rated, under the provider that each one names."""
    settings, rows, excluded = fit.settings, table.dropped, table.excluded
    columns: Columns = {"row": (excluded["row"].array, Field("Row", ROW))}
    named = _identifiers(settings) | {"treatment_set": settings.treatment_set}
    for name, headers in named.items():
        if headers:
            ids = rows.ids(*headers)
            columns[name] = _named(ids.names, ids.codes), Field(name.replace("_", " ").capitalize())
    columns["cost"] = rows.peek(settings.cost), Field("Cost", MONEY)
    columns["reason"] = excluded["reason"].array, Field("Reason")
    providers = rows.ids(settings.provider).in_order()
    kept = ~providers.gaps
    if settings.period and fit.claims.other:
        kept &= ~rows.matches(settings.period, [fit.claims.other.name])
    order = np.flatnonzero(kept)[order_by_group(providers.codes[kept])]
    index = pd.Index(_named(providers.names, providers.codes), name="provider")
    title = "Claim lines left out" if settings.episode else "Episodes left out"
    return exhibit(title, index, columns, order=order)


def _identifiers(settings: Wrscost) -> dict[str, list[str]]:
    given = {"episode": settings.episode, "patient": [settings.patient] if settings.patient else []}
    return {name: headers for name, headers in given.items() if headers}


def _named(names: list[str], codes: Ints) -> pd.api.extensions.ExtensionArray:
    return pd.array(names, dtype="str").take(codes, allow_fill=True)
