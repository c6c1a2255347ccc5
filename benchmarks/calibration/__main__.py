"""python -m benchmarks.calibration [ANALYSIS ...] [--effort 1]

An analysis takes part by having a module here, whose `checks(effort)` yields each `Check`.
`effort` scales the number of simulated data sets.
"""

import argparse
import importlib
import importlib.util
import sys

from provstat import ANALYSES


def main():
    known = [name for name in ANALYSES if importlib.util.find_spec(f"{__package__}.{name}")]
    known.append("gaps")  # in covariates, which several analyses share
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("analyses", nargs="*", help=", ".join(known))
    parser.add_argument("--effort", type=float, default=1)
    flags = parser.parse_args()
    missed = 0
    print("| Analysis | What | Design | Stated | Measured | Data sets | |\n" + "|---" * 7 + "|")
    for name in flags.analyses or known:
        for check in importlib.import_module(f"{__package__}.{name}").checks(flags.effort):
            missed += not check.holds
            rates = f"{check.stated:.1%} | {check.measured:.2%} | {check.trials:,}"
            verdict = "" if check.holds else "MISSED"
            print(f"| {name} | {check.what} | {check.design} | {rates} | {verdict} |", flush=True)
    sys.exit(bool(missed))


main()
