"""What is timed: each package's workloads, of which an analysis's first is its usual call."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.doors.real_files import REAL_CALLS
from benchmarks.measuring import Workload

SIZES = ["small", "paper", "real", "tenfold"]
WORKLOADS: list[Workload] = [
    workload
    for module in sorted(Path(__file__).parents[1].glob("*/workloads.py"))
    for workload in import_module(f"benchmarks.{module.parent.name}.workloads").WORKLOADS
]


@dataclass(frozen=True)
class Case:
    """A workload at one size, by name, so that it can be sent to another process."""

    name: str
    size: str
    seed: int

    @property
    def workload(self) -> Workload:
        return next(each for each in WORKLOADS if each.name == self.name)

    @property
    def real_file(self) -> Path:
        return REAL_CALLS[self.workload.analysis][0]

    @property
    def settings(self) -> dict[str, Any]:
        workload = self.workload
        return REAL_CALLS[workload.analysis][1] if self.size == "real" else workload.settings

    def has_data(self) -> bool:
        return self.size != "real" or self.real_file.exists()

    def frame(self) -> pd.DataFrame:
        if self.size == "real":
            return pd.read_csv(self.real_file, low_memory=False)
        return self.workload.data(self.size, self.seed)

    def warm_up(self) -> "Case":
        """Run first, so that imports are not timed. Its data differ, since formulas are cached."""
        return Case(self.name, "small", self.seed + 1)
