"""A column per category: which columns are levels, in what order, and what they hold."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.errors import InputError, listing
from provstat.inputs.rating_scales import no_opinion, places_on_scale, totals
from provstat.inputs.ratings import Scale, refuse_order_reversed
from provstat.methods.arrays import Bools, Floats
from provstat.tables import Table, limits


@dataclass(frozen=True, slots=True)
class Levels:
    """`scale.names` are the headers. `asides` are answers that are not levels."""

    scale: Scale
    asides: list[str]

    def amounts(self, table: Table) -> Floats:
        return _amounts(table, list(self.scale.names))


def choose_levels(table: Table, settings: Lottery, provider: str | None) -> Levels:
    headers = [table.header(name) for name in settings.levels]
    if len(set(headers)) < len(headers):
        raise InputError(f"`levels` names a column twice: {listing(headers)}. Name each once.")
    limits.refuse_over(
        limits.CATEGORIES, len(headers), "levels", "Name the `levels`, or a `score`."
    )
    asides = [each for each, aside in zip(headers, no_opinion(headers), strict=True) if aside]
    unwanted = asides + _total_columns(table, headers)
    if unwanted:
        table.note(f"Not counted as a level: {listing(unwanted)}.")
    headers = [each for each in headers if each not in unwanted]
    if both := [each for each in _with_roles(table, settings, provider) if each in headers]:
        raise InputError(f"'{both[0]}' is in `levels`, and has another role. Give it one role.")
    if len(headers) < 2:
        raise InputError(
            f"`levels` needs a column for each of two or more categories, but has "
            f"{listing(headers) or 'none'}. For one column of ratings or numbers, use `score`."
        )
    return Levels(_ordered(table, headers, settings), asides)


def usable_rows(table: Table, levels: Levels) -> Table:
    """The rows with an answer in some level and a gap in none."""
    table = table.drop_gaps(*levels.scale.names)
    return table.drop(levels.amounts(table).sum(axis=1) == 0, "No answers in any level")


def columns_of_shares(table: Table, settings: Lottery) -> list[str]:
    """The levels, if no row of them is large enough to be a total of counts."""
    headers = [table.header(name) for name in settings.levels]
    largest = np.nansum([table.peek(header) for header in headers], axis=0).max(initial=0)
    shares = settings.values == "shares" if settings.values else largest <= 105
    return headers if shares else []


def hold_shares(table: Table, levels: Levels, amounts: Floats, settings: Lottery) -> bool:
    if settings.values:
        return settings.values == "shares"
    headers = list(levels.scale.names)
    sums = amounts.sum(axis=1) + sum(np.nan_to_num(table.counts(each)) for each in levels.asides)
    whole = (amounts == np.round(amounts)).all()
    # Each share may have been rounded by half a point.
    tolerance = max(0.02, 0.005 * len(headers)) + 1e-9
    for total in (1, 100):
        fits = (np.abs(sums / total - 1) <= tolerance) | (
            np.abs(amounts.sum(axis=1) / total - 1) <= tolerance
        )
        if fits.all():
            return True
        if _nearly_shares(fits, sums / total, tolerance):
            table.refuse(
                headers[0],
                ~fits,
                f"has rows whose levels do not add up to {total}, as the others nearly do",
                "Correct them, name any category that is missing from `levels`, "
                "or set `values` to shares or counts.",
            )
    return any(map(table.holds_percentages, headers)) or bool(not whole and sums.max() < 1.5)


def _nearly_shares(fits: Bools, sums: Floats, tolerance: float) -> bool:
    """Shares with a mistyped row, or with a small category left off, would pass for counts."""
    short = len(sums) >= 10 and sums.max() <= 1 + tolerance and np.median(sums) >= 0.9
    return bool(short or (len(sums) >= 4 and fits.mean() >= 0.75))


def _amounts(table: Table, headers: list[str]) -> Floats:
    return np.array([table.counts(header) for header in headers]).T


def _with_roles(table: Table, settings: Lottery, provider: str | None) -> list[str]:
    names = [provider, settings.label, settings.weight, settings.group, settings.responses]
    names += [settings.group_weight, *settings.covariates, *settings.by]
    return [table.header(name) for name in names if name]


def other_columns(table: Table, settings: Lottery, provider: str | None) -> list[str]:
    filters = map(table.header, [*settings.where, *settings.exclude])
    taken = {*_with_roles(table, settings, provider), *filters}
    headers = [header for header in table.headers if header not in taken]
    text = [header for header in headers if not table.holds_numbers(header)]
    if text:
        raise InputError(
            f"With no `levels` or `score`, every other column is a level, but {listing(text)} "
            "holds text. Name the category columns in `levels`, or one column in `score`."
        )
    # A recognised scale with strangers beside it, such as a list size or a numeric id.
    kept = [
        x
        for x, *odd in zip(headers, no_opinion(headers), totals(headers), strict=True)
        if not any(odd)
    ]
    strangers = [x for x, place in zip(kept, places_on_scale(kept), strict=True) if place is None]
    if strangers and len(kept) - len(strangers) >= 3:
        raise InputError(
            f"{listing(strangers)} does not look like a category of the same scale as the other "
            "columns. Give it a role, such as `provider` or `weight`, or name the `levels`."
        )
    table.note(f"The levels are the columns {listing(headers, 12)}.")
    return headers


def _total_columns(table: Table, headers: list[str]) -> list[str]:
    """Those headed as a total, or else the one that is the sum of the others."""
    named = [header for header, total in zip(headers, totals(headers), strict=True) if total]
    if named or len(headers) < 3:
        return named
    amounts = _amounts(table, headers)
    amounts = amounts[~np.isnan(amounts.sum(axis=1))]
    if len(np.unique(amounts, axis=0) if len(amounts) < 50 else amounts) < 3:
        return []
    sums = amounts.sum(axis=1)
    found = [x for x, column in zip(headers, amounts.T, strict=True) if _is_sum(column, sums)]
    # With fewer than two others in use, equal columns would each look like the other's total.
    if not found or (amounts.sum(axis=0) > 0).sum() < 3:
        return []
    # Nor is a level that half of the people chose a total.
    if any((np.abs(sums / whole - 1) <= 0.02).all() for whole in (1, 100)):
        return []
    places = dict(zip(headers, places_on_scale(headers), strict=True))
    return [header for header in found if places[header] is None]


def _is_sum(column: Floats, sums: Floats) -> bool:
    """A total may hold a few answers that no level does, but is short only by rounding."""
    over = 2 * column - sums
    return bool((np.abs(over) <= 0.015 * sums).all() and over.min() >= -3)


def _ordered(table: Table, headers: list[str], settings: Lottery) -> Scale:
    if settings.order:
        refuse_order_reversed(settings.better)
        ordered = [header for header in map(table.header, settings.order) if header in headers]
        if sorted(ordered) != sorted(headers):
            raise InputError(f"`order` must list each of {listing(headers, 12)} once, worst first.")
        return Scale(ordered, None, True)
    places = [place for place in places_on_scale(headers) if place is not None]
    given = headers[::-1] if settings.better == "lower" else headers
    if len(set(places)) < len(headers):
        return Scale(given, None, settings.better is not None)
    usual = [header for _, header in sorted(zip(places, headers, strict=True))]
    if settings.better is None:
        worst_first = usual
    elif usual in (headers, headers[::-1]):
        worst_first = given
    else:  # columns in no order, as a pivot table leaves them: `better` speaks of the scale
        worst_first = usual[::-1] if settings.better == "lower" else usual
    unusual = "" if worst_first == usual else " As `better` says, this reverses their usual sense."
    table.note(f"The levels run from worst to best as {listing(worst_first, 12)}.{unusual}")
    return Scale(worst_first, None, True)
