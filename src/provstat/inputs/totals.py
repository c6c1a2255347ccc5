"""Totals and averages that stand among the providers, and would count everybody twice.

A row is left out only where its name and its numbers agree. On one sign alone, the user is asked.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from provstat.errors import InputError, listing
from provstat.inputs import total_names
from provstat.inputs.providers import cells_of, first_rows, provider_ids
from provstat.inputs.roles import Roles
from provstat.inputs.sums import ROUNDING, beyond_chance, largest_that_add_up, same_sums
from provstat.inputs.total_names import Resemblance
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.intervals import standard_error_of_interval
from provstat.tables import Labels, Table

TOTAL = "A total or average of other rows"

_MOST_TIERS = 8
_TIER_HEADER = re.compile(r"type|level|tier|geograph|breakdown", re.IGNORECASE)


@dataclass(frozen=True)
class _Providers:
    """The rows that have an id. `kept` (providers,) are real, whatever their names or sums."""

    table: Table
    roles: Roles
    ids: Labels
    kept: Bools

    @cached_property
    def first(self) -> Table:
        one_each = len(self.table) == len(self.ids.names)
        return self.table if one_each else self.table.take(first_rows(self.ids))

    @cached_property
    def strata(self) -> Ints:
        return cells_of(self.table, self.roles.strata)

    @cached_property
    def counts(self) -> Floats:
        """(columns, rows), and so are the other arrays of numbers."""
        return self.numbers(self.roles.counts)

    @cached_property
    def sizes(self) -> Floats:
        """Whatever shows how large a provider is: its counts, its precision or its patients."""
        roles = self.roles
        if roles.counts:
            return self.counts
        errors = self.numbers(roles.errors)
        if len(roles.limits) == 2:
            errors = np.abs(standard_error_of_interval(*self.numbers(roles.limits)))[None]
        if len(errors):
            return np.asarray(np.where(errors > 0, errors, np.nan) ** -2)
        return np.ones((int(self.are_patients), len(self.table)))

    @property
    def are_patients(self) -> bool:
        """Whether providers have many rows each, and nothing else that shows their size."""
        many = len(self.table) > 2 * len(self.ids.names) * (self.strata.max() + 1)
        return bool(many) and not (self.roles.counts or self.roles.errors or self.roles.limits)

    @cached_property
    def summed_sizes(self) -> Floats:
        return self.sums(self.sizes)

    def numbers(self, headers: list[str]) -> Floats:
        return np.array([self.table.peek(each) for each in headers]).reshape(-1, len(self.table))

    def sums(self, values: Floats, rows: Bools | slice = slice(None)) -> Floats:
        """(columns, providers), with a gap as 0."""
        codes, size = self.ids.codes[rows], len(self.ids.names)
        known = np.where(np.isnan(values), 0, values)[:, rows]
        if len(codes) == len(self.table) == size:  # a row each, and codes are in order
            return known
        each = [np.bincount(codes, column, size) for column in known]
        return np.array(each, float).reshape(-1, size)

    def against(self, code: int, rest: Bools, values: Floats) -> tuple[Floats, Floats, Bools]:
        """Its sums, the others' (columns, others), and whether they have gaps, in shared strata."""
        valued = ~np.isnan(values).all(axis=0)
        mine, beside = self.ids.codes == code, rest[self.ids.codes]
        shared = np.intersect1d(self.strata[mine & valued], self.strata[beside & valued])
        if len(shared):  # a total of all periods has a stratum to itself
            mine, beside = (each & np.isin(self.strata, shared) for each in (mine, beside))
        known = ~np.isnan(values[:, mine]).all(axis=1)
        own, others = np.nansum(values[:, mine], axis=1), self.sums(values, beside)[:, rest]
        return own[known], others[known], _have_gaps(values[:, beside])[known]


def without_totals(table: Table, roles: Roles, kept: Bools) -> Table:
    """`kept` marks the rows of real providers. Overall totals become the table's `totals`."""
    ids = provider_ids(table.afresh(), roles.provider)
    rows = ~ids.gaps
    if len(ids.names) < 2:
        return table
    real = np.bincount(ids.codes[rows], kept[rows], len(ids.names)) > 0
    providers = _Providers(table.take(rows), roles, Labels(ids.codes[rows], ids.names), real)
    resemblances, called = _resemblances(providers)
    subtotals = _subtotals(providers, resemblances, called)
    totals, doubted = _named_totals(providers, resemblances, subtotals)
    rest = ~(totals | subtotals | doubted)
    _refuse_tiers(providers, rest)
    doubted |= _unnamed_totals(providers, rest, resemblances)
    if doubted.any():
        raise _question(providers, doubted, called)
    if not (totals | subtotals).any():
        return table
    found = [called.get(at, ids.names[at]) for at in np.flatnonzero(totals | subtotals).tolist()]
    table.note(f"Left out as a total or average of other rows: {listing(found)}.", "left_out")
    overall, every = (np.append(each, False)[ids.codes] for each in (totals, totals | subtotals))
    return table.with_totals(overall).drop(every, TOTAL)


def _have_gaps(values: Floats) -> Bools:
    return np.asarray(np.isnan(values).any(axis=1))


def _naming_columns(providers: _Providers) -> list[str]:
    roles, first = providers.roles, providers.table.headers[0]
    worded = first == roles.provider or providers.first.holds_words(first)
    every = [roles.provider, *roles.names, *[first] * worded]
    others = {*roles.counts, *roles.values, *roles.strata}
    return [each for each in dict.fromkeys(every) if each and each not in others]


def _resemblances(providers: _Providers) -> tuple[dict[int, Resemblance], dict[int, str]]:
    """The providers that resemble totals, and the names that do."""
    resemblances: dict[int, Resemblance] = {}
    called: dict[int, str] = {}
    for header in _naming_columns(providers):
        names = providers.first.written(header)
        if not (found := total_names.resemblances(names.names)):
            continue
        # A name that several providers share is their parent's.
        alone, owners = names.sizes() == 1, first_rows(names)
        for at, resemblance in found.items():
            code = int(owners[at])
            if (
                alone[at]
                and not providers.kept[code]
                and resemblance > resemblances.get(code, Resemblance.NONE)
            ):
                resemblances[code], called[code] = resemblance, names.names[at]
    return resemblances, called


def _subtotals(
    providers: _Providers, resemblances: dict[int, Resemblance], called: dict[int, str]
) -> Bools:
    """Named rows that sum up the provider in their name, or the run of providers beside them."""
    found = np.zeros(len(providers.ids.names), dtype=bool)
    if not resemblances:
        return found
    roles, places = providers.roles, {name: at for at, name in enumerate(providers.ids.names)}
    numbers = providers.numbers([*roles.counts, *roles.values])
    sums, rows = providers.sums(numbers), providers.sums(1.0 - np.isnan(numbers))
    for code in resemblances:
        owner = places.get(total_names.owner_of_subtotal(called[code]) or "")
        if owner is not None:
            own, whole = sums[:, code], sums[:, owner]
            fits = same_sums(own, whole) | same_sums(own, whole / np.fmax(rows[:, owner], 1))
            found[code] = (fits | (rows[:, code] == 0)).all()
            resemblances[code] = Resemblance.PLAINLY
        elif roles.counts and total_names.owner_of_subtotal(called[code]):
            found[code] = _closes_a_run(sums[: len(roles.counts)], code, list(resemblances))
    return found


def _closes_a_run(sums: Floats, code: int, named: list[int]) -> bool:
    """Whether it is the sum of the providers between it and the next named row, but not of all."""
    above = max((each for each in named if each < code), default=-1) + 1
    below = min((each for each in named if each > code), default=sums.shape[1])
    runs = [sums[:, above:code], sums[:, code + 1 : below]]
    return any(
        1 < run.shape[1] < sums.shape[1] - len(named)
        and np.allclose(run.sum(axis=1), sums[:, code], rtol=1e-6)
        for run in runs
    )


def _named_totals(
    providers: _Providers, resemblances: dict[int, Resemblance], subtotals: Bools
) -> tuple[Bools, Bools]:
    """Those that are proved, and those in doubt."""
    proved, doubted = np.zeros((2, len(subtotals)), dtype=bool)
    suspects = [
        at
        for at, resemblance in resemblances.items()
        if resemblance >= Resemblance.PLACE and not subtotals[at]
    ]
    rest = ~subtotals
    rest[suspects] = False
    for code in suspects:
        answer = _is_total(providers, code, resemblances[code], rest)
        proved[code], doubted[code] = answer is True, answer is None
    return proved, doubted


def _is_total(
    providers: _Providers, code: int, resemblance: Resemblance, rest: Bools
) -> bool | None:
    """None where the name says so and the numbers do not settle it."""
    roles, plainly = providers.roles, resemblance == Resemblance.PLAINLY
    if rest.sum() < 2:  # a table of nations
        return None if plainly else False
    own, others, _ = providers.against(code, rest, providers.sizes)
    if _adds_up(providers, code, rest):
        # A surgeon called England could equal a few colleagues by chance.
        exact = len(own) and (own == others.sum(axis=1)).all()
        return True if plainly or exact or rest.sum() >= 5 else None
    if plainly:
        outweighs = len(own) and (own >= (1 - ROUNDING) * others.sum(axis=1)).all() and own.any()
        numbers = providers.numbers([*roles.values, *roles.counts])
        summary = providers.are_patients and own.sum() == 1  # one row, where providers have many
        return True if outweighs or summary or _is_average(providers, code, rest, numbers) else None
    largest = others.max(axis=1, initial=0)
    if len(own) and (own <= np.clip(others.sum(axis=1) / 2, 2 * largest, 4 * largest)).all():
        return False
    # Precisions add up only roughly, and those of rates hardly at all.
    dwarfs = len(own) and ((own > 4 * largest) & (own >= others.sum(axis=1) / 4)).all()
    return True if dwarfs and not roles.counts else None


def _adds_up(providers: _Providers, code: int, rest: Bools) -> bool:
    """In every count analysed or, if there is none, in any column of the table."""
    counts = providers.roles.counts
    numbers = providers.counts if counts else providers.numbers(providers.table.headers)
    own, others, gaps = providers.against(code, rest, numbers)
    whole = others.sum(axis=1)
    equal = same_sums(own, whole) & (own > others.max(axis=1)) & (others.min(axis=1) >= 0)
    # A total includes the counts that were suppressed in the other rows.
    fits = equal | (own == whole) | (gaps & (own >= whole))
    return bool(equal.any() and (fits.all() or not counts))


def _is_average(providers: _Providers, code: int, rest: Bools, numbers: Floats) -> bool:
    """Whether it lies as near the others' mean as a weighted mean would, or has no numbers."""
    frame, strata = pd.DataFrame(numbers.T), providers.strata
    mine, theirs = providers.ids.codes == code, rest[providers.ids.codes]
    if frame[mine].isna().all(axis=None):
        return bool(frame.notna().any(axis=None))
    others = frame[theirs].groupby(strata[theirs])
    distances = (frame[mine].set_axis(strata[mine]) - others.mean()).abs() / others.std()
    return bool(distances.stack().mean() <= 0.25)


def _unnamed_totals(
    providers: _Providers, rest: Bools, resemblances: dict[int, Resemblance]
) -> Bools:
    """Providers that add up to the others more closely than chance would have it."""
    doubted = np.zeros(len(rest), dtype=bool)
    codes = np.flatnonzero(rest)
    sums = providers.summed_sizes.take(codes, axis=1)
    if not providers.roles.counts or not sums.any():
        return doubted
    gaps = _have_gaps(providers.counts.compress(rest[providers.ids.codes], axis=1))
    doubted[codes[largest_that_add_up(sums, gaps)]] = True
    if resemblances and len(codes) >= 8:
        large = (sums > 2 * np.median(sums, axis=1)[:, None]).all(axis=0)
        named = np.isin(codes, list(resemblances)) & large
        if 0 < 3 * named.sum() <= len(codes):
            parts = sums[:, named].sum(axis=1), sums[:, ~named].sum(axis=1)
            doubted[codes[named]] |= same_sums(*parts, 0.02).all()
    return doubted & ~providers.kept


def _refuse_tiers(providers: _Providers, rest: Bools) -> None:
    """Regions and their counties, where a column tells them apart."""
    first, sizes = providers.first.take(rest), providers.summed_sizes.compress(rest, axis=1)
    if len(first) < 5:
        return
    roles = providers.roles
    others = [each for each in first.headers if each not in (roles.provider, *roles.strata)]
    headers = [each for each in others if _TIER_HEADER.search(each)]
    if roles.counts and len(providers.table) <= 50 * len(rest):
        size = np.sort(sizes[np.argmax(sizes.sum(axis=1))])
        # An upper tier is a few providers that hold half of everything.
        if size[-(len(size) // 3 + 1) :].sum() >= 0.49 * size.sum():
            headers += [x for x in others if x not in headers and not first.holds_numbers(x)]
    for header in headers:
        tiers = first.written(header)
        if not 1 < len(tiers.names) <= _MOST_TIERS:
            continue
        finest = int(np.argmax(tiers.sizes()))
        for code, name in enumerate(tiers.names):
            upper, lower = tiers.codes == code, tiers.codes == finest
            if 2 * upper.sum() > lower.sum() or providers.kept[rest][upper].all():
                continue
            named = bool(_TIER_HEADER.search(header)) and total_names.is_upper_tier(name)
            if _is_upper_tier(sizes[:, upper], sizes[:, lower], named=named):
                raise InputError(
                    f"Totals and their parts are mixed together: '{header}' has both '{name}' and "
                    f"'{tiers.names[finest]}'. Keep one kind with `where`, such as "
                    f'"{header}={tiers.names[finest]}". If they are all real providers, set '
                    f'`keep` to "{header}={name}".'
                )


def _is_upper_tier(upper: Floats, lower: Floats, *, named: bool) -> bool:
    if not len(upper):
        return named
    if named:
        return bool((np.median(upper, axis=1) > 2 * np.median(lower, axis=1)).any())
    return upper.shape[1] > 1 and beyond_chance(upper, lower)


def _question(providers: _Providers, doubted: Bools, called: dict[int, str]) -> InputError:
    first = providers.first.take(doubted)
    header = providers.roles.provider or first.headers[0]
    ids = first.written(header).text.tolist()
    codes = np.flatnonzero(doubted).tolist()
    names = [
        f"'{called.get(code, each)}' (row {row})"
        for code, each, row in zip(codes, ids, first.row_numbers, strict=True)
    ]
    entries = listing((f'"{header}={each}"' for each in ids), 20, quote=False)
    return InputError(
        f"{listing(names, quote=False)} may be a total or average of other providers, which would "
        f"count them twice. If so, set `exclude` to {entries}. For a real provider, set `keep` to "
        "the same."
    )
