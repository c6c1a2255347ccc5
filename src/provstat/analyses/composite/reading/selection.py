"""Which providers and measures can be analysed."""

import numpy as np

from provstat.analyses.composite.reading.layout import Layout, has_respondents
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Bools, Floats
from provstat.methods.composite.collinearity import exact_pairs


def with_data(read: Measures) -> Measures:
    """Every measure, for the providers that have any of them."""
    some = read.has_data
    if not some.any():
        marks = listing(sorted(set(read.marks.ravel())))
        raise InputError(f"The measures hold no values, only gaps: {marks}. Check `measures`.")
    return read.take(some, np.ones(len(read.names), dtype=bool))


def select(layout: Layout, read: Measures) -> Measures:
    some = read.has_data
    lack = "Too few answers" if has_respondents(layout.settings) else "No data"
    layout.exclude(~some, f"{lack} on any measure, so no score")
    used = _usable_measures(layout, read, read.missing[some].mean(axis=0))
    used[used] = ~_duplicates(layout, read.take(some, used))
    reported = (~read.missing[:, used]).sum(axis=1)
    kept = reported > 0
    layout.exclude(~kept, "Data only on measures that were left out, so no score")
    if layout.settings.complete_only:
        kept = reported == used.sum()
        layout.exclude(~kept, "Lacks a measure, and only complete providers are scored")
    measures = read.take(kept, used)
    _refuse_too_few(measures, layout.settings.complete_only)
    _refuse_constant(measures)
    return measures


def _usable_measures(layout: Layout, read: Measures, lacking: Floats) -> Bools:
    settings = layout.settings
    named = read.among(layout.in_composites())
    empty = lacking == 1
    if (empty & named).any():
        raise InputError(
            f"No provider has a value for {listing(read.named(empty & named))}. "
            "Leave it out of `composites`."
        )
    if empty.any():
        layout.table.caution(
            f"Left out as empty: {listing(read.named(empty), 20)}. Check that these are the "
            "right columns.",
            "left_out",
        )
    sparse = (lacking > settings.max_missing + 1e-12) & ~empty & ~named
    shares = [
        f"'{name}' ({share:.0%})"
        for name, share in zip(read.named(sparse), lacking[sparse], strict=True)
    ]
    reason = (
        f"Left out, because over {100 * settings.max_missing:g}% of providers lack them: "
        f"{listing(shares, 20, quote=False)}."
    )
    used: Bools = ~empty & ~sparse
    if used.sum() < 2:
        remedy = "To keep one, name it in `composites` or raise `max_missing`."
        why = (
            f"{reason} {remedy}"
            if shares
            else f"{listing(read.named(empty))} is empty: choose another."
        )
        raise InputError(f"Fewer than two measures have enough data. {why}")
    if shares:
        layout.table.caution(f"{reason} One that is named in a composite is kept.", "left_out")
    return used


def _duplicates(layout: Layout, measures: Measures) -> Bools:
    """Measures that repeat one with no more gaps, and so would count twice.

    Where the user's groups, weights or directions bear on the choice, both stay, to be refused.
    """
    settings, names = layout.settings, measures.names
    named = measures.among([*layout.in_composites(), *layout.names([*settings.weights])])
    repeats = exact_pairs(measures.values) * np.outer(measures.signs, measures.signs) > 0
    kept, pairs = np.zeros(len(names), dtype=bool), []
    for each in np.lexsort((np.array(names), measures.missing.sum(axis=0), ~named)):
        twins = measures.named(repeats[each] & kept)
        kept[each] = named[each] or not twins
        if not kept[each]:
            pairs.append(f"'{names[each]}' repeats '{twins[0]}'")
    if kept.sum() < 2:
        return np.zeros(len(names), dtype=bool)
    if pairs:
        layout.table.note(
            f"Left out as collinear, so that nothing counts twice: {'; '.join(sorted(pairs))}.",
            "left_out",
        )
    return ~kept


def _refuse_too_few(measures: Measures, complete_only: bool) -> None:
    providers, width = measures.values.shape
    if providers <= width + 1:
        having = "have every measure" if complete_only else "have data"
        other = ", or turn `complete_only` off" if complete_only else ""
        raise InputError(
            f"Too few providers for {width} measures: {providers:,} {having}, and it takes at "
            f"least {width + 2} to see how the measures go together. Use fewer measures or more "
            f"providers{other}."
        )
    rare = (~measures.missing).sum(axis=0) <= width
    if rare.any():
        raise InputError(
            f"Too few providers have {listing(measures.named(rare))}: filling a measure's gaps "
            f"from {counted(width - 1, 'other')} takes at least {width + 1} providers that report "
            "it. Leave it out, or use fewer measures."
        )


def _refuse_constant(measures: Measures) -> None:
    constant = measures.spread <= 1e-12 * np.abs(measures.centre)
    if constant.any():
        raise InputError(
            f"Every provider has the same value of {listing(measures.named(constant))}. "
            "A constant measure cannot tell providers apart: leave it out."
        )
