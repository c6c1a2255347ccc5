"""Every analysis reads the same awkward tables alike, and gives the same kind of answer.

The tables are made from each analysis's example and declared roles, so a new one is covered.
"""

import doctest
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import provstat
from provstat import ANALYSES, InputError
from provstat.arguments import from_keywords
from provstat.declaration import Role
from provstat.inputs.roles import Roles
from provstat.showing import table_names
from provstat.tables import read_table

COLUMNS = ["provider", "name", "measure", "estimate", "low", "high", "benchmark", "size", "rank"]
COLUMNS += ["better", "verdict", "reason", "shrunken", "cost", "expected_cost", "imputation_error"]
RELEASED = json.loads((Path(__file__).parent / "released_names.json").read_text())


def having(means):
    """The analyses with a role of their own that has this meaning."""
    return [name for name in ANALYSES if roles_meaning(name, means)]


def roles_meaning(name, means):
    parameters = ANALYSES[name].parameters().values()
    own = [each for each in parameters if isinstance(each.kind, Role) and not each.common]
    return [each.name for each in own if each.kind.means == means]


@cache
def example(name):
    found = ANALYSES[name].example()
    return found.data, {x: y for x, y in found.settings.items() if x != "highlight"}


def run(name, data, **changes):
    result = getattr(provstat, name)(data, **(example(name)[1] | changes))
    rows = result.rows
    assert rows.source == rows.header + rows.used + rows.filtered_out + rows.left_out
    assert rows.left_out == len(result.excluded)
    assert set(result.exhibits) <= set(table_names(ANALYSES[name]))
    return result


@cache
def clean(name):
    return run(name, example(name)[0])


def same_answer(found, expected):
    columns = ["measure", "estimate", "low", "high", "size", "verdict"]
    first, second = (x.comparisons[columns].sort_values(columns) for x in (found, expected))
    assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True), rtol=1e-6)


def roles_of(name):
    data, settings = example(name)
    return Roles.of(from_keywords(ANALYSES[name], settings), read_table(data))


def with_total(name, called):
    """The example, with a row in each stratum that sums its counts and averages the rest."""
    data, roles = example(name)[0], roles_of(name)
    rules = dict.fromkeys(data, "first") | dict.fromkeys(data.select_dtypes("number"), "mean")
    rules |= dict.fromkeys(roles.counts, "sum") | dict.fromkeys(roles.strata, "first")
    strata = [data[each] for each in roles.strata] or np.zeros(len(data))
    total = data.groupby(strata).agg(rules)
    total[[roles.provider, *roles.names]] = called
    return pd.concat([data, total], ignore_index=True), len(total)


@pytest.mark.parametrize("name", ANALYSES)
def test_comparisons_are_valid(name):
    table = clean(name).comparisons
    assert [each for each in table if each not in example(name)[1].get("by", [])] == COLUMNS
    assert len(table)
    assert not table.duplicated([*table.columns[: table.columns.get_loc("estimate")]]).any()
    directed, unknown = table["better"] != "", table["verdict"] == "unknown"
    assert set(table["better"]) <= {"higher", "lower", ""}
    assert set(table["verdict"][directed]) <= {"better", "worse", "similar", "unknown"}
    assert set(table["verdict"][~directed]) <= {"higher", "lower", "similar", "unknown"}
    assert (table["reason"][unknown] != "").all()
    assert not ((table["low"] > table["estimate"]) | (table["high"] < table["estimate"])).any()
    upward = {"better": "higher", "worse": "lower"}
    above = (table["verdict"].map(upward) == table["better"]) | (table["verdict"] == "higher")
    flagged = table[~table["verdict"].isin(["similar", "unknown"])]
    assert ((flagged["estimate"] > flagged["benchmark"]) == above[flagged.index]).all()


@pytest.mark.parametrize("name", ANALYSES)
def test_a_total_is_left_out_of_a_file_whose_rows_are_all_accounted_for(name, tmp_path):
    data, totals = with_total(name, "National average")
    text = f"Synthetic data\n\n{data.to_csv(index=False)}\nSource: made up for this test\n"
    (tmp_path / "data.csv").write_text(text, newline="")
    result = run(name, tmp_path / "data.csv")
    same_answer(result, clean(name))
    assert result.rows.source == len(text.splitlines())
    assert result.rows.left_out == clean(name).rows.left_out + totals + 4


@pytest.mark.parametrize("name", ANALYSES)
def test_keep_makes_a_provider_of_any_name(name):
    data, provider = example(name)[0], roles_of(name).provider
    first = clean(name).comparisons["provider"].iloc[0]
    renamed = data.assign(**{provider: data[provider].astype(str).replace(first, "Total")})
    result = run(name, renamed, keep={provider: "Total"})
    assert "Total" in set(result.comparisons["provider"])
    assert result.rows.used == clean(name).rows.used


@pytest.mark.parametrize("name", ANALYSES)
def test_ids_split_by_lost_zeros_are_not_two_providers(name):
    data, roles = example(name)[0], roles_of(name)
    numbers = pd.factorize(data[roles.provider], sort=True)[0] + 1
    split = data.assign(**{roles.provider: [f"{each:06}" for each in numbers]})
    split = pd.concat([split, split[:1].assign(**{roles.provider: str(numbers[0])})])
    unnamed = split.drop(columns=roles.names).reset_index(drop=True)
    with pytest.raises(InputError, match="leading zeros"):
        run(name, unnamed, label=None)


@pytest.mark.parametrize("name", having("error"))
def test_an_error_beside_a_percentage_may_be_in_points(name):
    rng = np.random.default_rng(1)
    points = (rng.normal(72, 4, (30, 1)) + rng.normal(0, 2, (30, 2))).round(1)
    frame = pd.DataFrame({"id": range(30), "a": points[:, 0], "b": points[:, 1], "se": 2.1})
    parameters = ANALYSES[name].parameters()
    settings = {"provider": "id", roles_meaning(name, "error")[0]: "se"}
    if "estimate" in parameters:
        settings["estimate"] = "a"
    else:
        settings[roles_meaning(name, "measure")[0]] = ["a", "b"]
    if "period" in parameters and parameters["period"].required:
        frame, settings["period"] = (
            frame.assign(id=frame["id"] // 2, year=[2023, 2024] * 15),
            "year",
        )
    frame[["a", "b"]] = frame[["a", "b"]].map("{}%".format)
    found, expected = (
        getattr(provstat, name)(frame.assign(se=x), **settings) for x in (2.1, "2.1%")
    )
    same_answer(found, expected)


@pytest.mark.parametrize("name", ANALYSES)
def test_groups_come_in_order_of_time(name):
    data = example(name)[0]
    stacked = pd.concat([data.assign(When=x) for x in ("Q1 24", "Q4 23")], ignore_index=True)
    result = run(name, stacked, by="When")
    assert result.comparisons["When"].unique().tolist() == ["Q4 23", "Q1 24"]
    assert result.rows.used == 2 * clean(name).rows.used


@pytest.mark.parametrize("name", having("covariate"))
def test_coded_covariates_are_categories(name):
    data = example(name)[0]
    role = roles_meaning(name, "covariate")[0]
    changes = {role: ["DRG"]} | {
        each: None
        for each in ("squares", "provider_means", "per", "standard")
        if each in example(name)[1]
    }
    if "respondents" in ANALYSES[name].parameters():  # its covariates need a row per person
        data = data.loc[data.index.repeat(12)].reset_index(drop=True)
        numbers = data.select_dtypes("number").columns
        data[numbers] += np.random.default_rng(2).normal(0, 1, (len(data), len(numbers)))
        changes |= dict.fromkeys(["totals", "standard_errors", "not_reported", "penalty"])
    codes = np.random.default_rng(1).choice([301, 313, 470], len(data))
    found = run(name, data.assign(DRG=codes), **changes)
    same_answer(found, run(name, data.assign(DRG=[f"DRG {x}" for x in codes]), **changes))


@pytest.mark.parametrize("name", ANALYSES)
def test_the_report_states_the_header_taken_for_each_role(name):
    provider = roles_of(name).provider
    data = example(name)[0].rename(columns={provider: f"{provider} (as published)"})
    result = run(name, data, provider=f"{provider} (as")
    assert ("provider", f"{provider} (as published)") in result.provenance


@pytest.mark.parametrize("name", RELEASED)
def test_every_released_name_is_still_given(name):
    analysis, names, result = ANALYSES[name], RELEASED[name], clean(name)
    if name == "composite":  # the released example left the factor analysis to name the groups
        data = example(name)[0]
        result = run(name, data, measures=list(data)[2:], composites={}, overall={})
    assert set(names["settings"]) <= set(analysis.parameters())
    assert list(analysis.about.formula) == names["formula"]
    assert set(names["summary"]) <= set(result.summary)
    for table, columns in names["tables"].items():
        assert set(columns) <= set(result.exhibits[table].flat()), table


@pytest.mark.parametrize("name", ANALYSES)
def test_the_example_in_the_help_runs(name):
    test = doctest.DocTestParser().get_doctest(getattr(provstat, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed


@pytest.mark.parametrize("name", ANALYSES)
def test_the_answer_that_is_known_by_hand(name):
    known = ANALYSES[name].known_answer()
    result = getattr(provstat, name)(known.example.data, **known.example.settings)
    assert round(result.summary[known.figure], 2) == known.value
