import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.special import expit, logit
from scipy.stats import binom, chi2_contingency, norm, t

import provstat
from benchmarks.calibration import tiers as simulations
from benchmarks.calibration.designs import Design
from provstat import InputError, cli

COUNTS = {"provider": "id", "events": "events", "total": "total", "better": "lower"}
ESTIMATES = {"provider": "id", "estimate": "value", "standard_error": "error"}
CHANCES = ["p_1", "p_2", "p_3"]


@pytest.fixture(scope="module")
def counts():
    return simulations.counts(Design("", 60), np.random.default_rng(1))[0]


@pytest.fixture(scope="module")
def estimates():
    """True values are normal round 50 with an SD of 4."""
    rng = np.random.default_rng(1)
    errors = rng.uniform(1, 3, 2000)
    values = rng.normal(rng.normal(50, 4, 2000), errors)
    return pd.DataFrame({"id": [f"P{x:04}" for x in range(2000)], "value": values, "error": errors})


@pytest.fixture(scope="module")
def cost(counts):
    rng = np.random.default_rng(2)
    who = np.repeat(np.arange(60), 40)
    costs = 1000 * rng.lognormal(rng.normal(0, 0.25, 60)[who], 0.7)
    claims = pd.DataFrame({"id": counts["id"].to_numpy()[who], "cost": costs})
    return provstat.wrscost(claims, provider="id", cost="cost")


@pytest.fixture(scope="module")
def quality(counts):
    return provstat.funnel(counts, **COUNTS)


def test_chances_are_those_of_the_true_model(estimates):
    found = provstat.tiers(estimates, **ESTIMATES, better="higher", cuts=[47, 54]).providers
    own = estimates.set_index("id").loc[found.index]
    reliability = 16 / (16 + own["error"] ** 2)
    truth = norm(50 + reliability * (own["value"] - 50), own["error"] * reliability**0.5)
    assert found["p_1"].to_numpy() == pytest.approx(truth.sf(54), abs=0.02)
    assert found["p_3"].to_numpy() == pytest.approx(truth.cdf(47), abs=0.02)
    assert found[CHANCES].sum(axis=1).to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(
    "simulate", ["of_counts", "of_analyses", "skewed", "of_composite", "of_compqual"]
)
def test_chances_come_true_as_often_as_stated(simulate):
    checks = simulations.calibration(getattr(simulations, simulate), Design("", 1000), 2)
    assert [each for each in checks if not each.holds] == []


def test_an_imputed_score_is_shrunk_only_for_what_was_measured(tmp_path):
    """Against the exact posterior of six measures, each half noise, of which some have three."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(rng.normal(size=(3000, 1)), 1, (3000, 6)), columns=[*"abcdef"])
    frame.iloc[:1000, 3:] = np.nan
    settings = {"composites": {"Score": list(frame)}, "error": "measurement"}
    scores = provstat.composite(frame.assign(id=simulations.ids(3000)), provider="id", **settings)
    scores.comparisons.to_csv(tmp_path / "scores.csv", index=False)
    count = frame.count(axis=1)
    truth = norm(frame.sum(axis=1) / (count + 1), (count + 1) ** -0.5).sf(1)[:1000]

    def bias(data):
        found = (
            provstat.tiers(data, cuts=[0.5**0.5]).providers.sort_index()["p_1"].to_numpy()[:1000]
        )
        return np.nanmean((found - truth)[truth > 0.5])

    assert abs(bias(scores)) < 0.02
    assert bias(tmp_path / "scores.csv") == pytest.approx(bias(scores))
    assert bias(scores.comparisons.drop(columns="imputation_error")) < -0.04


def test_the_tier_follows_the_estimate_and_not_the_volume():
    frame = pd.DataFrame({"id": list("ABCDEF"), "total": [100, 10_000, 400, 400, 400, 400]})
    frame["events"] = frame["total"] * np.array([8, 8, 10, 15, 25, 3]) // 100
    result = provstat.tiers(frame, **COUNTS, cuts=[0.1, 0.2], names=["Gold", "Silver", "Bronze"])
    found = result.providers.sort_index()
    assert found["tier"].tolist() == ["Gold", "Gold", "Gold", "Silver", "Bronze", "Gold"]
    assert found.loc["A", "p_tier"] < 0.8 < found.loc["B", "p_tier"]
    assert found.loc[["D", "E"], "distance"].tolist() == pytest.approx([0.05, 0.05])
    assert found.loc["A", "margin"] == pytest.approx(0.02)
    assert result.summary["misplaced"] == pytest.approx(1 - found["p_tier"].mean())
    assert "In 'Bronze': E." in result.verdict


def test_shares_and_stars_are_best_first(estimates):
    result = provstat.tiers(estimates, **ESTIMATES, better="higher", shares=[10, 60, 30])
    assert result.tables["tiers"]["providers"].tolist() == [200, 1200, 600]
    stars = provstat.tiers(estimates, **ESTIMATES, better="lower", stars=5).providers
    assert stars.loc[stars["estimate"].idxmin(), "tier"] == "5 stars"


def test_too_little_evidence_means_no_tier(counts):
    frame = pd.concat([counts, pd.DataFrame({"id": ["Tiny"], "events": [0], "total": [4]})])
    tiny = provstat.tiers(frame, **COUNTS).providers.loc["Tiny"]
    assert (tiny["tier"], tiny["reason"]) == ("Not tiered", "Too little evidence")
    assert np.isnan(tiny["p_tier"])
    everyone = provstat.tiers(frame, **COUNTS, min_reliability=0).providers
    assert everyone.loc["Tiny", "tier"] == "Tier 1"


def test_chances_with_rare_events_match_integration_by_brute_force():
    frame = simulations.counts(Design("", 40, rate=0.015), np.random.default_rng(1))[0]
    events, total = frame["events"].to_numpy(), frame["total"].to_numpy()
    values = logit(0.015) + np.arange(-3.995, 4, 0.01)
    means, sds = np.meshgrid(logit(0.015) + np.linspace(-1, 1, 41), np.arange(0.02, 1.6, 0.04))
    priors = norm.pdf(values, means.reshape(-1, 1), sds.reshape(-1, 1))
    likelihoods = binom.pmf(events, total, expit(values)[:, None])
    marginals = priors @ likelihoods
    weights = marginals.prod(axis=1) * t.pdf(sds.ravel() / 0.35, 4)
    below = weights @ (priors * (values < logit(0.015)) @ likelihoods / marginals) / weights.sum()
    found = provstat.tiers(frame, **COUNTS, cuts=[0.015], min_reliability=0).providers
    assert found["p_1"].sort_index().to_numpy() == pytest.approx(below, abs=0.02)


@pytest.mark.parametrize("source", [provstat.funnel, provstat.midrange])
def test_two_events_each_give_tiers_only_where_providers_differ_widely(source):
    def tiered(events):
        frame = pd.DataFrame({"id": simulations.ids(40), "events": events * 4, "total": 200})
        return provstat.tiers(source(frame, **COUNTS)).summary["tiered"]

    assert tiered([0, 1, 1, 1, 2, 2, 2, 3, 3, 5]) == 0
    assert tiered([0, 0, 0, 0, 1, 1, 2, 3, 5, 9]) == 40


def test_evidence_is_a_matter_of_size_and_not_of_results(counts):
    pair = pd.DataFrame({"id": ["Good", "Bad"], "events": [0, 9], "total": 35})
    found = provstat.tiers(pd.concat([counts, pair]), **COUNTS).providers["reliability"]
    assert found["Good"] == pytest.approx(found["Bad"])


def test_providers_that_do_not_differ_are_tiered_only_by_a_distant_cut(counts, tmp_path):
    alike = counts.assign(events=np.random.default_rng(1).binomial(counts["total"], 0.1))
    result = provstat.tiers(alike, **COUNTS)
    assert result.summary["tiered"] == 0
    result.to_excel(tmp_path / "report.xlsx")
    assert set(provstat.tiers(alike, **COUNTS, cuts=[0.3]).providers["tier"]) == {"Tier 1"}


def test_a_few_bad_outliers_do_not_share_the_tiers_among_them(counts):
    frame = counts.assign(total=1000, events=[300, 350, 400] + [99, 100, 101] * 19)
    found = provstat.tiers(frame, **COUNTS).providers
    assert not {"Tier 1", "Tier 2"} & set(found.loc[["P0000", "P0001", "P0002"], "tier"])
    assert provstat.tiers(frame, **COUNTS, cuts=[0.2]).providers.loc["P0000", "tier"] == "Tier 2"


def test_no_events_at_all_give_no_tiers(counts):
    assert provstat.tiers(counts.assign(events=0), **COUNTS, cuts=[0.1]).summary["tiered"] == 0


def test_a_shrunken_result_is_not_shrunk_again(counts):
    settings = {"cuts": [0.08, 0.13], "min_reliability": 0}
    result = provstat.midrange(counts, **COUNTS)
    direct = provstat.tiers(counts, **COUNTS, **settings).providers[CHANCES].sort_index()
    once = provstat.tiers(result, **settings).providers[CHANCES].sort_index()
    assert once.to_numpy() == pytest.approx(direct.to_numpy(), abs=0.02)
    saved = provstat.tiers(result.comparisons, **settings).providers[CHANCES].sort_index()
    assert_frame_equal(saved, once)
    twice = provstat.tiers(result.comparisons.drop(columns="shrunken"), **settings).providers
    assert (twice[CHANCES] - once).abs().max(axis=None) > 0.05


def test_published_estimates_can_be_declared_shrunken(estimates):
    found = provstat.tiers(estimates, **ESTIMATES, cuts=[52], shrunken=True).providers.sort_index()
    expected = norm(estimates["value"], estimates["error"]).sf(52)
    assert found["p_1"].to_numpy() == pytest.approx(expected)


def test_a_funnel_result_gives_the_chances_that_its_counts_do(counts, quality):
    direct = provstat.tiers(counts, **COUNTS).providers[["tier", *CHANCES]]
    assert_frame_equal(provstat.tiers(quality).providers[["tier", *CHANCES]], direct, atol=0.002)


def test_the_order_of_the_rows_changes_nothing(quality):
    forward, back = (provstat.tiers(quality.comparisons[::x]).providers for x in (1, -1))
    assert_frame_equal(forward, back)


def test_quality_comes_before_cost(cost, quality, counts):
    result = provstat.tiers([cost, quality], gate=0.12, min_reliability=0)
    found, alone = result.providers.sort_index(), provstat.tiers(cost).providers.sort_index()
    fails = (counts["events"] / counts["total"] > 0.12).to_numpy()
    assert found["tier"].tolist() == alone["tier"].mask(fails, "Quality not met").tolist()
    assert found[[*CHANCES, "p_4"]].sum(axis=1).to_numpy() == pytest.approx(1)
    assert result.charts[0].x.title.startswith("events / total")
    assert result.tables["tiers"]["providers"].sum() == 60


def test_money_adds_up_and_is_only_ever_shrunk(cost):
    result = provstat.tiers(cost)
    found, totals = result.providers, result.tables["tiers"]
    excess = cost.providers["cost_difference"].groupby(found["tier"]).sum()
    assert totals["cost_difference"].tolist() == pytest.approx(excess.tolist())
    assert (found["at_stake"] / found["cost_difference"]).between(0.5, 0.99).all()
    assert result.summary["at_stake"] == pytest.approx(totals.loc["Tier 3", "at_stake"])


def test_a_lone_costly_provider_keeps_its_excess():
    who = np.repeat(np.arange(30), 60)
    costs = np.tile(np.linspace(500, 1500, 60), 30) * np.where(who == 0, 3, 1) + who
    cost = provstat.wrscost(pd.DataFrame({"id": who, "cost": costs}), provider="id", cost="cost")
    at_stake = provstat.tiers(cost, cuts=[70]).summary["at_stake"]
    assert at_stake == pytest.approx(cost.providers.loc["0", "cost_difference"])


def test_saved_reports_keep_the_money_and_the_shrinkage(cost, counts, tmp_path):
    quality = provstat.midrange(counts, **COUNTS, tables=["comparisons"])
    quality.to_excel(tmp_path / "quality.xlsx")
    cost.comparisons.to_csv(tmp_path / "cost.csv", index=False)
    saved = provstat.tiers(tmp_path / "cost.csv", results=[tmp_path / "quality.xlsx"])
    assert_frame_equal(saved.providers, provstat.tiers([cost, quality]).providers)
    files = [str(tmp_path / each) for each in ("cost.csv", "quality.xlsx", "tiers.html")]
    assert cli.main(["tiers", files[0], "--results", files[1], "-o", files[2]]) == 0


def test_a_highlighted_providers_tier_is_on_the_first_page(counts):
    result = provstat.tiers(counts, **COUNTS, highlight="P0003")
    assert f"Tier: {result.providers.loc['P0003', 'tier']}." in str(result)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"cuts": [0.2, 0.1]}, "lowest to the highest.*0.1 and 0.2"),
        ({"cuts": [8, 12]}, "Write 12% as 0.12"),
        ({"shares": [0.2, 0.5, 0.2]}, "add up to 0.9.*1 or to 100"),
        ({"shares": [1.2, -0.2]}, "each tier needs some"),
        ({"shares": [50, 50], "stars": 5}, "only one"),
        ({"names": ["A", "B"]}, "3 tiers, but `names` has 2"),
        ({"names": ["A", "B", "A"]}, "different"),
        ({"stars": 5, "better": None}, "Set `better`"),
        ({"gate": 0.1}, "results of other analyses"),
    ],
)
def test_bad_settings_get_a_remedy(counts, settings, remedy):
    with pytest.raises(InputError, match=remedy):
        provstat.tiers(counts, **COUNTS | settings)


def test_estimates_with_no_error_get_a_remedy(estimates):
    with pytest.raises(InputError, match="standard_error"):
        provstat.tiers(estimates, provider="id", estimate="value")
    frame = estimates[:100].assign(other=lambda x: x["value"] + x["error"])
    scores = provstat.composite(frame, provider="id", composites={"Both": ["value", "other"]})
    with pytest.raises(InputError, match="`error` to measurement"):
        provstat.tiers(scores)


def test_results_that_leave_doubt_get_a_remedy(cost, quality, counts):
    with pytest.raises(InputError, match="Name one as `measure`"):
        provstat.tiers([quality, quality])
    with pytest.raises(InputError, match="second result"):
        provstat.tiers(cost, gate=0.1)
    with pytest.raises(InputError, match="again with `better`"):
        provstat.tiers([cost, provstat.funnel(counts, **COUNTS | {"better": None})])
    with pytest.raises(InputError, match="no provider in common"):
        provstat.tiers([cost, provstat.funnel(counts.assign(id=counts["id"] + "x"), **COUNTS)])


def test_the_cms_hospitals_get_stars(real_data):
    path = real_data / "cms-hospital-star-inputs-2017.csv"
    columns = list(pd.read_csv(path, nrows=1))[1:]
    ends = {"Mortality": (0, 7), "Safety": (7, 15), "Readmission": (15, 24), "Experience": (24, 35)}
    scores = provstat.composite(
        path,
        provider="ccnid",
        composites={name: columns[start:end] for name, (start, end) in ends.items()},
        lower=columns[:24],
        overall=dict.fromkeys(ends, 1),
        error="measurement",
    )
    found = provstat.tiers(scores, stars=5).providers
    starred = found.dropna(subset="p_tier")
    assert starred["tier"].nunique() == 5
    assert starred["estimate"].is_monotonic_decreasing
    unknown = scores.comparisons.query("measure == 'overall' and verdict == 'unknown'")
    assert set(found.loc[unknown["provider"], "tier"]) == {"Not tiered"}


def test_providers_that_do_not_clearly_differ_get_no_tiers():
    """The three large ones look reliable, by luck."""
    total = np.array([100] * 9 + [5000] * 3)
    events = np.array([8, 9, 9, 10, 10, 10, 11, 11, 12, 464, 500, 539])
    assert chi2_contingency([events, total - events]).pvalue > 0.5
    frame = pd.DataFrame({"id": simulations.ids(12), "events": events, "total": total})
    for data, roles in (frame, COUNTS), (provstat.midrange(frame, **COUNTS), {}):
        found = provstat.tiers(data, **roles)
        assert (found.providers["reliability"] > 0.4).sum() == 3
        assert found.summary["tiered"] == 0
        assert "chance could explain" in found.verdict
    assert provstat.tiers(frame, **COUNTS, min_reliability=0).summary["tiered"] == 12
