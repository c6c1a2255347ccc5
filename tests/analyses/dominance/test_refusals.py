"""Bad rows of patients, and settings that cannot apply."""

import numpy as np
import pytest

from provstat.methods.dominance.model import estimates


def test_codes_must_be_declared(hips, run, refusal, usual):
    codes = np.where(hips["Readmitted"] == "Yes", 1, 2)
    assert "only the codes 1 and 2" in refusal(hips.assign(Readmitted=codes))
    declared = run(hips.assign(Readmitted=codes), event={"Readmitted": 1})
    assert declared.summary == usual.summary
    codes[::30] = 9
    coded = hips.assign(Readmitted=codes)
    assert "'Readmitted' holds only the codes 1, 2 and 9" in refusal(coded)
    assert '"Readmitted=9"' in refusal(coded, event={"Readmitted": 1})


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        ({"Readmitted": "No"}, {}, "'Readmitted' is constant"),
        ({"Oxford score": 40}, {}, "'Oxford score' is constant"),
        ({"Oxford score": np.nan}, {}, "No provider has a value of 'Oxford score'"),
        ({"Oxford score": lambda d: d.Hospital.str[1:].astype(int)}, {}, "never varies within"),
        ({"Months": lambda d: d.Age * 12}, {"covariates": ["Age", "Months"]}, "'Age' and 'Months'"),
        ({"Sex": "Male"}, {}, "'Sex: Male' is the same in every row"),
        ({"Name": lambda d: "St " + d.Hospital}, {"covariates": ["Name"]}, "names the provider"),
        (
            {"Age": lambda d: d.Age + 100 * (d.Readmitted == "Yes")},
            {},
            "'Age' separates the rows with events in 'Readmitted'",
        ),
        (
            {"Gain": lambda d: d["Oxford score"] - d["Pre-op score"]},
            {"higher": ["Oxford score", "Gain"]},
            "'Gain' can be worked out exactly",
        ),
        (
            {"Readmitted": lambda d: d["Length of stay"] > 7},
            {},
            "'Readmitted' can be worked out exactly from 'Length of stay'",
        ),
        ({"Length of stay": lambda d: d["Length of stay"] - 1.5}, {}, "no logarithm"),
        ({"Hospital": lambda d: d.index}, {}, "`standard_errors` or `totals`"),
        ({"Readmitted": lambda d: d.index < 2}, {}, "has only 2 events"),
        ({"Hospital": "A"}, {}, "Only 1 provider has 30 or more patients"),
    ],
)
def test_data_that_cannot_be_fitted(change, settings, words, hips, refusal):
    assert words in refusal(hips.assign(**change), **settings)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"provider": None}, "needs `provider`"),
        ({"higher": [], "lower": []}, "needs outcomes"),
        ({"higher": ["Readmitted"]}, "both `higher` and `lower`"),
        ({"covariates": ["Readmitted"]}, "both an outcome and a covariate"),
        ({"covariates": {"Age": ["Sex"]}}, "'Age', which is not an outcome"),
        ({"log": ["Readmitted"]}, "yes or no"),
        ({"squares": ["Sex"]}, "holds categories"),
        ({"provider_means": ["Hospital type"]}, "Add it to `covariates`"),
        ({"benchmark": {"Readmitted": 5}}, "Write 5% as 0.05"),
        ({"worth": {"Readmitted": [1, 2]}}, "at least two outcomes"),
        ({"compare": ["H99"]}, "'H99', which is not among"),
        ({"coordinates": "grid"}, "`coordinates` does not apply"),
        ({"patient_location": ["Age"]}, "each need two columns"),
    ],
)
def test_settings_that_cannot_apply(settings, words, hips, refusal):
    assert words in refusal(hips, **settings)


def test_a_fit_that_did_not_converge_is_an_error(hips, refusal, monkeypatch):
    monkeypatch.setattr(estimates, "MOST_ITERATIONS", 1)
    assert "did not converge" in refusal(hips)


def test_minimum_sizes_apply_after_other_exclusions(hips, run):
    lost = hips.index[hips["Hospital"] == "H01"][29:]
    hips.loc[lost, ["Oxford score", "Length of stay", "Readmitted"]] = None
    result = run(hips)
    assert "H01" not in result.providers.index
    assert len(result.excluded) == 29 + len(lost)


def test_zero_days_are_kept_under_a_logarithm(hips, run, usual):
    result = run(hips.assign(**{"Length of stay": hips["Length of stay"] - 1}))
    assert result.summary == usual.summary
    averages = (
        each.tables["outcomes"].loc["Length of stay", "average"] for each in (usual, result)
    )
    assert np.subtract(*averages) == pytest.approx(1)
