"""Getting sheets into Excel. They are written to a private file, and copied out of it."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from secrets import token_hex
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from provstat import InputError
from provstat.report.book import free_sheet_name
from provstat_addin import places
from provstat_addin.excel import Excel
from provstat_addin.ribbon.workbook import OpenWorkbook

_OBSTACLES = {
    "old format": "is in the old .xls format, which cannot take provstat's sheets. Save it as "
    ".xlsx, close it and open it again.",
    "shared": "is shared in the old way, which forbids new charts. Click Unshare Workbook on the "
    "Review tab.",
    "protected": "is protected, so no sheet can be added. Turn off Protect Workbook on the Review "
    "tab, or use `provstat run` on the command line, which writes a new file.",
}
_BAR_CELLS = re.compile(
    rb"(<c:plus>|<c:minus>)<c:numRef><c:f>[^<]*</c:f><c:numCache>(.*?)</c:numCache></c:numRef>"
)


def refuse_obstacles(workbook: OpenWorkbook) -> None:
    if obstacle := workbook.obstacle():
        raise InputError(f"{workbook.name} {_OBSTACLES[obstacle]}")


@contextmanager
def quietly(excel: Excel) -> Iterator[None]:
    """Nothing flickers or recalculates until the block ends, however it ends."""
    before = excel.ask("Pause")
    try:
        yield
    finally:
        excel.ask("Unpause", "", *before)


@contextmanager
def all_or_nothing(workbook: OpenWorkbook) -> Iterator[None]:
    """If the block fails, the sheets that it added go."""
    before, active = set(workbook.tabs()), workbook.active_sheet()
    try:
        yield
    except BaseException:
        for name in set(workbook.tabs()) - before:
            workbook.change("Delete", name)
        workbook.show(active)
        raise


def copy_in(workbook: OpenWorkbook, content: bytes, anchors: dict[str, str]) -> None:
    """`anchors` has the new name of each sheet of the file, and the sheet that it is to follow."""

    def if_left(folder: Path) -> None:
        workbook.remarks.append(
            f"A temporary copy of these sheets could not be deleted. Delete the folder '{folder}'."
        )

    with places.private_folder(if_left) as folder:
        path = folder / f"provstat-{token_hex(4)}.xlsx"  # Excel opens no two files of one name
        _write_unlinked(content, path)
        workbook.change("CopyIn", str(path), "/".join(anchors), "/".join(anchors.values()))


def add_sheets(workbook: OpenWorkbook, content: bytes, after: str = "") -> list[str]:
    """Copy in every sheet of a file, after one sheet or at the front, and give their names."""
    refuse_obstacles(workbook)
    anchors: dict[str, str] = {}
    for wanted in CalamineWorkbook.from_filelike(BytesIO(content)).sheet_names:
        name = free_sheet_name(wanted, [*workbook.tabs(), *anchors])
        anchors[name], after = after, name
    with quietly(workbook.excel), all_or_nothing(workbook):
        copy_in(workbook, content, anchors)
    return list(anchors)


def new_workbook(caller: OpenWorkbook, content: bytes) -> OpenWorkbook:
    """An unsaved workbook with the sheets of a file."""
    workbook = OpenWorkbook(caller.excel, caller.excel.ask("NewWorkbook"), caller.remarks)
    with ExitStack() as undo:
        undo.callback(workbook.change, "Close")
        blank = workbook.tabs()
        first, *_ = add_sheets(workbook, content)
        for name in blank:
            workbook.change("Delete", name)
        undo.pop_all()
    workbook.show(first)
    return workbook


def _write_unlinked(content: bytes, path: Path) -> None:
    """Error bars become plain values, or a copied chart's might stay linked to this file.

    A saved report keeps its bars in cells, because LibreOffice draws no others.
    """
    with ZipFile(BytesIO(content)) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            if name.startswith("xl/charts/"):
                part = _BAR_CELLS.sub(rb"\1<c:numLit>\2</c:numLit>", part)
            new.writestr(name, part)
