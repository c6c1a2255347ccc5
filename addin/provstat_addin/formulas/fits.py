"""Recent fits, so that many formulas on one table cost one fit.

A fit is used again only after every cell that it read has been read again and found unchanged.
Nothing relies on Excel to say when a cell has been edited.
"""

import hashlib
import pickle
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from provstat import InputError, Result
from provstat.declaration import Analysis
from provstat.pipeline import analyse
from provstat.tables import Grid
from provstat_addin.excel import let_go
from provstat_addin.ranges import LiveGrid

MOST_FITS = 32
MOST_CELLS = 5_000_000  # in the tables of all the fits that are kept

_READERS = ("read_rows", "read_column", "read_format")
_Read = tuple[str, tuple[int, ...]]  # one of the readers, and its arguments


@dataclass(frozen=True, slots=True)
class _Fit:
    outcome: Result | str  # text explains a refusal, which can take as long to reach as a result
    digests: dict[_Read, bytes]
    cells: int

    def holds_for(self, grid: Grid) -> bool:
        if isinstance(grid, LiveGrid):
            grid.read_ahead(where for _, where in self.digests)
        return all(
            _digest(getattr(grid, reader)(*where)) == digest
            for (reader, where), digest in self.digests.items()
        )


_recent: dict[object, _Fit] = {}  # the least recently used first


def fitted(settings: Analysis, grid: Grid) -> Result:
    key = repr(settings), grid.sheet, grid.top, grid.left, grid.height, grid.width
    fit = _recent.pop(key, None)
    if fit is None or not fit.holds_for(grid):
        fit = _fit(settings, grid)
        if isinstance(grid, LiveGrid):
            let_go()
    _recent[key] = fit
    while len(_recent) > 1 and _too_many():
        del _recent[next(iter(_recent))]
    if isinstance(fit.outcome, str):
        raise InputError(fit.outcome)
    return fit.outcome


def _too_many() -> bool:
    return len(_recent) > MOST_FITS or sum(fit.cells for fit in _recent.values()) > MOST_CELLS


def _fit(settings: Analysis, grid: Grid) -> _Fit:
    digests: dict[_Read, bytes] = {}

    def read(reader: str, *where: int) -> Any:
        cells = getattr(grid, reader)(*where)
        digests[reader, where] = _digest(cells)
        return cells

    watched: dict[str, Any] = {
        name: partial(read, name) for name in _READERS if getattr(grid, name)
    }
    try:
        result = analyse(settings, replace(grid, **watched))
    except InputError as refusal:
        return _Fit(str(refusal), digests, 0)
    frames = [result.excluded, *(exhibit.frame for exhibit in result.exhibits.values())]
    return _Fit(replace(result, charts=()), digests, sum(frame.size for frame in frames))


def _digest(cells: object) -> bytes:
    """Unlike ==, this tells TRUE from 1."""
    return hashlib.sha256(pickle.dumps(cells)).digest()
