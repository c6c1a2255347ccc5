"""What the benchmarks share."""

import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

Size = Literal["small", "paper", "tenfold"]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Workload:
    """One call to time through every door. An analysis's first is timed by default."""

    name: str
    analysis: str
    data: Callable[[Size, int], pd.DataFrame]  # from a size and a seed
    settings: dict[str, Any] = field(default_factory=dict)


def seconds(call: Callable[[], object], repeats: int = 5) -> float:
    """The quickest of several runs, which is the one least disturbed by other work."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def added_megabytes(call: Callable[[], object]) -> float:
    """The peak of what Python and NumPy allocate during the call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def seconds_in_r(script: Path, frame: pd.DataFrame) -> float:
    """Run an R script on a CSV of the frame. It prints its own time last, to leave out loading."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        frame.to_csv(path, index=False)
        return float(subprocess.check_output(["Rscript", script, path], text=True).split()[-1])


def report_peer(case: str, ours: float, peer: str, theirs: float, *, target: float) -> None:
    """A row of the table of peers. Times are in seconds, and `target` is how many times faster."""
    ratio = f"{theirs / ours:,.{0 if theirs / ours >= 100 else 1 if theirs / ours >= 10 else 2}f}"
    ratio = ratio if theirs / ours >= target else f"**{ratio}**"
    cells = [case, f"{rounded(ours)} s", f"{peer}: {rounded(theirs)} s", ratio, f"{target:.3g}"]
    print(table_row(cells), flush=True)


def rounded(taken: float) -> str:
    return f"{taken:,.{3 if taken < 0.1 else 2 if taken < 10 else 1}f}"


def table_head(headers: list[str]) -> str:
    return f"{table_row(headers)}\n|{'---|' * len(headers)}"


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def report_target(what: str, measured: float, *, at_least: float = 0, at_most: float = 0) -> None:
    """A target that has no peer, such as memory or growth."""
    met = measured >= at_least if at_least else measured <= at_most
    target = f"at least {at_least:g}" if at_least else f"at most {at_most:.4g}"
    print(f"{what}: {measured:,.1f} (target {target}: {'met' if met else 'MISSED'})")
