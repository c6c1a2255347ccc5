import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from provstat.methods.composite.collinearity import collinear_sets
from provstat.methods.composite.consistency import consistency
from provstat.methods.composite.factors import (
    chance_eigenvalues,
    eigenvalues,
    factors_above_chance,
    fit_factors,
)
from provstat.methods.composite.normal_model import fit_mode

FOLDER = Path(__file__).parents[2] / "reference" / "composite"
PSYCH = json.loads((FOLDER / "psych.json").read_text())
CASES = {"one": 1, "two": 2, "four": 4}


def table(name):
    return pd.read_csv(FOLDER / f"{name}.csv")


@pytest.mark.parametrize("name", CASES)
def test_factors_match_psych(name):
    correlation = table(name).corr().to_numpy()
    factors = fit_factors(correlation, CASES[name])
    for part in ("pattern", "correlation", "explained", "communalities"):
        assert_allclose(getattr(factors, part), PSYCH[name][part], atol=0.002)
    assert_allclose(eigenvalues(correlation), PSYCH[name]["eigenvalues"], atol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_consistency_matches_psych(name):
    first = table(name)[PSYCH[name]["first"]]
    found = consistency(first.corr().to_numpy())
    for part in ("alpha", "item_total", "alpha_if_dropped"):
        assert_allclose(getattr(found, part), PSYCH[name][part], atol=1e-5)
    raw = consistency(first.cov().to_numpy())
    assert raw.alpha == pytest.approx(PSYCH[name]["raw_alpha"], abs=1e-5)


def test_em_matches_amelia():
    mode = fit_mode(table("gaps").to_numpy())
    # The prior, worth one provider in about 200, shrinks a correlation by up to 0.01.
    assert_allclose(mode.correlation(), PSYCH["gaps"]["correlation"], atol=0.01)


@pytest.mark.parametrize("name", CASES)
def test_parallel_analysis_finds_the_true_number(name):
    values = table(name)
    chance = chance_eigenvalues(values.isna().to_numpy(), np.random.default_rng(1))
    assert factors_above_chance(eigenvalues(values.corr().to_numpy()), chance) == CASES[name]


def test_chance_eigenvalues_match_random_tables():
    random = np.random.default_rng(2)
    literal = [eigenvalues(np.corrcoef(random.normal(size=(6, 50)))) for _ in range(2000)]
    chance = chance_eigenvalues(np.zeros((50, 6), dtype=bool), random)
    assert_allclose(chance, np.quantile(literal, 0.95, axis=0), rtol=0.04)


def test_a_communality_above_one_is_marked():
    # One factor fits these exactly only if the first communality is 0.8 × 0.8 / 0.5.
    factors = fit_factors(np.array([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]]), 1)
    assert factors.capped.tolist() == [True, False, False]
    assert factors.communalities[0] == 1


def test_collinear_sets_are_found_through_gaps():
    random = np.random.default_rng(3)
    values = table("four").to_numpy().copy()
    values[:, 5] = 100 - values[:, 2]
    values[:, 20] = values[:, 9] + values[:, 10] + values[:, 11]
    values[random.random(values.shape) < 0.15] = np.nan
    found = collinear_sets(values, fit_mode(values).correlation())
    assert sorted(each.tolist() for each in found) == [[2, 5], [9, 10, 11, 20]]


def test_close_measures_are_not_collinear():
    values = table("two").to_numpy().copy()
    values[:, 1] = values[:, 0].round()
    assert collinear_sets(values, fit_mode(values).correlation()) == []
