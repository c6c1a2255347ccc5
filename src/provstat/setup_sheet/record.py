"""What a setup last wrote, so that a re-run replaces those sheets and no others."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from xlsxwriter.utility import xl_cell_to_rowcol

from provstat.report.book import Sheet
from provstat.report.xlsx import format_key
from provstat.setup_sheet.blocks import Area
from provstat.setup_sheet.reading import is_setup, record_cell
from provstat.tables.grid import Grid, Row
from provstat.tables.values.cells import is_number

_NUMBERED = ("format", "priority")  # the parts of a conditional format that its workbook decides


@dataclass(frozen=True, slots=True)
class Record:
    """`sheets` gives, for each part of the report, its sheet's name and fingerprint.

    `styles` gives the `column_styles` of each part that is a table.
    """

    setup: str = ""  # the setup sheet's name at the time, by which a copy of it is known
    sheets: dict[str, tuple[str, str]] = field(default_factory=dict)
    styles: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def from_text(cls, text: str) -> "Record":
        """A record that has been typed over claims nothing."""
        try:
            stored = json.loads(text)
            sheets = {part: (str(a), str(b)) for part, (a, b) in stored["sheets"].items()}
            styles = {part: list(each) for part, each in stored.get("styles", {}).items()}
            return cls(stored["setup"], sheets, styles)
        except (ValueError, LookupError, TypeError, AttributeError):
            return cls()

    def text(self) -> str:
        return json.dumps(asdict(self))


def setup_records(sheets: Mapping[str, Grid]) -> dict[str, Record]:
    """The record of each of these sheets that is a setup sheet."""
    setups = {name: grid for name, grid in sheets.items() if is_setup(grid)}
    return {name: Record.from_text(record_cell(grid).text) for name, grid in setups.items()}


def fingerprint(sheet: Grid, drawings: int) -> str:
    """Changes when a cell is written on or a drawing is added, but not on sorting or filtering."""
    columns = zip(*sheet.rows(), strict=True)
    entries = (_entries(column, cells) for column, cells in enumerate(columns, sheet.left))
    rows = (", ".join(filter(None, row)) for row in zip(*entries, strict=True))
    lines = sorted(f"[{row}]" for row in rows if row)
    return hashlib.sha256("".join([str(drawings), *lines]).encode()).hexdigest()[:16]


def _entries(column: int, cells: Row) -> list[str]:
    """Users' workbooks hold digests of this very text, so it must not change."""
    return [
        "" if x is None else f"({column}, '{x:.12g}')" if is_number(x) else f"({column}, {x!a})"
        for x in cells
    ]


def drawing_count(sheet: Sheet) -> int:
    return len(sheet.charts) + len(sheet.images)


def table_area(sheet: Sheet) -> Area | None:
    """A sheet's table, from its header down, is what its filter covers."""
    if not sheet.autofilter_ref:
        return None
    corners = sheet.autofilter_ref.split(":")
    return Area(*(place + 1 for at in (0, -1) for place in xl_cell_to_rowcol(corners[at])))


def column_styles(sheet: Sheet) -> list[str]:
    """A digest of each column's header and look, or "" where the look varies from row to row.

    While a column's digest stays the same, a re-run can leave it as the user has formatted it.
    """
    if not (area := table_area(sheet)):
        return []
    rules = [
        (re.sub(r"\d+", "", cells), [x for x in rule.items() if x[0] not in _NUMBERED])
        for cells, each in sheet.cond_formats.items()
        for rule in each
    ]
    styles = []
    for column in range(area.right):
        looks = {format_key(x) for x in set(sheet.formats[column][area.top : area.bottom])}
        title = sheet.values[column][area.top - 1] or None
        digest = hashlib.sha256(repr([title, looks, rules]).encode()).hexdigest()[:6]
        styles.append(digest if len(looks) == 1 else "")
    return styles
