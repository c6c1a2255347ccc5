"""A run as JSON."""

import math
from typing import Any

from provstat.report.values import Plain, columns_of
from provstat.results.exhibits import Exhibit
from provstat.results.findings import Run


def as_records(result: Run) -> dict[str, Any]:
    """JSON has no NaN or infinity, so both become null."""
    return {
        "verdict": result.verdict,
        "summary": {name: _finite(each.value) for name, each in result.figures.items()},
        "tables": {name: _rows(each) for name, each in result.every_exhibit().items()},
        "notes": result.notes,
    }


def _rows(exhibit: Exhibit) -> list[dict[str, Plain]]:
    columns = columns_of(exhibit)
    names = [column.name for column in columns]
    rows = zip(*(map(_finite, column.values) for column in columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _finite(value: Plain) -> Plain:
    return None if isinstance(value, float) and not math.isfinite(value) else value
