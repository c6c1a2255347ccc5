"""What every analysis gets without asking."""

import dataclasses
import inspect

import numpy as np
import pandas as pd
import pytest

import provstat
from provstat import ANALYSES, InputError
from provstat.arguments import from_entries, from_keywords, to_entries
from provstat.cli.demo import demo_result
from provstat.declaration import Role
from provstat.report.blocks import Table
from provstat.report.page_one import page_one
from provstat.results.order import lowest_first

CALL = {"provider": "id", "levels": ["Poor", "Good"]}


@pytest.fixture
def years():
    rows = [
        ["A", "Alder", 2024, 5, 15],
        ["B", "Birch", 2024, 10, 10],
        ["A", "Alder", 2025, 2, 18],
        ["B", "Birch", 2025, 16, 4],
        ["C", "Cedar", 2026, 7, 8],
        ["D", "Damson", None, 3, 3],
    ]
    return pd.DataFrame(rows, columns=["id", "name", "year", "Poor", "Good"])


def test_by_stacks_the_groups_and_gives_a_reason_for_one_that_fails(years):
    result = provstat.compqual(years, **CALL, by="year", label="name")
    by = result.tables["by"].set_index("year")
    assert by["lottery"].tolist()[:2] == pytest.approx([0.25, 0.7])
    assert "two or more providers" in by.loc["2026", "reason"]
    assert result.providers["year"].tolist() == ["2024", "2024", "2025", "2025"]
    assert result.providers["label"].tolist() == ["Alder", "Birch"] * 2
    assert all("year" in table for table in result.tables.values())
    assert len(result.excluded) == 2
    assert "could not run for '2026'" in result.verdict


def test_the_verdicts_of_a_few_groups_are_on_page_one(years):
    result = provstat.compqual(years, **CALL, by="year")
    alone = {x: provstat.compqual(years, **CALL, where={"year": x}) for x in ("2024", "2025")}
    (table,) = (each for each in page_one(result).blocks if isinstance(each, Table))
    assert table.columns[0].values == [*alone, "2026"]
    assert table.columns[1].values == [*(x.verdict for x in alone.values()), "Not analysed"]


def test_an_id_that_two_groups_use_keeps_each_groups_label(years):
    years.loc[2, "name"] = "Ash"
    result = provstat.compqual(years, **CALL, by="year", label="name")
    assert result.providers["label"].tolist() == ["Alder", "Birch", "Ash", "Birch"]


def test_where_takes_a_date(years):
    years["year"] = years["year"].map({2024: pd.Timestamp("2024"), 2025: pd.Timestamp("2025")})
    result = provstat.lottery(years, **CALL, where={"year": pd.Timestamp("2025-01-01")})
    assert result.summary["lottery"] == pytest.approx(0.7)


def test_a_mistake_that_every_group_shares_is_raised(years):
    with pytest.raises(InputError, match="Did you mean 'Good'"):
        provstat.lottery(years, provider="id", levels=["Poor", "Godo"], by="year")


def test_where_and_exclude_pick_rows_and_count_them(years):
    kept = provstat.lottery(years, **CALL, where={"YEAR": 2025})
    left = provstat.lottery(years, **CALL, exclude={"year": [2024, "2026.0", ""]})
    assert kept.summary["lottery"] == left.summary["lottery"] == pytest.approx(0.7)
    assert any(note.startswith("Kept 2 of 6 rows") for note in kept.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"name": "Adler"}}, "Did you mean 'Alder'"),
        ({"exclude": {"name": "Adler"}}, "Did you mean 'Alder'"),
        ({"where": {"name": "Alder", "year": 2026}}, "no row where"),
        ({"highlight": "Z"}, "not in 'id'"),
        ({"bootstrapp": 10}, "Did you mean 'bootstrap'"),
        ({"bootstrap": 2.5}, "a whole number"),
        ({"bootstrap": -1}, "at least 0"),
        ({"better": "up"}, "Choose from 'higher' and 'lower'"),
        ({"where": "year"}, "takes a mapping"),
        ({"weight": ["Poor", "Good"]}, "takes one value"),
    ],
)
def test_bad_settings(years, options, message):
    with pytest.raises(InputError, match=message):
        provstat.lottery(years, **CALL, **options)


def test_a_result_cannot_be_changed(years):
    result = provstat.lottery(years, **CALL, where={"year": 2024})
    table = result.providers
    table["compqual"] = 9
    assert result.providers["compqual"].max() < 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.verdict = ""


def test_entries_are_spelt_as_on_the_command_line():
    entries = [("levels", "a"), ("Levels", "b"), ("--chance-test", 99.0), ("pool", "Yes")]
    entries += [("where", "x==1+1"), ("where", "x=2"), ("missing", "y="), ("better", "LOWER")]
    settings = from_entries(ANALYSES["lottery"], entries)
    assert (settings.levels, settings.chance_test, settings.pool) == (["a", "b"], 99, True)
    assert (settings.where, settings.missing) == ({"x": ["=1+1", "2"]}, {"y": []})
    assert from_entries(ANALYSES["lottery"], to_entries(settings)) == settings


@pytest.mark.parametrize("name", ANALYSES)
def test_each_declaration_is_whole(name):
    analysis, function = ANALYSES[name], getattr(provstat, name)
    parameters, example = analysis.parameters(), analysis.example()
    assert list(inspect.signature(function).parameters) == ["data", *parameters]
    assert all(isinstance(parameters[role].kind, Role) for role in analysis.about.formula)
    assert all(each.help.endswith(".") and len(each.help) < 255 for each in parameters.values())
    settings = from_keywords(analysis, example.settings)
    assert from_entries(analysis, to_entries(settings)) == settings

    result = function(example.data, **example.settings)
    assert analysis.about.shows in {**result.summary, **result.tables}
    assert result.providers.index.name == "provider"
    assert result.answer in " ".join(repr(result).split())
    shuffled = function(example.data.sample(frac=1, random_state=1), **example.settings)
    assert shuffled.summary == pytest.approx(result.summary, rel=1e-6, nan_ok=True)


def test_every_provider_that_is_lost_is_named():
    data = pd.DataFrame({"id": [f"P{n:02}" for n in range(30)], "Poor": 1, "Good": range(30)})
    data["Good"] = data["Good"].where(data.index < 10)
    lost = provstat.lottery(data, **CALL).tables["providers_left_out"]
    assert list(lost.index) == list(data["id"][10:])
    assert set(lost["reason"]) == {"No value in 'Good' (blank)"}


@pytest.mark.parametrize("name", ANALYSES)
def test_no_figure_shares_a_tables_name_so_that_a_formula_can_show_either(name):
    result = demo_result(ANALYSES[name])
    assert not set(result.summary) & set(result.tables)


def test_groups_are_called_by_their_names_and_keep_their_codes(years):
    years["year name"] = years["year"].map({2024: "First", 2025: "Second", 2026: "Third"})
    result = provstat.compqual(years, **CALL, by="year")
    assert [group.name for group in result.groups] == ["First", "Second", "Third"]
    assert set(result.comparisons["year"]) == {"2024", "2025"}


@pytest.mark.parametrize(("gaps", "said"), [(1, False), (4, True)])
def test_the_verdict_says_when_a_tenth_of_the_providers_were_left_out(gaps, said):
    frame = pd.DataFrame({"id": range(20), "events": [None] * gaps + [5] * (20 - gaps), "n": 50})
    verdict = provstat.funnel(frame, provider="id", events="events", total="n").verdict
    assert (f"leaves out {gaps} of 20 providers" in verdict) == said


def test_providers_are_ordered_by_value_and_then_by_id():
    values = np.array([0.3, np.nan, 0.1 + 0.2, -1, 0.3, 2])
    assert lowest_first(values, list("cabzde")).tolist() == [3, 2, 0, 4, 5]
