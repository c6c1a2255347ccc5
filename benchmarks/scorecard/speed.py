"""The Fingertips scorecard and its 150 packs, against pandas copying the file to a workbook.

Give the folder of the public files: python -m benchmarks.scorecard.speed FOLDER
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import provstat
from benchmarks.measuring import report_target

SETTINGS: dict[str, Any] = {
    "provider": "AreaCode",
    "label": "AreaName",
    "measure": ["IndicatorID", "Sex", "Age", "Timeperiod"],
    "measure_label": "IndicatorName",
    "estimate": "Value",
    "interval_low": "LowerCIlimit",
    "interval_high": "UpperCIlimit",
    "benchmark": "E92000001",
    "where": {"AreaType": ["County & UA"]},
    "better": "lower",
    "higher": ["20201", "90275", "90366", "90834", "92199"],
    "neither": ["92860", "92862"],
}


def cpu_seconds(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main(data: Path, out: Path) -> None:
    # XlsxWriter is the quicker of pandas's two engines.
    peer = cpu_seconds(lambda: pd.read_csv(data).to_excel(out / "a.xlsx", engine="xlsxwriter"), 3)
    report = cpu_seconds(lambda: provstat.scorecard(data, **SETTINGS).to_excel(out / "b.xlsx"), 3)
    packs = cpu_seconds(lambda: provstat.scorecard(data, **SETTINGS, packs=out / "packs"), 1)
    written = len(list((out / "packs").iterdir()))
    print(f"CPU seconds: pandas {peer:.2f}, scorecard {report:.2f}, {written} packs {packs:.2f}")
    report_target("The scorecard, against pandas", report / peer, at_most=3)
    report_target("The analysis and its packs, against pandas", packs / peer, at_most=20)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]) / "fingertips-health-profiles-2017.csv", Path(folder))
