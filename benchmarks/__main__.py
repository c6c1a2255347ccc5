"""The whole benchmark, on one thread: a table of peers, the other targets, and a table of doors."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import ONE_THREAD, table_head

_ANALYSES = sorted(each.parent.name for each in Path(__file__).parent.glob("*/speed.py"))
_MODULES = {name: f"{name}.speed" for name in _ANALYSES}
_MODULES |= {"reading": "reading", "start": "doors.start", "warm": "doors.warm_formula"}


def main() -> None:
    parts = [*_MODULES, "doors"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="Repeat it for several.")
    chosen = parser.parse_args().only or parts
    failed: list[str] = []
    others = []
    print(
        "## Peers\n", table_head(["Case", "provstat", "Peer", "Times faster", "Target"]), sep="\n"
    )
    for name in filter(chosen.__contains__, _MODULES):
        for line in _lines(_MODULES[name], failed):
            if line.startswith("|"):
                print(line, flush=True)
            elif line:
                others.append(f"- {name}: {line}")
    print("\n## Other figures\n", *others, sep="\n", flush=True)
    if "doors" in chosen:
        print("\n## Doors\n")
        for line in _lines("doors", failed):
            print(line, flush=True)
    sys.exit(f"These failed: {', '.join(failed)}." if failed else 0)


def _lines(module: str, failed: list[str]) -> Iterator[str]:
    """What the module prints, in a process of its own. One that fails does not stop the rest."""
    start, command = time.perf_counter(), [sys.executable, "-m", f"benchmarks.{module}"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD
    ) as process:
        yield from map(str.rstrip, process.stdout)
    failed += [module] if process.returncode else []
    print(f"({module} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
