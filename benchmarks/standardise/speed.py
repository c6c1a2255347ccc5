"""CPU time of the risk model, on a million synthetic patients of 3,000 providers.

    OMP_NUM_THREADS=1 python -m benchmarks.standardise.speed --pyfixest PYTHON --fixest RSCRIPT

Each peer is named by a program that has it installed. provstat's time is the whole call, with its
checks, C statistic and verdicts. A peer's is the fit alone.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import provstat
from benchmarks.measuring import report_target

PEERS = {"pyfixest": "pyfixest_peer.py", "fixest": "fixest.R"}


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
        result = provstat.standardise(
            frame, provider="provider", events="died", covariates=list(frame.columns[2:])
        )
        times.append(time.process_time() - start)
    return result.tables["coefficients"]["coefficient"].to_numpy()[1:], min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in PEERS:
        parser.add_argument(f"--{name}")
    programs = {name: program for name, program in vars(parser.parse_args()).items() if program}
    coefficients, seconds = own(frame := patients())
    print(f"provstat: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "patients.csv", index=False)
        for name, program in programs.items():
            printed = subprocess.check_output([program, Path(__file__).parent / PEERS[name], path])
            *theirs, their_seconds = map(float, printed.splitlines()[-1].split())
            apart = np.abs(coefficients - theirs).max()
            print(f"{name}: {their_seconds:.2f} s, with coefficients within {apart:.0e}")
            report_target(f"Times faster than {name}", their_seconds / seconds, at_least=3)


if __name__ == "__main__":
    main()
