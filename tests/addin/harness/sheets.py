"""What Excel does with sheets and the model lacks: copying, renaming, and what points at them."""

import copy
import re
import zipfile
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from html import unescape
from itertools import chain
from pathlib import Path
from unittest import mock

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from pyopenvba._a1 import quote_sheet
from pyopenvba.apps.excel import _editing
from pyopenvba.apps.excel._formats import Font
from pyopenvba.apps.excel._model import Range, Workbook, Workbooks, Worksheet
from pyopenvba.apps.excel._shapes import ShapeObject
from pyopenvba.interpreter._objects import VBACollection, VBAObject
from pyopenvba.interpreter._values import EMPTY, MISSING, NULL, error
from pyopenvba.shapes._values import Shape

from tests.addin.harness.direct import to_vba
from tests.addin.harness.gaps import add, add_setting

ALL_VALIDATION = -4174

opened = []
"""Each file that Excel has opened: its path, its folder's permissions, and its charts' XML."""


def fill_sheet_gaps():
    _open_with_charts()
    _copy_with_drawings()
    _copy_whole_rows()
    _follow_sheets_in_references()
    _insert_rows_anywhere()
    _guard_protected_formulas()
    _find_validated_cells()
    _read_raised_text()
    add(Worksheet, "ChartObjects", lambda sheet: Listed(_charts(sheet)))
    add(Worksheet, "PivotTables", _pivot_tables, "Index")
    add(Worksheet, "PageSetup", lambda sheet: vars(sheet).setdefault("page", Thing(PrintArea="")))
    add(Worksheet, "ResetAllPageBreaks", lambda _: EMPTY)
    add_setting(Range, "PageBreak", EMPTY)
    add(Range, "FormatConditions", lambda cells: Listed(built_on(cells.sheet, "rule")))
    add(Range, "SparklineGroups", lambda cells: Listed(built_on(cells.sheet, "sparkline")))
    add(ShapeObject, "DrawingObject", lambda each: getattr(each.shape, "link", Thing()))
    add(Workbook, "Charts", lambda _: Listed([]))
    add(Workbook, "Excel8CompatibilityMode", lambda book: book.name.endswith(".xls"))
    add(Workbook, "MultiUserEditing", lambda _: False)
    add(Workbook, "LinkSources", _link_sources, "Type")
    add(Workbook, "ChangeLink", _change_link, "Name", "NewName", "Type")


class Listed(VBACollection):
    def __init__(self, items):
        self.items = items

    def vba_items(self):
        return self.items


class Thing(VBAObject):
    """An object with these members and no others."""

    def __init__(self, **members):
        self.members = members

    def vba_get(self, name, *_):
        if name not in self.members:
            raise error(438)
        return self.members[name]() if callable(self.members[name]) else self.members[name]

    def vba_set(self, name, value, *_, **__):
        self.members[name] = value


@dataclass
class Drawn(Shape):
    """A chart with its series, or a picture with the cells that it shows."""

    series: list = field(default_factory=list)
    link: Thing = field(default_factory=Thing)


def built_on(sheet, kind):
    """The `Thing`s of one kind that the user has put on a sheet."""
    return vars(sheet).setdefault("built", {}).setdefault(kind, [])


def series_of(sheet):
    """Each series of the report's own charts."""
    return [each for shape in sheet.shapes_ for each in getattr(shape, "series", [])]


def links_of(book):
    return vars(book).setdefault("links", [])


def _charts(sheet):
    charts = [shape.series for shape in sheet.shapes_ if shape.kind == "chart"]
    charts += [[series] for series in built_on(sheet, "series")]
    return [Thing(Chart=Thing(SeriesCollection=Listed(each), HasTitle=False)) for each in charts]


def _pivot_tables(sheet, name):
    pivots = built_on(sheet, "pivot")
    return (
        Listed(pivots) if name is MISSING else next(x for x in pivots if x.members["Name"] == name)
    )


def _find_validated_cells():
    def special_cells(cells, kind):
        assert kind == ALL_VALIDATION
        areas = [area for rule in cells.sheet.validations for area in rule.areas]
        if cells.sheet.protection or not areas:
            raise error(1004, "No cells were found")
        return Range(cells.sheet, areas)

    add(Range, "SpecialCells", special_cells, "Type")


def _open_with_charts():
    """The model has a chart's frame. Its series are read here, in the order they were written."""

    def open_(books, filename, _recent):
        with zipfile.ZipFile(filename) as parts:
            count = sum("charts/chart" in name for name in parts.namelist())
            charts = [parts.read(f"xl/charts/chart{at + 1}.xml").decode() for at in range(count)]
            strings = [parts.read(name) for name in parts.namelist() if "sharedStrings" in name]
            any_raised = any(b"superscript" in each for each in strings)
        opened.append((Path(filename), Path(filename).parent.stat().st_mode & 0o777, charts))
        book = books.Open(filename)
        for sheet in book.sheets_:
            sheet.shapes_ = [Drawn(**asdict(shape)) for shape in sheet.shapes_]
        if any_raised:
            _load_raised_text(book, filename)
        frames = [x for sheet in book.sheets_ for x in sheet.shapes_ if x.kind == "chart"]
        for frame, chart in zip(frames, charts, strict=True):
            plotted = re.findall(r"<c:(?:yVal|val)><c:numRef><c:f>(.*?)</c:f>", chart)
            frame.series = [Thing(Formula=f"=SERIES(,,{unescape(each)},1)") for each in plotted]
        return book

    add(Workbooks, "Open", open_, "Filename", "AddToMru")


def raised_on(sheet):
    """By row and column, whether each character is raised, for the cells where some are."""
    return vars(sheet).setdefault("raised", {})


def _load_raised_text(book, filename):
    saved = openpyxl.load_workbook(filename, rich_text=True)
    for sheet in book.sheets_:
        for cell in chain.from_iterable(saved[sheet.name]):
            if isinstance(cell.value, CellRichText):
                raised_on(sheet)[cell.row, cell.column] = [
                    not isinstance(run, str) and run.font.vertAlign == "superscript"
                    for run in cell.value
                    for _ in str(run)
                ]


def _read_raised_text():
    """The model has one font for a cell. A range answers Null if its characters differ."""

    def superscript(font):
        area = font.target.first
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        mixed = any(y in rows and x in columns for y, x in raised_on(font.target.sheet))
        return NULL if mixed else False

    def characters(cell, start, _):
        raised = raised_on(cell.sheet)[cell.first.top, cell.first.left]
        return Thing(Font=Thing(Superscript=raised[int(start) - 1]))

    add(Font, "Superscript", superscript)
    add(Range, "Characters", characters, "Start", "Length")


def _copy_with_drawings():
    def copy_sheet(sheet, before, after):
        bare = mock.patch.multiple(sheet, shapes_=[], validations=[], part_name="")
        with bare, _not_recalculating(sheet.book.application):
            sheet.Copy(before, after)
        made = sheet.book.application.active_book.active_sheet
        made.shapes_ = copy.deepcopy(sheet.shapes_)
        raised_on(made).update(raised_on(sheet))
        if sheet.auto_filter:
            made.auto_filter = replace(sheet.auto_filter, fields={})
        for series in series_of(made):
            _edit(series, _replacing(sheet.name, f"{quote_sheet(made.name)}!"))
        return EMPTY

    add(Worksheet, "Copy", copy_sheet, "Before", "After")


def _copy_whole_rows():
    """With their merged cells and, for a whole sheet, its drawings, whose sources stay the same."""
    modelled = Range._vba_members["copy"].getter

    def copy_cells(cells, destination):
        if destination is MISSING or not cells.first.whole_rows:
            return modelled(cells, destination)
        source, target, rows = cells.sheet, destination.sheet, cells.first
        assert (destination.first.top, destination.first.bottom) == (rows.top, rows.bottom)
        inside = range(rows.top, rows.bottom + 1)
        target.cells_ = {at: cell for at, cell in target.cells_.items() if at[0] not in inside}
        target.cells_ |= {at: replace(x) for at, x in source.cells_.items() if at[0] in inside}
        merged = [replace(x, sheet=target.name) for x in source.merged_areas if x.top in inside]
        target.merged_areas = target.merged_areas + merged
        if rows.whole_columns and source.book.application.vba_get("CopyObjectsWithCells"):
            target.shapes_ = target.shapes_ + copy.deepcopy(source.shapes_)
        target.shape_changed()
        return True

    add(Range, "Copy", copy_cells, "Destination")


def _insert_rows_anywhere():
    """The model refuses a sheet that has merged cells, even when they all lie above."""
    modelled = Range._vba_members["insert"]

    def insert(cells, *arguments):
        sheet, rows = cells.sheet, cells.first
        above = [area for area in sheet.merged_areas if area.bottom < rows.top]
        with mock.patch.object(
            sheet, "merged_areas", [x for x in sheet.merged_areas if x not in above]
        ):
            modelled.getter(cells, *arguments)
        shift = {"rows": True, "start": rows.top, "count": rows.rows, "delete": False}
        for thing in _things(sheet.book):
            _edit(thing, lambda text: _editing.rewrite(text, "", sheet.name, **shift))
        return True

    Range._vba_members["insert"] = replace(modelled, getter=insert)


def _follow_sheets_in_references():
    def rename(sheet, name):
        if not re.fullmatch(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')", name):
            raise error(1004, "That name is not valid for a sheet")
        old = sheet.name
        sheet._set_name(name)
        with _not_recalculating(sheet.book.application):
            _rewrite(sheet.book, _replacing(old, f"{quote_sheet(name)}!"))

    def delete(sheet):
        book, active = sheet.book, sheet.book.active_sheet
        if book.application.vba_get("DisplayAlerts"):
            raise error(1004, "Excel would ask whether to delete the sheet")
        sheet.Delete()
        own = f"{quote_sheet(sheet.name)}!"
        book.names_.entries = [x for x in book.names_.entries if not x.name.startswith(own)]
        _rewrite(book, _replacing(sheet.name, "#REF!"))
        book.active_sheet_index = book.sheets_.index(active) if active in book.sheets_ else 0
        return EMPTY

    members = Worksheet._vba_members
    members["name"] = replace(members["name"], setter=rename)
    members["delete"] = replace(members["delete"], getter=delete)


def _guard_protected_formulas():
    unguarded, formula = Range.vba_set, Range._vba_members["formula"]

    def guarded(cells, name, *arguments, **named):
        if name == "Formula2" and cells.sheet.protection and cells.vba_get("Locked"):
            raise error(1004, "The cell is on a protected sheet")
        unguarded(cells, name, *arguments, **named)

    def unless_hidden(cells):
        if cells.sheet.protection and cells.vba_get("FormulaHidden") is not False:
            raise error(1004, "Unable to get the Formula property of the Range class")
        return formula.getter(cells)

    Range.vba_set = guarded
    Range._vba_members["formula"] = replace(formula, getter=unless_hidden)


@contextmanager
def _not_recalculating(application):
    """Copying or renaming a sheet changes no value, but the model would work them all out again."""
    books = application.vba_get("Workbooks").vba_items()
    cells = (x for book in books for sheet in book.sheets_ for x in sheet.cells_.values())
    fresh = [cell for cell in cells if cell.formula and not cell.stale]
    yield
    for cell in fresh:
        cell.stale = False


def _replacing(sheet_name, prefix):
    reference = re.compile(rf"(?<![\w.']){re.escape(quote_sheet(sheet_name))}!", re.IGNORECASE)
    return lambda text: reference.sub(prefix, text)


def _things(book):
    for sheet in book.sheets_:
        yield from series_of(sheet)
        yield from (shape.link for shape in sheet.shapes_ if hasattr(shape, "link"))
        yield from (thing for things in vars(sheet).get("built", {}).values() for thing in things)


def _edit(thing, change):
    for name in {"Formula", "Formula1", "SourceData"} & set(thing.members):
        thing.members[name] = change(thing.members[name])


def _rewrite(book, change):
    for thing in _things(book):
        _edit(thing, change)
    for sheet in book.sheets_:
        for rule in sheet.validations:
            rule.formula1 = change(rule.formula1)
        for cell in sheet.cells_.values():
            if cell.formula and change(cell.formula) != cell.formula:
                cell.formula, cell.stale = change(cell.formula), True
    for entry in book.names_.entries:
        entry.name, entry.refers_to = change(entry.name), change(entry.refers_to)
    book.calculator.rebuild()


def _link_sources(book, _):
    return to_vba(links_of(book)) if links_of(book) else EMPTY


def _change_link(book, name, new_name, _):
    links_of(book)[links_of(book).index(name)] = new_name
    return EMPTY
