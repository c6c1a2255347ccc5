"""Gaps in covariates: which are imputed, and which are a category of their own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from provstat.errors import InputError, counted
from provstat.inputs.covariates import NO_VALUE, SparseDesign
from provstat.methods.arrays import Floats, Ints
from provstat.methods.regression_calibration import Imputed, impute
from provstat.tables import Table

_MOST_LEVELS = 30  # each takes a column of shares
_SOME_GAPS, _MANY_GAPS = 0.05, 0.25


def with_gaps_filled(
    table: Table, design: SparseDesign, clusters: Ints, outcomes: Callable[[], Floats]
) -> tuple[SparseDesign, Imputed | None]:
    """The fit must allow for the error that comes with the filled values.

    `clusters` (rows,) are usually patients' providers. `outcomes` gives (rows,) or (K, rows). They
    show where a gap goes with the outcome, or means something, such as "none".
    """
    categories = _imputable_categories(table, design)
    if not (categories or np.isnan(design.matrix.extremes[0]).any()):
        return design, None
    gaps: list[str]
    informative: list[str] = []
    while gaps := _gaps(table, own := _with_unknown_levels(design, categories)):
        values, columns = np.atleast_2d(outcomes()), np.array(own.columns)
        imputed = replace(impute(own.matrix, clusters), names=own.terms, outcomes=values)
        informative += [x for x in gaps if imputed.is_informative(columns == x)]
        meant = [
            each
            for each in categories
            if each in informative and not imputed.follows_the_mix(columns == each)
        ]
        if not meant:
            break
        categories = [each for each in categories if each not in meant]
    for header in dict.fromkeys([*gaps, *informative]):
        _report(table, header, imputed=header in gaps, informative=header in informative)
    if not gaps:
        return design, None
    for header in (each for each in gaps if each in informative):
        imputed = imputed.shifted(columns == header)
    imputed = imputed.clear_of_separation()
    return replace(own, matrix=imputed.filled), imputed


def _imputable_categories(table: Table, design: SparseDesign) -> list[str]:
    """Where most rows are blank, or all the rest are alike, a blank is a value in itself."""
    found = []
    for term, header in zip(design.terms, design.columns, strict=True):
        if term != f"{header}: {NO_VALUE}":
            continue
        if (levels := design.columns.count(header)) > _MOST_LEVELS:
            _report(table, header, imputed=False, informative=False)
        elif levels > 1:
            found.append(header)
    return found


def _with_unknown_levels(design: SparseDesign, headers: list[str]) -> SparseDesign:
    """In these columns a gap has no indicator of its own, and NaN in all the others."""
    for header in headers:
        terms = np.array(design.columns) == header
        of_gap = np.array(design.terms) == f"{header}: {NO_VALUE}"
        values = design.matrix.only(terms).dense().T
        values[:, values[of_gap[terms]][0] == 1] = np.nan
        matrix = design.matrix.with_numbers(terms, values)
        design = replace(design, matrix=matrix).only(~of_gap)
    return design


def _gaps(table: Table, design: SparseDesign) -> list[str]:
    """The columns with something to impute."""
    known = len(table) - np.isnan(design.matrix.numbers).sum(axis=1)
    counts = dict(zip(np.array(design.columns)[design.matrix.places].tolist(), known, strict=True))
    for header, count in counts.items():
        if count < 2:
            raise InputError(
                f"The covariate '{header}' has {counted(count, 'value')} in the rows analysed. "
                "Leave it out of `covariates`."
            )
    return [header for header, count in counts.items() if count < len(table)]


def _report(table: Table, header: str, *, imputed: bool, informative: bool) -> None:
    gaps = table.ids(header).gaps if table.is_categorical(header) else np.isnan(table.peek(header))
    text = f"'{header}' is missing for {counted(gaps.sum(), 'row')}"
    if informative:
        text += ", whose outcomes differ from those of like rows that have it"
    if imputed:
        text += ". It was predicted from the rest of the case mix, and the results allow for that."
    else:
        text += ". A gap was taken as a category of its own."
    doubtful = informative or not imputed
    if doubtful:
        text += " That can be unfair to providers that record it more, or less, than most."
    weighty = gaps.mean() > (_SOME_GAPS if doubtful else _MANY_GAPS)
    (table.caution if weighty else table.note)(text, "gaps")
