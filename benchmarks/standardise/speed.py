"""CPU time of the risk model, on a million synthetic patients of 3,000 providers.

    OMP_NUM_THREADS=1 python -m benchmarks.standardise.speed

The peers are looked for in this Python and in Rscript, or in the programs that the environment
variables PYFIXEST_PYTHON and FIXEST_RSCRIPT name. provstat's time is the whole call, with its
checks, C statistic and verdicts. A peer's is the fit alone.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import provstat
from benchmarks.measuring import added_megabytes, report_peer, report_target
from provstat.methods.midrange.counts import Counts
from provstat.methods.standardise.risk_model import fit_risk_model

PEERS = {
    "pyfixest": (os.environ.get("PYFIXEST_PYTHON", sys.executable), "pyfixest_peer.py"),
    "fixest": (os.environ.get("FIXEST_RSCRIPT", "Rscript"), "fixest.R"),
}


def patients(rows=1_000_000, providers=3_000):
    """In no order, with four measurements and six conditions."""
    rng = np.random.default_rng(1)
    sizes, effects = rng.lognormal(0, 0.6, providers), rng.normal(0, 0.3, providers)
    provider = rng.choice(providers, rows, p=sizes / sizes.sum())
    amounts = rng.normal(effects[provider, None], 1, (rows, 4)).round(3)
    flags = (rng.random((rows, 6)) < 0.2).astype(int)
    log_odds = amounts @ [0.6, 0.4, -0.3, 0.1] + flags @ np.linspace(0.1, 0.8, 6) - 3.3
    died = rng.binomial(1, expit(log_odds + effects[provider]))
    terms = {f"x{at}": column for at, column in enumerate([*amounts.T, *flags.T])}
    return pd.DataFrame({"provider": provider + 1, "died": died, **terms})


def own(frame):
    times = []
    for _ in range(3):
        start = time.process_time()
        provstat.standardise(
            frame, provider="provider", events="died", covariates=list(frame.columns[2:])
        )
        times.append(time.process_time() - start)
    return min(times)


def plain_coefficients(frame):
    """Without the correction for bias, which the peers do not make."""
    frame = frame.sort_values("provider")
    provider, died = pd.factorize(frame["provider"])[0], frame["died"].to_numpy(float)
    counts = Counts(provider, frame.iloc[:, 2:].to_numpy(), "logit", died, died, np.ones(len(died)))
    return fit_risk_model(counts, modified=False).coefficients


def diagnoses(levels, rows=500_000):
    """One covariate of many categories."""
    rng = np.random.default_rng(1)
    codes, names = rng.integers(0, levels, rows), np.array([f"D{x}" for x in range(levels)])
    died = rng.binomial(1, expit(rng.normal(-2, 0.5, levels)[codes]))
    return pd.DataFrame({"provider": rng.integers(1, 3_001, rows), "died": died, "x": names[codes]})


def main():
    seconds, coefficients = own(frame := patients()), plain_coefficients(frame)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "patients.csv", index=False)
        for name, (program, script) in PEERS.items():
            try:
                printed = subprocess.check_output([program, Path(__file__).parent / script, path])
            except (OSError, subprocess.CalledProcessError):
                print(f"{name} did not run, so it is left out.")
                continue
            *theirs, their_seconds = map(float, printed.splitlines()[-1].split())
            report_peer("STANDARDISE, a million patients", seconds, name, their_seconds, target=3)
            print(f"Uncorrected coefficients are within {np.abs(coefficients - theirs).max():.0e}.")
    few, many = diagnoses(20), diagnoses(499)
    report_target("Times as long, 499 categories against 20", own(many) / own(few), at_most=3)
    report_target("Megabytes, 499 categories", added_megabytes(lambda: own(many)), at_most=1000)


if __name__ == "__main__":
    main()
