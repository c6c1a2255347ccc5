"""The Fingertips scorecard and its packs, against pandas copying the file to a workbook."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import provstat
from benchmarks.doors.real_files import REAL_CALLS
from benchmarks.measuring import report_peer, seconds


def main(out: Path) -> None:
    path, settings = REAL_CALLS["scorecard"]
    if not path.exists():
        print("The Fingertips file is absent: set PROVSTAT_DATA to its folder.")
        return
    scorecard = partial(provstat.scorecard, path, **settings)
    # XlsxWriter is the quicker of pandas's two engines.
    theirs = seconds(lambda: pd.read_csv(path).to_excel(out / "a.xlsx", engine="xlsxwriter"), 2)
    report = seconds(lambda: scorecard().to_excel(out / "b.xlsx"), 2)
    packs = seconds(lambda: scorecard(packs=out / "packs"), 1)
    peer, written = "pandas, copying the file to .xlsx", len(list((out / "packs").iterdir()))
    report_peer("SCORECARD, the Fingertips file to a workbook", report, peer, theirs, target=1 / 3)
    report_peer(f"SCORECARD, the same file to {written} packs", packs, peer, theirs, target=1 / 20)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
