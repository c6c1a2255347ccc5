"""Putting a report into the user's workbook, over the same setup's last one.

The new sheets are copied in beside the old, under temporary names. Only then is an old sheet
touched: it is refreshed from its successor, or gives way to it.
"""

from dataclasses import dataclass
from secrets import token_hex

from provstat import Result
from provstat.report.book import Book, free_sheet_name
from provstat.report.workbook import add_report
from provstat.setup_sheet import Setup
from provstat.setup_sheet.blocks import Area
from provstat.setup_sheet.record import Record, column_styles, table_area
from provstat.setup_sheet.running import results_prefix
from provstat_addin.excel import ExcelError
from provstat_addin.ribbon.copying import all_or_nothing, copy_in, quietly
from provstat_addin.ribbon.references import References, headers
from provstat_addin.ribbon.workbook import Contents, OpenWorkbook

Sheets = dict[str, str]  # the name of the sheet for each part of the report, such as "Summary"


@dataclass(frozen=True, slots=True)
class _Old:
    name: str
    contents: Contents
    fingerprint: str  # as the last run left it
    styles: list[str]


@dataclass(frozen=True, slots=True)
class _New:
    name: str
    contents: Contents
    table: Area | None  # from its header down, if it is a table
    styles: list[str]
    page_breaks: list[int]


def publish(workbook: OpenWorkbook, setup: Setup, result: Result) -> Sheets:
    record = workbook.records()[setup.sheet]
    old = _last_sheets(workbook, setup.sheet, record)
    references = References(workbook, [each.name for each in old.values()])
    with quietly(workbook.excel):
        with all_or_nothing(workbook):
            used = [part for part, each in old.items() if references.may_use(each.name)]
            new = _copy_in(workbook, result, used, old, setup.sheet)
            _write(workbook, setup, record)  # if the cell is locked, this is the time to fail
        refreshed = {
            part: each.name
            for part, each in old.items()
            if _update(workbook, references, each, new.get(part))
        }
        now = {part: refreshed.get(part, each.name) for part, each in new.items()}
        wanted = {name: results_prefix(setup.sheet) + part for part, name in now.items()}
        sheets = dict(zip(now, _rename(workbook, wanted), strict=True))
        marks = {part: (sheets[part], each.contents.fingerprint) for part, each in new.items()}
        styles = {part: each.styles for part, each in new.items() if each.styles}
        _write(workbook, setup, Record(setup.sheet, marks, styles))
    _refresh_pivot_tables(workbook, references, list(refreshed.values()))
    return sheets


def _last_sheets(workbook: OpenWorkbook, setup: str, record: Record) -> dict[str, _Old]:
    present = set(workbook.sheet_names())
    if record.setup != setup:  # renamed, or a copy, which must leave its original's alone
        others = [each for name, each in workbook.records().items() if name != setup]
        present -= {name for other in others for name, _ in other.sheets.values()}
    return {
        part: _Old(name, workbook.contents(name), fingerprint, record.styles.get(part, []))
        for part, (name, fingerprint) in record.sheets.items()
        if name in present
    }


def _copy_in(
    workbook: OpenWorkbook, result: Result, also: list[str], old: dict[str, _Old], after: str
) -> dict[str, _New]:
    draft, temporary, anchors = Book(), f"provstat_{token_hex(4)}_", {}
    drafted = {
        f"{temporary}{at}": sheet for at, sheet in enumerate(add_report(draft, result, also=also))
    }
    styles = {name: column_styles(sheet) for name, sheet in drafted.items()}
    for name, sheet in drafted.items():
        anchors[name], after = old[sheet.name].name if sheet.name in old else after, name
    copy_in(workbook, draft.content(), anchors)
    return {
        sheet.name: _New(
            name, workbook.contents(name), table_area(sheet), styles[name], sheet.hbreaks
        )
        for name, sheet in drafted.items()
    }


def _update(workbook: OpenWorkbook, references: References, old: _Old, new: _New | None) -> bool:
    """Refresh, keep or delete an old sheet, and say whether it was refreshed."""
    used = references.may_use(old.name)
    if old.contents.fingerprint != old.fingerprint:
        reason = "it has been written on"
    elif old.contents.protected:
        reason = "it is protected"
    elif new is None or not _alike(old, new):
        reason = used * "something of yours may use it, and this run has no such table"
    elif not used and _better_replaced(old, new):
        reason = ""
    else:
        header_row = new.table.top if new.table else None
        reason = references.misled(old.name, old.contents, new.contents, header_row)
        reason = reason or _refresh(workbook, references, old, new)
        if not reason:
            workbook.change("Delete", new.name)
            return True
    if reason:
        (kept,) = _rename(workbook, {old.name: f"{old.name[:24]} (kept)"})
        workbook.remarks.append(
            f"The old '{old.name}' was kept, as '{kept}', because {reason}. Whatever points at it "
            "does not show the new results."
        )
    else:
        workbook.change("Delete", old.name)
    return False


def _alike(old: _Old, new: _New) -> bool:
    """Another release may have laid the table out differently."""
    if new.table is None:
        return True
    before, after = (set(headers(x.contents.cells, new.table.top)) for x in (old, new))
    return bool(before & after) and not old.contents.drawings + new.contents.drawings


def _better_replaced(old: _Old, new: _New) -> bool:
    """Charts, and the layout of new columns, are surest to arrive whole with their sheet."""
    if new.table is None:
        return new.contents.drawings > 0
    return headers(old.contents.cells, new.table.top) != headers(new.contents.cells, new.table.top)


def _refresh(workbook: OpenWorkbook, references: References, old: _Old, new: _New) -> str:
    """Gives the reason for a failure."""
    try:
        if new.table is None:
            moves = references.moves(old.name, old.contents.cells, new.contents.cells)
            pairs = "/".join(f"{start.corner}>{end.corner}" for start, end in moves.items())
            breaks = "/".join(map(str, new.page_breaks))
            workbook.change("RefreshPage", old.name, new.name, pairs, breaks)
            return ""
        rows = old.contents.cells.rows()
        bottom = max(at for at, row in enumerate(rows, 1) if any(x is not None for x in row))
        was = Area(new.table.top, 1, bottom, len(headers(old.contents.cells, new.table.top)))
        # New rows take their look from the row above, which must not be the header.
        same = old.styles if bottom > was.top + 1 else []
        restyled = [
            x for x, style in enumerate(new.styles, 1) if [style] != same[x - 1 : x] or not style
        ]
        columns = "/".join(map(str, restyled))
        workbook.change("RefreshTable", old.name, new.name, was.address, new.table.address, columns)
    except ExcelError as error:
        return f"Excel stopped part-way through refreshing it ({error})"
    return ""


def _refresh_pivot_tables(
    workbook: OpenWorkbook, references: References, sheets: list[str]
) -> None:
    for pivot in references.pivot_tables(sheets):
        try:
            workbook.excel.ask("RefreshPivot", pivot.workbook, pivot.sheet, pivot.name)
        except ExcelError:
            workbook.remarks.append(
                f"The PivotTable '{pivot.name}' on '{pivot.sheet}' could not be refreshed, and "
                "still shows the old results. Refresh it yourself."
            )


def _rename(workbook: OpenWorkbook, wanted: dict[str, str]) -> list[str]:
    """Each sheet takes the nearest free name to the one that is wanted for it."""
    tabs, names = set(workbook.tabs()), []
    for name, new in wanted.items():
        names.append(free := free_sheet_name(new, tabs - {name}))
        if free != name:
            workbook.change("Rename", name, free)
            tabs = tabs - {name} | {free}
    return names


def _write(workbook: OpenWorkbook, setup: Setup, record: Record) -> None:
    workbook.change("Write", setup.sheet, setup.record.address, record.text())
