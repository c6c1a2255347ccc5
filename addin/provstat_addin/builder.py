"""Makes the .xlam from the template of the installed xlwings, so that it matches xlwings' DLL."""

import io
import re
import tempfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from pyopenvba import ExcelFile

from provstat import InputError
from provstat_addin import vba
from provstat_addin.formulas.wrappers import formulas_vba
from provstat_addin.places import ADDIN_NAME
from provstat_addin.ribbon.sources import ribbon_xml

_RIBBON_PART = "customUI/customUI.xml"

# Any workbook can call an add-in's procedures, and xlwings' others run code, read files or take
# their settings from the workbook. Launcher.bas supplies what these three need.
_KEPT_FROM_XLWINGS = ("XLPy", "XLPyLoadDLL", "ParentFolder")


def build(path: Path) -> Path:
    """Write the add-in to a file, or into a folder, and say where it is."""
    target = path / ADDIN_NAME if path.is_dir() else path
    if target.suffix.lower() != ".xlam":
        raise InputError(f"'{path}' must be a folder that exists or a name that ends in .xlam.")
    content = addin_bytes()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    except OSError as error:
        remedy = "Close Excel if it has the file open, or choose another folder."
        raise InputError(f"Cannot write '{target}': {error.strerror}. {remedy}") from None
    return target


def addin_bytes() -> bytes:
    """The add-in. It names no path, so every user of one version gets the same one."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / ADDIN_NAME
        with ExcelFile(xlwings_file("quickstart_addin_ribbon.xlam")) as template:
            template.set_module("xlwings", _bridge_only(template.get_module("xlwings")))
            project = template.vba_project()
            for unused in ("RibbonMyAddin", "Dictionary"):
                project.delete_module(unused)
            for name, source in _modules().items():
                project.add_module(name, vba.with_windows_line_ends(source))
            template.save(draft)
        return _with_ribbon(draft)


def xlwings_file(name: str) -> Path:
    """A file of the xlwings package, found without importing it, which would contact Excel."""
    return Path(str(distribution("xlwings").locate_file(f"xlwings/{name}")))


def _modules() -> dict[str, str]:
    return {f"Provstat{name}": source for name, source in vba.sources().items()} | {
        "ProvstatFormulas": formulas_vba()
    }


def _bridge_only(module: str) -> str:
    """xlwings' module, cut down to its licence, the DLL's entry points and what loads the DLL."""
    module = module.replace("\r\n", "\n")
    name = _found(r"Attribute VB_Name = .*?$", module)
    head = _found(r"'Version: .*?^Public Const XLWINGS_VERSION.*?$", module)
    kept = [
        _found(rf"(?:Private )?(Sub|Function) {procedure}\(.*?^End \1$", module)
        for procedure in _KEPT_FROM_XLWINGS
    ]
    parts = [f"{name}\nOption Private Module", head, *kept]
    return vba.with_windows_line_ends("\n\n".join(parts) + "\n")


def _found(pattern: str, module: str) -> str:
    match = re.search(f"^{pattern}", module, re.MULTILINE | re.DOTALL)
    if match is None:
        raise InputError(
            f"The installed xlwings is not the one that provstat needs: its template lacks "
            f"{pattern!r}. Install provstat again, which restores the right version."
        )
    return match[0]


def _with_ribbon(draft: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(draft) as old, zipfile.ZipFile(content, "w") as new:
        ribbon = old.getinfo(_RIBBON_PART)
        for part in old.infolist():
            data = ribbon_xml().encode() if part is ribbon else old.read(part)
            new.writestr(zipfile.ZipInfo(part.filename), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
