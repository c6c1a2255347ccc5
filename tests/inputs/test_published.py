"""Published estimates, analysed as the counts that they imply."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import provstat
from provstat import InputError
from provstat.inputs.estimates import are_shrunken

INTERVAL = {"provider": "id", "estimate": "value", "interval_low": "from", "interval_high": "to"}


def published(method, seed=0):
    """Synthetic counts, with the values and intervals that a publisher would give."""
    random = np.random.default_rng(seed)
    size = random.integers(40, 900, 80)
    events = random.binomial(size, stats.logistic.cdf(random.normal(-2.2, 1, 80)))
    if method == "poisson":
        low = np.nan_to_num(stats.gamma.ppf(0.025, events)) / size
        high, per = stats.gamma.ppf(0.975, events + 1) / size, 1e5
    else:
        (low, high), per = proportion_confint(events, size, method=method), 100
    columns = {"value": events / size * per, "from": low * per, "to": high * per}
    return pd.DataFrame({"id": range(80), "events": events, "size": size, **columns}), per


@pytest.mark.parametrize("method", ["poisson", "wilson", "beta", "normal"])
def test_estimates_give_the_answer_of_their_counts(method):
    frame, per = published(method)
    frame = frame[frame["from"] > 0] if method == "normal" else frame
    size = {"exposure" if method == "poisson" else "total": "size"}
    counts = provstat.funnel(frame, provider="id", events="events", **size, per=per)
    found = provstat.funnel(frame, **INTERVAL)
    assert found.summary["target"] == pytest.approx(counts.summary["target"], rel=1e-3)
    assert found.providers["flag"].equals(counts.providers["flag"])


@pytest.mark.parametrize("analysis", [provstat.funnel, provstat.midrange])
def test_implied_counts_are_never_shown(analysis):
    frame, _ = published("wilson")
    result = analysis(frame, **INTERVAL)
    assert not {"events", "total", "exposure", "patients"} & set(result.providers)
    assert result.comparisons["size"].isna().all()
    assert sorted(result.providers["observed"]) == pytest.approx(sorted(frame["value"]))


def test_ratios_with_zeros_centre_on_their_pooled_ratio(cases):
    frame = pd.read_csv(cases / "ratios-with-zeros.csv")
    ends = {"interval_low": "Lower", "interval_high": "Upper"}
    result = provstat.funnel(frame, provider="Unit", estimate="Ratio", **ends)
    pooled = frame["Observed"].sum() / frame["Expected"].sum()
    assert result.summary["target"] == pytest.approx(pooled, abs=0.005)
    assert result.summary["outside"] == 0


def test_a_mean_stays_on_the_natural_scale():
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"id": range(150), "value": random.normal(81, 1.5, 150)})
    frame["error"] = random.lognormal(-1.5, 0.3, 150)
    result = provstat.funnel(frame, provider="id", estimate="value", standard_error="error")
    average = np.average(frame["value"], weights=frame["error"] ** -2)
    assert result.summary["target"] == pytest.approx(average)


def test_scale_overrules_the_guess_and_is_checked():
    frame, _ = published("poisson")
    natural = provstat.funnel(frame, **INTERVAL, scale="natural").summary["target"]
    weights = (frame["to"] - frame["from"]) ** -2
    assert natural == pytest.approx(np.average(frame["value"], weights=weights))
    with pytest.raises(InputError, match="above 100%"):
        provstat.funnel(frame, **INTERVAL, scale="percentage")


def test_shrunken_estimates_are_told_from_raw_ones(cases):
    frame = pd.read_csv(cases / "already-shrunk.csv")
    errors = (frame["Upper"] - frame["Lower"]) / 3.92
    assert are_shrunken(frame["Rate"].to_numpy(), errors.to_numpy())
    assert not are_shrunken(frame["Raw"].to_numpy(), frame["RawSE"].to_numpy())
    random, errors = np.random.default_rng(0), np.linspace(0.5, 3, 30)
    assert sum(are_shrunken(random.normal(0, errors), errors) for _ in range(2000)) <= 6
