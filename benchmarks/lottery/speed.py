"""LOTTERY against the dense formula, the first release, and a bootstrap in pandas."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import provstat
from benchmarks.lottery import peers
from benchmarks.lottery.surveys import SETTINGS, STUDY, survey
from benchmarks.measuring import added_megabytes, report_peer, report_target, seconds
from benchmarks.midrange.workloads import case_mix

REPLICATES = 1000
RELEASE = "26c6f3e"
SCORES = {"provider": "provider", "score": "score", "better": "higher"}
TIMED_CALL = f"""
import time, pandas, provstat
frame = pandas.read_csv("scores.csv")
provstat.lottery(frame[:2000], **{SCORES})
start = time.perf_counter()
index = provstat.lottery(frame, **{SCORES}).summary["lottery"]
print(index, time.perf_counter() - start, provstat.__file__)
"""


def levels():
    frame = survey(7000, 195, seed=11)
    found = provstat.lottery(frame, **SETTINGS).summary["lottery"]
    assert np.isclose(found, peers.dense_formula(frame))
    ours = seconds(lambda: provstat.lottery(frame, **SETTINGS), 30)
    dense = seconds(lambda: peers.dense_formula(frame), 15)
    report_peer("LOTTERY, 7,000 providers", ours, "the leanest dense formula", dense, target=10)

    large = survey(70_000, 1950, seed=12)
    added = added_megabytes(lambda: provstat.lottery(large, **SETTINGS))
    report_target("Megabytes added by LOTTERY on 70,000 providers", added, at_most=300)


def continuous_score():
    rng, provider = np.random.default_rng(14), np.repeat(np.arange(14_000), 20)
    score = rng.normal(rng.normal(0, 0.3, 14_000)[provider])
    frame = pd.DataFrame({"provider": [f"P{each}" for each in provider], "score": score})
    index, released = as_released(frame)
    assert np.isclose(provstat.lottery(frame, **SCORES).summary["lottery"], index, rtol=1e-10)
    ours = seconds(lambda: provstat.lottery(frame, **SCORES), 3)
    case = "LOTTERY, a continuous score, 14,000 providers of 20"
    report_peer(case, ours, "the first release", released, target=5)


def as_released(frame):
    """The index and the seconds that it took, with the first release's code."""
    root = Path(__file__).parents[2]
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=root)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        frame.to_csv(folder / "scores.csv", index=False)
        environment = os.environ | {"PYTHONPATH": str(folder / "src")}
        command = [sys.executable, "-c", TIMED_CALL]
        output = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    index, taken, source = output.split(maxsplit=2)
    assert Path(source).is_relative_to(folder)
    return float(index), float(taken)


def bootstrap():
    frame = survey(6926, 195, seed=13)
    summary = provstat.lottery(frame, **STUDY).summary
    names = [f"lottery{a}_{b}_groups" for a in ("", "_standardised") for b in ("within", "between")]
    assert np.allclose([summary[name] for name in names], peers.study(frame))
    ours = seconds(lambda: provstat.lottery(frame, **STUDY, bootstrap=REPLICATES), 1)
    loop = REPLICATES * seconds(lambda: peers.replicate(frame), 10)
    peer = f"pandas and statsmodels, as {REPLICATES:,} × one replicate"
    report_peer(f"LOTTERY, {REPLICATES:,} bootstraps", ours, peer, loop, target=20)


def categories():
    def rated(number):
        frame = case_mix(500_000, 1, number)
        frame["score"] = pd.qcut(frame["score"], 5, labels=False)
        return partial(provstat.lottery, frame, **SCORES, covariates=["group", "x0"])

    few, many = rated(20), rated(499)
    case = "LOTTERY, ratings, 499 categories on 500,000 rows"
    report_target(f"{case}: time over 20's", seconds(many, 2) / seconds(few, 2), at_most=3)
    report_target(f"{case}: MB", added_megabytes(many), at_most=1000)


def main():
    levels()
    continuous_score()
    bootstrap()
    categories()


if __name__ == "__main__":
    main()
