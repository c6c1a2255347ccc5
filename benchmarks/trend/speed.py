"""The whole call on 7,000 providers by 60 months, and how it grows in each direction."""

import time

import numpy as np

import provstat
from benchmarks.calibration.designs import Design
from benchmarks.measuring import report_target
from benchmarks.trend.synthetic import ROLES, histories


def cpu_seconds(providers: int, months: int) -> float:
    data, times = histories(np.random.default_rng(1), Design("", providers), months), []
    for _ in range(2):
        start = time.process_time()
        provstat.trend(data, **ROLES)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    base = cpu_seconds(7_000, 60)
    report_target("CPU seconds, 7,000 providers by 60 months", base, at_most=10)
    report_target("Times as long, 4 times the providers", cpu_seconds(28_000, 60) / base, at_most=6)
    report_target("Times as long, 4 times the months", cpu_seconds(7_000, 240) / base, at_most=6)


if __name__ == "__main__":
    main()
