import pandas as pd
import pytest

import provstat
from provstat import InputError

SUICIDES = {"provider": "AreaCode", "events": "Count", "exposure": "Denominator"}
WOMEN = {"IndicatorID": 41001, "Sex": "Female"}


@pytest.fixture
def fingertips(real_data):
    return real_data / "fingertips-health-profiles-2017.csv"


@pytest.mark.parametrize("areas", [["County & UA"], ["County & UA", "Country"]])
def test_suicides_of_women(fingertips, areas):
    found = provstat.midrange(fingertips, **SUICIDES, where=WOMEN | {"AreaType": areas}).summary
    assert found["provider_count"] == 150
    assert [found["mean"], found["sd"]] == pytest.approx([-9.984262, 0.183469], abs=2e-6)


def test_regions_and_stacked_sexes_are_refused(analysis, fingertips):
    with pytest.raises(InputError, match="AreaType=County & UA"):
        analysis(fingertips, **SUICIDES, where=WOMEN)
    areas = {"AreaType": "County & UA"}
    with pytest.raises(InputError, match="differ in 'Sex'"):
        analysis(fingertips, **SUICIDES, where=areas | {"IndicatorID": 41001})
    with pytest.raises(InputError, match="differ in 'IndicatorID'"):
        analysis(fingertips, **SUICIDES, where=areas)
    published = {"estimate": "Value", "interval_low": "LowerCI", "interval_high": "UpperCI"}
    with pytest.raises(InputError, match="AreaType=County & UA"):
        analysis(fingertips, provider="AreaCode", **published, where=WOMEN | {"IndicatorID": 90366})


def test_hip_scores(real_data):
    found = provstat.midrange(
        real_data / "nhs-proms-hip-1819.csv",
        provider="Provider Code",
        score="Hip Replacement Post-Op Q Score",
        covariates=["Hip Replacement Pre-Op Q Score"],
        exclude={"Hip Replacement Pre-Op Q Score": []},  # the reference has complete cases
    ).summary
    assert [found["sd"], found["patient_sd"]] == pytest.approx([1.465603, 8.132412], abs=2e-6)


def test_the_verdict_counts_the_suppressed_hospitals(analysis, real_data):
    result = analysis(
        real_data / "cms-readmissions-hrrp.csv",
        provider="Facility ID",
        events="Number of Readmissions",
        total="Number of Discharges",
        where={"Measure Name": "READM-30-HIP-KNEE-HRRP"},
    )
    assert "biased by leaving out 1,190 providers" in result.verdict
    assert "likely too high" in result.verdict


def test_blood_pressure_under_a_merged_header(real_data):
    columns = {"provider": "col:I", "events": "col:AJ", "total": "col:AK"}
    result = provstat.midrange(real_data / "qof-1819-ccg.xlsx", sheet="HYP", **columns)
    assert len(result.providers) == 191


def test_a_published_percentage_keeps_its_range_possible(fingertips):
    found = provstat.midrange(
        fingertips,
        provider="AreaCode",
        estimate="Value",
        interval_low="LowerCIlimit",
        interval_high="UpperCIlimit",
        where={"AreaType": "County & UA", "IndicatorID": 92860, "Sex": "Persons"},
    ).summary
    assert 0 < found["low_low"] < found["low"] < found["high"] < found["high_high"] < 100


def test_hospitals_with_few_stays_barely_move_the_share(real_data):
    stays = pd.read_csv(real_data / "sparcs-musculoskeletal-2020.csv")
    roles = {"provider": "Permanent.Facility.Id", "events": "death"}
    larger = stays[stays.groupby(roles["provider"])["death"].transform("size") >= 30]
    every, most = (
        provstat.midrange(each, **roles, covariates=["age", "Gender", "deathrisk"]).summary
        for each in (stays, larger)
    )
    assert every["share_real"] == pytest.approx(most["share_real"], abs=0.02)


def test_a_numerator_is_called_by_its_banner_and_an_outlier_by_its_name(real_data):
    columns = {"provider": "col:I", "label": "CCG name", "events": "col:AJ", "total": "col:AK"}
    result = provstat.midrange(real_data / "qof-1819-ccg.xlsx", sheet="HYP", **columns)
    assert "'HYP006 Numerator'" in result.verdict
    assert any("Check the data of NHS City and Hackney CCG" in note for note in result.notes)
