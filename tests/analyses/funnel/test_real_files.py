import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import provstat

PUBLISHED = {"estimate": "Value", "interval_low": "LowerCIlimit", "interval_high": "UpperCIlimit"}


@pytest.fixture(scope="module")
def profiles(real_data):
    return pd.read_csv(real_data / "fingertips-health-profiles-2017.csv")


def test_published_tb_rates_give_the_flags_of_their_counts(profiles):
    rows = profiles.query("IndicatorID == 91361 and AreaType == 'County & UA'")
    found = provstat.funnel(rows, provider="AreaCode", **PUBLISHED)
    counts = provstat.funnel(rows, provider="AreaCode", events="Count", exposure="Denominator")
    assert found.summary["target"] == pytest.approx(11.96, abs=0.01)
    assert found.providers["flag"].equals(counts.providers["flag"])


def test_englands_row_is_the_benchmark(profiles):
    rows = profiles.query("IndicatorID == 91361 and AreaType in ['County & UA', 'Country']")
    found = provstat.funnel(rows, provider="AreaCode", label="AreaName", **PUBLISHED)
    assert "overall figure" in found.verdict
    assert found.summary["target"] == pytest.approx(
        rows.query("AreaName == 'England'").Value.item()
    )


def test_the_nhs_mortality_limits_and_bands(real_data):
    path = real_data / "nhs-shmi-2013-april.csv"
    settings = {"events": "OBSERVED", "expected": "EXPECTED", "method": "shmi"}
    result = provstat.funnel(path, provider="PROVIDER", **settings)
    nhs = pd.read_csv(path, encoding="cp1252", index_col="PROVIDER").loc[result.providers.index]
    limits = result.tables["limits"][
        ["low", "high", "low_95_overdispersed", "high_95_overdispersed"]
    ]
    np.testing.assert_allclose(limits, nhs[["PO_LL", "PO_UL", "OD_LL", "OD_UL"]], 0, 5.01e-5)
    bands = nhs["OD_BANDING"].map({1: "higher", 2: "similar", 3: "lower"})
    assert result.comparisons["verdict"].tolist() == bands.tolist()


def test_many_categories_and_few_deaths_match_a_plain_search(real_data):
    stays, provider = pd.read_csv(real_data / "sparcs-musculoskeletal-2020.csv"), "Facility"
    stays[provider] = stays["Permanent.Facility.Id"]
    stays, covariates = (
        stays[stays[provider] % 9 == 2],
        ["Payment.Typology.1", "APR.DRG.Code", "Race"],
    )
    roles = {"provider": provider, "events": "death", "covariates": covariates}
    design, died = (
        pd.get_dummies(stays[covariates].astype(str)).to_numpy(float),
        stays["death"].to_numpy(),
    )

    def loss(point):
        index = design @ point
        return np.logaddexp(0, index).sum() - died @ index, design.T @ (expit(index) - died)

    risks = expit(design @ minimize(loss, np.zeros(design.shape[1]), jac=True, tol=1e-7).x)
    expected = pd.Series(risks).groupby(stays[provider].astype(int).astype(str).to_numpy()).sum()
    found = provstat.funnel(stays, **roles).providers["expected"]
    assert found.to_dict() == pytest.approx(expected[found.index].to_dict(), abs=1e-3)
    assert len(found) == provstat.midrange(stays, **roles).summary["provider_count"] > 5
