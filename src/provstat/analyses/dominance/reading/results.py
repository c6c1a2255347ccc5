"""Providers' results: estimates with errors or intervals, or events with totals, wide or long."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading import terms
from provstat.analyses.dominance.reading.dataset import (
    Dataset,
    Names,
    Outcome,
    outcome_names,
    refuse_too_few_providers,
)
from provstat.analyses.dominance.reading.skewed import as_logs, is_skewed
from provstat.errors import InputError, listing
from provstat.inputs.covariates import drop_numeric_gaps
from provstat.inputs.estimates import Estimates, read_estimates
from provstat.inputs.events import refuse_more_than_total
from provstat.inputs.levels import written_as_shares
from provstat.inputs.long_form import long_form
from provstat.inputs.per_measure import PerMeasure, own_and_shared
from provstat.inputs.providers import refuse_repeats
from provstat.inputs.roles import headers
from provstat.inputs.settings_checks import refuse_unused
from provstat.inputs.suppression import is_suppressed
from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.fitting.summary_fit import Summaries
from provstat.tables import Table

_FOR_PATIENTS = (
    *("event", "counts", "censored", "top_code", "provider_means", "period", "lowess"),
    *("missing_shift", "patient_location", "provider_location", "coordinates", "distances"),
    "origin",
)


@dataclass(frozen=True, slots=True)
class _Source:
    """Where one outcome is: the columns of its values and sizes and, if long, of its name."""

    name: str
    values: str
    sizes: str
    binary: bool
    measure: str | None
    upper: str | None  # with an interval, whose lower limits are then in `sizes`

    def rows(self, table: Table) -> Bools:
        if self.measure is None:
            return np.ones(len(table), dtype=bool)
        return table.matches(self.measure, [self.name])


def read_results(settings: Dominance, table: Table, column: str) -> Dataset:
    refuse_unused(settings, _FOR_PATIENTS, "to providers' results, only to rows of patients")
    table, names, value = (_long if settings.measure else _wide)(settings, table, column)
    sources = _sources(settings, table, names, value)
    logged = names.among("log", settings.log)
    if counts := [each.name for each in sources if each.binary and each.name in logged]:
        raise InputError(f"{listing(counts)} is a count out of `totals`. Leave it out of `log`.")
    covariates = terms.covariates_of(settings, table, names)
    if terms.headers_of(covariates):
        refuse_unused(settings, ["effects"], "to providers' results with `covariates`")
    table = drop_numeric_gaps(table, terms.headers_of(covariates))
    values, sizes = np.array([_read(table, source) for source in sources]).swapaxes(0, 1)
    suppressed = sum(_suppressed(table, source) for source in sources if source.binary)
    binary = np.array([source.binary for source in sources])
    table, kept = _usable(settings, table, column, values, sizes[binary])
    values, sizes = values[:, kept], sizes[:, kept]
    _refuse_uninformative(sources, values, sizes)

    ids = table.ids(column).in_order()
    provider, providers = ids.codes, ids.names
    equations = terms.build_terms(settings, table, covariates, provider, values)
    equations = terms.identified_terms(table, equations, names.outcomes, ~np.isnan(values))
    terms.check_events(table, equations, names, binary, values, sizes)
    wide_values, wide_sizes = np.full((2, len(sources), len(providers)), np.nan)
    design = np.zeros((len(sources), len(equations.names), len(providers)))
    for k, seen in enumerate(~np.isnan(values)):
        owners, own = provider[seen], equations.design.matrix[np.flatnonzero(seen)].dense().T
        wide_values[k, owners], wide_sizes[k, owners] = values[k, seen], sizes[k, seen]
        design[k, 0], design[k][1:, owners] = 1, own - own.mean(axis=1, keepdims=True)
    observed = wide_values / np.where(binary[:, None], wide_sizes, 1)
    outcomes = []
    for source, own, errors in zip(sources, wide_values, wide_sizes, strict=True):
        seen = ~np.isnan(own)
        read = Estimates(own[seen], errors[seen], None)
        skewed = not source.binary and is_skewed(
            settings, table, names, source.name, source.values, read
        )
        if skewed:
            own[seen], errors[seen] = as_logs(read)
        higher = source.name in names.higher
        outcomes.append(Outcome(source.name, higher, source.binary, 0.0 if skewed else None))
    return Dataset(
        table=table,
        provider=provider,
        providers=providers,
        names=names,
        outcomes=outcomes,
        terms=equations.names,
        data=Summaries(wide_values, wide_sizes, binary, design, equations.uses),
        counts=np.where(binary[:, None], wide_sizes, np.nan),
        observed=observed,
        unadjusted=[name for name, own in covariates.items() if not own],
        suppressed=suppressed,
    )


def _wide(settings: Dominance, table: Table, column: str) -> tuple[Table, Names, str | None]:
    refuse_unused(settings, ["value"], "without `measure`, the column that names each measure")
    table = table.drop_gaps(column)
    refuse_repeats(table, column, "If each row is one outcome, name that column in `measure`.")
    return table, outcome_names(settings.higher, settings.lower, table.header), None


def _long(settings: Dominance, table: Table, column: str) -> tuple[Table, Names, str | None]:
    measure, value = str(settings.measure), settings.value
    long = long_form(table, column, measure)
    higher, lower = settings.higher, settings.lower
    if value is None:
        if len(higher + lower) > 1:
            raise InputError(
                "With `measure`, give the column of values in `value` and name the measures in "
                "`higher` and `lower`. If all go one way, just put that column in one of the two."
            )
        value, every = (higher + lower)[0], sorted(long.measures)
        higher, lower = (every, []) if higher else ([], every)
    names = outcome_names(higher, lower, long.measure)
    return long.table.only(long.table.matches(measure, names.outcomes)), names, value


def _sources(settings: Dominance, table: Table, names: Names, value: str | None) -> list[_Source]:
    given = {
        setting: _per_outcome(setting, getattr(settings, setting), names, value)
        for setting in ("standard_errors", "interval_low", "interval_high", "totals")
    }
    for_all = {setting: shared for setting, (_, shared) in given.items() if shared}
    sources, unused = [], dict(for_all)
    for name in names.outcomes:
        own = {setting: each[name] for setting, (each, _) in given.items() if name in each}
        if not own:
            own, unused = for_all, {}
        if list(own) not in (["standard_errors"], ["interval_low", "interval_high"], ["totals"]):
            has = listing((f"`{setting}`" for setting in own), quote=False) if own else "none"
            raise InputError(
                f"The outcome '{name}' needs a column in one of `standard_errors` and `totals`, or "
                f'in `interval_low` and `interval_high`, but has {has}. Give it as "{name}=COLUMN".'
            )
        sizes, upper, *_ = [*map(table.header, own.values()), None]
        sources.append(
            _Source(name, value or name, str(sizes), "totals" in own, settings.measure, upper)
        )
    if unused:
        spare = listing(unused.values())
        raise InputError(f"Every outcome has a column of its own, so {spare} would not be used.")
    return sources


def _per_outcome(
    setting: str, given: PerMeasure, names: Names, value: str | None
) -> tuple[dict[str, str], str | None]:
    """The columns given for named outcomes, and the one for all the rest."""
    own, shared = own_and_shared(setting, given)
    if value and not shared:
        shared = own.pop(value, None)  # in a long table, the values stand for all the measures
    return names.keyed(setting, own), shared


def event_columns(settings: Dominance, table: Table) -> list[str]:
    """The outcomes that are counts out of `totals`, and so add up over providers."""
    if not settings.totals or settings.has_estimates:
        return []
    outcomes = headers(settings, table, "measure", "value")
    return [header for header in outcomes if not written_as_shares(table, [header])]


def _read(table: Table, source: _Source) -> Floats:
    """The values and sizes (2, rows), with NaN unless a row has both."""
    mine = source.rows(table)
    rows = table.take(mine)
    if source.binary:
        sizes = rows.counts(source.sizes)
        values = _events(rows, source, sizes)
    else:
        read = read_estimates(rows, source.values, [source.sizes, *filter(None, [source.upper])])
        values, sizes = read.values, read.errors
        remedy = "Correct it, or leave it blank to treat the estimate as a gap."
        problem = (
            "an interval of no width" if source.upper else "a standard error that is not positive"
        )
        unusable = (sizes <= 0) & ~np.isnan(values)
        rows.refuse(source.sizes, unusable, f"has {problem}", remedy)
    if (lone := np.count_nonzero(~np.isnan(values) & ~(sizes > 0))) > 0:
        table.note(
            f"'{source.name}' was treated as a gap in {lone:,} of its rows, where "
            f"{listing(filter(None, [source.sizes, source.upper]), last='or')} is empty or zero.",
            "gaps",
        )
    found = np.full((2, len(table)), np.nan)
    found[:, mine] = np.where(~np.isnan(values) & (sizes > 0), [values, sizes], np.nan)
    return found


def _events(rows: Table, source: _Source, totals: Floats) -> Floats:
    events = rows.counts(source.values)
    if written_as_shares(rows, [source.values]):
        rows.note(f"'{source.name}' was read as a share of '{source.sizes}'.")
        rows.refuse(source.values, events > 1, "has a share above 100%", "Correct it.")
        return events * np.where(np.isnan(totals), 1, totals)
    remedy = "Give counts or shares, write percentages with a % sign, or use `standard_errors`."
    rows.refuse(source.values, events % 1 > 0, "has events that are not whole numbers", remedy)
    refuse_more_than_total(rows, (source.values, source.sizes), events, totals, "Check `totals`.")
    return events


def _suppressed(table: Table, source: _Source) -> int:
    return int(is_suppressed(table.take(source.rows(table)), source.values, {}).sum())


def _usable(
    settings: Dominance, table: Table, column: str, values: Floats, totals: Floats
) -> tuple[Table, Bools]:
    """Without rows that have no result, and providers whose every total is too small."""
    empty = np.isnan(values).all(axis=0)
    small = np.zeros(len(table), dtype=bool)
    if len(totals) == len(values):
        owners = table.ids(column).codes
        reaching = np.bincount(owners, (totals >= settings.min_patients).any(axis=0))
        small = (reaching == 0)[owners] & ~empty
    else:
        refuse_unused(settings, ["min_patients"], "to estimates with standard errors")
    table = table.drop(empty, "No usable result")
    reason = f"The provider has fewer than {settings.min_patients:,} patients"
    return table.drop(small[~empty], reason), ~empty & ~small


def _refuse_uninformative(sources: list[_Source], values: Floats, sizes: Floats) -> None:
    for source, own, size in zip(sources, values, sizes, strict=True):
        seen = ~np.isnan(own)
        remedy = "Leave the outcome out" + (", or lower `min_patients`." if source.binary else ".")
        refuse_too_few_providers(int(seen.sum()), f"a usable result for '{source.name}'", remedy)
        if np.ptp(own[seen] / (size[seen] if source.binary else 1)) == 0:
            raise InputError(
                f"The outcome '{source.name}' is constant: it is the same for every provider "
                "analysed, so it cannot tell them apart. Leave it out."
            )
