"""Totals among the providers, and providers that only look like totals. The files are synthetic."""

import re

import numpy as np
import pandas as pd
import pytest

import provstat
from provstat import InputError
from provstat.analyses.funnel import Funnel
from provstat.inputs.preparing import prepared
from provstat.tables import read_table

DEATHS = {"provider": "Hospital", "events": "Deaths", "total": "Cases"}
COUNTS = {"provider": "id", "events": "events", "total": "total"}
AREAS = [[f"A{at}", "County", 10 + at, 100 + 7 * at] for at in range(8)]


def areas(*more):
    return pd.DataFrame([*AREAS, *more], columns=["id", "type", "events", "total"])


def providers(data, **settings):
    return len(provstat.funnel(data, **(settings or COUNTS)).providers)


def remedy(refusal):
    """The entries that the message offers to `exclude` or `keep`."""
    entries = {}
    for column, value in re.findall(r'"([^"=]+)=([^"]*)"', str(refusal.value)):
        entries.setdefault(column, []).append(value)
    return entries


@pytest.mark.parametrize("name", ["Total", "England", "NHS Scotland", "All trusts (n = 8)", None])
def test_a_named_sum_is_left_out(name):
    result = provstat.funnel(areas([name, None, 108, 1000]), **COUNTS)
    assert (len(result.providers), result.excluded["row"].tolist()) == (8, [8])


def test_a_total_may_include_suppressed_counts():
    assert providers(areas(["A9", "County", "<5", 4], ["England", None, 111, 1000])) == 9


@pytest.mark.parametrize(
    "row",
    [
        ["E92000001", None, 108, 1000],  # a sum alone
        ["Scotland", None, 95, 890],  # a name, and a size that fits no total
        ["Average", None, 3, 170],
    ],
)
def test_one_sign_alone_is_asked_about_and_both_answers_work(row):
    with pytest.raises(InputError, match="may be a total") as refusal:
        providers(areas(row))
    assert providers(areas(row), **COUNTS, exclude=remedy(refusal)) == 8
    assert providers(areas(row), **COUNTS, keep=remedy(refusal)) == 9


@pytest.mark.parametrize(
    "row",
    [
        ["Big", "County", 60, 996],
        ["England", "County", 12, 160],
        ["All Saints", "County", 12, 160],
        ["National Jewish Health", "County", 50, 700],
    ],
)
def test_a_provider_is_not_a_total(row):
    assert providers(areas(row)) == 9


@pytest.mark.parametrize("country", [[], [["E", "Country", 108, 996]]])
def test_tiers_are_refused_with_the_column_that_marks_them(country):
    with pytest.raises(InputError, match='"type=County"'):
        providers(areas(["N", "Region", 46, 442], ["S", "Region", 62, 554], *country))


def test_subtotals_below_their_parts_are_left_out():
    rows = [
        *AREAS[:4],
        ["North total", "County", 46, 442],
        *AREAS[4:],
        ["South total", "County", 62, 554],
    ]
    frame = pd.DataFrame(rows, columns=areas().columns)
    assert providers(frame) == 8
    with pytest.raises(InputError, match=r"'North total'.*'South total'"):
        providers(frame.sort_values("id"))


@pytest.mark.parametrize("step", [1, 100])
@pytest.mark.parametrize("counts", [[5, 6, 2, 3, 4, 2], [15, 1, 2, 3, 7, 2]])
def test_small_or_round_sums_may_coincide(counts, step):
    kinds = ["Teaching"] * 2 + ["General"] * 4
    frame = pd.DataFrame({"id": list("ABCDEF"), "type": kinds, "total": np.multiply(counts, step)})
    assert providers(frame.assign(events=0)) == 6


@pytest.mark.parametrize(
    ("file", "settings", "expected"),
    [
        ("named-england", DEATHS | {"provider": "Surgeon"}, 6),
        ("named-total", DEATHS, 12),
        ("coincident-sum", DEATHS | {"events": "Events"}, 97),
        ("lost-zeros", DEATHS | {"provider": "Id", "label": "Name", "pool": True}, 12),
    ],
)
def test_real_providers_are_kept(cases, file, settings, expected):
    assert providers(cases / f"{file}.csv", **settings) == expected


def test_a_provider_as_large_as_the_rest_is_kept(cases):
    result = provstat.dominance(
        cases / "big-provider.csv", provider="H", lower=["D", "R"], totals="N"
    )
    assert len(result.providers) == 35


def test_a_total_that_does_not_add_up_is_never_a_provider(cases):
    try:
        assert providers(cases / "inexact-total.csv", **DEATHS) == 12
    except InputError as refusal:
        assert "Total (all hospitals)" in str(refusal)


def test_a_national_row_among_shares_is_known_by_any_column(cases):
    file = cases / "national-shares.csv"
    result = provstat.lottery(file, weight="List size")
    assert (len(result.providers), round(result.summary["lottery"], 3)) == (12, 0.061)
    result = provstat.agreement(file, provider="Practice", indicators=["Good", "Very good"])
    assert len(result.providers) == 12


def test_an_overall_row_among_shares(cases):
    levels = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    file = cases / "overall-row.csv"
    assert (
        len(provstat.compqual(file, provider="Unit", levels=levels, responses="Base").providers)
        == 6
    )


def test_several_totals_are_named_in_one_message(cases):
    file = cases / "banner-and-totals.xlsx"
    settings = {"provider": "Name", "events": "Very good", "total": "Replies"}
    with pytest.raises(InputError, match=r"without private units.*Rows shown") as refusal:
        providers(file, **settings)
    assert providers(file, **settings, exclude=remedy(refusal)) == 20


def test_excels_subtotals_are_no_episodes(cases):
    frame = pd.read_csv(cases / "excel-subtotals.csv")
    plain = frame[~frame["Physician"].str.contains("Total")]
    found, expected = (
        provstat.wrscost(x, provider="Physician", cost="Cost") for x in (frame, plain)
    )
    pd.testing.assert_frame_equal(found.providers, expected.providers)


def test_a_providers_own_total_is_not_pooled_with_its_parts(cases):
    settings = {"provider": "Unit", "events": "OnTime", "total": "Treated", "pool": True}
    frame = pd.read_csv(cases / "pooled-subtotals.csv")
    assert provstat.funnel(frame, **settings).providers["events"].sum() == 1579
    with pytest.raises(InputError, match="Site=Cancer") as refusal:
        provstat.funnel(frame.replace("All sites", "Cancer"), **settings)
    result = provstat.funnel(
        frame.replace("All sites", "Cancer"), **settings, exclude=remedy(refusal)
    )
    assert result.providers["events"].sum() == 1579
    levels = {"levels": ["Short", "Medium", "Long"], "better": "lower", "pool": True}
    result = provstat.compqual(cases / "pooled-total.csv", provider="Unit", **levels)
    assert result.providers.loc["U03", "responses"] == 471


def test_ids_with_and_without_zeros_are_asked_about_where_no_name_settles_it(cases):
    frame = pd.read_csv(cases / "lost-zeros.csv", dtype={"Id": str})
    settings = DEATHS | {"provider": "Id", "pool": True}
    assert providers(frame.assign(Name=frame["Name"] + frame["Id"]), **settings) == 24
    with pytest.raises(InputError, match="leading zeros"):
        providers(frame.drop(columns="Name"), **settings)
    apart = {"Id": frame["Id"].tolist()}
    assert providers(frame.drop(columns="Name"), **settings, keep=apart) == 24


def test_england_and_its_regions_are_not_areas(real_data):
    file = real_data / "fingertips-health-profiles-2017.csv"
    settings = {"provider": "AreaCode", "events": "Count", "exposure": "Denominator"}
    settings["where"] = {"IndicatorID": 41001, "Sex": "Female"}
    with pytest.raises(InputError, match="AreaType=County & UA"):
        providers(file, **settings)


def test_the_largest_of_three_hospitals_is_kept(real_data):
    counts = {"events": "Number of Readmissions", "total": "Number of Discharges"}
    where = {"State": "WY", "Measure Name": "READM-30-HIP-KNEE-HRRP"}
    file = real_data / "cms-readmissions-hrrp.csv"
    assert providers(file, provider="Facility ID", **counts, where=where) == 3


FIRST = [
    "Royal",
    "St Mary's",
    "All Saints",
    "National",
    "Total Care",
    "North",
    "England Lane",
    "State",
    "Summit",
]
PLACES = [
    "Allington",
    "Sutherland",
    "Walesby",
    "Regent",
    "Houston",
    "Duke",
    "Average Creek",
    "Canada Water",
]
LAST = [
    "Hospital",
    "Regional Medical Center",
    "Clinic",
    "General",
    "Practice",
    "Health",
    "Total Health",
]
SURNAMES = ["England", "Ireland"]  # one name in 250, which is far commoner than in life


def test_clean_tables_lose_no_row_and_are_hardly_ever_refused():
    rng = np.random.default_rng(1)
    every = [f"{a} {b} {c}" for a in FIRST for b in PLACES for c in LAST] + SURNAMES
    tables, refused = 4000, 0
    for _ in range(tables):
        size = int(rng.choice([3, 4, 5, 6, 8, 12, 20, 40, 100]))
        totals = np.ceil(
            rng.choice([20, 300, 5000]) * rng.lognormal(0, rng.uniform(0.2, 1.2), size)
        )
        events = rng.binomial(totals.astype(int), rng.choice([0.02, 0.1, 0.7]))
        frame = pd.DataFrame(
            {"id": rng.choice(every, size, False), "events": events, "total": totals}
        )
        try:
            kept = prepared(read_table(frame, provider="id"), Funnel(**COUNTS))
        except InputError:
            refused += 1
        else:
            assert len(kept) == size
    assert refused < 0.002 * tables


def test_subtotals_and_their_grand_total_are_not_pooled_either(cases):
    settings = {"provider": "Unit", "events": "OnTime", "total": "Treated", "pool": True}
    frame = pd.read_csv(cases / "pooled-subtotals.csv")
    sums = frame[frame["Site"] == "All sites"].groupby("Unit", as_index=False).sum()
    frame = pd.concat([frame, sums.assign(Route="All routes", Site="All sites")], ignore_index=True)
    assert provstat.funnel(frame, **settings).providers["events"].sum() == 1579
    with pytest.raises(InputError, match="Site=All sites"):  # a total of more than is shown
        provstat.funnel(frame[frame["Site"] != "Lung"].query("Route != 'All routes'"), **settings)


@pytest.mark.parametrize("name", ["Scotland", "NHS England", "National average", "All NHS boards"])
def test_a_total_of_more_than_is_shown_is_never_a_provider(cases, name):
    frame = pd.read_csv(cases / "inexact-total.csv").replace("Total (all hospitals)", name)
    for rows in (frame, frame[-5:]):
        try:
            assert providers(rows, **DEATHS) == len(rows) - 1
        except InputError as refusal:
            assert name in str(refusal)


def test_a_nation_among_published_rates_is_known_by_its_precision():
    frame = pd.DataFrame({"id": [*"ABCDEFGH", "England"], "rate": 12.0, "se": [2.0] * 8 + [0.4]})
    assert providers(frame, provider="id", estimate="rate", standard_error="se") == 8


def test_a_total_of_every_group_is_left_out():
    years = pd.concat([areas().assign(type=year) for year in ("2023", "2024")], ignore_index=True)
    years.loc[16] = ["Total", None, 216, 1992]
    assert provstat.funnel(years, **COUNTS, by="type").excluded["row"].tolist() == [16]
