from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from provstat.methods.wrscost.attribution import attribute
from provstat.methods.wrscost.grouping import combinations

LINES = st.tuples(st.integers(0, 3), st.integers(-1, 3), st.integers(-1, 4))


@given(st.lists(LINES, min_size=1, max_size=30))
def test_attribution_matches_counting_in_whole_dimes(lines):
    episode, provider, dimes = np.array(lines).T
    found = attribute(episode, provider, dimes / 10, 0.3)
    for each in set(episode):
        billed = Counter()
        for _, who, amount in (line for line in lines if line[0] == each):
            billed[who] += amount
        total = billed.total()
        billed.pop(-1, None)
        leaders = {who for who in billed if billed[who] == max(billed.values())}
        short = not leaders or 10 * max(billed.values()) < 3 * total
        assert found.cost[each] == total / 10
        assert found.short[each] == short
        assert found.tied[each] == (not short and len(leaders) > 1)
        assert short or set(provider[found.leads & (episode == each)]) == leaders


def test_32_bit_codes_do_not_overflow():
    first, second = np.array([[0, 65_536, 1], [0, 0, 65_535]], dtype=np.int32)
    assert combinations(first, second).tolist() == [0, 2, 1]
