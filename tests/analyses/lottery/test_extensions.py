"""Several indicators, two periods, direct standardisation and other scorings. All synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from provstat import InputError, compqual, lottery
from provstat.analyses.lottery.example import LEVELS, shifted_profiles


@pytest.fixture
def three(survey):
    """As in the paper: a survey, an inspector's rating and a score, each with gaps."""
    (data, settings), rng = survey, np.random.default_rng(1)
    data["Rating"] = rng.choice(["Inadequate", "Good", "Outstanding"], len(data))
    data["Points"] = rng.normal(95, 3, len(data)) - 0.2 * data["Deprivation"]
    data.loc[0, "Rating"] = data.loc[13, "Points"] = data.loc[30, "Very poor"] = None
    return data, settings | {"score": ["Rating", "Points"], "higher": "Points"}


def test_each_indicator_is_as_it_is_alone_on_the_common_sample(three):
    data, settings = three
    shared = {"covariates": "Deprivation", "bootstrap": 10, "model": "both"}
    result = lottery(data, **settings, **shared)
    assert (result.rows.used, result.rows.left_out) == (57, 3)
    table, common = result.tables["indices"], data.dropna()
    own = [{"score": None}, {"levels": None, "score": "Rating"}]
    own += [{"levels": None, "score": "Points", "better": "higher"}]
    for name, changes in zip(result.tables["indicators"]["indicator"], own, strict=True):
        alone = lottery(common, **(settings | {"higher": None} | changes), **shared)
        found = table[table["indicator"] == name][["lottery", "se"]].to_numpy()
        assert found == pytest.approx(alone.tables["indices"][["lottery", "se"]].to_numpy())
        quality = result.providers[f"compqual: {name}"]
        assert quality.to_dict() == pytest.approx(alone.providers["compqual"].to_dict())
    assert result.summary["lottery: Points"] == alone.summary["lottery"]


def test_rankings_of_groups_are_compared(three):
    data, settings = three
    result = lottery(data, **settings | {"higher": None, "better": "lower"})
    groups, last = result.tables["groups"], result.tables["agreement"].iloc[-1]
    expected = kendalltau(groups["compqual: Rating"], groups["compqual: Points"]).statistic
    assert (last["against"], last["tau_a"]) == ("Points", pytest.approx(expected))
    # `better` turns the numbers, and leaves worded ratings their own sense.
    usual = lottery(data, **settings).tables["groups"].loc[groups.index]
    for name, sign in (("compqual: Rating", 1), ("compqual: Points", -1)):
        assert groups[name].to_numpy() == pytest.approx(sign * usual[name].to_numpy())


def test_weights_make_up_for_providers_lost_to_any_indicator(three):
    data, settings = three
    groups = lottery(data, **settings, reweight_groups=True).tables["groups"]
    whole = data.groupby("Region")["List size"].sum()
    assert groups["weight: Points"].to_dict() == pytest.approx(whole.to_dict())


def test_order_goes_to_the_indicator_that_it_fits(three):
    data, settings = three
    data["Grade"] = data["Rating"].map({"Inadequate": "C", "Good": "B", "Outstanding": "A"})
    settings["score"].append("Grade")
    found = lottery(data, **settings, order=["C", "B", "A"]).providers
    assert found["compqual: Grade"].tolist() == found["compqual: Rating"].tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lower": "Points"}, "both `higher` and `lower`"),
        ({"lower": "Deprivation"}, "not in `score`"),
        ({"order": ["C", "B"]}, "whole scale of any indicator"),
        ({"period": "Region"}, "several indicators and `period`"),
        ({"hide_below": 5}, "hide_below"),
    ],
)
def test_refusals_with_several_indicators(three, changes, message):
    with pytest.raises(InputError, match=message):
        lottery(three[0], **three[1] | changes)


def two_years(spreads):
    rng = np.random.default_rng(2)
    quality = rng.normal(size=40)
    years = [
        pd.DataFrame(rng.multinomial(300, shifted_profiles(spread * quality)), columns=LEVELS)
        .assign(Practice=[f"P{n}" for n in range(40)], Year=year)
        .sample(frac=1, random_state=rng)
        for year, spread in zip(("Dec 2019", "Apr 2021"), spreads, strict=True)
    ]
    return pd.concat(years[::-1], ignore_index=True)


@pytest.mark.parametrize(
    ("spreads", "words"),
    [((0.2, 0.3), "widened"), ((0.3, 0.2), "narrowed"), ((0.3, 0.3), "no clear change")],
)
def test_change_follows_the_providers_in_both_periods(spreads, words):
    data = two_years(spreads)
    result = lottery(data.iloc[1:], provider="Practice", period="Year")
    assert words in result.answer
    assert (result.rows.used, result.rows.left_out) == (78, 1)
    both = data[data["Practice"] != data["Practice"][0]]
    old, new = (
        lottery(both, provider="Practice", levels=LEVELS, where={"Year": year})
        for year in ("Dec 2019", "Apr 2021")
    )
    before, after = old.summary["lottery"], new.summary["lottery"]
    found = [result.summary[x] for x in ("lottery_before", "lottery", "lottery_change")]
    assert found == pytest.approx([before, after, after - before])
    earlier = result.providers["compqual_before"].to_dict()
    assert earlier == pytest.approx(old.providers["compqual"].to_dict())


def test_change_needs_exactly_two_periods():
    data = two_years((0.2, 0.2))
    with pytest.raises(InputError, match="needs two periods"):
        lottery(data, provider="Practice", period="Year", where={"Year": "Apr 2021"})


@pytest.fixture
def by_age():
    """A and B are alike at each age, and differ only in their mix. D has no old patients."""
    rows = [["A", "Young", 45, 45], ["A", "Old", 1, 9], ["B", "Young", 5, 5], ["B", "Old", 9, 81]]
    rows += [["C", "Young", 10, 40], ["C", "Old", 20, 30], ["D", "Young", 3, 7]]
    return pd.DataFrame(rows, columns=["Ward", "Age", "Poor", "Good"])


@pytest.mark.parametrize("layout", ["levels", "patients", "with totals"])
def test_direct_standardisation_by_hand(by_age, layout):
    settings = {"provider": "Ward", "stratum": "Age"}
    if layout == "patients":
        long = by_age.melt(["Ward", "Age"], var_name="Rating")
        by_age = long.loc[long.index.repeat(long.pop("value"))].reset_index(drop=True)
        settings["score"] = "Rating"
    elif layout == "with totals":
        totals = by_age.groupby("Ward", as_index=False).sum().assign(Age="All ages")
        by_age = pd.concat([by_age, totals], ignore_index=True)
    result = compqual(by_age, **settings)
    assert result.providers["share: Good"].to_dict() == pytest.approx(dict.fromkeys("ABC", 0.7))
    assert result.summary["lottery"] == pytest.approx(0, abs=1e-12)
    assert result.summary["lottery_unadjusted"] == pytest.approx((0.32 + 0.16 + 0.16) / 3)
    assert result.providers["responses"]["A"] == pytest.approx(1 / (0.25 / 90 + 0.25 / 10))
    assert "directly standardised for 'Age'" in result.answer


def test_strata_need_their_own_sizes(by_age):
    with pytest.raises(InputError, match="number of people in each"):
        lottery(by_age.assign(List=500), provider="Ward", stratum="Age", weight="List")


def test_mean_scores_use_the_points_given(counts):
    table = compqual(counts, points=[0, 9, 10], scorings=50).tables["scorings"]
    assert table["mean_score"].to_dict() == pytest.approx({"C": 9.65, "B": 6.7, "A": 5.9})
    assert table.loc["A"].tolist()[1:] == [3, 2, 3, 1]
    with pytest.raises(InputError, match="rising from the worst"):
        compqual(counts, points=[3, 2, 1])
