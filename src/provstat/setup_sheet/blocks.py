"""The block of cells round a cell, found as Excel finds a current region."""

from dataclasses import dataclass, replace

from provstat.tables.grid import Grid, Row, column_letter
from provstat.tables.values.cells import is_number

_GAP_LOOKED_ACROSS = 10  # empty rows


@dataclass(frozen=True, slots=True)
class Area:
    """Inclusive row and column numbers of a sheet."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, grid: Grid) -> "Area":
        return cls(grid.top, grid.left, grid.top + grid.height - 1, grid.left + grid.width - 1)

    @property
    def is_one_cell(self) -> bool:
        return (self.top, self.left) == (self.bottom, self.right)

    @property
    def corner(self) -> str:
        return f"{column_letter(self.left)}{self.top}"

    @property
    def address(self) -> str:
        return f"{self.corner}:{column_letter(self.right)}{self.bottom}"

    def within(self, sheet: Grid) -> Grid:
        return sheet.part(self.top, self.left, self.bottom, self.right)


def block_round(sheet: Grid, row: int, column: int) -> Area:
    """`sheet` starts at A1. Few cells are read, because those of a live sheet are slow to fetch."""
    area, before = Area(row, column, row, column), None
    while area != before:
        before = area
        while _holds_anything(sheet, replace(area, left=area.left - 1, right=area.left - 1)):
            area = replace(area, left=area.left - 1)
        while _holds_anything(sheet, replace(area, left=area.right + 1, right=area.right + 1)):
            area = replace(area, right=area.right + 1)
        area = replace(area, top=_last_row(sheet, area, -1), bottom=_last_row(sheet, area, 1))
    return area


def data_below(sheet: Grid, area: Area) -> int | None:
    """The number of the next filled row beneath the area, if it looks like more of the same."""
    rows = replace(area, top=area.bottom, bottom=area.bottom + _GAP_LOOKED_ACROSS + 1)
    last, *below = rows.within(sheet).rows() or [[]]
    for number, row in enumerate(below, area.bottom + 1):
        if filled := sum(map(_filled, row)):
            numbers = [
                is_number(cell) for cell, over in zip(row, last, strict=True) if is_number(over)
            ]
            alike = any(numbers) if numbers else 2 * filled > len(row)
            return number if alike else None
    return None


def _holds_anything(sheet: Grid, strip: Area) -> bool:
    """Whether a strip of one column is filled, or a cell that touches its ends."""
    if not 1 <= strip.left <= sheet.width:
        return False
    if any(_filled(row[strip.left - 1]) for row in sheet.rows(strip.top - 1, strip.top)):
        return True
    cells = sheet.read_column(strip.left - 1)
    return any(map(_filled, cells[max(strip.top - 2, 0) : strip.bottom + 1]))


def _last_row(sheet: Grid, area: Area, step: int) -> int:
    first_column: Row = sheet.read_column(area.left - 1) if area.left <= sheet.width else []
    row = (area.bottom if step > 0 else area.top) + step
    if step > 0 and all(first_column[row - 1 :]):  # the usual case, on a sheet that may be long
        return max(len(first_column), area.bottom)
    while 1 <= row <= len(first_column) and (
        _filled(first_column[row - 1])
        or any(map(_filled, sheet.rows(row - 1, row)[0][area.left - 1 : area.right]))
    ):
        row += step
    return row - step


def _filled(cell: object) -> bool:
    return cell is not None and cell != ""
