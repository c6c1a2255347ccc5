"""Providers' results, wide and long."""

import pandas as pd
import pytest

import provstat

ROLES = {"provider": "Hospital", "higher": ["Score"], "lower": ["Readmitted"]}
WIDE = ROLES | {"standard_errors": {"Score": "SE"}, "totals": {"Readmitted": "Patients"}}


@pytest.fixture
def wide(hips):
    groups = hips.assign(Readmitted=hips["Readmitted"] == "Yes").groupby("Hospital")
    return groups.agg(
        Score=("Oxford score", "mean"),
        SE=("Oxford score", "sem"),
        Readmitted=("Readmitted", "sum"),
        Patients=("Readmitted", "size"),
        Age=("Age", "mean"),
    ).reset_index()


def same_chances(first, second):
    columns = ["p_dominant", "p_dominated", "p_dominant_cautious"]
    pd.testing.assert_frame_equal(first.providers[columns], second.providers[columns], atol=1e-6)


def test_counts_give_the_same_answer_as_their_patients(hips, wide):
    roles = {"provider": "Hospital", "lower": ["Readmitted"]}
    found = provstat.dominance(wide, **roles, totals="Patients")
    expected = provstat.dominance(hips, **roles).providers["p_dominant"][found.providers.index]
    assert found.providers["p_dominant"].tolist() == pytest.approx(expected, abs=0.003)
    assert "unadjusted" in found.verdict


def test_long_is_the_same_as_wide(wide):
    long = wide.melt(["Hospital", "SE", "Patients", "Age"], var_name="Measure")
    long = pd.concat([long, long.head(3).assign(Measure="Other", value="n/k")], ignore_index=True)
    found = provstat.dominance(
        long.sample(frac=1, random_state=1),
        **WIDE,
        measure="Measure",
        value="value",
        covariates="Age",
    )
    same_chances(found, provstat.dominance(wide, **WIDE, covariates="Age"))


def test_shares_and_a_total_row_change_nothing(wide):
    expected = provstat.dominance(wide, **WIDE)
    shares = wide["Readmitted"] / wide["Patients"]
    for column in (shares, [f"{share:.10%}" for share in shares]):
        same_chances(provstat.dominance(wide.assign(Readmitted=column), **WIDE), expected)
    total = wide.sum().to_frame().T.assign(Hospital="England", Score=36, SE=0.1)
    same_chances(provstat.dominance(pd.concat([wide, total], ignore_index=True), **WIDE), expected)


def test_a_category_with_no_events_loses_no_provider(wide):
    new = wide.index <= 3
    data = wide.assign(Readmitted=wide["Readmitted"] * ~new, New=new)
    result = provstat.dominance(data, **WIDE, covariates="New")
    assert len(result.providers) == 36
    assert any("never or always happens" in note for note in result.notes)
    assert (
        not result.comparisons.query("measure == 'Readmitted' and provider < 'H05'")["verdict"]
        .isin(["better", "worse"])
        .any()
    )


def test_suppressed_counts_are_owned_up_to(wide):
    hidden = wide["Readmitted"] < 4
    marked = wide.assign(Readmitted=wide["Readmitted"].astype(object).mask(hidden, "<4"))
    result = provstat.dominance(marked, **WIDE)
    assert f"leaving out {hidden.sum()} suppressed counts" in result.verdict
    assert result.summary["incomplete"] == hidden.sum()


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        ({"Readmitted": lambda d: d.Patients + 1}, {}, "more events than the total in 'Patients'"),
        ({"Readmitted": lambda d: 100 * d.Readmitted / d.Patients}, {}, "not whole numbers"),
        ({"Readmitted": 0}, {}, "'Readmitted' is constant"),
        ({"SE": 0}, {}, "not positive"),
        ({"Hospital": lambda d: d.Hospital.str[:2]}, {}, "`measure`"),
        ({}, {"totals": {}}, "'Readmitted' needs a column"),
        ({}, {"totals": {"Readmitted": "Patients", "": "Age"}}, "'Age' would not be used"),
        ({}, {"top_code": {"Score": 99}}, "`top_code` does not apply"),
        ({}, {"log": ["Readmitted"]}, "is a count out of `totals`"),
        ({}, {"min_patients": 50}, "`min_patients` does not apply"),
    ],
)
def test_refusals(change, settings, words, wide):
    with pytest.raises(provstat.InputError, match=words):
        provstat.dominance(wide.assign(**change), **WIDE | settings)


def test_intervals_give_the_same_answer_as_their_errors(wide):
    data = wide.eval("Low = Score - 1.959964 * SE").eval("High = Score + 1.959964 * SE")
    limits = {"standard_errors": {}, "interval_low": ["Low"], "interval_high": ["High"]}
    same_chances(provstat.dominance(wide, **WIDE), provstat.dominance(data, **WIDE | limits))
    with pytest.raises(provstat.InputError, match="but has `interval_low`"):
        provstat.dominance(data, **WIDE | limits | {"interval_high": []})
    with pytest.raises(provstat.InputError, match="outside their intervals"):
        provstat.dominance(data, **WIDE | limits | {"interval_high": ["Low"]})


def test_providers_that_are_all_certain_are_named_furthest_first():
    scores = dict(zip("ABCDEFGHIJ", [20, 40, 30, 1, -1, 2, -2, -30, -20, -40], strict=True))
    frame = pd.DataFrame({"Id": list(scores), "Score": scores.values(), "SE": 0.1})
    frame = pd.concat(
        [frame, frame[3:7].assign(Id=list("KLMN")), frame[3:7].assign(Id=list("OPQR"))]
    )
    result = provstat.dominance(
        frame, provider="Id", lower="Score", standard_errors="SE", benchmark={"Score": 0}
    )
    assert "Worse: B, C, A and" in result.verdict
    assert "Better: J, H, I and" in result.verdict
    assert list(result.providers.index[[0, 1, 2, -3, -2, -1]]) == list("JHIACB")


def test_only_the_papers_chances_need_a_caution_about_shared_patients(wide):
    for rate_by in ("cautious", "paper"):
        notes = provstat.dominance(wide, **WIDE, rate_by=rate_by).notes
        assert any("same patients" in note for note in notes) == (rate_by == "paper")
