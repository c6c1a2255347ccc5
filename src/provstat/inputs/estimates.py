"""Published estimates, with a standard error or a 95% interval brought into the same units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr

from provstat.inputs.percentages import whole_of
from provstat.methods.arrays import Floats
from provstat.methods.implied_counts import Published, Scale
from provstat.methods.intervals import standard_error_of_interval
from provstat.tables import Table

_ROUNDING = 0.051  # of an interval's width: a limit may pass a value that was rounded more coarsely
_SHRUNKEN_P = 0.001
_SHRUNKEN_VARIANCE = 0.8  # of what the errors imply: cautious errors alone may explain more
_COUNTED = re.compile(
    r"%|per ?cent|per 10|proportion|prevalence|incidence|(?<![a-z])(rates?|ratio)(?![a-z])",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"[$£€]|cost|spend|expenditure|payment|price"
    r"|(?<![a-z])(charge|fee|stay|a?los|wait|waiting|duration|day|hour|minute)s?(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Estimates:
    """(rows,), with NaN for a gap. `interval` is as it was published, if one was."""

    values: Floats
    errors: Floats
    interval: tuple[Floats, Floats] | None


def read_estimates(
    table: Table, column: str, uncertainty: Sequence[str], values: Floats | None = None
) -> Estimates:
    """`uncertainty` names the standard error, or else the interval's two ends.

    `values` are the column's numbers, if they have been read already. 76% is 0.76.
    """
    values = table.numbers(column) if values is None else values
    present = ~np.isnan(values)
    beside = np.full((len(uncertainty), len(values)), np.nan)
    # Whatever stands beside a gap is not read.
    beside[:, present] = [table.take(present).numbers(name) for name in uncertainty]
    if len(uncertainty) == 1:
        (name,), errors = uncertainty, beside[0]
        remedy = "Correct it, or check that each column has the right role."
        table.refuse(name, errors < 0, "has a negative standard error", remedy)
        factor = _error_factor(table, column, name, values, errors)
        _note_units(table, column, uncertainty, factor)
        return Estimates(values, errors * factor, None)
    factor = _limit_factor(values, *beside)
    _note_units(table, column, uncertainty, factor)
    low, high = beside * factor
    _refuse_outside(table, column, values, low, high)
    return Estimates(values, standard_error_of_interval(low, high), (low, high))


def as_published(read: Estimates, *, marked: bool) -> Published:
    """There must be no gaps. `marked` says that the values were written as percentages."""
    return Published(read.values, read.errors, read.interval, whole_of(read.values, marked=marked))


def likely_scale(published: Published, name: str, *, marked: bool) -> Scale:
    """The estimates' `name` decides where their errors leave it in doubt."""
    named, amount = (bool(words.search(name)) for words in (_COUNTED, _AMOUNT))
    return published.likely_scale(marked=marked, named=named, amount=amount)


def are_shrunken(values: Floats, errors: Floats) -> bool:
    """Whether estimates vary clearly less than their errors allow, by Cochran's Q.

    Raw values cannot, so these were probably pulled towards their average. Gaps are ignored.
    """
    known = ~np.isnan(values) & (errors > 0)
    values, weights, freedom = values[known], errors[known] ** -2.0, known.sum() - 1
    if freedom < 2:
        return False
    q = weights @ (values - np.average(values, weights=weights)) ** 2
    return bool(q < _SHRUNKEN_VARIANCE * freedom and chdtr(freedom, q) < _SHRUNKEN_P)


def rates_are_shrunken(rates: Floats, sizes: Floats, *, shares: bool) -> bool:
    """With errors at the common rate, since a small count's own error misstates chance."""
    common = np.average(rates, weights=sizes)
    return are_shrunken(rates, np.sqrt(max(common * (1 - common * shares), 0) / sizes))


def _error_factor(table: Table, column: str, name: str, values: Floats, errors: Floats) -> float:
    """Beside 76%, a plain standard error may be written as 2.1 or as 0.021."""
    known, marked = ~np.isnan(errors), table.holds_percentages(column)
    if not known.any():
        return 1
    are_shares = marked or bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)
    if table.holds_percentages(name):
        return 1 if are_shares else 100
    typical = float(np.median(errors[known]))
    if marked and typical > 0.5 * max(1, np.nanmax(np.abs(values))):
        return 0.01  # no share has so large an error
    # Estimates cannot vary far less than their errors. Plain values up to 1 need not be shares.
    implausible = typical > 3 * np.nanstd(values) and typical > (0.05 if marked else 0.25)
    return 0.01 if are_shares and implausible else 1


def _limit_factor(values: Floats, low: Floats, high: Floats) -> float:
    """Whichever puts the intervals round their values."""

    def outside(factor: float) -> float:
        return float(np.nansum(np.abs(np.clip(values, low * factor, high * factor) - values)))

    return min((1, 0.01, 100), key=outside)


def _note_units(table: Table, column: str, uncertainty: Sequence[str], factor: float) -> None:
    if factor != 1:
        names = " and ".join(f"'{table.header(name)}'" for name in uncertainty)
        table.note(f"Beside '{table.header(column)}', {names} counted as percentage points.")


def _refuse_outside(table: Table, column: str, values: Floats, low: Floats, high: Floats) -> None:
    step = 0.01 if table.holds_percentages(column) else 1
    rounded = np.isclose(values / step, np.round(values / step))
    slack = _ROUNDING * np.abs(high - low) + 1e-9 + 0.5 * step * rounded[~np.isnan(values)].all()
    outside = (low > high) | (low > values + slack) | (high < values - slack)
    remedy = "Check that `interval_low` and `interval_high` name this column's limits."
    table.refuse(column, outside, "has values outside their intervals", remedy)
