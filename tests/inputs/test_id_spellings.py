"""Ids that differ only in case. The costs are synthetic."""

import numpy as np
import pandas as pd
import pytest

import provstat
from provstat import InputError

HABIT = ["a1", "A1", "b1", "B1", "c1", "C1"] * 12
APART = {"Id": ["a1", "A1"]}


def run(ids, settings=None, **columns):
    costs = np.random.default_rng(0).lognormal(5, 1, len(ids))
    frame = pd.DataFrame({"Id": ids, "Cost": costs, **columns})
    return provstat.wrscost(frame, provider="Id", cost="Cost", **settings or {})


def remark(result):
    (found,) = [each for each in result.remarks if "case" in each.text and "'Id'" in each.text]
    return found


@pytest.mark.parametrize(
    "ids", [["a1", "A1", "b1", "c1"] * 15, ["aB3x", "ab3x", "kQ9z", "Zx8Y", "m2Rt"] * 12]
)
def test_codes_that_case_may_tell_apart_are_asked_about(ids):
    with pytest.raises(InputError, match="differ only in case") as refusal:
        run(ids)
    assert all(f"'Id={each}'" in str(refusal.value) for each in ids[:2])
    assert len(run(ids, {"keep": {"Id": ids[:2]}}).providers) == len(set(ids))


@pytest.mark.parametrize("ids", [HABIT, ["a1", "A1"] * 2 + ["b1", "c1"] * 30])
def test_codes_merged_by_the_rule_alone_are_on_page_one_and_keep_overrules_it(ids):
    merged, apart = run(ids), run(ids, {"keep": APART})
    assert (len(merged.providers), remark(merged).weight) == (3, "caution")
    assert "'A1' and 'a1'" in remark(merged).text
    assert len(apart.providers) == len(set(ids))
    assert "kept apart" in remark(apart).text


def test_names_settle_it():
    agreeing = run(HABIT, Name=[f"Dr {each.upper()}" for each in HABIT])
    assert (len(agreeing.providers), remark(agreeing).weight) == (3, "detail")
    some = ["a1", "A1", "b1", "c1"] * 15
    assert len(run(some, Name=[f"Dr {each.upper()}" for each in some]).providers) == 3
    with pytest.raises(InputError, match="differ only in case"):
        run(HABIT, Name=["Ash", "Beech", "Cedar", "Elm", "Fir", "Oak"] * 12)


def test_the_names_of_patients_prove_nothing():
    names = {"Patient name": [f"P{at}" for at in range(len(HABIT))]}
    assert len(run(HABIT, **names).providers) == 3
    with pytest.raises(InputError, match="leading zeros"):
        run(["01", "1", "02", "2", "03", "3"] * 12, **names)


def test_words_in_two_cases_are_a_detail():
    assert remark(run(["Leeds", "LEEDS", "York", "Hull"] * 15)).weight == "detail"


def test_filters_and_joins_follow_keep():
    assert run(HABIT, {"keep": APART, "exclude": {"Id": "a1"}}).rows.filtered_out == 12
    names = pd.DataFrame({"Id": HABIT[:6], "Doctor": list("UVWXYZ")})
    joined = run(HABIT, {"keep": APART, "join": [names], "label": "Doctor"})
    assert joined.providers["label"].to_dict() == dict(zip(HABIT, "UVWXYZ", strict=False))


def test_generated_ids_are_kept_apart_and_said_to_be(cases):
    result = provstat.wrscost(cases / "case-sensitive-ids.csv", provider="Physician", cost="Cost")
    assert len(result.providers) == 6
    assert any("differ only in case were kept apart" in note for note in result.notes)
