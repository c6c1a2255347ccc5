"""One case in Python and on the command line."""

import gc
import io
import re
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from benchmarks.measuring import seconds
from provstat import ANALYSES, cli
from provstat.arguments import from_keywords, to_entries
from provstat.pipeline import analyse


def python_and_command(case, saved):
    """The frame is left in `saved`. Memory is the process's peak, with its imports and data."""
    pa.set_cpu_count(1)
    _warm_up(case.warm_up())
    settings, frame = _settings(case), case.frame()
    frame.to_pickle(saved)
    path, report = case.real_file, saved.with_suffix(".xlsx")
    if case.size != "real":
        _write_csv(frame, path := saved.with_suffix(".csv"))
    pa.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak

    results = []
    found = {"shape": frame.shape}
    found["Python"] = _timed(lambda: results.append(analyse(settings, frame)))
    found["Report"] = _timed(lambda: results[0].to_excel(report))
    frame = results = None  # the command starts from the file alone
    found["Command"] = _timed(lambda: _command(settings, path, report))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    found["reading"] = seconds(lambda: pyarrow.csv.read_csv(path), 1)
    return found | {"megabytes": int(peak) / 1000}


def flags_of(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in to_entries(settings)]


@cache
def _warm_up(case):
    repr(analyse(_settings(case), case.frame()))
    import provstat.report.workbook  # noqa: F401


def _settings(case):
    return from_keywords(ANALYSES[case.workload.analysis], case.settings)


def _timed(call):
    taken = seconds(call, 1)
    return min(taken, seconds(call, 2)) if taken < 0.3 else taken


def _write_csv(frame, path):
    mixed = [name for name, column in frame.items() if column.dtype == object]
    table = pa.Table.from_pandas(frame.astype(dict.fromkeys(mixed, "string")), preserve_index=False)
    pyarrow.csv.write_csv(table, path)


def _command(settings, path, report):
    threshold = gc.get_threshold()
    with redirect_stdout(io.StringIO()):
        assert cli.main([settings.name(), str(path), *flags_of(settings), "-o", str(report)]) == 0
    gc.set_threshold(*threshold)  # the command's own must not speed up later calls from Python
