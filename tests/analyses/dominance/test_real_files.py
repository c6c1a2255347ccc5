"""Publishers' files, as they come."""

import numpy as np
import pandas as pd
import pytest

import provstat

BINARIES = ["Post-Op Q Readmitted", "Post-Op Q Wound"]


@pytest.fixture
def stays(real_data):
    path = real_data / "sparcs-musculoskeletal-2020.csv"
    return lambda **settings: provstat.dominance(path, provider="Permanent.Facility.Id", **settings)


@pytest.fixture
def proms(real_data):
    return lambda **settings: provstat.dominance(
        real_data / "nhs-proms-hip-1819.csv",
        provider="Provider Code",
        lower=BINARIES,
        event=dict.fromkeys(BINARIES, 1),
        missing={name: [9] for name in BINARIES},
        **settings,
    )


def test_drg_codes_are_categories(stays):
    both = ["Total.Costs", "los"]
    covariates = ["APR.DRG.Code", "illseveritydesc"]
    row = stays(lower=both, log=both, covariates=covariates).providers.loc["1169"]
    assert row["status"] == "dominated"
    assert row["p_dominated"] > 0.9


def test_drgs_with_no_deaths_lose_no_provider(stays):
    adjusted, plain = stays(lower="death", covariates="APR.DRG.Code"), stays(lower="death")
    assert set(adjusted.providers.index) == set(plain.providers.index)
    assert adjusted.summary["patients"] == plain.summary["patients"] == 36_236
    assert any("never or always happens" in note for note in adjusted.notes)


def test_a_target_cost_is_an_ordinary_mean(stays, real_data):
    cost = "Total.Costs"
    result = stays(lower=cost, log=cost, covariates="APR.DRG.Code", benchmark={cost: 24_725})
    rows = pd.read_csv(
        real_data / "sparcs-musculoskeletal-2020.csv", dtype={"Permanent.Facility.Id": str}
    )
    rows = rows.set_index("Permanent.Facility.Id").loc[result.providers.index]
    providers = result.providers
    pooled = np.average(providers[f"estimate: {cost}"], weights=providers["patients"])
    assert pooled == pytest.approx(rows[cost].mean(), rel=0.01)
    expected = rows.groupby("APR.DRG.Code")[cost].transform("mean").groupby(level=0).sum()
    standardised = rows[cost].groupby(level=0).sum() / expected * rows[cost].mean()
    called = providers.index[providers["status"] == "dominant"]
    assert 80 < len(called) <= (standardised < 24_725).sum()
    assert (standardised[called] < 24_725).all()


def test_suppressed_ages_and_a_band_with_no_wounds_lose_no_provider(proms):
    adjusted, plain = proms(covariates=["Age Band", "Gender"]), proms()
    assert set(adjusted.providers.index) == set(plain.providers.index)
    assert adjusted.summary["patients"] == plain.summary["patients"]


def test_the_hip_replacement_file(proms):
    result = proms(
        higher=["Hip Replacement Post-Op Q Score", "Post-Op Q EQ5D Index"],
        covariates=["Hip Replacement Pre-Op Q Score", "Revision Flag"],
        exclude={"Hip Replacement Pre-Op Q Score": [""]},
    )
    assert (result.summary["patients"], len(result.providers)) == (40_106, 235)
    # The exact log-likelihood at these estimates, from benchmarks/dominance/exact.py.
    assert result.summary["log_likelihood"] == pytest.approx(-142_852.836, abs=0.02)
    sds = result.tables["outcomes"]["provider_sd"].tolist()
    assert sds == pytest.approx([1.273, 0.031, 0.073, 0.175], abs=0.001)
    assert any("nearly singular" in note for note in result.notes)


def test_the_readmissions_file(real_data):
    path = real_data / "cms-readmissions-hrrp.csv"
    result = provstat.dominance(
        path,
        provider="Facility ID",
        measure="Measure Name",
        lower=["Number of Readmissions"],
        totals="Number of Discharges",
        covariates=["Expected Readmission Rate"],
        where={"Measure Name": ["READM-30-HF-HRRP", "READM-30-PN-HRRP"]},
    )
    # The publisher's own ratio is a shrunken, adjusted estimate too.
    published = pd.read_csv(path, dtype={"Facility ID": str}).set_index("Facility ID")
    ratios = published[published["Measure Name"] == "READM-30-HF-HRRP"]["Excess Readmission Ratio"]
    ours = result.providers["estimate: READM-30-HF-HRRP"].dropna()
    assert np.corrcoef(ours, ratios[ours.index])[0, 1] > 0.85
    assert "suppressed" in result.verdict


def test_stay_as_a_count_with_cost_and_death(stays):
    result = stays(
        lower=["los", "Total.Costs", "death"],
        counts="los",
        log="Total.Costs",
        covariates="APR.DRG.Code",
    )
    for name in ("los", "Total.Costs"):
        own = result.tables["estimates"].query(f"outcome == '{name}'")
        observed, estimated = np.average(own[["observed_mean", "estimate"]], 0, own["patients"])
        assert estimated == pytest.approx(observed, rel=0.02)
