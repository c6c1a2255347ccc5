"""What a setup last wrote, so that a re-run replaces those sheets and no others."""

import hashlib
import json
from dataclasses import asdict, dataclass, field

from provstat.tables.grid import Grid
from provstat.tables.values.cells import is_number


@dataclass(frozen=True, slots=True)
class Record:
    """`sheets` gives, for each part of the report, its sheet's name and fingerprint."""

    setup: str = ""  # the setup sheet's name at the time, by which a copy of it is known
    sheets: dict[str, tuple[str, str]] = field(default_factory=dict)

    @classmethod
    def from_text(cls, text: str) -> "Record":
        """A record that has been typed over claims nothing."""
        try:
            stored = json.loads(text)
            sheets = stored["sheets"].items()
            return cls(stored["setup"], {part: (str(a), str(b)) for part, (a, b) in sheets})
        except (ValueError, LookupError, TypeError, AttributeError):
            return cls()

    def text(self) -> str:
        return json.dumps(asdict(self))


def fingerprint(sheet: Grid, drawings: int) -> str:
    """Changes when a cell is written on or a drawing is added, but not on sorting or filtering."""
    rows = (
        [
            (column, f"{cell:.12g}" if is_number(cell) else cell)
            for column, cell in enumerate(row, sheet.left)
            if cell is not None
        ]
        for row in sheet.rows()
    )
    lines = sorted(ascii(row) for row in rows if row)
    return hashlib.sha256("".join([str(drawings), *lines]).encode()).hexdigest()[:16]
