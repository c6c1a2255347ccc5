"""What a formula gives: the part of a result that `show` names, or an error."""

from typing import Any

from provstat import InputError
from provstat.catalogue import ANALYSES
from provstat.declaration import Analysis
from provstat.results.exhibits import Exhibit
from provstat.results.fields import Figure
from provstat.showing import Shown, has_room, is_notes, shown
from provstat_addin.formulas import values
from provstat_addin.formulas.fits import fitted
from provstat_addin.formulas.reading import read_data, read_settings, read_show
from provstat_addin.formulas.values import Cells


def answer(name: str, data: Any, *arguments: Any) -> Cells:
    """The arguments are the formula's own: its roles, then `show` and `options`."""
    analysis = ANALYSES[name]
    *roles, show, options = arguments
    try:
        wanted = read_show(analysis, show)
        try:
            settings = read_settings(analysis, roles, options)
            result = fitted(settings, read_data(data))
        except InputError as refusal:
            return _failure(analysis, wanted, str(refusal))
        return _cells(shown(result, wanted))
    except InputError as refusal:  # of `show` itself, which "notes" could not explain
        return values.explained_error(str(refusal))
    except Exception as fault:  # VBA would see only that COM had failed
        return values.explained_error(f"provstat has a fault: {fault!r}. Please report it.")


def _cells(part: Shown) -> Cells:
    if isinstance(part, Figure):
        return [[values.figure(part.value)]]
    if isinstance(part, Exhibit):
        return values.table(part.flat())
    return [[part]] if isinstance(part, str) else values.lines(part)


def _failure(analysis: type[Analysis], wanted: str, explanation: str) -> Cells:
    """An explanation must not spill where the sheet was laid out for one cell."""
    if is_notes(wanted):
        return values.lines([explanation])
    if has_room(analysis, wanted):
        return values.explained_error(explanation)
    return [[values.VALUE_ERROR]]
