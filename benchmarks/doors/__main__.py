"""Time each analysis through every door, and print a Markdown table of seconds. Linux.

Python is from a DataFrame to the result, and Report from that to the saved workbook. Command is
from a CSV file to the workbook and the terminal. Formula and Ribbon leave out Excel's own share
and COM. A door adds what it takes beyond Python, any report, and pyarrow's reading of any file.
At the paper's size and on real files, that should be at most Python's time or one second.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.doors.cases import SIZES, WORKLOADS, Case
from benchmarks.doors.in_excel import formula_and_ribbon
from benchmarks.doors.outside_excel import python_and_command
from benchmarks.measuring import ONE_THREAD, rounded, table_head, table_row
from provstat import ANALYSES
from tests.addin.harness import Harness

_TIMES = ["Python", "Report", "Command", "Formula", "Ribbon"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", action="append", choices=SIZES)
    parser.add_argument("--only", action="append", choices=ANALYSES)
    parser.add_argument("--options", action="store_true", help="Time the costly options too.")
    parser.add_argument("--cells", type=float, default=5e6, help="The most to put in Excel.")
    parser.add_argument("--seed", type=int, default=2027)
    flags = parser.parse_args()
    os.environ.update(ONE_THREAD)
    print(table_head(["Call", "Data", "Rows × columns", *_TIMES, "Worst door adds", "Peak MB"]))
    failed = 0
    with Harness() as harness:
        for analysis in flags.only or ANALYSES:
            workloads = [each for each in WORKLOADS if each.analysis == analysis]
            cases = [
                Case(each.name, size, flags.seed)
                for each in (workloads if flags.options else workloads[:1])
                for size in flags.size or SIZES
                if size != "real" or each is workloads[0]
            ]
            # A new process, so that its peak memory is this analysis's own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                for case in filter(Case.has_data, cases):
                    try:
                        print(_row(case, _timed(case, process, harness, flags.cells)), flush=True)
                    except Exception as error:  # the other rows are still worth having
                        print(f"{case} failed: {error!r}", file=sys.stderr)
                        failed += 1
    sys.exit(failed)


def _timed(case: Case, process: ProcessPoolExecutor, harness: Harness, most_cells: float) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "frame.pickle"
        found = process.submit(python_and_command, case, saved).result()
        rows, columns = found["shape"]
        if rows < 2**20 and rows * columns <= most_cells:
            found |= harness.inside(formula_and_ribbon, case, saved)
    return found


def _row(case: Case, found: dict) -> str:
    allowed = {
        "Command": found["Report"] + found["reading"],
        "Ribbon": found["Report"],
        "Formula": 0,
    }
    added = max(
        0, *(found[x] - found["Python"] - more for x, more in allowed.items() if x in found)
    )
    over = case.size in ("paper", "real") and added > max(found["Python"], 1)
    return table_row(
        [
            case.name,
            case.real_file.stem if case.size == "real" else case.size,
            "{:,} × {}".format(*found["shape"]),
            *(rounded(found[each]) if each in found else "" for each in _TIMES),
            f"**{rounded(added)}**" if over else rounded(added),
            f"{found['megabytes']:,.0f}",
        ]
    )


if __name__ == "__main__":
    main()
