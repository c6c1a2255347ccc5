import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportions_ztest

from provstat import InputError

ORDER = ["low", "average", "high"]


def test_the_stability_study_equals_separate_runs(claims, run):
    claims = claims[claims["Physician"] != "MD130"].drop(columns="Patient")
    sizes = {"min_episodes": 10, "min_set_size": 20}
    result = run(claims, period="Year", **sizes)
    runs = {
        (year, outliers): run(
            claims[claims["Year"] == year], outliers=outliers, ratings="shares", **sizes
        ).providers.sort_index()
        for year in (2023, 2024)
        for outliers in ("none", "cap", "trim")
    }
    assert result.providers["z"].sort_index().equals(runs[2024, "none"]["z"])

    measures = {"ratio": ("rank_sum_ratio", "oe_ratio"), "test": ("z", "oe_t")}
    for table in ("stability_outliers", "stability_periods"):
        assert len(result.tables[table]) == 6
        for row in result.tables[table].itertuples():
            rules = row.outliers.split(" and ")
            first, second = runs[2022 + len(rules), rules[0]], runs[2024, rules[-1]]
            expected = [stats.spearmanr(first[x], second[x])[0] for x in measures[row.measure]]
            assert [row.rank_sum, row.oe] == pytest.approx(expected)

    before, now = runs[2023, "cap"], runs[2024, "cap"]
    pairs = {
        "rank_sum": (before["rating"], now["rating"], "period_ratings", "rank_sum"),
        "oe": (before["oe_rating"], now["oe_rating"], "period_ratings", "oe"),
        "methods": (now["rating"], now["oe_rating"], "method_ratings", "providers"),
    }
    same = []
    for name, (first, second, table, column) in pairs.items():
        counts = pd.crosstab(first, second).loc[ORDER, ORDER].to_numpy()
        assert result.tables[table][column].tolist() == counts.ravel().tolist()
        kappa = cohens_kappa(counts, wt="linear").kappa
        assert result.summary[f"kappa_{name}"] == pytest.approx(kappa)
        same.append(np.trace(counts))
    z = proportions_ztest(same[:2], [29, 29])[0]
    assert result.summary["concordance_z"] == pytest.approx(z)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [("9", "10"), ("Q4 2019", "Q1 2020"), ("FY19", "FY20"), ("2018/19", "2019/20")],
)
def test_the_later_period_is_rated(claims, run, earlier, later):
    claims["Year"] = claims["Year"].map({2023: earlier, 2024: later})
    assert f"rated in {later}," in run(claims, period="Year").verdict


@pytest.mark.parametrize(("earlier", "later"), [("wet", "dry"), ("01/02/2020", "02/01/2020")])
def test_the_order_of_periods_is_not_guessed(claims, run, earlier, later):
    claims["Year"] = claims["Year"].map({2023: earlier, 2024: later})
    with pytest.raises(InputError, match="Set `current_period`"):
        run(claims, period="Year")
    assert f"rated in {later}," in run(claims, period="Year", current_period=later.upper()).verdict


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"period": "Patient"}, "needs two periods"),
        ({"period": "Year", "current_period": 2030}, "the periods in 'Year' are"),
        ({"stability": True, "min_episodes": 200}, "needs 4 providers"),
        ({"panel_sizes": [2500]}, "Give smaller sizes"),
    ],
)
def test_a_study_that_cannot_run_is_refused(claims, run, settings, message):
    with pytest.raises(InputError, match=message):
        run(claims, **settings)


def test_random_panels_show_that_only_the_rank_tests_are_normal(claims, run):
    table = run(claims, panel_sizes=[30], panels=1000).tables["null_simulation"]
    table = table.set_index(["outliers", "statistic"]).loc["none"]
    assert table.loc[["oe_ratio", "oe_t"], "shapiro_wilk"].max() < 1e-10
    assert table.loc[["z", "z_paper"], "shapiro_wilk"].min() > 0.01
    # Three standard errors of a simulation of this size.
    assert table.loc["z", "sd"] == pytest.approx(1, abs=0.067)
    assert table.loc["z", "false_positive_rate"] == pytest.approx(0.05, abs=0.021)
