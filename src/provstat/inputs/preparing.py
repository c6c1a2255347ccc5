"""What happens to every table before any analysis sees it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from provstat.declaration import Analysis
from provstat.errors import CodeError, InputError, counted, listing
from provstat.inputs.benchmark import without_benchmark
from provstat.inputs.covariates import with_categories
from provstat.inputs.id_spellings import check_case, with_whole_ids
from provstat.inputs.own_totals import without_own_totals
from provstat.inputs.roles import Roles, headers, rows_named
from provstat.inputs.totals import without_totals
from provstat.methods.arrays import Bools
from provstat.tables import Table, limits


def filtered(table: Table, settings: Analysis) -> Table:
    """The providers' rows that `where` and `exclude` ask for."""
    return without_benchmark(_asked_for(table, settings), settings)


def _asked_for(table: Table, settings: Analysis) -> Table:
    if not settings.where and not settings.exclude:
        return table
    chosen = np.ones(len(table), dtype=bool)
    terms = []
    for setting, wanted in (("where", True), ("exclude", False)):
        for name, values in getattr(settings, setting).items():
            chosen &= rows_named(table, setting, name, values) == wanted
            verb = "is" if wanted else "is not"
            terms.append(f"'{table.header(name)}' {verb} {listing(values or ['blank'], last='or')}")
    if not chosen.any():
        raise InputError(f"There is no row where {' and '.join(terms)}. Loosen a filter.")
    table.note(f"Kept {chosen.sum():,} of {counted(len(table), 'row')}: {'; '.join(terms)}.")
    return table.only(chosen)


def prepared(table: Table, settings: Analysis) -> Table:
    """Real providers only, each under one id, and with coded covariates as categories."""
    _refuse_too_many(table, settings.provider)
    roles = Roles.of(settings, table)
    for name, values in settings.keep.items():
        rows_named(Table.of(table.whole), "keep", name, values)
    check_case(table, roles)
    table = with_whole_ids(table, roles, _kept(table, settings))
    table = without_totals(table, roles, _kept(table, settings))
    if settings.adds_rows:
        table = without_own_totals(table, roles, _kept(table, settings))
    return with_categories(table, headers(settings, table, "covariate"), settings.continuous)


@contextmanager
def all_code_problems(table: Table, settings: Analysis) -> Iterator[None]:
    """When one column's codes are refused, name every other such column in the same message."""
    try:
        yield
    except CodeError as first:
        problems: list[InputError] = [first]
        for check in _code_checks(table.afresh(), settings):
            try:
                check()
            except InputError as another:
                problems += [another] * isinstance(another, CodeError)
        lines = dict.fromkeys(line for each in problems for line in str(each).splitlines())
        raise CodeError("\n".join(lines), cell=first.cell) from None


def _code_checks(table: Table, settings: Analysis) -> Iterator[Callable[[], object]]:
    counts = headers(settings, table, "count")
    for header in headers(settings, table, "count", "value", "measure", "error", "covariate"):
        yield partial(table.view(header).refuse_codes, counts=header in counts)
    covariates = headers(settings, table, "covariate")
    yield partial(with_categories, table, covariates, settings.continuous)
    yield partial(settings.refuse_codes, table)


def _kept(table: Table, settings: Analysis) -> Bools:
    rows = [table.matches(name, values) for name, values in settings.keep.items()]
    return np.asarray(np.any([np.zeros(len(table), dtype=bool), *rows], axis=0))


def _refuse_too_many(table: Table, provider: str | None) -> None:
    if len(table) > limits.PROVIDERS:
        providers = len(table.ids(provider).names) if provider else len(table)
        remedy = "Check that `provider` names the column of providers, not of patients."
        limits.refuse_over(limits.PROVIDERS, providers, "providers", remedy)
