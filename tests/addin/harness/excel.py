"""Excel with the add-in loaded. This module is imported only in the harness's own process."""

import gc
import math
import tempfile
import zipfile
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest import mock
from xml.etree import ElementTree

from pyopenvba.apps.excel import Cell, ExcelApplication
from pyopenvba.apps.excel._engine_book import ERROR_NUMBERS
from pyopenvba.interpreter._objects import VBAObject, member
from pyopenvba.interpreter._values import VBAArray, VBAErrorValue

from provstat_addin import places
from provstat_addin.builder import build
from provstat_addin.excel import Excel as Requests
from tests.addin.harness import ADDIN, CellError, direct
from tests.addin.harness.gaps import fill_gaps
from tests.addin.harness.machine import STAND_INS, Machine, MachineInVba, runnable, standard_modules
from tests.addin.harness.sheets import fill_sheet_gaps

ERRORS = {direct.ERROR_BASE + number: CellError(code) for code, number in ERROR_NUMBERS.items()}


class Excel:
    """`model` is pyopenvba's application.

    An address is on the active sheet unless it names another, as in "Data!A1".
    """

    def __init__(self, *, com):
        self.computer = import_module("tests.addin.harness.com").Windows if com else MachineInVba
        fill_gaps()
        fill_sheet_gaps()
        with tempfile.TemporaryDirectory() as folder:
            path = build(Path(folder))
            self.modules = standard_modules(path)
            with zipfile.ZipFile(path) as parts:
                self.ribbon = ElementTree.fromstring(parts.read("customUI/customUI.xml"))
        self.restart()

    def restart(self, machine=None):
        """Start again with one empty workbook. Python, and so its cache, carries on."""
        self.machine = machine or Machine()
        self.model = ExcelApplication()
        self.model.application.recorded = []
        self.model.interpreter.host.create = lambda _: self.computer(self.machine)
        self.model.add_workbook()
        for name, source in self.modules.items():
            self.model.add_module(runnable(source, mac=self.machine.mac), name=name)
        self.model.add_module(STAND_INS, name="StandIns")
        direct.crossings.clear()

    @property
    def workbook(self):
        """The active workbook, as the add-in's Python sees it."""
        from provstat_addin.ribbon.workbook import OpenWorkbook

        requests = Requests.on_windows(direct.Dispatch(self.model.application), ADDIN)
        return OpenWorkbook(requests, self.model.workbook.name)

    def collect_seldom(self):
        """The model makes an object of every cell, and Python would keep looking through them."""
        gc.set_threshold(100_000)
        import_module("provstat_addin.ribbon.macros")
        gc.freeze()  # or each button's collection would look through every library

    def open(self, path):
        self.model.application.vba_get("Workbooks").vba_get("Open", [str(path)])

    def save(self, path):
        self.model.save(path)

    def range(self, address):
        return self.model.application.vba_get("Range", [address])

    def write(self, corner, rows):
        """Fill cells with exactly these values, so that text stays text, and give their address."""
        cells = self.range(corner).vba_get("Resize", [float(len(rows)), float(len(rows[0]))])
        values = [value for column in zip(*rows, strict=True) for value in column]
        if cells.sheet.cells_ or not set(map(type, values)) <= {float, int, str}:
            bounds = [(1, len(rows)), (1, len(rows[0]))]
            cells.vba_set("Value", VBAArray(bounds, items=list(map(_stored, values))))
        else:
            _load(cells, rows)
        return cells.vba_get("Address").replace("$", "")

    def write_frame(self, corner, frame):
        return self.write(corner, [list(frame.columns), *frame.to_numpy(object).tolist()])

    def read(self, address):
        """The values of the cells, always as rows."""
        values = direct.to_python(self.range(address).vba_get("Value2"))
        rows = values if isinstance(values, tuple) else [[values]]
        return [[ERRORS.get(cell, cell) for cell in row] for row in rows]

    def formula(self, text, at="ZA1"):
        """Enter a formula, and give what it spills."""
        self.range(at).vba_set("Formula2", text)
        return self.spilled(at)

    def spilled(self, at="ZA1"):
        """What the formula in a cell gives now, as rows."""
        cell = self.range(at)
        cell.vba_get("Value2")
        spills = cell.vba_get("HasSpill")
        sheet = at.rpartition("!")[0] + "!" if "!" in at else ""
        return self.read(
            sheet + cell.vba_get("SpillingToRange").vba_get("Address") if spills else at
        )

    def vba(self, statements):
        """Run VBA, as if typed in the Immediate window."""
        self.model.add_module(f"Sub Typed()\n{statements}\nEnd Sub", name="Immediate")
        self.model.run("Immediate.Typed")

    def press(self, button_id):
        """Click a ribbon button, and give the text of each message box that VBA showed."""
        (button,) = self.ribbon.findall(f".//*[@id='{button_id}']")
        shown = len(self.model.dialogs)
        self.model.run(button.attrib["onAction"], RibbonControl(button))
        if self.machine.mac:
            self._run_script()
        return [prompt for _, prompt, _, _ in self.model.dialogs[shown:]]

    def _run_script(self):
        """On a Mac, Python starts once the macro has ended."""
        _, _, request = self.events("script")[-1]
        api = direct.AppleScript(self.model.application, self.machine.seconds_per_macro)
        books = {self.model.workbook.name: SimpleNamespace(app=SimpleNamespace(api=api))}
        on_a_mac = mock.patch.multiple(places, on_mac=lambda: True, _mac_container=lambda: None)
        with mock.patch("xlwings.books", books), on_a_mac:
            exec(request.split("|")[2], {})
        self.model.run("CleanUp")

    def events(self, kind):
        """What the add-in has asked of the computer since the restart: see `Machine.events`."""
        return [what for each, what in self.machine.events if each == kind]

    def crossings(self):
        """The calls between VBA and Python since this was last asked."""
        calls = direct.crossings[:]
        direct.crossings.clear()
        return calls

    def value(self, expression):
        """The value of a VBA expression."""
        self.model.add_module(f"Function Asked()\nAsked = {expression}\nEnd Function", name="Watch")
        return direct.to_python(self.model.interpreter.run("Watch.Asked"))


class RibbonControl(VBAObject):
    vba_type_name = "IRibbonControl"

    def __init__(self, element):
        self.element = element

    @member
    def Id(self):
        return self.element.attrib["id"]

    @member
    def Tag(self):
        return self.element.get("tag", "")


def _load(cells, rows):
    """Much quicker than the model's own writing, and the same on an empty sheet."""
    for down, row in enumerate(rows, cells.first.top):
        for across, value in enumerate(row, cells.first.left):
            if isinstance(value, str) or not math.isnan(value):
                cells.sheet.cells_[down, across] = Cell(
                    value if type(value) is str else float(value)
                )


def _stored(value):
    if isinstance(value, CellError):
        return VBAErrorValue(ERROR_NUMBERS[value.code])
    if isinstance(value, str):
        return f"'{value}"
    return direct.to_vba(None if isinstance(value, float) and math.isnan(value) else value)
