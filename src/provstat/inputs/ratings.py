"""One column of numbers or text ratings, as ordered levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from provstat.errors import InputError, listing
from provstat.inputs.rating_scales import no_opinion, places_on_scale
from provstat.methods.arrays import Floats, Ints
from provstat.results.fields import Better
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class Scale:
    """Levels from worst to best or, where the direction is not known, from lowest to highest."""

    names: Sequence[str]  # empty for a numeric score
    values: Floats | None  # of a numeric score
    directed: bool

    def __len__(self) -> int:
        return len(self.names if self.values is None else self.values)


def drop_unrated(table: Table, column: str, order: Sequence[str] = ()) -> Table:
    """Leave out gaps, and answers such as "Don't know"."""
    table = table.drop_gaps(column)
    if table.holds_numbers(column) or not len(table):
        return table
    ratings = table.ids(column)
    unrated = np.array(no_opinion(ratings.names))[ratings.codes]
    if order:
        unrated &= ~table.matches(column, order)
    names = listing(sorted(ratings.take(unrated).names), last="or")
    return table.drop(unrated, f"'{table.header(column)}' is {names}, which is not a rating")


def read_scores(
    table: Table, column: str, order: Sequence[str], better: Better | None
) -> tuple[Ints, Scale]:
    """Each row's level. The table must have been through `drop_unrated`."""
    if order:
        refuse_order_reversed(better)
        return _in_given_order(table, column, order)
    if table.holds_numbers(column):
        values, levels = np.unique(table.numbers(column), return_inverse=True)
        scale = Scale((), values[::-1] if better == "lower" else values, better is not None)
    elif table.holds_binary(column):
        levels = table.binary(column).astype(np.intp)
        scale = Scale(["No", "Yes"][:: -1 if better == "lower" else 1], None, better is not None)
    else:
        levels, names = _on_known_scale(table, column)
        scale = Scale(names[::-1] if better == "lower" else names, None, True)
        table.note(f"The ratings run from worst to best as {listing(scale.names, 12)}.")
    return (len(scale) - 1 - levels if better == "lower" else levels), scale


def rating_scores(table: Table, column: str) -> Floats:
    """Answers on a labelled scale as 1, 2, 3 and so on, with NaN for a gap or "Don't know"."""
    answers = table.ids(column)
    skipped = np.array([*(no_opinion(answers.names) if answers.names else []), True])
    scores, rows = np.full(len(table), np.nan), ~skipped[answers.codes]
    if not rows.any():
        return scores
    answered = table.take(rows)
    ratings = answered.ids(column)
    places = np.array(places_on_scale(ratings.names), dtype=float)
    remedy = "Correct it, declare it a gap in `missing`, or code the answers as numbers."
    unknown = np.isnan(places)[ratings.codes]
    answered.refuse(column, unknown, "has an answer on no known scale", remedy)
    steps = np.unique(places, return_inverse=True)[1] + 1
    coding = [f"{ratings.names[at]} = {steps[at]}" for at in np.argsort(steps, kind="stable")]
    table.note(
        f"'{column}' was scored as {listing(coding, 12)}. Any other answer counts as skipped."
    )
    scores[rows] = steps[ratings.codes]
    return scores


def refuse_order_reversed(better: Better | None) -> None:
    if better == "lower":
        raise InputError(
            "`order` lists the ratings worst first, which `better` = lower contradicts. "
            "Give the worst rating first in `order`, and leave `better` out."
        )


def _in_given_order(table: Table, column: str, order: Sequence[str]) -> tuple[Ints, Scale]:
    table.ids(column)  # names error cells and undeclared codes for what they are
    levels = np.full(len(table), -1)
    for level, rating in enumerate(order):
        rows = table.matches(column, [rating])
        if (levels[rows] >= 0).any():
            raise InputError(f"`order` lists '{rating}' twice. List each rating once, worst first.")
        levels[rows] = level
    remedy = "Correct it, add it to `order`, or declare it a gap in `missing`."
    table.refuse(column, levels < 0, "has a rating that is not in `order`", remedy)
    return levels, Scale(list(order), None, True)


def _on_known_scale(table: Table, column: str) -> tuple[Ints, list[str]]:
    ratings = table.ids(column)
    places = places_on_scale(ratings.names)
    unknown = np.array([place is None for place in places])[ratings.codes]
    if unknown.mean() > 0.5 or len(set(places) - {None}) < len(places) - places.count(None):
        raise InputError(
            f"The order of the ratings in '{table.header(column)}' is not known: "
            f"{listing(sorted(ratings.names), 12)}. List them in `order`, worst first."
        )
    remedy = "Correct it, declare it a gap in `missing`, or list every rating in `order`."
    table.refuse(column, unknown, "has an unknown rating", remedy)
    worst_first = np.argsort(np.array(places))
    return np.argsort(worst_first)[ratings.codes], [ratings.names[code] for code in worst_first]
