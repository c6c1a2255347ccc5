"""A warm formula and Run on 200 providers: the calls between Excel and Python, and their time.

On Windows the calls go through xlwings' DLL and COM: `.ci/windows python -m` this module. The time
that the harness's model spends in standing for Excel is left out.
Each is the quickest of several.
"""

import sys
import time
from itertools import count
from unittest import mock

from benchmarks.lottery.surveys import LEVELS, survey
from provstat import ANALYSES
from tests.addin.harness import Harness, direct, ribbon

_REPEATS = 40


def measure(excel):
    from pyopenvba.apps.excel import Application

    frame, counts = survey(200, 10, seed=1)[["practice", *LEVELS]], count(1.0)
    excel.vba("Application.DisplayAlerts = False")
    ribbon.load(excel, ANALYSES["lottery"], frame, {"provider": "practice", "levels": LEVELS})
    server = sys.modules["tests.addin.harness.com"].Server if _on_windows() else direct.Server
    spent = []

    def timed(owner, sign):
        real = owner.vba_get

        def call(target, name, *arguments):
            start = time.perf_counter()
            try:
                return real(target, name, *arguments)
            finally:
                if name in ("CallUDF", "Run"):
                    spent.append(sign * (time.perf_counter() - start))

        return mock.patch.object(owner, "vba_get", call)

    def formula():
        assert isinstance(excel.formula("=LOTTERY(Sheet1!A1:F201)", "Sheet1!Z1")[0][0], float)

    def edit():
        excel.write("Sheet1!D100", [[next(counts)]])
        assert isinstance(excel.spilled("Sheet1!Z1")[0][0], float)

    def run():
        assert excel.press("run") == []

    found = {}
    steps = {"Run again": run, "Formula, unchanged data": formula, "Formula, after an edit": edit}
    with timed(server, 1), timed(Application, -1):
        for name, step in steps.items():
            step()
            taken = []
            for _ in range(5 if step is run else _REPEATS):
                spent.clear()
                excel.crossings()
                step()
                taken.append(sum(spent))
            found[name] = len(excel.crossings()), 1000 * min(taken)
    return found


def _on_windows():
    return sys.platform == "win32"


def main():
    with Harness(com=_on_windows()) as harness:
        for name, (calls, milliseconds) in harness.inside(measure).items():
            print(f"{name}: {calls} calls, {milliseconds:.0f} ms")


if __name__ == "__main__":
    main()
