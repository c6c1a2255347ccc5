import numpy as np
import pytest
from scipy.stats import poisson

from provstat.methods.disclosure import Tally, ranges, stand_ins


@pytest.mark.parametrize("total", [11, 12, 15, 21, 22, 23, 40])
def test_every_count_with_a_small_side_shares_its_range_with_at_least_nine_others(total):
    counts = np.arange(total + 1.0)
    low, high = ranges(counts, float(total), 11)
    assert ((low <= counts) & (counts <= high)).all()
    for count in range(total + 1):
        small = 0 < count < 11 or 0 < total - count < 11
        alike = ((low == low[count]) & (high == high[count])).sum()
        assert alike >= 10 if small else low[count] == high[count]


@pytest.mark.parametrize("size", [10, 60, 400])
def test_a_stand_in_is_the_mean_of_a_truncated_poisson(size):
    low, high = np.array([[50_000.0], [1]]), np.array([[50_000.0], [10]])
    values = np.arange(1, 11)
    expected = np.average(values, weights=poisson.pmf(values, 0.05 * size))
    found = stand_ins(low, high, np.array([[1e6], [size]]))
    assert found.ravel().tolist() == [50_000, round(expected)]


def test_patients_are_moved_to_and_from_the_commonest_level_and_no_others():
    levels = np.repeat([0, 1, 2, -1, 0, 1, 2], [3, 20, 50, 4, 40, 9, 30])
    units = np.repeat([0, 1], [77, 79])
    order = np.random.default_rng(1).permutation(len(units))
    tally = Tally.of(units, levels, 11)
    assert (tally.high > tally.low).tolist() == [[True, False, False], [False, True, False]]
    new = levels[tally.donors(np.array([[7, 20, 0], [0, 2, 30]]), order)]
    counts = [np.bincount(new[units == each] + 1).tolist() for each in (0, 1)]
    assert counts == [[4, 7, 20, 46], [0, 47, 2, 30]]
    assert (new != levels).sum() == 4 + 7
