"""Where the add-in's files go. All are the user's own, so no administrator is needed."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ADDIN_NAME = "provstat.xlam"

_PAUSES = (0, 0.1, 0.3, 0.6, 1, 2)  # seconds


def on_windows() -> bool:
    return sys.platform == "win32"


def on_mac() -> bool:
    return sys.platform == "darwin"


def addin() -> Path:
    """In the folder whose files Excel opens when it starts."""
    if on_mac():
        office = Path.home() / "Library/Group Containers/UBF8T346G9.Office"
        return office / "User Content.localized/Startup.localized/Excel" / ADDIN_NAME
    return application_data("APPDATA", "Roaming") / "Microsoft/Excel/XLSTART" / ADDIN_NAME


def configuration() -> Path:
    return (_mac_container() if on_mac() else Path.home() / ".provstat") / "provstat.conf"


def mac_script() -> Path:
    return Path.home() / "Library/Application Scripts/com.microsoft.Excel/provstat.applescript"


def mac_log() -> Path:
    return _mac_container() / "provstat.log"


def application_data(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / "AppData" / usual)


@contextmanager
def private_folder(if_left: Callable[[Path], object]) -> Iterator[Path]:
    """A folder that Excel can read and other users cannot. It is deleted, on failure too."""
    folder = Path(tempfile.mkdtemp(prefix="provstat-", dir=_mac_container() if on_mac() else None))
    try:
        yield folder
    finally:
        if not removed(folder):
            if_left(folder)


def removed(folder: Path) -> bool:
    """Antivirus software holds a new file open for a moment, so this tries several times."""
    for pause in _PAUSES:
        time.sleep(pause)
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return True
    return False


def _mac_container() -> Path:
    """Excel for Mac asks permission for any file outside this folder."""
    return Path.home() / "Library/Containers/com.microsoft.Excel/Data"
