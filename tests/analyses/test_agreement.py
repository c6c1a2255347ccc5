import pandas as pd
import pytest

import provstat
from provstat import InputError


@pytest.fixture
def data():
    return pd.DataFrame(
        {
            "id": list("abcdef"),
            "score": [1, 2, 3, 4, 5, None],
            "rank": [5, 3, 4, 2, 1, 6],
            "rating": ["Inadequate", "Good", "Good", "Good", "Outstanding", "Good"],
        }
    )


def test_each_pair_is_compared_on_the_providers_that_have_everything(data):
    result = provstat.agreement(data, provider="id", indicators=["score", "rating"], lower="rank")
    assert result.tables["pairs"]["tau_a"].tolist() == pytest.approx([0.7, 0.8, 0.7])
    assert len(result.excluded) == 1
    fifths = result.tables["quintiles"].query("first == 'score' and second == 'rank'")
    assert fifths.iloc[:, 3:].to_numpy().argmax(axis=1).tolist() == [0, 1, 3, 2, 4]


def test_one_pair_has_its_interval_in_the_summary(data):
    summary = provstat.agreement(data.dropna(), indicators=["score", "rank"]).summary
    assert summary["tau_a_low"] < summary["tau_a"] == pytest.approx(-0.8)
    assert summary["tau_a_high"] > 0  # five providers prove nothing


@pytest.mark.parametrize(
    ("roles", "directions"),
    [
        ({"indicators": "score", "lower": "rank"}, {"score": "higher", "rank": "lower"}),
        ({"indicators": ["score", "rating"]}, {"score": "", "rating": "higher"}),
    ],
)
def test_comparisons_carry_the_direction_that_is_known(data, roles, directions):
    found = provstat.agreement(data, provider="id", **roles).comparisons
    assert dict(zip(found["measure"], found["better"], strict=True)) == directions
    assert found.query("provider == 'e'")["rank"].tolist() == [1, 1]
    assert found["estimate"].notna().all()


@pytest.mark.parametrize(
    ("change", "indicators", "message"),
    [
        ({}, ["score"], "from 2 to 50"),
        ({"rank": 1.5}, ["score", "rank"], "'rank' is the same for every provider"),
        ({"id": list("aabcde")}, ["score", "rank"], "more than one row"),
    ],
)
def test_bad_input(data, change, indicators, message):
    with pytest.raises(InputError, match=message):
        provstat.agreement(data.assign(**change), provider="id", indicators=indicators)
