"""Where Excel starts Python. Windows keeps one process running; a Mac starts one for each click."""

import atexit
import os
import sys
from importlib import import_module
from pathlib import Path

_FOLDERS = ("USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP")
_TOKEN_QUERY_AND_DUPLICATE = 0x8 | 0x2


def serve(class_id: str) -> None:
    # Excel's current folder is often the workbook's, and Windows looks there for DLLs.
    os.chdir(sys.prefix)
    _repair_folders()
    import xlwings
    from xlwings import _xlwindows

    atexit.unregister(_xlwindows.cleanup)  # it kills every Excel that has no window
    xlwings.serve(class_id)


def run_on_mac(workbook: str, action: str, addin: str) -> None:
    """The arguments are UTF-16 in hexadecimal, which no shell can misread."""
    from xlwings import books

    from provstat_addin.excel import Excel
    from provstat_addin.ribbon import macros

    workbook, action, addin = (
        bytes.fromhex(each).decode("utf-16-be") for each in (workbook, action, addin)
    )
    macros.run(Excel.on_mac(books[workbook].app.api, addin), workbook, action)


def _repair_folders() -> None:
    """xlwings' DLL passes the environment through the code page, which may lack the user's name."""
    process = import_module("win32api").GetCurrentProcess()
    token = import_module("win32security").OpenProcessToken(process, _TOKEN_QUERY_AND_DUPLICATE)
    own = import_module("win32profile").CreateEnvironmentBlock(token, False)
    for name, value in own.items():
        if name.upper() in _FOLDERS and not Path(os.environ.get(name, "?")).is_dir():
            os.environ[name] = value


if __name__ == "__main__":
    serve(sys.argv[1])
