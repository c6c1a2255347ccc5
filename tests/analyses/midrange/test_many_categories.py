"""A covariate that is held as codes gives what its own columns of 0 and 1 give."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import provstat
from benchmarks.midrange.workloads import case_mix

OUTCOMES = [{"events": "died"}, {"score": "score"}]


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("analysis", [provstat.midrange, provstat.funnel])
def test_codes_match_indicators(analysis, outcome):
    frame = case_mix(5000, 1, 15, providers=40)
    frame["died"] *= frame["group"] != "G003"
    frame["region"] = "R" + (frame["provider"].str[1:].astype(int) % 12).astype(str)
    coded = analysis(frame, provider="provider", covariates=["group", "x0", "region"], **outcome)
    flags = pd.get_dummies(frame[["group", "region"]], drop_first=True, dtype=int)
    dense = analysis(frame.join(flags), provider="provider", covariates=["x0", *flags], **outcome)
    for column in ("estimate", "low", "high"):
        np.testing.assert_allclose(coded.comparisons[column], dense.comparisons[column], rtol=1e-4)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_indicators_are_never_written_out(outcome):
    frame = case_mix(60_000, 1, 300, providers=50)
    tracemalloc.start()
    provstat.midrange(frame, provider="provider", covariates=["group", "x0"], **outcome)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000 * 300 * 8 / 2
