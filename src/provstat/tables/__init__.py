"""Files, frames and ranges → typed columns, with every exclusion recorded."""

from provstat.tables.description import Profile, describe
from provstat.tables.design import Design, design_matrix, refuse_collinear
from provstat.tables.files.workbook import sheet_grids
from provstat.tables.grid import Grid, column_letter
from provstat.tables.reading import read_table, read_tables
from provstat.tables.repeats import refuse_repeats
from provstat.tables.table import Table
from provstat.tables.totals import drop_labelled_totals, drop_named_totals, drop_totals
from provstat.tables.values.labels import Labels

__all__ = [
    "Design",
    "Grid",
    "Labels",
    "Profile",
    "Table",
    "column_letter",
    "describe",
    "design_matrix",
    "drop_labelled_totals",
    "drop_named_totals",
    "drop_totals",
    "read_table",
    "read_tables",
    "refuse_collinear",
    "refuse_repeats",
    "sheet_grids",
]
