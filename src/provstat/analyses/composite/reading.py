"""From the user's cells to a table of providers by measures."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from provstat.analyses.composite import Composite
from provstat.analyses.composite.layout import Cells, Layout, has_respondents
from provstat.analyses.composite.measures import Measures
from provstat.analyses.composite.sampling_errors import error_columns, sampling_variances
from provstat.analyses.composite.units import Unit, unit_of
from provstat.errors import InputError, listing
from provstat.inputs.covariates import design_matrix, identified
from provstat.inputs.rating_scales import no_opinion, places_on_scale
from provstat.methods.arrays import Bools, Floats
from provstat.methods.composite.respondents import unit_means
from provstat.methods.composite.sampling import Sampling
from provstat.tables import Table
from provstat.tables.layout.headers import name_key

_PERCENT = re.compile(r"%|\bper ?cent(age)?\b", re.IGNORECASE)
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
    values, variances = np.full(shape, np.nan), np.zeros(shape)
    marks = np.full(shape, "no row", dtype=object)
    sources, units = error_columns(layout, names), []
    for place, name in enumerate(names):
        cells = layout.cells(name)
        # Gaps have their own tables, so they need not be noted column by column.
        column = _read_column(replace(cells, table=cells.table.afresh()), name, settings)
        values[cells.owners, place], marks[cells.owners, place] = column.points, column.marks
        variances[cells.owners, place] = sampling_variances(
            cells, name, sources[name], column.points, column.unit
        )
        units.append(column.unit)
    withheld = _withheld(layout, marks, np.isnan(values))
    return Measures(
        layout.providers, names, values, marks, withheld, units, signs, Sampling(variances)
    )


def _read_column(cells: Cells, name: str, settings: Composite) -> _Column:
    table, column = cells.table, cells.column
    points, marks = np.full(len(table), np.nan), np.full(len(table), "", dtype=object)
    rest = np.ones(len(table), dtype=bool)
    # The user's own phrases need not be ones that the reader of tables knows as gaps.
    for phrase in settings.not_reported:
        said = table.matches(column, [phrase])
        marks[said], rest[said] = phrase, False
    table = table if rest.all() else table.take(rest)
    points[rest] = _numbers(table, column, settings)
    marks[rest] = table.gaps(column).text
    unit = unit_of(
        points, marked=table.holds_percentages(column), answers=has_respondents(settings)
    )
    points = unit.points(points)
    outside = (points < 0) | (points > 100)
    if settings.scale == "percent":
        problem = f"has values of '{name}' outside 0 to 100%"
        remedy = "Leave it out, or set `scale` to 'auto'."
        cells.table.refuse(column, outside, problem, remedy)
    if settings.scale == "percent" or (_PERCENT.search(name) and not outside.any()):
        unit = replace(unit, percentage=True, assumed=False)
    return _Column(points, marks, unit)


def _numbers(table: Table, column: str, settings: Composite) -> Floats:
    worded = not table.holds_numbers(column)
    if worded and table.holds_binary(column):
        return table.binary(column)
    return (
        _ratings(table, column) if worded and has_respondents(settings) else table.numbers(column)
    )


def _ratings(table: Table, column: str) -> Floats:
    """Answers on a labelled scale, such as never to always, as 1, 2, 3 and so on."""
    answers = table.ids(column)
    skipped = zip(answers.names, no_opinion(answers.names), strict=True)
    rated = [name for name, skip in skipped if not skip]
    places = dict(zip(rated, places_on_scale(rated), strict=True)) if rated else {}
    unknown = [name for name, place in places.items() if place is None]
    remedy = "Correct it, declare it a gap in `missing`, or code the answers as numbers."
    table.refuse(column, np.isin(answers.text, unknown), "has an answer on no known scale", remedy)
    steps = sorted({place for place in places.values() if place is not None})
    scores = {x: steps.index(place) + 1 for x, place in places.items() if place is not None}
    coding = listing((f"{x} = {scores[x]}" for x in sorted(scores, key=scores.__getitem__)), 12)
    table.note(f"'{column}' was scored as {coding}. Any other answer counts as skipped.")
    return np.array([*(scores.get(name, np.nan) for name in answers.names), np.nan])[answers.codes]


def _withheld(layout: Layout, marks: NDArray[np.object_], missing: Bools) -> Bools:
    settings = layout.settings
    found = {name_key(mark): mark for mark in set(marks[missing])}
    given = {name_key(phrase or "blank"): phrase for phrase in settings.not_reported}
    absent = [phrase for key, phrase in given.items() if key not in found]
    if absent:
        problem = f"No gap in the measures is marked {listing(absent)}, as `not_reported` says."
        marked = f"The marks are {listing(sorted(found.values()), 12)}." if found else ""
        refuse_unless_grouped(layout, f"{problem} {marked or 'There are no gaps.'}")
    meanings = {
        mark: name_key(mark) in given or bool(_NOT_REPORTED.search(mark))
        for mark in set(marks[missing])
    }
    withheld = np.zeros(missing.shape, dtype=bool)
    withheld[missing] = [meanings[mark] for mark in marks[missing]]
    return withheld


def refuse_unless_grouped(layout: Layout, message: str) -> None:
    """A setting that cannot apply to one `by` group may still apply to the others."""
    if not layout.settings.by:
        raise InputError(message)
    layout.table.note(message)


def _from_respondents(layout: Layout, names: list[str], signs: Floats) -> Measures:
    settings = layout.settings
    if settings.not_reported or any(error_columns(layout, names).values()):
        raise InputError(
            "With a row per respondent, gaps and sampling errors are worked out from the answers. "
            "Leave out `not_reported`, `standard_errors`, `totals` and the intervals."
        )
    columns = [_read_column(layout.cells(name), name, settings) for name in names]
    answers = np.column_stack([column.points for column in columns])
    means = unit_means(answers, layout.owners, _case_mix(layout, names), settings.min_respondents)
    mark = f"fewer than {settings.min_respondents} answers"
    return Measures(
        providers=layout.providers,
        names=names,
        values=means.means,
        marks=np.full(means.means.shape, mark, dtype=object),
        withheld=np.zeros(means.means.shape, dtype=bool),
        units=[column.unit for column in columns],
        signs=signs,
        sampling=means.sampling,
        respondent_sd=means.respondent_sd,
    )


def _case_mix(layout: Layout, names: list[str]) -> Floats:
    design = design_matrix(layout.table, layout.settings.covariates)
    both = [name for name in names if name in design.columns]
    if both:
        raise InputError(f"{listing(both)} cannot be in both `measures` and `covariates`.")
    design = design.only(identified(layout.table, design))
    # Slopes come from within providers, so the terms must also be distinct there.
    first_rows = np.unique(layout.owners, return_index=True)[1]
    within = design.matrix - design.matrix[first_rows][layout.owners]
    fixed = [term for term, column in zip(design.terms, within.T, strict=True) if not column.any()]
    if fixed:
        raise InputError(
            f"{listing(fixed)} never differs between a provider's respondents, so it cannot be "
            "told apart from the provider. Leave it out of `covariates`."
        )
    return design.only(identified(layout.table, replace(design, matrix=within))).matrix
