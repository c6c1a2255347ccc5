"""What Excel does and the model lacks."""

from dataclasses import replace
from functools import cache

from pyopenvba.apps.excel import Application, Range, Workbook
from pyopenvba.apps.excel._dimensions import SheetDimensions
from pyopenvba.apps.excel._engine_book import EngineBook, scalar
from pyopenvba.apps.excel._evaluate import _range
from pyopenvba.apps.excel._worksheet_functions import answer
from pyopenvba.formula._calc.evaluator import Context
from pyopenvba.formula._calc.values import Array, Omitted, Reference
from pyopenvba.interpreter import _runtime
from pyopenvba.interpreter._objects import MemberSpec, VBAObject, member, method
from pyopenvba.interpreter._values import EMPTY, MISSING, VBAArray, VBAInt, error

from tests.addin.harness import ADDIN

LONGEST_TEXT_IN_ARRAY = 255
LAST_DATE = 2_958_465
FORMULAS_MODULE = "ProvstatFormulas"


def fill_gaps():
    add_setting(Application, "EnableCancelKey", VBAInt(1, "Long"))
    add_setting(Application, "CopyObjectsWithCells", True)
    add_setting(Workbook, "Date1904", False)
    add(Application, "CommandBars", lambda application, _: Toolbar(application), "Index")
    _record("OnTime", "EarliestTime", "Procedure")
    _record("MacroOptions", "Macro", "Description", "Category", "ArgumentDescriptions")
    _let_cells_call_vba()
    _keep_the_addin_apart()
    _save_time()
    _read_constants_directly()
    Range._values = _values


def add(owner, name, call, *parameters):
    kind = "method" if parameters else "property"
    owner._vba_members[name.lower()] = MemberSpec(name, kind, call, parameters=parameters)


def add_setting(owner, name, default):
    def store(target, value):
        vars(target)[name] = value

    spec = MemberSpec(name, "property", lambda target: vars(target).get(name, default), store)
    owner._vba_members[name.lower()] = spec


class Toolbar(VBAObject):
    """A toolbar and its first button at once, which the function wizard disables."""

    def __init__(self, application):
        self.application = application

    @method
    def Controls(self, Index):
        return self

    @member
    def Enabled(self):
        return not getattr(self.application, "in_wizard", False)


def _keep_the_addin_apart():
    """The model holds the add-in's VBA in the user's workbook, where any name would find it."""

    def run(application, macro, *arguments):
        book, _, procedure = macro.rpartition("!")
        if book != f"'{ADDIN}'":
            raise error(1004, f"Cannot run the macro {macro}")
        return application.Run(procedure, *arguments)

    members = Application._vba_members
    members["run"] = replace(members["run"], getter=run)


def _save_time():
    """Parse each module once, and do not work out the heights of rows, which nothing reads."""
    SheetDimensions._settle = lambda _: None
    _runtime.parse_module = cache(_runtime.parse_module)


def _read_constants_directly():
    """The model puts every cell that a worksheet function reads through its calculator."""
    calculated = EngineBook.cell

    def cell(engine, name, row, column):
        sheet = engine.book.sheet_named(name)
        held = sheet.cells_.get((row, column))
        if held and not (held.formula or sheet.spills or sheet.array_formulas):
            return scalar(held.value)
        return calculated(engine, name, row, column)

    EngineBook.cell = cell


def _record(name, *parameters):
    def call(application, *arguments):
        copies = [each.elements() if isinstance(each, VBAArray) else each for each in arguments]
        application.recorded.append((name, dict(zip(parameters, copies, strict=True))))
        return EMPTY

    Application._vba_members[name.lower()] = MemberSpec(name, "method", call, parameters=parameters)


def _values(cells, *, raw):
    """Every cell of a range, as Excel gives them. The model's own stop at the last one in use.

    A cell that Excel has yet to calculate is empty, and Value fails on a date that is out of range.
    """
    area, stored = cells.first, cells.sheet.cells_
    uncalculated = vars(cells.sheet).get("uncalculated", ())
    may_spill = cells.sheet.spills or cells.sheet.array_formulas

    def value(row, column):
        cell = stored.get((row, column))
        if (row, column) in uncalculated or not (cell or may_spill):
            return EMPTY
        dated = not raw and cell and cell.style and "yy" in cell.style.number_format
        if dated and type(cell.value) is float and cell.value > LAST_DATE:
            raise error(6, "Overflow")
        general = cell and (not cell.style or cell.style.number_format == "General")
        plain = general and not (cell.formula or cells.sheet.array_formulas)
        if plain and type(cell.value) in (float, str):
            return cell.value
        return cells._read(row, column, raw=raw)

    rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
    items = [value(row, column) for column in columns for row in rows]
    return items[0] if cells.single else VBAArray([(1, area.rows), (1, area.columns)], items=items)


def _let_cells_call_vba():
    built_in = Context._call

    def call(context, node):
        book = context.book.book
        interpreter = book.application.interpreter
        formulas = interpreter.modules.get(FORMULAS_MODULE.lower())
        if formulas is None or formulas.procedure(node.function) is None:
            return built_in(context, node)
        arguments = [_argument(context, book, each) for each in node.args]
        return _cell_values(interpreter.run(node.function, arguments, module=FORMULAS_MODULE))

    Context._call = call


def _argument(context, book, node):
    value = context.evaluate_array(node)
    if isinstance(value, Reference):
        return _range(book.sheets_[0], value)
    return MISSING if isinstance(value, Omitted) else answer(value)


def _cell_values(value):
    if not isinstance(value, VBAArray):
        return scalar(value)
    if any(isinstance(each, str) and len(each) > LONGEST_TEXT_IN_ARRAY for each in value.items):
        raise ValueError("Excel would show #VALUE!: the array holds text that is too long")
    height = 1 if value.dimensions == 1 else value.bounds[0][1] - value.bounds[0][0] + 1
    return Array([list(map(scalar, value.items[row::height])) for row in range(height)])
