"""Columns that are parts of a whole: the levels of a scale, and shares among covariates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from provstat.errors import InputError, listing
from provstat.inputs.covariates import SparseDesign
from provstat.inputs.rating_scales import no_opinion, places_on_scale, totals
from provstat.inputs.ratings import Scale, refuse_order_reversed
from provstat.methods.arrays import Bools, Floats
from provstat.results.fields import Better
from provstat.tables import Table, limits

_WHOLES = (1, 100)


@dataclass(frozen=True, slots=True)
class LevelColumns:
    """Headers. `no_opinion` are answers, such as "Don't know", that are not levels."""

    levels: list[str]
    no_opinion: list[str]
    totals: list[str]

    @classmethod
    def of(cls, table: Table, names: Sequence[str]) -> "LevelColumns":
        """Notes nothing, and can be asked before the table has been cleaned."""
        headers = [table.header(name) for name in names]
        if len(set(headers)) < len(headers):
            raise InputError(f"`levels` names a column twice: {listing(headers)}. Name each once.")
        remedy = "Name the `levels`, or a `score`."
        limits.refuse_over(limits.CATEGORIES, len(headers), "levels", remedy)
        unrated = [each for each, no in zip(headers, no_opinion(headers), strict=True) if no]
        sums = _total_columns(table, headers)
        return cls([each for each in headers if each not in unrated + sums], unrated, sums)


def implied_levels(table: Table, taken: Collection[str]) -> list[str]:
    """Every column but those taken, where all of them can be levels of one scale."""
    headers = [header for header in table.headers if header not in taken]
    text = [header for header in headers if not table.holds_numbers(header)]
    if text:
        raise InputError(
            f"With no `levels` or `score`, every other column is a level, but {listing(text)} "
            "holds text. Name the category columns in `levels`, or one column in `score`."
        )
    # A recognised scale with other columns beside it, such as a list size or a numeric id.
    kept = [
        x
        for x, *odd in zip(headers, no_opinion(headers), totals(headers), strict=True)
        if not any(odd)
    ]
    others = [x for x, place in zip(kept, places_on_scale(kept), strict=True) if place is None]
    if others and len(kept) - len(others) >= 3:
        raise InputError(
            f"{listing(others)} does not look like a category of the same scale as the other "
            "columns. Give it a role, such as `provider` or `weight`, or name the `levels`."
        )
    table.note(f"The levels are the columns {listing(headers, 12)}.")
    return headers


def read_scale(
    table: Table, columns: LevelColumns, order: Sequence[str], better: Better | None
) -> Scale:
    """The scale's names are the headers of the levels."""
    if others := columns.no_opinion + columns.totals:
        table.note(f"Not counted as a level: {listing(others)}.")
    if len(columns.levels) < 2:
        raise InputError(
            f"`levels` needs a column for each of two or more categories, but has "
            f"{listing(columns.levels) or 'none'}. For one column of ratings or numbers, use "
            "`score`."
        )
    return _ordered(table, columns.levels, order, better)


def level_amounts(table: Table, scale: Scale) -> Floats:
    """(rows, levels), worst level first."""
    return np.array([table.counts(header) for header in scale.names]).T


def drop_unanswered(table: Table, scale: Scale) -> Table:
    """Keep the rows with an answer in some level and a gap in none."""
    table = table.drop_gaps(*scale.names)
    return table.drop(sum(map(table.counts, scale.names)) == 0, "No answers in any level")


def hold_shares(table: Table, columns: LevelColumns, declared: str | None) -> bool:
    """Whether the levels are shares, not counts. Rows with a gap or no answers have no say."""
    if declared:
        return declared == "shares"
    sums = _sums(table, columns)
    unanswered = ~(sums[0] > 0)
    if any((_adds_up(sums / whole, columns) | unanswered).all() for whole in _WHOLES):
        return True
    return written_as_shares(table, columns.levels, columns.no_opinion)


def written_as_shares(table: Table, headers: list[str], others: Sequence[str] = ()) -> bool:
    """Percentages, or fractions too small to be counts, even with the `others` of their row."""
    own, sums = _sums(table, LevelColumns(headers, list(others), []))
    answered = own > 0
    small = (sums[answered] < 1.5).all()
    fractions = small and any((table.peek(each)[answered] % 1).any() for each in headers)
    return bool(fractions) or any(map(table.holds_percentages, headers))


def refuse_broken_shares(table: Table, columns: LevelColumns) -> None:
    """Shares with a mistyped row, or with a small category left off, would pass for counts."""
    both = _sums(table, columns)
    for whole in _WHOLES:
        fits, sums = _adds_up(both / whole, columns), both[1] / whole
        short = len(sums) >= 10 and sums.max() <= 1 + _tolerance(columns) and np.median(sums) >= 0.9
        if short or (len(sums) >= 4 and fits.mean() >= 0.75):
            table.refuse(
                columns.levels[0],
                ~fits,
                f"has rows whose levels do not add up to {whole}, as the others nearly do",
                "Correct them, name any category that is missing from `levels`, "
                "or set `values` to shares or counts.",
            )


def without_reference_shares(table: Table, design: SparseDesign) -> SparseDesign:
    """Of each set of shares that add up to the whole, such as age bands, the last is left out."""
    numbers, places = design.matrix.numbers, design.matrix.places
    complete = numbers.compress(~np.isnan(numbers).any(axis=0), axis=1).T
    terms, kept = [design.terms[place] for place in places], np.ones(len(design.terms), bool)
    for term, name in enumerate(terms):
        others = np.flatnonzero((kept & ~design.indicators)[places[:term]]).tolist()
        if partners := _completing(complete, term, others):
            names = listing([terms[each] for each in [*partners, term]])
            table.note(f"{names} add up to the whole, so '{name}' is the reference.")
            kept[places[term]] = False
    return design.only(kept)


def _completing(matrix: Floats, term: int, others: list[int]) -> list[int]:
    """The other terms that bring this one to 1 or 100, but for rounding."""
    if not others or len(matrix) <= len(others):
        return []
    for whole in _WHOLES:
        fit = np.linalg.lstsq(matrix[:, others], whole - matrix[:, term])[0]
        partners = [each for each, slope in zip(others, fit, strict=True) if slope > 0.5]
        excess = matrix[:, [*partners, term]].sum(axis=1) / whole - 1
        if abs(excess.mean()) < 0.004 and excess.std() < 0.012:
            return partners
    return []


def _summed(table: Table, headers: list[str]) -> Floats:
    """NaN for a row with a gap."""
    return sum(map(table.peek, headers), np.zeros(len(table)))


def _sums(table: Table, columns: LevelColumns) -> Floats:
    """(2, rows): without those who gave no opinion, and with them."""
    own = _summed(table, columns.levels)
    return np.array([own, own + sum(np.nan_to_num(table.peek(x)) for x in columns.no_opinion)])


def _tolerance(columns: LevelColumns) -> float:
    """Each share may have been rounded by half a point."""
    return max(0.02, 0.005 * len(columns.levels)) + 1e-9


def _adds_up(sums: Floats, columns: LevelColumns) -> Bools:
    """For each row, whether either of its sums is 1."""
    return np.asarray((np.abs(sums - 1) <= _tolerance(columns)).any(axis=0))


def _total_columns(table: Table, headers: list[str]) -> list[str]:
    """Those headed as a total, or else the one that is the sum of the others."""
    named = [header for header, total in zip(headers, totals(headers), strict=True) if total]
    if named or len(headers) < 3:
        return named
    sums = _summed(table, headers)
    table, sums = table.take(~np.isnan(sums)), sums[~np.isnan(sums)]
    if not (found := [each for each in headers if _is_sum(table.peek(each), sums)]):
        return []
    amounts = np.column_stack([table.peek(each) for each in headers])
    if len(np.unique(amounts, axis=0) if len(amounts) < 50 else amounts) < 3:
        return []
    # With fewer than two others in use, equal columns would each look like the other's total.
    if (amounts.sum(axis=0) > 0).sum() < 3:
        return []
    # Nor is a level that half of the people chose a total.
    if any((np.abs(sums / whole - 1) <= 0.02).all() for whole in _WHOLES):
        return []
    places = dict(zip(headers, places_on_scale(headers), strict=True))
    return [header for header in found if places[header] is None]


def _is_sum(column: Floats, sums: Floats) -> bool:
    """A total may hold a few answers that no level does, but is short only by rounding."""
    over = 2 * column - sums
    return bool((np.abs(over) <= 0.015 * sums).all() and (over >= -3).all())


def _ordered(
    table: Table, headers: list[str], order: Sequence[str], better: Better | None
) -> Scale:
    if order:
        refuse_order_reversed(better)
        ordered = [header for header in map(table.header, order) if header in headers]
        if sorted(ordered) != sorted(headers):
            raise InputError(f"`order` must list each of {listing(headers, 12)} once, worst first.")
        return Scale(ordered, None, True)
    places = [place for place in places_on_scale(headers) if place is not None]
    given = headers[::-1] if better == "lower" else headers
    if len(set(places)) < len(headers):
        return Scale(given, None, better is not None)
    usual = [header for _, header in sorted(zip(places, headers, strict=True))]
    if better is None:
        worst_first = usual
    elif usual in (headers, headers[::-1]):
        worst_first = given
    else:  # columns in no order, as a pivot table leaves them: `better` speaks of the scale
        worst_first = usual[::-1] if better == "lower" else usual
    text = f"The levels run from worst to best as {listing(worst_first, 12)}."
    if worst_first == usual:
        table.note(text)
    else:
        table.caution(f"{text} As was asked, this reverses their usual sense.", "reading")
    return Scale(worst_first, None, True)
