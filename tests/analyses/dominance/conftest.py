import pytest

import provstat
from provstat.analyses.dominance import Dominance


@pytest.fixture
def hips():
    return Dominance.example().data


@pytest.fixture(scope="session")
def run():
    """DOMINANCE with the example's settings, unless others are given."""
    usual = Dominance.example().settings
    return lambda data, **settings: provstat.dominance(data, **{**usual, **settings})


@pytest.fixture(scope="session")
def usual(run):
    return run(Dominance.example().data)


@pytest.fixture(scope="session")
def by_paper(run):
    return run(Dominance.example().data, rate_by="paper")


@pytest.fixture(scope="session")
def refusal(run):
    def message(data, **settings):
        with pytest.raises(provstat.InputError) as error:
            run(data, **settings)
        return str(error.value)

    return message
