"""From the user's table to the episodes that are compared, with every exclusion recorded."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.reading.claim_lines import episodes_of_lines
from provstat.analyses.wrscost.reading.columns import Columns, read_columns
from provstat.errors import InputError, counted
from provstat.inputs.periods import current_of_two
from provstat.methods.arrays import Ints
from provstat.methods.wrscost.episodes import Episodes, LeftOut, Rules, select
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class Period:
    name: str
    episodes: Episodes  # before outliers and small sets are dealt with


@dataclass(frozen=True, slots=True)
class Claims:
    providers: list[str]
    treatment_sets: list[str]
    rules: Rules
    current: Period
    other: Period | None
    compared: Episodes  # of the current period
    rows: int  # behind the episodes compared, in either period
    episode_of_row: Ints


def read_claims(settings: Wrscost, table: Table) -> Claims:
    if settings.episode:
        columns, episode_of_row = episodes_of_lines(settings, table)
    else:
        columns, episode_of_row = read_columns(settings, table), np.arange(len(table))
        table.drop(columns.cost < 0, f"A negative cost in '{table.header(settings.cost)}'")
        needed = [settings.provider, settings.cost, *settings.treatment_set, settings.period]
        table.drop_gaps(*filter(None, needed))
    current, other = _periods(settings, table, columns, _usable_episodes(table, columns))
    rules = Rules(
        min_episodes=settings.min_episodes,
        min_set_size=settings.min_set_size,
        outliers=settings.outliers,
        outlier_percentile=settings.outlier_percentile,
        low_cost_percentile=settings.low_cost_percentile,
    )
    earlier = [_compared(other, rules, table, episode_of_row)] if other else []
    compared = _compared(current, rules, table, episode_of_row)
    names = columns.provider.names, columns.treatment_set.names
    rows_each = np.bincount(episode_of_row)
    rows = sum(int(rows_each[each.source].sum()) for each in [compared, *earlier])
    return Claims(*names, rules, current, other, compared, rows, episode_of_row)


def _usable_episodes(table: Table, columns: Columns) -> Episodes:
    usable = (columns.cost >= 0) & ~columns.provider.gaps & ~columns.treatment_set.gaps
    if not usable.any():
        first = f" The first reason: {table.excluded['reason'].iloc[0]}." if len(table) else ""
        raise InputError(
            f"No episode has a provider, a treatment set and a cost.{first} "
            "Check the columns given for these roles."
        )
    patient = columns.patient
    if patient is not None and (unknown := (usable & (patient < 0)).sum()):
        text = f"{counted(unknown, 'episode')} with no patient id counted as a patient each."
        table.note(text, "gaps")
        patient = np.where(patient < 0, patient.max() + np.cumsum(patient < 0), patient)
    codes = columns.provider.codes, columns.treatment_set.codes
    return Episodes.in_order(*codes, columns.cost, patient, usable)


def _periods(
    settings: Wrscost, table: Table, columns: Columns, episodes: Episodes
) -> tuple[Period, Period | None]:
    if settings.period is None or columns.period is None:
        return Period("", episodes), None
    current = current_of_two(
        table, settings.period, columns.period.names, "current_period", settings.current_period
    )
    codes, names = columns.period.codes[episodes.source], columns.period.names
    periods = [Period(name, episodes.keep(codes == code)) for code, name in enumerate(names)]
    return periods[current], periods[1 - current]


def _compared(period: Period, rules: Rules, table: Table, episode_of_row: Ints) -> Episodes:
    compared, left_out = select(period.episodes, rules)
    reasons = {
        LeftOut.LOW_COST: f"Cost below percentile {rules.low_cost_percentile:g} of its set",
        LeftOut.TRIMMED: f"Cost above percentile {rules.outlier_percentile:g} of its set",
        LeftOut.SMALL_SET: f"Its treatment set has fewer than {rules.min_set_size:,} episodes",
    }
    if not len(compared.cost):
        small = np.isin(period.episodes.source, left_out[LeftOut.SMALL_SET])
        largest = np.bincount(period.episodes.treatment_set[small]).max(initial=0)
        when = f" in '{period.name}'" if period.name else ""
        raise InputError(
            f"No treatment set has {counted(rules.min_set_size, 'episode')}{when}: the largest has "
            f"{largest:,}. Lower `min_set_size`, or give fewer `treatment_set` columns."
        )
    for reason, sources in left_out.items():
        if len(sources):
            table.drop(np.isin(episode_of_row, sources, kind="table"), reasons[reason])
    return compared
