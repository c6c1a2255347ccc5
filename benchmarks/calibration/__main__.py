"""python -m benchmarks.calibration [ANALYSIS ...] [--effort 1]

An analysis takes part by having a module here, whose `checks(effort)` yields each `Check`.
`effort` scales the number of simulated data sets.
"""

import argparse
import importlib
import importlib.util
import sys
from functools import partial
from multiprocessing import Pool

from provstat import ANALYSES


def checks(name, effort):
    return name, list(importlib.import_module(f"{__package__}.{name}").checks(effort))


def main():
    known = [name for name in ANALYSES if importlib.util.find_spec(f"{__package__}.{name}")]
    known += ["gaps", "skewed_means"]  # kinds of input that several analyses share
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("analyses", nargs="*", help=", ".join(known))
    parser.add_argument("--effort", type=float, default=1)
    flags = parser.parse_args()
    held = []
    print("| Analysis | What | Design | Stated | Measured | Data sets | |\n" + "|---" * 7 + "|")
    with Pool() as pool:
        for name, own in pool.imap(partial(checks, effort=flags.effort), flags.analyses or known):
            for check in own:
                held.append(check.holds)
                rates = f"{check.stated:.1%} | {check.measured:.2%} | {check.trials:,}"
                verdict = "" if check.holds else "MISSED"
                print(f"| {name} | {check.what} | {check.design} | {rates} | {verdict} |")
            sys.stdout.flush()
    print(f"\n{sum(held):,} of {len(held):,} checks hold.")
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
