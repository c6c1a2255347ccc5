"""Build provstat for Windows, with its own Python, as one zip. It needs pip and micromamba."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

_HERE = Path(__file__).resolve().parent
_PROJECT = _HERE.parents[1]
_PYTHON = "3.11"

# pip judges a requirement's platform by this computer, so those for Windows alone are named.
_WINDOWS_ONLY = ("pywin32", "tzdata")

_INTERPRETER = ("python*.exe", "python3*.dll", "vcruntime140*.dll", "msvcp140*.dll", "zlib.dll")
_ITS_LIBRARIES = ("ffi-*.dll", "libbz2.dll", "liblzma.dll", "libexpat.dll")
_ITS_PACKAGES = ("python", "vc14_runtime", "libzlib", "libffi", "bzip2", "liblzma", "libexpat")

# With this file beside it, Python ignores the registry, the environment and the user's packages.
_SEARCH_PATH = (
    ".",
    "DLLs",
    "Lib",
    *(f"Lib/site-packages/{x}" for x in (".", "win32", "win32/lib")),
)

_UNUSED_OF_PYTHON = """
    Lib/site-packages Lib/test Lib/idlelib Lib/tkinter Lib/turtledemo Lib/ensurepip Lib/lib2to3
    Lib/venv Lib/distutils Lib/pydoc_data Lib/sqlite3 DLLs/_test* DLLs/_ctypes_test* DLLs/_tkinter*
    DLLs/_sqlite3* DLLs/_ssl* DLLs/_hashlib* DLLs/*.pdb **/__pycache__
"""
# xlwings' pro folder and file reader are not open source.
_UNUSED_OF_PACKAGES = """
    xlwings*.dll bin Scripts **/tests **/*.lib **/*.a **/*.pyi **/*.pxd **/*.pyx **/*.chm
    **/direct_url.json pyarrow/include pyarrow/src pyarrow/*flight* pyarrow/*substrait*
    pyarrow/*s3* pyarrow/*gcs* pyarrow/*azure* numpy/_core/include statsmodels/datasets/*/*.csv
    pythonwin adodbapi isapi win32comext/ax* win32/Demos win32/test win32com/demos win32com/test
    win32com/HTML xlwings/pro xlwings/xlwingslib*
"""


def build(target: Path, work: Path) -> None:
    root, conda = work / "provstat", work / "conda"
    create = ["micromamba", "create", "-y", "-q", "-p", str(conda), "--platform", "win-64"]
    _run(*create, "--override-channels", "-c", "conda-forge", f"python={_PYTHON}")
    _add_python(conda, root / "python")
    _add_packages(work / "wheel", root / "python")
    shutil.copy(_HERE / "launch.py", root / "python")
    for file in (_HERE / "files").iterdir():
        (root / file.name).write_text(file.read_text("ascii"), "ascii", newline="\r\n")
    (root / "Licences.txt").write_text(_licences(conda, root / "python"), "utf-8", newline="\r\n")
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for file in sorted(filter(Path.is_file, root.rglob("*"))):
            bundle.write(file, file.relative_to(work))


def _add_python(conda: Path, python: Path) -> None:
    for folder in ("DLLs", "Lib"):
        shutil.copytree(conda / folder, python / folder)
    for source, patterns in ((conda, _INTERPRETER), (conda / "Library/bin", _ITS_LIBRARIES)):
        for file in (file for pattern in patterns for file in source.glob(pattern)):
            shutil.copy(file, python)
    _delete(python, _UNUSED_OF_PYTHON)
    (python / f"python{_PYTHON.replace('.', '')}._pth").write_text("\n".join(_SEARCH_PATH))


def _add_packages(wheels: Path, python: Path) -> None:
    packages, pip = python / "Lib/site-packages", [sys.executable, "-m", "pip", "-q"]
    _run(*pip, "wheel", "--no-deps", "-w", wheels, _PROJECT)
    wanted = [*map(str, wheels.glob("*.whl")), *_WINDOWS_ONLY]
    platform = ["--platform", "win_amd64", "--python-version", _PYTHON, "--only-binary", ":all:"]
    _run(*pip, "install", "--no-compile", "--no-warn-conflicts", "-t", packages, *platform, *wanted)
    for library in [*packages.glob("xlwings*.dll"), *packages.glob("pywin32_system32/*.dll")]:
        shutil.copy(library, python)
    _delete(packages, _UNUSED_OF_PACKAGES)


def _licences(conda: Path, python: Path) -> str:
    """Every licence of everything in the bundle. A package that has none stops the build."""
    found: dict[str, list[Path]] = {}
    for record in (json.loads(x.read_bytes()) for x in sorted(conda.glob("conda-meta/*.json"))):
        if record["name"] in _ITS_PACKAGES:
            folder = Path(record["extracted_package_dir"]) / "info/licenses"
            found[f"{record['name']}-{record['version']}"] = list(folder.rglob("*"))
    for folder in sorted(python.glob("Lib/site-packages/*.dist-info")):
        found[folder.stem] = [x for x in folder.rglob("*") if _is_licence(x.relative_to(folder))]
    sections = []
    for name, paths in found.items():
        files = sorted(
            x for x in paths if x.is_file() and x.suffix.lower() not in (".docx", ".rtf")
        )
        if not files:
            raise SystemExit(f"{name} has no licence file.")
        sections += [f"=== {name}: {x.name}\n\n{x.read_text('utf-8', 'replace')}" for x in files]
    return "\n\n".join(sections)


def _is_licence(path: Path) -> bool:
    return any(word in str(path).lower() for word in ("licen", "copying", "notice"))


def _delete(folder: Path, patterns: str) -> None:
    for pattern in patterns.split():
        for path in sorted(folder.glob(pattern), reverse=True):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _run(*command: str | Path) -> None:
    if not shutil.which(command[0]):
        raise SystemExit(f"The build needs {command[0]} on the PATH.")
    subprocess.run(command, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", nargs="?", type=Path, default=Path("dist/provstat-windows.zip"))
    zip_path = parser.parse_args().zip
    with tempfile.TemporaryDirectory() as scratch:
        build(zip_path, Path(scratch))
    print(f"Wrote {zip_path} ({zip_path.stat().st_size / 1e6:.0f} MB)")
