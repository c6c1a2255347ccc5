"""An Excel that Python still held would keep running, unseen, after the user had closed it."""

import gc
from unittest import mock

from tests.addin.harness import Harness
from tests.addin.harness.direct import Dispatch
from tests.addin.harness.formulas import formula_for
from tests.addin.test_fits import LOTTERY, SETTINGS, patients
from tests.setup_sheet.books import SURVEY


def held_after(excel, method, argument):
    """With no collection by chance, which would hide a cycle."""
    gc.collect()
    gc.disable()
    try:
        getattr(excel, method)(argument)
        return sum(isinstance(each, Dispatch) for each in gc.get_objects())
    finally:
        gc.enable()


def test_after_a_button(excel):
    excel.write("A1", SURVEY)
    for action in ("setup_lottery", "run", "insert_formula"):
        assert excel.inside(held_after, "press", action) == 0


def test_after_the_first_formula_on_a_large_range():
    with Harness() as excel:  # a new process, since importing leaves cycles
        formula = formula_for(LOTTERY, excel.write_frame("A1", patients(4, 6000)), SETTINGS)
        assert excel.inside(held_after, "formula", formula) == 0


def collections_in(excel, formula):
    with mock.patch.object(gc, "collect") as collect:
        excel.formula(formula)
    return collect.call_count


def test_a_small_range_holds_nothing_so_waits_for_no_collection(excel):
    formula = formula_for(LOTTERY, excel.write_frame("A1", patients(5, 200)), SETTINGS)
    assert excel.inside(held_after, "formula", formula) == 0
    excel.write_frame("A1", patients(6, 200))
    assert excel.inside(collections_in, formula) == 0
