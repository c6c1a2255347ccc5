"""xlwings' real DLL and real COM, on Windows. This process plays Excel, and serves its model."""

import ctypes

import pythoncom
import win32com.client
import winerror
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import _values as vba
from pyopenvba.interpreter._objects import VBAObject, method
from win32com.server.exception import COMException

from tests.addin.harness.direct import ERROR_BASE, RUN, as_rows, crossings, to_python, to_vba
from tests.addin.harness.machine import MachineInVba


def to_com(value):
    """An error goes as the int that Python receives: pywin32 sends any VT_ERROR as "omitted"."""
    if value is vba.EMPTY:
        return win32com.client.VARIANT(pythoncom.VT_EMPTY, None)
    if isinstance(value, VBAObject):
        return pythoncom.WrapObject(ServedApplication(value))
    if isinstance(value, vba.VBAArray):
        # Unwrapped, an array of arrays would be taken for one of two dimensions.
        items = as_rows(value, tuple(map(to_com, value.items)))
        return win32com.client.VARIANT(pythoncom.VT_ARRAY | pythoncom.VT_VARIANT, items)
    return to_python(value)


class ServedApplication:
    """Python may call Run, and nothing else."""

    def __init__(self, application):
        self.application = application

    def _QueryInterface_(self, _):
        return 0

    def _GetIDsOfNames_(self, names, _):
        crossings.append(("GetIDsOfNames", *names))
        if list(names) != ["Run"]:
            raise COMException(scode=winerror.DISP_E_UNKNOWNNAME)
        return (RUN,)

    def _Invoke_(self, _number, _locale, _kind, arguments):
        crossings.append(("Run", *arguments[1:]))
        try:
            return 0, -1, to_com(self.application.vba_get("Run", list(map(to_vba, arguments))))
        except VBARuntimeError as error:
            raise COMException(str(error), ERROR_BASE + 1004, "Microsoft Excel") from None


class Server(VBAObject):
    """xlwings' server, called late-bound and by reference, as VBA does."""

    def __init__(self, dispatch):
        self.dispatch = dispatch

    def vba_get(self, name, args=(), named=None):
        crossings.append((name, args[1]))
        types = ((pythoncom.VT_BYREF | pythoncom.VT_VARIANT, 3),) * len(args)
        try:
            number, variant = self.dispatch.GetIDsOfNames(name), (pythoncom.VT_VARIANT, 0)
            answer, *_ = self.dispatch.InvokeTypes(number, 0, 3, variant, types, *map(to_com, args))
        except pythoncom.com_error as error:
            raise vba.error(error.hresult, (error.excepinfo or [error.strerror] * 3)[2]) from None
        return to_vba(answer)


class Windows(MachineInVba):
    """What the VBA asks of Windows. A Declare passes text in the code page."""

    @method
    def Load(self, path):
        self.machine.events.append(("load", path))
        return float(ctypes.windll.kernel32.LoadLibraryA(path.encode("mbcs", "replace")))

    @method
    def Launch(self, line):
        from provstat_addin.first_call import activate

        library = self.machine.events[-1][1].rpartition("\\")[2]
        self.machine.events.append(("launch", line))
        try:
            return Server(activate(library, line))
        except OSError as error:
            raise vba.error(1000, str(error)) from None

    @method
    def Read(self, path):
        files = win32com.client.Dispatch("Scripting.FileSystemObject")
        return files.OpenTextFile(path).ReadAll() if files.FileExists(path) else ""

    @method
    def ExpandEnvironmentStrings(self, text):
        expanded = win32com.client.Dispatch("WScript.Shell").ExpandEnvironmentStrings(text)
        return expanded.rstrip("\0")  # Wine 8 counts the terminator
