"""Covariates as a matrix for a regression: which are categories, and which terms can be fitted."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from provstat.errors import CodeError, InputError, counted, listing
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.regression_calibration import Imputed, impute
from provstat.tables import Table, limits

_NO_VALUE = "(no value)"
_FEW_LEVELS = 12
_MANY_GAPS = 0.25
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
class Design:
    """`matrix` is rows × terms, with no intercept.

    `columns` has the header behind each term, and `indicators` marks the terms that are categories.
    """

    matrix: Floats
    terms: list[str]
    columns: list[str]
    indicators: Bools

    def only(self, wanted: Bools) -> "Design":
        if wanted.all():
            return self
        terms, columns = (np.array(x, object)[wanted].tolist() for x in (self.terms, self.columns))
        return Design(self.matrix[:, wanted], terms, columns, self.indicators[wanted])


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


def design_matrix(table: Table, names: Sequence[str]) -> Design:
    """Numbers stay as they are, with NaN for a gap.

    Categories get an indicator for each level but the commonest, and a gap is a level of its own.
    """
    blocks, terms, columns, indicators = [np.empty((len(table), 0))], [], [], []
    for header in dict.fromkeys(map(table.header, names)):
        if categorical := table.is_categorical(header):
            block, own = _indicators(table, header)
        else:
            block, own = table.numbers(header)[:, None], [header]
        blocks.append(block)
        terms += own
        columns += [header] * len(own)
        indicators += [categorical] * len(own)
    return Design(np.hstack(blocks), terms, columns, np.array(indicators, dtype=bool))


def with_gaps_filled(table: Table, design: Design, provider: Ints) -> tuple[Design, Imputed | None]:
    """For rows of patients. The fit must allow for the error that comes with the filled values."""
    gaps = np.isnan(design.matrix).sum(axis=0)
    if not gaps.any():
        return design, None
    for term, number in zip(design.terms, gaps.tolist(), strict=True):
        if number > len(table) - 2:
            raise InputError(
                f"The covariate '{term}' has {counted(len(table) - number, 'value')} in the rows "
                "analysed. Leave it out of `covariates`."
            )
        if number:
            say = table.caution if number > _MANY_GAPS * len(table) else table.note
            say(
                f"'{term}' is missing for {counted(number, 'patient')}. It was predicted from "
                "their provider and the rest of their case mix, and the results allow for that.",
                "gaps",
            )
    imputed = impute(design.matrix, provider)
    return replace(design, matrix=imputed.filled), imputed


def identified(table: Table, design: Design, outcome: str = "") -> Bools:
    """Which terms can be fitted beside an intercept, judged on the rows that have no gap.

    A category that follows from the other terms is left to them, which changes no prediction. A
    whole covariate that does is more likely a mistake, and is refused.
    """
    matrix = design.matrix[~np.isnan(design.matrix).any(axis=1)]
    order = np.argsort(design.indicators, kind="stable")
    # Terms that can be told apart in some of the rows can be told apart in all of them.
    if not matrix.size or not _aliases(matrix[:: len(matrix) // _SAMPLE + 1], order):
        return np.ones(len(design.terms), dtype=bool)
    aliases = _aliases(matrix, order)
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
    table: Table, design: Design, outcome: str, with_events: Bools, without: Bools
) -> None:
    """A number that parts the events from the rest has no finite slope, and is refused.

    A category with no events, or nothing else, is common. The fits allow for it.
    """
    if not (with_events.any() and without.any()):
        return
    separating = []
    for term, values in zip(design.terms, design.matrix.T, strict=True):
        some, others = values[with_events], values[without]
        if some.max() > others.min() and others.max() > some.min():
            continue
        if len(np.unique(values)) > 2:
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
    known = values[~np.isnan(values)]
    if (known[:100] % 1).any() or (known % 1).any():
        return False
    levels, sizes = np.unique(known, return_counts=True)
    if len(levels) <= 2:  # a line is exact, and a gap is best a category of its own
        return bool(np.isnan(table.peek(header)).any())
    words = re.sub(r"[\W_]+", " ", re.sub(r"([a-z])([A-Z])", r"\1 \2", header)).lower()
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


def _aliases(matrix: Floats, order: Ints) -> dict[int, Ints]:
    """Each term that follows from those before it in `order`, with the terms that give it."""
    centred = matrix - matrix.mean(axis=0)
    centred[:, np.ptp(matrix, axis=0) == 0] = 0
    products = centred.T @ centred
    scale = np.sqrt(np.diag(products).clip(1e-300))
    swept = products / np.outer(scale, scale)
    if np.linalg.eigvalsh(swept)[0] > 1e-10:
        return {}
    aliases, done = {}, np.zeros(len(swept), dtype=bool)
    for term in order.tolist():  # Gauss-Jordan, which leaves each alias's regression in its column
        if swept[term, term] < 1e-9:
            aliases[term] = np.flatnonzero(done & (np.abs(swept[:, term]) > 1e-4))
            continue
        row = swept[term] / swept[term, term]
        swept -= np.outer(swept[:, term], row)
        swept[term], done[term] = row, True
    return aliases


def _indicators(table: Table, header: str) -> tuple[Floats, list[str]]:
    labels = table.ids(header)
    names = [*labels.names, _NO_VALUE]
    codes = np.where(labels.gaps, len(labels.names), labels.codes)
    sizes = np.bincount(codes, minlength=len(names))
    levels = sorted(np.flatnonzero(sizes).tolist(), key=lambda level: names[level].casefold())
    remedy = "Group them, or leave the column out of `covariates`."
    limits.refuse_over(limits.CATEGORIES, len(levels), f"categories in '{header}'", remedy)
    cells = len(levels) * len(table)
    limits.refuse_over(limits.DESIGN_CELLS, cells, f"rows × categories in '{header}'", remedy)
    if len(levels) > 1:
        levels.remove(max(levels, key=lambda level: sizes[level]))
    matrix = (codes[:, None] == np.array(levels)).astype(float)
    return matrix, [f"{header}: {names[level]}" for level in levels]
