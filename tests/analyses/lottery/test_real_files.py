"""Figures from literal pair counting on public files, through the command line."""

import json

import pytest

from provstat.cli import main

PROMS = ["nhs-proms-hip-1819.csv", "--provider", "Provider Code"]
SATISFACTION = [*PROMS, "--score", "Post-Op Q Satisfaction", "--better", "lower"]
CQC = ["cqc-gp-ratings-2024.csv", "--score", "latest_rating", "--weight", "registered_patients"]


@pytest.fixture
def run(real_data, capsys):
    def run(file, *flags):
        assert main(["lottery", str(real_data / file), *flags, "--json"]) == 0
        output = json.loads(capsys.readouterr().out)
        return output["summary"], {row["provider"]: row for row in output["tables"]["providers"]}

    return run


def six_places(value):
    return pytest.approx(value, abs=5e-7)


def test_proms_satisfaction(run):
    summary, providers = run(*SATISFACTION, "--missing", "Post-Op Q Satisfaction=9")
    assert len(providers) == 273
    assert summary["lottery"] == six_places(0.109125)
    assert summary["lottery_by_chance"] == pytest.approx(0.047, abs=0.0005)
    assert providers["RRF"]["compqual"] == six_places(-0.007829)
    assert providers["RL1"]["compqual"] == six_places(0.071555)


def test_proms_missing_code_must_be_declared(real_data, capsys):
    assert main(["lottery", str(real_data / SATISFACTION[0]), *SATISFACTION[1:]]) == 2
    assert "Post-Op Q Satisfaction=9" in capsys.readouterr().err


def test_proms_oxford_score(run):
    summary, _ = run(*PROMS, "--score", "Hip Replacement Post-Op Q Score")
    assert summary["lottery"] == six_places(0.142554)


def test_hcahps(run):
    start = "Percent of patients who gave their hospital a rating of "
    levels = [flag for digit in "679" for flag in ("--levels", start + digit)]
    flags = ["--provider", "Provider Number", "--group", "State", "--better", "higher"]
    summary, providers = run("cms-hcahps-hospital.csv", *levels, *flags)
    assert len(providers) == 3904
    assert summary["lottery"] == six_places(0.102085)
    assert summary["lottery_within_groups"] == six_places(0.093662)
    assert summary["lottery_between_groups"] == six_places(0.043026)
    assert providers["010001"]["compqual"] == six_places(0.035364)


def test_cqc_areas(run):
    summary, providers = run(*CQC, "--provider", "sub_icb_code")
    assert (len(providers), summary["lottery"]) == (106, six_places(0.082534))
    assert "lottery_by_chance" not in summary


def test_cqc_standardised_by_practice_or_pooled(run):
    flags = [*CQC, "--covariates", "IMD"]
    summary, _ = run(*flags, "--provider", "Practice.Code", "--group", "sub_icb_code")
    pooled, _ = run(*flags, "--provider", "sub_icb_code")
    assert summary["lottery_between_groups"] == six_places(0.082534)
    assert summary["lottery_standardised_between_groups"] == pytest.approx(0.017, abs=0.0005)
    assert pooled["lottery_standardised"] == pytest.approx(0.017, abs=0.0005)


def test_gp_payments(run):
    flags = ["--provider", "CCG Code", "--score", "Average payments per weighted patient"]
    summary, _ = run("nhs-gp-payments-1819.csv", *flags, "--weight", "Number of Registered")
    assert summary["lottery"] == six_places(0.374976)


@pytest.mark.parametrize(("group", "floor"), [("sub_icb_code", 0.0603), ("ICB_NAME", 0.0395)])
def test_cqc_areas_have_a_chance_floor(run, group, floor):
    """Against the dense formula, on 300 shuffles of the practices."""
    summary, _ = run(*CQC, "--provider", "Practice.Code", "--group", group)
    assert summary["lottery_by_chance_between_groups"] == pytest.approx(floor, rel=0.05)
