"""Comparisons come back the same from a result, a report, its JSON and its CSV."""

import json
from functools import cache

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import provstat
from provstat import InputError
from provstat.inputs.results import ResultsAnalysis
from provstat.inputs.results.reading import read_results, results_table
from provstat.report.records import as_records
from provstat.results.comparisons import comparisons_exhibit
from provstat.tables import read_table

COUNTS = {"provider": "id", "events": "Deaths", "total": "of"}


class Taker(ResultsAnalysis):
    run = example = None


def frame():
    return pd.DataFrame({"id": ["001", "002", "003", "004"], "Deaths": [5, 50, 22, 20], "of": 100})


@cache
def funnel():
    return provstat.funnel(frame(), **COUNTS, better="lower", tables="comparisons")


def read(data, **settings):
    table = results_table(Taker(**settings), data)
    return read_results(read_table(data, provider="provider") if table is None else table)


def same(found, result):
    assert_frame_equal(comparisons_exhibit(found).frame, result.comparisons, check_dtype=False)


@pytest.mark.parametrize("name", ["compqual", "wrscost", "composite", "midrange"])
def test_a_result_is_read_back_whole(name):
    example = provstat.ANALYSES[name].example()
    result = getattr(provstat, name)(example.data, **example.settings)
    found = read(result)
    columns = result.comparisons.columns.drop("name")
    assert_frame_equal(comparisons_exhibit(found).frame[columns], result.comparisons[columns])
    assert [x.quantity for x in found] == [x.quantity for x in result.measures]


def test_saved_results_are_read_back(tmp_path):
    funnel().to_excel(tmp_path / "a.xlsx")
    funnel().comparisons.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "a.json").write_text(json.dumps(as_records(funnel())))
    for name in ("a.xlsx", "a.csv", "a.json"):
        same(read(tmp_path / name), funnel())
    assert read(tmp_path / "a.xlsx")[0].quantity.meaning == "share"
    both = read(tmp_path / "a.xlsx", results=[funnel()])
    assert [x.measure for x in both] == ["Deaths / of (a)", "Deaths / of (Funnel plot)"]


def test_a_report_without_comparisons_says_how_to_save_them(tmp_path):
    provstat.funnel(frame(), **COUNTS).to_excel(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="`tables` set to comparisons"):
        read(tmp_path / "a.xlsx")


def test_years_are_measures_but_peer_groups_are_not():
    years = pd.concat([frame().assign(Year=x) for x in (2023, 2024)])
    found = read(provstat.funnel(years, **COUNTS, by="Year"))
    assert [x.measure for x in found] == ["Deaths / of, 2023", "Deaths / of, 2024"]
    (one,) = read(provstat.funnel(frame().assign(Kind=list("aabb")), **COUNTS, by="Kind"))
    assert one.benchmark == pytest.approx([0.275, 0.275, 0.21, 0.21])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("verdict", "good", "other words"),
        ("better", "higher", "one direction"),
        ("low", "1o", "1o"),
    ],
)
def test_an_edited_sheet_is_checked(column, value, message):
    table = funnel().comparisons.astype(object)
    table.loc[2, column] = value
    with pytest.raises(InputError, match=message):
        read(table)
