"""The cache of fits: it saves work, it is bounded, and it is never stale."""

import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import provstat
from provstat.tables import Grid
from provstat_addin.formulas import fits
from tests.addin.harness import CellError
from tests.addin.harness.formulas import formula_for

LOTTERY = provstat.ANALYSES["lottery"]
SETTINGS = {"provider": "Provider", "score": "Score", "better": "higher"}


def patients(seed, rows=300):
    random = np.random.default_rng(seed)
    columns = {
        "Provider": random.choice(list("ABCDEF"), rows),
        "Name": "private",
        "Score": random.integers(0, 49, rows),
        "Age": random.integers(40, 90, rows),
    }
    return pd.DataFrame(columns)


def index(frame):
    return [[pytest.approx(provstat.lottery(frame, **SETTINGS).summary["lottery"], rel=1e-12)]]


def fits_made(excel, formulas):
    with mock.patch.object(fits, "analyse", wraps=fits.analyse) as analyse:
        answers = [excel.formula(text, f"{'FGHIJKLMNO'[at]}A1") for at, text in enumerate(formulas)]
    return analyse.call_count, answers


def test_ten_formulas_on_one_fit_cost_one_fit(excel):
    frame = patients(1)
    excel.write_frame("A1", frame)
    shows = ["", "summary", "providers", "notes", "verdict"] * 2
    count, answers = excel.inside(
        fits_made, [formula_for(LOTTERY, "A:D", SETTINGS, show) for show in shows]
    )
    assert (count, answers[0], answers[5]) == (1, index(frame), index(frame))


def test_only_the_columns_in_use_of_a_large_range_cross_to_python_in_full(excel):
    frame = patients(2, rows=6000)
    assert excel.formula(formula_for(LOTTERY, excel.write_frame("A1", frame), SETTINGS)) == index(
        frame
    )
    asked = "/".join(call[-1] for call in excel.crossings() if call[1] == "Blocks")
    spans = re.findall(r"([A-Z]+)(\d+):([A-Z]+)(\d+)", asked)
    long = [(left, right) for left, top, right, bottom in spans if int(bottom) - int(top) > 1000]
    assert {("A", "A"), ("C", "C")} <= set(long) and all(right != "D" for _, right in long)


@pytest.mark.parametrize("rows", [300, 6000])
def test_every_edit_changes_the_answer_and_undoing_it_brings_the_old_one_back(excel, rows):
    frame = patients(3, rows)
    excel.write_frame("A1", frame)
    first = excel.formula(formula_for(LOTTERY, "A:D", SETTINGS))
    assert first == index(frame)
    for cell, row, column, value in [
        ("C150", 148, "Score", 48 - frame.Score[148]),
        ("A160", 158, "Provider", "G"),
    ]:
        edited = frame.copy()
        edited.loc[row, column] = value
        excel.write(cell, [[edited.to_dict("list")[column][row]]])
        assert first != excel.spilled() == index(edited)
        excel.write(cell, [[frame.to_dict("list")[column][row]]])
        assert excel.spilled() == first
    excel.write(f"A{rows + 2}", [["A", "new", 0, 50]])
    assert excel.spilled() == index(
        pd.concat([frame, pd.DataFrame({"Provider": ["A"], "Score": 0})])
    )
    excel.write("C1", [["Renamed"]])
    assert excel.spilled() == [[CellError("#VALUE!")]]
    excel.write("C1", [["Score"]])
    assert isinstance(excel.spilled()[0][0], float)


def grid(*good):
    rows = [[f"P{at}", 5.0, each] for at, each in enumerate(good)]
    return Grid.from_rows([["Provider", "Poor", "Good"], *rows])


@pytest.fixture
def analyse(monkeypatch):
    monkeypatch.setattr(fits, "_recent", {})
    with mock.patch.object(fits, "analyse", wraps=fits.analyse) as counted:
        yield counted


def test_true_is_not_taken_for_one_and_a_refusal_is_remembered(analyse):
    fits.fitted(LOTTERY(), grid(9.0, 7.0, 1.0))
    for _ in range(2):
        with pytest.raises(provstat.InputError, match="TRUE"):
            fits.fitted(LOTTERY(), grid(9.0, 7.0, True))
    assert analyse.call_count == 2


@pytest.mark.parametrize(("limit", "value", "kept"), [("MOST_FITS", 2, 2), ("MOST_CELLS", 1, 1)])
def test_the_least_recently_used_fit_makes_way(analyse, monkeypatch, limit, value, kept):
    monkeypatch.setattr(fits, limit, value)
    for seed in (1, 2, 1, 3, 1):
        fits.fitted(LOTTERY(seed=seed), grid(9.0, 7.0, 1.0))
    assert len(fits._recent) == kept
    assert analyse.call_count == (3 if kept == 2 else 5)
