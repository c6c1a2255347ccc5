"""A 5-million-row CSV of synthetic episodes, from file to report.

Run with `python -m benchmarks.reading`. Each side runs in a process of its own, in turn, and is
timed after its imports.
"""

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import provstat
from benchmarks.measuring import report_peer
from provstat.cli import main as command_line

ROWS, PHYSICIANS, CONDITIONS, SPECIALTIES = 5_000_000, 5_000, 500, 25
ROLES = {"provider": "Physician", "cost": "Cost", "treatment_set": ["Condition", "Severity"]}


def write_episodes(path: Path) -> None:
    random = np.random.default_rng(1)
    physician = random.integers(PHYSICIANS, size=ROWS)
    each = CONDITIONS // SPECIALTIES
    condition = physician % SPECIALTIES * each + random.integers(each, size=ROWS)
    severity = random.integers(1, 5, size=ROWS)
    columns = {
        "Episode": np.arange(ROWS),
        "Physician": pa.array([f"D{at:05}" for at in range(PHYSICIANS)]).take(physician),
        "Condition": 100 + condition,
        "Severity": severity,
        "Cost": random.lognormal(5 + severity / 2).round(2),
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def pandas_then_analysis(path: Path) -> float:
    start = time.perf_counter()
    provstat.wrscost(pd.read_csv(path), **ROLES)
    return time.perf_counter() - start


def file_to_report(path: Path) -> float:
    flags = "--provider Physician --cost Cost --treatment-set Condition --treatment-set Severity"
    start = time.perf_counter()
    with path.with_suffix(".txt").open("w", encoding="utf-8") as log, redirect_stdout(log):
        status = command_line(
            ["wrscost", str(path), *flags.split(), "-o", str(path.with_suffix(".xlsx"))]
        )
    if status:
        raise SystemExit("provstat refused the file.")
    return time.perf_counter() - start


def alone(run: Callable[[Path], float], path: Path) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run, path).result()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "episodes.csv"
        write_episodes(path)
        peer, ours = alone(pandas_then_analysis, path), alone(file_to_report, path)
    case = f"WRSCOST, a CSV of {ROWS:,} episodes to the workbook"
    report_peer(case, ours, "`pandas.read_csv`, then our analysis", peer, target=0.5)


if __name__ == "__main__":
    main()
