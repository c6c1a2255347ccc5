"""Published mean costs, whose standard errors come from the same skewed patients."""

import numpy as np
import pandas as pd
import pytest

import provstat
from benchmarks.calibration.designs import Design
from benchmarks.calibration.skewed_means import AS_OUTCOME, LAWS, ROLES, mean_costs, trial
from provstat import InputError

MANY_SMALL = Design("many small providers", 400, size=60)


def costs(sd):
    return mean_costs(np.random.default_rng(1), MANY_SMALL, LAWS["lognormal"], sd)


def covered(comparisons, truth):
    table = comparisons.sort_values("provider")
    return np.mean((table["low"] <= truth) & (truth <= table["high"]))


def test_the_centre_of_hospitals_mean_costs_is_near_the_states_mean(real_data):
    stays = pd.read_csv(real_data / "sparcs-musculoskeletal-2020.csv")
    own = stays.groupby("Permanent.Facility.Id")["Total.Costs"]
    means = pd.DataFrame({"Mean cost": own.mean(), "SE": own.sem()})[own.size() >= 10]
    means = means.rename_axis("Id").reset_index()
    centres = {
        scale: provstat.funnel(means, **ROLES, scale=scale).comparisons["benchmark"].iloc[0]
        for scale in (None, "natural")
    }
    assert centres[None] == pytest.approx(stays["Total.Costs"].mean(), rel=0.08)
    assert centres["natural"] < 0.7 * stays["Total.Costs"].mean()


def test_identical_providers_are_not_said_to_differ_or_to_be_shrunken():
    frame, _ = costs(0)
    assert provstat.midrange(frame, **ROLES).summary["p_value"] > 0.05
    assert provstat.midrange(frame, **ROLES, scale="natural").summary["p_value"] < 0.001


def test_errors_that_grow_with_the_means_need_no_telling_name():
    frame, truth = costs(0.2)
    result = provstat.midrange(
        frame.rename(columns={"Mean cost": "X"}), **ROLES | {"estimate": "X"}
    )
    assert any("skewed amount" in note for note in result.notes)
    assert covered(result.comparisons, truth) > 0.92
    assert result.summary["sd_low"] < 0.2 < result.summary["sd_high"]


def test_a_cost_whose_errors_plainly_do_not_grow_keeps_its_scale():
    rng = np.random.default_rng(2)
    frame = costs(0)[0].assign(
        **{"Mean cost": rng.uniform(50, 150, 400), "SE": rng.uniform(4, 5, 400)}
    )
    assert not any("skewed amount" in note for note in provstat.funnel(frame, **ROLES).notes)


@pytest.mark.parametrize("law", LAWS)
def test_widened_limits_and_intervals_hold_their_rates(law):
    rng = np.random.default_rng(6)
    rates = pd.DataFrame([trial(rng, MANY_SMALL, LAWS[law], 0.2) for _ in range(5)]).mean()
    rates = {what: rate for (what, *_), rate in rates.items()}
    assert rates["FUNNEL's widened 99.8% limits"] <= 0.005
    assert min(rates["FUNNEL's own intervals"], rates["MIDRANGE's providers"]) >= 0.92
    assert rates["DOMINANCE's providers"] >= 0.92


def test_dominance_logs_the_means_unless_told_that_they_are_plain_scores():
    frame, truth = costs(0.2)
    result = provstat.dominance(frame, **AS_OUTCOME)
    forced = provstat.dominance(frame, **AS_OUTCOME, log="Mean cost")
    pd.testing.assert_frame_equal(forced.comparisons, result.comparisons)
    plain = provstat.dominance(frame, **AS_OUTCOME, continuous="Mean cost")
    assert covered(plain.comparisons, truth) < 0.9 < covered(result.comparisons, truth)


def test_means_of_zero_cannot_be_logged():
    frame, _ = costs(0.2)
    frame.loc[3, "Mean cost"] = 0
    with pytest.raises(InputError, match="zero or less"):
        provstat.funnel(frame, **ROLES, scale="skewed")
    with pytest.raises(InputError, match="zero or less"):
        provstat.dominance(frame, **AS_OUTCOME, log="Mean cost")


def test_a_ratio_of_mean_costs_is_not_called_a_rate_ratio():
    assert "rate ratio" not in provstat.midrange(costs(0.2)[0], **ROLES).figures["ratio"].label
