import pandas as pd
import pytest

import provstat


@pytest.fixture(scope="session")
def hospitals():
    return provstat.ANALYSES["scorecard"].example().data


@pytest.fixture(scope="session")
def call():
    return dict(provstat.ANALYSES["scorecard"].example().settings)


@pytest.fixture
def published():
    """Synthetic. The nation has 10 on the first indicator in 2024, and 50 on the second."""
    values = {"Deaths": [7.0, 9.2, 10.0, 10.9, 11.1, 13], "Passes": [44.0, 48, 50, 50.5, 53, 57]}
    rows = [
        (f"A{n}", f"Area {n}", "County", "NS"[n % 2], name, year, value + shift)
        for name, own in values.items()
        for year, shift in ((2023, 20), (2024, 0))
        for n, value in enumerate(own)
    ]
    rows += [
        ("E", "England", "Country", None, name, year, value + shift)
        for name, value in (("Deaths", 10), ("Passes", 50))
        for year, shift in ((2023, 30), (2024, 0))
    ]
    frame = pd.DataFrame(rows, columns=["Code", "Name", "Type", "Region", "What", "Year", "Value"])
    return frame.assign(Low=frame["Value"] - 1, High=frame["Value"] + 1)
