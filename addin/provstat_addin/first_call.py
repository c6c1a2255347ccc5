"""A formula's first call, made with no Excel. `doctor` runs this in a process of its own."""

import ctypes
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from provstat import ANALYSES
from provstat_addin import places

_TABLE = (("Provider", "Poor", "Good"), ("A", 5.0, 15.0), ("B", 10.0, 10.0))
_LOTTERY_INDEX = 0.25


class _Variant(ctypes.Structure):
    _fields_ = (("type", ctypes.c_ushort), ("value", ctypes.c_void_p), ("_", ctypes.c_void_p))


def activate(library: str, command: str) -> Any:
    """Have xlwings' DLL start a server, as the add-in's VBA does, and give its IDispatch."""
    pythoncom, result = import_module("pythoncom"), _Variant()
    start = import_module("ctypes").WinDLL(library).XLPyDLLActivateAuto
    if start(ctypes.byref(result), command.encode("mbcs", "replace"), 1):
        raise OSError(" ".join(ctypes.wstring_at(result.value).split()))
    return pythoncom.ObjectFromAddress(result.value, pythoncom.IID_IDispatch)


def _through_the_dll(arguments: tuple[Any, ...]) -> Any:
    """With the Python that the add-in would start."""
    interpreter = Path(places.configuration().read_text("mbcs").split('"')[3])
    name = f"xlwings{8 * ctypes.sizeof(ctypes.c_void_p)}-{version('xlwings')}.dll"
    library = next(path for folder in interpreter.parents[:2] if (path := folder / name).is_file())
    server = activate(str(library), f'"{interpreter}" -E -P -m provstat_addin.server $(CLSID)')
    client = import_module("win32com.client.dynamic").Dispatch(server)
    return client.CallUDF("provstat_addin.door", "calculate", arguments)


def main() -> None:
    arguments = ("lottery", _TABLE, *[None] * (len(ANALYSES["lottery"].about.formula) + 2))
    if places.on_windows():
        index = _through_the_dll(arguments)
    else:
        index = import_module("provstat_addin.formulas.answers").answer(*arguments)[0][0]
    if not (isinstance(index, float) and abs(index - _LOTTERY_INDEX) < 1e-9):
        sys.exit(f"the answer was {index}")


if __name__ == "__main__":
    main()
