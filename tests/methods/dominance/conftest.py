import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from provstat.methods.dominance.fitting import joint_fit, linear_model, scores
from provstat.methods.dominance.fitting.problem import prepare
from provstat.methods.dominance.model.patients import Parameters, Patients
from provstat.methods.dominance.model.regressors import Regressors

REFERENCE = Path(__file__).parents[2] / "reference" / "dominance"


@pytest.fixture(scope="session")
def table():
    return lambda name: pd.read_csv(REFERENCE / f"{name}.csv")


@pytest.fixture(scope="session")
def in_r():
    return json.loads((REFERENCE / "fits.json").read_text())


@pytest.fixture(scope="session")
def brute_force():
    return json.loads((REFERENCE / "dominance-small.json").read_text())


@pytest.fixture(scope="session")
def small(table):
    """One continuous and two binary outcomes, with gaps, for 2,000 patients of 40 providers."""
    data = table("dominance-small")
    return Patients(
        outcomes=data[["y1", "y2", "y3"]].to_numpy().T,
        binary=np.array([False, True, True]),
        design=Regressors.of(np.array([np.ones(len(data)), data["x1"], data["x2"]])),
        uses=np.array([[1, 1, 1], [1, 1, 0], [1, 1, 1]], dtype=bool),
        provider=data["provider"].to_numpy(),
    )


@pytest.fixture(scope="session")
def small_fit(small):
    return joint_fit.fit(prepare(small))[0]


@pytest.fixture(scope="session")
def settled():
    """A block's sites at their fixed point for given parameters, with the model's solution."""

    def settle(block, coefficients, between, within):
        parameters = Parameters(*map(np.array, (coefficients, between, within)))
        effects = np.zeros((len(block.binary), len(block.sizes)))
        state = scores.State.first(block, parameters, effects)
        for _ in range(40):
            state = scores.settle(state, parameters, 0.7)
        return state.observations, linear_model.solve(block, state.observations, parameters)

    return settle


@pytest.fixture
def random():
    return np.random.default_rng(11)


@pytest.fixture
def covariance(random):
    def draw(size):
        root = random.normal(size=(size, size + 2))
        return root @ root.T / (size + 2)

    return draw


@pytest.fixture(scope="session")
def slope():
    """Central differences, with the derivatives on the first axis."""

    def differences(function, point, step=1e-5):
        nudges = step * np.eye(len(point))
        return np.array([(function(point + e) - function(point - e)) / (2 * step) for e in nudges])

    return differences


@pytest.fixture(scope="session")
def intervals_in_r():
    return json.loads((REFERENCE / "intervals.json").read_text())
