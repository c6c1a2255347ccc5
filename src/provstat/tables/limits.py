"""Sizes well above real use. Past them a quick refusal is kinder than running out of memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from provstat.errors import InputError
from provstat.tables.grid import column_letter

ROWS = 50_000_000
COLUMNS = 16_384
CELLS = 500_000_000
FILE_BYTES = 4_000_000_000
UNPACKED_BYTES = 2_000_000_000
SHEET_CELLS = 50_000_000
SPARSE_SHEET_CELLS = 5_000_000  # where under 1% of them hold anything
PROVIDERS = 1_000_000
BY_GROUPS = 10_000
CATEGORIES = 500
DESIGN_CELLS = 250_000_000


@contextmanager
def within_memory() -> Iterator[None]:
    """A table within the limits can still be too much for a small machine."""
    try:
        yield
    except MemoryError:
        raise InputError(
            "There is not enough memory for this table. Keep only the rows and columns that are "
            "needed, or close other programs."
        ) from None


def refuse_shape(height: int, width: int) -> None:
    fewer_columns = "Keep only the columns that are needed."
    refuse_over(ROWS, height, "rows", "Split the table.")
    refuse_over(COLUMNS, width, "columns", fewer_columns)
    refuse_over(CELLS, height * width, f"cells in {width:,} columns", fewer_columns)


def refuse_sheet(height: int, width: int, filled: int | None = None) -> None:
    sparse = filled is not None and 100 * filled < height * width
    what = f"cells between A1 and {column_letter(width)}{height}"
    remedy = "Delete any stray cells far from the table, or save it as CSV."
    refuse_over(SPARSE_SHEET_CELLS if sparse else SHEET_CELLS, height * width, what, remedy)


def refuse_over(limit: int, size: int, what: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"There are {size:,} {what}, and the limit is {limit:,}. {remedy}")
