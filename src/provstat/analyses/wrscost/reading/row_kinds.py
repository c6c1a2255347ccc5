"""Rows that are not what they would be taken for: averages, claim lines, or repeated totals."""

import re

import numpy as np

from provstat.analyses.wrscost import Wrscost
from provstat.errors import InputError
from provstat.methods.wrscost.grouping import combinations, totals
from provstat.tables import Table
from provstat.tables.layout.headers import words_of

_AVERAGE = re.compile(r"\b(average|avg|mean|median|per)\b")
_CARE = (
    r"(service|srvc|discharge|dschrg|episode|claim|clm|case|stay|admission|spell|visit|procedure"
    r"|patient|bene|beneficiarie)"
)
_HOW_MANY = r"(number of|no of|num|n|count|cnt|total|tot)"
_COUNT = re.compile(
    rf"({_HOW_MANY} (\w+ ){{0,3}})?{_CARE}s|(\w+ )*{_CARE}s? (count|cnt|volume)"
    r"|n|count|volume|activity"
)
_EPISODE_ID = re.compile(r"episode ?(id|identifier|key|number|no|nbr)?")
_FEWEST = 5  # episodes, before a pattern is more than a coincidence
_NEARLY_ALL = 0.8


def check_rows(settings: Wrscost, table: Table) -> None:
    """`cost_of` answers each of these questions."""
    if settings.cost_of or not len(table):
        return
    table = table.afresh()
    _refuse_averages(settings, table)
    if settings.episode:
        _refuse_repeated_totals(settings, table)
    else:
        _refuse_claim_lines(settings, table)


def _refuse_averages(settings: Wrscost, table: Table) -> None:
    """Any two signs: the cost's header, a column of counts, and a row for each provider and set."""
    cost = table.header(settings.cost)
    average = bool(_AVERAGE.search(words_of(cost)))
    counts = [x for x in table.headers if x != cost and _counts_care(table, x)]
    if not average and not counts:
        return
    if not (average and counts):
        cell = [settings.provider, *settings.treatment_set, *settings.by, settings.period]
        cells = table.ids(*filter(None, cell)).sizes()
        if settings.episode or len(cells) < _NEARLY_ALL * cells.sum():
            return
    what = "averages" if average else "totals or averages"
    over = f" over the number in '{counts[0]}'" if counts else ""
    one = "line" if settings.episode else "episode"
    raise InputError(
        f"'{cost}' seems to hold {what}{over}, not the cost of one {one}. Each episode is ranked "
        "by its own cost, and an average hides how those vary, so no rating could be trusted. Use "
        f"a file with a row for each episode or claim line. If each row is one {one} after all, "
        f"set `cost_of` to {one}."
    )


def _counts_care(table: Table, header: str) -> bool:
    if not _COUNT.fullmatch(words_of(header)):
        return False
    return bool(np.mean(table.peek(header) > 1) > 0.5)


def _refuse_repeated_totals(settings: Wrscost, table: Table) -> None:
    episode, cost = table.ids(*settings.episode).codes, table.peek(settings.cost)
    costed = (episode >= 0) & (np.nan_to_num(cost) != 0)
    episode, cost = episode[costed], cost[costed]
    lines = np.bincount(episode)
    one_cost = np.zeros(len(lines))
    one_cost[episode] = cost
    alike = (totals(episode, cost != one_cost[episode]) == 0)[lines > 1]
    if alike.sum() >= _FEWEST and alike.mean() >= _NEARLY_ALL:
        raise InputError(
            f"'{table.header(settings.cost)}' is the same on every line in {alike.sum():,} of the "
            f"{len(alike):,} episodes with several lines. If it is the episode's total, adding the "
            "lines up would count it several times: set `cost_of` to episode. If each line has its "
            "own cost, set `cost_of` to line."
        )


def _refuse_claim_lines(settings: Wrscost, table: Table) -> None:
    """An id that repeats within a period, and keeps to one treatment set as an episode does."""
    for header in (x for x in table.headers if _EPISODE_ID.fullmatch(words_of(x))):
        roles = [settings.provider, *settings.treatment_set, *settings.by]
        if header in map(table.header, roles):
            continue
        ids = table.ids(header, *filter(None, [settings.period]))
        sets = table.ids(*settings.treatment_set or [settings.provider]).codes
        known = ~ids.gaps & (sets >= 0)
        pairs = combinations(ids.codes[known], sets[known]).max(initial=-1) + 1
        repeated = np.count_nonzero(ids.sizes() > 1)
        if repeated >= _FEWEST and _NEARLY_ALL * pairs <= len(ids.names):
            raise InputError(
                f"{repeated:,} values of '{header}' are on several rows, so rows seem to be claim "
                "lines, and each would count as an episode. Give that column as `episode` or, if "
                "each row is a whole episode, set `cost_of` to episode."
            )
