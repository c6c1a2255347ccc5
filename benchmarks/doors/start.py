"""What the first call costs: help, and each analysis's example, from a cold start."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.doors.outside_excel import flags_of
from benchmarks.measuring import report_target, seconds
from provstat import ANALYSES
from provstat.arguments import from_keywords

_ROUNDS = 3  # the first writes the bytecode that pip would have written on installing
_ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


def main():
    program = Path(sys.executable).with_name("provstat")
    commands = {"pandas": [sys.executable, "-c", "import pandas"], "help": [program, "--help"]}
    with tempfile.TemporaryDirectory() as folder:
        for name, analysis in ANALYSES.items():
            example, path = analysis.example(), Path(folder) / f"{name}.csv"
            example.data.to_csv(path, index=False)
            flags = flags_of(from_keywords(analysis, example.settings))
            commands[name] = [program, name, path, *flags]
        # In turns, so that a slow spell of the machine falls on all alike.
        rounds = [[_wall_time(each) for each in commands.values()] for _ in range(_ROUNDS)]
    times = dict(zip(commands, np.min(rounds, axis=0), strict=True))
    pandas = times.pop("pandas")
    print(f"import pandas: {1000 * pandas:.0f} ms")
    for name, taken in times.items():
        limit = 100 / 3 if name == "help" else 200
        report_target(
            f"{name}, {1000 * taken:.0f} ms, as % of that", 100 * taken / pandas, at_most=limit
        )


def _wall_time(command):
    return seconds(
        lambda: subprocess.run(command, check=True, capture_output=True, env=_ENVIRONMENT), 1
    )


if __name__ == "__main__":
    main()
