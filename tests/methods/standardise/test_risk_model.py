from math import inf

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu
from statsmodels.discrete.conditional_models import ConditionalLogit

from provstat.methods.midrange.counts import Counts
from provstat.methods.model_matrix import ModelMatrix
from provstat.methods.standardise import risk_model
from provstat.methods.standardise.performance import performance
from provstat.methods.standardise.populations import POPULATIONS


@pytest.mark.parametrize("block_rows", [50, 8000])
@pytest.mark.parametrize("link", ["logit", "log"])
def test_it_is_the_regression_with_a_column_for_each_provider(link, block_rows, monkeypatch):
    monkeypatch.setattr(risk_model, "_BLOCK_ROWS", block_rows)
    rng = np.random.default_rng(1)
    provider = np.repeat(np.arange(40), rng.integers(20, 100, 40))
    effects, rows = rng.normal(0, 1, 40)[provider], len(provider)
    terms = np.column_stack([rng.normal(70 + 5 * effects, 10), rng.random(rows) < 0.3])
    sizes = rng.integers(1, 4, rows).astype(float)
    events = rng.binomial(sizes.astype(int), expit(terms @ [0.08, 1] - 7 + effects)) * 1.0
    events[np.isin(provider, [0, 7])] = 0
    # The first term is held as numbers, and the second as codes.
    matrix = ModelMatrix(terms.T[:1], np.array([0]), 2 - terms.T[1:].astype(int), 2)
    counts = Counts(provider, matrix, link, events, events, sizes)
    found = risk_model.fit_risk_model(counts, modified=link == "log")

    used = (np.bincount(provider, events) > 0)[provider]
    design = np.column_stack([terms, provider[:, None] == np.unique(provider[used])])[used]
    if link == "logit":
        outcome = np.column_stack([events, sizes - events])[used]
        peer = sm.GLM(outcome, design, sm.families.Binomial()).fit(tol=1e-12)
    else:
        peer = sm.GLM(events[used], design, sm.families.Poisson(), exposure=sizes[used]).fit()
    assert found.coefficients == pytest.approx(peer.params[:2], rel=1e-6)
    assert found.errors == pytest.approx(peer.bse[:2], rel=1e-3)
    assert found.risks @ sizes == pytest.approx(events.sum())
    inverse = expit if link == "logit" else np.exp
    assert found.risks == pytest.approx(inverse(found.intercept + terms @ found.coefficients))


def test_logistic_coefficients_are_nearly_those_of_the_conditional_likelihood():
    rng, provider = np.random.default_rng(1), np.repeat(np.arange(60), 12)
    terms = rng.normal(size=(len(provider), 2))
    events = rng.binomial(1, expit(terms @ [1, -0.5] + rng.normal(size=60)[provider])) * 1.0
    counts = Counts(provider, terms, "logit", events, events, np.ones(len(events)))
    with pytest.warns(UserWarning, match="Dropped"):  # providers with no events, or nothing else
        peer = ConditionalLogit(events, terms, groups=provider).fit()
    assert risk_model.fit_risk_model(counts).coefficients == pytest.approx(peer.params, rel=0.01)
    assert (
        risk_model.fit_risk_model(counts, modified=False).coefficients / peer.params > 1.1
    ).all()


def test_the_c_statistic_is_mann_and_whitneys_with_ties():
    rng = np.random.default_rng(1)
    risks = rng.integers(1, 30, 500) / 50
    events = rng.random(500) < risks
    found = performance(risks, events * 1.0, np.ones(500))
    pairs = events.sum() * (~events).sum()
    assert found.c_statistic == pytest.approx(
        mannwhitneyu(risks[events], risks[~events])[0] / pairs
    )
    assert (len(found.sizes), found.observed.sum()) == (10, events.sum())
    assert found.expected.sum() == pytest.approx(risks.sum())


def test_the_standards_add_up_and_agree_with_their_other_published_forms():
    sums = {name: sum(each.people) for name, each in POPULATIONS.items()}
    assert sums == {"esp2013": 100_000, "who": 1_000_000, "us2000": 1_000_000}
    eleven = [13818, 55317, 145565, 138646, 135573, 162613, 134834, 87247, 66037, 44842, 15508]
    found = POPULATIONS["us2000"].between(np.r_[0, 1, 5:90:10, inf])
    assert found == pytest.approx(eleven, abs=1)  # each table was rounded to add up to a million
    percents = [8.86, 8.69, 8.60, 8.47, 8.22, 7.93, 7.61, 7.15, 6.59, 6.04, 5.37, 4.55, 3.72, 2.96]
    percents = np.array([*percents, 2.21, 1.52, 0.91, 0.44, 0.15, 0.04, 0.005])
    assert POPULATIONS["who"].people == pytest.approx(percents / percents.sum() * 1e6, abs=1)


@pytest.mark.parametrize(
    ("name", "edges", "people"),
    [
        ("who", [0, 1, 5, 10], [88_569, 86_870]),
        ("esp2013", [18, 30, 75], [2_200 + 12_000, 57_500]),
        ("esp2013", [85, 90, 95, inf], [1_500, 1_000]),
        ("esp2013", [85, 90, 91], [1_500, 1_000]),
        ("esp2013", [90, 95, inf], [1_000]),
        ("us2000", [70, 80, 90, inf], [58_772, 33_350]),
    ],
)
def test_a_standard_is_merged_to_match(name, edges, people):
    standard, edges = POPULATIONS[name], np.array(edges, float)
    assert standard.between(edges[standard.merged(edges)]) == pytest.approx(people)


def with_a_rare_category(others_have_events):
    """One patient in each of the first two providers is in it, and the first has the event."""
    rng, provider = np.random.default_rng(2), np.repeat(np.arange(10), 2000)
    terms = np.column_stack([rng.random(len(provider)) < 0.2, np.zeros(len(provider))])
    events = 1.0 * (rng.random(len(provider)) < expit(-6.5 + 3 * terms[:, 0]))
    events[provider == 1] *= others_have_events
    terms[[0, 2000]], events[[0, 2000]] = [0, 1], [1, 0]
    used = (np.bincount(provider, events) > 0)[provider]
    design = np.column_stack([terms, provider[:, None] == np.unique(provider[used])])[used]
    counts = Counts(provider, terms, "logit", events, events, np.ones(len(events)))
    return counts, design, events[used]


def best_by_search(design, events, precisions):
    def loss(point):
        index, pull = design @ point, np.pad(precisions, (0, len(point) - 2)) * point
        value = np.logaddexp(0, index).sum() - events @ index + pull @ point / 2
        return value, design.T @ (expit(index) - events) + pull

    return minimize(loss, np.zeros(design.shape[1]), jac=True, tol=1e-9).x[:2]


def test_a_rare_category_with_a_finite_effect_gets_no_prior():
    counts, *explicit = with_a_rare_category(others_have_events=True)
    found = risk_model.fit_risk_model(counts, modified=False, categories=True)
    assert not (found.unbounded | found.restrained).any()
    assert found.coefficients == pytest.approx(best_by_search(*explicit, [0, 0]), abs=1e-4)


def test_a_category_that_separates_only_within_providers_gets_a_prior():
    counts, *explicit = with_a_rare_category(others_have_events=False)
    assert risk_model.fit_risk_model(counts).unbounded.tolist() == [False, True]
    found = risk_model.fit_risk_model(counts, modified=False, categories=True)
    assert found.restrained.tolist() == [False, True]
    assert found.coefficients == pytest.approx(best_by_search(*explicit, [0, 4.0**-2]), abs=1e-4)
