"""Files, frames and ranges → typed columns, with every exclusion recorded."""

from provstat.tables.description import Profile, describe
from provstat.tables.files.workbook import sheet_grids
from provstat.tables.grid import Grid, column_letter
from provstat.tables.reading import read_table, read_tables
from provstat.tables.table import Table
from provstat.tables.values.labels import Labels

__all__ = [
    "Grid",
    "Labels",
    "Profile",
    "Table",
    "column_letter",
    "describe",
    "read_table",
    "read_tables",
    "sheet_grids",
]
