"""What an .xlsx file says beyond its cells' values: names, tables, formats and unsaved formulas.

The sheet's XML is searched rather than parsed, because a parser takes ten times as long as reading
the values does.
"""

import posixpath
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from provstat.tables import limits
from provstat.tables.grid import column_letter, column_number, on_sheet
from provstat.tables.values.cells import shapes_text

_BOOK = "xl/workbook.xml"
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_CELL = rb"<(?:\w+:)?c "
_FORMULA = re.compile(
    _CELL + rb'(?![^>]*t="str")[^>]*?\br="([A-Z]+)(\d+)"[^>]*>\s*<(?:\w+:)?f\b[^>]*'
    rb"(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v>(0?)</[\w:]+>)?\s*</(?:\w+:)?c>"
)


@dataclass(frozen=True)
class SheetXml:
    xml: bytes
    styles: dict[bytes, str]  # only those whose number format changes what a cell means
    calculated: bool  # a program that only writes formulas gives each of them the value 0

    def unsaved_formulas(self) -> list[tuple[int, int]]:
        """The row and column, from 0, of each formula that was never calculated."""
        if b"f>" not in self.xml:
            return []
        return [
            (int(row) - 1, column_number(letters.decode()) - 1)
            for letters, row, zero in _FORMULA.findall(self.xml)
            if not (zero and self.calculated)
        ]

    def formats(self, column: int, height: int) -> list[str | None] | None:
        if not self.styles:
            return None
        formats: list[str | None] = [None] * height
        cell = rb' r="%b(\d+)"[^>]*? s="(\d+)"' % column_letter(column + 1).encode()
        for row, style in re.findall(cell, self.xml):
            if int(row) <= height:
                formats[int(row) - 1] = self.styles.get(style)
        return formats

    def refuse_size(self) -> None:
        """One stray cell far from the rest makes a rectangle too big to hold."""
        last = self.xml.rfind(b'row r="')
        height = int(self.xml[last + 7 : last + 20].partition(b'"')[0]) if last >= 0 else 0
        if height * limits.COLUMNS <= limits.SHEET_CELLS:
            return
        filled = rb' r="([A-Z]+)(\d+)"[^>/]*>'
        cells = re.findall(filled, self.xml) if len(self.xml) < 20_000_000 else []
        if cells:
            height = int(cells[-1][1])
        letters = {each for each, _ in cells} or set(re.findall(rb' r="([A-Z]{2,})\d', self.xml))
        width = max((column_number(each.decode()) for each in letters), default=1)
        limits.refuse_sheet(height, width)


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

    def sheet(self, name: str) -> SheetXml:
        calculated = b'fullCalcOnLoad="1"' not in self._read(_BOOK)
        sheet = SheetXml(self._read(self._sheet_parts()[name]), self._styles(), calculated)
        sheet.refuse_size()
        return sheet

    def named_ranges(self) -> dict[str, str]:
        """The address of each defined name, and of each table without its totals row."""
        # Copying a sheet gives the copy names of its own, over which the workbook's must win.
        names = sorted(
            self._all(_BOOK, "definedName"), key=lambda x: "localSheetId" not in x.attrib
        )
        ranges = {each.attrib["name"]: each.text or "" for each in names}
        for sheet, part in self._sheet_parts().items():
            for target in self._links(part).values():
                if "/tables/" in target:
                    table = ElementTree.fromstring(self._read(target)).attrib
                    start = table["ref"].rstrip("0123456789")
                    last = int(table["ref"][len(start) :]) - int(table.get("totalsRowCount", 0))
                    ranges[table["displayName"]] = on_sheet(sheet, f"{start}{last}")
        return {name: address for name, address in ranges.items() if not name.startswith("_xl")}

    def _styles(self) -> dict[bytes, str]:
        part = "xl/styles.xml"
        codes = {each.get("numFmtId"): each.get("formatCode") for each in self._all(part, "numFmt")}
        formats = [
            codes.get(style.get("numFmtId")) or _BUILT_IN_FORMATS.get(style.get("numFmtId", ""), "")
            for style in self._all(part, "cellXfs/{*}xf")
        ]
        return {b"%d" % at: each for at, each in enumerate(formats) if shapes_text(each)}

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
