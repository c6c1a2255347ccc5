"""Several indicators, each with settings of its own, on the rows that have them all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.analyses.lottery.reading.survey import Survey, read_survey, usable_rows
from provstat.errors import InputError, listing
from provstat.inputs.ratings import drop_unrated
from provstat.results.fields import Better
from provstat.tables import Table


def each_indicator(table: Table, settings: Lottery) -> list[Lottery]:
    """The levels, if any, and then each score."""
    scores = [table.header(each) for each in settings.score]
    levels = [table.header(each) for each in settings.levels]
    if twice := [each for each in scores if (scores + levels).count(each) > 1]:
        raise InputError(f"'{twice[0]}' is named twice in `score` and `levels`. Name it once.")
    directions = _directions(table, settings, scores)
    found = [replace(settings, score=[])] if levels else []
    of_scores = replace(settings, levels=[])
    if levels:
        of_scores = replace(of_scores, responses=None, values=None, pool=False)
    found += [
        replace(of_scores, score=[each], better=directions.get(each, settings.better))
        for each in scores
    ]
    return found if len(found) == 1 else _shared_out(table, settings, found, directions)


def read_common_sample(table: Table, indicators: Sequence[Lottery]) -> list[Survey]:
    common = table
    for each in indicators:
        common = usable_rows(common, each)
    return [read_survey(common, each, everyone=table) for each in indicators]


def _directions(table: Table, settings: Lottery, scores: list[str]) -> dict[str, Better]:
    found: dict[str, Better] = {}
    named: dict[Better, list[str]] = {"higher": settings.higher, "lower": settings.lower}
    for better, names in named.items():
        for header in map(table.header, names):
            if header not in scores:
                raise InputError(f"`{better}` names '{header}', which is not in `score`. Add it.")
            if found.setdefault(header, better) != better:
                raise InputError(f"'{header}' is in both `higher` and `lower`. Choose one.")
    return found


def _shared_out(
    table: Table, settings: Lottery, indicators: list[Lottery], directions: dict[str, Better]
) -> list[Lottery]:
    """`order`, `better` and `step` go where they are needed. A cut and pairs are the first's."""
    ordered = [bool(settings.order) and _is_ordered(table, each) for each in indicators]
    if settings.order and not any(ordered):
        raise InputError(
            f"`order` is {listing(settings.order, 12)}, which is not the whole scale of any "
            "indicator. List all of one indicator's ratings, worst first."
        )
    found = []
    for at, each in enumerate(indicators):
        column = each.score[0] if each.score else ""
        numeric = column and table.holds_numbers(column) and not ordered[at]
        worded = column and not numeric and not table.holds_binary(column)
        if ordered[at] and column:
            table.note(f"'{column}' runs from worst to best as {listing(each.order, 12)}.")
        found.append(
            replace(
                each,
                order=each.order if ordered[at] else [],
                better=directions.get(column) if worded or ordered[at] else each.better,
                step=each.step if numeric else None,
                good_from=None if at else each.good_from,
                pairs=[] if at else each.pairs,
            )
        )
    return found


def _is_ordered(table: Table, own: Lottery) -> bool:
    if own.score:
        rated = drop_unrated(table.afresh(), own.score[0], own.order)
        return bool(np.all(rated.matches(own.score[0], own.order)))
    try:
        return not {*map(table.header, own.order)}.isdisjoint(map(table.header, own.levels))
    except InputError:  # it lists ratings, not columns
        return False
