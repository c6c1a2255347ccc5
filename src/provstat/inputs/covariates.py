"""Covariates as a matrix for a regression: which are categories, and which terms can be fitted."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from provstat.errors import CodeError, InputError, listing
from provstat.methods.arrays import Bools, Floats, Ints, starts_of
from provstat.methods.model_matrix import ModelMatrix
from provstat.tables import Table, limits
from provstat.tables.layout.headers import words_of

_GROUP_THEM = "Group the categories, or leave the column out of `covariates`."
NO_VALUE = "(no value)"
_FEW_LEVELS = 12
_DENSE_LEVELS = 10  # with more, codes are quicker than indicators
_SAMPLE = 3_000
_CODES = re.compile(
    r"\b(codes?|ids?|(apr|ms)?drgs?|hrg|etg|icd\d*|opcs|cpt|ccs|mdc|types?|bands?|groups?|grp"
    r"|class|category|cat|region|area|zip|postcode|specialty|ethnicity|race|payer|diagnosis"
    r"|status|source|method)\b"
)
_AMOUNTS = re.compile(
    r"\b(age|aged|years?|months?|days?|hours?|minutes|count|number|no|n|num|scores?|index|scale"
    r"|bmi|weight|height|size|beds|volume|percent|pct|rate|rank|distance|income|los|stay|vas"
    r"|baseline|pre|preop|prior|comorbidities|conditions|visits|patients|population|deprivation)\b"
)


@dataclass(frozen=True, eq=False)
class SparseDesign:
    """`matrix` is rows × terms, with no intercept. A covariate of many categories stays as codes.

    `columns` has the header behind each term, and `indicators` marks the terms that are categories.
    """

    matrix: ModelMatrix
    terms: list[str]
    columns: list[str]
    indicators: Bools

    def only(self, wanted: Bools) -> "SparseDesign":
        if wanted.all():
            return self
        terms, columns = (np.array(x, object)[wanted].tolist() for x in (self.terms, self.columns))
        return SparseDesign(self.matrix.only(wanted), terms, columns, self.indicators[wanted])

    def dense(self) -> Floats:
        """With a column for every category, for a fit that needs them in one array."""
        cells, what = math.prod(self.matrix.shape), "rows × covariates and categories"
        limits.refuse_over(limits.DESIGN_CELLS, cells, what, _GROUP_THEM)
        return self.matrix.dense()


def with_categories(table: Table, headers: Sequence[str], continuous: Sequence[str]) -> Table:
    """Settle which whole numbers are codes. A straight line through codes means nothing."""
    amounts = set(map(table.header, continuous))
    kinds = {
        header: _holds_codes(table, header)
        for header in headers
        if header not in amounts and not table.is_categorical(header)
    }
    if unclear := [header for header, codes in kinds.items() if codes is None]:
        raise CodeError(
            f"It is not clear whether the whole numbers in {listing(unclear, 20)} are amounts or "
            "codes. List a covariate of amounts in `continuous`, and one of codes in `categorical`."
        )
    codes = [header for header, codes in kinds.items() if codes]
    if codes:
        table.note(
            f"The numbers in {listing(codes, 20)} were taken as codes for categories. To fit a "
            "straight line instead, list the column in `continuous`."
        )
    return table.as_categories(codes)


def drop_numeric_gaps(table: Table, names: Iterable[str]) -> Table:
    """Where rows are not patients, a gap among numbers costs the row."""
    return table.drop_gaps(*(name for name in names if not table.is_categorical(name)))


def sparse_design(table: Table, names: Sequence[str], order: Ints | None = None) -> SparseDesign:
    """Numbers stay as they are, with NaN for a gap. `order` rearranges the rows.

    Categories get an indicator for each level but the commonest, and a gap is a level of its own.
    """
    headers = list(dict.fromkeys(map(table.header, names)))
    categories = {each: _levels(table, each) for each in headers if table.is_categorical(each)}
    terms = {each: categories[each][1] if each in categories else [each] for each in headers}
    coded = [each for each in categories if len(terms[each]) >= _DENSE_LEVELS]
    columns = [each for each in headers for _ in terms[each]]
    places = np.flatnonzero([each not in coded for each in columns])
    order = np.arange(len(table)) if order is None else order
    numbers = np.empty((len(places), len(table)))
    for place, out in zip(places, numbers, strict=True):
        header = columns[place]
        if header in categories:
            values = 1.0 * (categories[header][0] == place - columns.index(header))
        else:
            values = table.numbers(header)
        values.take(order, out=out, mode="clip")
    codes = np.empty((len(coded), len(table)), np.intp)
    for header, own in zip(coded, codes, strict=True):
        levels = categories[header][0][order]
        own[:] = np.where(levels < 0, len(columns), levels + columns.index(header))
    return SparseDesign(
        ModelMatrix(numbers, places, codes, len(columns)),
        [term for each in headers for term in terms[each]],
        columns,
        np.array([each in categories for each in columns], dtype=bool),
    )


def identified(
    table: Table,
    design: SparseDesign,
    outcome: str = "",
    rows: Ints | None = None,
    groups: Ints | None = None,
) -> Bools:
    """Which terms can be fitted beside an intercept, judged on the `rows` that have no gap.

    With `groups` (rows,), each has an intercept of its own. A category that follows from the other
    terms is left to them, which changes no prediction. A whole covariate that does is more likely
    a mistake, and is refused.
    """
    matrix, every = design.matrix, np.ones(len(design.terms), dtype=bool)
    if not design.terms:
        return every
    rows = np.arange(matrix.shape[0]) if rows is None else rows
    groups = np.zeros(matrix.shape[0], np.intp) if groups is None else groups
    # Terms that can be told apart in some of the rows can be told apart in all of them.
    for step in (len(rows) // max(_SAMPLE, 30 * matrix.width) + 1, 1):
        correlations = _correlations(matrix, rows[::step], groups)
        if correlations is not None and _is_full_rank(correlations):
            return every
    if correlations is None:
        return every
    aliases = _aliases(correlations, np.argsort(design.indicators, kind="stable"))
    fitted = ~np.isin(np.arange(len(design.terms)), list(aliases))
    terms, columns = (np.array(each, dtype=object) for each in (design.terms, design.columns))
    start = f"For the outcome '{outcome}': " if outcome else ""
    for term, partners in aliases.items():
        if design.indicators[term] and (fitted & (columns == columns[term])).any():
            continue
        if not len(partners):
            raise InputError(
                f"{start}A covariate must vary, but '{terms[term]}' is the same in every row "
                "analysed. Leave it out of `covariates`."
            )
        raise InputError(
            f"{start}The covariates {listing(terms[np.sort([*partners, term])])} are collinear: "
            "one can be worked out from the others. Leave one of them out of `covariates`."
        )
    if aliases:
        pooled = listing(terms[~fitted])
        text = f"{start}{pooled} cannot be told from other categories, and was pooled with them."
        table.note(text, "model")
    return fitted


def check_separation(
    table: Table, design: SparseDesign, outcome: str, with_events: Bools, without: Bools
) -> None:
    """A number that parts the events from the rest has no finite slope, and is refused.

    A category with no events, or nothing else, is common. The fits allow for it.
    """
    if not (with_events.any() and without.any()):
        return
    matrix, separating = design.matrix, []
    groups = np.flatnonzero(with_events), np.flatnonzero(without)
    for most in (_SAMPLE, matrix.shape[0]):  # what overlaps in some rows overlaps in all
        some, others = (matrix[rows[:: len(rows) // most + 1]].extremes for rows in groups)
        if not (apart := ~((some[1] > others[0]) & (others[1] > some[0]))).any():
            return
    numbers = dict(zip(matrix.places.tolist(), matrix.numbers, strict=True))
    for place in np.flatnonzero(apart).tolist():
        term = design.terms[place]
        if not design.indicators[place] and len(np.unique(numbers[place])) > 2:
            raise InputError(
                f"'{term}' separates the rows with events in '{outcome}' from those without, so "
                "nothing is left to compare. Leave it out of `covariates`."
            )
        separating.append(term)
    if separating:
        table.note(
            f"The effect of {listing(separating)} cannot be estimated, because '{outcome}' never "
            "or always happens there. Those rows stay in, and add almost nothing.",
            "model",
        )


def _holds_codes(table: Table, header: str) -> bool | None:
    """None where neither the header nor the values show it. Judged on the whole column."""
    values = Table.of(table.whole).peek(header)
    if (values[:100] % 1 > 0).any() or (values > np.floor(values)).any():
        return False
    if not ((values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))).any():
        # With two values a line is exact, and a gap is best a category of its own.
        return bool(np.isnan(table.peek(header)).any())
    known = values[~np.isnan(values)]
    levels, sizes = np.unique(known, return_counts=True)
    words = words_of(header)
    coded, measured = _CODES.search(words), _AMOUNTS.search(words)
    repeated = len(known) >= 3 * len(levels)
    if coded and (not measured or len(levels) <= 2 * _FEW_LEVELS):
        return True if repeated else None
    if (measured and not coded) or not repeated:
        return False
    if len(levels) <= _FEW_LEVELS:
        return True  # categories fit a line too, if it is one
    return False if _is_smooth(levels, sizes) else None


def _is_smooth(levels: Floats, sizes: Ints) -> bool:
    """Neighbouring amounts are about as common as each other. Neighbouring codes are not."""
    inner = levels <= levels[np.searchsorted(np.cumsum(sizes), 0.95 * sizes.sum())]
    places = (levels[inner] - levels[0]).astype(np.int64)
    places //= max(int(np.gcd.reduce(places)), 1)
    if places[-1] > 2 * len(places):
        return False
    spread = np.sqrt(np.bincount(places, sizes[inner]))
    spread -= spread.mean()
    return bool(spread[1:] @ spread[:-1] > 0.5 * (spread @ spread))


def _correlations(matrix: ModelMatrix, rows: Ints, groups: Ints) -> Floats | None:
    """Within groups, on those of the rows that have no gap. None if there is no such row.

    A constant term has no correlation, even with itself.
    """
    rows = rows[np.argsort(groups[rows], kind="stable")]
    matrix, groups = matrix[rows], groups[rows]
    complete = np.flatnonzero(~np.isnan(matrix.numbers).any(axis=0))
    if not len(complete):
        return None
    matrix, groups = matrix[complete], groups[complete]
    varies, starts = matrix.varies_within(groups), starts_of(groups)
    products = matrix.within_groups(starts)[1] * np.outer(varies, varies)
    scale = np.sqrt(np.diag(products).clip(1e-300))
    return np.asarray(products / np.outer(scale, scale))


def _is_full_rank(correlations: Floats) -> bool:
    try:
        np.linalg.cholesky(correlations - 1e-10 * np.eye(len(correlations)))
    except np.linalg.LinAlgError:
        return False
    return True


def _aliases(correlations: Floats, order: Ints) -> dict[int, Ints]:
    """Each term that follows from those before it in `order`, with the terms that give it."""
    swept = correlations.copy()
    aliases, done = {}, np.zeros(len(swept), dtype=bool)
    for term in order.tolist():  # Gauss-Jordan, which leaves each alias's regression in its column
        if swept[term, term] < 1e-9:
            aliases[term] = np.flatnonzero(done & (np.abs(swept[:, term]) > 1e-4))
            continue
        row = swept[term] / swept[term, term]
        swept -= np.outer(swept[:, term], row)
        swept[term], done[term] = row, True
    return aliases


def _levels(table: Table, header: str) -> tuple[Ints, list[str]]:
    """Each row's indicator, or −1 in the commonest category, and the indicators' names."""
    labels = table.ids(header)
    names = [*labels.names, NO_VALUE]
    codes = np.where(labels.gaps, len(labels.names), labels.codes)
    sizes = np.bincount(codes, minlength=len(names))
    levels = sorted(np.flatnonzero(sizes).tolist(), key=lambda level: names[level].casefold())
    limits.refuse_over(limits.CATEGORIES, len(levels), f"categories in '{header}'", _GROUP_THEM)
    if len(levels) > 1:
        sizes[-1] *= 2 * sizes[-1] > len(table)  # gaps are the reference only if they are most
        levels.remove(max(levels, key=lambda level: sizes[level]))
    places = np.full(len(names), -1)
    places[levels] = np.arange(len(levels))
    return places[codes], [f"{header}: {names[level]}" for level in levels]
