"""Reading events: out of a total, over an exposure, against an expectation, or by patient."""

import re

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.inputs.covariates import check_separation
from provstat.inputs.events import refuse_more_than_total
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.inputs.indicator.case_mix import arranged
from provstat.inputs.indicator.indicator import Indicator, Kind, Units
from provstat.inputs.providers import refuse_repeats
from provstat.inputs.suppression import (
    event_bounds,
    is_suppressed,
    refuse_unknown_marks,
)
from provstat.methods.arrays import Floats
from provstat.methods.funnel.expected import equivalent_trials
from provstat.methods.midrange.counts import Counts
from provstat.tables import Table

_EXPECTED_COUNT = re.compile(r"(?!.*(rate|%)).*\bexpected", re.IGNORECASE)
_MULTIPLIERS = np.array([1, 100, 1_000, 10_000, 100_000])


def read_counts(settings: IndicatorAnalysis, table: Table) -> Indicator:
    events, size = str(settings.events), _size_column(settings)
    kind = _kind(settings, table)
    refuse_unknown_marks(table, events, settings.suppressed)
    by_patient = _is_by_patient(settings, table, size)
    lost = 0
    if size and not by_patient:
        _check_repeats(settings, table)
        table, lost = _without_unknown_counts(settings, table, size)
    else:
        table.binary(events, settings.event)
        table = table.drop_gaps(events)
    for name in filter(None, dict.fromkeys([size, settings.expected, settings.expected_rate])):
        table = table.drop_gaps(name)
        table = table.drop(_amounts(table, name) == 0, f"'{table.header(name)}' is zero")

    outcome = (lambda own: own.binary(events, settings.event)) if by_patient else None
    rows = arranged(settings, table, outcome)
    least, most, sizes = _checked_counts(settings, rows.table, size, by_patient=by_patient)
    patients = sizes if settings.total or not size else None
    if settings.expected_rate:
        sizes = _expected_counts(rows.table, settings.expected_rate, sizes, (least + most) / 2)
    elif settings.expected and settings.total:
        sizes = _expected_of_total(rows.table, settings.expected, sizes)
    elif kind == "ratio" and by_patient:
        patients = np.ones(len(sizes))
    is_share = kind == "proportion"
    without = least < sizes if is_share else np.ones(len(least), dtype=bool)
    check_separation(table, rows.design, table.header(events), most > 0, without)
    data = Counts(
        rows.codes, rows.design.matrix, "logit" if is_share else "log", least, most, sizes
    )
    trials = None
    # An expectation above 1 for a patient is of events that can recur, which are Poisson.
    if kind == "ratio" and patients is not None and (sizes <= patients).all():
        trials = equivalent_trials(data, patients, sizes / patients)
    if not rows.design.terms and (least == most).all():
        data = data.pooled()
    percent = is_share and settings.per is None
    typical = min(data.pooled_rate, 0.5) if is_share else data.pooled_rate
    out_of = table.header(size) if size else "Patients"
    units = Units(table.title(events), kind, settings.per or 1.0, percent, typical, out_of)
    return Indicator(
        providers=rows.providers,
        positions=rows.positions,
        data=data,
        terms=rows.design.terms,
        units=units,
        lost_to_suppression=lost,
        trials=trials,
        imputed=rows.imputed,
        design_effects=rows.design_effects(least - data.pooled_rate * sizes),
        rows=len(rows.table),
    )


def _size_column(settings: IndicatorAnalysis) -> str | None:
    given = [name for name in ("total", "exposure", "expected") if getattr(settings, name)]
    if len(given) > 1 and settings.exposure:
        raise InputError(
            f"Give only one of {listing(given)}: `total` for a proportion, `exposure` for a rate "
            "or `expected` for a standardised ratio."
        )
    if settings.expected and settings.expected_rate:
        raise InputError("Give `expected`, or `expected_rate` with `total`, but not both.")
    return settings.total or settings.exposure or settings.expected


def _kind(settings: IndicatorAnalysis, table: Table) -> Kind:
    if settings.expected or settings.expected_rate:
        return "ratio"
    if not settings.exposure:
        return "proportion"
    header = table.header(settings.exposure)
    if not _EXPECTED_COUNT.match(header):
        return "rate"
    table.note(f"'{header}' was taken to be the count expected from the case mix.")
    return "ratio"


def _is_by_patient(settings: IndicatorAnalysis, table: Table, size: str | None) -> bool:
    events = str(settings.events)
    binary = settings.event is not None or table.holds_binary(events)
    if not size and not binary:
        usual = table.matches(events, ["0", "1", "yes", "no", "true", "false"])
        table.refuse(
            events,
            table.gaps(events).gaps & ~usual,
            "has values other than yes/no or 0/1",
            "For counts, add `total`, `exposure` or `expected`. For a row per patient, correct "
            "them, or name the code that means yes with `event`.",
        )
    if settings.total and (table.counts(settings.total) > 1).any():
        if settings.event is not None:
            raise InputError("`event` is for a row per patient, so it cannot go with `total`.")
        return False
    # Rare events can leave a few stacked years with nothing but 0 and 1.
    many_rows = len(table) > 3 * len(table.ids(*settings.key_columns).names)
    by_patient = binary and (many_rows or bool(settings.total) or not table.holds_numbers(events))
    by_patient = by_patient or not size or settings.event is not None
    if settings.suppressed and by_patient:
        raise InputError("`suppressed` is for counts, not for a row per patient. Leave it out.")
    if by_patient and size:
        table.note(f"'{table.header(events)}' is 0 or 1 throughout, so each row is one patient.")
    return by_patient


def _check_repeats(settings: IndicatorAnalysis, table: Table) -> None:
    if len(table.ids(*settings.key_columns).names) == len(table):
        return
    if settings.pool or _are_strata(settings, table):
        table.note(f"{counted(len(table), 'row')} were counted together within providers.")
    else:
        remedy = "To count a provider's rows together, set `pool`."
        refuse_repeats(table, settings.key_columns, remedy)


def _are_strata(settings: IndicatorAnalysis, table: Table) -> bool:
    """Whether covariates with a few values, such as age bands, tell a provider's rows apart."""
    if not settings.covariates:
        return False
    cells = table.ids(*settings.key_columns, *settings.covariates)
    strata = table.ids(*settings.covariates)
    return bool(cells.sizes().max(initial=0) == 1 and 2 * len(strata.names) <= len(table))


def _without_unknown_counts(
    settings: IndicatorAnalysis, table: Table, size: str
) -> tuple[Table, int]:
    """Also the number of rows that were lost to suppression."""
    events = str(settings.events)
    least, _ = event_bounds(table, events, settings.suppressed)
    sizes = table.counts(size)
    unusable = np.isnan(least) | np.isnan(sizes)
    if settings.expected_rate:
        unusable |= np.isnan(table.numbers(settings.expected_rate))
    lost = unusable & (sizes != 0) & is_suppressed(table, events, settings.suppressed)
    if (lost & np.isnan(least) & ~np.isnan(sizes)).any():
        table.note(
            "Suppressed counts can be used where the denominator is shown: say what the mark "
            "hides with `suppressed`, such as *=1-7.",
            "gaps",
        )
    table.drop(lost, f"The count in '{table.header(events)}' is suppressed")
    unread = table.take(np.isnan(least) & ~lost).drop_gaps(events)
    unread.drop(np.ones(len(unread)), f"'{table.header(events)}' shows no count at all")
    return table.take(~lost & ~np.isnan(least)), int(lost.sum())


def _amounts(table: Table, name: str) -> Floats:
    """Like counts, but they may be percentages."""
    if not table.holds_percentages(name):
        return table.counts(name)
    values = table.numbers(name)
    table.refuse(name, values < 0, "has negative values", "Correct them or leave them out.")
    return values


def _checked_counts(
    settings: IndicatorAnalysis, table: Table, size: str | None, *, by_patient: bool
) -> tuple[Floats, Floats, Floats]:
    """Each row's least and most events, and its size."""
    events = str(settings.events)
    sizes = _amounts(table, size) if size else np.ones(len(table))
    if by_patient:
        least = most = table.binary(events, settings.event)
    else:
        least, most = event_bounds(table, events, settings.suppressed)
    if settings.total:
        remedy = "Correct them or, if a patient can have several, use `exposure`, not `total`."
        refuse_more_than_total(table, (events, settings.total), least, sizes, remedy)
        most = np.where(most > least, np.minimum(most, np.floor(sizes)), most)
    if (least > np.floor(least)).any():
        table.note(
            f"'{table.header(events)}' has fractional counts, which were used as they are. If they "
            "are survey-weighted, chance plays a larger part than the intervals allow for.",
            "model",
        )
    if (hidden := most > least).any():
        ranges = np.unique(np.column_stack([least, most])[hidden], axis=0)
        table.note(
            f"{counted(hidden.sum(), 'suppressed count')} entered as a range: "
            f"{listing((f'{low:g} to {high:g}' for low, high in ranges), quote=False)}. "
            "Observed centiles and charts use the middle of the range.",
            "gaps",
        )
    return least, most, sizes


def _expected_of_total(table: Table, name: str, totals: Floats) -> Floats:
    expected = _amounts(table, name)
    remedy = "Check the columns. For a rate or a percentage, use `expected_rate`."
    table.refuse(name, expected > totals, "expects more events than there are patients", remedy)
    return expected


def _expected_counts(table: Table, rate: str, sizes: Floats, events: Floats) -> Floats:
    """Publishers write 4.7 for 4.7%, so the events themselves show what the rate is per."""
    expected, header = _amounts(table, rate) * sizes, table.header(rate)
    if table.holds_percentages(rate) or not events.any():
        return expected
    misfit = np.abs(np.log(expected.sum() / events.sum() / _MULTIPLIERS))
    if misfit.min() > np.log(3):
        raise InputError(
            f"'{header}' expects {expected.sum():,.6g} events where there are {events.sum():,.6g}, "
            "so its unit is unclear. Work out the expected count, and give it as `expected`."
        )
    multiplier = _MULTIPLIERS[misfit.argmin()]
    if multiplier > 1:
        table.note(f"'{header}' was read as a rate per {multiplier:,}.")
    return np.asarray(expected / multiplier)
