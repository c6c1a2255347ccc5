"""Weights, and making up for providers that are missing from their group."""

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.errors import InputError
from provstat.inputs.providers import first_rows
from provstat.methods.arrays import Floats, Ints
from provstat.tables import Labels, Table


def without_weightless(table: Table, weight: str | None) -> Table:
    if weight is None:
        return table
    table = table.drop_gaps(weight)
    return table.drop(table.counts(weight) == 0, f"'{table.header(weight)}' is zero")


def row_responses(responses: Floats, providers: Ints, weights: Floats) -> Floats:
    """For rows of scores. A provider's total, repeated on each of its rows, is shared out."""
    of_provider = np.zeros(providers.max() + 1)
    of_provider[providers] = responses
    if (responses == 1).all() or (responses != of_provider[providers]).any():
        return responses
    return np.asarray(responses * weights / np.bincount(providers, weights)[providers])


def made_up(weights: Floats, everyone: Table, kept: Table, settings: Lottery) -> Floats:
    """The weights of the rows kept, scaled so that each group's add up to its population."""
    if not settings.group_weight and not settings.reweight_groups:
        return weights
    if not settings.group:
        raise InputError("`group_weight` and `reweight_groups` need `group`. Name its column.")
    groups = kept.ids(settings.group)
    if settings.group_weight:
        populations = _given_populations(kept, settings.group_weight, groups)
    elif settings.weight:
        populations = _summed_populations(everyone, settings.group, settings.weight, groups)
    else:
        raise InputError("`reweight_groups` needs `weight`. Name the column of list sizes.")
    kept.note(
        "Weights were scaled within each group to make up for its missing providers.", "model"
    )
    return np.asarray(weights * (populations / np.bincount(groups.codes, weights))[groups.codes])


def refuse_two_values(
    table: Table, column: str, values: Floats | Ints, owners: Labels, owner: str
) -> None:
    differs = values != values[first_rows(owners)][owners.codes]
    if differs.any():
        name = owners.names[owners.codes[np.argmax(differs)]]
        problem = f"has more than one value for a {owner}, such as '{name}'"
        table.refuse(column, differs, problem, f"Give each {owner} the same value on all its rows.")


def _given_populations(table: Table, column: str, groups: Labels) -> Floats:
    values = table.counts(column)
    table.refuse(column, ~(values > 0), "has no population for a group", "Fill it in on every row.")
    refuse_two_values(table, column, values, groups, "group")
    populations = np.zeros(len(groups.names))
    populations[groups.codes] = values
    return populations


def _summed_populations(everyone: Table, group: str, weight: str, groups: Labels) -> Floats:
    # With a ledger of its own: what is left out here has its reason already.
    rows = everyone.afresh().drop_gaps(group, weight)
    listed = rows.ids(group)
    totals = dict(zip(listed.names, np.bincount(listed.codes, rows.counts(weight)), strict=True))
    return np.array([totals[name] for name in groups.names])
