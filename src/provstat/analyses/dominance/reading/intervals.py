"""Patients' counts and censored times."""

from dataclasses import replace

import numpy as np

from provstat.analyses.dominance.reading.dataset import FEWEST_EVENTS, Outcome
from provstat.errors import InputError, counted
from provstat.methods.arrays import Floats
from provstat.methods.dominance.model.intervals import Intervals, least_count
from provstat.tables import Table


def read_amounts(table: Table, name: str, censoring: str | None) -> Floats:
    """NaN for a gap. A patient who was followed for no time at all is one."""
    values = table.counts(name)
    if censoring is None:
        return values
    censored = table.binary(censoring)
    unknown = np.isnan(censored) & ~np.isnan(values)
    remedy = f"Say whether each was censored, or leave '{name}' blank there too."
    table.refuse(censoring, unknown, f"has gaps beside values of '{name}'", remedy)
    return np.where((censored == 1) & (values == 0), np.nan, values)


def of(
    table: Table, outcome: Outcome, values: Floats, is_count: bool, censoring: str | None
) -> tuple[Outcome, Intervals]:
    name, seen = outcome.name, ~np.isnan(values)
    censored = np.zeros(len(values), dtype=bool)
    if censoring is not None:
        censored = seen & (table.binary(censoring) == 1)
        outcome = replace(outcome, censored=float(censored[seen].mean()))
        if (events := int((seen & ~censored).sum())) < FEWEST_EVENTS:
            raise InputError(
                f"The outcome '{name}' has only {counted(events, 'time')} not censored. Check that "
                f"'{table.header(censoring)}' is yes where follow-up ended before the event."
            )
    if len(np.unique(values[seen & ~censored])) < 3:
        raise InputError(
            f"'{name}' has fewer than three different values, which is too few for a count or a "
            "time. Give it as a yes/no outcome, or leave it out."
        )
    if not is_count:
        return outcome, Intervals.of_times(values, censored)
    remedy = "Correct them, or list the outcome in `log` in place of `counts`."
    table.refuse(name, values % 1 > 0, "has counts that are not whole numbers", remedy)
    return replace(outcome, least=least_count(values)), Intervals.of_counts(values, censored)
