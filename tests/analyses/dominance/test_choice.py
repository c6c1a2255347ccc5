"""Residual inclusion, from locations and from a table of distances."""

import numpy as np
import pandas as pd
import pytest

import provstat

ROLES = {"provider": "Hospital", "higher": ["Score"], "lower": ["Stay"]}
GRID = {"patient_location": ["x", "y"], "provider_location": ["X2", "Y2"], "coordinates": "grid"}


@pytest.fixture(scope="module")
def choices():
    """Patients who travel past a likelier hospital do better, wherever they go."""
    random = np.random.default_rng(2)
    sites, areas = random.uniform(0, 40, (10, 2)), random.uniform(0, 40, (80, 2))
    distances = np.linalg.norm(areas[:, None] - sites, axis=-1)
    area = random.integers(80, size=2500)
    shares = np.exp(-0.15 * distances[area])
    shares /= shares.sum(axis=1, keepdims=True)
    went = (np.log(shares) + random.gumbel(size=shares.shape)).argmax(axis=1)
    residual = 1 - shares[np.arange(2500), went]
    data = pd.DataFrame(np.hstack([areas[area], sites[went]]), columns=["x", "y", "X2", "Y2"])
    data = data.assign(
        Hospital=[f"H{each}" for each in went],
        Area=[f"A{each}" for each in area],
        Score=3 * residual + random.normal(size=10)[went] + random.normal(size=2500),
        Stay=random.normal(size=10)[went] + random.normal(size=2500),
    )
    wide = pd.DataFrame(distances, columns=[f"H{each}" for each in range(10)])
    wide.insert(0, "Area", [f"A{each}" for each in range(80)])
    return data, wide


@pytest.fixture(scope="module")
def located(choices):
    return provstat.dominance(choices[0], **ROLES, **GRID)


def test_selection_is_found_where_it_is(located):
    residuals = located.tables["coefficients"].query("term == 'Choice residual'")
    assert (np.abs(residuals["estimate"] - [3, 0]) < 2.5 * residuals["se"]).all()
    assert located.summary["selection_p_value"] < 1e-6
    squares = ((residuals["estimate"] / residuals["se"]) ** 2).sum()
    assert located.summary["selection_chi_squared"] == pytest.approx(squares, rel=0.02)
    assert len(located.tables["choice"]) == 4


def test_every_way_to_give_distances_agrees(choices, located, tmp_path):
    data, wide = choices
    wide.melt("Area").sample(frac=1, random_state=1).to_csv(tmp_path / "long.csv", index=False)
    degrees = data.assign(**{name: data[name] / 111.195 for name in ["x", "y", "X2", "Y2"]})
    for result in (
        provstat.dominance(data, **ROLES, distances=wide, origin="Area"),
        provstat.dominance(data, **ROLES, distances=tmp_path / "long.csv", origin="Area"),
        provstat.dominance(degrees, **ROLES, **GRID | {"coordinates": "degrees"}),
    ):
        expected = located.tables["choice"]["estimate"]
        assert result.tables["choice"]["estimate"].tolist() == pytest.approx(expected, rel=1e-3)
        assert result.summary == pytest.approx(located.summary, rel=1e-4)


def test_faults_in_distances_and_locations_are_named(choices):
    data, wide = choices
    nearest = wide.set_index("Area").idxmin(axis=1)
    for frame, settings, words in (
        (data, {"distances": wide.iloc[1:], "origin": "Area"}, "no distance .* 'A0'"),
        (
            data,
            {"distances": wide.iloc[[*range(80), 3]].reset_index(drop=True), "origin": "Area"},
            "more than once",
        ),
        (data, {"distances": wide}, "needs `origin`"),
        (data.assign(x=data.x * 1000), GRID | {"coordinates": "degrees"}, "latitude beyond 90"),
        (data.assign(X2=data.x), GRID, "differs between the rows of one provider"),
        (
            data.assign(Hospital=data["Area"].map(nearest)),
            {"distances": wide, "origin": "Area"},
            "everyone goes to the nearest",
        ),
    ):
        with pytest.raises(provstat.InputError, match=words):
            provstat.dominance(frame, **ROLES, **settings)
