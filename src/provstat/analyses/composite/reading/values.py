"""From the user's cells to a table of providers by measures."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from provstat.analyses.composite import Composite
from provstat.analyses.composite.reading.layout import Cells, Layout, has_respondents
from provstat.analyses.composite.reading.measures import Measures
from provstat.analyses.composite.reading.sampling_errors import error_columns, sampling_errors
from provstat.errors import InputError, listing
from provstat.inputs.covariates import identified, sparse_design
from provstat.inputs.estimates import are_shrunken, rates_are_shrunken
from provstat.inputs.percentages import Unit, unit_of
from provstat.inputs.ratings import rating_scores
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.composite.pooling import pool_periods
from provstat.methods.composite.respondents import unit_means
from provstat.methods.composite.sampling import Sampling, percentage_variance, same_samples
from provstat.tables import Table
from provstat.tables.layout.headers import name_key

_NOT_REPORTED = re.compile(r"^(nr|n/r)$|\bnot (reported|submitted)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Column:
    """One measure, with an entry for each of its rows."""

    points: Floats
    marks: NDArray[np.object_]
    unit: Unit


def read_measures(layout: Layout) -> Measures:
    settings = layout.settings
    names = layout.measures()
    signs = layout.signs(names)
    if has_respondents(settings):
        return _from_respondents(layout, names, signs)
    if settings.min_respondents != Composite.min_respondents:
        raise InputError("`min_respondents` needs a row per respondent: set `respondents` too.")
    shape = (len(layout.providers), len(names))
    values, sizes, variances = np.full(shape, np.nan), np.full(shape, np.nan), np.zeros(shape)
    marks = _marked(shape, "no row")
    sources, units, shrunken = error_columns(layout, names), [], set()
    for place, name in enumerate(names):
        cells = layout.cells(name)
        # Gaps have their own tables, so they need not be noted column by column.
        column = _read_column(replace(cells, table=cells.table.afresh()), name, settings)
        published, totals = sampling_errors(cells, name, sources[name], column.points, column.unit)
        owners, points, published, totals = _by_provider(cells, column, published, totals)
        counted = ~np.isnan(totals)
        values[owners, place], sizes[owners, place] = points, totals
        variances[owners, place] = np.where(counted, percentage_variance(points, totals), published)
        # The last row wins, so a gap in every period is marked as in the latest.
        order = slice(None) if cells.periods is None else np.argsort(cells.periods)
        marks[cells.owners[order], place] = column.marks[order]
        units.append(column.unit)
        shrunken |= {name} if _is_shrunken(points, published, totals) else set()
    shared = same_samples(sizes) if settings.samples == "auto" else settings.samples == "same"
    return Measures(
        providers=layout.providers,
        names=names,
        values=values,
        marks=marks,
        withheld=_withheld(layout, marks, np.isnan(values)),
        units=units,
        signs=signs,
        sampling=Sampling(variances),
        same_sample=shared & ~np.eye(len(names), dtype=bool),
        shrunken=frozenset(shrunken),
    )


def _marked(shape: tuple[int, ...], mark: str) -> NDArray[np.object_]:
    """Filled with one object, where a plain string would be copied for each cell."""
    return np.full(shape, np.array(mark, dtype=object))


def _by_provider(
    cells: Cells, column: _Column, variances: Floats, totals: Floats
) -> tuple[Ints, Floats, Floats, Floats]:
    """The providers that have a value, with that value, its variance and its denominator."""
    present = ~np.isnan(column.points)
    points, variances, totals = column.points[present], variances[present], totals[present]
    if cells.periods is None or not present.any():
        return cells.owners[present], points, variances, totals
    owners, who = np.unique(cells.owners[present], return_inverse=True)
    sums = np.bincount(who, totals).astype(float)
    weights = np.where(np.isnan(sums)[who], 1, totals)
    points, variances = pool_periods(points, variances, weights, who, cells.periods[present])
    return owners, points.clip(0, 100) if column.unit.percentage else points, variances, sums


def _is_shrunken(points: Floats, variances: Floats, totals: Floats) -> bool:
    counted = ~np.isnan(totals)
    if counted.any():
        return rates_are_shrunken(points[counted] / 100, totals[counted], shares=True)
    return are_shrunken(points, np.sqrt(np.maximum(variances, 0)))


def _read_column(cells: Cells, name: str, settings: Composite) -> _Column:
    table, column = cells.table, cells.column
    points, marks = np.full(len(table), np.nan), _marked((len(table),), "")
    rest = np.ones(len(table), dtype=bool)
    # The user's own phrases need not be ones that the reader of tables knows as gaps.
    for phrase in settings.not_reported:
        said = table.matches(column, [phrase])
        marks[said], rest[said] = phrase, False
    table = table if rest.all() else table.take(rest)
    points[rest] = _numbers(table, column, settings)
    marks[rest] = table.gaps(column).text
    marked, declared = table.holds_percentages(column), settings.scale == "percent"
    answers = has_respondents(settings)
    unit = unit_of(name, points, marked=marked, declared=declared, answers=answers)
    points = unit.points(points)
    if declared:
        problem = f"has values of '{name}' outside 0 to 100%"
        remedy = "Leave it out, or set `scale` to 'auto'."
        cells.table.refuse(column, (points < 0) | (points > 100), problem, remedy)
    return _Column(points, marks, unit)


def _numbers(table: Table, column: str, settings: Composite) -> Floats:
    worded = not table.holds_numbers(column)
    if worded and table.holds_binary(column):
        return table.binary(column)
    if worded and has_respondents(settings):
        return rating_scores(table, column)
    return table.numbers(column)


def _withheld(layout: Layout, marks: NDArray[np.object_], missing: Bools) -> Bools:
    settings = layout.settings
    used = set(marks[missing])
    found = {name_key(mark): mark for mark in used}
    given = {name_key(phrase or "blank"): phrase for phrase in settings.not_reported}
    absent = [phrase for key, phrase in given.items() if key not in found]
    if absent:
        problem = f"No gap in the measures is marked {listing(absent)}, as `not_reported` says."
        marked = f"The marks are {listing(sorted(found.values()), 12)}." if found else ""
        layout.refuse_unless_grouped(f"{problem} {marked or 'There are no gaps.'}")
    withheld = np.zeros(missing.shape, dtype=bool)
    for mark in used:
        if name_key(mark) in given or _NOT_REPORTED.search(mark):
            withheld |= missing & (marks == mark)
    return withheld


def _from_respondents(layout: Layout, names: list[str], signs: Floats) -> Measures:
    settings = layout.settings
    errors = any(error_columns(layout, names).values()) or settings.samples != "auto"
    if settings.not_reported or errors:
        raise InputError(
            "With a row per respondent, gaps and sampling errors are worked out from the answers. "
            "Leave out `not_reported`, `standard_errors`, `totals`, `samples` and the intervals."
        )
    columns = [_read_column(layout.cells(name), name, settings) for name in names]
    answers = np.column_stack([column.points for column in columns])
    means = unit_means(answers, layout.owners, _case_mix(layout, names), settings.min_respondents)
    mark = f"fewer than {settings.min_respondents} answers"
    return Measures(
        providers=layout.providers,
        names=names,
        values=means.means,
        marks=_marked(means.means.shape, mark),
        withheld=np.zeros(means.means.shape, dtype=bool),
        units=[column.unit for column in columns],
        signs=signs,
        sampling=means.sampling,
        same_sample=np.zeros((len(names), len(names)), dtype=bool),
        respondent_sd=means.respondent_sd,
    )


def _case_mix(layout: Layout, names: list[str]) -> Floats:
    design = sparse_design(layout.table, layout.settings.covariates)
    both = [name for name in names if name in design.columns]
    if both:
        raise InputError(f"{listing(both)} cannot be in both `measures` and `covariates`.")
    design = design.only(identified(layout.table, design))
    # Slopes come from within providers, so the terms must also be distinct there.
    order = np.argsort(layout.owners, kind="stable")
    varies = design.matrix[order].varies_within(layout.owners[order])
    if fixed := np.array(design.terms)[~varies].tolist():
        raise InputError(
            f"{listing(fixed)} never differs between a provider's respondents, so it cannot be "
            "told apart from the provider. Leave it out of `covariates`."
        )
    return design.only(identified(layout.table, design, groups=layout.owners)).dense()
