"""A stand-in for the computer round Excel: its environment, files, DLLs and AppleScript."""

import re
from dataclasses import dataclass, field

from pyopenvba import ExcelFile
from pyopenvba.interpreter._objects import VBAObject, member, method
from pyopenvba.interpreter._preprocess import strip_directives
from pyopenvba.interpreter._values import EMPTY
from pyopenvba.vba import VBAModuleKind

from tests.addin.harness import ADDIN
from tests.addin.harness.direct import Server

ADDIN_PATH = rf"C:\Users\Zoë Ng\XLSTART\{ADDIN}"
PYTHON = r"C:\Users\Zoë Ng\provstat\Scripts\pythonw.exe"
CONFIGURATION = r"C:\Users\Zoë Ng\.provstat\provstat.conf"

STAND_INS = """
Function LoadLibrary(ByVal path As String) As Long
    LoadLibrary = CreateObject("machine").Load(path)
End Function
Function XLPyDLLActivateAuto(ByRef result As Variant, ByVal line As String, ByVal mode As Long)
    Set result = CreateObject("machine").Launch(line)
    XLPyDLLActivateAuto = 0
End Function
Function TextOf(ByVal path As String) As String
    TextOf = CreateObject("machine").Read(path)
End Function
Function Environ(ByVal name As String) As String
    Environ = CreateObject("machine").Variable(name)
End Function
Function AppleScriptTask(ByVal script As String, ByVal handler As String, ByVal request As String)
    CreateObject("machine").Script script, handler, request
End Function
Function ThisWorkbook() As Object
    Set ThisWorkbook = CreateObject("machine")
End Function
Sub DeleteFile(ByVal path As String)
    CreateObject("machine").Delete path
End Sub
"""


def standard_modules(path):
    """The VBA of a built add-in, by module."""
    with ExcelFile(path) as addin:
        modules = addin.vba_project().modules
        return {each.name: each.source for each in modules if each.kind is VBAModuleKind.standard}


def compiled(module, constants):
    """VBA's true constants are 1, and its Not works bit by bit, so `Not Mac` is always true."""
    module = re.sub(r"(?m)^(\s*#(?:Else)?If )Not \w+", r"\1True", module)
    return strip_directives(module, constants=constants)


def runnable(module, *, mac):
    """A module of the add-in, less the few lines that reach outside Excel."""
    module = compiled(module, {"Mac": int(mac)}).replace("\r\n", "\n")
    module = re.sub(r"(?m)^.*\bDeclare .*$", "", module)
    module = re.sub(r"(?ms)^Private Function TextOf\(.*?^End Function", "", module)
    return re.sub(r"(?m)^(\s*)Kill ", r"\1DeleteFile ", module)


@dataclass
class Machine:
    """What the computer holds: a good Windows installation unless a test says otherwise."""

    mac: bool = False
    seconds_per_macro: float = 0
    environment: dict = field(default_factory=lambda: {"USERPROFILE": r"C:\Users\Zoë Ng"})
    files: dict = field(
        default_factory=lambda: {
            CONFIGURATION: f'"INTERPRETER_WIN","{PYTHON}"\n',
            r"C:\Users\Zoë Ng\provstat\xlwings64-0.37.8.dll": "",
        }
    )
    events: list = field(default_factory=list)  # of ("read" | "load" | "launch" | "script", what)


def a_mac(**differences):
    files = {"/home/provstat.conf": '"INTERPRETER_MAC","python"\n'}
    return Machine(mac=True, environment={"HOME": "/home"}, files=files, **differences)


class MachineInVba(VBAObject):
    def __init__(self, machine):
        self.machine = machine

    @member
    def Name(self):
        return ADDIN

    @member
    def FullName(self):
        return ADDIN_PATH

    @method
    def Load(self, path):
        self.machine.events.append(("load", path))
        return float(path in self.machine.files)

    @method
    def Launch(self, line):
        self.machine.events.append(("launch", line))
        return Server()

    @method
    def Read(self, path):
        self.machine.events.append(("read", path))
        return self.machine.files.get(path, "")

    @method
    def Variable(self, name):
        return self.machine.environment.get(name, "")

    @method
    def ExpandEnvironmentStrings(self, text):
        return re.sub(r"%(\w+)%", lambda name: self.Variable(name[1]), text)

    @method
    def Script(self, script, handler, request):
        self.machine.events.append(("script", (script, handler, request)))
        return EMPTY

    @method
    def Delete(self, path):
        self.machine.files.pop(path, None)
        return EMPTY
