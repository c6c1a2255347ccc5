"""What the bundle's Install.cmd and provstat.cmd do. It lies beside the bundle's python.exe."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from provstat import cli
from provstat_addin import places

_PYTHON = Path(__file__).resolve().parent
_BESIDE_IT = ("*.cmd", "Licences.txt", "Read me.txt")


def install() -> int:
    """Copy the bundle to a folder of the user's own, so that the download can be deleted."""
    home = places.application_data("LOCALAPPDATA", "Local") / "Programs" / "provstat"
    python, new, old = (home / name for name in ("python", "python.new", "python.old"))
    if python.exists() and python.samefile(_PYTHON):
        return _install_addin(python)
    print(f"Copying provstat to {home}", flush=True)
    try:
        _clear(new, old)
        shutil.copytree(_PYTHON, new, copy_function=shutil.copyfile)
        if python.exists():
            python.rename(old)  # this fails while Excel's Python is running
        new.rename(python)
        if code := _install_addin(python):
            python.rename(new)
        else:
            for file in (file for pattern in _BESIDE_IT for file in _PYTHON.parent.glob(pattern)):
                shutil.copyfile(file, home / file.name)
    except OSError as error:
        print(f"Could not install: {str(error)[:300]}\nClose Excel and try again.", file=sys.stderr)
        code = 2
    if old.exists() and not python.exists():
        old.rename(python)
    _clear(new, old)
    return code


def command(arguments: list[str]) -> int:
    """The command line. Workbooks that are dropped on provstat.cmd are run."""
    if not arguments or not all(Path(each).suffix.lower().startswith(".xls") for each in arguments):
        return cli.main(arguments or ["--help"])
    code = max(cli.main(["run", each]) for each in arguments)
    with suppress(EOFError):
        input("Press Enter to close this window.")
    return code


def _install_addin(python: Path) -> int:
    return subprocess.call([python / "python.exe", "-m", "provstat_addin", "install"])


def _clear(*folders: Path) -> None:
    for folder in folders:
        places.removed(folder)


if __name__ == "__main__":
    cli.write_utf8()
    sys.exit(install() if sys.argv[1] == "install" else command(sys.argv[2:]))
