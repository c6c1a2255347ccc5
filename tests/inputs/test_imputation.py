"""Gaps in patients' covariates. All the data are synthetic."""

import numpy as np
import pandas as pd
import pytest

import provstat
from provstat.methods.regression_calibration import impute

PROVIDER = np.repeat(np.arange(200), 40)
RUNS = {
    "dominance": {"lower": ["Score"]},
    "midrange": {"score": "Score"},
    "funnel": {"score": "Score"},
    "dominance of events": {"lower": ["Event"]},
    "midrange of events": {"events": "Event"},
    "funnel of events": {"events": "Event"},
}


def covariates(random):
    """Two with gaps, which are correlated, and one without. Some providers lack most values."""
    age, shared, *own = random.normal(size=(4, len(PROVIDER)))
    whole = np.column_stack([*(own + shared + age + random.normal(size=200)[PROVIDER]), age])
    gaps = random.random(whole.shape) < random.uniform(0, 0.9, (200, 1))[PROVIDER] * [1, 1, 0]
    return whole, np.where(gaps, np.nan, whole)


def test_the_stated_errors_are_the_real_ones():
    squares = []
    for seed in range(5):
        whole, matrix = covariates(np.random.default_rng(seed))
        found = impute(matrix, PROVIDER)
        errors, gaps = (found.filled - whole)[:, :2], np.isnan(matrix[:, :2])
        assert (errors[~gaps] == 0).all()
        assert np.mean(errors[gaps] ** 2 / found.variances[gaps]) == pytest.approx(1, abs=0.1)
        means = np.bincount(PROVIDER, errors.sum(axis=1)) / 40
        squares.append((means**2).sum() / found.errors.sum())
    assert np.mean(squares) == pytest.approx(1, abs=0.2)


def test_a_providers_own_figure_is_copied_exactly():
    beds = (0.1 * PROVIDER)[:, None]
    found = impute(np.where(np.arange(len(beds))[:, None] % 3, beds, np.nan), PROVIDER)
    assert (found.filled == beds).all()
    assert not found.errors.any()


@pytest.mark.parametrize("name", RUNS)
def test_a_provider_that_records_no_case_mix_is_kept_and_not_blamed_for_it(name):
    random, provider = np.random.default_rng(0), np.repeat(np.arange(30), 300)
    levels = np.append(1.5, random.normal(size=29))
    risk = levels[provider] + random.normal(size=len(provider))
    score = 0.5 * risk + random.normal(size=len(risk))
    data = pd.DataFrame({"Id": provider, "Score": score, "Event": score > 1, "Risk": risk})
    data.loc[(provider == 0) | (random.random(len(risk)) < 0.1), "Risk"] = np.nan
    run = getattr(provstat, name.split()[0])
    result = run(data, provider="Id", covariates=["Risk"], **RUNS[name])
    assert result.excluded.empty
    assert result.comparisons.query("provider == '0'")["verdict"].item() == "similar"
    assert any("'Risk' is missing for" in note for note in result.notes)


def test_a_covariate_with_no_values_is_refused():
    data = pd.DataFrame({"Id": PROVIDER, "Score": np.arange(len(PROVIDER)) % 17, "Age": np.nan})
    data.loc[0, "Age"] = 50.5
    with pytest.raises(provstat.InputError, match="'Age' has 1 value"):
        provstat.funnel(data, provider="Id", score="Score", covariates=["Age"])
