"""The two functions that VBA calls on Windows, through xlwings' server."""

from typing import Any

import xlwings as xw

from provstat_addin.excel import Excel, let_go
from provstat_addin.formulas.answers import answer


def _callable_from_vba(function: Any) -> Any:
    """xlwings' own conversions would make errors into blanks."""
    return xw.func(xw.ret("raw")(xw.arg("arguments", "raw")(function)))


@_callable_from_vba
def calculate(*arguments: Any) -> Any:
    return answer(*arguments)


@_callable_from_vba
def press(*arguments: Any) -> Any:
    from provstat_addin.ribbon import macros

    caller, workbook, action = arguments
    macros.run(Excel.on_windows(*caller), workbook, action)
    let_go()
    return [[True]]
