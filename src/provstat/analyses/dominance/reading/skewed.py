"""Providers' means of a skewed amount, such as cost, which are modelled as logarithms."""

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.dataset import Names
from provstat.errors import InputError
from provstat.inputs.estimates import Estimates, as_published, likely_scale
from provstat.methods.arrays import Floats
from provstat.methods.skewed_means import log_errors
from provstat.tables import Table


def is_skewed(
    settings: Dominance, table: Table, names: Names, name: str, column: str, read: Estimates
) -> bool:
    """`log` says that it is, and `continuous` that it is not. Otherwise its errors show it."""
    if name in names.among("log", settings.log):
        if read.values.min() <= 0:
            raise InputError(f"'{name}' has means of zero or less. Leave it out of `log`.")
        return True
    if table.header(column) in map(table.header, settings.continuous):
        return False
    marked = table.holds_percentages(column)
    if likely_scale(as_published(read, marked=marked), name, marked=marked) != "skewed":
        return False
    table.note(f"To judge by its errors, '{name}' is the mean of a skewed amount.", "model")
    return True


def as_logs(read: Estimates) -> tuple[Floats, Floats]:
    """Errors a third of the way to the cautious ones, which would shrink providers too far."""
    least, most = log_errors(read.values, read.errors)
    errors = least + (most - least) / 3
    return np.log(read.values) + errors**2 / 2, errors  # the log of a mean runs low
