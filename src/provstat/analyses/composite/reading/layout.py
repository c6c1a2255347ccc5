"""Where each measure's cells are, in wide, long or respondent-level input."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from provstat.analyses.composite import Composite
from provstat.errors import InputError, listing
from provstat.inputs.covariates import drop_numeric_gaps
from provstat.inputs.long_form import LongForm, long_form
from provstat.inputs.periods import in_natural_order, spans
from provstat.inputs.providers import refuse_repeats
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.tables import Table, limits
from provstat.tables.layout.headers import name_key

Groups = dict[str, list[str]]

_MOST_MEASURES = 300


@dataclass(frozen=True, slots=True)
class Cells:
    """One measure's rows. `owners` (rows,) says whose each is, and `periods` when."""

    table: Table
    column: str
    owners: Ints
    periods: Ints | None


@dataclass(frozen=True, slots=True)
class Layout:
    """`providers` are sorted, so that the order of the rows changes nothing."""

    settings: Composite
    table: Table
    providers: list[str]
    owners: Ints
    long: LongForm | None
    periods: Ints | None

    def name(self, given: str) -> str:
        """The measure that a name stands for."""
        return self.long.measure(given) if self.long else self.table.header(given)

    def names(self, given: list[str]) -> list[str]:
        return list(dict.fromkeys(map(self.name, given)))

    def in_composites(self) -> list[str]:
        return self.names([name for group in self.settings.composites.values() for name in group])

    def measures(self) -> list[str]:
        settings, named = self.settings, self.in_composites()
        every = sorted(self.long.measures) if self.long and not named else []
        names = self.names([*(settings.measures or every), *named, *self._lower()])
        if len(names) < 2:
            raise InputError(
                "A composite needs at least two measures. Name their columns in `measures`, or, "
                "with a row per provider and measure, give `measure` and `value`."
            )
        limits.refuse_over(_MOST_MEASURES, len(names), "measures", "Choose some with `measures`.")
        if not self.long and self.name(str(settings.provider)) in names:
            raise InputError(
                f"'{settings.provider}' is the provider, so it cannot be a measure. "
                "Leave it out of `measures`."
            )
        return names

    def signs(self, names: list[str]) -> Floats:
        """−1 where lower is better."""
        every = len(self._lower()) < len(self.settings.lower)
        return np.where(np.isin(names, self.names(self._lower())) | every, -1.0, 1.0)

    def _lower(self) -> list[str]:
        """In long input, `lower` may also name the column of values, to mean every measure."""
        value = name_key(self.settings.value or "")
        return [name for name in self.settings.lower if name_key(name) != value]

    def cells(self, measure: str) -> Cells:
        if self.long is None:
            return Cells(self.table, measure, self.owners, self.periods)
        rows = self.long.kinds == self.long.measures.index(measure)
        periods = None if self.periods is None else self.periods[rows]
        return Cells(self.table.take(rows), str(self.settings.value), self.owners[rows], periods)

    def rows_of(self, providers: list[str]) -> int:
        return int(np.isin(self.providers, providers)[self.owners].sum())

    def exclude(self, providers: Bools, reason: str) -> None:
        self.table.drop(providers[self.owners], reason)

    def refuse_unless_grouped(self, message: str) -> None:
        """A setting that cannot apply to one `by` group may still apply to the others."""
        if not self.settings.by:
            raise InputError(message)
        self.table.note(message)

    def groups(self, setting: str, names: list[str]) -> Groups:
        """The user's `composites` or `families`."""
        groups = {name: self.names(each) for name, each in getattr(self.settings, setting).items()}
        for name, members in groups.items():
            if not name or not members:
                raise InputError(
                    f"'{name}' in `{setting}` needs a name and measures: NAME=MEASURE."
                )
            refuse_unlisted(setting, members, names)
        return groups


def refuse_unlisted(setting: str, given: list[str], names: list[str]) -> None:
    unlisted = [name for name in given if name not in names]
    if unlisted:
        raise InputError(
            f"`{setting}` names {listing(unlisted)}, which `measures` does not. "
            "Add it there, or leave it out."
        )


def has_respondents(settings: Composite) -> bool:
    return settings.respondents or bool(settings.covariates)


def lay_out(settings: Composite, table: Table) -> Layout:
    provider = settings.provider
    if provider is None:
        raise InputError("composite needs `provider`: name the column of provider ids.")
    if (settings.measure is None) != (settings.value is None):
        raise InputError("Long input needs both `measure` and `value`. For wide input, `measures`.")
    if settings.period and has_respondents(settings):
        raise InputError(
            "Respondents of every period are pooled already. Leave out `period` or, to allow for "
            "the level of each, name its column in `covariates` and `categorical`."
        )
    long = None
    if settings.measure is not None:
        if has_respondents(settings):
            raise InputError(
                "`respondents` and `covariates` need a row per respondent and a column per item, "
                "so they cannot go with `measure` and `value`."
            )
        long = long_form(table, provider, settings.measure, settings.period)
        table = long.table
    elif has_respondents(settings):
        table = drop_numeric_gaps(table.drop_gaps(provider), settings.covariates)
    elif settings.period:
        table = table.drop_gaps(provider, settings.period)
        periods = table.ids(settings.period)
        for period in range(len(periods.names)):
            refuse_repeats(table.take(periods.codes == period), provider)
    else:
        table = table.drop_gaps(provider)
        refuse_repeats(
            table,
            provider,
            "If rows are measures, give `measure` and `value`; if years to pool, `period`; if "
            "people, set `respondents`.",
        )
    if not len(table):
        raise InputError(f"No row is left with a value in '{provider}'. Check `provider`.")
    ids = table.ids(provider).in_order()
    return Layout(settings, table, ids.names, ids.codes, long, _periods(table, settings.period))


def _periods(table: Table, column: str | None) -> Ints | None:
    if column is None:
        return None
    periods = in_natural_order(table.ids(column))
    if any(later[0] < earlier[1] for earlier, later in pairwise(spans(periods.names) or [])):
        raise InputError(
            f"The periods in '{table.header(column)}' overlap, so pooling would count patients "
            f"twice: {listing(periods.names)}. Choose some that do not with `where`."
        )
    table.note(f"Pooled over '{table.header(column)}': {listing(periods.names, 12)}.")
    return periods.codes
