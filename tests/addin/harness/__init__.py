"""The built add-in's own VBA, run in pyOpenVBA's model of Excel.

The model is patched, so it runs in a process of its own. `Harness` passes each call on to the
`Excel` of `excel.py` in that process, so arguments and results must be plain values:

    with Harness() as excel:
        excel.write("A1", [["Provider", "Poor", "Good"], ["A", 1, 2], ["B", 2, 1]])
        excel.formula("=LOTTERY(A1:C3)")
        excel.inside(function, 1, 2)  # function(the Excel itself, 1, 2), for anything else

The VBA reaches Python in that same process, through the stand-ins of `direct.py`. With `com=True`,
on Windows, it starts the installed Python through xlwings' DLL, and the two talk through COM.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

from pyopenvba.exceptions import VBARuntimeError

ADDIN = "provstat.xlam"


@dataclass(frozen=True)
class CellError:
    """An error value in a cell, as opposed to text that looks like one."""

    code: str


class Harness:
    def __init__(self, *, com=False):
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._com = com

    def inside(self, function, /, *arguments, **keywords):
        """Call a module-level function in the harness's process, with the `Excel` first."""
        return self._process.submit(_call, self._com, function, arguments, keywords).result()

    def __getattr__(self, name):
        return partial(self.inside, _method, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.shutdown()


@cache
def _excel(com):
    from tests.addin.harness.excel import Excel

    return Excel(com=com)


def _call(com, function, arguments, keywords):
    try:
        return function(_excel(com), *arguments, **keywords)
    except VBARuntimeError as error:  # it cannot be unpickled, which would break the pool
        raise RuntimeError(f"VBA stopped: {error}") from error


def _method(excel, name, /, *arguments, **keywords):
    return getattr(excel, name)(*arguments, **keywords)
