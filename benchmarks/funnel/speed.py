"""From a DataFrame to the saved report, against pandas writing the provider table alone."""

import tempfile
from functools import partial
from pathlib import Path

import provstat
from benchmarks.measuring import report_peer, seconds
from benchmarks.midrange.workloads import COUNTS, practices


def main(path: Path) -> None:
    frame = practices("paper", seed=1)
    table = provstat.funnel(frame, **COUNTS).providers
    ours = seconds(lambda: provstat.funnel(frame, **COUNTS).to_excel(path))
    theirs, engine = min(
        (seconds(partial(table.to_excel, path, engine=engine), 3), engine)
        for engine in ("xlsxwriter", "openpyxl")
    )
    case = f"FUNNEL, {len(frame):,} providers, to the saved report"
    report_peer(case, ours, f"pandas with {engine}, the provider table alone", theirs, target=1.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "report.xlsx")
