"""The zip archives and compound files that hold workbooks and text, and why one will not open."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import python_calamine as calamine

from provstat.errors import InputError, listing
from provstat.tables import limits

ZIP_START, COMPOUND_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGE = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ExpatError,
    ParseError,
    LookupError,
    OverflowError,
    RuntimeError,
    ValueError,
)


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        if isinstance(error, calamine.PasswordError) or _is_encrypted(path):
            raise _protected(path) from error
        raise InputError(
            f"{path.name} is damaged or is not a workbook ({error}). "
            "Open it in a spreadsheet program and save a new copy."
        ) from error


def refuse_oversized(path: Path, kind: str) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        what = f"bytes in the unpacked {kind}"
        limits.refuse_over(limits.UNPACKED_BYTES, size, what, "Save the table as a CSV file.")


def zipped_text(path: Path) -> bytes | None:
    """The one text table in a zip archive, or None if the archive is itself a workbook."""
    with explaining_damage(path), zipfile.ZipFile(path) as archive:
        if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            return None
        refuse_oversized(path, "archive")
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
        ]
        # Beside a CSV file, a .txt file is taken for its notes.
        tables = _ending(names, ".csv", ".tsv") or _ending(names, ".txt")
        if len(tables) != 1 or _ending(names, ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"):
            raise InputError(
                f"{path.name} is a zip archive of {listing(names) or 'nothing'}. "
                "Unzip it, and name the file that holds the table."
            )
        if archive.getinfo(tables[0]).flag_bits & 1:
            raise _protected(path)
        return archive.read(tables[0])


def _ending(names: list[str], *suffixes: str) -> list[str]:
    return [name for name in names if name.lower().endswith(suffixes)]


def _protected(path: Path) -> InputError:
    return InputError(f"{path.name} is protected by a password. Save a copy without one.")


def _is_encrypted(path: Path) -> bool:
    """Calamine tells a password from damage only when a file's extension gives its format."""
    if "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
        return True
    if path.suffix.lower() not in (".xls", ".ods"):
        return False
    try:
        calamine.CalamineWorkbook.from_path(path).close()
    except calamine.CalamineError as error:
        return isinstance(error, calamine.PasswordError)
    return False
