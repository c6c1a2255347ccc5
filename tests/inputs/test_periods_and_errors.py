import pandas as pd
import pytest

import provstat
from provstat import InputError
from provstat.inputs.estimates import read_estimates
from provstat.inputs.periods import spans, time_order
from provstat.inputs.providers import refuse_repeats
from provstat.tables import read_table


@pytest.mark.parametrize(
    "earliest_first",
    [
        "2019;2020",
        "Q4 23;Q1 24;Q2 24",
        "2023 Q4;2024 Q1",
        "2023/24 Q4;2024/25 Q1",
        "Q4 FY23;Q1 FY24",
        "4Q23;1Q24",
        "H2 2023;H1 2024",
        "31/03/2024;30/09/2024",
        "12/31/2023;03/31/2024",
        "01/10/2023;01/04/2024",
        "2023-12-01;2024-01-01",
        "202312;202401",
        "Dec-23;Jan-24;Feb-24",
        "30 September 2023;31 March 2024",
        "1999/00;2000/01;2011/12",
        "2009 - 11;2010 - 12;2013 - 15",
        "Oct 2022 - Sep 2023;Apr 2023 - Mar 2024",
        "January;February;April",
        "Before;After",
        "Wave 9;Wave 10",
        "Winter 2023;Spring 2024",
    ],
)
def test_periods_are_put_in_order(earliest_first):
    names = earliest_first.split(";")[::-1]
    assert time_order(names) == list(range(len(names)))[::-1]


@pytest.mark.parametrize("names", [["01/02/2024", "02/01/2024"], ["Spring", "Autumn"]])
def test_an_order_that_the_labels_do_not_show_is_not_guessed(names):
    assert time_order(names) is None


def test_overlap_shows_in_the_spans():
    (_, end), (start, _) = spans(["2013 - 15", "2014 - 16"])
    assert (start.year, end.year) == (2014, 2016)


def test_the_later_of_two_day_first_dates_is_reported(cases):
    settings = {"provider": "Hospital", "events": "Deaths", "total": "Cases", "period": "Period"}
    assert (
        "for 30/09/2024" in provstat.midrange(cases / "day-first-periods.csv", **settings).verdict
    )


@pytest.mark.parametrize(
    ("values", "columns", "error"),
    [
        (["72%", "69%", "78%"], {"se": 2.1}, 0.021),
        (["72%", "69%", "78%"], {"se": 0.4}, 0.004),
        (["72%", "69%", "78%"], {"se": 0.021}, 0.021),
        (["72%", "69%", "78%"], {"se": "2.1%"}, 0.021),
        ([0.72, 0.69, 0.78], {"se": 2.1}, 0.021),
        ([0.72, 0.69, 0.78], {"se": 0.2}, 0.2),
        ([72, 69, 78], {"se": "2.1%"}, 2.1),
        ([72, 69, 78], {"se": 0.021}, 0.021),
        (["72%", "72%", "72%"], {"low": 68.08, "high": 75.92}, 0.02),
        ([72, 72, 72], {"low": "68.08%", "high": "75.92%"}, 2),
    ],
)
def test_an_error_is_in_its_estimates_units(values, columns, error):
    table = read_table(pd.DataFrame({"value": values, **columns}))
    assert read_estimates(table, "value", list(columns)).errors == pytest.approx(error, rel=1e-4)


def test_stacked_rows_are_refused_with_the_columns_that_differ():
    frame = pd.DataFrame({"id": list("ABCABC"), "n": range(6), "year": [2023] * 3 + [2024] * 3})
    table = read_table(frame)
    refuse_repeats(table.take([0, 1, 2]), "id")
    with pytest.raises(InputError, match=r"3 providers .* differ in 'year'.*year=2023"):
        refuse_repeats(table, "id")
