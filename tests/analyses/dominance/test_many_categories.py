"""A covariate of many categories, which is held as codes."""

import numpy as np
import pandas as pd
import pytest

import provstat
from benchmarks.dominance import hips
from benchmarks.measuring import added_megabytes


def with_diagnoses(rows, categories):
    data, random = hips.hips(rows, 15, 2, seed=2).data, np.random.default_rng(2)
    diagnosis = random.integers(-3, categories, rows).clip(0)
    data["Oxford score"] += random.normal(0, 3, categories)[diagnosis]
    data["Stay"] = np.exp(data["Log stay"]).round()
    return data.assign(Diagnosis=[f"D{each:03}" for each in diagnosis])


@pytest.mark.parametrize("effects", ["random", "fixed"])
def test_it_gives_what_a_column_for_each_category_gives(effects):
    data = with_diagnoses(2_000, 14)
    data.loc[data["Diagnosis"] == "D005", "Readmitted"] = 0
    columns = pd.get_dummies(data["Diagnosis"], drop_first=True, dtype=float)
    settings = hips.settings(0) | {"lower": ["Stay", "Readmitted"], "counts": "Stay"}
    coded, dense = (
        provstat.dominance(data.join(columns), **settings | {"covariates": own}, effects=effects)
        for own in (["x01", "Diagnosis"], ["x01", *columns])
    )
    for table, names in {
        "coefficients": ["estimate", "se"],
        "estimates": ["estimate", "low", "high"],
    }.items():
        found, expected = (each.tables[table][names].to_numpy(float) for each in (coded, dense))
        assert found == pytest.approx(expected, abs=1e-6)
    assert coded.summary["hausman_p_value"] == pytest.approx(dense.summary["hausman_p_value"])
    described = coded.tables["descriptives"].loc["Diagnosis: D003", ["mean", "sd"]]
    assert described.tolist() == pytest.approx(columns["D003"].agg(["mean", "std"]).tolist())


def test_it_takes_less_memory_than_those_columns_would():
    data, settings = with_diagnoses(40_000, 200), hips.settings(0) | {"lower": []}
    used = added_megabytes(
        lambda: provstat.dominance(data, **settings | {"covariates": "Diagnosis"})
    )
    assert used < 40_000 * 200 * 8 / 1e6 / 2
