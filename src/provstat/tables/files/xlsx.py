"""The parts of an .xlsx file: its sheets, names, tables, styles and formatted text."""

import io
import posixpath
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

from provstat.tables.files.worksheet import Worksheet
from provstat.tables.grid import on_sheet
from provstat.tables.values.cells import shapes_text
from provstat.tables.values.superscripts import plain_text

_BOOK = "xl/workbook.xml"
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_KEEP_SPACES = "{http://www.w3.org/XML/1998/namespace}space"


@dataclass(frozen=True)
class Package:
    path: Path

    @classmethod
    def of(cls, path: Path) -> "Package | None":
        """None for the other kinds of workbook."""
        if not zipfile.is_zipfile(path):
            return None
        with zipfile.ZipFile(path) as archive:
            return cls(path) if _BOOK in archive.namelist() else None

    def sheet(self, name: str) -> Worksheet:
        settings = self._all(_BOOK, "calcPr")
        calculated = not any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
        xml = _with_plain_superscripts(self._read(self._sheet_parts[name]))
        return Worksheet(xml, self._styles, calculated)

    def repacked(self, sheets: dict[str, Worksheet]) -> io.BytesIO:
        """A copy for calamine, with only these sheets.

        Calamine refuses flaws in an archive that Excel overlooks, such as unequal timestamps.
        """
        parts = {self._sheet_parts[name]: sheet.for_calamine() for name, sheet in sheets.items()}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for part, content in (self._common_parts | parts).items():
                archive.writestr(part, content)
        packed.seek(0)
        return packed

    def named_ranges(self) -> dict[str, str]:
        """The address of each defined name, and of each table without its totals row."""
        # Copying a sheet gives the copy names of its own, over which the workbook's must win.
        names = sorted(
            self._all(_BOOK, "definedName"), key=lambda x: "localSheetId" not in x.attrib
        )
        ranges = {each.attrib["name"]: each.text or "" for each in names}
        for sheet, part in self._sheet_parts.items():
            for target in self._links(part).values():
                if "/tables/" in target:
                    table = ElementTree.fromstring(self._read(target)).attrib
                    start = table["ref"].rstrip("0123456789")
                    last = int(table["ref"][len(start) :]) - int(table.get("totalsRowCount", 0))
                    ranges[table["displayName"]] = on_sheet(sheet, f"{start}{last}")
        return {name: address for name, address in ranges.items() if not name.startswith("_xl")}

    @cached_property
    def _common_parts(self) -> dict[str, bytes]:
        with zipfile.ZipFile(self.path) as archive:
            return {
                part: _with_plain_superscripts(archive.read(part))
                for part in archive.namelist()
                if posixpath.dirname(part) in ("", "_rels", "xl", "xl/_rels")
                and part.endswith((".xml", ".rels"))
                and part != "xl/calcChain.xml"
                and part not in self._sheet_parts.values()
            }

    @cached_property
    def _styles(self) -> dict[str, str]:
        part = "xl/styles.xml"
        codes = {each.get("numFmtId"): each.get("formatCode") for each in self._all(part, "numFmt")}
        formats = [
            codes.get(style.get("numFmtId")) or _BUILT_IN_FORMATS.get(style.get("numFmtId", ""), "")
            for style in self._all(part, "cellXfs/{*}xf")
        ]
        return {str(at): each for at, each in enumerate(formats) if shapes_text(each)}

    @cached_property
    def _sheet_parts(self) -> dict[str, str]:
        links = self._links(_BOOK)
        return {
            sheet.attrib["name"]: links.get(link, "")
            for sheet in self._all(_BOOK, "sheet")
            for key, link in sheet.attrib.items()
            if key.endswith("}id")
        }

    def _links(self, part: str) -> dict[str, str]:
        folder, name = posixpath.split(part)
        return {
            link.attrib["Id"]: posixpath.normpath(
                posixpath.join("/", folder, link.attrib["Target"])
            ).lstrip("/")
            for link in self._all(f"{folder}/_rels/{name}.rels", "Relationship")
        }

    def _all(self, part: str, tag: str) -> list[ElementTree.Element]:
        xml = self._read(part)
        return ElementTree.fromstring(xml).findall(f".//{{*}}{tag}") if xml else []

    def _read(self, part: str) -> bytes:
        with zipfile.ZipFile(self.path) as archive:
            return archive.read(part) if part in archive.namelist() else b""


def _with_plain_superscripts(xml: bytes) -> bytes:
    """Calamine drops formatting, so raised text is rewritten before it is read."""
    if b"superscript" not in xml or b"rPr" not in xml:
        return xml
    root = ElementTree.fromstring(xml)
    for string in root.iterfind(".//{*}r/.."):
        raised = string.findall("{*}r/{*}rPr/{*}vertAlign[@val='superscript']/../../{*}t")
        if raised:
            first, *others = runs = string.findall("{*}t") + string.findall("{*}r/{*}t")
            first.text = plain_text([(each.text or "", each in raised) for each in runs])
            first.set(_KEEP_SPACES, "preserve")
            for each in others:
                each.text = ""
    return bytes(ElementTree.tostring(root))
