import numpy as np
import pandas as pd
import pytest

import provstat
from provstat import InputError

LEVELS = ["Poor", "Fair", "Good"]
# Wins less losses, counted over the 600, 800 and 1,200 pairs of patients of A-B, C-A and C-B.
INDEX = ((198 - 192) + (382 - 52) + (666 - 69)) / 2600


def index(data, **options):
    return provstat.lottery(data, **options).summary["lottery"]


def as_rows(counts):
    long = counts.melt("Ward", var_name="Rating")
    return long.loc[long.index.repeat(long["value"]), ["Ward", "Rating"]].reset_index(drop=True)


def test_counts_and_patient_rows_give_the_same_answer(counts):
    wide, long = provstat.compqual(counts), provstat.compqual(as_rows(counts), score="Rating")
    assert wide.summary["lottery"] == pytest.approx(INDEX)
    assert long.summary == pytest.approx(wide.summary)
    pd.testing.assert_frame_equal(long.providers, wide.providers)
    assert wide.providers["rank"].to_dict() == {"C": 1, "A": 2, "B": 3}


@pytest.mark.parametrize("order", [["Good", "Fair", "Poor"], ["Fair", "Good", "Poor"]])
def test_a_known_scale_is_put_in_order(counts, order):
    headers = {each: f"Q1 overall: % {each.upper()} (n)" for each in order}
    result = provstat.compqual(counts[["Ward", *order]].rename(columns=headers))
    assert result.summary["lottery"] == pytest.approx(INDEX)
    assert result.providers.index[0] == "C"


def test_an_unknown_direction_is_never_guessed(counts):
    counts.columns = ["Ward", "Band a", "Band b", "Band c"]
    result = provstat.lottery(counts)
    assert result.summary["lottery"] == pytest.approx(INDEX)
    assert not {"compqual", "rank"} & set(result.providers)
    assert "better" not in result.verdict
    with pytest.raises(InputError, match="which way is better"):
        provstat.compqual(counts)
    assert provstat.compqual(counts, better="lower").providers.index[-1] == "C"
    assert provstat.compqual(counts, order=counts.columns[:0:-1]).providers.index[-1] == "C"


@pytest.mark.parametrize("header", ["Total", "Answered"])
def test_totals_and_dont_knows_are_not_levels(counts, header):
    counts["Don't know"] = [3, 0, 7]
    counts[header] = counts.iloc[:, 1:].sum(axis=1)
    counts.loc[3] = ["All", *counts.iloc[:, 1:].sum()]
    result = provstat.lottery(counts, levels=counts.columns[1:])
    assert result.summary["lottery"] == pytest.approx(INDEX)
    assert len(result.excluded) == 1


def test_dont_know_is_not_a_rating(counts):
    rows = as_rows(counts)
    rows.loc[len(rows)] = ["A", "Don’t know"]
    result = provstat.lottery(rows, score="Rating")
    assert result.summary["lottery"] == pytest.approx(INDEX)
    assert "not a rating" in result.excluded["reason"].item()


@pytest.mark.parametrize("ids", [[101, 102, 103], ["010001", "010002", "010003"]])
def test_leading_ids_are_not_counts(counts, ids):
    header = "Provider ID" if ids[0] == 101 else "Who"
    result = provstat.lottery(counts.assign(Ward=ids).rename(columns={"Ward": header}))
    assert result.summary["lottery"] == pytest.approx(INDEX)
    assert set(result.providers.index) == set(map(str, ids))


@pytest.mark.parametrize("whole", [1, 100])
def test_shares_weigh_equally_and_have_no_floor(counts, whole):
    sizes = counts[LEVELS].sum(axis=1)
    counts[LEVELS] = counts[LEVELS].div(sizes, axis=0) * whole
    result = provstat.compqual(counts)
    assert result.summary["lottery"] == pytest.approx((6 / 600 + 330 / 800 + 597 / 1200) / 3)
    assert "lottery_by_chance" not in result.summary
    assert "compqual_low" not in result.providers
    assert any("not known" in note for note in result.notes)
    sized = provstat.lottery(counts.assign(n=sizes), levels=LEVELS, weight="n", responses="n")
    assert sized.summary["lottery"] == pytest.approx(INDEX)
    assert sized.summary["lottery_by_chance"] > 0


def test_counts_of_a_hundred_can_be_declared():
    data = pd.DataFrame([[40, 10, 50], [30, 30, 40]], columns=LEVELS)
    assert provstat.lottery(data, values="counts").providers["responses"].tolist() == [100, 100]


def test_list_sizes_are_not_responses(counts):
    rows = as_rows(counts).assign(size=5000)
    assert "lottery_by_chance" not in provstat.lottery(rows, score="Rating", weight="size").summary


@pytest.mark.parametrize(
    ("headers", "rows"),
    [
        (LEVELS, [[20, 30, 50], [5, 20, 25], [70, 30, 100]]),
        (list("abc"), [[20, 30, 50], [10, 40, 50], [30, 20, 50]]),
        (list("abc"), [[2000, 3030, 4970], [1000, 3960, 5040], [3000, 2000, 5000]]),
    ],
)
def test_a_level_that_half_chose_is_not_a_total(headers, rows):
    result = provstat.lottery(pd.DataFrame(rows, columns=headers), levels=headers)
    assert f"share: {headers[2]}" in result.providers


def test_levels_may_all_be_headed_total(counts):
    counts["patients"] = counts[LEVELS].sum(axis=1)
    counts.columns = ["Ward", *("Total " + counts.columns[1:])]
    assert index(counts, levels=counts.columns[1:]) == pytest.approx(INDEX)


def test_a_row_per_rating_gives_the_same_answer(counts):
    counts.loc[0, "Fair"] = 0
    long = counts.melt("Ward", var_name="Rating", value_name="n")
    long["total"] = long.groupby("Ward")["n"].transform("sum")
    for roles in ({"responses": "n"}, {"weight": "n", "responses": "total"}):
        found = provstat.lottery(long, score="Rating", **roles)
        assert found.summary == pytest.approx(provstat.lottery(counts).summary)
        with pytest.raises(InputError, match="resamples rows"):
            provstat.lottery(long, score="Rating", bootstrap=20, **roles)


def test_a_providers_average_is_not_a_sample_of_answers(counts):
    with pytest.raises(InputError, match="one `score` each"):
        provstat.lottery(counts.assign(n=200), score="Good", responses="n")


@pytest.mark.parametrize("role", ["provider", "weight", "group"])
def test_a_column_with_another_role_is_not_a_level(counts, role):
    with pytest.raises(InputError, match="'size' is in `levels`, and has another role"):
        index(counts.assign(size=[31, 47, 12]), levels=[*LEVELS, "size"], **{role: "size"})


def test_repeated_providers_are_refused_or_pooled(counts):
    twice = pd.concat([counts.assign(Year=2024), counts.assign(Year=2025)], ignore_index=True)
    with pytest.raises(InputError, match=r"Year.*pool"):
        index(twice, levels=LEVELS)
    pooled = provstat.lottery(twice, levels=LEVELS, pool=True)
    assert pooled.summary["lottery"] == pytest.approx(INDEX)
    assert pooled.providers.loc["A", "responses"] == 40


def test_rows_left_out_are_listed_and_their_providers_named(counts):
    counts = counts.astype(object)
    counts.loc[3], counts.loc[4] = ["D", 0, 0, 0], ["E", "*", 5, 5]
    result = provstat.lottery(counts, provider="Ward")
    assert result.summary["lottery"] == pytest.approx(INDEX)
    assert len(result.excluded) == 2
    assert any("'D' and 'E'" in note for note in result.notes)


def test_pairs_show_wins_losses_ties_and_dominance(counts):
    pairs = provstat.compqual(counts).tables["pairwise"].set_index("against", append=True)
    assert pairs.loc[("A", "B"), ["win", "lose", "tie"]].tolist() == pytest.approx(
        [198 / 600, 192 / 600, 210 / 600]
    )
    assert pairs["dominance"][[("C", "A"), ("A", "C"), ("A", "B")]].tolist() == [
        "dominates",
        "dominated",
        "neither",
    ]


@pytest.mark.parametrize(
    ("ids", "pairs", "expected"),
    [
        (["Gv7qJ", "Gv7qj", "xK2pQ"], ["Gv7qJ", "xK2pQ"], {"Gv7qJ", "xK2pQ"}),
        (["Gv7qJ", "Gv7qj", "xK2pQ"], ["Gv7qJ", "Gv7qj"], {"Gv7qJ", "Gv7qj"}),
        (["Ash", "Elm", "Oak"], ["ash", "OAK"], {"Ash", "Oak"}),
    ],
)
def test_pairs_tell_ids_apart_as_the_table_does(counts, ids, pairs, expected):
    found = provstat.compqual(counts.assign(Ward=ids), pairs=pairs).tables["pairwise"]
    assert set(found.index) == expected


def test_providers_that_are_all_alike_are_a_plain_answer():
    result = provstat.compqual(pd.DataFrame({"id": list("aabb"), "r": "Good"}), score="r")
    assert result.summary["lottery"] == 0
    assert result.providers["rank"].tolist() == [1, 1]
    assert result.verdict.startswith("None of the 2 providers differs")


def test_five_patients_do_not_top_the_table_unchallenged(survey):
    data, options = survey
    data.loc[0, options["levels"]] = [0, 0, 0, 0, 5]
    first = provstat.compqual(data, **options).providers.iloc[0]
    assert first.name == "P001"
    assert first["compqual_low"] < 0
    assert first["rank_high"] > 30


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"levels": ["Poor", "Godo"]}, "Did you mean 'Good'"),
        ({"Fair": [2, -9.5, 4]}, {}, "'Fair' has a negative count"),
        ({"Fair": [2, "#DIV/0!", 4]}, {"levels": LEVELS}, "'Fair' has an error value"),
        ({"Fair": [2, "1O5", 4]}, {"levels": LEVELS}, "'1O5'"),
        ({}, {"where": {"Ward": "A"}, "provider": "Ward"}, "two or more providers"),
        ({}, {"levels": ["Poor"]}, "use `score`"),
        ({}, {"levels": LEVELS, "score": "Good"}, "named twice"),
        ({"Size": [900, 800, 750]}, {}, "'Size' does not look like a category"),
        ({"Area": list("xyz")}, {}, "'Area' holds text"),
        ({}, {"order": LEVELS, "better": "lower"}, "contradicts"),
        ({}, {"pairs": ["A", "Q"]}, "'Q', which is not a provider"),
        ({}, {"good_from": "Poor"}, "one side of the cut"),
        ({}, {"model": "probit"}, "regression on `covariates`"),
        ({}, {"bootstrap": 1}, "10 or more"),
    ],
)
def test_bad_levels(counts, change, options, message):
    with pytest.raises(InputError, match=message):
        index(counts.assign(**change), **options)


def test_a_mistyped_share_does_not_turn_shares_into_counts():
    data = pd.DataFrame([[20, 30, 50]] * 4 + [[20, 30, 5]], columns=LEVELS)
    with pytest.raises(InputError, match="do not add up to 100"):
        index(data)


def test_bad_ratings(counts):
    rows = as_rows(counts)
    with pytest.raises(InputError, match="List them in `order`"):
        index(rows.replace({"Poor": "Red", "Fair": "Amber", "Good": "Green"}), score="Rating")
    with pytest.raises(InputError, match="not in `order`: 'Fair'"):
        index(rows, score="Rating", order=["Poor", "Good"])
    with pytest.raises(InputError, match="more than one value for a provider"):
        index(rows.assign(Area=np.resize(["x", "y"], len(rows))), score="Rating", group="Area")
    rows.loc[5, "Rating"] = "Goood"
    with pytest.raises(InputError, match="an unknown rating: 'Goood'"):
        index(rows, score="Rating")
