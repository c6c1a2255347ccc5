import numpy as np
import pytest
from scipy.cluster.vq import kmeans2
from scipy.special import expit

from provstat.methods.intervals import normal_interval
from provstat.methods.midrange.posterior import Posterior
from provstat.methods.tiers.chances import among_ranks
from provstat.methods.tiers.placing import by_cuts, cluster_cuts, share_cuts
from provstat.methods.tiers.shrunken import symmetric_posterior
from provstat.methods.tiers.true_values import TrueValues


@pytest.mark.parametrize("count", [12, 200, 4000])
def test_clusters_are_scipys_from_the_same_start(count):
    values = np.random.default_rng(count).lognormal(0, 0.4, count)
    start = np.quantile(values, [0.1, 0.3, 0.5, 0.7, 0.9])
    _, labels = kmeans2(values[:, None], start[:, None], iter=500, minit="matrix")
    assert (by_cuts(values, cluster_cuts(values, 5)) == labels).all()


def test_clusters_are_found_where_most_values_are_tied():
    values = np.array([0.0] * 90 + [5] * 5 + [9] * 5)
    assert np.bincount(by_cuts(values, cluster_cuts(values, 3))).tolist() == [90, 5, 5]


def test_shares_keep_ties_together():
    values = np.array([1.0, 2, 2, 2, 3, 4, 5, 6, 7, 8])
    assert share_cuts(values, np.array([0.3, 0.5, 0.2])).tolist() == [2.5, 6.5]


def test_a_value_meets_a_cut_despite_rounding_error():
    assert by_cuts(np.array([0.07 * 100, 7.0001]), np.array([7.0])).tolist() == [0, 1]


@pytest.mark.parametrize("sizes", [[2, 3, 2], [0, 4, 3], [3, 4, 0]])
def test_chances_of_ranks_match_brute_force(sizes):
    rng = np.random.default_rng(1)
    means, errors = rng.normal(size=7), rng.uniform(0.2, 1.5, 7)
    ranks = rng.normal(means, errors, (200_000, 7)).argsort().argsort()
    tiers = np.repeat([0, 1, 2], sizes)[ranks]
    posterior = Posterior(means, *normal_interval(means, errors))
    found = among_ranks(TrueValues.normal(posterior), np.array(sizes), rng)
    assert found == pytest.approx(np.array([(tiers == x).mean(axis=0) for x in range(3)]), abs=0.01)


@pytest.mark.parametrize(
    ("link", "back"), [("identity", np.abs), ("log", np.exp), ("logit", expit)]
)
def test_a_posterior_finds_the_scale_on_which_it_is_symmetric(link, back):
    centres = np.linspace(0.3, 0.7, 9) * (1 if link == "identity" else -3)
    posterior, found = symmetric_posterior(back(centres + np.array([[0], [-0.2], [0.2]])), 1)
    assert found == link
    assert posterior.centres == pytest.approx(centres)
