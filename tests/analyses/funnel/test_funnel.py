import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import provstat
from provstat import InputError

COUNTS = {"provider": "id", "events": "deaths", "total": "cases"}


@pytest.mark.parametrize(
    ("better", "below", "above"),
    [(None, "lower", "higher"), ("lower", "better", "worse"), ("higher", "worse", "better")],
)
def test_flags_are_exact_tests_worded_by_direction(hospitals, better, below, above):
    table = provstat.funnel(hospitals, **COUNTS, better=better).providers
    deaths, cases = hospitals["deaths"], hospitals["cases"]
    chance = stats.binom(cases, deaths.sum() / cases.sum())
    for column, tail in [("flag", 0.001), ("flag_95", 0.025)]:
        tails = [chance.cdf(deaths) < tail, chance.sf(deaths - 1) < tail]
        assert table[column].tolist() == np.select(tails, [below, above], "similar").tolist()
        assert {below, above} < set(table[column])


def test_the_charts_and_the_tables_agree(hospitals):
    result = provstat.funnel(hospitals, **COUNTS, better="lower", per=1000)
    table = result.providers
    for chart, column in zip(result.charts, ["flag", "flag_overdispersed"], strict=True):
        low, high = (each for each in chart.series if each.name == "99.8% limits")
        points = [each for each in chart.series if each.providers]
        assert sum(len(each.x) for each in points) == 40
        for each in points:
            assert set(table.loc[each.providers, column]) == {each.name.lower()}
            assert list(each.y) == table.loc[each.providers, "observed"].tolist()
            assert set(each.y > np.interp(each.x, high.x, high.y)) == {each.name == "Worse"}
            assert set(each.y < np.interp(each.x, low.x, low.y)) == {each.name == "Better"}
    outliers = result.tables["outliers"]
    assert set(outliers.index) == set(table.index[table["flag"] != "similar"])
    assert outliers["z"].abs().is_monotonic_decreasing
    assert result.summary["outside"] == len(outliers) > result.summary["outside_overdispersed"]


@pytest.mark.parametrize(("intervals", "method"), [("usual", "wilson"), ("exact", "exact")])
def test_intervals(hospitals, intervals, method):
    first = provstat.funnel(hospitals, **COUNTS, intervals=intervals).providers.iloc[0]
    expected = stats.binomtest(int(first["events"]), int(first["total"])).proportion_ci(
        0.95, method
    )
    assert [first["low"], first["high"]] == pytest.approx(list(expected))


def test_a_target_is_in_the_units_shown(hospitals):
    plain = provstat.funnel(hospitals, **COUNTS, target=0.05)
    scaled = provstat.funnel(hospitals, **COUNTS, target=50, per=1000)
    assert "target of 5.0%" in plain.verdict
    assert plain.providers["flag"].equals(scaled.providers["flag"])
    with pytest.raises(InputError, match="`target` cannot be 5"):
        provstat.funnel(hospitals, **COUNTS, target=5)


def test_covariates_give_the_expected_events_of_a_logistic_regression(patients):
    table = provstat.funnel(patients, provider="id", events="died", covariates=["age"]).providers
    risks = sm.Logit(patients["died"], sm.add_constant(patients["age"])).fit(disp=0).predict()
    expected = pd.Series(risks).groupby(patients["id"]).sum()
    assert table["expected"].tolist() == pytest.approx(expected.tolist(), rel=1e-5)
    assert set(table["flag"]) == {"similar"}


def test_scores_are_judged_by_the_spread_within_providers(patients):
    table = provstat.funnel(patients, provider="id", score="score").providers
    scores = patients.groupby("id")["score"]
    z = (scores.mean() - patients["score"].mean()) / np.sqrt(scores.var().mean() / 60)
    assert table["z"].tolist() == pytest.approx(z.tolist())
    assert (table["flag"] != "similar").tolist() == (z.abs() > 3.090232).tolist()


def test_a_suppressed_count_is_flagged_only_if_its_whole_range_is(hospitals):
    hospitals = hospitals.astype({"deaths": object})
    hospitals.loc[:2, ["deaths", "cases"]] = [["<5", 900], ["<5", 130], ["<5", 40]]
    flags = provstat.funnel(hospitals, **COUNTS, target=0.08).providers["flag"]
    assert flags[:3].tolist() == ["lower", "not rated", "similar"]


@pytest.mark.parametrize("ending", ["", "_overdispersed", "_95", "_95_overdispersed"])
def test_the_table_of_limits_gives_the_flags(hospitals, ending):
    result = provstat.funnel(hospitals, **COUNTS, per=1000)
    table, limits = result.providers, result.tables["limits"]
    inside = table["observed"].between(limits[f"low{ending}"], limits[f"high{ending}"])
    assert inside.tolist() == (table[f"flag{ending}"] == "similar").tolist()


def test_the_axes_name_the_columns(hospitals):
    chart = provstat.funnel(hospitals, **COUNTS).charts[0]
    assert (chart.x.title, chart.y.title) == ("cases", "deaths / cases")
