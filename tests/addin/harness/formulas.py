"""Writing a formula from an analysis's settings, and checking what it gives."""

import math

import pandas as pd
import pytest

from provstat.arguments import from_keywords, to_entries
from provstat_addin.formulas.wrappers import formula_name
from tests.addin.harness import CellError


def formula_for(analysis, data, settings, show=""):
    """The formula as a user would type it: roles by position, and the rest as an array."""
    entries = to_entries(from_keywords(analysis, settings))
    positional = analysis.about.formula
    roles = [_array([[value for name, value in entries if name == role]]) for role in positional]
    options = _array([entry for entry in entries if entry[0] not in positional])
    arguments = [data, *roles, show and _constant(show), options]
    return f"={formula_name(analysis)}({','.join(arguments)})"


def assert_same_table(rows, frame):
    assert rows[0] == [str(name) for name in frame.columns]
    for row, expected in zip(rows[1:], frame.to_numpy(object).tolist(), strict=True):
        assert row == [_as_shown(cell) for cell in expected]


def _as_shown(cell):
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return CellError("#NUM!") if math.isinf(cell) else pytest.approx(cell, rel=1e-9, abs=1e-12)
    return cell[:254] + "…" if isinstance(cell, str) and len(cell) > 255 else cell


def _array(rows):
    text = ";".join(",".join(map(_constant, row)) for row in rows)
    return text and f"{{{text}}}"


def _constant(value):
    return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else str(value).upper()
