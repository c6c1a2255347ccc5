"""Opening whatever was given as data."""

import errno
import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from provstat.errors import InputError
from provstat.tables import limits
from provstat.tables.files.containers import COMPOUND_START, ZIP_START, zipped_text
from provstat.tables.files.delimited import text_grid
from provstat.tables.files.workbook import Workbook
from provstat.tables.grid import Grid
from provstat.tables.layout.sources import from_frame, from_grid
from provstat.tables.table import Source

_OTHER_FORMATS = {
    "a web page": rb"<(!doctype html|html|head|body|table|meta|style|div)\b|MIME-Version:",
    "an XML document": rb"<\?xml",
    "a PDF document": rb"%PDF-",
}


@dataclass(frozen=True, eq=False)
class Opened:
    content: "Workbook | Grid | pd.DataFrame"
    path: Path | None = None

    def source(self, sheet: str | None = None, header_rows: int | None = None) -> Source:
        content, kind = self.content, self.path.name if self.path else None
        if isinstance(content, Workbook):
            grid = content.data_sheet() if sheet is None else content.find(sheet)
            source = from_grid(grid, header_rows)
        elif isinstance(content, Grid):
            _refuse_unused(kind or "a range", sheet=sheet)
            source = from_grid(content, header_rows)
        else:
            _refuse_unused(kind or "a DataFrame", sheet=sheet, header_rows=header_rows)
            source = from_frame(content, first_row=1 if self.path else 0)
        if self.path is None:
            return source
        description = f"{self.path.name}, {source.description}"
        return replace(source, description=description, files=(str(self.path.resolve()),))


def open_data(data: Any) -> Opened:
    if isinstance(data, Grid | pd.DataFrame):
        return Opened(data)
    if not isinstance(data, str | PathLike):
        raise InputError(
            f"The data must be a pandas DataFrame or the path of a file, not {type(data).__name__}."
        )
    path = Path(data).expanduser()
    try:
        return Opened(_content(path), path)
    except OSError as error:
        raise InputError(_unreadable(path, error)) from error


def _content(path: Path) -> "Workbook | Grid | pd.DataFrame":
    """A file is known by how it starts, because exports often have the wrong extension."""
    limits.refuse_over(limits.FILE_BYTES, path.stat().st_size, "bytes in the file", "Split it.")
    with path.open("rb") as file:
        start = file.peek(512)[:512]  # a pipe can be read only once
        if not start:
            raise InputError(f"{path.name} is empty.")
        if start.startswith(ZIP_START) and (text := zipped_text(path)) is not None:
            return text_grid(text)
        if start.startswith((ZIP_START, COMPOUND_START)):
            return Workbook(path)
        if start.startswith(b"PAR1"):
            return _parquet_frame(path)
        _refuse_other_formats(path, start)
        return text_grid(file.read())


def _refuse_other_formats(path: Path, start: bytes) -> None:
    """Many sites export a web page under a name that ends in .xls."""
    letters = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for kind, opening in _OTHER_FORMATS.items():
        if re.match(opening, letters, re.IGNORECASE):
            raise InputError(
                f"{path.name} is {kind}, not a workbook or a CSV file. "
                "Bring its table into Excel, and save it as .xlsx."
            )


def _parquet_frame(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            limits.refuse_shape(file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().to_pandas()
    except MemoryError:
        raise
    except pa.ArrowException as error:
        raise InputError(f"{path.name} is damaged or is not a Parquet file ({error}).") from error
    return frame if any(frame.index.names) else frame.reset_index(drop=True)


def _refuse_unused(kind: str, **settings: object) -> None:
    for name, value in settings.items():
        if value is not None:
            raise InputError(f"`{name}` does not apply to {kind}. Leave it out.")


def _unreadable(path: Path, error: OSError) -> str:
    if error.errno in (errno.ENOENT, errno.EINVAL):  # Windows finds a name like *.csv invalid
        return f"There is no file '{path}'. Check the name and the folder."
    if isinstance(error, IsADirectoryError | PermissionError) and path.is_dir():
        return f"'{path}' is a folder. Name a file in it."
    return f"'{path}' could not be read ({error.strerror or error}). Close it in other programs."
