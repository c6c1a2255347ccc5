"""Stand-ins for what lies between VBA and Python: xlwings' server and COM, or AppleScript."""

import datetime as dt
import decimal
import traceback
from importlib import import_module

from pyopenvba.interpreter import _values as vba
from pyopenvba.interpreter._objects import VBAObject, method

ERROR_BASE = -2146828288  # COM adds this to the number of a CVErr
RUN = 259  # the dispatch id of Application.Run
_RAISED = -2147352567
_MAC_PATIENCE = 85  # seconds

crossings = []
"""The name of each call from one process to the other, with its arguments."""


def to_python(value):
    if value is vba.EMPTY or value is vba.NOTHING or value is vba.NULL:
        return None
    if isinstance(value, VBAObject):
        return Dispatch(value)
    if isinstance(value, vba.VBAErrorValue):
        return ERROR_BASE + value.number
    if isinstance(value, vba.VBADate):
        return value.to_datetime()
    if isinstance(value, vba.VBACurrency):
        return decimal.Decimal(value)
    if isinstance(value, vba.VBAInt):
        return int(value)
    if isinstance(value, vba.VBAArray):
        return as_rows(
            value, tuple(x if type(x) in (float, str) else to_python(x) for x in value.items)
        )
    return value


def as_rows(array, items):
    height = array.bounds[0][1] - array.bounds[0][0] + 1
    return items if array.dimensions == 1 else tuple(items[at::height] for at in range(height))


def to_vba(value):
    """Refuses what pywin32 would, such as NumPy's own types."""
    if value is None:
        return vba.EMPTY
    if isinstance(value, bool | str | float):
        return value
    if isinstance(value, int):
        return vba.VBAInt(value, "Long") if abs(value) < 2**31 else float(value)
    if isinstance(value, dt.datetime):
        return vba.VBADate.from_datetime(value)
    if not isinstance(value, list | tuple):
        raise TypeError(f"COM cannot carry a {type(value)}")
    if value and isinstance(value[0], list | tuple):
        items = [to_vba(cell) for column in zip(*value, strict=True) for cell in column]
        return vba.VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=items)
    return vba.VBAArray([(0, len(value) - 1)], items=list(map(to_vba, value)))


class Dispatch:
    """The model's Application, as a bare IDispatch."""

    def __init__(self, target):
        self.target = target

    def GetIDsOfNames(self, name):
        crossings.append(("GetIDsOfNames", name))
        return {"Run": RUN}[name]

    def Invoke(self, number, _locale, _kind, _wanted, *arguments):
        assert number == RUN
        crossings.append(("Run", *arguments[1:]))
        return to_python(self.target.vba_get("Run", list(map(to_vba, arguments))))


class Server(VBAObject):
    """What the DLL hands to VBA."""

    @method
    def CallUDF(self, module, function, arguments):
        crossings.append(("CallUDF", function))
        try:
            rows = getattr(import_module(module), function)(*to_python(arguments))
        except Exception:
            raise vba.error(_RAISED, traceback.format_exc()) from None
        return to_vba(rows if len(rows) > 1 else rows[0] if len(rows[0]) > 1 else rows[0][0])


class AppleScript:
    """Excel as Python sees it on a Mac, where each macro is taken to last `seconds`."""

    def __init__(self, application, seconds=0):
        self.application, self.seconds = application, seconds

    def run_VB_macro(self, macro, timeout=_MAC_PATIENCE, **arguments):
        given = [to_vba(arguments[f"arg{at}"]) for at in range(1, len(arguments) + 1)]
        answer = to_python(self.application.vba_get("Run", [macro, *given]))
        if 0 < timeout < self.seconds:
            raise TimeoutError("Apple event timed out")
        return _without_errors(answer)


def _without_errors(value):
    if not isinstance(value, tuple):
        return value
    return [_without_errors(each) for each in value if not (type(each) is int and each < 0)]
