import datetime
from math import inf

import pandas as pd
import pytest

from provstat import InputError
from provstat.inputs.age_bands import age_column, read_age_bands, refuse_missing_bands
from provstat.tables import read_table


def ages(*cells):
    return read_table(pd.DataFrame({"Age": cells, "n": 1}))


def bands(table):
    found, codes = read_age_bands(table, "Age")
    return [found[code] if code >= 0 else None for code in codes]


@pytest.mark.parametrize(
    ("band", "spellings"),
    [
        ((0, 5), ["0-4", "00 to 04", "0 – 4 yrs", "Aged 0-4", "Under 5", "<5", "4 and under"]),
        ((0, 5), ["Y0_4", "[0,5)", "0 to under 5", "≤4", "age_0_4", "0-4y", "00-04 years"]),
        ((0, 1), ["Under 1", "<1", "< 1 year", "0", "00 years", "Less than 1 year old"]),
        ((85, inf), ["85+", "85 and over", "85 or Older", ">=85", "85plus", "85 years and over"]),
        ((85, inf), ["Over 85", "[85,Inf)", "85+ yrs", "Aged 85 & over"]),
    ],
)
def test_spellings(band, spellings):
    assert bands(ages(*spellings)) == [band] * len(spellings)


def test_over_follows_the_band_before():
    assert bands(ages("80-84", ">85"))[1] == (85, inf)
    assert bands(ages("80-84", ">84"))[1] == (85, inf)


def test_under_1_among_single_years_is_an_age_and_a_blank_is_not():
    found = bands(ages("<1", *map(str, range(1, 90)), "90+", None))
    assert (found[0], found[-2], found[-1]) == ((0, 1), (90, inf), None)


@pytest.mark.parametrize(
    "dates",
    [
        ["01-Apr", "05-Sep", "Oct-14"],
        ["4-Jan", "9-May", "14-Oct"],
        ["01/04/2024", "05/09/2024", "01/10/2014"],
        [datetime.datetime(*x) for x in [(2025, 1, 4), (2025, 5, 9), (2014, 10, 1)]],
    ],
)
def test_bands_that_became_dates_are_read_back_and_it_says_so(dates):
    table = ages("0", *dates, "15-19", "20+")
    assert bands(table)[1:4] == [(1, 5), (5, 10), (10, 15)]
    assert "Excel had turned" in table.notes[0]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["0-4", "45540", "10-14"], "Excel has turned into dates: '45540' in row 1"),
        (["0-4", "05-Sep", "20+"], "Excel has turned into dates: '05-Sep' in row 1"),
        (["0-4", "5-14", "10-19"], "overlap: '5-14' in row 1 and '10-19' in row 2"),
        (["0-4", "5+", "Adults"], "not ages: 'Adults' in row 2"),
        (["0-4", "9-5"], "not ages: '9-5' in row 1"),
        (["0-4", "10-14", "15+"], "no band for age 5 to 9.*'0-4' in row 0 and '10-14' in row 1"),
    ],
)
def test_refusals_name_the_rows(cells, message):
    table = ages(*cells)
    with pytest.raises(InputError, match=message):
        refuse_missing_bands(table, "Age", *read_age_bands(table, "Age"))


def test_the_column_of_ages_is_found_by_header_and_then_by_bands():
    table = read_table(pd.DataFrame({"Stage": [1, 2], "Band": ["0-4", "5+"], "AgeYears": [3, 9]}))
    assert age_column(table, ["Stage", "Band", "AgeYears"]) == "AgeYears"
    assert age_column(table, ["Stage", "Band"]) == "Band"
    assert age_column(table, ["Stage"]) is None
