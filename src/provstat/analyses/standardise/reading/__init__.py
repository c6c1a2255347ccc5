"""From the user's table to checked events, strata and a standard."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.standardise import Standardise
from provstat.analyses.standardise.reading.strata import (
    Standard,
    Strata,
    read_standard,
    read_strata,
    without_unknown_strata,
)
from provstat.errors import InputError, counted, listing
from provstat.inputs.covariates import drop_numeric_gaps
from provstat.inputs.indicator.indicator import Units
from provstat.inputs.providers import cells_of, refuse_repeats
from provstat.inputs.settings_checks import refuse_double_roles, refuse_unused
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.midrange.counts import Counts
from provstat.tables import Labels, Table

_USUAL_PER = 100_000
_PLAUSIBLE, _POSSIBLE = 3, 30  # times the events that external rates expect, or as many times fewer


@dataclass(frozen=True, kw_only=True)
class Events:
    """Arrays have the rows of `table` in `order`, which is by provider. `units` are a rate's.

    `external` has each row's reference rate, for one person or unit of time.
    """

    table: Table
    order: Ints
    providers: list[str]
    counts: Counts
    units: Units
    strata: Strata
    standard: Standard | None
    external: Floats | None


def read(settings: Standardise, table: Table) -> Events:
    _check_settings(settings, table)
    size = settings.exposure or settings.total
    table = table.drop_gaps(settings.provider)
    if size:
        table = _with_usable_counts(settings, table, size)
    else:
        _check_patients(settings, table)
        table = table.drop_gaps(settings.events)
    table = without_unknown_strata(settings, table)
    if size:  # a patient's gaps are imputed
        table = drop_numeric_gaps(table, settings.covariates)
    if not len(table):
        reasons = listing(table.excluded["reason"].unique(), 3)
        raise InputError(f"No row can be used. Rows were left out for {reasons}.")
    ids = table.ids(settings.provider).in_order()
    order = np.argsort(ids.codes, kind="stable")
    unsorted, table, ids = table, table.take(order), Labels(ids.codes[order], ids.names)
    events = (
        table.counts(settings.events) if size else table.binary(settings.events, settings.event)
    )
    sizes = np.nan_to_num(table.counts(size)) if size else np.ones(len(table))
    counts = Counts(
        ids.codes,
        np.empty((len(table), 0)),
        "log" if settings.exposure else "logit",
        events,
        events,
        sizes,
    )
    if not sizes.any() or (counts.is_constant and not settings.expected_rate):
        what = "an event for every patient" if events.any() else "no events"
        raise InputError(f"'{table.header(settings.events)}' has {what}, so there is no rate.")
    strata = read_strata(settings, table)
    if size:
        _check_repeats(settings, table, strata)
    if settings.exposure and (absent := strata.sums(ids.codes, np.ones(len(table))) == 0).any():
        if not settings.hide_below:  # which takes away the rows of tiny populations
            raise _missing_rows(table, ids, strata, absent)
        return read(settings, table.drop(absent.any(axis=1)[ids.codes], "It lacks a stratum"))
    strata, standard = read_standard(settings, table, strata)
    units = _units(settings, table, counts)
    return Events(
        table=unsorted,
        order=order,
        providers=ids.names,
        counts=counts,
        units=units,
        strata=strata,
        standard=standard,
        external=_external_rates(settings.expected_rate, table, counts, units.per),
    )


def _check_settings(settings: Standardise, table: Table) -> None:
    if not (settings.stratum or settings.covariates):
        raise InputError(
            "Say what to allow for: give `stratum`, such as the age band, or `covariates`."
        )
    if settings.exposure:
        refuse_unused(settings, ["total"], "to a rate over `exposure`")
    if settings.exposure or settings.total:
        refuse_unused(settings, ["event"], "to counts")
    if settings.covariates:
        refuse_unused(settings, ["standard", "expected_rate"], "to a risk model of `covariates`")
    roles = ["provider", "events", "exposure", "total", "expected_rate", "stratum"]
    refuse_double_roles(settings, table, roles)
    refuse_double_roles(settings, table, ["provider", "events", "stratum", "covariates"])


def _check_patients(settings: Standardise, table: Table) -> None:
    if settings.event is None and table.holds_numbers(settings.events):
        table.refuse(
            settings.events,
            table.peek(settings.events) > 1,
            "has values other than 0 and 1",
            "For counts, add `exposure` or `total`. For a row per patient, name the code that "
            "means yes with `event`.",
        )


def _with_usable_counts(settings: Standardise, table: Table, size: str) -> Table:
    """A rate from only some of a provider's strata would be biased, so it keeps all or none."""
    events, sizes, header = table.counts(settings.events), table.counts(size), table.header(size)
    table.refuse(
        settings.events,
        (events > 0) & ~(sizes > 0),
        f"has events with no population in '{header}'",
        "Give their population, merge the stratum with another, or `exclude` those rows.",
    )
    if settings.total:
        table.refuse(
            settings.events,
            events > sizes,
            f"has more events than the total in '{header}'",
            "Correct them or, if one patient can have several events, use `exposure`, not `total`.",
        )
    # A row with no stratum and no population, such as "age unknown", holds nobody.
    placed = np.all([table.gaps(each).gaps for each in settings.stratum], axis=0)
    table = table.drop(~placed & (events == 0) & np.isnan(sizes), "It has no stratum or events")
    ids, whole = table.ids(settings.provider), table.drop_gaps(settings.events, size)
    incomplete = np.isnan(table.counts(settings.events) + table.counts(size))
    lost = np.isin(ids.codes, ids.codes[incomplete])[~incomplete]
    return whole.drop(lost, "Another of the provider's counts is missing or suppressed")


def _check_repeats(settings: Standardise, table: Table, strata: Strata) -> None:
    """A population that is repeated for each cause must not be added up."""
    kinds = strata.codes + len(strata.names) * cells_of(table, settings.covariates)
    owners = table.ids(settings.provider)
    cells, rows = np.unique(kinds * len(owners.names) + owners.codes, return_counts=True)
    if rows.max() == 1:
        return
    if settings.pool:
        table.note(f"{counted(len(table), 'row')} were counted together within providers' strata.")
        return
    repeated = table.take(kinds == cells[rows.argmax()] // len(owners.names))
    remedy = "Or add that column to `stratum`. To add the rows up, set `pool`."
    refuse_repeats(repeated, settings.provider, remedy)


def _missing_rows(table: Table, ids: Labels, strata: Strata, absent: Bools) -> InputError:
    """Counting events by group leaves out the groups with none, and their people with them."""
    (provider, stratum), others = np.argwhere(absent)[0], int(absent.sum()) - 1

    def rows(codes: Ints, code: int) -> str:
        return listing(table.row_numbers[codes == code], 3, quote=False)

    return InputError(
        f"'{ids.names[provider]}' (rows {rows(ids.codes, provider)}) has no row for "
        f"'{strata.names[stratum]}', which others have (rows {rows(strata.codes, stratum)})"
        f"{f', and {others:,} more are missing' * bool(others)}. Add each with its population, "
        "even if it has no events, or with 0 if nobody is in it."
    )


def _units(settings: Standardise, table: Table, counts: Counts) -> Units:
    header, is_share = table.header(settings.events), counts.link == "logit"
    per, percent = settings.per or (1.0 if is_share else _USUAL_PER), is_share and not settings.per
    return Units(header, "proportion" if is_share else "rate", per, percent, counts.pooled_rate)


def _external_rates(name: str | None, table: Table, counts: Counts, per: float) -> Floats | None:
    """Their unit is not guessed from the events, which may really be five times those expected."""
    if name is None:
        return None
    header, rates = table.header(name), table.numbers(name)
    table.refuse(name, ~(rates >= 0), "has a missing or negative rate", "Give every stratum one.")
    per = 1 if table.holds_percentages(name) else per
    observed, expected = counts.least.sum(), rates @ counts.size / per
    apart = max(observed + 1, expected + 1) / min(observed + 1, expected + 1)
    text = f"As rates per {per:,.12g}, '{header}' expects {expected:,.6g} events"
    if apart > _POSSIBLE or not expected or (counts.link == "logit" and rates.max() > per):
        raise InputError(f"{text}, and there are {observed:,.6g}. Set `per` to the rates' unit.")
    if apart > _PLAUSIBLE:
        table.caution(f"{text}, and there are {observed:,.6g}. Check that this is their unit.")
    return rates / per
