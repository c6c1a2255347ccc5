"""One case as a formula and from the ribbon, inside the test harness.

The times are the add-in's own: whatever the harness spends in standing for Excel is taken off.
"""

import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import xlsxwriter
from python_calamine import CalamineWorkbook

from provstat import ANALYSES
from provstat.tables import column_letter
from tests.addin.harness import CellError, ribbon
from tests.addin.harness.direct import Dispatch
from tests.addin.harness.formulas import formula_for


def formula_and_ribbon(excel, case, saved):
    _warm_up(excel, case.warm_up())
    # A formula cannot spill 70,000 providers.
    return _both(excel, case, pd.read_pickle(saved), "summary" if case.size == "tenfold" else "")


@cache
def _warm_up(excel, case):
    _both(excel, case, case.frame(), "")


def _both(excel, case, frame, show):
    from provstat_addin import door

    analysis = ANALYSES[case.workload.analysis]
    corner = f"{column_letter(frame.shape[1])}{len(frame) + 1}"
    excel.restart()
    ribbon.load(excel, analysis, frame.head(100), case.settings)
    with _sheets_as_arrays() as held:
        excel.write("Sheet1!A1", [[held(_as_cells(frame))]])
        excel.write(f"Sheet1!{corner}", [[0.0]])
        with _own_time(door, "press") as by_ribbon:
            ribbon.seconds_to_run(excel)
        with _own_time(door, "answer", kept=slice(2)) as by_formula:
            formula = formula_for(analysis, f"Sheet1!A1:{corner}", case.settings, show)
            rows = excel.formula(formula, f"'{analysis.name()} Method'!ZA1")
    assert not isinstance(rows[0][0], CellError), rows
    return {"Ribbon": sum(by_ribbon), "Formula": sum(by_formula)}


def _as_cells(frame):
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))
    cells = np.vstack([np.array(frame.columns, object), frame.to_numpy(object, na_value=None)])
    for column in np.flatnonzero(frame.dtypes == "object"):
        cells[:, column] = [float(x) if type(x) is int else x for x in cells[:, column]]
    return cells


@contextmanager
def _sheets_as_arrays():
    """The model takes minutes over a million cells, so it gets a sheet's corners and no more.

    A1 holds the key of an array, from which that sheet's values are then read.
    """
    from pyopenvba.apps.excel._model import Range, Workbooks
    from pyopenvba.interpreter._values import EMPTY, VBAArray

    arrays, modelled, members = {}, Range._values, Workbooks._vba_members

    def held(cells):
        arrays[key := f"array {len(arrays)}"] = cells
        return key

    def read(cells, *, raw):
        key, area = getattr(cells.sheet.cells_.get((1, 1)), "value", None), cells.first
        if key not in arrays or area.left > arrays[key].shape[1]:
            return modelled(cells, raw=raw)
        found = arrays[key][area.top - 1 : area.bottom, area.left - 1 : area.right]
        values = np.full((area.rows, area.columns), None, object)
        values[: found.shape[0], : found.shape[1]] = found
        items = [EMPTY if cell is None else cell for cell in values.ravel("F").tolist()]
        return VBAArray([(1, area.rows), (1, area.columns)], items=items)

    def open_corners(books, path, _recent):
        report = CalamineWorkbook.from_path(path)
        sheets = {x: report.get_sheet_by_name(x).to_python(False) for x in report.sheet_names}
        with xlsxwriter.Workbook(path) as book:
            for name, rows in sheets.items():
                cells, sheet = np.array(rows or [[""]], object), book.add_worksheet(name)
                sheet.write(*(np.array(cells.shape) - 1), 0)
                sheet.write(0, 0, held(np.where(cells == "", None, cells)))
        return books.Open(path)

    with (
        mock.patch.object(Range, "_values", read),
        mock.patch.dict(members, open=replace(members["open"], getter=open_corners)),
    ):
        yield held


@contextmanager
def _own_time(module, name, kept=None):
    """Only the `kept` rows of an answer go on to the model, which is slow to spill them."""
    spent, entry = [], getattr(module, name)

    def counted(function, sign):
        def call(*arguments, **keywords):
            start = time.perf_counter()
            try:
                return function(*arguments, **keywords)
            finally:
                spent.append(sign * (time.perf_counter() - start))

        return call

    def entered(*arguments):
        answer = counted(entry, 1)(*arguments)
        return answer[kept] if kept else answer

    # Invoke is patched first, since the add-in takes hold of it before the entry is called.
    with (
        mock.patch.object(Dispatch, "Invoke", counted(Dispatch.Invoke, -1)),
        mock.patch.object(module, name, entered),
    ):
        yield spent
