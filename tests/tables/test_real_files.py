import numpy as np
import pandas as pd
import pytest

from provstat.tables import describe, read_table


@pytest.mark.parametrize(
    "name",
    [
        "cms-hcahps-hospital",
        "cms-readmissions-hrrp",
        "cqc-gp-ratings-2024",
        "fingertips-health-profiles-2017",
        "nhs-gp-payments-1819",
        "sparcs-musculoskeletal-2020",
    ],
)
def test_every_column_of_numbers_agrees_with_pandas(real_data, name):
    table = read_table(real_data / f"{name}.csv")
    frame = pd.read_csv(real_data / f"{name}.csv", low_memory=False)
    assert len(table) == len(frame)
    for profile, (_, column) in zip(describe(table), frame.items(), strict=True):
        assert profile.codes == []
        if column.dtype.kind in "if":
            np.testing.assert_allclose(table.numbers(profile.header), column, rtol=1e-12)


def test_the_codes_of_the_proms_file_are_all_found(real_data):
    codes = {p.header: p.codes for p in describe(read_table(real_data / "nhs-proms-hip-1819.csv"))}
    real = ("Code", "Procedure", "Flag", "Year", "Band", "Gender", "Pre-Op Q Assisted By")
    for header, found in codes.items():
        if header.endswith((*real, "Profile", "Index", "Score", "Predicted")):
            assert found == []
        else:
            assert found == (["999"] if header.endswith("VAS") else ["9"])


def test_star_ratings(real_data):
    table = read_table(real_data / "cms-ma-stars-2026.csv")
    assert (len(table), table.ids("contract_id").names[0]) == (769, "E3014")
    assert table.header("C01") == "C01: Breast Cancer Screening"
    assert (table.numbers("C01")[1], table.numbers("C22")[1]) == (0.76, 81)
    measures = ["C01", "C02", "C11", "C12", "C14", "C22", "C23", "C24", "C25", "C26", "C27"]
    assert len(table.drop_gaps(*measures)) == 355
    assert read_table(real_data / "cms-ma-stars-2026.csv", header_rows=4).headers == table.headers


def test_qof(real_data):
    table = read_table(real_data / "qof-1819-ccg.xlsx", sheet="hyp")
    assert (table.row_numbers[0], table.row_numbers[-1]) == (15, 205)
    assert [table.letter(name) for name in ("CCG code", "HYP006 Numerator")] == ["I", "AJ"]
    assert (table.counts("col:AJ") < table.counts("col:AK")).all()
