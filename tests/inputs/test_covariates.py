import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import provstat
from provstat import InputError
from provstat.inputs.covariates import identified, sparse_design, with_categories
from provstat.tables import read_table

RNG = np.random.default_rng(1)
DRGS = RNG.choice(RNG.choice(900, 40, replace=False) + 20, 2000)
BELL = RNG.normal(30, 8, 2000).round()


def test_design_matrix():
    frame = pd.DataFrame(
        {"age": [50, None, 70, 60], "sex": ["M", "f", "F", "*"], "ward": [2, 1, 1, 1]}
    )
    design = sparse_design(read_table(frame, categorical=["ward"]), ["age", "sex", "ward"])
    assert design.terms == ["age", "sex: (no value)", "sex: M", "ward: 2"]
    assert design.columns == ["age", "sex", "sex", "ward"]
    assert_array_equal(
        design.dense().T, [[50, np.nan, 70, 60], [0, 0, 0, 1], [1, 0, 0, 0], [1, 0, 0, 0]]
    )


def test_collinear_and_constant_covariates_are_named():
    a, b, c = np.random.default_rng(1).normal(size=(3, 30))
    table = read_table(pd.DataFrame({"a": a, "b": b * 1e6, "c": c, "sum": a + b, "same": "x"}))
    assert identified(table, sparse_design(table, ["a", "b", "c"])).all()
    with pytest.raises(InputError, match="'a', 'b' and 'sum' are collinear"):
        identified(table, sparse_design(table, ["a", "b", "c", "sum"]))
    with pytest.raises(InputError, match="'same: x' is the same"):
        identified(table, sparse_design(table, ["a", "same"]))


def test_covariates_can_be_collinear_only_within_groups():
    groups, a = np.arange(30) % 5, np.random.default_rng(1).normal(size=30)
    table = read_table(pd.DataFrame({"a": a, "b": a + groups}))
    design = sparse_design(table, ["a", "b"])
    assert identified(table, design).all()
    with pytest.raises(InputError, match="'a' and 'b' are collinear"):
        identified(table, design, groups=groups)


def test_gaps_that_two_covariates_share_are_one_category():
    frame = pd.DataFrame({"band": list("aabb**ab"), "sex": list("MFMF**MM")})
    design = sparse_design(table := read_table(frame), ["band", "sex"])
    assert design.only(identified(table, design)).terms == ["band: (no value)", "band: b", "sex: F"]
    assert "was pooled" in table.notes[0]


@pytest.mark.parametrize(
    ("header", "values", "are_codes"),
    [
        ("APR.DRG.Code", DRGS, True),
        ("AdmissionType", DRGS % 5, True),
        ("Age band", DRGS % 9, True),
        ("x", DRGS % 7, True),
        ("Gender", np.where(DRGS % 10, DRGS % 2 + 1, np.nan), True),
        ("Gender", DRGS % 2 + 1, False),
        ("Age", RNG.integers(18, 90, 2000), False),
        ("Number of comorbidities", RNG.poisson(2, 2000), False),
        ("Procedure minutes", RNG.integers(20, 300, 2000), False),
        ("x", BELL, False),
        ("x", RNG.integers(0, 10**6, 2000), False),
        ("Type", BELL / 7, False),
    ],
)
def test_whole_numbers_are_codes_or_amounts(header, values, are_codes):
    table = with_categories(read_table(pd.DataFrame({header: values, "id": 1})), [header], [])
    assert table.is_categorical(header) == are_codes


@pytest.mark.parametrize("values", [DRGS, RNG.integers(1, 31, 2000)])
def test_whole_numbers_that_could_be_either_are_asked_about(values):
    table = read_table(pd.DataFrame({"x": values}))
    with pytest.raises(InputError, match="amounts or codes"):
        with_categories(table, ["x"], [])
    assert not with_categories(table, ["x"], ["x"]).is_categorical("x")


def test_every_code_problem_comes_in_one_message():
    frame = pd.DataFrame({"id": np.arange(2000) % 10, "x": DRGS, "again": DRGS % 2 + 1})
    frame["vas"] = np.where(DRGS % 9, BELL, 999)
    frame["score"] = np.where(DRGS % 7, BELL[::-1], 999)
    with pytest.raises(InputError) as refusal:
        provstat.dominance(
            frame, provider="id", higher=["vas", "score"], lower="again", covariates="x"
        )
    lines = str(refusal.value).splitlines()
    assert [line.split("'")[1] for line in lines] == ["x", "vas", "score", "again"]
